"""Which rows of a table trained, validated and tested its runs."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from lcscore import InputError
from lcscore.problems.table import TableProblem
from lcscore.tables.examples import Examples
from sweep.analysis.declarations import family_of, settings_of
from sweep.analysis.groups import group_runs
from sweep.store.legacy import has_fixed_split
from sweep.study.catalog import Record
from sweep.waiting import counted

TableSource = Callable[[str], bytes]  # given a run's id, the table that it read
PARTS = ("training", "validation", "test")


def splits(runs: pd.DataFrame, source: TableSource) -> pd.DataFrame:
    """A row for each task, fold and row of the table: its `part`, its `file` and its `line` there.

    Lines count from 1, as an editor's do. In a sheet, a Parquet file or a data frame they are rows.
    """
    tasks = group_runs(runs)
    folds = runs.assign(task=tasks.task_of_run.to_numpy()).iloc[np.argsort(tasks.of_run)]
    folds = folds.drop_duplicates(["task", "fold"])
    firsts = folds.to_dict("records")
    folds = folds[[family_of(run) is TableProblem and has_fixed_split(run) for run in firsts]]
    if folds.empty:
        raise InputError("None of these runs has a split: they come with problem=table.")
    frames = []
    for _, task in counted(folds.groupby("task", sort=False), "table"):
        content = source(task["run_id"].iloc[0])
        frames += [_rows_of(run, content) for _, run in task.sort_values("fold").iterrows()]
    names = ("task", "part", "file")  # which as categories take a byte a row
    kinds = {n: pd.api.types.union_categoricals([f[n] for f in frames]).dtype for n in names}
    return pd.concat([frame.astype(kinds) for frame in frames], ignore_index=True)


def examples_of_run(run: Record, content: bytes) -> Examples:
    """Split as the run's were, and not encoded for any learner."""
    plain = {"bins": None, "knots": None}
    return Examples(content, {**settings_of(run, TableProblem.parameters), **plain})


def _rows_of(run: pd.Series, content: bytes) -> pd.DataFrame:
    examples = examples_of_run(run, content)
    table, part = examples.table, np.zeros(len(examples.table), np.int8)
    part[examples.validation], part[examples.test] = 1, 2
    files = pd.Categorical([run["path"], run["test_path"]])
    return pd.DataFrame(
        {
            "task": pd.Categorical([run["task"]]).repeat(len(table)),
            "fold": int(run["fold"]),
            "part": pd.Categorical.from_codes(part, pd.Index(PARTS)),
            "file": files.repeat([len(table) - table.test_rows, table.test_rows]),
            "line": content.row_numbers,  # type: ignore[attr-defined]
        }
    )
