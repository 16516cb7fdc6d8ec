"""A row per cell: how reliably, how fast, how well and at what cost it learns."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from sweep.analysis.chance import learning_of, shared_chance, with_chance
from sweep.analysis.compact import expanded
from sweep.analysis.frame import complete, numbers, stopped_early
from sweep.analysis.groups import Columns, Groups, group_runs
from sweep.analysis.intervals import (
    LEVEL,
    Interval,
    clopper_pearson,
    ratio_interval,
    with_interval,
    within_range,
)
from sweep.analysis.numbering import first_rows, number_groups
from sweep.analysis.survival import kaplan_meier, median_time, reached_target, run_times, with_band

RUNS_AT_A_TIME = 1 << 16
_STORED = (
    "final_performance",
    "test_performance",
    "mean_steps",
    "macroclassifiers",
    "peak_macroclassifiers",
    "cpu_seconds",
)
_HEADLINE = ["runs", "success_rate", "reached_rate", "median_converged_at", "ert"]
_HEADLINE += ["final_performance", "auc"]


def summary(runs: pd.DataFrame, by: Columns | None = None, pool: Columns = ()) -> pd.DataFrame:
    """Each cell's estimates, with 95% intervals in `*_low` and `*_high`; best first in each task.

    A time that was not reached is inf. Without a target, all that concerns convergence is NaN.
    A success ends on target; `reached_rate` also counts the runs that lost it again. `stopped`
    counts those that ended at convergence, of which nothing later is known.
    """
    runs = with_chance(complete(runs))
    return summarise(runs, group_runs(runs, by, pool)).reset_index(drop=True)


def summarise(runs: pd.DataFrame, groups: Groups) -> pd.DataFrame:
    """The summary, indexed by group."""
    values = run_values(runs, groups.of_run)
    table = _estimates(values)
    columns = {}
    intervals = _intervals(values, table)
    for name in table:
        columns[name] = numbers(table[name]) if name in intervals else table[name].to_numpy()
        if name in intervals:
            columns.update(zip(with_interval(name)[1:], intervals[name], strict=True))
    columns["chance"] = shared_chance(runs, groups.of_run)
    return _ranked(runs, groups, pd.DataFrame(columns))


def rank_cells(runs: pd.DataFrame) -> pd.DataFrame:
    """The table that closes a sweep: each problem's cells, best first, whatever their budgets.

    `nothing_learnt` is true where a cell and all that it is ranked against are at chance, and
    `ranked_by_tests` where only their final policies are. `measures_disagree` is as in `ranking`.
    """
    return leading_cells(runs, best=len(runs))[0]


def leading_cells(runs: pd.DataFrame, best: int) -> tuple[pd.DataFrame, pd.Series]:
    """The rows of `rank_cells` up to a rank, and how many cells each problem has in all.

    There may be ten million, so they are judged a slice at a time, and only leaders are kept.
    """
    runs = with_chance(complete(runs))
    groups = group_runs(runs)
    within = [name for name in groups.task_columns if name not in ("trials", "core_version")]
    learning = learning_of(runs, groups)
    contest = number_groups(groups.settings, within)
    contest = first_rows(contest)[contest]  # which puts them in the order of their cells
    slices = _slices(runs, groups)
    by_tests = learning.in_tests_only(contest)
    leaders = pd.concat(_leaders(_headlines(*part), contest, by_tests, best) for part in slices)
    table = _leaders(leaders.sort_index(), contest, by_tests, best)
    flags = {
        "nothing_learnt": ~np.isin(contest[table.index], contest[~learning.at_chance]),
        "ranked_by_tests": by_tests[table.index],
        "measures_disagree": learning.disagree[table.index],
    }
    table = table.assign(**flags)
    table = table.join(expanded(groups.settings.iloc[table.index]))
    swept = [name for name in groups.task_columns + groups.cell_columns if name != "problem"]
    if runs["algorithm"].nunique() == 1:
        swept.remove("algorithm")
    columns = ["problem", "rank", *swept, *_HEADLINE, "chance", *flags]
    return table[columns].reset_index(drop=True), groups.settings["problem"].value_counts()


def _slices(runs: pd.DataFrame, groups: Groups) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    """The runs of some cells, and the cell of each."""
    cell, count = groups.of_run, len(groups.settings)
    step = max(1, count * RUNS_AT_A_TIME // len(runs))
    for first in range(0, count, step):
        rows = np.flatnonzero((first <= cell) & (cell < first + step))
        yield runs.iloc[rows], cell[rows]


def _headlines(runs: pd.DataFrame, cell: np.ndarray) -> pd.DataFrame:
    """By cell, what is shown or decides a rank."""
    group = cell - cell.min()
    table = _estimates(run_values(runs, group, stored=["final_performance"]))[_HEADLINE]
    return table.assign(chance=shared_chance(runs, group)).set_axis(table.index + cell.min())


def _leaders(
    table: pd.DataFrame, contest: np.ndarray, by_tests: np.ndarray, best: int
) -> pd.DataFrame:
    table = table.iloc[_best_first(table, contest[table.index], by_tests[table.index])]
    rank = table.groupby(contest[table.index]).cumcount() + 1
    return table.assign(rank=rank)[rank <= best]


def cell_ranks(runs: pd.DataFrame) -> np.ndarray:
    """For each run, the rank of its cell within its task."""
    runs = with_chance(complete(runs))
    groups = group_runs(runs)
    table = _ranked(runs, groups, _estimates(run_values(runs, groups.of_run)))
    return table["rank"].sort_index().to_numpy()[groups.of_run]


def winning_runs(runs: pd.DataFrame, cell: np.ndarray, contest: np.ndarray) -> np.ndarray:
    """For each run, whether its cell ranks first among the runs of its contest alone."""
    entry = pd.Series(cell).groupby([contest, cell]).ngroup().to_numpy()
    table = _estimates(run_values(runs, entry, stored=["final_performance"]))
    contests = pd.Series(contest).groupby(entry).first()
    return np.isin(entry, contests.iloc[_best_first(table, contests)].drop_duplicates().index)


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


def _estimates(values: pd.DataFrame) -> pd.DataFrame:
    median = median_time(kaplan_meier(values), values["group"].max() + 1)
    cells = values.groupby("group")
    converged = cells["converged"].mean(skipna=False)
    return pd.DataFrame(
        {
            "runs": cells.size(),
            "seeds": cells["seed"].nunique(),
            "stopped": cells["stopped"].sum(),
            "success_rate": converged,
            "reached_rate": cells["reached"].mean(skipna=False),
            "median_converged_at": median,
            "mean_converged_at": _times_of_successes(values).groupby(values["group"]).mean(),
            "restricted_mean": cells["restricted_mean"].mean(skipna=False),
            "ert": cells["spent"].mean() / converged,
            **{n: cells[n].mean(skipna=False) for n in ("auc", *_STORED) if n in values},
        },
        copy=False,
    )


def _intervals(values: pd.DataFrame, table: pd.DataFrame) -> dict[str, Interval]:
    seeds, steps = table["seeds"].to_numpy(), with_band(kaplan_meier(values), values)
    found = {}
    for name in ("auc", *_STORED):
        least, most = values.groupby("group")[name].agg(["min", "max"]).to_numpy().T
        found[name] = within_range(name, _bootstrap(values, values[name], 1), least, most)
    for name in ("success_rate", "reached_rate"):
        found[name] = clopper_pearson(numbers(table[name]), seeds)
    found["mean_converged_at"] = _success_time_interval(values, len(table))
    low, high = (median_time(steps, len(table), end) for end in ("survival_low", "survival_high"))
    found["median_converged_at"] = low, high
    found["restricted_mean"] = _restricted_mean_interval(values, table)
    found["ert"] = _ert_interval(values, table, found["success_rate"], found["restricted_mean"])
    return found


def _times_of_successes(values: pd.DataFrame) -> pd.Series:
    return values["spent"].where(values["converged"] == 1)


def _success_time_interval(values: pd.DataFrame, groups: int) -> Interval:
    """From the runs that converged alone, so that an unused budget has no part in it."""
    low, high = np.full((2, groups), np.nan)
    successes = values[values["converged"] == 1]
    if not successes.empty:
        group, present = pd.factorize(successes["group"])
        renumbered = successes[["seed"]].assign(group=group)
        low[present], high[present] = _bootstrap(renumbered, successes["spent"], 1)
    return low.clip(0), high


def _restricted_mean_interval(values: pd.DataFrame, table: pd.DataFrame) -> Interval:
    """The bootstrap's, widened where resampling is blind: to what few or no runs have shown."""
    low, high = _bootstrap(values, values["restricted_mean"], 1)
    mean, seeds = numbers(table["restricted_mean"]), numbers(table["seeds"])
    horizon = numbers(values.groupby("group")["horizon"].first())
    in_time = values["converged"] * (values["spent"] <= values["horizon"])
    rate = numbers(in_time.groupby(values["group"]).mean(skipna=False))
    floor = horizon * (1 - clopper_pearson(rate, seeds)[1])
    unseen = np.where(rate == 1, _unseen_failures(values), 0)
    low = np.where(_are_rare(rate, seeds), floor, low.clip(floor))
    return low, high.clip(mean + unseen * (horizon - mean), horizon)


def _ert_interval(
    values: pd.DataFrame, table: pd.DataFrame, rates: Interval, restricted: Interval
) -> Interval:
    """Likewise, given the intervals of the success rate and the restricted mean."""
    # Successes per trial stay finite in a resample without a success. Their inverse does not.
    slowest, fastest = _bootstrap(values, values["converged"], values["spent"])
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


def _bootstrap(values: pd.DataFrame, top: pd.Series, bottom: pd.Series | int) -> Interval:
    return ratio_interval(values[["group", "seed"]].assign(top=top, bottom=bottom))


def _best_first(
    table: pd.DataFrame, contest: pd.Series | np.ndarray, by_tests: np.ndarray | bool = False
) -> np.ndarray:
    """By expected running time, then by final performance, then by the area under the curve.

    Where cells are ranked `by_tests`, their final performance is mere noise, and is passed over.
    """
    final = np.where(by_tests, 0, table["final_performance"])
    return np.lexsort((-table["auc"], -final, table["ert"], contest))


def _ranked(runs: pd.DataFrame, groups: Groups, estimates: pd.DataFrame) -> pd.DataFrame:
    table = pd.concat([groups.keys, estimates], axis=1)
    contest = pd.Series(groups.tasks)
    by_tests = learning_of(runs, groups).in_tests_only(groups.tasks)
    table = table.iloc[_best_first(table, contest, by_tests)]
    table.insert(2, "rank", table.groupby(contest).cumcount() + 1)
    return table
