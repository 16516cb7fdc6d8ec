"""Closest classifier matching (Butz, Lanzi and Wilson, 2008)."""

import math
from typing import TYPE_CHECKING

from lcscore.compiler import Array, Struct, inline, kernel, select
from lcscore.compiler.algebra import padded
from lcscore.compiler.instructions import lowest_bit, drop_lowest_bit, smaller
from lcscore.compiler.lanes import LANES, load_lanes, spread, store_lanes, true_lanes
from lcscore.compiler.maths import lane_min

if TYPE_CHECKING:
    from lcscore.learners.niches import NicheLearner


class NearestRules(Struct):
    distances: Array[float]  # from the input to the condition in each slot
    nearest: Array[float]  # the same, but infinite for a rule that is taken or has another action

    def __init__(self, capacity: int) -> None:
        self.allocate(distances=padded(capacity), nearest=padded(capacity))

    @kernel
    def match(self, learner: "NicheLearner", copies: int) -> None:
        """For each action, let its nearest rules match, until they hold so many copies."""
        conditions = learner.conditions
        conditions.note_distances(conditions.input, self.distances)
        for w in range(len(conditions.matching)):
            conditions.matching[w] = 0
        for action in range(learner.actions):
            for start in range(0, conditions.top, LANES):
                store_lanes(self.nearest, start, math.inf)
            for slot in range(conditions.top):
                is_fit = conditions.is_in_use(slot) & (conditions.entries[slot].action == action)
                self.nearest[slot] = select(is_fit, self.distances[slot], math.inf)
            held = 0.0
            while held < copies:
                held += self.take_nearest(learner)

    @inline
    def take_nearest(self, learner: "NicheLearner") -> float:
        """All that are equally near, so that no slot is favoured. Returns their copies.

        If none is left, that counts as infinitely many.
        """
        nearest, conditions, least = self.nearest, learner.conditions, spread(math.inf)
        for start in range(0, conditions.top, LANES):
            least = smaller(least, load_lanes(nearest, start))
        distance, copies = lane_min(least), 0.0
        if distance == math.inf:
            return math.inf
        for start in range(0, conditions.top, LANES):
            lanes = true_lanes(load_lanes(nearest, start) == distance)
            while lanes:
                slot, lanes = start + lowest_bit(lanes), drop_lowest_bit(lanes)
                conditions.matching[slot >> 6] |= 1 << (slot & 63)
                nearest[slot] = math.inf
                copies += learner.rules[slot].numerosity
        return copies
