"""One writer to a folder at a time, and no stale lock that a person must remove."""

import fcntl
import random
import re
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
    """A lock for S3, made of two files: a claim, written once, and a pulse, rewritten regularly.

    Each contender writes its own claim and then lists them all. Listings are strongly consistent,
    so at most one finds itself alone. Ages are judged by the server's clock. A takeover deletes the
    old claim, which a late pulse cannot bring back.

    A lease only saves work from being done twice. Stored runs are safe without it: see `parts`.
    """

    FOLDER = "leases"
    CLAIM = re.compile("[0-9a-f]{16}")
    RENEW_SECONDS = 2.0
    EXPIRY_SECONDS = 20.0

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._released = threading.Event()
        self._heartbeat = threading.Thread(target=self._keep_renewing, daemon=True)

    def acquire(self, say: Callable[[str], None]) -> None:
        first_seen: dict[str, float] = {}
        while (rivals := self._contend()) is not None:
            if not first_seen:
                say(f"Waiting up to {self.EXPIRY_SECONDS:g} s to see if another sweep is alive.")
            if any(first_seen.setdefault(name, at) != at for name, at in rivals.items()):
                raise _in_use(self._folder)
            time.sleep(self.RENEW_SECONDS * random.uniform(0.25, 0.75))
        self._heartbeat.start()

    def confirm(self) -> None:
        """Call before each write: a holder that was stalled may have been replaced."""
        if not self._folder.is_file(f"{self.FOLDER}/{self._name}"):
            raise SweepError(
                f"this sweep was out of touch for too long, and another took over "
                f"{self._folder.location}"
            )

    def release(self) -> None:
        self._released.set()
        self._heartbeat.join()
        with suppress(OSError):  # then it expires
            self._remove(self._name)

    def is_held(self) -> bool:
        return any(time.time() - at < self.EXPIRY_SECONDS for at in self._leases().values())

    def _contend(self) -> dict[str, float] | None:
        """Take the lease, or withdraw and return the unexpired leases of others."""
        self._name = secrets.token_hex(8)  # new each time, or two waiters would each seem alive
        self._folder.write(f"{self.FOLDER}/{self._name}", b"held")
        leases = self._leases()
        now = leases.pop(self._name, None)
        if now is None:  # we slept, and the claim was taken for a stale one
            return {}
        rivals = {name: at for name, at in leases.items() if now - at < self.EXPIRY_SECONDS}
        for name in [self._name] if rivals else leases:
            self._remove(name)
        return rivals or None

    def _leases(self) -> dict[str, float]:
        """When each claim was last renewed."""
        files = self._folder.files(self.FOLDER)
        times = {name: file.mtime_ns / 1e9 for name, file in files.items()}
        claims = filter(self.CLAIM.fullmatch, times)
        return {name: times.get(f"{name}.pulse", times[name]) for name in claims}

    def _remove(self, name: str) -> None:
        self._folder.delete(f"{self.FOLDER}/{name}")
        self._folder.delete(f"{self.FOLDER}/{name}.pulse")

    def _keep_renewing(self) -> None:
        while not self._released.wait(self.RENEW_SECONDS):
            with suppress(OSError):  # the next write reports trouble that lasts
                self._folder.write(f"{self.FOLDER}/{self._name}.pulse", b"alive")


def lock_for(folder: Folder) -> FileLock | Lease:
    return FileLock(folder) if isinstance(folder, LocalFolder) else Lease(folder)


def _in_use(folder: Folder) -> InputError:
    return InputError(
        f"another sweep is writing to {folder.location}. Wait for it, or choose another --out"
    )
