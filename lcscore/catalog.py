"""The learners and problem families by name, and what follows from pairing them."""

from collections.abc import Mapping
from functools import cache
from typing import TypeVar

from lcscore.errors import InputError
from lcscore.learners import q_learning
from lcscore.learners.base import LearnerKind
from lcscore.learners.strength import bucket_brigade, holland, zcs
from lcscore.learners.xcs import learner as xcs
from lcscore.parameters import Inputs, Parameter, Settings, resolve, with_defaults
from lcscore.problems import counting, gym, maze, multiplexer, table
from lcscore.problems.base import Family, Shape
from lcscore.trials.parameters import RUN_PARAMETERS, check_run

Entry = TypeVar("Entry")

LEARNERS: dict[str, LearnerKind] = {
    "xcs": xcs.DEFAULT,
    "xcs_butz_wilson": xcs.BUTZ_WILSON,
    "bucket_brigade": bucket_brigade.KIND,
    "holland": holland.KIND,
    "zcs": zcs.KIND,
    "q_learning": q_learning.KIND,
}

FAMILIES: dict[str, Family] = {
    "multiplexer": multiplexer.MULTIPLEXER,
    "parity": counting.PARITY,
    "majority": counting.MAJORITY,
    "count_ones": counting.COUNT_ONES,
    "carry": counting.CARRY,
    "maze": maze.FAMILY,
    "table": table.FAMILY,
    "gymnasium": gym.FAMILY,
}


def look_up(entries: Mapping[str, Entry], kind: str, name: str) -> Entry:
    if name not in entries:
        raise InputError(f"{kind}={name}: {kind} must be one of {', '.join(entries)}")
    return entries[name]


@cache
def parameters_of(learner: str, family: str) -> dict[str, Parameter]:
    problems = look_up(FAMILIES, "family", family)
    declared = *look_up(LEARNERS, "learner", learner).parameters, *problems.parameters
    return {p.name: p for p in with_defaults(declared + RUN_PARAMETERS, **problems.defaults)}


def is_idle(parameter: Parameter, family: str, settings: Settings) -> bool:
    """Whether a parameter changes no result, given the settings of its `deciders`."""
    known = {**settings, "multi_step": FAMILIES[family].multi_step}
    return bool(parameter.matters and not parameter.matters(*map(known.get, parameter.deciders)))


def core_version(learner: str, family: str) -> str:
    """Changes whenever this pair's results do."""
    return f"{LEARNERS[learner].version}.{FAMILIES[family].version}"


def read_inputs(learner: str, family: str, settings: Settings) -> Inputs:
    """The parsed content of the files that the settings name. A run needs no file beyond it."""
    settings = resolve(parameters_of(learner, family), settings)
    inputs = FAMILIES[family].read_inputs(settings)
    shape = FAMILIES[family].shape(settings, inputs)
    return {**inputs, **LEARNERS[learner].read_inputs(shape, settings)}


def check(learner: str, family: str, settings: Settings, inputs: Inputs) -> None:
    """Refuse a combination of values that cannot run."""
    checked_shape(learner, family, resolve(parameters_of(learner, family), settings), inputs)


def checked_shape(learner: str, family: str, resolved: Settings, inputs: Inputs) -> Shape:
    check_run(resolved, FAMILIES[family].best_performance)
    shape = FAMILIES[family].shape(resolved, inputs)
    LEARNERS[learner].check(shape, resolved, inputs)
    return shape
