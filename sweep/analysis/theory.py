"""What theory says of XCS on multiplexers and hidden parity, to draw beside a scaling study.

The bounds are Butz's, as recalled: docs/scaling.md says which were tested, and how. In all of them
`specificity` is the share of a condition's positions that are not #.
"""

import math

from sweep.analysis.declarations import pair_of
from sweep.study.catalog import Record, base_of

_ACTIONS = 2


def steady_specificity(mu: float, mutation: str) -> float:
    """Where mutation balances the pressure to generalise, if no rule is fitter than another."""
    if mutation == "niche":
        return (1 + 3 * mu - math.sqrt(9 * mu**2 - 2 * mu + 1)) / 2
    return (1 + 2.5 * mu - math.sqrt(6.25 * mu**2 - 3 * mu + 1)) / 2


def covering_floor(bits: int, specificity: float, chance: float) -> float:
    """Random rules of which, with this chance, one matches an input."""
    return -math.log(1 - chance) * math.exp(specificity * bits / 2)


def schema_supply_floor(order: int, specificity: float, chance: float) -> float:
    """Random rules of which, with this chance, one holds a given schema and action."""
    return -math.log(1 - chance) * _ACTIONS * (2 / specificity) ** order


def reproduction_floor(bits: int, order: int, specificity: float) -> float:
    """Rules among which one that holds a schema is likelier to reproduce than to be deleted."""
    return _ACTIONS * 2 ** (order + (bits - order) * specificity + 1)


def niche_support_floor(niches: int, chance: float) -> float:
    """Rules spread at random over equal niches, so that a given one has some with this chance."""
    return -math.log(1 - chance) * niches


def wilson_trials(optimal_rules: int) -> float:
    """Wilson's fit to the learning times of small multiplexers. It is no bound."""
    return 3.2 * optimal_rules**2.32


def optimal_rules(run: Record) -> float:
    """The size of the complete, accurate and most general population; NaN if unknown."""
    if _family(run) == "multiplexer":
        return 2 ** ((int(run["bits"]).bit_length() - 1) + 2)
    if _family(run) == "parity":
        return 2 ** (int(run["relevant_bits"]) + 1)
    return math.nan


def population_floors(run: Record) -> dict[str, float]:
    """The bounds at a bisected series' settings, with its `success` as their chance."""
    if run["parameter"] != "population_size" or not _has_theory(run):
        return {}
    chance = run["success"]
    bits, parity = int(run["bits"]), _family(run) == "parity"
    # On a multiplexer, one data bit already shifts the odds of a reward.
    order = int(run["relevant_bits"]) if parity else 1
    first, steady = 1 - run["p_wildcard"], steady_specificity(run["mu"], run["mutation"])
    floors = {
        "covering": covering_floor(bits, first, chance),
        "reproductive opportunity": reproduction_floor(bits, order, steady),
        "niche support": niche_support_floor(int(optimal_rules(run)), chance),
    }
    if max(first, steady) > 0:
        floors["schema supply"] = schema_supply_floor(order, max(first, steady), chance)
    return floors


def expected_times(run: Record) -> dict[str, float]:
    if _has_theory(run) and _family(run) == "multiplexer":
        return {"Wilson's fit": wilson_trials(int(optimal_rules(run)))}
    return {}


def _has_theory(run: Record) -> bool:
    is_xcs = base_of(run, "algorithm") in ("xcs", "xcs_butz_wilson")
    return is_xcs and _family(run) in ("multiplexer", "parity")


def _family(run: Record) -> str | None:
    pair = pair_of(run)
    return pair.family if pair else None
