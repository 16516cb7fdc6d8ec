"""Is the difference between two cells real?

The test is a permutation test of ranks, for cells that may share all, some or none of their seeds.
If the cells do not differ, the two runs of a shared seed could as well be swapped, and the other
runs could be dealt out anew. The p-value is how often that gives a rank sum as extreme. Runs that
never converged tie for the last rank, so with no shared seed this is the Gehan-Wilcoxon test for
censored times.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
from pandas.api.types import is_numeric_dtype

from lcscore import InputError
from sweep.analysis.cells import Cells
from sweep.analysis.frame import numbers
from sweep.analysis.groups import Columns
from sweep.analysis.held_out import scored_rows
from sweep.analysis.intervals import LEVEL, score_interval, student
from sweep.analysis.survival import ROUNDING

_EXACT_RUNS = 120
# Given ties or zeros, scipy takes half a second for so few, or uses a poor approximation.
_FEW_DIFFERENCES = 13
MOST_PAIRS = 20_000
_TRAINING = " on training rows"
_COMPARISON = ["task", "first", "second", "outcome", "improvement", "improvement_low"]
_COMPARISON += ["improvement_high", "p_value", "p_adjusted", "verdict"]


class Sample(NamedTuple):
    """One score per seed. Higher is better."""

    seeds: np.ndarray
    scores: np.ndarray


class RankTest(NamedTuple):
    p_value: float  # two-sided
    smallest_p_value: float  # the least that these seeds could have given


def ranking(runs: pd.DataFrame, by: Columns | None = None, pool: Columns = ()) -> pd.DataFrame:
    """The summary, with each cell tested against the best of its task.

    `verdict` is "best", "worse", "not distinguishable" or "too few seeds". The best cell was chosen
    from the same data, which flatters its estimates: rerun it on fresh seeds before quoting them.
    For the same reason the tests are corrected for all pairs of cells, not just the best's.
    Where all cells of a task are at chance, none is best: each has the verdict "nothing learnt".

    Cells that share the first place are "tied". A lead that has a limit says so, as in "best on
    training rows". `measures_disagree` marks a cell whose test trials (`auc`) and final policy
    tell different stories.
    """
    cells = Cells(runs, by, pool)
    table = _with_outcomes(cells)
    samples = _samples(cells.values, table)
    tasks = []
    for _, task in table.groupby("task", sort=False):
        best, *others = task.index
        tests = _tests([(best, other) for other in others], samples, math.comb(len(task), 2))
        worse = (tests["p_adjusted"] <= LEVEL) & (tests["improvement"] > 0.5)
        verdict = tests["verdict"].replace("different", "not distinguishable").mask(worse, "worse")
        tests = tests.assign(verdict=verdict, best_wins=tests["improvement"]).set_index("second")
        tasks.append(tests[["best_wins", "p_value", "p_adjusted", "verdict"]])
    table = table.join(pd.concat(tasks))
    lead = _first_places(table) + _limits_of_lead(cells)
    # Judged on the cells themselves, since a mean over several could hide the one that learnt.
    at_chance = (cells if by is None and not pool else Cells(cells.runs)).at_chance()
    unlearnt = table["task"].map(at_chance.groupby(cells.groups.task_of_run).all())
    return table.assign(
        verdict=lead.fillna(table["verdict"]).mask(unlearnt, "nothing learnt"),
        measures_disagree=pd.Series(cells.learning.disagree),
    ).reset_index(drop=True)


def plain_verdicts(verdicts: pd.Series) -> pd.Series:
    """Without the limits of a lead, so that "best on training rows" is "best"."""
    return verdicts.str.replace(r"^(best|tied) .*", r"\1", regex=True)


def _first_places(table: pd.DataFrame) -> pd.Series:
    """For each cell "best", "tied" or NaN. Only a tie-break puts one tied cell above another."""
    score = table["auc"].where(table["outcome"] == "auc", table["final_performance"])
    figures = pd.concat([table["ert"], score], axis=1)
    of_best = figures.groupby(table["task"]).transform("first")
    is_level = np.isclose(figures, of_best, rtol=ROUNDING, atol=0, equal_nan=True).all(axis=1)
    is_first = pd.Series(is_level, table.index) & (table["verdict"] != "worse")
    shared = is_first.groupby(table["task"]).transform("sum") > 1
    return shared.map({True: "tied", False: "best"}).where(is_first)


def _limits_of_lead(cells: Cells) -> pd.Series:
    """For each group, the words to put after "best"."""
    learning = cells.learning
    limits = {
        " in test trials only": learning.tests & ~learning.final,
        " in the final check only": learning.final & ~learning.tests,
        _TRAINING: _is_on_training_rows(cells),
    }
    words = pd.Series("", cells.groups.settings.index)
    for text, applies in limits.items():
        words = words.mask(applies, words + text)
    return words


def _is_on_training_rows(cells: Cells) -> np.ndarray:
    """For each group, whether its task is a table that has no validation rows."""
    groups, lacks_rows = cells.groups, scored_rows(cells.runs) == "training"
    return np.isin(groups.tasks, groups.tasks[groups.of_run[lacks_rows]])


def compare(
    runs: pd.DataFrame, by: Columns | None = None, pool: Columns = (), outcome: str | None = None
) -> pd.DataFrame:
    """A row per pair of cells of one task, the better ranked first.

    `improvement` is the probability that a run of the first beats a run of the second. `verdict`
    is "different", "not distinguishable" or "too few seeds", by Holm's correction within the task.
    Given a column of numbers as `outcome`, the run with the higher number wins.
    """
    cells = Cells(runs, by, pool)
    is_numeric = outcome in cells.runs and is_numeric_dtype(cells.runs[outcome])
    if outcome is not None and not is_numeric:
        raise InputError(f"outcome={outcome!r} must be a column of numbers in the runs.")
    count = sum(math.comb(size, 2) for size in cells.groups.keys["task"].value_counts())
    if not count:
        raise InputError("No task has two cells, so there is nothing to compare.")
    if count > MOST_PAIRS:
        raise InputError(
            f"That is {count:,} pairs of cells, and the limit is {MOST_PAIRS:,}. "
            "Use ranking(), or choose cells with where()."
        )
    table, values = _with_outcomes(cells, outcome), cells.values
    if outcome is None:
        samples = _samples(values, table)
    elif (scores := pd.Series(numbers(cells.runs[outcome]), values.index)).isna().any():
        raise InputError(f"Some runs have no {outcome}. Choose those that do with where().")
    else:
        samples = _by_seed(scores, values)
    pairs = [list(itertools.combinations(c.index, 2)) for _, c in table.groupby("task", sort=False)]
    tests = pd.concat([_tests(p, samples, len(p)) for p in pairs if p], ignore_index=True)
    widths = [_z2_per_n(samples[a], samples[b]) for a, b in itertools.chain(*pairs)]
    low, high = score_interval(tests["improvement"].to_numpy(), np.array(widths))
    verdict = tests["verdict"]
    if outcome in (None, "final_performance"):
        on_training_rows = _is_on_training_rows(cells)[tests["first"]]
        verdict = verdict.mask(on_training_rows & (verdict == "different"), "different" + _TRAINING)
    return tests.assign(
        verdict=verdict,
        task=tests["first"].map(table["task"]),
        outcome=tests["first"].map(table["outcome"]),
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


def _with_outcomes(cells: Cells, outcome: str | None = None) -> pd.DataFrame:
    """The summary, with what to compare on: time or, where no run converged, what ranks a task."""
    table = cells.summary()
    timed = table.groupby("task")["success_rate"].transform("max") > 0
    score = pd.Series(np.where(cells.by_tests, "auc", "final_performance"))
    return table.assign(outcome=outcome or score.mask(timed, "converged_at"))


def _samples(values: pd.DataFrame, table: pd.DataFrame) -> list[Sample]:
    group = values["group"]
    # Where budgets were pooled, nothing can be compared beyond the shortest of them.
    horizon = values.groupby(group.map(table["task"]))["horizon"].transform("min")
    in_time = (values["converged"] == 1) & (values["spent"] <= horizon)
    time = values["spent"].where(in_time, horizon + 1)
    outcome = group.map(table["outcome"])
    score = values["auc"].where(outcome == "auc", values["final_performance"])
    return _by_seed(score.mask(outcome == "converged_at", -time), values)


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
    figures = [(name, float) for name in ("improvement", *RankTest._fields)]
    tests = pd.DataFrame(np.array(rows, [("first", int), ("second", int), *figures]))
    adjusted = holm(tests["p_value"].to_numpy(), family)
    verdict = np.select(
        [adjusted <= LEVEL, tests["smallest_p_value"] * family > LEVEL],
        ["different", "too few seeds"],
        "not distinguishable",
    )
    return tests.assign(p_adjusted=adjusted, verdict=verdict)


def _wins(ours: Sample, theirs: Sample) -> np.ndarray:
    """For each of our runs, the share of theirs that it beats. A tie counts half."""
    return _twice_beaten(ours.scores, theirs.scores) / (2 * len(theirs.scores))


def _twice_beaten(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each score, 2 for each of the others that is lower, and 1 for each that is equal."""
    ordered = np.sort(others)
    return ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right")


def _z2_per_n(first: Sample, second: Sample) -> float:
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


def rank_test(first: Sample, second: Sample) -> RankTest:
    scores = np.concatenate([first.scores, second.scores])
    ranks = _twice_beaten(scores, scores)  # twice the mid-rank, which is a whole number
    _, ours, theirs = np.intersect1d(first.seeds, second.seeds, True, return_indices=True)
    theirs = theirs + len(first.seeds)
    gaps = ranks[ours] - ranks[theirs]
    loose = np.delete(ranks, np.concatenate([ours, theirs]))
    dealt = len(first.seeds) - len(ours)

    observed = int(gaps.clip(0).sum() + loose[:dealt].sum())
    tail = _exact_tail if len(scores) <= _EXACT_RUNS else _normal_tail
    smallest = 2 / (2 ** len(gaps) * math.comb(len(loose), dealt))
    p_value = max(2 * tail(observed, np.abs(gaps), loose, dealt), smallest)
    return RankTest(min(p_value, 1.0), min(smallest, 1.0))


def signed_rank_test(differences: np.ndarray) -> float:
    """Wilcoxon's two-sided test. Zeros are left out."""
    differs, signed = differences != 0, np.zeros(len(differences), int)
    ranks = (2 * scipy.stats.rankdata(np.abs(differences[differs]))).astype(int)
    signed[differs] = ranks * np.sign(differences[differs])
    if len(ranks) > _FEW_DIFFERENCES:
        return float(scipy.stats.wilcoxon(signed).pvalue)
    return min(2 * _exact_tail(int(signed.clip(0).sum()), ranks, ranks[:0], 0), 1.0)


def _exact_tail(observed: int, gaps: np.ndarray, loose: np.ndarray, dealt: int) -> float:
    """The smaller tail of: any subset of `gaps`, plus exactly `dealt` of `loose`."""
    size = gaps.sum() + np.sort(loose)[::-1][:dealt].sum() + 1
    ways = np.zeros((dealt + 1, size))  # by the number of loose ranks taken, and by sum
    ways[0, 0] = 1
    for gap in gaps:
        ways[0, gap:] += ways[0, : size - gap]
    for rank in loose[loose < size]:
        ways[1:, rank:] += ways[:-1, : size - rank]
    sums = ways[dealt]
    return min(sums[: observed + 1].sum(), sums[observed:].sum()) / sums.sum()


def _normal_tail(observed: int, gaps: np.ndarray, loose: np.ndarray, dealt: int) -> float:
    mean, variance = gaps.sum() / 2, (gaps.astype(float) ** 2).sum() / 4
    if dealt:
        mean += dealt * loose.mean()
        variance += dealt * (len(loose) - dealt) * loose.var() / max(len(loose) - 1, 1)
    return scipy.special.ndtr(-abs(observed - mean) / math.sqrt(variance)) if variance else 1.0
