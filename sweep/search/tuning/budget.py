"""What a search may spend: learning trials, or the CPU time of its runs from start to end."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sweep.analysis.tuning import cost_text
from sweep.errors import InputError
from sweep.search.session import Request
from sweep.search.tuning.space import pair_of_task
from sweep.store.schema import RunRow

SECONDS = {"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hour": 3600}
SECONDS |= {"d": 86400, "day": 86400}


class BudgetSpentError(Exception):
    pass


@dataclass(frozen=True)
class Budget:
    amount: float
    unit: str = "trials_run"  # or cpu_seconds

    @classmethod
    def parse(cls, text: str) -> "Budget":
        found = re.fullmatch(r"(\d+(?:_\d+)*\.?\d*(?:e\+?\d+)?|\.\d+) *([a-z]*)", text.lower())
        if found and 0 < (amount := float(found[1])) < math.inf:
            unit = found[2].removesuffix("s") if len(found[2]) > 1 else found[2]
            if unit in ("", "trial"):
                return cls(amount)
            if unit in SECONDS:
                return cls(amount * SECONDS[unit], "cpu_seconds")
        raise InputError(
            f"budget={text}: give learning trials, as in budget=5e6, or CPU time, as in "
            "budget=30s, 10min or 2h"
        )

    @property
    def is_time(self) -> bool:
        return self.unit == "cpu_seconds"

    @property
    def column(self) -> str:
        """The column of `runs` that holds a run's cost."""
        return "total_cpu_seconds" if self.is_time else "trials_run"

    def text(self, amount: float) -> str:
        return cost_text(amount, self.unit)


@dataclass
class _Costs:
    """The totals of the runs so far on one problem."""

    runs: int = 0
    trials: int = 0
    of_trials: float = 0.0  # seconds
    of_the_rest: float = 0.0  # seconds of set-up and checks, which a short run takes too

    def add(self, row: RunRow) -> None:
        self.runs += 1
        self.trials += row["trials_run"]
        self.of_trials += row["cpu_seconds"]
        self.of_the_rest += row["total_cpu_seconds"] - row["cpu_seconds"]

    def seconds(self, trials: int) -> float:
        if not self.runs:
            return 0
        return trials * self.of_trials / self.trials + self.of_the_rest / self.runs


class Ledger:
    """Does runs while the budget lasts. The budget never changes them or their order."""

    def __init__(self, budget: Budget, run: Callable[[Sequence[Request]], list[RunRow]]) -> None:
        self.budget, self._run = budget, run
        self.spent = 0.0
        self.runs = 0
        self._by_problem: dict[str, _Costs] = defaultdict(_Costs)

    def price(self, request: Request) -> float:
        """What it costs if no run ends early. CPU time is judged by the problem's runs so far."""
        trials = request.values["trials"]
        costs = self._by_problem[pair_of_task(request.values).problem]
        return len(request.seeds) * (costs.seconds(trials) if self.budget.is_time else trials)

    def run(self, requests: Sequence[Request]) -> list[RunRow]:
        """Raises `BudgetSpentError` at the first request that might overdraw the budget."""
        rows: list[RunRow] = []
        while requests:
            left, count = self.budget.amount - self.spent, 0
            while count < len(requests) and (left := left - self.price(requests[count])) >= 0:
                count += 1
            if not count:
                raise BudgetSpentError
            for row in self._run(requests[:count]):
                self._charge(row)
                rows.append(row)
            requests = requests[count:]
        return rows

    def _charge(self, row: RunRow) -> None:
        if self.budget.is_time:
            self._by_problem[row["problem"]].add(row)
        self.spent += row[self.budget.column]
        self.runs += 1
