"""One writer to a folder at a time, and no stale lock that a person must remove."""

import fcntl
import random
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from sweep.errors import InputError, SweepError
from sweep.store.folder import Folder, LocalFolder


class FileLock:
    """The kernel's own lock, which ends with the process that holds it."""

    def __init__(self, folder: LocalFolder) -> None:
        self._folder = folder
        self._path = folder.path / ".lock"

    def acquire(self, say: Callable[[str], None]) -> None:
        self._folder.path.mkdir(parents=True, exist_ok=True)
        self._file = self._path.open("a")
        for _ in range(10):  # `is_held` takes the lock for an instant
            with suppress(BlockingIOError):
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            time.sleep(0.05)
        self._file.close()
        raise _in_use(self._folder)

    def confirm(self) -> None:
        """Nothing can take this lock from a living process."""

    def release(self) -> None:
        self._file.close()

    def is_held(self) -> bool:
        try:
            with self._path.open() as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (BlockingIOError, FileNotFoundError) as error:
            return isinstance(error, BlockingIOError)
        return False


class Lease:
    """A lock for object stores: an object that its holder keeps rewriting.

    Each contender writes its own object and then lists them all. Listings are strongly consistent,
    so at most one finds itself alone. Ages are judged by the server's clock.
    """

    FOLDER = "leases"
    RENEW_SECONDS = 2.0
    EXPIRY_SECONDS = 20.0

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._released = threading.Event()
        self._renewing = threading.Lock()
        self._heartbeat = threading.Thread(target=self._keep_renewing, daemon=True)

    def acquire(self, say: Callable[[str], None]) -> None:
        first_seen: dict[str, float] = {}
        while rivals := self._contend():
            if not first_seen:
                say(f"Waiting up to {self.EXPIRY_SECONDS:g} s to see if another sweep is alive.")
            if any(first_seen.setdefault(name, at) != at for name, at in rivals.items()):
                raise _in_use(self._folder)
            time.sleep(self.RENEW_SECONDS * random.uniform(0.25, 0.75))
        self._heartbeat.start()

    def confirm(self) -> None:
        """Before each write: a holder that slept may have been replaced."""
        if time.time() - self._renewed > self.EXPIRY_SECONDS / 2:
            self._renew()

    def release(self) -> None:
        self._released.set()
        self._heartbeat.join()
        with suppress(OSError):  # then it expires
            self._folder.delete(self._path)

    def is_held(self) -> bool:
        return any(time.time() - at < self.EXPIRY_SECONDS for at in self._leases().values())

    def _contend(self) -> dict[str, float]:
        """Take the lease, or withdraw and return the unexpired leases of others."""
        self._name = secrets.token_hex(8)  # so that two who wait do not look alive to each other
        self._path = f"{self.FOLDER}/{self._name}"
        self._renewed = time.time()
        self._folder.write(self._path, b"held")
        leases = self._leases()
        now = leases.pop(self._name)
        rivals = {name: at for name, at in leases.items() if now - at < self.EXPIRY_SECONDS}
        for name in [self._name] if rivals else leases:
            self._folder.delete(f"{self.FOLDER}/{name}")
        return rivals

    def _leases(self) -> dict[str, float]:
        return {name: info.mtime_ns / 1e9 for name, info in self._folder.files(self.FOLDER).items()}

    def _renew(self) -> None:
        with self._renewing:
            started = time.time()
            if self._name not in self._leases():
                raise SweepError(
                    f"this sweep was out of touch for too long, and another took over "
                    f"{self._folder.location}"
                )
            self._folder.write(self._path, b"held")
            self._renewed = started

    def _keep_renewing(self) -> None:
        while not self._released.wait(self.RENEW_SECONDS):
            with suppress(OSError, SweepError):  # `confirm` reports trouble that lasts
                self._renew()


def lock_for(folder: Folder) -> FileLock | Lease:
    return FileLock(folder) if isinstance(folder, LocalFolder) else Lease(folder)


def _in_use(folder: Folder) -> InputError:
    return InputError(
        f"another sweep is writing to {folder.location}. Wait for it, or choose another --out"
    )
