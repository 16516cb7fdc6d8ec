"""New rules: covering, and the genetic algorithm in an action set."""

from typing import Literal

from lcscore.learners.genetic import MU, NU
from lcscore.learners.niches.action_set import ActionSet
from lcscore.learners.niches.population import SPARE_CHILDREN, NicheRule
from lcscore.learners.niches.selection import Selection
from lcscore.native.compiler import inline, kernel
from lcscore.native.instructions import select
from lcscore.native.lanes import LANES
from lcscore.parameters import Inputs, Settings, adapted, parameter, probability
from lcscore.rules.intervals import Representation
from lcscore.rules.slots import NOWHERE
from lcscore.spaces import Shape

INITIAL_FITNESS = 0.01
NEVER = 2**62
TOO_MANY_CHILDREN = f"a step may make at most population_size + {SPARE_CHILDREN:,} children"


def _breeds(ga: bool) -> bool:
    return ga


def _crosses(ga: bool, nu: float) -> bool:
    return ga and nu > 0


def _offers_mutation(ga: bool, nu: float, mutate_after_crossover: bool) -> bool:
    return ga and (mutate_after_crossover or nu < 1)


def _mutates(ga: bool, nu: float, mutate_after_crossover: bool, mu: float) -> bool:
    return _offers_mutation(ga, nu, mutate_after_crossover) and mu > 0


def _has_intervals(real_inputs: bool, bins: int | None) -> bool:
    return real_inputs and bins is None


class Discovery(Selection):
    takes_reals = True

    theta: float = parameter(
        3.0, "GA period θ in learning steps; see ga_timing", low=1, span=(1, 200), matters=_breeds
    )
    mu: float = adapted(MU, matters=_offers_mutation)
    nu: float = adapted(NU, matters=_breeds)
    ga_timing: Literal["chance", "age"] = parameter(
        "chance",
        "the GA runs with chance 1/theta, or once the set's mean time since a GA exceeds theta",
        matters=_breeds,
    )
    crossover: Literal["one_point", "two_point", "uniform"] = parameter(
        "one_point", "kind of crossover", matters=_crosses
    )
    mutation: Literal["free", "niche"] = parameter(
        "free", "to either other symbol, or between # and the input", matters=_mutates
    )
    mutate_after_crossover: bool = parameter(
        False, "whether crossed children also mutate", matters=_crosses
    )
    offspring_fitness: float = probability(
        0.1, "a child's share of its parents' mean fitness per copy", neutral=0.1, matters=_breeds
    )
    condense_after: int = parameter(
        None,
        "learning trial after which crossover and mutation stop",
        nullable=True,
        matters=_breeds,
    )
    representation: Representation = parameter(
        "unordered",
        "an interval's two genes: its bounds, sorted or not, or its centre and spread",
        neutral="unordered",
        matters=_has_intervals,
    )
    cover_spread: float = probability(
        1.0, "how far s₀ a new interval may reach to each side", neutral=1.0, matters=_has_intervals
    )
    mutation_step: float = probability(
        0.1, "how far m₀ mutation may move an interval's gene", neutral=0.1, matters=_has_intervals
    )
    mutation_switch: float = probability(
        0.0,
        "share of an interval's mutations that instead switch between # and covering the input",
        neutral=0.0,
        matters=_has_intervals,
    )

    def __init__(self, shape: Shape, settings: Settings, inputs: Inputs, seed: int) -> None:
        self.condense_after = NEVER
        super().__init__(shape, settings, inputs, seed)

    @kernel
    def cover(self, action: int) -> None:
        """Butz and Wilson, 2001: GENERATE COVERING CLASSIFIER."""
        self.release_slots_and_drafts()
        rule = self.blank_draft()
        rule.action, rule.numerosity, rule.last_ga = action, 1.0, self.time
        self.cover_condition(rule, self.conditions.input)
        self.initialise(rule)
        if self.is_variant:
            if not self.conditions.matches(self.condition_of(rule), self.conditions.input):
                raise ValueError("cover_condition must give a condition that matches the input")
            self.check_draft(rule)
        self.store(rule)
        self.delete_excess()

    @inline
    def initialise(self, rule: NicheRule) -> None:
        self.check_is_draft(rule)
        rule.fitness, rule.action_set_size = INITIAL_FITNESS, 1.0

    @inline
    def discover(self, action_set: ActionSet) -> None:
        """What follows the update of an action set in a learning step."""
        if self.ga and action_set.size and self.ga_is_due(action_set):
            self.run_ga(action_set)

    @inline
    def ga_is_due(self, action_set: ActionSet) -> bool:
        if self.ga_timing == "chance":
            return self.random.uniform() * self.theta < 1.0
        return (self.time - self.theta) * action_set.copies > action_set.total_last_ga

    @kernel
    def run_ga(self, action_set: ActionSet) -> None:
        """Butz and Wilson, 2001: RUN GA."""
        self.fill_lanes(action_set)
        for i in range(0, action_set.size, LANES):
            self.group_of(action_set, i).last_ga = self.time
        mother, father = self.select_parents(action_set)
        if self.is_variant and not (self.is_stored(mother) and self.is_stored(father)):
            raise ValueError("select_parents must return rules of the population")
        self.conceive(self.draft(0), mother, father)
        self.conceive(self.draft(1), father, mother)
        varies = self.trial <= self.condense_after
        crosses = varies and self.random.uniform() < self.nu
        if crosses:
            self.cross(self.draft(0), self.draft(1))
        for number in range(2):
            child = self.draft(number)
            if varies and (self.mutate_after_crossover or not crosses):
                self.mutate(child, action_set)
            host = NOWHERE
            if self.ga_subsumption and child.action == action_set.action:
                host = select(self.subsumes(father, child), self.slot_of(father), host)
                host = select(self.subsumes(mother, child), self.slot_of(mother), host)
            self.take_in(child, host)
        self.delete_excess()
        if self.is_variant:  # a variant's later steps may read the action set
            self.refresh(action_set)

    @inline
    def conceive(self, child: NicheRule, mother: NicheRule, father: NicheRule) -> None:
        """A child starts as a copy of its mother, and so keeps any field that a variant added."""
        self.copy_rule(child, mother)
        child.experience, child.numerosity, child.last_ga = 0.0, 1.0, self.time
        self.inherit(child, mother, father)

    @inline
    def inherit(self, child: NicheRule, mother: NicheRule, father: NicheRule) -> None:
        """Give a child its numbers."""
        self.check_is_draft(child)
        per_copy = mother.fitness / mother.numerosity + father.fitness / father.numerosity
        child.fitness = 0.5 * self.offspring_fitness * per_copy
        child.action_set_size = 0.5 * (mother.action_set_size + father.action_set_size)

    @inline
    def cross(self, first: NicheRule, second: NicheRule) -> None:
        one, other = self.condition_of(first), self.condition_of(second)
        if self.crossover == "one_point":
            self.conditions.cross_at_one_point(one, other, self.random)
        elif self.crossover == "two_point":
            self.conditions.cross_at_two_points(one, other, self.random)
        else:
            self.conditions.cross_uniformly(one, other, self.random)

    @inline
    def mutate(self, child: NicheRule, action_set: ActionSet) -> None:
        condition, mutator = self.condition_of(child), self.mutator
        mutator.use_rate(self.mutation_rate(child))
        if self.mutation == "niche":
            self.conditions.mutate_in_niche(condition, self.input_of(action_set), mutator)
        else:
            self.conditions.mutate_freely(condition, mutator)
        self.mutate_action(child)

    @inline
    def mutate_action(self, child: NicheRule) -> None:
        self.check_is_draft(child)
        child.action = self.mutator.mutate_action(child.action, self.actions)

    @inline
    def take_in(self, draft: NicheRule, host: int) -> None:
        """Add a copy to `host` if there is one, or to an identical rule; else store the draft."""
        if self.is_variant:
            self.check_draft(draft)
        if host == NOWHERE:
            host = self.conditions.find(self.condition_of(draft), draft.action)
        if host == NOWHERE:
            self.store(draft)
        else:
            self.add_copies(self.rules[host], 1)

    @inline
    def check_draft(self, draft: NicheRule) -> None:
        if not 0 <= draft.action < self.actions:
            raise IndexError("a new rule's action is none of the problem's")
        if not (0.0 <= draft.fitness < 1e100 and 0.0 < draft.action_set_size < 1e100):
            raise ValueError(
                "a new rule needs a fitness of 0 or more, and an action_set_size above 0"
            )

    # For a variant's own steps.

    @kernel
    def child_of(self, parent: NicheRule) -> NicheRule:
        """A draft to change and then `insert`. Its parent may have been deleted in this step."""
        self.drafts_in_use += 1
        if self.capacity + 3 + self.drafts_in_use >= len(self.rules):
            raise ValueError(TOO_MANY_CHILDREN)
        child, copies = self.draft(1 + self.drafts_in_use), parent.numerosity
        parent.numerosity = max(copies, 1.0)
        self.conceive(child, parent, parent)
        parent.numerosity = copies
        return child

    @kernel
    def insert(self, draft: NicheRule) -> None:
        """Add a copy of a rule, and delete one if the population is then too large."""
        if self.macroclassifiers + self.vacated_slots.size + self.actions >= self.capacity:
            raise ValueError(TOO_MANY_CHILDREN)
        self.take_in(draft, NOWHERE)
        self.delete_excess()
        self.refresh(self.even_set)
        self.refresh(self.odd_set)

    @kernel
    def delete(self, rule: NicheRule) -> None:
        """Delete one copy of a rule, unless an `insert` or a `delete` has taken its last."""
        if self.slot_of(rule) >= self.capacity:
            raise ValueError("this is a draft, and only a rule of the population can be deleted")
        if rule.numerosity:
            self.delete_copy(rule)
        self.refresh(self.even_set)
        self.refresh(self.odd_set)
