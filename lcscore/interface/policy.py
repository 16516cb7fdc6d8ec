"""The values of the actions, and the ways to explore them."""

import math
from typing import Literal

from lcscore.compiler import Array, inline, larger

NO_ADVOCATE = -math.inf  # the value of an action that no rule speaks for
OWN_CHOICE = -1  # as a learner's `imposed_action`, by which an `Agent` replays given experience
Exploration = Literal["uniform", "epsilon_greedy", "roulette"]


@inline
def best_value(values: Array[float]) -> float:
    best = NO_ADVOCATE
    for action in range(len(values)):
        best = larger(best, values[action])
    return best
