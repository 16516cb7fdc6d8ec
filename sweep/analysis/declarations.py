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
from lcscore.problems.base import TOP_REWARD, Family
from sweep.study import catalog

_OF_PROBLEMS = [p for family in lcscore.FAMILIES.values() for p in family.parameters]

PROBLEM_PARAMETERS = {parameter.name for parameter in _OF_PROBLEMS}
RUN_PARAMETERS = {parameter.name for parameter in lcscore.RUN_PARAMETERS}
FILE_PARAMETERS = sorted({p.name for p in catalog.declarations() if p.file})
OUTCOMES = set(lcscore.SUMMARY_COLUMNS)


@cache
def family_of(problem: str) -> Family | None:
    if problem not in catalog.options("problem"):
        return None
    return lcscore.FAMILIES[catalog.peek("problem", problem)["family"]]


def pair_of(run: pd.Series | Mapping[str, Any]) -> catalog.Pair | None:
    """The algorithm and problem of a run or a cell, with their parameters and defaults."""
    known = all(run[group] in catalog.options(group) for group in ("algorithm", "problem"))
    return catalog.pair(run["algorithm"], run["problem"]) if known else None


def top_reward(problem: str) -> float | None:
    """The most that an episode pays, before noise. None where an outside environment decides."""
    family = family_of(problem)
    return None if family is None or family.interpreted_sample else TOP_REWARD


def settings_of(run: Mapping[Any, Any], parameters: Iterable[Parameter]) -> dict[str, Any]:
    """A run's values in their declared types: in a frame, a gap turns whole numbers into floats."""
    return {p.name: None if pd.isna(run.get(p.name)) else p.type(run[p.name]) for p in parameters}
