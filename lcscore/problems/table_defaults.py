"""A learner's defaults on a table. They follow from its numbers of rows, attributes and classes."""

from typing import Any

from lcscore.learners.base import Learner
from lcscore.learners.niches import NicheLearner
from lcscore.tables import Heading
from lcscore.tables.table import heading_of

# With more than a few attributes specified, a new rule matches little but its own row.
SPECIFIED_ATTRIBUTES = 2.5
MUTATIONS_PER_CHILD = 1.2
RULES_PER_CLASS, LEAST_RULES, MOST_RULES = 600, 3000, 10_000
EPOCHS, LEAST_TRIALS, MOST_TRIALS = 100, 50_000, 500_000
LOPSIDED = 0.9  # where one class has this share of the rows, rules tend to ignore the others


def defaults_for(learner: type[Learner], table: Heading, bits: int | None) -> dict[str, Any]:
    """`bits` is the length of an input, unless the learner has intervals."""
    length, has_intervals = bits or len(table.attributes), bits is None
    rows = sum(table.class_sizes) - table.test_rows
    defaults: dict[str, Any] = {
        "trials": _within(round(EPOCHS * rows, -4), LEAST_TRIALS, MOST_TRIALS),
        "p_wildcard": round(max(1 - SPECIFIED_ATTRIBUTES / length, 0.33), 4),
    }
    if table.copies:
        defaults["group_copies"] = True
    if table.majority >= LOPSIDED:
        defaults["oversampling"] = 1
    if not issubclass(learner, NicheLearner):
        return defaults
    genes = 2 * length if has_intervals else length
    defaults |= {
        "population_size": _within(RULES_PER_CLASS * len(table.classes), LEAST_RULES, MOST_RULES),
        "mu": float(f"{min(MUTATIONS_PER_CHILD / genes, 0.2):.2g}"),
        "selection": "tournament",
        "crossover": "uniform",
        "mutate_after_crossover": True,
        "nu": 0.8,
        "beta": 0.1,
        "subsumption_experience": 200,  # or a lucky rule absorbs those that would correct it
    }
    if has_intervals:
        defaults |= {"cover_spread": 0.6, "mutation_switch": 0.7}
    return defaults


def _within(value: int, least: int, most: int) -> int:
    return min(max(value, least), most)


def defaults_for_values(table: bytes | Heading, settings: Any) -> dict[str, Any]:
    return {"group_copies": True} if heading_of(table).copies else {}
