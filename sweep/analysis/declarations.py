"""What lcscore and the shipped configs declare, for analysis and the report.

A folder may hold an algorithm or a problem that this installation lacks, so any look-up may find
nothing. None of them builds a learner or an environment, or imports what a run names.
"""

from collections.abc import Iterable

import pandas as pd

import lcscore
from lcscore import Parameter
from lcscore.interface import Settings
from sweep.store.schema import COSTS
from sweep.study import catalog
from sweep.study.catalog import Record

with lcscore.using_plugins([]):  # a folder's analysis must not depend on what was run last
    _ROLES = catalog.column_roles(catalog.components())
    PROBLEM_PARAMETERS = {p.name for family in lcscore.FAMILIES.values() for p in family.parameters}
    _COUNTS = {p.name: p.replicate_of for p in catalog.declarations() if p.replicate_of}
    SETTINGS = {p.name for p in catalog.declarations() if not p.replicate_of} | {"criterion"}
    FOR_LEARNER = {p.name for p in catalog.declarations() if p.for_learner}
    FILE_PARAMETERS = sorted({p.name for p in catalog.declarations() if p.file})
    READING_PARAMETERS = sorted({p.name for p in catalog.declarations() if p.reading})
RUN_PARAMETERS = {parameter.name for parameter in lcscore.RUN_PARAMETERS}
OUTCOMES = {*lcscore.SUMMARY_COLUMNS, *COSTS}
# Among the columns of runs and of estimates.
LOWER_IS_BETTER = {"ert", "median_converged_at", "mean_converged_at", "restricted_mean"}
LOWER_IS_BETTER |= {"final_error", "rmse", "test_rmse", "mean_steps", "mean_rank", "threshold"}
LOWER_IS_BETTER |= {"macroclassifiers", "peak_macroclassifiers", "final_specificity"}
LOWER_IS_BETTER |= {"cpu_seconds", "total_cpu_seconds", "trials_run", "test_unmatched", "unmatched"}
HIGHER_IS_BETTER = {"success_rate", "reached_rate", "final_performance", "test_performance", "auc"}
HIGHER_IS_BETTER |= {"accuracy", "balanced_accuracy", "r2", "test_balanced_accuracy", "test_r2"}


def with_role(runs: pd.DataFrame, role: str) -> list[str]:
    """The columns that have one of `catalog.ROLES`. A plugin's runs list their own under it."""
    stored = " ".join(runs[role].dropna().unique()).split() if role in runs else []
    names = {*_ROLES.get(role, ()), *stored}
    return [name for name in runs.columns if name in names]


def replicates_of(run: pd.Series) -> list[str]:
    """The parameters that say which replicate a run is, besides its seed."""
    names = with_role(run.to_frame().T, "replicate_columns")
    return [name for name in names if pd.notna(run[_COUNTS.get(name, name)])]


def family_of(run: Record) -> type[lcscore.Problem] | None:
    option = catalog.shipped("problem").get(catalog.base_of(run, "problem"))
    return lcscore.FAMILIES[option["family"]] if option else None


def pair_of(run: Record) -> catalog.Pair | None:
    """The shipped algorithm and problem of a run or a cell, with their parameters and defaults."""
    names = {group: catalog.base_of(run, group) for group in catalog.KIND}
    known = all(name in catalog.shipped(group) for group, name in names.items())
    return catalog.pair(*names.values()) if known else None


def settings_of(run: Record, parameters: Iterable[Parameter]) -> Settings:
    """A run's values in their declared types: in a frame, a gap turns whole numbers into floats."""
    return {p.name: None if pd.isna(run.get(p.name)) else p.type(run[p.name]) for p in parameters}


def defaults_of(run: Record) -> Settings:
    """Those of its algorithm on its problem, if both are shipped. One that is not known is `...`.

    A parameter that is idle in the run has the default that stands in for it there.
    """
    if (pair := pair_of(run)) is None:
        return {}
    stored = settings_of(run, pair.parameters.values())
    settings = pair.defaults | {name: v for name, v in stored.items() if v is not None}
    idle = (n for n, p in pair.parameters.items() if lcscore.is_idle(p, pair.family, settings))
    return pair.defaults_at(settings) | {name: pair.defaults[name] for name in idle}
