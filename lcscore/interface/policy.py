"""The values of the actions, and the ways to explore them."""

import math
from typing import TYPE_CHECKING, Literal

from lcscore.compiler import Array, inline, larger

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
def exploring_action(learner: "XCS | QLearning") -> int:
    if learner.exploration == "roulette":
        return learner.roulette_action()
    if learner.exploration == "uniform" or learner.random.uniform() < learner.exploration_rate:
        return learner.random.below(learner.actions)
    return learner.best_action(learner.random)
