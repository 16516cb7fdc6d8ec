"""A child process with a two-way connection, which notices when its parent is gone."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import IO, NoReturn

THREAD_POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# Or glibc would give a batch's memory back to the system, only to fetch it again for the next.
KEEP_FREED_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": f"{16 << 20}",
    "MALLOC_TRIM_THRESHOLD_": f"{64 << 20}",
}
HASH_SEED = 0  # so that all workers go through a set of strings in one order
CLOSING_SECONDS = 2.0  # for a worker to close the environment of a run that is cut short


class Child:
    """Runs `main()` of a module in a new interpreter.

    Unlike multiprocessing, it neither forks a process that has threads nor imports the user's
    script again. It has a session of its own, so that Ctrl-C reaches the driver alone.
    """

    def __init__(
        self, module: str, *arguments: str, log: IO[bytes] | None = None, hash_seed: int = HASH_SEED
    ) -> None:
        self.connection, theirs = Pipe()
        paths = [*map(os.path.abspath, sys.path), str(Path(__file__).parents[2])]
        environment: Mapping[str, str] = {
            **dict.fromkeys(THREAD_POOLS, "1"),
            **KEEP_FREED_MEMORY,
            **os.environ,
            "PYTHONHASHSEED": str(hash_seed),
            "PYTHONPATH": os.pathsep.join(dict.fromkeys(paths)),
        }
        program = [sys.executable, "-Pc", f"import {module}; {module}.main()"]
        with theirs:
            self._process = subprocess.Popen(
                [*program, str(theirs.fileno()), *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def send(self, message: object) -> None:
        with suppress(ConnectionError):  # its death shows when we next receive
            self.connection.send(message)

    def signal(self, number: int) -> None:
        self._process.send_signal(number)

    def end(self, patience: float = 0) -> str:
        """Hang up, wait `patience` seconds, kill its process group, and return how it ended."""
        if not self.connection.closed:
            self.connection.close()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(patience)
            with suppress(ProcessLookupError, PermissionError):  # macOS's answer for zombies
                os.killpg(self._process.pid, signal.SIGKILL)
        code = self._process.wait()
        return f"exit status {code}" if code >= 0 else f"signal {-code}, {signal.strsignal(-code)}"


def listen(on_message: Callable[[bytes], None], on_hangup: Callable[[], None]) -> Connection:
    """In the child: pass on the parent's messages, still pickled, from a thread."""
    connection = Connection(int(sys.argv[1]))
    os.set_inheritable(connection.fileno(), False)

    def receive() -> None:
        with suppress(EOFError, OSError):
            while True:
                on_message(connection.recv_bytes())
        on_hangup()

    threading.Thread(target=receive, daemon=True).start()
    return connection


def close_environments() -> None:
    """Close any Gymnasium environments. If their module was never imported, none is open."""
    if close_all := getattr(sys.modules.get("lcscore.problems.gym.making"), "close_all", None):
        close_all()


def leave() -> NoReturn:
    """In the child: end at once, from any thread."""
    close_environments()
    os._exit(0)


def pickled(message: object) -> bytes:
    return pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
