"""What a plugin's code does to the rules, which decides the short cuts that a learner may take."""

import ast
import inspect
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

from lcscore.native.formulas import fields_read
from lcscore.native.syntax import definition, is_users

BEFORE_THE_RUN = {"__init__", "set_up"}
ON_A_DRAFT = {"initialise", "inherit"}  # their first argument is not yet in the population


@cache
def fields_assigned(learner: Any) -> set[str]:
    """The names of the fields, of anything, that a variant's own code assigns during a run."""
    classes = [c for c in (*learner.__mro__, *learner.class_of("rules").__mro__) if is_users(c)]
    packages = {cls.__module__.partition(".")[0] for cls in classes}
    modules = [m for name, m in list(sys.modules.items()) if name.partition(".")[0] in packages]
    functions = [
        getattr(member, "function", member)
        for owner in (*classes, *modules)
        for name, member in vars(owner).items()
        if name not in BEFORE_THE_RUN
    ]
    own = (function for function in functions if inspect.isfunction(function))
    return {name for function in filter(is_users, own) for name in _assigned_by(function)}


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
