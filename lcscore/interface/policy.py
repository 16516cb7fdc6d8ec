"""From the values of the actions to one of them."""

import math
from typing import TYPE_CHECKING, Literal

from lcscore.compiler import Array, Random, inline, larger, select

if TYPE_CHECKING:
    from lcscore.learners.q_learning import QLearning
    from lcscore.learners.xcs import XCS

NO_ADVOCATE = -math.inf  # the value of an action that no rule speaks for
OWN_CHOICE = -1  # as a learner's `imposed_action`, by which an `Agent` replays given experience
Exploration = Literal["uniform", "epsilon_greedy", "roulette"]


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


@inline
def exploring_action(learner: "XCS | QLearning") -> int:
    if learner.exploration == "roulette":
        return learner.roulette_action()
    if learner.exploration == "uniform" or learner.random.uniform() < learner.exploration_rate:
        return learner.random.below(learner.actions)
    return learner.best_action(learner.random)
