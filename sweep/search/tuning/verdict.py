"""The winner beside the defaults, on seeds that had no part in choosing it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sweep import analysis
from sweep.analysis.cells import SIZES
from sweep.analysis.chance import learning_of, with_chance
from sweep.analysis.frame import numbers
from sweep.analysis.groups import group_runs
from sweep.analysis.intervals import student, with_interval
from sweep.analysis.survival import convergence_times
from sweep.analysis.tuning import SCORE
from sweep.plan.plan import Assignment
from sweep.search.session import Request, Search
from sweep.search.tuning.aims import UNSAVED
from sweep.search.tuning.budget import Budget
from sweep.search.tuning.limits import Limits
from sweep.store.records import Finding

QUOTED = ("success_rate", "ert", "ert_seconds", SCORE, "auc", "test_performance", *SIZES)
ABLATION_SHARE = 0.25  # of the budget, which it spends on top of it
FEWEST_ABLATION_SEEDS = 5


class Verdict:
    def __init__(
        self,
        search: Search,
        tasks: dict[str, Assignment],
        best: Assignment,
        seeds: int,
        aim: str,
        limits: Limits,
        scored: Callable[[pd.DataFrame], pd.DataFrame],
    ) -> None:
        """`tasks` go by their labels. `scored` gives runs the performance that is aimed at."""
        self._scored = scored
        self._search, self._tasks, self._best = search, tasks, best
        self._seeds, self._aim, self._limits = seeds, aim, limits
        self.runs = {
            side: self._run(values, seeds, fair=True)
            for side, values in (("defaults", {}), ("tuned", best))
        }
        self.estimates = pd.DataFrame(
            {"task": label, "settings": side, **estimate(cell), **self._against_chance(cell)}
            | {"breaks_limits": self._exceed(cell)}
            for task, label in enumerate(tasks)
            for side, runs in self.runs.items()
            for cell in [runs[runs["request"] == task]]
        )
        # A winner that never converges on some task is measured by its score.
        self._measure = aim if np.isfinite(self._of("tuned")[aim]).all() else SCORE

    def breaks_limits(self, side: str) -> bool:
        return bool(self._of(side)["breaks_limits"].any())

    def confirms(self) -> bool:
        """Whether the winner keeps the limits, ends above chance somewhere, and is ahead."""
        if self.breaks_limits("tuned") or not self._of("tuned")["final_above_chance"].any():
            return False
        if self.breaks_limits("defaults"):
            return True  # they are no rival, however fast they are
        if self._measure != self._aim and np.isfinite(self._of("defaults")[self._aim]).all():
            return False  # only the defaults converge on every task
        return bool(self.gain["gain"] > (0 if self._measure == SCORE else 1))

    @cached_property
    def gain(self) -> Finding:
        measure = self._measure
        found = gain(self._of("tuned"), self._of("defaults"), measure)
        if not self._best:  # the very same runs
            found = dict.fromkeys(found, float(measure != SCORE))
        lead = leads(self.runs["tuned"], self.runs["defaults"], measure)
        decisive = lead["successes"].where(lead["successes"] != 0, lead["size"])
        wins, losses = int((decisive > 0).sum()), int((decisive < 0).sum())
        return found | {"measure": measure, "wins": wins, "losses": losses, "seeds": self._seeds}

    def ablation(
        self, changes: list[Assignment], budget: Budget, can_run: Callable[[Assignment], bool]
    ) -> list[Finding]:
        """What each change is worth: the winner against the winner without it, seed by seed."""
        per_seed = self.runs["tuned"][budget.column].sum() / self._seeds * len(changes)
        seeds = int(ABLATION_SHARE * budget.amount / max(per_seed, 1e-9))
        seeds = min(max(seeds, FEWEST_ABLATION_SEEDS), self._seeds)
        rows = []
        for change in changes:
            rest = {key: value for key, value in self._best.items() if key not in change}
            if can_run(rest):
                runs = self._run(rest | UNSAVED, seeds) if rest else self.runs["defaults"]
                worth = leads(self.runs["tuned"], runs, self._measure)["size"].to_numpy()[:seeds]
                reach = student(seeds) * worth.std(ddof=1) / np.sqrt(seeds)
                ends = worth.mean() + reach * np.array([0, -1, 1])
                figures = _named("gain", ends if self._measure == SCORE else np.exp(ends))
                row = {"change": ", ".join(change), **figures, "seeds": seeds}
                rows.append(row | {"breaks_limits": self._exceed(runs)})
        return sorted(rows, key=lambda row: -row["gain"])

    def _run(self, values: Assignment, seeds: int, fair: bool = False) -> pd.DataFrame:
        fresh = self._search.seeds(0, seeds, fresh=True)
        requests = [Request(task | values, fresh) for task in self._tasks.values()]
        return self._scored(self._search.run(requests, fair))

    def _exceed(self, runs: pd.DataFrame) -> bool:
        tasks: list[Any] = [cell.to_dict("records") for _, cell in runs.groupby("request")]
        return self._limits.excess(tasks) > 0

    def _against_chance(self, cell: pd.DataFrame) -> dict[str, float | bool]:
        cell = with_chance(cell, self._search.reader.inputs)
        learning = learning_of(cell, group_runs(cell))
        return {
            "chance": float(numbers(cell["chance"]).mean()),
            "final_above_chance": learning.final.item(),
            "tests_above_chance": learning.tests.item(),
            "measures_disagree": learning.disagree.item(),
        }

    def _of(self, side: str) -> pd.DataFrame:
        return self.estimates[self.estimates["settings"] == side]


def estimate(runs: pd.DataFrame) -> dict[str, float]:
    """One cell's figures, as `summary` gives them."""
    read = ["seed", "trials", "trials_run", "target", "converged_at"]
    read += [SCORE, "mean_performance", "test_performance", *SIZES]
    cell: dict[Any, Any] = analysis.summary(runs.filter(read).astype(float)).iloc[0].to_dict()
    per_trial = runs["cpu_seconds"].sum() / runs["trials_run"].sum()
    cell |= _named("ert_seconds", per_trial * np.array([cell[c] for c in with_interval("ert")]))
    return {column: float(cell[column]) for name in QUOTED for column in with_interval(name)}


def gain(tuned: pd.DataFrame, defaults: pd.DataFrame, measure: str) -> dict[str, float]:
    """The mean rise of a score over tasks, or the geometric mean of how many times faster it is.

    The cells' own intervals are combined by Zou and Donner's method (MOVER). So the gain allows,
    as they do, for failures too rare to have shown.
    """
    more, less = (cells[list(with_interval(measure))].to_numpy().T for cells in (tuned, defaults))
    if measure != SCORE:
        with np.errstate(divide="ignore"):
            more, less = np.log(less), np.log(more)
    # Where the defaults never converge, all that is known is the least that they might need.
    known = np.where(np.isinf(more[0]), more[1], more[0])
    tasks = len(known)
    below = np.linalg.norm([known - more[1], less[2] - less[0]]) / tasks
    above = np.linalg.norm([more[2] - known, less[0] - less[1]]) / tasks
    centre = (more[0] - less[0]).mean()
    ends = np.array([centre, (known - less[0]).mean() - below, centre + above])
    return _named("gain", ends if measure == SCORE else np.exp(ends))


def leads(runs: pd.DataFrame, rivals: pd.DataFrame, measure: str) -> pd.DataFrame:
    """For each seed of both, how far `runs` lead: in `size` and `successes`, as means over tasks.

    A failure takes all its time, and at least its rival's: to fail cheaply is no gain.
    """
    keys = ["request", "seed"]
    runs, rivals = runs.set_index(keys).align(rivals.set_index(keys), join="inner", axis=0)
    if measure == SCORE:
        lead = {"size": runs[SCORE].astype(float) - rivals[SCORE].astype(float), "successes": 0}
    else:
        times, converged = np.stack([convergence_times(side) for side in (runs, rivals)], axis=1)
        if measure == "ert_seconds":
            times = np.array([runs["cpu_seconds"], rivals["cpu_seconds"]], float)
        own, other = np.where(converged == 1, times, times.max(axis=0))
        lead = {"size": np.log(other / own), "successes": converged[0] - converged[1]}
    return pd.DataFrame(lead, runs.index).groupby("seed").mean()


def _named(name: str, figures: np.ndarray) -> dict[str, float]:
    return dict(zip(with_interval(name), figures.tolist(), strict=True))
