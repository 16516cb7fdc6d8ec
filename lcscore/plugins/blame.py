"""Puts a fault that shows during a run, or at its end, down to a line of a plugin."""

import ast
import re
from typing import Any

import numpy as np

from lcscore.catalog import FAMILIES, LEARNERS
from lcscore.compiler import is_users, kernel
from lcscore.compiler.syntax import definition
from lcscore.errors import InputError, PluginError
from lcscore.plugins.importer import blamed_on_plugins
from lcscore.plugins.short_cuts import own_functions

# Stock code finds some faults only after a plugin's method has returned, and then names the method.
NAMES_A_METHOD = re.compile(r"(\w+) (must|gave) ")


def blamed(error: Exception, learner: str, family: str) -> Exception:
    """A run's error as a `PluginError`, if a plugin may have caused it."""
    suspects: list[Any] = list(filter(is_users, (LEARNERS[learner], FAMILIES[family])))
    if named := NAMES_A_METHOD.match(cause := str(error.__cause__ or error)):
        for cls in suspects:
            if is_users(function := getattr(getattr(cls, named[1], None), "function", None)):
                return PluginError.of(function, cause)
    try:
        with blamed_on_plugins():
            raise error
    except InputError as told:
        return told
    except Exception:
        if not suspects or not isinstance(error, IndexError | ValueError):
            return error
    places = " or ".join("{}, line {}".format(*cls.defined_at) for cls in suspects)
    return PluginError(f"{places}: {error}. NUMBA_DISABLE_JIT=1 shows the calls that led there")


def audit(learner: Any) -> None:
    """Finds what a variant did to its rules by a way that no guard sees."""
    rules = np.asarray(learner.rules)[: learner.conditions.top]
    rule, fields = learner.class_of("rules"), rules.dtype.names or ()
    audit_all_rules(learner)
    if learner.has_changed_a_rule:
        cause = "a rule in the population was changed: change a child instead"
        raise PluginError.at(_line_that_changes_rules(learner), cause)
    if "numerosity" in fields and rules["numerosity"].sum() != learner.microclassifiers:
        raise PluginError.at(learner.defined_at, f"{learner.name} has miscounted its rules")
    for name in fields:
        if rule.stock_hint(name) is float and not np.isfinite(rules[name]).all():
            cause = f"under {learner.name}, a rule's {name} is no longer a finite number"
            raise PluginError.at(learner.defined_at, cause)


@kernel
def audit_all_rules(learner: Any) -> None:
    for slot in range(learner.conditions.top):
        if learner.conditions.is_in_use(slot):
            learner.audit_rule(slot)


def _line_that_changes_rules(learner: Any) -> tuple[str, int]:
    """The one line that assigns a part of a rule; if there is no such one, the class's."""
    places = {
        (function.__code__.co_filename, node.lineno)
        for _, function in own_functions(learner.__class__)
        for node in ast.walk(definition(function) or ast.Pass())
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if node.attr in ("action", "care", "value")
    }
    return places.pop() if len(places) == 1 else learner.defined_at
