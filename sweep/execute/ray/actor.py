"""The Ray actor: a `Worker`, and a mailbox that a second thread can empty while it works."""

import gc
import os
import pickle
import socket
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import NamedTuple

import ray

from sweep.execute.child import close_environments
from sweep.execute.protocol import Event, Ready


class UnfitNode(NamedTuple):
    node_id: str
    host: str
    reason: str


class SweepWorker:
    def __init__(self, environment: dict[str, str]) -> None:
        os.environ.update(environment)
        self._mailbox: SimpleQueue[Event] = SimpleQueue()

    def prepare(self, setup: bytes) -> list[Event] | UnfitNode:
        try:
            from sweep.execute.worker import Worker  # a node may lack numba or pyarrow

            self._worker = Worker(pickle.loads(setup), self._mailbox.put)
        except Exception as error:
            node_id = ray.get_runtime_context().get_node_id()
            return UnfitNode(node_id, socket.gethostname(), str(error))
        gc.freeze()  # or collections would go over all that numba and pandas made
        return [*self.collect(), Ready()]

    def execute(self, batch: bytes) -> tuple[None, list[Event]]:
        """Returns two of Ray's objects: the pool waits for one, and fetches the other later."""
        finished = self._worker.execute(pickle.loads(batch))
        return None, [*self.collect(), finished]

    def ask_for_checkpoint(self) -> None:
        self._worker.checkpoint_wanted = True

    def close_environments(self) -> None:
        close_environments()

    def collect(self) -> list[Event]:
        events = []
        with suppress(Empty):
            while True:
                events.append(self._mailbox.get_nowait())
        return events
