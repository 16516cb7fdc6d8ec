"""What XCS and UCS share: covering, a genetic algorithm in each niche, subsumption and deletion.

Names in capitals are procedures of Butz and Wilson (2001). A rule is their macroclassifier, and
its copies are their microclassifiers. A draft is a new rule that is not yet in the population.
"""

import math
from collections.abc import Callable
from typing import ClassVar, Literal

import numpy as np

from lcscore.compiler import Array, Random, formula, inline, kernel, select
from lcscore.conditions.bits import copy_items
from lcscore.conditions.ellipsoids import Ellipsoids
from lcscore.conditions.intervals import Representation
from lcscore.errors import InputError
from lcscore.interface import Columns, Inputs, Settings, Shape, adapted, parameter, probability
from lcscore.interface.spaces import RealVectors
from lcscore.learners.base import MU, NU, GeneticLearner, Rule, breeds, has_ellipsoids
from lcscore.plugins.guards import check_covering, check_draft, check_parents, check_victim
from lcscore.population import rule_files
from lcscore.population.deletion import DeletionWheel
from lcscore.population.macroclassifiers import MacroclassifierSlots, spare_children
from lcscore.population.selection import Tournaments, pair_by_roulette
from lcscore.population.slots import NOWHERE, ActionSet
from lcscore.population.vectorised import scratch_for, vectorised

INITIAL_FITNESS = 0.01
NEVER = 2**62


def _crosses(ga: bool, nu: float) -> bool:
    return ga and nu > 0


def _offers_mutation(ga: bool, nu: float, mutate_after_crossover: bool) -> bool:
    return ga and (mutate_after_crossover or nu < 1)


def _mutates(ga: bool, nu: float, mutate_after_crossover: bool, mu: float) -> bool:
    return _offers_mutation(ga, nu, mutate_after_crossover) and mu > 0


def _subsumes(ga: bool, ga_subsumption: bool, action_set_subsumption: bool) -> bool:
    return (ga and ga_subsumption) or action_set_subsumption


def _on_reals(real_inputs: bool, bins: int | None) -> bool:
    return real_inputs and bins is None


def _has_intervals(real_inputs: bool, bins: int | None, representation: str) -> bool:
    return _on_reals(real_inputs, bins) and representation != "ellipsoid"


def _of_reals(default: float, meaning: str, matters: Callable[..., bool]) -> float:
    return probability(default, meaning, neutral=default, matters=matters, builds=True)


class NicheRule(Rule):
    """Its counts are floats, so that an update converts nothing."""

    fitness: float  # of all its copies together
    action_set_size: float  # the paper's `as`: the mean size of the action sets that it was in
    experience: float  # `exp`: its updates so far
    numerosity: float  # `n`: its copies
    last_ga: float  # `ts`: when the GA last ran in one of its action sets
    action: int


class NicheLearner(GeneticLearner):
    takes_reals = True
    stored_fields: ClassVar[tuple[str, ...]] = ()  # of a rule, beside those of `NicheRule`
    # What a plugin does that needs slower code; plugins/short_cuts.py finds it out.
    edits_population: ClassVar[bool] = False  # whether it calls `insert` or `delete`
    updates_in_lanes: ClassVar[bool] = True  # whether its formulas can take eight rules at once
    has_own_vote: ClassVar[bool] = False  # whether it replaces `deletion_vote`
    has_steady_votes: ClassVar[bool] = True  # whether a vote changes only when our code says so

    theta: float = parameter(
        3.0, "period θ of the GA, in learning steps", low=1, span=(1, 200), matters=breeds
    )
    mu: float = adapted(MU, matters=_offers_mutation)
    nu: float = adapted(NU, matters=breeds)
    ga_timing: Literal["chance", "age"] = parameter(
        "chance",
        "the GA runs with chance 1/theta, or once the set's mean time since a GA exceeds theta",
        matters=breeds,
    )
    selection: Literal["roulette", "tournament"] = parameter(
        "roulette", "how parents are chosen", matters=breeds
    )
    tournament_size: float = probability(
        0.4,
        "share of the action set in a tournament",
        low=0.001,
        matters=lambda ga, selection: ga and selection == "tournament",
    )
    crossover: Literal["one_point", "two_point", "uniform"] = parameter(
        "one_point", "kind of crossover", matters=_crosses
    )
    mutation: Literal["free", "niche"] = parameter(
        "free",
        "a site mutates to either other symbol, or between # and the input",
        matters=_mutates,
    )
    mutate_after_crossover: bool = parameter(
        False, "whether crossed children also mutate", matters=_crosses
    )
    offspring_fitness: float = probability(
        0.1, "a child's fitness, as a share of its parents' per copy", neutral=0.1, matters=breeds
    )
    condense_after: int = parameter(
        None, "trial after which crossover and mutation stop", nullable=True, matters=breeds
    )
    ga_subsumption: bool = parameter(
        True, "whether a parent absorbs a child that it subsumes", matters=breeds
    )
    action_set_subsumption: bool = parameter(False, "whether action sets absorb subsumed rules")
    subsumption_experience: int = parameter(
        20, "experience θ_sub beyond which a rule may subsume", matters=_subsumes
    )
    deletion_experience: int = parameter(
        20, "experience θ_del beyond which a rule of low fitness is deleted more often"
    )
    deletion_fraction: float = probability(0.1, "share δ of the mean fitness that counts as low")
    representation: Literal[Representation, "ellipsoid"] = parameter(
        "unordered",
        "an interval's bounds, in order or not; its centre and spread; or a rotating ellipsoid",
        neutral="unordered",
        matters=_on_reals,
        builds=True,
        structural=True,
    )
    cover_spread: float = _of_reals(1.0, "how far s₀ a new rule may reach to each side", _on_reals)
    mutation_step: float = _of_reals(
        0.1, "how far m₀ mutation may move an interval's gene", _has_intervals
    )
    mutation_switch: float = _of_reals(
        0.0,
        "chance that an interval's mutation is a switch between # and covering the input",
        _has_intervals,
    )
    initial_rules: str | None = adapted(rule_files.INITIAL_RULES)

    rules: Array[NicheRule]
    total_fitness: float
    time: float  # learning steps so far
    trial: int
    even_set: ActionSet
    odd_set: ActionSet
    rule_slots: MacroclassifierSlots
    deletion_wheel: DeletionWheel
    parent_tournaments: Tournaments
    lane_scratch: Array[Array[float]]

    def __init__(self, shape: Shape, settings: Settings, inputs: Inputs, seed: int) -> None:
        self.condense_after = NEVER
        super().__init__(shape, settings, inputs, seed)
        # New rules enter before others leave, two at a time in the GA, so there are more slots.
        children = spare_children(self)
        capacity = self.population_size + max(shape.actions, 2) + children
        self.make_room(shape.inputs, settings, capacity, drafts=2 + children, by_action=True)
        numbers = shape.inputs.length if self.reads_numbers else 0
        self.even_set, self.odd_set = (ActionSet(capacity, row, numbers) for row in (0, 1))
        self.rule_slots, self.deletion_wheel = MacroclassifierSlots(self), DeletionWheel(self)
        self.parent_tournaments = Tournaments(self.random)
        self.allocate(lane_scratch=scratch_for(capacity))

    @inline
    def form_action_set(self, action_set: ActionSet, action: int) -> None:
        """GENERATE ACTION SET, from the last match set."""
        self.conditions.collect(action, action_set, self.rules)
        action_set.action, action_set.births = action, self.rule_slots.births
        copy_items(self.input_of(action_set), self.conditions.input)
        if self.reads_numbers:
            copy_items(action_set.input_values, self.input_values)

    @inline
    def input_of(self, action_set: ActionSet) -> Array[int]:
        """The input for which it was formed."""
        return self.conditions.niches[action_set.niche]

    # Covering.

    @kernel
    def cover(self, action: int) -> None:
        """GENERATE COVERING CLASSIFIER, which then enters the population."""
        self.rule_slots.begin_step(self)
        rule = self.blank_draft()
        rule.action, rule.numerosity, rule.last_ga = action, 1.0, self.time
        self.cover_condition(rule, self.conditions.input)
        self.initialise(rule)
        check_covering(self, rule)
        self.store(rule)
        self.delete_excess()

    @inline
    def initialise(self, rule: NicheRule) -> None:  # type: ignore[override]
        self.check_is_draft(rule)
        rule.fitness, rule.action_set_size = INITIAL_FITNESS, 1.0

    # The genetic algorithm.

    @inline
    def discover(self, action_set: ActionSet) -> None:
        """What follows the update of an action set in a learning step."""
        if self.ga and action_set.size and self.ga_is_due(action_set):
            self.run_ga(action_set)

    @inline
    def ga_is_due(self, action_set: ActionSet) -> bool:
        """By age, it is due if t − Σ ts n / Σ n > θ_GA."""
        if self.ga_timing == "chance":
            return self.random.uniform() * self.theta < 1.0
        return (self.time - self.theta) * action_set.copies > action_set.total_last_ga

    @kernel
    def run_ga(self, action_set: ActionSet) -> None:
        """RUN GA."""
        self.set_time_stamps(action_set)
        mother, father = self.select_parents(action_set)
        check_parents(self, mother, father)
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
            subsumer = NOWHERE
            if self.ga_subsumption and child.action == action_set.action:
                subsumer = select(self.subsumes(father, child), self.slot_of(father), subsumer)
                subsumer = select(self.subsumes(mother, child), self.slot_of(mother), subsumer)
            self.insert_in_population(child, subsumer)
        self.delete_excess()
        self.rule_slots.after_ga(self, action_set)

    @vectorised
    def set_time_stamps(self, action_set: ActionSet) -> None:
        for rule in self.members(action_set):
            rule.last_ga = self.time

    @inline
    def select_parents(self, action_set: ActionSet) -> tuple[NicheRule, NicheRule]:
        """SELECT OFFSPRING, twice: by roulette on fitness, or else by tournament."""
        if self.selection == "tournament":
            return self.parent_tournaments.pair(self, action_set)
        return pair_by_roulette(self, action_set)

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
        """APPLY CROSSOVER."""
        one, other = self.condition_of(first), self.condition_of(second)
        if self.crossover == "one_point":
            self.conditions.cross_at_one_point(one, other, self.random)
        elif self.crossover == "two_point":
            self.conditions.cross_at_two_points(one, other, self.random)
        else:
            self.conditions.cross_uniformly(one, other, self.random)

    @inline
    def mutate(self, child: NicheRule, action_set: ActionSet) -> None:
        """APPLY MUTATION."""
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

    # Insertion and deletion.

    @inline
    def insert_in_population(self, draft: NicheRule, subsumer: int) -> None:
        """INSERT IN POPULATION, unless the slot of a `subsumer` is given, which gains the copy."""
        check_draft(self, draft)
        slot = subsumer
        if slot == NOWHERE:
            slot = self.conditions.find(self.condition_of(draft), draft.action)
        if slot == NOWHERE:
            self.store(draft)
        else:
            self.add_copies(self.rules[slot], 1)

    @kernel
    def delete_excess(self) -> None:
        """DELETE FROM POPULATION, until it holds no more than N copies."""
        while self.microclassifiers > self.population_size:
            victim = self.choose_victim(self.random)
            check_victim(self, victim)
            self.delete_copy(victim)

    @inline
    def choose_victim(self, random: Random) -> NicheRule:
        """By roulette on the deletion votes of the whole population."""
        return self.deletion_wheel.draw(self, random)

    @formula(least=0)
    def deletion_vote(self, rule: NicheRule, mean_fitness: float) -> float:
        """DELETION VOTE: the rules of crowded niches, and unfit rules, go first."""
        vote = rule.action_set_size * rule.numerosity
        fitness_of_average_rule = mean_fitness * rule.numerosity
        is_unfit = rule.fitness < self.deletion_fraction * fitness_of_average_rule
        is_punished = select(rule.experience > self.deletion_experience, is_unfit, False)
        return select(is_punished, vote * (fitness_of_average_rule / rule.fitness), vote)

    @inline
    def add_copies(self, rule: NicheRule, copies: int) -> None:
        rule.numerosity += copies
        self.microclassifiers += copies
        self.deletion_wheel.vote_changed(self, rule)

    @inline
    def delete_copy(self, rule: NicheRule) -> None:
        if rule.numerosity > 1.0:
            rule.numerosity -= 1.0
            self.microclassifiers -= 1
            self.deletion_wheel.lost_a_copy(self, rule)
        else:
            self.discard(self.slot_of(rule))

    # Subsumption (Wilson, 1998).

    @kernel
    def subsume_action_set(self, action_set: ActionSet) -> None:
        """DO ACTION SET SUBSUMPTION. Chance decides among subsumers that are equally general."""
        chosen, fewest, ties = NOWHERE, math.inf, 0
        for rule in self.members(action_set):
            specified = self.conditions.specificity(self.condition_of(rule))
            if self.can_subsume(rule) and specified <= fewest:
                ties = ties + 1 if specified == fewest else 1
                if self.random.below(ties) == 0:
                    chosen, fewest = self.slot_of(rule), specified
        if chosen == NOWHERE:
            return
        subsumer = self.rules[chosen]
        for rule in self.members(action_set):
            if self.slot_of(rule) != chosen and self.subsumes(subsumer, rule):
                action_set.total_fitness -= rule.fitness
                action_set.total_last_ga += (subsumer.last_ga - rule.last_ga) * rule.numerosity
                self.add_copies(subsumer, int(rule.numerosity))
                self.discard(self.slot_of(rule))
        self.rule_slots.drop_deleted(action_set)

    @inline
    def can_subsume(self, rule: NicheRule) -> bool:
        """COULD SUBSUME."""
        return (rule.experience > self.subsumption_experience) & self.is_accurate(rule)

    @inline
    def is_accurate(self, rule: NicheRule) -> bool:
        raise NotImplementedError("each learner has its own measure of accuracy")

    @inline
    def subsumes(self, general: NicheRule, specific: NicheRule) -> bool:
        """DOES SUBSUME, for two rules of one action. `includes` stands for IS MORE GENERAL."""
        if self.conditions.is_slow_to_compare and not self.can_subsume(general):
            return False
        includes = self.conditions.includes(self.condition_of(general), self.condition_of(specific))
        return self.can_subsume(general) & includes

    # A rule's slot, from its birth to its death. The wheel must hear of each change.

    @kernel
    def store(self, draft: NicheRule) -> NicheRule:
        """Give a rule that the population lacks a slot, with one copy."""
        rule = self.rule_slots.add(self, draft)
        self.deletion_wheel.rule_added(self, rule)
        return rule

    @inline
    def move(self, source: int, target: int) -> None:
        self.rule_slots.move(self, source, target)
        self.deletion_wheel.clear(source)
        self.deletion_wheel.vote_changed(self, self.rules[target])

    @inline
    def discard(self, slot: int) -> None:
        """Remove a rule with all its copies."""
        self.rule_slots.remove(self, slot)
        self.deletion_wheel.clear(slot)

    # For the steps of a variant; see docs/plugins.md.

    @kernel
    def child_of(self, parent: NicheRule) -> NicheRule:
        """A draft to change and then `insert`. Its parent may have been deleted in this step."""
        child, copies = self.rule_slots.spare_draft(self), parent.numerosity
        parent.numerosity = max(copies, 1.0)
        self.conceive(child, parent, parent)
        parent.numerosity = copies
        return child

    @kernel
    def insert(self, draft: NicheRule) -> None:
        """Add a copy of a rule, and delete one if the population is then too large."""
        self.rule_slots.check_room(self)
        self.insert_in_population(draft, NOWHERE)
        self.delete_excess()
        self.rule_slots.after_edit(self)

    @kernel
    def delete(self, rule: NicheRule) -> None:
        """Delete one copy of a rule, unless an `insert` or a `delete` has taken its last."""
        if self.slot_of(rule) >= self.capacity:
            raise ValueError("this is a draft, and only a rule of the population can be deleted")
        if rule.numerosity:
            self.delete_copy(rule)
        self.rule_slots.after_edit(self)

    # Before and after a run.

    @classmethod
    def read_inputs(cls, shape: Shape, settings: Settings) -> Inputs:
        return rule_files.read_initial_rules(settings["initial_rules"], shape)

    @classmethod
    def check(cls, shape: Shape, settings: Settings, inputs: Inputs) -> None:
        if settings["population_size"] < shape.actions:
            raise InputError(
                f"population_size={settings['population_size']}: {cls.name} keeps a rule for each"
                f" action, so population_size must be at least {shape.actions} on this problem"
            )
        if isinstance(shape.inputs, RealVectors):
            kind = cls.on_reals(has_ellipsoids(settings)).class_of("conditions")
            if issubclass(kind, Ellipsoids) != has_ellipsoids(settings):
                raise InputError(
                    f"representation={settings['representation']} does not fit the conditions of"
                    f" {cls.name}, which are {kind.__name__}"
                )
            if has_ellipsoids(settings):
                Ellipsoids.check(shape.inputs)
        rule_files.check_initial_rules(inputs, shape, settings)

    def start_from(self, shape: Shape, inputs: Inputs) -> None:
        self.start()
        rule_files.add_initial_rules(self, inputs, shape)

    @inline
    def copies_of(self, rule: NicheRule) -> float:  # type: ignore[override]
        return rule.numerosity

    @inline
    def indexed_action(self, slot: int) -> int:
        return self.rules[slot].action

    def rule_columns(self) -> tuple[np.ndarray, Columns]:
        rules = np.asarray(self.rules)[: self.conditions.top]
        slots = np.flatnonzero(rules["numerosity"])
        rules = rules[slots]
        floats = {name: rules[name] for name in (*self.stored_fields, "fitness", "action_set_size")}
        counts = {name: rules[name].astype(np.int64) for name in ("numerosity", "experience")}
        return slots, floats | counts | self.own_rule_columns(slots)

    def fields_from(self, columns: dict[str, float]) -> dict[str, float]:
        """The inverse of `rule_columns`, for one rule."""
        return columns
