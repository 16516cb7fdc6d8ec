"""Deletion by roulette on the rules' votes."""

from typing import Any, ClassVar

from lcscore.learners.niches.population import NicheRule, Population
from lcscore.learners.variants import votes_are_steady
from lcscore.native.compiler import inline, kernel
from lcscore.native.formulas import formula
from lcscore.native.groups import group
from lcscore.native.instructions import drop_lowest_bit, larger, lowest_bit
from lcscore.native.lanes import LANES, Number, store_lanes, true_lanes
from lcscore.native.random import Random
from lcscore.native.structs import Array
from lcscore.native.syntax import is_users
from lcscore.parameters import Inputs, Settings, parameter, probability
from lcscore.rules.slots import SlotList
from lcscore.rules.wheel import Wheel
from lcscore.spaces import Shape

VOTE_SLACK = 1.2
FITNESS_BAND = 1.1  # how far the mean fitness may drift before the wheel is rebuilt
LEAST_VOTE = 1e-100  # if every vote is zero, all rules are alike


class Deletion(Population):
    """A `Wheel` draws victims from upper bounds on the votes, and so need not look at each rule.

    If a variant's votes can change unnoticed, each deletion computes all of them instead.
    """

    has_own_vote: ClassVar[bool] = False

    deletion_experience: int = parameter(20, "experience beyond which low fitness is punished")
    deletion_fraction: float = probability(0.1, "share of the mean fitness that counts as low")

    wheel: Wheel
    fitness_floor: float  # the bounds hold while the mean fitness lies between these two
    fitness_ceiling: float
    counts_all_votes: bool
    # For up to 64 rules of the set that is being updated.
    pending_votes: Array[float]
    outgrown_bounds: int  # a bit for each

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "deletion_vote" in vars(cls) and is_users(cls):
            cls.has_own_vote = True

    def __init__(self, shape: Shape, settings: Settings, inputs: Inputs, seed: int) -> None:
        super().__init__(shape, settings, inputs, seed)
        self.wheel = Wheel(self.capacity + 1, VOTE_SLACK)
        self.allocate(pending_votes=64 + LANES)
        self.counts_all_votes = self.is_variant and not votes_are_steady(type(self))

    @formula(least=0)
    def deletion_vote(self, rule: NicheRule, mean_fitness: float) -> float:
        """Crowded niches and unfit rules lose first (Butz and Wilson, 2001: DELETION VOTE)."""
        vote = rule.action_set_size * rule.numerosity
        fitness_of_average_rule = mean_fitness * rule.numerosity
        is_unfit = rule.fitness < self.deletion_fraction * fitness_of_average_rule
        if rule.experience > self.deletion_experience and is_unfit:
            return vote * (fitness_of_average_rule / rule.fitness)
        return vote

    @kernel
    def delete_excess(self) -> None:
        while self.microclassifiers > self.population_size:
            victim = self.choose_victim(self.random)
            if self.is_variant and not self.is_stored(victim):
                raise ValueError("choose_victim must return a rule of the population")
            self.delete_copy(victim)

    @inline
    def delete_copy(self, rule: NicheRule) -> None:
        if rule.numerosity > 1.0:
            rule.numerosity -= 1.0
            self.microclassifiers -= 1
            if self.has_own_vote:  # the built-in vote can only fall with a copy less
                self.vote_changed(rule)
        else:
            self.discard(self.slot_of(rule))

    @inline
    def choose_victim(self, random: Random) -> NicheRule:
        wheel = self.wheel
        while self.uses_wheel():
            mean_fitness = self.total_fitness / self.microclassifiers
            is_in_band = self.fitness_floor <= mean_fitness <= self.fitness_ceiling
            if wheel.is_stale(self.conditions.top) or not is_in_band:
                self.rebuild_wheel()
                continue
            slot = wheel.propose(random)
            rule = self.rules[slot]
            vote = larger(self.deletion_vote(rule, mean_fitness), LEAST_VOTE)
            if self.has_own_vote and vote > wheel.bounds[slot].weight:
                self.counts_all_votes = True
            elif wheel.accepts(slot, vote, random):
                return rule
            else:
                wheel.reset(slot, self.vote_bound(rule))
        return self.count_all_votes(random)

    @inline
    def uses_wheel(self) -> bool:
        return not (self.is_variant and self.counts_all_votes)

    @kernel
    def count_all_votes(self, random: Random) -> NicheRule:
        self.sum_fitness()
        mean_fitness, running, total = (
            self.total_fitness / self.microclassifiers,
            self.wheel.weights,
            0.0,
        )
        for slot in range(self.conditions.top):
            if self.rules[slot].numerosity:
                total += larger(self.deletion_vote(self.rules[slot], mean_fitness), LEAST_VOTE)
            running[slot] = total
        point, slot = random.uniform() * total, 0
        while running[slot] <= point:
            slot += 1
        return self.rules[slot]

    @inline
    def vote_bound(self, rule: Any) -> Number:
        """The highest vote while the mean fitness stays between its floor and its ceiling.

        The built-in vote never falls as the mean rises, so the ceiling alone decides it.
        """
        vote = self.deletion_vote(rule, self.fitness_ceiling)
        if self.has_own_vote:
            return larger(larger(vote, self.deletion_vote(rule, self.fitness_floor)), LEAST_VOTE)
        return vote

    @inline
    def has_bounds(self) -> bool:
        """There are none before the first deletion, when the mean fitness is not yet known."""
        return self.uses_wheel() and self.fitness_ceiling > 0.0

    @inline
    def vote_changed(self, rule: NicheRule) -> None:
        if self.has_bounds():
            self.wheel.allow(self.slot_of(rule), self.vote_bound(rule))

    @inline
    def raise_bounds(self, updated: SlotList, first: int, votes: Any) -> None:
        """Tell the wheel which of a group's votes have outgrown their bounds.

        The CPU cannot foresee which, so they wait until a word is full or the set is done.
        """
        updated.fetch_ahead(self.wheel.bounds, first, LANES)
        bounds = group(self.wheel.bounds, updated.slots, first, updated.size)
        store_lanes(self.pending_votes, first & 63, votes)
        self.outgrown_bounds |= true_lanes(votes > bounds.weight) << (first & 63)
        if first + LANES >= min(updated.size, (first | 63) + 1):
            while self.outgrown_bounds:
                i = lowest_bit(self.outgrown_bounds)
                self.wheel.reset(updated.slots[(first & -64) + i], self.pending_votes[i])
                self.outgrown_bounds = drop_lowest_bit(self.outgrown_bounds)

    @inline
    def sum_fitness(self) -> None:
        """Add the fitnesses up again, since the running total gathers rounding errors."""
        self.total_fitness = 0.0
        for slot in range(self.conditions.top):
            if self.rules[slot].numerosity:
                self.total_fitness += self.rules[slot].fitness

    @kernel
    def rebuild_wheel(self) -> None:
        self.sum_fitness()
        self.fitness_ceiling = FITNESS_BAND * self.total_fitness / self.microclassifiers
        self.fitness_floor = self.fitness_ceiling * (1.0 / (FITNESS_BAND * FITNESS_BAND))
        for slot in range(self.conditions.top):
            rule = self.rules[slot]
            self.wheel.weights[slot] = self.vote_bound(rule) if rule.numerosity else 0.0
        self.wheel.rebuild(self.conditions.top)

    @kernel
    def store(self, draft: NicheRule) -> NicheRule:
        rule = super().store(draft)
        if self.has_bounds():
            self.wheel.reset(self.slot_of(rule), self.vote_bound(rule))
        return rule

    @inline
    def add_copies(self, rule: NicheRule, copies: int) -> None:
        super().add_copies(rule, copies)
        self.vote_changed(rule)

    @inline
    def discard(self, slot: int) -> None:
        super().discard(slot)
        self.wheel.clear(slot)

    @inline
    def move(self, source: int, target: int) -> None:
        super().move(source, target)
        self.wheel.clear(source)
        self.vote_changed(self.rules[target])
