"""The executors that need only this machine, and the worker process that they start."""

import gc
import pickle
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from multiprocessing.connection import wait
from queue import SimpleQueue

from sweep.execute.child import CLOSING_SECONDS, Child, leave, listen
from sweep.execute.protocol import Batch, Died, Event, Ready, Setup
from sweep.interrupts import WARNINGS

_started_early: list[Child] = []


@contextmanager
def head_start() -> Iterator[None]:
    """Let one worker load numba while the driver still does. A small sweep is a third quicker."""
    _started_early.append(Child(__name__))
    try:
        yield
    finally:
        end_head_start()


def end_head_start() -> None:
    while _started_early:
        _started_early.pop().end()


class LocalExecutor:
    def __init__(self, setup: Setup, workers: int) -> None:
        self._setup = setup
        self._capacity = workers
        self._children: dict[int, Child] = {}
        self._numbers = count()

    def resize(self, workers: int, worth_requesting: int) -> None:
        missing = min(workers, self._capacity) - len(self._children)
        for _ in range(missing):
            child = _started_early.pop() if _started_early else Child(__name__)
            self._children[next(self._numbers)] = child
            child.send(self._setup)

    def send(self, worker: int, batch: Batch) -> None:
        self._children[worker].send(batch)

    def ask_for_checkpoint(self, worker: int) -> None:
        self._children[worker].signal(signal.SIGTERM)

    def stop(self, worker: int) -> None:
        self._children.pop(worker).end(CLOSING_SECONDS if self._setup.plan.has_environments else 0)

    def poll(self, seconds: float) -> list[tuple[int, Event]]:
        ready = wait([child.connection for child in self._children.values()], seconds)
        speaking = [worker for worker, child in self._children.items() if child.connection in ready]
        return [(worker, self._receive(worker)) for worker in speaking]

    def close(self) -> None:
        for worker in list(self._children):
            self.stop(worker)

    def _receive(self, worker: int) -> Event:
        try:
            return self._children[worker].connection.recv()
        except (EOFError, OSError):
            return Died(self._children.pop(worker).end(patience=1))


class InProcessExecutor:
    """For debugging: one worker inside the driver, where a debugger has the terminal."""

    def __init__(self, setup: Setup) -> None:
        from sweep.execute.worker import Worker  # here, so that a head start need not wait for it

        self._worker = Worker(setup, report=lambda event: None)
        self._events: list[Event] = [Ready()]

    def resize(self, workers: int, worth_requesting: int) -> None:
        pass

    def send(self, worker: int, batch: Batch) -> None:
        self._events.append(self._worker.execute(batch))

    def ask_for_checkpoint(self, worker: int) -> None:
        pass

    def stop(self, worker: int) -> None:
        pass

    def poll(self, seconds: float) -> list[tuple[int, Event]]:
        events, self._events = self._events, []
        return [(0, event) for event in events]

    def close(self) -> None:
        pass


def usable_cpus() -> int:
    """Under Slurm, taskset or a container's quota, this is fewer than the machine has."""
    from joblib import cpu_count  # here, so that workers start without it

    return cpu_count()


def workers_here(asked: int | None, say: Callable[[str], None]) -> int:
    """Cap the workers, so that a study written for a cluster cannot exhaust a laptop's memory."""
    most = max(16, 2 * usable_cpus())
    if asked and asked > most:
        say(f"Using {most} workers, not {asked:,}: this machine has {usable_cpus()} CPUs.")
    return min(asked or usable_cpus(), most)


def main() -> None:
    """A worker process."""
    inbox: SimpleQueue[bytes] = SimpleQueue()
    driver = listen(inbox.put, on_hangup=leave)
    # These imports are slow, so they come after we have begun to listen for a hang-up. Arrow
    # would import pandas later anyway, and a worker with a head start has time for it now.
    import pandas  # noqa: F401

    from sweep.execute.worker import Worker

    with suppress(ConnectionError):
        worker = Worker(pickle.loads(inbox.get()), driver.send)
        gc.freeze()  # or collections would go over all that numba and pandas made
        # Slurm signals all of a job's processes. The driver says when to leave, by hanging up.
        for number in signal.SIGTERM, *WARNINGS:
            signal.signal(number, lambda *_: setattr(worker, "checkpoint_wanted", True))
        driver.send(Ready())
        while True:
            driver.send(worker.execute(pickle.loads(inbox.get())))
