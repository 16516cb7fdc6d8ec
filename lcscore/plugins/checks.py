"""Slips in a plugin's classes that would pass in silence, or fail far from their cause."""

import ast
import difflib
import dis
import inspect
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from lcscore.catalog import own_columns
from lcscore.compiler import is_users, stock_class
from lcscore.compiler.kernels import SCALARS, Kernel
from lcscore.errors import PluginError, unknown_key
from lcscore.interface import CURVE_COLUMNS, POPULATION_COLUMNS, SUMMARY_COLUMNS, Parameter
from lcscore.interface.component import Recording
from lcscore.plugins.source import PluginSource
from lcscore.problems.base import Problem
from lcscore.runs.parameters import RUN_PARAMETERS

# Fields that a problem is meant to set, and those whose class a learner may narrow.
FREE_TO_DECLARE = {"bits", "max_steps", "check_episodes", "rules", "conditions"}
STOCK_COLUMNS = {
    "runs": SUMMARY_COLUMNS,
    "curves": CURVE_COLUMNS,
    "populations": POPULATION_COLUMNS,
}


def check_class(cls: Any, source: PluginSource, others: Iterable[Any]) -> None:
    """`others` are the learners and problems that it may meet in a study."""
    for owner in filter(is_users, cls.__mro__):
        _check_members(owner, source)
    for part in cls._hints.keys() & {"rules", "conditions"}:
        _check_fields(cls.class_of(part), cls.defined_at)
    for cause in _clashes(cls, [other for other in others if other is not cls]):
        raise PluginError.at(cls.defined_at, cause)


def _check_members(cls: Any, source: PluginSource) -> None:
    trees = [ast.parse(text) for text in source.files.values()]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    used = {n.attr for n in nodes if isinstance(n, ast.Attribute)}
    used |= {str(n.value) for n in nodes if isinstance(n, ast.Constant)}
    used |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    inherited = {name for base in cls.__mro__[1:] for name in vars(base) if " " not in name}
    place = getattr(cls, "defined_at", (source.file, 1))
    for name, member in vars(cls).items():
        function = getattr(member, "function", member)
        is_private = name.startswith("_") and name != "__init__"
        if is_private or not (inspect.isfunction(function) or type(member) in SCALARS):
            continue
        if isinstance(member, Recording):
            if function.__code__.co_argcount != 1 or _may_return_nothing(function):
                raise PluginError.of(function, f"{name} must take only self, and return a number")
        elif name in inherited:
            _check_replacement(cls, name, function, place)
        elif name not in used:
            where = (
                (function.__code__.co_filename, function.__code__.co_firstlineno)
                if callable(function)
                else place
            )
            raise PluginError.at(
                where, f"{name} replaces nothing and is never used{_advice(name, inherited)}"
            )
    _check_fields(cls, place)


def _advice(name: str, inherited: set[str]) -> str:
    if name in ("population_size", *(parameter.name for parameter in RUN_PARAMETERS)):
        return f". A problem sets it as in defaults = {{'{name}': ...}}"
    close = difflib.get_close_matches(name, inherited, n=1)
    return f". Did you mean {close[0]}?" if close else ""


def _check_replacement(cls: Any, name: str, function: Any, place: tuple[str, int]) -> None:
    stock = stock_class(cls)
    replaced = inspect.getattr_static(stock, name, None)
    if isinstance(replaced, classmethod) and inspect.isfunction(function):
        raise PluginError.of(function, f"{name} needs the line @classmethod above it")
    replaced = getattr(replaced, "function", replaced)
    if not inspect.isfunction(replaced):
        return
    if not inspect.isfunction(function):
        raise PluginError.at(place, f"{name} is a method, and cannot be a number")
    wanted = list(inspect.signature(replaced).parameters)
    try:
        inspect.signature(function).bind(*wanted)
    except TypeError:
        cause = f"it replaces {name}({', '.join(wanted)}), and must take as many arguments"
        advice = ". To prepare a run, write set_up(self)" if name == "__init__" else ""
        raise PluginError.of(function, cause + advice) from None
    result = replaced.__annotations__.get("return")
    if result is not None and "None" not in str(result) and _may_return_nothing(function):
        raise PluginError.of(function, f"{name} must return its result on every path")


def _may_return_nothing(function: Any) -> bool:
    """Python ends each path that lacks a `return` by returning the constant None."""
    return any(
        (step.opname == "RETURN_CONST" and step.argval is None)
        or (step.opname == "RETURN_VALUE" and (last.opname, last.argval) == ("LOAD_CONST", None))
        for last, step in pairwise(dis.get_instructions(function))
    )


def _check_fields(cls: Any, place: tuple[str, int]) -> None:
    stock = stock_class(cls)
    # To declare a switch anew is most likely to mean another thing by its name.
    switches = {n for n, p in vars(cls).get("_declared", {}).items() if isinstance(p, Parameter)}
    parameters = {
        p.name
        for p in getattr(stock, "parameters", ())
        if not (p.name in switches and p.is_neutral(p.neutral))
    }
    for name in inspect.get_annotations(cls) if is_users(cls) and hasattr(cls, "_hints") else ():
        is_method = isinstance(inspect.getattr_static(stock, name, None), Kernel)
        is_field = name in getattr(stock, "_hints", {})
        if is_method or (is_field and name not in parameters | FREE_TO_DECLARE):
            raise PluginError.at(
                place, f"{stock.__name__} uses the name {name} itself: choose another"
            )


def _clashes(cls: Any, others: list[Any]) -> Iterator[str]:
    """A name is one column of the results, so it must have one meaning and one type."""
    run_parameters = {parameter.name for parameter in RUN_PARAMETERS}
    theirs = {p.name: (p, other) for other in others for p in other.parameters}
    for parameter in cls.parameters:
        known, owner = theirs.get(parameter.name, (parameter, cls))
        same_side = issubclass(owner, Problem) == issubclass(cls, Problem)
        if parameter.name in {*run_parameters, *SUMMARY_COLUMNS, "chance"} or not same_side:
            yield f"the name {parameter.name} is taken: give the parameter another"
        if known.type is not parameter.type:
            theirs_is = f"{parameter.name} is of type {known.type.__name__} in {owner.name}"
            yield f"{theirs_is}: give it that type or another name"
    for table, columns in own_columns(cls).items():
        taken = {"run_id", *STOCK_COLUMNS[table]}
        if table == "runs":
            taken |= {*theirs, *run_parameters}
        if (weights := columns.get("weights")) and weights.is_list and weights.type is float:
            taken.discard("weights")  # a learner that does not extend XCSF may fill it too
        yield from (
            f"{table} has a column {name} already: choose another name"
            for name in columns.keys() & taken
        )
    for name in getattr(cls, "defaults", {}).keys() - {
        *theirs,
        *run_parameters,
        *(p.name for p in cls.parameters),
    }:
        yield f"defaults: {unknown_key(name, [*theirs, *run_parameters])}"
