"""What lcscore and the shipped configs declare, for analysis and the report.

A folder may hold an algorithm or a problem that this installation lacks, so any look-up may find
nothing. None of them builds a learner or an environment, or imports what a run names.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import pandas as pd

import lcscore
from lcscore import Parameter
from lcscore.rewards import TOP_REWARD
from sweep.store.schema import COSTS
from sweep.study import catalog

with lcscore.using_plugins([]):  # a folder's analysis must not depend on what was run last
    PROBLEM_PARAMETERS = {p.name for family in lcscore.FAMILIES.values() for p in family.parameters}
    FILE_PARAMETERS = sorted({p.name for p in catalog.declarations() if p.file})
    READING_PARAMETERS = sorted({p.name for p in catalog.declarations() if p.reading})
RUN_PARAMETERS = {parameter.name for parameter in lcscore.RUN_PARAMETERS}
OUTCOMES = {*lcscore.SUMMARY_COLUMNS, *COSTS}


def listed_in(runs: pd.DataFrame, column: str) -> set[str]:
    """A plugin's runs list its `task_columns` and its `result_columns` themselves."""
    return set(" ".join(runs[column].dropna().unique()).split()) if column in runs else set()


def problem_parameters(runs: pd.DataFrame) -> set[str]:
    return PROBLEM_PARAMETERS | listed_in(runs, "task_columns")


@cache
def family_of(problem: str) -> type[lcscore.Problem] | None:
    if problem not in catalog.shipped("problem"):
        return None
    return lcscore.FAMILIES[catalog.peek("problem", problem)["family"]]


def pair_of(run: pd.Series | Mapping[str, Any]) -> catalog.Pair | None:
    """The algorithm and problem of a run or a cell, with their parameters and defaults."""
    known = all(run[group] in catalog.shipped(group) for group in ("algorithm", "problem"))
    return catalog.pair(run["algorithm"], run["problem"]) if known else None


def top_reward(problem: str) -> float | None:
    """The most that an episode pays, before noise. None where an outside environment decides."""
    family = family_of(problem)
    return None if family is None or not family.is_compiled else TOP_REWARD


def settings_of(run: Mapping[Any, Any], parameters: Iterable[Parameter]) -> dict[str, Any]:
    """A run's values in their declared types: in a frame, a gap turns whole numbers into floats."""
    return {p.name: None if pd.isna(run.get(p.name)) else p.type(run[p.name]) for p in parameters}
