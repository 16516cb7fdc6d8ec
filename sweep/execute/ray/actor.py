"""The Ray actor: a `Worker`, and a mailbox that a second thread can empty while it works."""

import os
import pickle
import socket
from queue import SimpleQueue
from typing import NamedTuple

import ray

from sweep.execute.protocol import Event, Finished, Ready


class UnfitNode(NamedTuple):
    node_id: str
    host: str
    reason: str


class SweepWorker:
    def __init__(self, environment: dict[str, str]) -> None:
        os.environ.update(environment)
        self._mailbox: SimpleQueue[Event] = SimpleQueue()

    def prepare(self, setup: bytes) -> Ready | UnfitNode:
        try:
            from sweep.execute.worker import Worker  # a node may lack numba or pyarrow

            self._worker = Worker(pickle.loads(setup), self._mailbox.put)
        except Exception as error:
            node_id = ray.get_runtime_context().get_node_id()
            return UnfitNode(node_id, socket.gethostname(), str(error))
        return Ready()

    def execute(self, batch: bytes) -> Finished:
        return self._worker.execute(pickle.loads(batch))

    def collect(self) -> list[Event]:
        return [self._mailbox.get() for _ in range(self._mailbox.qsize())]
