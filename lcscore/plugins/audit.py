"""The last net, for what a variant did to its rules by a way that no guard sees."""

import ast
from typing import Any

import numpy as np

from lcscore.compiler import kernel
from lcscore.compiler.syntax import definition
from lcscore.errors import PluginError
from lcscore.plugins.short_cuts import own_functions


def audit(learner: Any) -> None:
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
