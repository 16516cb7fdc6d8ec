"""A table's score on rows that had no part in learning, or in choosing among the cells.

One fold's test rows are another's validation rows. So each fold chooses its own best cell, and
the score is that of the whole procedure: sweep, choose, and answer new rows.
"""

import json
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
import scipy

from lcscore import InputError
from sweep.analysis.cells import run_ranks
from sweep.analysis.frame import complete, first_rows, number_groups
from sweep.analysis.groups import group_runs
from sweep.analysis.intervals import LEVEL, clopper_pearson, seeds_variance, student, with_interval
from sweep.analysis.regression import regression_scores
from sweep.store.legacy import LATER_TABLE_COLUMNS, SPLIT_ANEW, was_split_anew
from sweep.waiting import counted

ACCURACIES = ("accuracy", "balanced_accuracy")
# What the functions here read of runs on a table.
TABLE_COLUMNS = ["confusion", "test_unmatched", "fold", "folds", "validation_share"]
TABLE_COLUMNS += [*LATER_TABLE_COLUMNS, "oversampling", "value_column", "test_errors"]

# Given a run of each fold of a task, yields other methods' names, and their results as such runs.
Rivals = Callable[[pd.DataFrame], Iterable[tuple[str, pd.DataFrame]]]


def held_out(runs: pd.DataFrame, rivals: Rivals | None = None) -> pd.DataFrame:
    """A row per task and algorithm: the scores of its best cell on the test rows.

    `chosen_on` names the rows that chose it, and `cell` lists what the folds chose, commonest
    first. `majority` is the commonest class's share of the test rows, and `unmatched` the share
    that no rule matched. `best_column_accuracy` is the score of the best single attribute. A
    regression has `r2` and `rmse` instead, beside those of a constant and of a linear fit. The 95%
    intervals allow for the rows as well as the seeds.
    """
    rows = []
    tasks = [list(part) for _, part in groupby(_chosen_runs(runs), lambda each: each[0]["task"])]
    for task in counted(tasks, "table"):
        rows += [keys | _scores(chosen) for keys, chosen in task]
        folds = pd.concat([chosen for _, chosen in task]).drop_duplicates("fold")
        folds = folds.sort_values("fold")
        for name, fitted in rivals(folds) if rivals else ():
            own = {"algorithm": name, "cells": 1, "chosen_on": None, "cell": name}
            rows.append(task[0][0] | own | _scores(fitted))
    return pd.DataFrame(rows)


def confusion(runs: pd.DataFrame, classes: Callable[[str], Sequence[str]]) -> pd.DataFrame:
    """The test `rows` of each `true` and `predicted` class: a sum over folds, a mean over seeds.

    `classes` gives their names for an `input_digest`.
    """
    frames = []
    if is_regression(runs).all() and len(runs):
        raise InputError("A regression has no classes to confuse: see held_out().")
    for keys, chosen in _chosen_runs(runs[~is_regression(runs)]):
        names = classes(chosen["input_digest"].iloc[0])
        pairs = pd.MultiIndex.from_product([names, names], names=["true", "predicted"])
        counts = pairs.to_frame(index=False).assign(rows=_pooled(chosen).ravel())
        frames.append(counts.assign(**keys)[["task", "algorithm", *counts]])
    return pd.concat(frames, ignore_index=True)


def has_held_out(runs: pd.DataFrame) -> bool:
    return bool(were_tested(runs).any())


def is_regression(runs: pd.DataFrame) -> pd.Series:
    """For each run, whether it predicted a table's numbers."""
    return runs.reindex(columns=["value_column"])["value_column"].notna()


def is_of_numbers(scores: pd.DataFrame) -> pd.Series:
    """For each row of `held_out`, whether it scores a regression."""
    return scores.reindex(columns=["rmse"])["rmse"].notna()


def by_kind(scores: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of `held_out` that are of classes, and those that are of numbers."""
    of_numbers = is_of_numbers(scores)
    return scores[~of_numbers], scores[of_numbers]


def has_all_folds(scores: pd.DataFrame) -> pd.Series:
    """For each row of `held_out`. A score on only some of its task's folds compares with none."""
    return scores["folds_tested"] == scores.groupby("task")["folds_tested"].transform("max")


def is_table(columns: Container[str]) -> bool:
    return "validation_share" in columns


def scored_rows(runs: pd.DataFrame) -> pd.Series:
    """For each run on a table, the rows that give its `final_performance`. Null for other runs."""
    share = runs.reindex(columns=["validation_share"])["validation_share"].astype(float)
    return (share > 0).map({False: "training", True: "validation"}).where(share.notna())


def fold_count(runs: pd.DataFrame) -> int | None:
    """The folds of these runs' cross-validation, if they are part of one."""
    return next(map(int, runs["folds"].dropna()), None)


def was_oversampled(runs: pd.DataFrame) -> bool:
    return bool((runs["oversampling"] > 0).any())


def ranked_by(runs: pd.DataFrame, score: str) -> pd.DataFrame:
    """The table runs, with this score as their performance. A target concerns accuracy alone."""
    if score not in ACCURACIES:
        raise InputError(f"Cells are ranked by {' or '.join(ACCURACIES)}, not by {score!r}.")
    if score == "accuracy":
        if "ranked_by" in runs:
            raise InputError("These runs are ranked by balanced accuracy: load them again.")
        return runs
    runs = runs[runs["validation_balanced_accuracy"].notna()].reset_index(drop=True)
    if runs.empty:
        raise InputError(
            "None of these runs has a balanced accuracy: only those on a table of classes do."
        )
    classes = {text: _counts(text).any(axis=1).sum() for text in runs["confusion"].dropna()}
    return runs.drop(columns="criterion", errors="ignore").assign(
        ranked_by=score,
        final_performance=runs["validation_balanced_accuracy"],
        test_performance=runs["test_balanced_accuracy"],
        chance=1 / runs["confusion"].map(classes).astype(float),
        target=np.nan,
        converged_at=np.nan,
    )


def _chosen_runs(runs: pd.DataFrame) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """For each task and algorithm, what names it, and the runs of each fold's best cell."""
    runs = complete(runs).reset_index(drop=True)
    if not has_held_out(runs):
        no_rows = "None of these runs has test rows: they come with problem=table and test_share."
        raise InputError(SPLIT_ANEW if was_split_anew(runs) else no_rows)
    groups = group_runs(runs)
    labels = groups.keys if groups.tasks.max() == 0 else groups.shared_cells
    cell_of_run = labels["cell"].to_numpy()[groups.of_run]
    runs = runs.assign(task=groups.task_of_run, cell=cell_of_run, group=groups.of_run)
    runs = runs[were_tested(runs)].sort_values("group", kind="stable")
    stratum = number_groups(runs, ["task", "algorithm", "fold"])
    cell = number_groups(runs, ["group", "fold"])  # each fold ranks its part of a cell alone
    runs["won"] = run_ranks(runs, cell, stratum[first_rows(cell)], np.zeros(len(runs), bool)) == 1
    for (task, algorithm), part in runs.groupby(["task", "algorithm"], sort=False):
        chosen, cells = part[part["won"]], part["group"].nunique()
        names = {"task": task, **groups.settings.iloc[part["group"].iloc[0]][groups.task_columns]}
        names |= {"algorithm": algorithm, "cells": cells}
        names["chosen_on"] = f"{scored_rows(part).iloc[0]} rows" if cells > 1 else None
        names["cell"] = "; ".join(chosen.drop_duplicates("fold")["cell"].value_counts().index)
        yield names, chosen


def were_tested(runs: pd.DataFrame) -> pd.Series:
    return runs.reindex(columns=["confusion", "test_errors"]).notna().any(axis=1)


def _scores(chosen: pd.DataFrame) -> dict[str, Any]:
    counts = {"folds_tested": chosen["fold"].nunique(), "seeds": chosen["seed"].nunique()}
    if is_regression(chosen).all():
        return counts | regression_scores(chosen, _weights(chosen), _overlap(chosen))
    return counts | _class_scores(chosen)


def _class_scores(chosen: pd.DataFrame) -> dict[str, Any]:
    pooled, weight = _pooled(chosen), _weights(chosen)
    hits, tested = np.empty((len(chosen), len(pooled))), np.empty(len(chosen))
    for run, counts in enumerate(map(_counts, chosen["confusion"])):
        hits[run], tested[run] = counts.diagonal(), counts.sum()
    sizes = pooled.sum(axis=1).round()
    rows, occurs = sizes.sum(), sizes > 0
    later = chosen.reindex(columns=LATER_TABLE_COLUMNS)
    # Copies of a row are right or wrong together, so they count as one (Kish, 1965).
    copies = (later["test_copies"].astype(float).fillna(1) * tested * weight).sum() / rows
    per_class = np.divide(1, sizes * occurs.sum(), out=np.zeros(len(sizes)), where=occurs)
    worth = {
        "accuracy": (np.full(len(sizes), 1 / rows), rows),
        "balanced_accuracy": (per_class, _balanced_rows(pooled.diagonal()[occurs], sizes[occurs])),
    }
    scores: dict[str, Any] = {"test_rows": int(rows)}
    for name, (of_a_hit, effective_rows) in worth.items():
        estimate = _estimate(chosen, hits @ of_a_hit, effective_rows / copies)
        scores |= zip(with_interval(name), estimate, strict=True)
    return scores | {
        "majority": sizes.max() / rows,
        "balanced_majority": 1 / occurs.sum(),
        **_best_column(later.assign(fold=chosen["fold"], rows=tested)),
        "unmatched": (chosen["test_unmatched"] * tested * weight).sum(skipna=False) / rows,
    }


def _best_column(runs: pd.DataFrame) -> dict[str, Any]:
    """Each fold chooses its own. The commonest choice is named."""
    folds = runs.dropna().drop_duplicates("fold")
    if len(folds) < runs["fold"].nunique():
        return {"best_column": None, "best_column_accuracy": np.nan}
    accuracy = np.average(folds["best_column_accuracy"].astype(float), weights=folds["rows"])
    return {"best_column": folds["best_column"].mode().iloc[0], "best_column_accuracy": accuracy}


def _estimate(chosen: pd.DataFrame, part: np.ndarray, rows: float) -> tuple[float, float, float]:
    """A score and its interval, from the `part` of it that each run's fold gives.

    The rows' variance is binomial, and the seeds' is added. The interval is Clopper and Pearson's
    for as many rows as would have that variance alone (Korn and Graubard, 1998).
    """
    weight, seeds = _weights(chosen), chosen["seed"].nunique()
    score, rows = float(np.clip(weight @ part, 0, 1).round(12)), rows / _overlap(chosen)
    of_rows = score * (1 - score) / rows
    of_seeds = seeds_variance(chosen, pd.Series(weight * part, chosen.index))
    if of_seeds > 1e-12:
        freedom = (seeds - 1) * (1 + of_rows / of_seeds) ** 2  # Satterthwaite's
        widening = student(freedom + 1) / scipy.special.ndtri(1 - LEVEL / 2)
        rows *= of_rows / (of_rows + of_seeds) / widening**2
    low, high = clopper_pearson(np.array(score), np.array(rows))
    return score, float(low), float(high)


def _overlap(chosen: pd.DataFrame) -> float:
    """The folds' models share training rows, and so err together (Nadeau and Bengio, 2003)."""
    folds = chosen["fold"].nunique()
    return 1 + folds / (chosen["folds"].iloc[0] - 1) if folds > 1 else 1.0


def _balanced_rows(hits: np.ndarray, sizes: np.ndarray) -> float:
    """How many rows would make an accuracy as certain as this balanced accuracy is."""
    recall = (hits + 0.5) / (sizes + 1)  # a small class that was all right may yet be missed
    variance = np.sum(recall * (1 - recall) / sizes) / len(sizes) ** 2
    return float(recall.mean() * (1 - recall.mean()) / variance)


def _pooled(chosen: pd.DataFrame) -> np.ndarray:
    matrices = map(_counts, chosen["confusion"])
    return np.asarray(sum(w * m for w, m in zip(_weights(chosen), matrices, strict=True)))


def _weights(chosen: pd.DataFrame) -> np.ndarray:
    """The runs of a fold share its rows between them."""
    return 1 / chosen.groupby("fold")["seed"].transform("size").to_numpy()


def _counts(text: str) -> np.ndarray:
    return np.array(json.loads(text), float)
