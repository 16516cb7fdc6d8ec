"""The executor for debugging: one worker inside the driver, which has the terminal."""

from sweep.execute.protocol import Batch, Event, Ready, Setup
from sweep.execute.worker import Worker

ONLY_WORKER = 0


class InProcessExecutor:
    def __init__(self, setup: Setup) -> None:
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
        return [(ONLY_WORKER, event) for event in events]

    def close(self) -> None:
        pass
