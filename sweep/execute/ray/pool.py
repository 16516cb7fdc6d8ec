"""The relay's actors, whose number follows the size of the cluster."""

import math
import textwrap
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import ray
from ray.autoscaler.sdk import request_resources

from sweep.execute.child import CLOSING_SECONDS
from sweep.execute.protocol import NOBODY, Died, Event, Notice
from sweep.execute.ray.actor import SweepWorker, UnfitNode

Answer = list[Event] | UnfitNode

# Other results wait on their nodes. This bounds the driver's memory if its disk cannot keep up.
MOST_FETCHES = 32
LONG_CALL_SECONDS = 2.0
PATIENCE_SECONDS = 6.0
REMINDER_SECONDS = 60.0


class NoUsableNodeError(Exception):
    pass


@dataclass
class _Actor:
    handle: Any  # Ray's ActorHandle, whose methods are made at run time
    busy_since: float = math.inf
    collecting: bool = False
    placed: bool = False  # it has answered, so it has a CPU


class ActorPool:
    """All its methods run in one thread. Ray's callbacks get there through `call_soon`."""

    def __init__(self, call_soon: Callable[[Callable[[], None]], None], home: str | None) -> None:
        self.events: list[tuple[int, Event]] = []
        self._call_soon = call_soon
        # A private instance runs with a false HOME; its workers need the real one for the cache.
        self._shared = home is None
        self._environment = {} if home is None else {"HOME": home}
        self._class: Any = ray.remote(SweepWorker)
        self._actors: dict[int, _Actor] = {}
        self._numbers = count()
        self._unfetched: deque[tuple[int, ray.ObjectRef]] = deque()
        self._fetches = 0
        self._unfit: dict[str, str] = {}
        self._any_was_fit = False
        self._wanted = self._worth = self._requested = 0

    def configure(self, setup: bytes) -> None:
        self._setup = ray.put(setup)
        self._complain_at = time.monotonic() + PATIENCE_SECONDS

    def resize(self, workers: int, worth_requesting: int) -> None:
        first = not self._wanted
        self._wanted, self._worth = workers, worth_requesting
        if first:
            self.look_after()

    def execute(self, worker: int, batch: bytes) -> None:
        if actor := self._actors.get(worker):
            actor.busy_since = time.monotonic()
            done, answer = actor.handle.execute.options(num_returns=2).remote(batch)
            self._when_done(done, lambda _: self._queue_fetch(worker, answer))

    def ask_for_checkpoint(self, worker: int) -> None:
        if actor := self._actors.get(worker):
            actor.handle.ask_for_checkpoint.remote()

    def stop(self, worker: int) -> None:
        if actor := self._actors.pop(worker, None):
            _close_environments([actor])
            ray.kill(actor.handle)

    def look_after(self) -> None:
        """Call about once a second, to follow the cluster's size and fetch long runs' progress."""
        if not self._wanted:
            return
        if len(self._actors) < self._wanted:
            self._grow()
        self._request(self._worth)
        self._say_if_waiting()
        for worker, actor in self._actors.items():
            if time.monotonic() - actor.busy_since > LONG_CALL_SECONDS and not actor.collecting:
                actor.collecting = True
                self._when_done(actor.handle.collect.remote(), partial(self._collected, worker))

    def close(self) -> None:
        _close_environments(self._actors.values())
        self._request(0)

    def _cpus(self) -> tuple[int, int]:
        """How many CPUs the usable nodes have, and how many the unfit ones have."""
        cpus = {n["NodeID"]: int(n["Resources"].get("CPU", 0)) for n in ray.nodes() if n["Alive"]}
        unfit = sum(cpus.get(node, 0) for node in self._unfit)
        return sum(cpus.values()) - unfit, unfit

    def _grow(self) -> None:
        cpus, unfit_cpus = self._cpus()
        if self._unfit and not cpus and not self._any_was_fit:
            raise NoUsableNodeError(f"no node can be used: {next(iter(self._unfit.values()))}")
        # An autoscaler adds a CPU for each waiting actor, so we start few beyond the free CPUs.
        # Ray does not say where those are, so we assume that all CPUs of unfit nodes are free.
        spare = max(0, int(ray.available_resources().get("CPU", 0)) - unfit_cpus)
        within_reach = spare + sum(actor.placed for actor in self._actors.values())
        for _ in range(min(self._wanted, cpus, max(within_reach, self._worth)) - len(self._actors)):
            self._start_actor()

    def _start_actor(self) -> None:
        avoid = {"ray.io/node-id": f"!in({','.join(self._unfit)})"} if self._unfit else None
        worker = next(self._numbers)
        options = self._class.options(num_cpus=1, max_concurrency=2, label_selector=avoid)
        handle = options.remote(self._environment)
        self._actors[worker] = _Actor(handle, busy_since=time.monotonic())
        self._when_done(handle.prepare.remote(self._setup), partial(self._answered, worker))

    def _queue_fetch(self, worker: int, answer: ray.ObjectRef) -> None:
        self._unfetched.append((worker, answer))
        self._fetch_next()

    def _fetch_next(self) -> None:
        if self._unfetched and self._fetches < MOST_FETCHES:
            worker, answer = self._unfetched.popleft()
            self._fetches += 1
            self._when_done(answer, partial(self._fetched, worker))

    def _fetched(self, worker: int, future: Future[Answer]) -> None:
        self._fetches -= 1
        self._fetch_next()
        self._answered(worker, future)

    def _when_done(self, reference: ray.ObjectRef, handler: Callable[[Future[Any]], None]) -> None:
        reference.future().add_done_callback(lambda done: self._call_soon(partial(handler, done)))

    def _answered(self, worker: int, future: Future[Answer]) -> None:
        if worker not in self._actors:
            return
        if error := future.exception():
            self.stop(worker)
            self.events.append((worker, Died(_cause(error))))
        elif isinstance(answer := future.result(), UnfitNode):
            self.stop(worker)
            self._exclude(answer)
        else:
            self._actors[worker].busy_since = math.inf
            self._actors[worker].placed = self._any_was_fit = True
            self.events += [(worker, event) for event in answer]

    def _collected(self, worker: int, future: Future[list[Event]]) -> None:
        if worker in self._actors and not future.exception():
            self._actors[worker].collecting, self._actors[worker].placed = False, True
            self.events += [(worker, event) for event in future.result()]

    def _exclude(self, node: UnfitNode) -> None:
        if node.node_id not in self._unfit:
            self._unfit[node.node_id] = node.reason
            text = f"Not using node {node.host} ({node.node_id[:8]}): {node.reason}."
            self.events.append((NOBODY, Notice(text)))

    def _request(self, cpus: int) -> None:
        if self._shared and cpus != self._requested:
            self._requested = cpus
            request_resources(num_cpus=cpus)

    def _say_if_waiting(self) -> None:
        now = time.monotonic()
        if not self._shared or any(actor.placed for actor in self._actors.values()):
            self._complain_at = now + PATIENCE_SECONDS
        elif now > self._complain_at:
            self._complain_at = now + REMINDER_SECONDS
            cpus, _ = self._cpus()
            state = f"none of its {cpus} CPUs has come to us yet" if cpus else "it has no CPUs"
            self.events.append((NOBODY, Notice(f"Waiting for the cluster: {state}.")))


def _close_environments(actors: Iterable[_Actor]) -> None:
    """Let busy actors close their Gymnasium environments before they are killed."""
    busy = [actor for actor in actors if actor.placed and actor.busy_since < math.inf]
    calls = [actor.handle.close_environments.remote() for actor in busy]
    if calls:
        ray.wait(calls, num_returns=len(calls), timeout=CLOSING_SECONDS)


def _cause(error: BaseException) -> str:
    """Ray's account of a death has many lines, of which the last says most."""
    return textwrap.shorten(str(error).strip().splitlines()[-1], 200, placeholder=" ...")
