"""Is the difference between two cells real?"""

import itertools
import math

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from lcscore import InputError
from sweep.analysis.cells import run_values, summarise
from sweep.analysis.chance import Learning, at_chance, learning_of, with_chance
from sweep.analysis.frame import complete, numbers
from sweep.analysis.groups import Columns, Groups, group_runs
from sweep.analysis.intervals import LEVEL, score_interval, student
from sweep.analysis.permutation import Sample, rank_test
from sweep.analysis.survival import ROUNDING

MOST_PAIRS = 20_000
_TRAINING = " on training rows"
_COMPARISON = ["task", "first", "second", "outcome", "improvement", "improvement_low"]
_COMPARISON += ["improvement_high", "p_value", "p_adjusted", "verdict"]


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
    runs = with_chance(complete(runs))
    groups = group_runs(runs, by, pool)
    table, learning = summarise(runs, groups), learning_of(runs, groups)
    table["outcome"] = _outcomes(table, groups, learning)
    samples = _samples(run_values(runs, groups.of_run), table)
    tasks = []
    for _, cells in table.groupby("task", sort=False):
        best, *others = cells.index
        tests = _tests([(best, other) for other in others], samples, math.comb(len(cells), 2))
        worse = (tests["p_adjusted"] <= LEVEL) & (tests["improvement"] > 0.5)
        verdict = tests["verdict"].replace("different", "not distinguishable").mask(worse, "worse")
        tests = tests.assign(verdict=verdict, best_wins=tests["improvement"]).set_index("second")
        tasks.append(tests[["best_wins", "p_value", "p_adjusted", "verdict"]])
    table = table.join(pd.concat(tasks))
    lead = _first_places(table) + _limits_of_lead(runs, groups, learning)
    # Judged on the cells themselves, since a mean over several could hide the one that learnt.
    is_coarser = by is not None or bool(pool)
    level = at_chance(runs, group_runs(runs)) if is_coarser else learning.at_chance[groups.of_run]
    unlearnt = pd.Series(level).groupby(groups.of_run).all().groupby(table["task"]).transform("all")
    return table.assign(
        verdict=lead.fillna(table["verdict"]).mask(unlearnt, "nothing learnt"),
        measures_disagree=pd.Series(learning.disagree),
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


def _limits_of_lead(runs: pd.DataFrame, groups: Groups, learning: Learning) -> pd.Series:
    """For each group, the words to put after "best"."""
    limits = {
        " in test trials only": learning.tests & ~learning.final,
        " in the final check only": learning.final & ~learning.tests,
        _TRAINING: _is_on_training_rows(runs, groups),
    }
    words = pd.Series("", groups.settings.index)
    for text, applies in limits.items():
        words = words.mask(applies, words + text)
    return words


def _is_on_training_rows(runs: pd.DataFrame, groups: Groups) -> np.ndarray:
    """For each group, whether its task is a table that has no validation rows."""
    lacks_rows = runs.reindex(columns=["validation_share"])["validation_share"] == 0
    return np.isin(groups.tasks, groups.tasks[groups.of_run[lacks_rows]])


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
    table["outcome"] = outcome or _outcomes(table, groups, learning_of(runs, groups))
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
    verdict = tests["verdict"]
    if outcome in (None, "final_performance"):
        on_training_rows = _is_on_training_rows(runs, groups)[tests["first"]]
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


def _outcomes(table: pd.DataFrame, groups: Groups, learning: Learning) -> pd.Series:
    """Cells are compared on time or, where no run of the task converged, on what ranks them."""
    timed = table.groupby("task")["success_rate"].transform("max") > 0
    score = np.where(learning.in_tests_only(groups.tasks), "auc", "final_performance")
    return pd.Series(score).mask(timed, "converged_at")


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
