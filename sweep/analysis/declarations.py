"""What lcscore and the shipped configs declare, for analysis and the report.

A folder may hold an algorithm or a problem that this installation lacks, so any look-up may find
nothing. None of them builds a learner or an environment, or imports what a run names.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

import lcscore
from lcscore import Parameter
from lcscore.interface.spaces import TOP_REWARD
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


def family_of(run: pd.Series | Mapping[Any, Any]) -> type[lcscore.Problem] | None:
    option = catalog.shipped("problem").get(catalog.base_of(run, "problem"))
    return lcscore.FAMILIES[option["family"]] if option else None


def pair_of(run: pd.Series | Mapping[str, Any]) -> catalog.Pair | None:
    """The shipped algorithm and problem of a run or a cell, with their parameters and defaults."""
    names = {group: catalog.base_of(run, group) for group in catalog.KIND}
    known = all(name in catalog.shipped(group) for group, name in names.items())
    return catalog.pair(*names.values()) if known else None


def top_reward(family: type[lcscore.Problem]) -> float | None:
    """The most that an episode pays, before noise. None where an outside environment decides."""
    return TOP_REWARD if family.is_compiled else None


def settings_of(run: Mapping[Any, Any], parameters: Iterable[Parameter]) -> dict[str, Any]:
    """A run's values in their declared types: in a frame, a gap turns whole numbers into floats."""
    return {p.name: None if pd.isna(run.get(p.name)) else p.type(run[p.name]) for p in parameters}
