"""Compaction (Butz, Lanzi and Wilson, 2008).

Rules that overlap are merged once. From then on the nearest rules match, so no gaps open.
"""

import math
from typing import TYPE_CHECKING

from lcscore.compiler import Array, Struct, inline, kernel, select
from lcscore.compiler.algebra import padded
from lcscore.compiler.instructions import drop_lowest_bit, lowest_bit, smaller
from lcscore.compiler.lanes import LANES, load_lanes, spread, store_lanes, true_lanes
from lcscore.compiler.maths import lane_min
from lcscore.interface import HUGE

if TYPE_CHECKING:
    from lcscore.learners.xcsf import XCSF


class Compactor(Struct):
    distances: Array[float]  # from the input to the condition in each slot
    waiting: Array[float]  # for each slot, what ranks its rule; infinite once that is dealt with

    def __init__(self, capacity: int) -> None:
        self.allocate(distances=padded(capacity), waiting=padded(capacity))

    @kernel
    def merge(self, learner: "XCSF") -> None:
        """From the least error up, each rule absorbs those of its action that hold its centre."""
        conditions, errors = learner.conditions, self.waiting
        for slot in range(conditions.top):
            rule = learner.rules[slot]
            is_proven = rule.experience > learner.subsumption_experience
            errors[slot] = select(
                rule.numerosity > 0, select(is_proven, rule.error, HUGE), math.inf
            )
        while True:
            best = 0
            for slot in range(conditions.top):
                best = select(errors[slot] < errors[best], slot, best)
            if conditions.top == 0 or errors[best] == math.inf:
                return
            keeper, errors[best] = learner.rules[best], math.inf
            conditions.match_centre(conditions.of[best])
            conditions.collect(keeper.action, learner.match_set, learner.rules)
            for i in range(learner.match_set.size):
                slot = learner.match_set.slots[i]
                if errors[slot] < math.inf:
                    rule, errors[slot] = learner.rules[slot], math.inf
                    keeper.fitness += rule.fitness
                    learner.total_fitness += rule.fitness
                    learner.add_copies(keeper, int(rule.numerosity))
                    learner.discard(slot)

    @kernel
    def match_nearest(self, learner: "XCSF", copies: int) -> None:
        """For each action, let its nearest rules match, until they hold so many copies."""
        conditions = learner.conditions
        conditions.note_distances(conditions.input, self.distances)
        for w in range(len(conditions.matching)):
            conditions.matching[w] = 0
        for action in range(learner.actions):
            for start in range(0, conditions.top, LANES):
                store_lanes(self.waiting, start, math.inf)
            for slot in range(conditions.top):
                is_fit = conditions.is_in_use(slot) & (conditions.entries[slot].action == action)
                self.waiting[slot] = select(is_fit, self.distances[slot], math.inf)
            held = 0.0
            while held < copies:
                held += self.take_nearest(learner)

    @inline
    def take_nearest(self, learner: "XCSF") -> float:
        """All that are equally near, so that no slot is favoured. Returns their copies.

        If none is left, that counts as infinitely many.
        """
        waiting, conditions, least = self.waiting, learner.conditions, spread(math.inf)
        for start in range(0, conditions.top, LANES):
            least = smaller(least, load_lanes(waiting, start))
        distance, copies = lane_min(least), 0.0
        if not distance < math.inf:
            return math.inf
        for start in range(0, conditions.top, LANES):
            lanes = true_lanes(load_lanes(waiting, start) == distance)
            while lanes:
                slot, lanes = start + lowest_bit(lanes), drop_lowest_bit(lanes)
                conditions.matching[slot >> 6] |= 1 << (slot & 63)
                waiting[slot] = math.inf
                copies += learner.rules[slot].numerosity
        return copies
