"""Is the difference between two cells real?"""

import itertools
import math

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from lcscore import InputError
from sweep.analysis.cells import run_values, summarise
from sweep.analysis.chance import at_chance, with_chance
from sweep.analysis.frame import complete, numbers
from sweep.analysis.groups import Columns, group_runs
from sweep.analysis.intervals import LEVEL, score_interval, student
from sweep.analysis.permutation import Sample, rank_test

MOST_PAIRS = 20_000
_COMPARISON = ["task", "first", "second", "outcome", "improvement", "improvement_low"]
_COMPARISON += ["improvement_high", "p_value", "p_adjusted", "verdict"]


def ranking(runs: pd.DataFrame, by: Columns | None = None, pool: Columns = ()) -> pd.DataFrame:
    """The summary, with each cell tested against the best of its task.

    `verdict` is "best", "worse", "not distinguishable" or "too few seeds". The best cell was chosen
    from the same data, which flatters its estimates: rerun it on fresh seeds before quoting them.
    For the same reason the tests are corrected for all pairs of cells, not just the best's.
    Where all cells of a task are at chance, none is best: each has the verdict "nothing learnt".
    """
    runs = with_chance(complete(runs))
    groups = group_runs(runs, by, pool)
    table = summarise(runs, groups)
    samples = _samples(run_values(runs, groups.of_run), table)
    tasks = []
    for _, cells in table.groupby("task", sort=False):
        best, *others = cells.index
        tests = _tests([(best, other) for other in others], samples, math.comb(len(cells), 2))
        worse = (tests["p_adjusted"] <= LEVEL) & (tests["improvement"] > 0.5)
        verdict = tests["verdict"].replace("different", "not distinguishable").mask(worse, "worse")
        tests = tests.assign(verdict=verdict, best_wins=tests["improvement"]).set_index("second")
        tasks.append(tests[["best_wins", "p_value", "p_adjusted", "verdict"]])
    table = table.assign(outcome=_outcomes(table)).join(pd.concat(tasks))
    # Judged on the cells themselves, since a mean over several could hide the one that learnt.
    level = at_chance(runs, groups if by is None and not pool else group_runs(runs))
    unlearnt = pd.Series(level).groupby(groups.of_run).all().groupby(table["task"]).transform("all")
    verdict = table["verdict"].fillna("best").mask(unlearnt, "nothing learnt")
    return table.assign(verdict=verdict).reset_index(drop=True)


def compare(
    runs: pd.DataFrame, by: Columns | None = None, pool: Columns = (), outcome: str | None = None
) -> pd.DataFrame:
    """A row per pair of cells of one task, the better ranked first.

    `improvement` is the probability that a run of the first beats a run of the second. `verdict`
    is "different", "not distinguishable" or "too few seeds", by Holm's correction within the task.
    Given a column of numbers as `outcome`, the run with the higher number wins.
    """
    runs = with_chance(complete(runs))
    if outcome is not None and not (outcome in runs and is_numeric_dtype(runs[outcome])):
        raise InputError(f"outcome={outcome!r} must be a column of numbers in the runs.")
    groups = group_runs(runs, by, pool)
    count = sum(math.comb(cells, 2) for cells in groups.keys["task"].value_counts())
    if not count:
        raise InputError("No task has two cells, so there is nothing to compare.")
    if count > MOST_PAIRS:
        raise InputError(
            f"That is {count:,} pairs of cells, and the limit is {MOST_PAIRS:,}. "
            "Use ranking(), or choose cells with where()."
        )
    table = summarise(runs, groups)
    values = run_values(runs, groups.of_run)
    if outcome is None:
        samples = _samples(values, table)
    elif (scores := pd.Series(numbers(runs[outcome]), values.index)).isna().any():
        raise InputError(f"Some runs have no {outcome}. Choose those that do with where().")
    else:
        samples = _by_seed(scores, values)
    pairs = [list(itertools.combinations(c.index, 2)) for _, c in table.groupby("task", sort=False)]
    tests = pd.concat([_tests(p, samples, len(p)) for p in pairs if p], ignore_index=True)
    pulls = [_pull(samples[a], samples[b]) for a, b in itertools.chain(*pairs)]
    low, high = score_interval(tests["improvement"].to_numpy(), np.array(pulls))
    return tests.assign(
        task=tests["first"].map(table["task"]),
        outcome=outcome or tests["first"].map(_outcomes(table)),
        first=tests["first"].map(table["cell"]),
        second=tests["second"].map(table["cell"]),
        improvement_low=low,
        improvement_high=high,
    )[_COMPARISON]


def seeds_needed(cells: int) -> int:
    """The fewest shared seeds with which a ranking of so many cells can find any difference."""
    return 1 + math.ceil(math.log2(math.comb(cells, 2) / LEVEL))


def holm(p_values: np.ndarray, tests: int) -> np.ndarray:
    """Holm's adjustment, for p-values that are some or all of a family of `tests`."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * (tests - np.arange(len(order))))
    return adjusted.clip(max=1)


def _outcomes(table: pd.DataFrame) -> pd.Series:
    """Cells are compared on time or, where no run of the task converged, on final performance."""
    timed = table.groupby("task")["success_rate"].transform("max") > 0
    return timed.map({True: "converged_at", False: "final_performance"})


def _samples(values: pd.DataFrame, table: pd.DataFrame) -> list[Sample]:
    group = values["group"]
    # Where budgets were pooled, nothing can be compared beyond the shortest of them.
    horizon = values.groupby(group.map(table["task"]))["horizon"].transform("min")
    in_time = (values["converged"] == 1) & (values["spent"] <= horizon)
    time = values["spent"].where(in_time, horizon + 1)
    score = (-time).where(
        group.map(_outcomes(table)) == "converged_at", values["final_performance"]
    )
    return _by_seed(score, values)


def _by_seed(score: pd.Series, values: pd.DataFrame) -> list[Sample]:
    per_seed = score.groupby([values["group"], values["seed"]]).mean()
    starts = np.flatnonzero(np.diff(per_seed.index.get_level_values(0))) + 1
    seeds = np.split(per_seed.index.get_level_values(1).to_numpy(), starts)
    return list(map(Sample, seeds, np.split(per_seed.to_numpy(), starts)))


def _tests(pairs: list[tuple[int, int]], samples: list[Sample], family: int) -> pd.DataFrame:
    rows = [
        (a, b, _wins(samples[a], samples[b]).mean(), *rank_test(samples[a], samples[b]))
        for a, b in pairs
    ]
    first, second, improvement, p_value, smallest = np.reshape(rows, (-1, 5)).T
    adjusted = holm(p_value, family)
    verdict = np.select(
        [adjusted <= LEVEL, smallest * family > LEVEL],
        ["different", "too few seeds"],
        "not distinguishable",
    )
    return pd.DataFrame(
        {
            "first": first.astype(int),
            "second": second.astype(int),
            "improvement": improvement,
            "p_value": p_value,
            "p_adjusted": adjusted,
            "verdict": verdict,
        }
    )


def _wins(ours: Sample, theirs: Sample) -> np.ndarray:
    """For each of our runs, the share of theirs that it beats. A tie counts half."""
    ordered = np.sort(theirs.scores)
    beaten = ordered.searchsorted(ours.scores, "left") + ordered.searchsorted(ours.scores, "right")
    return beaten / (2 * len(ordered))


def _pull(first: Sample, second: Sample) -> float:
    """How uncertain the probability of improvement is, as `score_interval` takes it.

    The variance is DeLong's, with the two terms of a shared seed added before squaring.
    """
    wins, losses = _wins(first, second), _wins(second, first)
    share, fewest = wins.mean(), min(len(wins), len(losses))
    terms = np.concatenate([(wins - share) / len(wins), (losses.mean() - losses) / len(losses)])
    _, seed = np.unique(np.concatenate([first.seeds, second.seeds]), return_inverse=True)
    variance = (np.bincount(seed, terms) ** 2).sum()
    if variance < 1e-12:  # no overlap, or all tied: count each seed as a coin flip
        return float(student(fewest) ** 2 / fewest)
    return float(student(fewest) ** 2 * variance / (share * (1 - share)))
