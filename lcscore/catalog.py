"""The learners and problem families by name, and what follows from pairing them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from lcscore.compiler import is_users
from lcscore.errors import InputError
from lcscore.interface import Column, Component, Inputs, Parameter, Settings, Shape, resolve
from lcscore.interface.spaces import BitStrings
from lcscore.learners.base import Learner
from lcscore.learners.bucket_brigade import BucketBrigade
from lcscore.learners.holland import Holland
from lcscore.learners.q_learning import QLearning
from lcscore.learners.ucs import UCS
from lcscore.learners.xcs import XCS, ButzWilsonXCS
from lcscore.learners.xcsf import XCSF
from lcscore.learners.zcs import ZCS
from lcscore.plugins.source import PluginSource, sources_among
from lcscore.problems.base import Problem
from lcscore.problems.classification import Classification
from lcscore.problems.counting import Carry, CountOnes, Majority, Parity
from lcscore.problems.gym.problem import GymProblem
from lcscore.problems.maze import MazeProblem
from lcscore.problems.multiplexer import Multiplexer
from lcscore.problems.on_bits import OnBits
from lcscore.problems.on_reals import Checkerboard, RealMultiplexer
from lcscore.problems.register import memory_bits, widened
from lcscore.problems.regression import CrossedRidge, ObliqueSine, Sine
from lcscore.problems.table import TableProblem
from lcscore.runs.frozen import must_play
from lcscore.runs.parameters import RUN_PARAMETERS, check_run
from lcscore.stamp import MARK_DIGITS, edit_mark

Entry = TypeVar("Entry", bound=type[Component])

# The built-in ones, and those of the plugins in use.
LEARNERS: dict[str, type[Learner]] = {
    learner.name: learner
    for learner in (XCS, ButzWilsonXCS, XCSF, UCS, BucketBrigade, Holland, ZCS, QLearning)
}
FAMILIES: dict[str, type[Problem]] = {
    family.name: family
    for family in (
        Multiplexer,
        Parity,
        Majority,
        CountOnes,
        Carry,
        RealMultiplexer,
        Checkerboard,
        Sine,
        ObliqueSine,
        CrossedRidge,
        MazeProblem,
        TableProblem,
        GymProblem,
    )
}


def learner_named(name: str) -> type[Learner]:
    return _look_up(LEARNERS, "learner", name)


def _look_up(entries: Mapping[str, Entry], kind: str, name: Any) -> Entry:
    if isinstance(name, type):
        raise class_given(name)
    if not isinstance(name, str) or name not in entries:
        raise InputError(f"{kind}={name}: {kind} must be one of {', '.join(entries)}")
    return entries[name]


def class_given(cls: type) -> InputError:
    name = vars(cls).get("name", "my_idea")
    if getattr(cls, "name", None) == name and cls.__module__.startswith("lcscore."):
        return InputError(f"give {cls.__name__} by its name, '{name}'")
    return InputError(
        f"{cls.__name__} must lie in a file of its own, whose code gives its runs their ids. Move"
        f" the class and its imports to my_ideas.py (in a notebook, start the cell with %%writefile"
        f" my_ideas.py), give it name = '{name}', and use that name with"
        " sweep.run(plugins='my_ideas.py') or after lcscore.load_plugin('my_ideas.py')"
    )


def parameters_of(learner: str, family: str) -> dict[str, Parameter]:
    return _parameters_of(learner_named(learner), _look_up(FAMILIES, "family", family))


@cache
def _parameters_of(learner: type[Learner], family: type[Problem]) -> dict[str, Parameter]:
    declared = {p.name: p for p in (*learner.parameters, *family.parameters, *RUN_PARAMETERS)}
    for name, default in family.defaults.items():
        if name in declared and name not in learner.own_defaults:
            declared[name] = replace(declared[name], default=declared[name].parse(default))
    return declared


def own_columns(component: type[Component]) -> dict[str, dict[str, Column]]:
    """For each table of results, the columns that a plugin's learner or problem adds."""
    tables: dict[str, dict[str, Column]] = {"runs": {}, "curves": {}, "populations": {}}
    for name, recording in component.recordings.items():
        tables[recording.table][name] = recording.column
    if issubclass(component, Learner):
        tables["populations"] = component.own_rule_fields()
        if component.translates:  # so analysis does not read its rules in the problem's terms
            tables["runs"]["own_inputs"] = Column(float, "length of the learner's own input")
    elif is_users(component):  # as analysis must not run its code to ask
        tables["runs"]["chance"] = Column(float, "the performance that takes no learning")
    return tables


def is_idle(parameter: Parameter, family: str, settings: Settings) -> bool:
    """Whether a parameter changes no result, given the settings of its `deciders`."""
    known = {**settings, **FAMILIES[family].traits()}
    return bool(parameter.matters and not parameter.matters(*map(known.get, parameter.deciders)))


def core_version(learner: str, family: str) -> str:
    """Changes whenever this pair's results may: `LEARNER.FAMILY`, then `+` and any edited code.

    A plugin's problem is another task with each edit, so its mark is part of its version.
    """
    kind, problems = LEARNERS[learner], FAMILIES[family]
    of_family = "-".join(filter(None, [str(problems.version), _mark(problems)]))
    edits = [_mark(kind), edit_mark() and f"core-{edit_mark()}"]
    # 0.3.1 checked every learner by its values, even one that must be played.
    version = kind.version + kind.version_offset + 2 * must_play(kind, problems)
    return "+".join(filter(None, [f"{version}.{of_family}", *edits]))


def plugin_marks(version: str) -> list[str]:
    """The `PluginSource.mark` of each plugin that a `core_version` names."""
    return list(dict.fromkeys(re.findall(rf"(?<!core-)\b[0-9a-f]{{{MARK_DIGITS}}}\b", version)))


def sources_of(learner: str, family: str, inputs: Inputs) -> list[PluginSource]:
    """The user's code that has a part in a run."""
    kinds: tuple[Any, Any] = LEARNERS[learner], FAMILIES[family]
    return [kind._source for kind in kinds if is_users(kind)] + sources_among(inputs)


def _mark(component: Any) -> str:
    return component.code_mark if is_users(component) else ""


def read_inputs(learner: str, family: str, settings: Settings) -> Inputs:
    """The parsed content of the files that the settings name. A run needs no file beyond it."""
    resolved = resolve(parameters_of(learner, family), settings)
    inputs = FAMILIES[family].read_inputs(resolved)
    settled = settle(learner, family, settings, inputs)
    return {**inputs, **learner_inputs(learner, family, settled, inputs)}


def learner_inputs(learner: str, family: str, settled: Settings, of_problem: Inputs) -> Inputs:
    return LEARNERS[learner].read_inputs(shape_of(learner, family, settled, of_problem), settled)


def fits_defaults(learner: str, family: str) -> bool:
    """Whether some of the pair's defaults may follow from the problem's inputs or size."""
    return _learner_fits(learner, family) or _overrides_fit(FAMILIES[family], Problem)


def _learner_fits(learner: str, family: str) -> bool:
    return issubclass(FAMILIES[family], OnBits) and _overrides_fit(LEARNERS[learner], Learner)


def _overrides_fit(cls: type, base: type) -> bool:
    return any("fitted_defaults" in vars(c) for c in cls.__mro__ if c is not base)


def fitted_defaults(
    learner: str, family: str, resolved: Settings, inputs: Inputs
) -> dict[str, Any]:
    """The learner's for this kind of problem, and over those the problem's for this learner."""
    fitted = dict(FAMILIES[family].fitted_defaults(LEARNERS[learner], resolved, inputs))
    if _learner_fits(learner, family):
        shape = shape_of(learner, family, {**resolved, **fitted}, inputs)
        fitted = _by_kind(learner, family, resolved, shape) | fitted
    return _accepted(learner, family, fitted)


def defaults_by_kind(learner: str, family: str, resolved: Settings) -> dict[str, Any]:
    """The learner's fitted defaults, with no file read. Each is `...` if a file has the size."""
    if not _learner_fits(learner, family):
        return {}
    try:
        fitted = _by_kind(learner, family, resolved, shape_of(learner, family, resolved, {}))
    except (InputError, KeyError):
        any_shape = Shape(BitStrings.of_length(1), 2)
        fitted = dict.fromkeys(_by_kind(learner, family, resolved, any_shape), ...)
    return _accepted(learner, family, fitted)


def _by_kind(learner: str, family: str, resolved: Settings, shape: Shape) -> dict[str, Any]:
    problems = FAMILIES[family]
    fitted = LEARNERS[learner].fitted_defaults(shape, problems.multi_step, resolved)
    return {name: value for name, value in fitted.items() if name not in problems.defaults}


def _accepted(learner: str, family: str, fitted: Settings) -> dict[str, Any]:
    """A plugin's own defaults beat fitted ones. A value that is not known is `...`."""
    declared = parameters_of(learner, family)
    own = LEARNERS[learner].own_defaults | FAMILIES[family].own_defaults
    return {
        name: value if value is ... else declared[name].parse(value)
        for name, value in fitted.items()
        if name in declared and name not in own
    }


def settle(learner: str, family: str, given: Settings, inputs: Inputs) -> dict[str, Any]:
    """Every parameter's value: the given one, or else one that fits the inputs, or its default."""
    resolved = resolve(parameters_of(learner, family), given)
    if resolved.keys() == given.keys():
        return resolved
    fitted = fitted_defaults(learner, family, resolved, inputs)
    return resolved | {name: value for name, value in fitted.items() if name not in given}


def check(learner: str, family: str, settings: Settings, inputs: Inputs) -> None:
    """Refuse a combination of values that cannot run."""
    checked_shape(learner, family, settle(learner, family, settings, inputs), inputs)


def checked_shape(learner: str, family: str, resolved: Settings, inputs: Inputs) -> Shape:
    check_run(resolved, FAMILIES[family].best_performance)
    shape = shape_of(learner, family, resolved, inputs)
    LEARNERS[learner].check(shape, resolved, inputs)
    return shape


def shape_of(learner: str, family: str, settings: Settings, inputs: Inputs) -> Shape:
    """The learner's inputs and actions on this problem. It refuses a pair that cannot run."""
    kind, problems = LEARNERS[learner], FAMILIES[family]
    if problems.is_regression(settings, inputs) and not kind.computes_predictions:
        raise InputError(
            f"{learner} chooses among actions, but here the answer is a number. For regression, use"
            " algorithm=xcsf (with predictor=constant, its rules predict as XCS's do)"
        )
    shape = widened(problems.shape(settings, inputs), memory_bits(settings))
    if kind.is_supervised and not issubclass(problems, Classification):
        raise InputError(
            f"{learner} learns from each input's right action, which {family} problems do not give"
        )
    return kind.checked_own_shape(shape, settings)
