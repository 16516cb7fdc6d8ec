"""Which runs belong together.

A *task* is a problem with its own parameters, a budget and a convergence criterion. A *cell* is
one setting of an algorithm on a task. Cells are compared within a task and never across tasks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lcscore import InputError
from sweep.analysis.declarations import FILE_PARAMETERS, OUTCOMES, listed_in, problem_parameters
from sweep.analysis.idle import without_idle_values
from sweep.analysis.numbering import codes_of, first_rows, number_groups

Columns = str | Sequence[str]

# A run that stops once converged cannot lose the target again, so it faces an easier criterion.
_GOAL = {"trials", "target", "window", "criterion", "stop_at_convergence"}
_VERSIONS = ("core_version", "input_digest")
_NOT_PARAMETERS = {"run_id", "seed", "fold", "algorithm", "problem", "chance", "chosen_by"}
_NOT_PARAMETERS |= {"ranked_by", "task_columns", "result_columns", *_VERSIONS, *OUTCOMES}


@dataclass(frozen=True)
class Groups:
    """Runs divided into cells, or into the coarser groups that the user asked for."""

    settings: pd.DataFrame  # a row per group, with what sets it apart
    of_run: np.ndarray  # for each run, its row in `settings`
    task_columns: list[str]  # those that it takes to name a task
    cell_columns: list[str]  # and a cell within a task

    @cached_property
    def keys(self) -> pd.DataFrame:
        """The settings, after the labels `task` and `cell`."""
        labels = {
            "task": _labels(self.settings, self.task_columns, "all problems"),
            "cell": _labels(self.settings, self.cell_columns, "all runs"),
        }
        return pd.concat([pd.DataFrame(labels), self.settings], axis=1)

    def label(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Replace the column `group` by the keys of that group."""
        keys = self.keys.iloc[frame["group"].to_numpy()].reset_index(drop=True)
        return pd.concat([keys, frame.drop(columns="group").reset_index(drop=True)], axis=1)


def group_runs(runs: pd.DataFrame, by: Columns | None = None, pool: Columns = ()) -> Groups:
    """Divide runs into cells or, given `by`, by those columns alone.

    Tasks, algorithms and versions stay apart in either case, unless `pool` names their columns.
    """
    if runs.empty:
        raise InputError("There are no finished runs to analyse.")
    runs = without_idle_values(_one_name_per_file(_without_code_in_version(runs)))
    pooled = existing(runs, pool)
    varying = [name for name in parameters(runs) if runs[name].nunique(dropna=False) > 1]
    if {"problem", "algorithm", "path"} & set(pooled):  # and so their defaults too
        swept = _differing(runs, varying, ["problem", "algorithm", *{"path"} & set(pooled)])
        varying = [name for name in varying if name in swept or name in _GOAL]
    of_task = _GOAL | problem_parameters(runs) - {"bins"}  # bins change what is seen, not scored
    task = ["problem", *(name for name in varying if name in of_task), *_mixed_versions(runs)]
    task += ["criterion"] if "criterion" in runs and "criterion" not in task else []
    task = [name for name in task if name not in pooled]
    chosen = varying if by is None else existing(runs, by)
    code = ["code"] * ("code" in varying and "core_version" not in pooled)
    rest = [
        name for name in dict.fromkeys(["algorithm", *code, *chosen]) if name not in task + pooled
    ]
    if not task + rest:
        return Groups(pd.DataFrame(index=[0]), np.zeros(len(runs), dtype=int), [], [])

    of_run = number_groups(runs, task + rest)
    keys = runs[task + rest].iloc[first_rows(of_run)].reset_index(drop=True)
    # What follows from the problem and the algorithm, such as their defaults, needs no mention.
    named = [*_differing(keys, task, ["problem"]), *_differing(keys, rest, ["algorithm", *task])]
    named += ["problem", "criterion", "algorithm", *([] if by is None else chosen)]
    task_columns = [name for name in task if name in named]
    cell_columns = [name for name in rest if name in named]
    keys = keys[[name for name in keys if name in named or keys[name].nunique() > 1]]
    return Groups(keys, of_run, task_columns, cell_columns)


def parameters(runs: pd.DataFrame) -> list[str]:
    """The columns that hold settings. A column that the user added counts as one."""
    others = _NOT_PARAMETERS | listed_in(runs, "result_columns")
    return [name for name in runs.columns if name not in others]


def existing(frame: pd.DataFrame, columns: Columns) -> list[str]:
    names = [columns] if isinstance(columns, str) else list(columns)
    for name in names:
        if name not in frame:
            raise InputError(f"There is no column {name!r} among {', '.join(map(str, frame))}.")
    return names


def format_value(value: Any, digits: int = 15) -> str:
    """A parameter's value as a study file would spell it."""
    if pd.isna(value):
        return "null"
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.{digits}g}"
    return str(value)


def value_names(column: pd.Series) -> dict[Any, str]:
    """Short names for the values of a column, and long ones where short ones would clash."""
    values = column.dropna().unique().tolist()
    for digits in (4, 8, 17):
        names = {value: format_value(value, digits) for value in values}
        if len(set(names.values())) == len(names):
            break
    return names


def _labels(keys: pd.DataFrame, columns: list[str], otherwise: str) -> list[str]:
    words = []
    for name in columns:
        prefix = "" if name in ("problem", "algorithm", "criterion") else f"{name}="
        names = value_names(keys[name])
        words.append([prefix + names[v] if v in names else "" for v in keys[name].tolist()])
    labels = [" ".join(filter(None, row)) for row in zip(*words, strict=True)]
    return [label or otherwise for label in labels] or [otherwise] * len(keys)


def _differing(frame: pd.DataFrame, columns: list[str], within: list[str]) -> list[str]:
    """Those of `columns` that differ between rows which agree on `within`."""
    within = [name for name in within if name in frame]
    block = number_groups(frame, within)
    first_in_block = first_rows(block)[block]
    codes = ((name, codes_of(frame[name])[0]) for name in columns)
    return [name for name, values in codes if (values != values[first_in_block]).any()]


def _mixed_versions(runs: pd.DataFrame) -> list[str]:
    """Each algorithm has a version of its own: only a second one for the same runs is a mix."""
    versions = [name for name in _VERSIONS if name in runs]
    return _differing(runs, versions, ["algorithm", "problem", "env_options", *FILE_PARAMETERS])


def _without_code_in_version(runs: pd.DataFrame) -> pd.DataFrame:
    """A learner's edited `code` sets a cell apart and not a task, so that edits can be compared."""
    if "code" not in runs or "core_version" not in runs or runs["code"].isna().all():
        return runs
    return runs.assign(core_version=runs["core_version"].str.partition("+")[0])


def with_code_in_names(runs: pd.DataFrame) -> pd.DataFrame:
    """Where an algorithm ran as several codes, each becomes an algorithm `NAME@CODE`."""
    if "code" not in runs or runs["code"].isna().all():
        return runs
    codes = runs.groupby("algorithm")["code"].transform("nunique", dropna=False)
    labelled = (runs["algorithm"] + "@" + runs["code"]).where(codes > 1)
    return runs.assign(algorithm=labelled.fillna(runs["algorithm"]))


def _one_name_per_file(runs: pd.DataFrame) -> pd.DataFrame:
    """A file that was moved between two launches is still the same file."""
    if "input_digest" not in runs or runs["input_digest"].isna().all():
        return runs
    same_content = runs.groupby(["algorithm", "problem", "input_digest"])
    files = [name for name in FILE_PARAMETERS if name in runs]
    return runs.assign(**{n: same_content[n].transform("first").fillna(runs[n]) for n in files})
