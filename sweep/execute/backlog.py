"""The runs that no worker has yet, and how many of them to hand out at once."""

from collections import Counter, deque

import numpy as np

from sweep.execute.protocol import Batch
from sweep.plan.plan import Plan, Runs

ATTEMPTS = 3  # a run fails when it has been alone with this many dying workers
SHORTEST_BATCH_SECONDS = 0.02
# With many workers, batches get longer. Fewer then reach the driver, and most are large enough to
# be stored as their worker encoded them.
BATCH_SECONDS = (1.0, 10.0)
BATCHES_PER_SECOND = 20
MAX_BATCH_BYTES = 32 << 20  # before encoding, which leaves about a fifth


class Backlog:
    def __init__(self, runs: Runs) -> None:
        self._pieces = deque([runs])
        self._length = len(runs)
        self._deaths: Counter[int] = Counter()
        self._once_overdue: set[int] = set()
        self._timed_runs = 0
        self._timed_seconds = 0.0

    def __len__(self) -> int:
        return self._length

    @property
    def seconds_per_run(self) -> float:
        return self._timed_seconds / max(self._timed_runs, 1)

    def record_cost(self, runs: int, seconds: float) -> None:
        self._timed_runs += runs
        self._timed_seconds += seconds

    def take(self, workers: int) -> Batch:
        shortest, longest = BATCH_SECONDS
        seconds = min(max(workers / BATCHES_PER_SECOND, shortest), longest)
        size = 1
        if cost := self.seconds_per_run:
            # Batches shrink towards the end, so that the workers finish together.
            fair_share = max(len(self) * cost / (2 * workers), SHORTEST_BATCH_SECONDS)
            size = max(1, min(int(min(seconds, fair_share) / cost), 8 * self._timed_runs))
        piece = self._pieces.popleft()
        self._length -= len(piece)
        self.give_back(piece[size:])
        return Batch(piece[:size], 1.5 * seconds, MAX_BATCH_BYTES)

    def give_back(self, runs: Runs) -> None:
        if len(runs):
            self._pieces.appendleft(runs)
            self._length += len(runs)

    def reset_deaths(self, runs: Runs) -> None:
        """A run that has got further since its workers died was not the cause."""
        self._deaths.pop(int(runs.positions[0]), None)

    def retry(self, runs: Runs, overdue: bool = False) -> bool:
        """Take back the runs of a lost worker. False if the run has had all its attempts.

        Each is then tried alone, so that only the run that kills its worker fails. An overdue run
        gets a second attempt too, because a node that lost its power looks just like a hung run.
        """
        first, alone = int(runs.positions[0]), len(runs) == 1
        if overdue:
            if alone and first in self._once_overdue:
                return False
            self._once_overdue.update(runs.positions.tolist())
        elif alone:
            self._deaths[first] += 1
            if self._deaths[first] == ATTEMPTS:
                return False
        for index in reversed(range(len(runs))):
            self.give_back(runs[index : index + 1])
        return True


def by_block(plan: Plan, runs: Runs) -> list[Runs]:
    """These runs, split by the block of the plan that they belong to. Their order is kept."""
    blocks = np.searchsorted(plan.starts, runs.positions, "right")
    return [runs[blocks == block] for block in np.unique(blocks)]
