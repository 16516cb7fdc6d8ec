"""XCS's prediction array, and the sums of UCS's votes."""

from typing import TYPE_CHECKING

from lcscore.compiler import Array, Struct, inline, select
from lcscore.compiler.lanes import LANES, in_lane, lower_half, spread, store_lanes
from lcscore.interface import NO_ADVOCATE
from lcscore.population.slots import SlotList

if TYPE_CHECKING:
    from lcscore.learners.ucs import UCS
    from lcscore.learners.xcs import XCS


class WeightedMeans(Struct):
    """For each action, the mean of `prediction_of` its rules, weighted by `weight_of`."""

    sums: Array[float]
    weights: Array[float]

    def __init__(self, actions: int) -> None:
        self.allocate(sums=max(actions, LANES), weights=max(actions, LANES))

    @inline
    def compute(self, xcs: "XCS", match_set: SlotList, means: Array[float]) -> None:
        if xcs.actions <= LANES // 2:
            self.add_up_in_lanes(xcs, match_set, True)
        elif xcs.actions <= LANES:
            self.add_up_in_lanes(xcs, match_set, False)
        else:
            self.add_up(xcs, match_set)
        for action in range(xcs.actions):
            is_advocated = self.weights[action] > 0.0
            mean = self.sums[action] / select(is_advocated, self.weights[action], 1.0)
            means[action] = select(is_advocated, mean, NO_ADVOCATE)

    @inline
    def add_up(self, xcs: "XCS", match_set: SlotList) -> None:
        for action in range(xcs.actions):
            self.sums[action] = self.weights[action] = 0.0
        for i in range(match_set.size):
            match_set.fetch_ahead(xcs.rules, i, 1)
            rule = xcs.rules[match_set.slots[i]]
            weight = xcs.weight_of(rule)
            self.sums[rule.action] += xcs.prediction_of(rule) * weight
            self.weights[rule.action] += weight

    @inline
    def add_up_in_lanes(self, xcs: "XCS", match_set: SlotList, half_will_do: bool) -> None:
        """The same sums, an action to a lane, so that no rule waits for the last one's store."""
        sums = weights = spread(0.0)
        for i in range(match_set.size):
            match_set.fetch_ahead(xcs.rules, i, 1)
            rule = xcs.rules[match_set.slots[i]]
            weight = xcs.weight_of(rule)
            sums += in_lane(rule.action, xcs.prediction_of(rule) * weight)
            weights += in_lane(rule.action, weight)
            if half_will_do:
                sums, weights = lower_half(sums), lower_half(weights)
        store_lanes(self.sums, 0, sums)
        store_lanes(self.weights, 0, weights)


class VoteSums(Struct):
    """For each class, the sum of `vote_of` its rules."""

    sums: Array[float]

    def __init__(self, actions: int) -> None:
        self.allocate(sums=max(actions, LANES))

    @inline
    def compute(self, ucs: "UCS", match_set: SlotList, totals: Array[float]) -> None:
        if ucs.actions <= LANES:
            in_lanes = spread(0.0)
            for rule in ucs.members(match_set):
                in_lanes += in_lane(rule.action, ucs.vote_of(rule))
            store_lanes(self.sums, 0, in_lanes)
        else:
            for action in range(ucs.actions):
                self.sums[action] = 0.0
            for rule in ucs.members(match_set):
                self.sums[rule.action] += ucs.vote_of(rule)
        for action in range(ucs.actions):
            totals[action] = select(self.sums[action] == 0.0, NO_ADVOCATE, self.sums[action])
