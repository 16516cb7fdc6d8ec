"""Roulette on the rules' deletion votes, which need not look at every rule.

The wheel holds an upper bound on each vote, and hears from the learner when a vote may have grown.
It proposes a rule in proportion to its bound, and accepts it with chance vote / bound. So a rule is
drawn in proportion to its vote. If a variant's votes can change unnoticed, each deletion computes
all of them instead.
"""

from typing import TYPE_CHECKING

from lcscore.compiler import Array, Random, inline, kernel
from lcscore.compiler.groups import Group, group, unless_spare
from lcscore.compiler.instructions import drop_lowest_bit, larger, lowest_bit
from lcscore.compiler.lanes import LANES, Number, store_lanes, true_lanes
from lcscore.population.slots import SlotList
from lcscore.population.wheel import Wheel

if TYPE_CHECKING:
    from lcscore.learners.niches import NicheLearner, NicheRule

VOTE_SLACK = 1.2
FITNESS_BAND = 1.1  # how far the mean fitness may drift before the wheel is rebuilt
LEAST_VOTE = 1e-100  # so that, if every vote is zero, all rules count alike
BATCH = 64  # rules whose outgrown bounds are noted in one word


class DeletionWheel(Wheel):
    fitness_floor: float  # the bounds hold while the mean fitness lies between these two
    fitness_ceiling: float
    counts_all_votes: bool
    # For a batch of the set that is being updated.
    pending_votes: Array[float]
    outgrown: int

    def __init__(self, learner: "NicheLearner") -> None:
        super().__init__(learner.capacity + 1, VOTE_SLACK)
        self.allocate(pending_votes=BATCH + LANES)
        self.counts_all_votes = not learner.has_steady_votes

    @inline
    def draw(self, learner: "NicheLearner", random: Random) -> "NicheRule":
        while self.is_used(learner):
            mean_fitness = learner.total_fitness / learner.microclassifiers
            is_in_band = self.fitness_floor <= mean_fitness <= self.fitness_ceiling
            if self.is_stale(learner.conditions.top) or not is_in_band:
                self.rebuild_from_votes(learner)
                continue
            slot = self.propose(random)
            rule = learner.rules[slot]
            vote = larger(learner.deletion_vote(rule, mean_fitness), LEAST_VOTE)
            if learner.has_own_vote and vote > self.bounds[slot].weight:
                self.counts_all_votes = True
            elif self.accepts(slot, vote, random):
                return rule
            else:
                self.reset(slot, self.bound_for(learner, rule))
        return self.draw_from_all_votes(learner, random)

    @kernel
    def draw_from_all_votes(self, learner: "NicheLearner", random: Random) -> "NicheRule":
        sum_fitness(learner)
        mean_fitness, total = learner.total_fitness / learner.microclassifiers, 0.0
        for slot in range(learner.conditions.top):
            rule = learner.rules[slot]
            if rule.numerosity:
                total += larger(learner.deletion_vote(rule, mean_fitness), LEAST_VOTE)
            self.weights[slot] = total
        point, slot = random.uniform() * total, 0
        while self.weights[slot] <= point:
            slot += 1
        return learner.rules[slot]

    @kernel
    def rebuild_from_votes(self, learner: "NicheLearner") -> None:
        sum_fitness(learner)
        self.fitness_ceiling = FITNESS_BAND * learner.total_fitness / learner.microclassifiers
        self.fitness_floor = self.fitness_ceiling * (1.0 / (FITNESS_BAND * FITNESS_BAND))
        for slot in range(learner.conditions.top):
            rule = learner.rules[slot]
            self.weights[slot] = self.bound_for(learner, rule) if rule.numerosity else 0.0
        self.rebuild(learner.conditions.top)

    @inline
    def bound_for(self, learner: "NicheLearner", rule: "NicheRule") -> Number:
        """The highest vote while the mean fitness stays between its floor and its ceiling.

        The built-in vote never falls as the mean rises, so the ceiling alone decides it.
        """
        vote = learner.deletion_vote(rule, self.fitness_ceiling)
        if learner.has_own_vote:
            return larger(larger(vote, learner.deletion_vote(rule, self.fitness_floor)), LEAST_VOTE)
        return vote

    @inline
    def is_used(self, learner: "NicheLearner") -> bool:
        return not (learner.is_variant and self.counts_all_votes)

    @inline
    def has_bounds(self, learner: "NicheLearner") -> bool:
        """There are none before the first deletion, when the mean fitness is not yet known."""
        return self.is_used(learner) and self.fitness_ceiling > 0.0

    @inline
    def rule_added(self, learner: "NicheLearner", rule: "NicheRule") -> None:
        if self.has_bounds(learner):
            self.reset(learner.slot_of(rule), self.bound_for(learner, rule))

    @inline
    def lost_a_copy(self, learner: "NicheLearner", rule: "NicheRule") -> None:
        if learner.has_own_vote:  # the built-in vote can only fall
            self.vote_changed(learner, rule)

    @inline
    def vote_changed(self, learner: "NicheLearner", rule: "NicheRule") -> None:
        if self.has_bounds(learner):
            self.allow(learner.slot_of(rule), self.bound_for(learner, rule))

    @inline
    def vote_changed_in_lanes(
        self, learner: "NicheLearner", rules: Group, updated: SlotList, first: int
    ) -> None:
        """`@vectorised` calls this in place of the above, for the group from position `first` on.

        The CPU cannot foresee which votes outgrow their bounds, so those wait until a batch ends.
        """
        if not self.has_bounds(learner):
            return
        votes = unless_spare(rules, self.bound_for(learner, rules), 0.0)  # type: ignore[arg-type]
        bounds = group(self.bounds, updated.slots, first, updated.size)
        within = first & (BATCH - 1)
        start = first - within
        store_lanes(self.pending_votes, within, votes)
        self.outgrown |= true_lanes(votes > bounds.weight) << within
        if first + LANES >= min(updated.size, start + BATCH):
            while self.outgrown:
                i = lowest_bit(self.outgrown)
                self.reset(updated.slots[start + i], self.pending_votes[i])
                self.outgrown = drop_lowest_bit(self.outgrown)


@inline
def sum_fitness(learner: "NicheLearner") -> None:
    """Add the fitnesses up again, since the running total gathers rounding errors."""
    learner.total_fitness = 0.0
    for slot in range(learner.conditions.top):
        if learner.rules[slot].numerosity:
            learner.total_fitness += learner.rules[slot].fitness
