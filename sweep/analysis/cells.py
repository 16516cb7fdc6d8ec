"""A row per cell: how reliably, how fast, how well and at what cost it learns."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from sweep.analysis.chance import Learning, learning_of, shared_chance, with_chance
from sweep.analysis.frame import (
    complete,
    expanded,
    first_rows,
    number_groups,
    numbers,
    stopped_early,
)
from sweep.analysis.groups import Columns, group_runs
from sweep.analysis.intervals import (
    LEVEL,
    Ends,
    clopper_pearson,
    ratio_interval,
    with_interval,
    within_range,
)
from sweep.analysis.survival import kaplan_meier, median_time, reached_target, run_times, with_band

RUNS_AT_A_TIME = 1 << 16
SIZES = ("macroclassifiers", "final_specificity")  # which tell a lookup table from general rules
_STORED = (
    "final_performance",
    "test_performance",
    "final_error",
    "mean_steps",
    *SIZES,
    "peak_macroclassifiers",
    "cpu_seconds",
)
_HEADLINE = ["runs", "success_rate", "reached_rate", *SIZES, "median_converged_at", "ert"]
_HEADLINE += ["final_performance", "final_error", "auc"]


class Cells:
    """Runs in their groups, with what several statistics need of them, each worked out once."""

    def __init__(self, runs: pd.DataFrame, by: Columns | None = None, pool: Columns = ()) -> None:
        self.runs = with_chance(complete(runs))
        self.groups = group_runs(self.runs, by, pool)

    @cached_property
    def values(self) -> pd.DataFrame:
        return run_values(self.runs, self.groups.of_run)

    @cached_property
    def learning(self) -> Learning:
        return learning_of(self.runs, self.groups)

    @property
    def by_tests(self) -> np.ndarray:
        """For each group, whether test trials rank its task."""
        return self.learning.in_tests_only(self.groups.tasks)

    def at_chance(self) -> pd.Series:
        """For each run, whether its group shows no sign of learning."""
        return pd.Series(self.learning.at_chance[self.groups.of_run])

    def ranks(self) -> np.ndarray:
        """For each run, the rank of its cell within its task."""
        return run_ranks(self.runs, self.groups.of_run, self.groups.tasks, self.by_tests)

    def summary(self) -> pd.DataFrame:
        """The function `summary`, indexed by group."""
        table = pd.concat([self.groups.keys, with_intervals(self.values)], axis=1)
        table["chance"] = shared_chance(self.runs, self.groups.of_run)
        table = _ranked(table, self.groups.tasks, self.by_tests)
        table.insert(2, "rank", table.pop("rank"))
        return table


def summary(runs: pd.DataFrame, by: Columns | None = None, pool: Columns = ()) -> pd.DataFrame:
    """Each cell's estimates, with 95% intervals in `*_low` and `*_high`; best first in each task.

    A time that was not reached is inf. Without a target, all that concerns convergence is NaN.
    A success ends on target; `reached_rate` also counts the runs that lost it again. `stopped`
    counts those that ended at convergence, of which nothing later is known.
    """
    return Cells(runs, by, pool).summary().reset_index(drop=True)


def leading_cells(runs: pd.DataFrame, best: int) -> tuple[pd.DataFrame, pd.Series]:
    """Each problem's `best` cells, whatever their budgets, and how many cells it has in all.

    `nothing_learnt` is true where a cell and all that it is ranked against are at chance, and
    `ranked_by_tests` where only their final policies are. `measures_disagree` is as in `ranking`.
    There may be ten million cells, so they are judged a slice at a time, and only leaders are kept.
    """
    cells = Cells(runs)
    runs, groups, learning = cells.runs, cells.groups, cells.learning
    within = [name for name in groups.task_columns if name not in ("trials", "core_version")]
    stratum = number_groups(groups.settings, within)
    stratum = first_rows(stratum)[stratum]  # which puts the strata in the order of their cells
    by_tests = learning.in_tests_only(stratum)

    def leaders(table: pd.DataFrame) -> pd.DataFrame:
        return _ranked(table, stratum, by_tests).loc[lambda ranked: ranked["rank"] <= best]

    table = leaders(pd.concat(map(leaders, _headlines(runs, groups.of_run))).sort_index())
    flags = {
        "nothing_learnt": ~np.isin(stratum[table.index], stratum[~learning.at_chance]),
        "ranked_by_tests": by_tests[table.index],
        "measures_disagree": learning.disagree[table.index],
    }
    table = table.assign(**flags).join(expanded(groups.settings.iloc[table.index]))
    swept = [name for name in groups.task_columns + groups.cell_columns if name != "problem"]
    columns = ["problem", "rank", *swept, *_HEADLINE, "chance", *flags]
    if table["final_error"].isna().all():
        columns.remove("final_error")
    if runs["algorithm"].nunique() == 1:
        columns = [name for name in columns if name not in ("algorithm", *SIZES)]
    return table[columns].reset_index(drop=True), groups.settings["problem"].value_counts()


def _headlines(runs: pd.DataFrame, cell: np.ndarray) -> Iterator[pd.DataFrame]:
    """For one slice of the cells after another, the figures that are shown or decide a rank."""
    count = cell.max() + 1
    step = max(1, count * RUNS_AT_A_TIME // len(runs))
    for first in range(0, count, step):
        rows = np.flatnonzero((first <= cell) & (cell < first + step))
        part, group = runs.iloc[rows], cell[rows] - first
        stored = ["final_performance", "final_error", *SIZES]
        table = _estimates(run_values(part, group, stored))[_HEADLINE]
        yield table.assign(chance=shared_chance(part, group)).set_axis(table.index + first)


def run_ranks(
    runs: pd.DataFrame, cell: np.ndarray, stratum: np.ndarray, by_tests: np.ndarray
) -> np.ndarray:
    """For each run, the rank of its `cell`. The other arguments are as for `_ranked`."""
    table = _estimates(run_values(runs, cell, stored=["final_performance"]))
    return _ranked(table, stratum, by_tests)["rank"].sort_index().to_numpy()[cell]


def _ranked(table: pd.DataFrame, stratum: np.ndarray, by_tests: np.ndarray) -> pd.DataFrame:
    """Cells with their `rank`: by expected running time, then final performance, then AUC.

    The table's index numbers the cells. A cell is ranked against the others of its `stratum`.
    Where cells are ranked `by_tests`, their final performance is mere noise, and is passed over.
    """
    final = np.where(by_tests[table.index], 0, table["final_performance"])
    table = table.iloc[np.lexsort((-table["auc"], -final, table["ert"], stratum[table.index]))]
    return table.assign(rank=table.groupby(stratum[table.index]).cumcount() + 1)


def tradeoff(
    table: pd.DataFrame, time: str = "ert", size: str = "macroclassifiers"
) -> pd.DataFrame:
    """Add `on_front` to a summary: true where no cell of the task wins without a trade-off."""
    reached = table[np.isfinite(table[time]) & table[size].notna()]
    points = reached[["task", time, size]].drop_duplicates().sort_values([time, size])
    smallest_so_far = points.groupby("task")[size].cummin().groupby(points["task"]).shift()
    front = points[points[size] < smallest_so_far.fillna(np.inf)].assign(on_front=True)
    marked = table.drop(columns="on_front", errors="ignore").merge(front, how="left")
    return marked.assign(on_front=marked["on_front"].notna())


def run_values(
    runs: pd.DataFrame, group: np.ndarray, stored: Sequence[str] = _STORED
) -> pd.DataFrame:
    """What each run contributes to its cell's estimates."""
    times = run_times(runs, group)
    horizon = times.groupby("group")["budget"].transform("min")
    stopped = stopped_early(runs)
    return times.assign(
        reached=reached_target(runs),
        stopped=stopped,
        horizon=horizon,
        restricted_mean=np.minimum(times["spent"], horizon),
        # The curve of a run that stopped does not span the budget.
        auc=np.where(stopped, np.nan, numbers(runs["mean_performance"])),
        **{name: numbers(runs[name]) if name in runs else np.nan for name in stored},
    )


def with_intervals(values: pd.DataFrame) -> pd.DataFrame:
    """The estimates of each group, given its `run_values`."""
    table, columns = _estimates(values), dict[str, np.ndarray]()
    intervals = _intervals(values, table)
    for name in table.columns:
        columns[name] = numbers(table[name]) if name in intervals else table[name].to_numpy()
        columns.update(zip(with_interval(name)[1:], intervals.get(name, ()), strict=False))
    return pd.DataFrame(columns)


def _estimates(values: pd.DataFrame) -> pd.DataFrame:
    median = median_time(kaplan_meier(values), values["group"].max() + 1)
    cells = values.groupby("group")
    converged = cells["converged"].mean(skipna=False)
    means = {n: cells[n].mean(skipna=False) for n in ("auc", *_STORED) if n in values}
    times_of_successes = values["spent"].where(values["converged"] == 1)
    return pd.DataFrame(
        {
            "runs": cells.size(),
            "seeds": cells["seed"].nunique(),
            "stopped": cells["stopped"].sum(),
            "success_rate": converged,
            "reached_rate": cells["reached"].mean(skipna=False),
            **{name: means.pop(name) for name in SIZES if name in values},
            "median_converged_at": median,
            "mean_converged_at": times_of_successes.groupby(values["group"]).mean(),
            "restricted_mean": cells["restricted_mean"].mean(skipna=False),
            "ert": cells["spent"].mean() / converged,
            **means,
        },
        copy=False,
    )


def _intervals(values: pd.DataFrame, table: pd.DataFrame) -> dict[str, Ends]:
    seeds, steps = table["seeds"].to_numpy(), with_band(kaplan_meier(values), values)
    found = {}
    for name in ("auc", *_STORED):
        least, most = values.groupby("group")[name].agg(["min", "max"]).to_numpy().T
        found[name] = within_range(name, ratio_interval(values, values[name]), least, most)
    for name in ("success_rate", "reached_rate"):
        found[name] = clopper_pearson(numbers(table[name]), seeds)
    found["mean_converged_at"] = _success_time_interval(values, len(table))
    low, high = (median_time(steps, len(table), end) for end in ("survival_low", "survival_high"))
    found["median_converged_at"] = low, high
    found["restricted_mean"] = _restricted_mean_interval(values, table)
    found["ert"] = _ert_interval(values, table, found["success_rate"], found["restricted_mean"])
    return found


def _success_time_interval(values: pd.DataFrame, groups: int) -> Ends:
    """From the runs that converged alone, so that an unused budget has no part in it."""
    low, high = np.full((2, groups), np.nan)
    successes = values[values["converged"] == 1]
    if not successes.empty:
        group, present = pd.factorize(successes["group"])
        renumbered = successes[["seed"]].assign(group=group)
        low[present], high[present] = ratio_interval(renumbered, successes["spent"])
    return low.clip(0), high


def _restricted_mean_interval(values: pd.DataFrame, table: pd.DataFrame) -> Ends:
    """The bootstrap's interval, widened for outcomes that few runs or none have shown."""
    low, high = ratio_interval(values, values["restricted_mean"])
    mean, seeds = numbers(table["restricted_mean"]), numbers(table["seeds"])
    horizon = numbers(values.groupby("group")["horizon"].first())
    in_time = values["converged"] * (values["spent"] <= values["horizon"])
    rate = numbers(in_time.groupby(values["group"]).mean(skipna=False))
    floor = horizon * (1 - clopper_pearson(rate, seeds)[1])
    unseen = np.where(rate == 1, _unseen_failures(values), 0)
    low = np.where(_are_rare(rate, seeds), floor, low.clip(floor))
    return low, high.clip(mean + unseen * (horizon - mean), horizon)


def _ert_interval(values: pd.DataFrame, table: pd.DataFrame, rates: Ends, restricted: Ends) -> Ends:
    """The same for ERT, given the intervals of the success rate and the restricted mean."""
    # Successes per trial stay finite in a resample without a success. Their inverse does not.
    slowest, fastest = ratio_interval(values, values["converged"], values["spent"])
    rate, (worst_rate, best_rate) = numbers(table["success_rate"]), rates
    spent, budget, horizon = values.groupby("group")[["spent", "budget", "horizon"]].mean().T.values
    is_rare, unseen = _are_rare(rate, numbers(table["seeds"])), _unseen_failures(values)
    # The worst rate may be 0, or next to it in a large group of few seeds. Either gives inf.
    with np.errstate(divide="ignore", over="ignore"):
        low = np.where(is_rare, 0, 1 / fastest).clip(horizon * (1 - best_rate) / best_rate)
        # With one or two failures the bootstrap's end can be infinite, though most runs succeed.
        most = np.where(budget == horizon, restricted[1], budget) / worst_rate
        least = (spent + unseen * (budget - spent)) / (rate * (1 - unseen))
        return low, (1 / slowest.clip(0)).clip(max=most).clip(least)


def _are_rare(rate: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """A few rare successes say little of how fast a cell may be, but its failures set a floor."""
    return (rate <= 0.5) & (rate * seeds < 3.5)


def _unseen_failures(values: pd.DataFrame) -> np.ndarray:
    """Where no run of a group's longest budget failed, about 3 / runs of them still may."""
    is_longest = values["budget"] == values.groupby("group")["budget"].transform("max")
    longest = values["converged"].where(is_longest).groupby(values["group"])
    return np.where(longest.min() == 1, 1 - LEVEL ** (1 / longest.count()), 0)
