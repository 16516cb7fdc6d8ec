"""A learner's rules as columns."""

from functools import lru_cache
from typing import Any

import numpy as np

from lcscore.learners.base import Learner


def population_of(learner: Learner, optimal: tuple[str, ...] = ()) -> dict[str, Any]:
    slots, numbers = learner.rule_columns()
    conditions = learner.conditions.as_text(slots)
    actions = np.asarray(learner.conditions.entries)["action"][slots]
    columns = {"condition": conditions, "action": actions} | numbers
    if optimal:
        pairs = zip(conditions.tolist(), actions.tolist(), strict=True)
        columns["optimal"] = np.fromiter(map(_as_pairs(optimal).__contains__, pairs), bool)
    return columns


def as_text(columns: dict[str, Any]) -> dict[str, Any]:
    return {name: c.astype(str) if c.dtype.kind == "S" else c for name, c in columns.items()}


@lru_cache(16)
def _as_pairs(rules: tuple[str, ...]) -> set[tuple[bytes, int]]:
    return {(rule.split(":")[0].encode(), int(rule.split(":")[1])) for rule in rules}
