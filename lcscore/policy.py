"""From the values of the actions to one of them."""

import math

from lcscore.native.compiler import inline
from lcscore.native.instructions import larger, select
from lcscore.native.random import Random
from lcscore.native.structs import Array

NO_ADVOCATE = -math.inf  # the value of an action that no rule speaks for


@inline
def best_value(values: Array[float]) -> float:
    best = NO_ADVOCATE
    for action in range(len(values)):
        best = larger(best, values[action])
    return best


@inline
def best_action(values: Array[float], random: Random) -> int:
    """Ties break at random."""
    best, chosen, ties = best_value(values), 0, 0
    for action in range(len(values)):
        is_best = values[action] == best
        chosen = select(is_best, action, chosen)
        ties += is_best
    if ties > 1:
        skip, chosen = random.below(int(ties)), 0
        while values[chosen] != best or skip > 0:
            skip -= values[chosen] == best
            chosen += 1
    return chosen


@inline
def roulette_action(values: Array[float], random: Random) -> int:
    """In proportion to the positive values; if there is none, the best action."""
    total = 0.0
    for action in range(len(values)):
        total += larger(values[action], 0.0)
    point = random.uniform() * total
    for action in range(len(values)):
        point -= larger(values[action], 0.0)
        if point < 0.0:
            return action
    return best_action(values, random)
