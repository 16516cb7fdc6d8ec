"""The driver's side: an executor whose every method is a message to the relay."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from sweep.errors import InputError, SweepError
from sweep.execute.child import Child, pickled
from sweep.execute.local import workers_here
from sweep.execute.protocol import Batch, Event, Setup
from sweep.execute.worker import fingerprint

SHUTDOWN_SECONDS = 10.0
MAX_REQUESTED_CPUS = 2000
LONGEST_TEMP_FOLDER = 26  # Ray's sockets go below it, and a socket's path has at most 107 bytes


def require_ray() -> None:
    if find_spec("ray") is None:
        raise InputError(
            "executor=ray needs the package ray, which this Python ({}.{}) lacks. Installing "
            "lcs-sweep under Python 3.11 to 3.14 brings it along. executor=local needs no Ray, "
            "and gives the same numbers".format(*sys.version_info)
        )


class RayExecutor:
    def __init__(
        self, setup: Setup, workers: int | None, address: str | None, say: Callable[[str], None]
    ) -> None:
        address = address or os.environ.get("RAY_ADDRESS") or "local"
        private = address == "local"
        say("Starting a private Ray instance." if private else f"Joining Ray at {address}.")
        self._limit = workers_here(workers, say) if private else workers
        self._size = 0, 0
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._scratch = _short_temporary_folder()
        self._relay = Child("sweep.execute.ray.relay", self._scratch, log=self._log)
        try:
            self._relay.send((address, self._limit))
            if refusal := self._receive():
                raise InputError(refusal)
            if not private:
                ours = {learner: fingerprint(learner, say) for learner, *_ in setup.plan.kernels}
                setup = replace(setup, fingerprints=ours)
            self._relay.send(setup)
        except BaseException:
            self.close()
            raise

    def resize(self, workers: int, worth_requesting: int) -> None:
        workers = min(workers, self._limit or workers)
        size = workers, min(worth_requesting, workers, MAX_REQUESTED_CPUS)
        if size != self._size:
            self._size = size
            self._relay.send(("resize", *size))

    def send(self, worker: int, batch: Batch) -> None:
        self._relay.send(("execute", worker, pickled(batch)))

    def ask_for_checkpoint(self, worker: int) -> None:
        self._relay.send(("ask_for_checkpoint", worker))

    def stop(self, worker: int) -> None:
        self._relay.send(("stop", worker))

    def poll(self, seconds: float) -> list[tuple[int, Event]]:
        if not self._relay.connection.poll(seconds):
            return []
        message = self._receive()
        if isinstance(message, str):
            raise SweepError(message)
        return message

    def close(self) -> None:
        self._relay.end(SHUTDOWN_SECONDS)
        self._log.close()
        shutil.rmtree(self._scratch, ignore_errors=True)  # the relay does so too, unless it crashed

    def _receive(self) -> Any:
        try:
            return self._relay.connection.recv()
        except (EOFError, OSError):
            ending = self._relay.end(patience=1)
        self._log.seek(0)
        last_line = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise SweepError(f"the connection to Ray was lost ({ending}). Its log ends: {last_line}")


def _short_temporary_folder() -> str:
    usual = tempfile.gettempdir()
    fits = len(os.fsencode(usual)) <= LONGEST_TEMP_FOLDER
    return tempfile.mkdtemp(prefix="lcs", dir=usual if fits else "/tmp")
