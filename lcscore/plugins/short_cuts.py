"""Reads a plugin's code, to learn what its learner needs and which short cuts it may still take.

`fit` sets the class's flags. The stock code tests those as constants, so each class compiles only
the way that it needs. The reading goes by names: it may find too much, but not too little.
"""

import ast
import dis
import inspect
import sys
from collections.abc import Container, Iterable, Iterator
from functools import cache
from types import CodeType
from typing import Any, get_origin

from lcscore.compiler import Array
from lcscore.compiler.formulas import Formula, fields_read
from lcscore.compiler.kernels import SCALARS, Kernel
from lcscore.compiler.syntax import definition, is_users, stock_class
from lcscore.errors import PluginError
from lcscore.learners.auction import AuctionLearner
from lcscore.learners.base import Learner
from lcscore.learners.niches import NicheLearner
from lcscore.learners.ucs import UCS
from lcscore.learners.xcs import XCS
from lcscore.learners.xcsf import XCSF
from lcscore.learners.zcs import ZCS
from lcscore.population.macroclassifiers import members_amid_edits

BEFORE_THE_RUN = {"__init__", "set_up"}
ON_A_DRAFT = {"initialise", "inherit"}  # their first argument is not yet in the population
# The stock code that calls these holds rules of its own meanwhile.
INNER_STEPS = (
    *("ga_is_due", "select_parents", "inherit", "cross", "mutate", "mutate_action"),
    *("cover_condition", "initialise", "is_accurate", "can_subsume", "subsumes", "choose_victim"),
)
READS_ONE_RULE = {
    *("conditions", "condition_of", "slot_of", "values", "input_values", "observed_values"),
    *("is_accurate", "can_subsume"),
}
CHANGES_NO_RULE = READS_ONE_RULE | {
    *("random", "rules", "members", "population", "match_set", "strength"),
    *("set_input", "best_value", "roulette_action"),
}
# The formulas that an update applies to several rules at once.
IN_LANES = {
    XCS: (
        *("learning_rate", "new_prediction", "new_error", "new_action_set_size"),
        *("accuracy_of", "new_fitness"),
    ),
    UCS: ("accuracy_of", "relative_accuracy", "new_fitness"),
}
# What a greedy episode runs: the steps that may decide its actions, and the others.
DECIDING = (
    *("perceive", "act", "evaluate", "choose_action", "best_action", "perform", "matches"),
    *("match", "form_match_set", "predict", "compute_features", "prediction_of", "weight_of"),
    *("vote_of", "bid"),
)
FOLLOWING = ("begin_episode", "learn", "learn_from_cut")


def fit(cls: type[Learner]) -> None:
    """For a plugin's class, once all its code is loaded.

    `version_offset` gives new ids to the kinds of variants whose numbers 0.3.1 got wrong.
    """
    replaced = _replaced_methods(cls)
    cls.translates = bool(replaced & {"own_shape", "perceive", "perform"})
    every_function = [function for _, function in _functions_of(_own_classes(cls), skipped=())]
    names = _names_in(every_function) | _names_used(cls)
    asks_for_numbers = bool(names & {"input_values", "observed_values"})
    cls.reads_numbers = cls.translates or asks_for_numbers or stock_class(cls).reads_numbers
    cls.has_memory = _has_memory(cls)
    cls.has_own_policy = bool(replaced & {"act", "choose_action", "best_action"})
    cls.changes_rules_in_play = _changes_rules_in_play(cls)
    if issubclass(cls, NicheLearner):
        formulas = next((f for stock, f in IN_LANES.items() if issubclass(cls, stock)), ())
        cls.edits_population = _edits_population(cls)
        cls.updates_in_lanes = _formulas_stand_alone(cls, formulas)
        cls.has_own_vote = "deletion_vote" in replaced
        cls.has_steady_votes = _votes_are_steady(cls)
        cls.version_offset = int(cls.edits_population or not cls.updates_in_lanes)
        if cls.edits_population:
            cls.members = members_amid_edits  # type: ignore[assignment,method-assign]
    if issubclass(cls, XCS):
        cls.computes_predictions = "prediction_of" in replaced or issubclass(cls, XCSF)
        chooses = cls.has_own_policy or "explore" in replaced
        cls.always_predicts = chooses or bool(_names_used(cls) & {"values", "match_set"})
        cls.version_offset |= cls.always_predicts and not chooses
    if issubclass(cls, AuctionLearner):
        cls.version_offset = int("pay" in _names_used(cls, INNER_STEPS))
    if issubclass(cls, ZCS):
        cls.writes_strengths = "strength" in _fields_assigned(cls)


def _own_classes(learner: Any) -> list[type]:
    parts = learner, learner.class_of("rules"), learner.class_of("conditions")
    return [cls for part in parts for cls in part.__mro__ if is_users(cls)]


def _functions_of(
    owners: Iterable[Any], skipped: Container[str] = BEFORE_THE_RUN
) -> list[tuple[str, Any]]:
    """The plugin's functions in these classes or modules that may be called during a run."""
    members = [(n, getattr(m, "function", m)) for owner in owners for n, m in vars(owner).items()]
    functions = [(name, f) for name, f in members if inspect.isfunction(f) and is_users(f)]
    return [(name, function) for name, function in functions if name not in skipped]


@cache
def own_functions(learner: Any) -> list[tuple[str, Any]]:
    """A variant's methods, and the functions of its plugin, each with the name that it goes by."""
    classes = _own_classes(learner)
    packages = {cls.__module__.partition(".")[0] for cls in classes}
    modules = [m for name, m in list(sys.modules.items()) if name.partition(".")[0] in packages]
    return _functions_of([*classes, *modules])


def _replaced_methods(learner: Any) -> set[str]:
    return {name for owner in filter(is_users, learner.__mro__) for name in vars(owner)}


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


def _names_in(functions: Iterable[Any]) -> set[str]:
    return {name for f in functions for code in _codes_in(f.__code__) for name in code.co_names}


def _reached_from(learner: Any, methods: Iterable[str]) -> list[Any]:
    """The plugin's functions that these methods may run."""
    names = set(methods)
    while True:
        reached = [function for name, function in own_functions(learner) if name in names]
        if _names_in(reached) <= names:
            return reached
        names |= _names_in(reached)


@cache
def _names_used(learner: Any, methods: tuple[str, ...] = ()) -> set[str]:
    """The attributes and globals that a variant's code may use in these methods, or in any."""
    methods = methods or tuple(name for name, _ in _functions_of(_own_classes(learner)))
    return _names_in(_reached_from(learner, methods))


def _edits_population(learner: Any) -> bool:
    """Whether it makes, inserts or deletes rules itself. It must not where we are doing so."""
    formulas = [name for name in dir(learner) if isinstance(getattr(learner, name, None), Formula)]
    for function in _reached_from(learner, [*formulas, *INNER_STEPS]):
        arguments = function.__code__.co_varnames[: function.__code__.co_argcount]
        for node in ast.walk(definition(function) or ast.Pass()):
            match node:
                case ast.Attribute(ast.Name(owner), "insert" | "delete") if owner in arguments:
                    raise PluginError.at(
                        (function.__code__.co_filename, node.lineno),
                        f"{node.attr} would change the population in the middle of a stock step."
                        " Call it from discover, update, explore or begin_episode",
                    )
    return bool(_names_used(learner) & {"child_of", "insert", "delete"})


def _formulas_stand_alone(learner: Any, formulas: tuple[str, ...]) -> bool:
    """Whether they draw no random number, read no other rule, and change nothing."""
    functions = _reached_from(learner, formulas)
    codes = (code for function in functions for code in _codes_in(function.__code__))
    operations = {step.opname for code in codes for step in dis.get_instructions(code)}
    reaches_out = _names_in(functions) & _steps_and_parts(learner) - READS_ONE_RULE
    return not (reaches_out or operations & {"STORE_ATTR", "STORE_SUBSCR"})


def _steps_and_parts(learner: Any) -> set[str]:
    """The stock names through which code may reach more than one rule, or change something."""
    stock = stock_class(learner)
    steps = {name for name in dir(stock) if type(getattr(stock, name, None)) is Kernel}
    parts = {name for name, hint in stock._hints.items() if hint not in SCALARS}
    return (steps | parts) - {p.name for p in stock.parameters}


def _changes_rules_in_play(learner: Any) -> bool:
    """Whether the plugin's part in a greedy episode may change more than the learner's fields."""
    rule, functions = learner.class_of("rules"), _reached_from(learner, DECIDING + FOLLOWING)
    written = {name for f in functions for name in _written_by(f, rule._inner_arrays)}
    steps = _names_in(functions) & _steps_and_parts(learner) - {*DECIDING, *FOLLOWING}
    return bool(written & rule._hints.keys() or steps - CHANGES_NO_RULE)


@cache
def _fields_assigned(learner: Any) -> set[str]:
    """The names of the fields, of anything, that a variant's own code assigns during a run."""
    return {name for _, function in own_functions(learner) for name in _assigned_by(function)}


def _assigned_by(function: Any) -> Iterator[str]:
    draft = function.__code__.co_varnames[1] if function.__name__ in ON_A_DRAFT else None
    for node in ast.walk(definition(function) or ast.Pass()):
        match node:
            case ast.Attribute(owner, name, ast.Store()) if ast.unparse(owner) != draft:
                yield name


def _votes_are_steady(learner: Any) -> bool:
    """Whether a deletion vote follows from parameters, and fields that our code alone changes.

    The deletion wheel keeps an upper bound on each vote, which we renew when we change the rule.
    A vote that grows with time, or a step that writes to the rules, could pass it unnoticed.
    """
    read = fields_read(learner, "deletion_vote")
    if read is None:
        return False
    state = learner._hints.keys() - {parameter.name for parameter in learner.parameters}
    changing = state - learner.class_of("rules")._hints.keys() | {"last_ga"}
    return not (read & changing or (read | {"fitness", "numerosity"}) & _fields_assigned(learner))


def _has_memory(learner: Any) -> bool:
    """Whether the choice of a greedy action reads a field that the episode's steps change."""
    stock_rule_fields = stock_class(learner.class_of("rules"))._hints.keys()
    arrays = [name for name, hint in learner._hints.items() if get_origin(hint) is Array]
    steps = _reached_from(learner, DECIDING + FOLLOWING)
    changed = {name for function in steps for name in _written_by(function, arrays)}
    own = {name for cls in _own_classes(learner) for name in getattr(cls, "_hints", ())}
    own -= stock_class(learner)._hints.keys() | stock_rule_fields
    read = {
        node.attr
        for function in _reached_from(learner, DECIDING)
        for node in ast.walk(definition(function) or ast.Pass())
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load)
    }
    return bool(read & (changed & own | {"step"}))


def _written_by(function: Any, arrays: Iterable[str]) -> Iterator[str]:
    """If it assigns an item of anything, that may be any of the `arrays` that it names."""
    yield from _assigned_by(function)
    if any(step.opname == "STORE_SUBSCR" for step in dis.get_instructions(function)):
        yield from _names_in([function]) & set(arrays)
