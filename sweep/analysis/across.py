"""Which algorithm, or which cell, is better over many tasks. A task is one observation.

The procedure is Demšar's (2006): rank within each task, and apply Friedman's test to the mean
ranks. Pairs are then compared by Wilcoxon's signed-rank test with Holm's correction, as Benavoli,
Corani and Mangili (2016) advise, since a pair's mean ranks depend on who else takes part.
"""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
import scipy

from lcscore import InputError
from sweep.analysis.comparison import holm, seeds_needed, signed_rank_test
from sweep.analysis.declarations import HIGHER_IS_BETTER, LOWER_IS_BETTER
from sweep.analysis.groups import existing
from sweep.analysis.intervals import LEVEL
from sweep.analysis.task_scores import of_held_out, task_scores, with_score
from sweep.waiting import counted
from sweep.wording import quantity, some_of

MOST_PAIRED = 24  # with more contenders, each is tested against the best alone
AGAINST = "p_against_"
DECIMALS = 12  # beyond them, equal scores differ by the order of their sums
TOO_FEW = "too few tasks"


def across_tasks(
    frame: pd.DataFrame,
    outcome: str | None = None,
    by: str | None = None,
    lower_is_better: bool | None = None,
) -> pd.DataFrame:
    """A row per algorithm or cell, the best `mean_rank` first. `p_value` is Friedman's.

    `frame` holds runs or, if it has a column `task`, a score for each task and algorithm.
    `verdict` is "best", "tied", "worse", "not distinguishable" or "too few tasks". `p_adjusted` is
    against the best, and `p_against_NAME` against each other one.
    """
    scores = _given_scores(frame, outcome) if "task" in frame else task_scores(frame, outcome, by)
    has_cells = "cell" in scores and scores.duplicated(["task", "algorithm"]).any()
    (name,) = existing(scores, by or ("cell" if has_cells else "algorithm"))
    merits, notes = _complete(_merits(scores, name, lower_is_better))
    count, tasks = merits.shape[1], len(merits)
    ranks = merits.rank(axis=1, ascending=False)
    order = ranks.mean().sort_values(kind="stable").index
    merits, ranks = merits[order], ranks[order]
    p_value, adjusted, is_ahead = _tests(merits.to_numpy())

    is_worse = (p_value <= LEVEL) & (adjusted[0] <= LEVEL) & is_ahead
    is_first = (ranks.mean() == ranks.mean().iloc[0]).to_numpy() & ~is_worse
    others = TOO_FEW if tasks < seeds_needed(count) else "not distinguishable"
    first = "best" if is_first.sum() == 1 else "tied"
    verdicts = np.select([is_first, is_worse], [first, "worse"], others)
    used = scores[scores["task"].isin(merits.index)]
    notes += _cautions(used, count, name, is_told=lower_is_better is not None)
    swept = used.loc[:, "algorithm":name].columns
    settings = used[[*dict.fromkeys(["algorithm", *swept, name])]]
    table = settings.drop_duplicates(name).set_index(name, drop=False).loc[order]
    table = table.reset_index(drop=True).assign(
        outcome=" or ".join(used["outcome"].unique()),
        tasks=tasks,
        mean_rank=ranks.mean().to_numpy(),
        wins=ranks.eq(ranks.min(axis=1), axis=0).sum().to_numpy(),
        p_value=p_value,
        p_adjusted=adjusted[0],
        verdict=verdicts,
        **{f"{AGAINST}{other}": p for other, p in zip(order, adjusted, strict=False)}
        if count <= MOST_PAIRED
        else {},
        note=" ".join(notes) or None,
    )
    table.insert(0, "rank", np.arange(1, count + 1))
    return table


def differences(table: pd.DataFrame) -> np.ndarray:
    """For each pair of rows of `across_tasks`, whether the two differ significantly."""
    adjusted = table[AGAINST + names_in(table)].to_numpy()
    return (adjusted <= LEVEL) & (table["p_value"].iloc[0] <= LEVEL)


def contender_in(table: pd.DataFrame) -> str:
    """What the rows of `across_tasks` are, which is also the column that names them."""
    return "cell" if "cell" in table else "algorithm"


def names_in(table: pd.DataFrame) -> pd.Series:
    return table[contender_in(table)].astype(str)


def _cautions(scores: pd.DataFrame, count: int, name: str, is_told: bool) -> Iterator[str]:
    if (tasks := scores["task"].nunique()) < seeds_needed(count):
        yield (
            f"There are too few tasks to show a difference: telling {count:,} {name}s apart takes "
            f"at least {seeds_needed(count)} tasks, not {tasks}."
        )
    if "repeats" in scores and (repeats := scores.dropna(subset="repeats")["task"].nunique()):
        yield (
            f"Of these tasks, {repeats:,} repeat another with a different budget, criterion or "
            "split. They are not independent, so the p-values are too small: choose with where()."
        )
    if not is_told and {*scores["outcome"]} - LOWER_IS_BETTER - HIGHER_IS_BETTER - {"score"}:
        yield "Higher is taken to be better. If it is not, pass lower_is_better=True."


def _given_scores(frame: pd.DataFrame, outcome: str | None) -> pd.DataFrame:
    if "algorithm" not in frame:
        raise InputError("A frame of scores needs the columns task and algorithm.")
    if "folds_tested" in frame:
        return of_held_out(frame, outcome, is_balanced=False)
    if outcome is None and "score" in frame:
        return frame if "outcome" in frame else frame.assign(outcome="score")
    if outcome is None:
        raise InputError("Name the column to rank by, as in outcome='final_performance'.")
    return with_score(frame, outcome)


def _merits(scores: pd.DataFrame, name: str, lower_is_better: bool | None) -> pd.DataFrame:
    """A row for each task, and a column for each contender. Higher is better.

    Times, errors and sizes have no scale that tasks share, so their ratios are compared.
    """
    if len(twice := scores[scores.duplicated(["task", name])]):
        task, contender = twice[["task", name]].iloc[0]
        raise InputError(f"This frame has several scores of {contender} on {task}. Give its runs.")
    is_cost, score = scores["outcome"].isin(LOWER_IS_BETTER), scores["score"].astype(float)
    with np.errstate(divide="ignore"):
        merit = np.where(is_cost, np.log(score.abs()), score).round(DECIMALS)
    is_lower = is_cost if lower_is_better is None else lower_is_better
    merits = scores.assign(merit=np.where(is_lower, -merit, merit))
    wide = merits.pivot(index="task", columns=name, values="merit")
    return wide.loc[scores["task"].unique(), scores[name].unique()]


def _complete(merits: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Leaves out the tasks that lack an algorithm, or the cells that lack a task, and says so."""
    name, is_known = str(merits.columns.name), merits.notna()
    has_task = is_known.any(axis=1) if name == "cell" else is_known.all(axis=1)
    has_contender = is_known[has_task].all()
    if not is_known.any(axis=None):
        raise InputError("None of these runs has that outcome.")
    if not has_task.any():
        example = f"{merits.index[0]} lacks {is_known.iloc[0].idxmin()}"
        raise InputError(
            f"No task has this outcome for every algorithm: {example}. Choose with where(). Note "
            "that runs share a task only if they agree on trials, target and window."
        )
    if has_contender.sum() < 2:
        raise InputError(f"These tasks do not share two {name}s, so there is nothing to rank.")
    notes = []
    if len(lost := merits.index[~has_task]):
        count, names = quantity(len(lost), "task"), some_of(list(map(str, lost)))
        notes.append(f"Left out for lack of a score: {count} ({names}).")
    if unshared := int((~has_contender).sum()):
        notes.append(f"Left out as not run on every task: {quantity(unshared, 'cell')}.")
    return merits.loc[has_task, has_contender], notes


def _tests(merits: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """Friedman's p-value, the pairs' adjusted ones, and whom the first contender is ahead of.

    Two contenders need no test but that of their pair.
    """
    tasks, count = merits.shape
    paired, family = count if count <= MOST_PAIRED else 1, math.comb(count, 2)
    pairs = [*combinations(range(count), 2)] if paired > 1 else [(0, n) for n in range(1, count)]
    if family * 2.0 ** (1 - tasks) >= 1:  # the correction would make every p-value 1
        p_values = np.ones(len(pairs))
    else:
        gaps = (_gaps(merits[:, a], merits[:, b]) for a, b in counted(pairs, "pair"))
        p_values = np.fromiter(map(signed_rank_test, gaps), float)
    adjusted = np.full((paired, count), np.nan)
    adjusted[tuple(np.transpose(pairs))] = holm(p_values, family)
    adjusted = np.fmin(adjusted, adjusted.T) if paired > 1 else adjusted
    leads = _gaps(merits[:, :1], merits)
    is_ahead = (np.sign(leads) * scipy.stats.rankdata(np.abs(leads), axis=0)).sum(axis=0) > 0
    if count == 2 or not leads.any():
        return float(adjusted[0, 1]), adjusted, is_ahead
    return float(scipy.stats.friedmanchisquare(*merits.T).pvalue), adjusted, is_ahead


def _gaps(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Two that never converged tie. Rounding again lets equal gaps tie too."""
    with np.errstate(invalid="ignore"):
        return np.where(ours == theirs, 0, ours - theirs).round(DECIMALS - 2)
