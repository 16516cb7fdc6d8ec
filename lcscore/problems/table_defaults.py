"""A learner's defaults on a table. They follow from its size and, in a regression, its noise."""

from functools import lru_cache
from typing import Any

import numpy as np

from lcscore.interface import TOP_REWARD
from lcscore.interface.targets import Target
from lcscore.learners.base import Learner
from lcscore.learners.niches import NicheLearner
from lcscore.learners.xcsf import MOST_FOR_RLS, XCSF
from lcscore.tables import Heading
from lcscore.tables.noise import errors_of_fits
from lcscore.tables.splits import split
from lcscore.tables.table import Table, heading_of

# With more than a few attributes specified, a new rule matches little but its own row.
SPECIFIED_ATTRIBUTES = 2.5
MUTATIONS_PER_CHILD = 1.2
EPOCHS, LEAST_TRIALS, MOST_TRIALS = 100, 50_000, 500_000
LOPSIDED = 0.9  # where one class has this share of the rows, rules tend to ignore the others
UNEVEN = 2  # below this ratio of the classes' sizes, its root would repeat no row
RULES_PER_CLASS, LEAST_RULES, MOST_RULES = 1000, 5000, 25_000  # and one more for each row
MOST_INTERVALS, LEAST_WIDE_RULES = 6_000_000, 3000  # an interval takes about 20 bytes

FOR_NICHES = {
    **{"selection": "tournament", "crossover": "uniform", "mutate_after_crossover": True},
    "subsumption_experience": 200,  # or a lucky rule absorbs those that would correct it
}
# Mild selection keeps many different rules, whose vote generalises as a forest's does.
FOR_UCS = {
    **{"fitness_sharing": True, "beta": 0.1, "alpha": 1, "accuracy_power": 5},
    "tournament_size": 0.03,
}
FOR_XCS = {"beta": 0.03, "tournament_size": 0.1}
FOR_VALUES = {
    **{"population_size": 3000, "theta": 25, "beta": 0.2, "subsumption_experience": 200},
    **{"cover_spread": 0.7, "mutation_switch": 0.5},
    # Many rules share a vote, and each stays near its parent's fit: both guard against noise.
    **{"accuracy_power": 1, "tournament_size": 0.1, "rls_delta": 0.2},
}
LEAST_ROWS, SAMPLED_ROWS = 20, 6000  # by which to judge the noise
# The choices of epsilon0. They are coarse, so that it tells next to nothing of any test row.
STEPS = (2, 3, 5, 7, 10, 13, 16, 20, 25, 30, 35, 40, 50, 60, 70, 85, 100, 125, 150, 200, 250, 350)


def defaults_for(learner: type[Learner], table: Heading, bits: int | None) -> dict[str, Any]:
    """`bits` is the length of an input, unless the learner has intervals."""
    length, has_intervals = bits or len(table.attributes), bits is None
    defaults = _by_size(table, length)
    if table.majority >= LOPSIDED:
        defaults["oversampling"] = 1
    if not issubclass(learner, NicheLearner):
        return defaults
    defaults |= FOR_NICHES | {"mu": _mutation_rate(2 * length if has_intervals else length)}
    if issubclass(learner, XCSF):
        own = {"population_size": _within(600 * len(table.classes), 3000, 10_000), "nu": 0.8}
        own |= {"beta": 0.1, "rls_delta": FOR_VALUES["rls_delta"]}
        of_intervals = {"cover_spread": 0.6, "mutation_switch": 0.7}
        defaults |= _weight_update(length)
    else:
        own = {"population_size": _population_size(table), "nu": 0.5}
        if max(table.class_sizes) >= UNEVEN * min(table.class_sizes):
            own["oversampling"] = 0.5
        own |= FOR_UCS if learner.is_supervised else FOR_XCS
        of_intervals = {"cover_spread": 0.6, "mutation_switch": 0.5, "mutation_step": 0.2}
    return defaults | own | (of_intervals if has_intervals else {})


def defaults_for_values(table: bytes | Heading) -> dict[str, Any]:
    """For a regression. `epsilon0` needs the rows, so a heading alone leaves it unknown."""
    heading = heading_of(table)
    length = len(heading.attributes)
    return {
        **_by_size(heading, length),
        "mu": _mutation_rate(2 * length),
        "epsilon0": ... if isinstance(table, Heading) else _tolerated_error(table),
        **_weight_update(length),
        **FOR_VALUES,
    }


@lru_cache(4)
def _tolerated_error(content: bytes) -> float:
    """About the noise, since rules that strive for less only learn their rows by heart."""
    table = Table.from_bytes(content)
    own = np.arange(len(table) - table.test_rows)
    table = table.among(own[:: 1 + len(own) // SAMPLED_ROWS])
    if len(table) < LEAST_ROWS:
        return max(STEPS)
    # Where few inputs are repeated, as in a designed experiment, the copies show the noise.
    by_groups = table.heading.copies > 0 and len(np.unique(table.first_copies)) >= LEAST_ROWS
    fitting, _, scoring = split(
        table, 0, validation_share=0, test_share=0.3, group_copies=by_groups
    )
    linear, noise = errors_of_fits(table, fitting, scoring)
    # Where trees add nothing to a line, one rule should count as accurate, whatever its luck.
    margin = np.interp(noise / (linear or 1.0), [0.85, 0.95], [0.9, 1.5])
    wanted = margin * noise / Target.of(table.labels, is_bounded=True).span * TOP_REWARD
    return min(STEPS, key=lambda step: abs(step - wanted))


def _weight_update(inputs: int) -> dict[str, str]:
    return {"weight_update": "nlms"} if inputs > MOST_FOR_RLS else {}


def _by_size(table: Heading, length: int) -> dict[str, Any]:
    """For any learner, on classes or on values."""
    rows = sum(table.class_sizes) - table.test_rows
    return {
        "trials": _within(round(EPOCHS * rows, -4), LEAST_TRIALS, MOST_TRIALS),
        "p_wildcard": round(max(1 - SPECIFIED_ATTRIBUTES / length, 0.33), 4),
        **({"group_copies": True} if table.copies else {}),
    }


def _population_size(table: Heading) -> int:
    wanted = RULES_PER_CLASS * len(table.classes) + sum(table.class_sizes) - table.test_rows
    affordable = max(MOST_INTERVALS // len(table.attributes), LEAST_WIDE_RULES)
    return round(min(_within(wanted, LEAST_RULES, MOST_RULES), affordable), -3)


def _mutation_rate(genes: int) -> float:
    return float(f"{min(MUTATIONS_PER_CHILD / genes, 0.2):.2g}")


def _within(value: int, least: int, most: int) -> int:
    return min(max(value, least), most)
