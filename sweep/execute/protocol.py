"""What the scheduler, an executor and a worker say to each other.

It imports only the standard library, so that a node that lacks a package can still say so.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from sweep.plan.plan import Plan, Runs

NOBODY = -1  # the worker that an event of the cluster as a whole comes from


@dataclass(frozen=True)
class Setup:
    """A worker's first message."""

    plan: Plan
    time_limit: float | None
    fingerprints: dict[str, str]  # by learner; a worker that gets other numbers is not used
    checkpoint_every: float | None = None  # seconds


@dataclass(frozen=True)
class Batch:
    """Runs to do in order. The worker hands back the rest once it has passed either bound."""

    runs: Runs
    max_seconds: float
    max_bytes: int
    plan: Plan | None = None  # a search's later plan, without the inputs that the setup has
    checkpoints: dict[str, bytes] = field(default_factory=dict)  # by run id


@dataclass(frozen=True)
class Notice:
    """For the user."""

    text: str


@dataclass(frozen=True)
class Compiling:
    """A worker is compiling, and so will not be ready for a while. The text is for the user."""

    text: str


@dataclass(frozen=True)
class Ready:
    pass


@dataclass(frozen=True)
class Progress:
    """How far a long run has come."""

    trials_done: int
    trials: int
    can_resume: bool  # whether it has anything to save when asked
    is_restored: bool = False  # those trials have just come from a checkpoint


@dataclass(frozen=True)
class Checkpoint:
    """The state of a long run, from which any worker can go on."""

    run_id: str
    state: bytes


@dataclass(frozen=True)
class Finished:
    count: int  # the first so many runs of the batch are done, or have failed
    seconds: float
    # By table. Both are bytes, so that Ray's relay can pass them on without pyarrow.
    tables: dict[str, bytes]  # Arrow streams
    files: dict[str, bytes]  # the other tables, if the batch is large, as Parquet files
    size: int  # of all the rows before encoding, in bytes, roughly


@dataclass(frozen=True)
class Died:
    reason: str


Event = Notice | Compiling | Ready | Progress | Checkpoint | Finished | Died


class Executor(Protocol):
    def resize(self, workers: int, worth_requesting: int) -> None:
        """Have up to `workers` in all, and ask an autoscaler for `worth_requesting` CPUs."""

    def send(self, worker: int, batch: Batch) -> None: ...

    def ask_for_checkpoint(self, worker: int) -> None: ...

    def stop(self, worker: int) -> None: ...

    def poll(self, seconds: float) -> list[tuple[int, Event]]:
        """Each new event with its worker. If there is none, wait this long for one."""

    def close(self) -> None: ...
