"""What a plugin's code does to the rules, which decides the short cuts that a learner may take."""

import ast
import dis
import inspect
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from types import CodeType
from typing import Any

from lcscore.errors import PluginError
from lcscore.native.compiler import SCALARS, Kernel
from lcscore.native.formulas import Formula, fields_read
from lcscore.native.syntax import definition, is_users, stock_class

BEFORE_THE_RUN = {"__init__", "set_up"}
ON_A_DRAFT = {"initialise", "inherit"}  # their first argument is not yet in the population
# The stock code that calls these holds rules of its own meanwhile.
INNER_STEPS = (
    *("ga_is_due", "select_parents", "inherit", "cross", "mutate", "mutate_action"),
    *("cover_condition", "initialise", "is_accurate", "can_subsume", "subsumes", "choose_victim"),
)
READS_ONE_RULE = {"conditions", "condition_of", "slot_of", "values", "is_accurate", "can_subsume"}


def _own_classes(learner: Any) -> list[type]:
    parts = learner, learner.class_of("rules"), learner.class_of("conditions")
    return [cls for part in parts for cls in part.__mro__ if is_users(cls)]


def _functions_of(owners: Iterable[Any]) -> list[tuple[str, Any]]:
    """The plugin's functions in these classes or modules that may be called during a run."""
    members = [(n, getattr(m, "function", m)) for owner in owners for n, m in vars(owner).items()]
    functions = [(name, f) for name, f in members if inspect.isfunction(f) and is_users(f)]
    return [(name, function) for name, function in functions if name not in BEFORE_THE_RUN]


@cache
def own_functions(learner: Any) -> list[tuple[str, Any]]:
    """A variant's methods, and the functions of its plugin, each with the name that it goes by."""
    classes = _own_classes(learner)
    packages = {cls.__module__.partition(".")[0] for cls in classes}
    modules = [m for name, m in list(sys.modules.items()) if name.partition(".")[0] in packages]
    return _functions_of([*classes, *modules])


def replaced_methods(learner: Any) -> set[str]:
    return {name for name, _ in _functions_of(filter(is_users, learner.__mro__))}


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


def _names_in(functions: Iterable[Any]) -> set[str]:
    return {name for f in functions for code in _codes_in(f.__code__) for name in code.co_names}


def _reached_from(learner: Any, methods: Iterable[str]) -> list[Any]:
    """The plugin's functions that these methods may run. It goes by names, so it may list more."""
    names = set(methods)
    while True:
        reached = [function for name, function in own_functions(learner) if name in names]
        if _names_in(reached) <= names:
            return reached
        names |= _names_in(reached)


@cache
def names_used(learner: Any, methods: tuple[str, ...] = ()) -> set[str]:
    """The attributes and globals that a variant's code may use in these methods, or in any."""
    methods = methods or tuple(name for name, _ in _functions_of(_own_classes(learner)))
    return _names_in(_reached_from(learner, methods))


@cache
def edits_population(learner: Any) -> bool:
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
    return bool(names_used(learner) & {"child_of", "insert", "delete"})


@cache
def formulas_stand_alone(learner: Any, formulas: tuple[str, ...]) -> bool:
    """Whether they draw no random number, read no other rule, and change nothing."""
    stock = stock_class(learner)
    steps = {name for name in dir(stock) if type(getattr(stock, name, None)) is Kernel}
    parts = {name for name, hint in stock._hints.items() if hint not in SCALARS}
    forbidden = (steps | parts) - READS_ONE_RULE - {p.name for p in stock.parameters}
    functions = _reached_from(learner, formulas)
    codes = (code for function in functions for code in _codes_in(function.__code__))
    operations = {step.opname for code in codes for step in dis.get_instructions(code)}
    return not (_names_in(functions) & forbidden or operations & {"STORE_ATTR", "STORE_SUBSCR"})


@cache
def fields_assigned(learner: Any) -> set[str]:
    """The names of the fields, of anything, that a variant's own code assigns during a run."""
    return {name for _, function in own_functions(learner) for name in _assigned_by(function)}


def _assigned_by(function: Any) -> Iterator[str]:
    draft = function.__code__.co_varnames[1] if function.__name__ in ON_A_DRAFT else None
    for node in ast.walk(definition(function) or ast.Pass()):
        match node:
            case ast.Attribute(owner, name, ast.Store()) if ast.unparse(owner) != draft:
                yield name


@cache
def votes_are_steady(learner: Any) -> bool:
    """Whether a deletion vote follows from parameters, and fields that our code alone changes.

    The deletion wheel keeps an upper bound on each vote, which we renew when we change the rule.
    A vote that grows with time, or a step that writes to the rules, could pass it unnoticed.
    """
    read = fields_read(learner, "deletion_vote")
    if read is None:
        return False
    state = learner._hints.keys() - {parameter.name for parameter in learner.parameters}
    changing = state - learner.class_of("rules")._hints.keys() | {"last_ga"}
    return not (read & changing or (read | {"fitness", "numerosity"}) & fields_assigned(learner))
