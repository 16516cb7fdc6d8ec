"""A learner's rules as columns."""

from functools import lru_cache
from typing import Any

import numpy as np

from lcscore.learners.base import Learner
from lcscore.rules.packing import from_text, to_text


@lru_cache(16)
def optimal_set(rules: tuple[str, ...], bits: int) -> tuple[Any, Any]:
    """Conditions and actions, from `condition:action` texts."""
    actions = np.array([rule[bits + 1 :] for rule in rules], np.int64)
    return from_text([rule[:bits] for rule in rules], bits), actions


@lru_cache(16)
def _as_pairs(rules: tuple[str, ...]) -> set[tuple[bytes, int]]:
    return {(rule.split(":")[0].encode(), int(rule.split(":")[1])) for rule in rules}


def population_of(learner: Learner, optimal: tuple[str, ...] = ()) -> dict[str, Any]:
    slots, numbers = learner.rule_columns()
    conditions = to_text(learner.rules.conditions[slots], learner.rules.bits)
    actions = np.asarray(learner.rules.entries)["action"][slots]
    columns = {"condition": conditions, "action": actions} | numbers
    if optimal:
        pairs = zip(conditions.tolist(), actions.tolist(), strict=True)
        columns["optimal"] = np.fromiter(map(_as_pairs(optimal).__contains__, pairs), bool)
    return columns
