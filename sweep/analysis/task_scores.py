"""One score for each task and algorithm, from runs or rows that had no part in choosing a cell."""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from lcscore import InputError
from lcscore.tables.examples import SPLIT_SETTINGS
from sweep.analysis.cells import Cells, run_ranks, run_values, with_intervals
from sweep.analysis.frame import first_rows, number_groups, numbers
from sweep.analysis.groups import GOAL, Groups, swept_by_algorithm, with_code_in_names
from sweep.analysis.held_out import (
    Rivals,
    has_all_folds,
    held_out,
    is_of_numbers,
    is_regression,
    scored_rows,
    were_tested,
)
from sweep.analysis.intervals import ratio_interval, with_interval
from sweep.analysis.labels import labels_of
from sweep.analysis.shared import matched

# Each score of `held_out`, and the column in which a run stores it.
HELD_OUT = {"accuracy": "test_performance", "balanced_accuracy": "test_balanced_accuracy"}
HELD_OUT |= {"r2": "test_r2", "rmse": "test_rmse"}
# A table's other outcomes are measured on the rows that choose among its cells.
_COSTS = {"macroclassifiers", "peak_macroclassifiers", "final_specificity", "cpu_seconds"}
_SCORE = ["outcome", *with_interval("score")]


def task_scores(
    runs: pd.DataFrame,
    outcome: str | None = None,
    by: str | None = None,
    rivals: Rivals | None = None,
) -> pd.DataFrame:
    """A row for each task and algorithm or, with `by="cell"`, for each task and cell.

    `score` is the `outcome`: by default a table's held-out score, and otherwise what ranks the
    task's cells. `chosen_on` says what chose among an algorithm's cells, and is absent by cell.
    """
    if outcome == "converged_at":
        raise InputError("converged_at leaves out the runs that failed. Use ert.")
    cells = Cells(with_code_in_names(runs).reset_index(drop=True))
    by = by or ("algorithm" if rivals or cells.runs["algorithm"].nunique() > 1 else "cell")
    if by not in ("algorithm", "cell"):
        raise InputError(f"by={by!r} must be 'algorithm' or 'cell'.")
    outcome = next((name for name in HELD_OUT if HELD_OUT[name] == outcome), outcome)
    is_held_out = were_tested(cells.runs).to_numpy() & (outcome is None or outcome in HELD_OUT)
    if rivals and (by == "cell" or not is_held_out.any()):
        raise InputError(f"Baselines rank beside algorithms, on tables, by {', '.join(HELD_OUT)}.")
    if by == "cell":
        return _with_repeats(_of_shared_cells(cells, outcome), cells.groups)
    parts = []
    if is_held_out.any():
        scores = held_out(cells.runs, rivals)
        parts.append(of_held_out(scores, outcome, "ranked_by" in runs))
    if not is_held_out.all():
        parts.append(_of_chosen_cells(cells, ~is_held_out, outcome))
    columns = ["task", "algorithm", "cell", "chosen_on", *_SCORE]
    return _with_repeats(pd.concat([part[columns] for part in parts]), cells.groups)


def _with_repeats(scores: pd.DataFrame, groups: Groups) -> pd.DataFrame:
    """`repeats` names an earlier task that differs only in its budget, criterion or split."""
    keys, incidental = groups.keys, {*GOAL, *SPLIT_SETTINGS, "core_version"}
    problem = number_groups(keys, [n for n in groups.task_columns if n not in incidental])
    first = keys["task"].groupby(problem).transform("first")
    repeats = dict(zip(keys["task"], first.where(first != keys["task"]), strict=True))
    return scores.assign(repeats=scores["task"].map(repeats)).reset_index(drop=True)


def of_held_out(scores: pd.DataFrame, outcome: str | None, is_balanced: bool) -> pd.DataFrame:
    scores = scores[has_all_folds(scores)]
    return with_score(scores, outcome or _usual_on_tables(is_of_numbers(scores), is_balanced))


def with_score(table: pd.DataFrame, outcome: str | np.ndarray) -> pd.DataFrame:
    """With `score` and its interval, from the column that each row's outcome names."""
    outcomes, score = np.broadcast_to(outcome, len(table)), np.full((len(table), 3), np.nan)
    for name in np.unique(outcomes).tolist():
        if name not in table or not is_numeric_dtype(table[name]):
            raise InputError(f"outcome={name!r} is no estimate, and no column of numbers.")
        columns = table[outcomes == name].reindex(columns=list(with_interval(name)))
        score[outcomes == name] = columns.to_numpy(float, na_value=np.nan)
    return table.assign(outcome=outcomes, **dict(zip(_SCORE[1:], score.T, strict=True)))


def _usual_on_tables(of_numbers: pd.Series, is_balanced: bool) -> np.ndarray:
    return np.where(of_numbers, "r2", "balanced_accuracy" if is_balanced else "accuracy")


def _of_shared_cells(cells: Cells, outcome: str | None) -> pd.DataFrame:
    scores, groups = _scores(cells, np.ones(len(cells.runs), bool), outcome), cells.groups
    others = cells.runs.iloc[first_rows(groups.of_run)].reset_index(drop=True)
    rows = scores.join(others.drop(columns=scores.columns, errors="ignore"))
    swept = swept_by_algorithm(groups.keys, groups.cell_columns)
    parts = [
        matched(part, swept[str(name)]) for name, part in rows.groupby("algorithm", sort=False)
    ]
    rows = pd.concat(parts)[scores.columns]
    return rows.assign(cell=labels_of(rows, [*groups.shared_cells.columns[:-1]], ""))


def _of_chosen_cells(cells: Cells, wanted: np.ndarray, outcome: str | None) -> pd.DataFrame:
    """Where an algorithm has several cells, every other seed chooses and the rest are compared.

    The task's other algorithms use the same half, so that all scores are equally noisy.
    """
    runs, groups = cells.runs, cells.groups
    group, owner = groups.of_run, number_groups(groups.keys, ["task", "algorithm"])
    has_choice = (np.bincount(owner) > 1)[owner][group] & wanted
    if outcome not in (*_COSTS, *HELD_OUT) and scored_rows(runs)[has_choice].notna().any():
        raise InputError(
            "On a table, the rows that choose an algorithm's cell cannot also compare it. "
            "Compare a score on test rows, or rank the cells themselves with by='cell'."
        )
    place = runs["seed"].groupby(owner[group]).rank(method="dense")
    can_halve = (place.groupby(owner[group]).transform("max") > 1).to_numpy()
    if len(lacking := np.flatnonzero(has_choice & ~can_halve)):
        algorithm, task = groups.keys.loc[group[lacking[0]], ["algorithm", "task"]]
        raise InputError(
            f"{algorithm} has several cells on {task}, and one seed cannot both choose among them "
            "and be compared. Add seeds, or rank the cells themselves with by='cell'."
        )
    is_halved = np.isin(groups.tasks[group], groups.tasks[group[has_choice]])
    chooses, is_chosen = is_halved & can_halve & (place % 2 == 1).to_numpy(), ~has_choice
    if chooses.any():
        cell, present = pd.factorize(group[chooses])
        ranks = run_ranks(runs[chooses], cell, owner[present], cells.by_tests[present])
        is_chosen |= np.isin(group, group[chooses][ranks == 1])
    scores = _scores(cells, wanted & is_chosen & ~chooses, outcome)
    return scores.assign(chosen_on=pd.Series("other seeds", np.unique(group[has_choice])))


def _scores(cells: Cells, rows: np.ndarray, outcome: str | None) -> pd.DataFrame:
    """Of the cells of these runs, indexed by group."""
    runs, groups = cells.runs[rows].reset_index(drop=True), cells.groups
    group, present = pd.factorize(groups.of_run[rows], sort=True)
    values = run_values(runs, group)
    table = with_intervals(values)
    for name in [outcome] if outcome else HELD_OUT:
        column = HELD_OUT.get(name, name)
        if name not in table and column in runs and is_numeric_dtype(runs[column]):
            own = pd.Series(numbers(runs[column]))
            table[name] = own.groupby(group).mean(skipna=False)
            table[f"{name}_low"], table[f"{name}_high"] = ratio_interval(values, own)
    firsts = runs.iloc[first_rows(group)]
    is_timed = table["success_rate"].groupby(groups.tasks[present]).transform("max") > 0
    usual = np.select(
        [were_tested(firsts).to_numpy(), is_timed.to_numpy(), cells.by_tests[present]],
        [_usual_on_tables(is_regression(firsts), "ranked_by" in runs), "ert", "auc"],
        "final_performance",
    )
    scores = with_score(table, outcome or usual)[_SCORE]
    if "fold" in runs:
        folds = runs["fold"].groupby(group).nunique()
        scores = scores[folds == folds.groupby(groups.tasks[present]).transform("max")]
    scores = scores.set_axis(present[scores.index])
    return groups.keys[["task"]].join(groups.shared_cells).join(scores, how="inner")
