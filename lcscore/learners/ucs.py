"""UCS, the supervised classifier system (Bernadó-Mansilla and Garrell-Guiu, 2003).

Its cycle is: match, vote, hear the right class, cover it, update, discover. The correct set takes
the place of XCS's action set, and niches.py holds the covering and the GA that the two share.
Fitness sharing is that of Orriols-Puig and Bernadó-Mansilla (2008).
"""

import numpy as np

from lcscore.compiler import Array, Random, formula, inline, kernel, power
from lcscore.interface import (
    TINY,
    Columns,
    Inputs,
    Settings,
    Shape,
    adapted,
    parameter,
    probability,
)
from lcscore.learners.base import BETA
from lcscore.learners.niches import NicheLearner, NicheRule
from lcscore.population.macroclassifiers import FITNESS_FLOOR
from lcscore.population.prediction import VoteSums
from lcscore.population.slots import ActionSet, SlotList
from lcscore.population.vectorised import vectorised

LEAST_ACCURACY = 1e-10  # its powers are as good as zero, and never subnormal at the usual ones
LEAST_SHARE = 1e-300  # so that, if every k is zero, all rules count alike


def _shares(fitness_sharing: bool) -> bool:
    return fitness_sharing


class UCSRule(NicheRule):
    """Its action is a class. With the inherited ones, its numbers fill one cache line."""

    hits: float  # inputs that it matched and was right about
    share: float  # of the correct set's accuracy, during an update


class UCS(NicheLearner):
    """UCS, which learns from each input's right class and keeps only the rules that give it."""

    name = "ucs"
    is_supervised = True
    generalises_inputs = False  # an optimal set also holds the rules that are always wrong

    fitness_sharing: bool = parameter(
        False, "whether the rules of a correct set share fitness, as in XCS"
    )
    beta: float = adapted(BETA, matters=_shares)
    alpha: float = probability(
        0.1,
        "factor α by which a rule's share falls below accuracy0",
        low=TINY,
        span=(0.01, 1),
        matters=_shares,
    )
    accuracy0: float = probability(0.99, "accuracy acc₀ from which a rule is accurate", low=0.01)
    accuracy_power: float = parameter(
        10.0, "exponent of accuracy in fitness (ν elsewhere)", high=1000, span=(1, 30)
    )
    theta = 25.0
    mu = 0.04
    nu = 0.8
    ga_timing = "age"
    crossover = "two_point"
    mutation = "niche"
    mutate_after_crossover = True

    rules: Array[UCSRule]
    vote_sums: VoteSums

    def __init__(self, shape: Shape, settings: Settings, inputs: Inputs, seed: int) -> None:
        super().__init__(shape, settings, inputs, seed)
        self.vote_sums = VoteSums(shape.actions)

    # The cycle.

    @inline
    def begin_episode(self) -> None:
        self.trial += not self.testing
        self.time += not self.testing
        self.rule_slots.tidy(self)

    @kernel
    def act(self) -> int:
        self.evaluate(self.random)
        return self.best_action(self.random)

    @kernel
    def learn(self, reward: float, done: bool) -> None:
        correct_set = self.even_set
        if not self.conditions.is_advocated(self.label):
            self.cover(self.label)
            self.form_match_set()
        self.form_action_set(correct_set, self.label)
        self.update(self.match_set, correct_set)
        if self.action_set_subsumption and correct_set.size:
            self.subsume_action_set(correct_set)
            self.rule_slots.refresh(self, correct_set)
        else:
            self.rule_slots.after_update(self, correct_set)
        self.discover(correct_set)

    # Vote.

    @kernel
    def evaluate(self, random: Random) -> None:
        """A class's value is the sum of its matching rules' votes."""
        self.form_match_set()
        self.vote_sums.compute(self, self.match_set, self.values)

    @formula(least=0)
    def vote_of(self, rule: UCSRule) -> float:
        """Its copies' fitness, which under sharing is multiplied by its accuracy."""
        return rule.fitness * self.accuracy_of(rule) if self.fitness_sharing else rule.fitness

    # Update.

    @inline
    def update(self, match_set: SlotList, correct_set: ActionSet) -> None:
        for rule in self.members(match_set):
            rule.experience += 1.0
            rule.share = 0.0
        correct_set.copies = correct_set.total_last_ga = correct_set.total_fitness = 0.0
        for rule in self.members(correct_set):
            rule.hits += 1.0
            correct_set.copies += rule.numerosity
            correct_set.total_last_ga += rule.numerosity * rule.last_ga
        for rule in self.members(correct_set):
            rule.action_set_size = self.new_action_set_size(rule, correct_set.copies)
        if self.fitness_sharing:
            total = self.weigh_accuracies(correct_set)
            for rule in self.members(correct_set):
                rule.share /= total
        self.update_fitness(match_set)
        for rule in self.members(correct_set):
            correct_set.total_fitness += rule.fitness

    @vectorised
    def weigh_accuracies(self, correct_set: ActionSet) -> float:
        """Set each rule's share to k × numerosity, and return their sum."""
        total = 0.0
        for rule in self.members(correct_set):
            share = max(self.relative_accuracy(rule), LEAST_SHARE) * rule.numerosity
            rule.share = share
            total += share
        return total

    @vectorised
    def update_fitness(self, match_set: SlotList) -> None:
        gain = 0.0
        for rule in self.members(match_set):
            fitness = max(self.new_fitness(rule), FITNESS_FLOOR)
            gain += fitness - rule.fitness
            rule.fitness = fitness
            self.deletion_wheel.vote_changed(self, rule)
        self.total_fitness += gain

    @formula(0, 1)
    def accuracy_of(self, rule: UCSRule) -> float:
        """acc = hits / experience."""
        return rule.hits / max(rule.experience, 1.0)

    @formula(least=0)
    def relative_accuracy(self, rule: UCSRule) -> float:
        """For sharing, in the correct set: k = 1 from acc₀ up, and α (acc / acc₀)^ν below."""
        ratio = max(self.accuracy_of(rule), LEAST_ACCURACY) / self.accuracy0
        return 1.0 if ratio >= 1.0 else self.alpha * power(min(ratio, 1.0), self.accuracy_power)

    @formula()
    def new_fitness(self, rule: UCSRule) -> float:
        """F = acc^ν for each copy. Shared, F ← F + β (k′ − F), with k′ its copies' share of k."""
        if self.fitness_sharing:
            return rule.fitness + self.beta * (rule.share - rule.fitness)
        accuracy = max(self.accuracy_of(rule), LEAST_ACCURACY)
        return rule.numerosity * power(accuracy, self.accuracy_power)

    @formula(least=0)
    def new_action_set_size(self, rule: UCSRule, copies: float) -> float:
        """The mean size of the correct sets that it was in."""
        return rule.action_set_size + (copies - rule.action_set_size) / rule.hits

    # Discover. `discover` is in niches.py, and these are the parts of it that are UCS's own.

    @inline
    def inherit(self, child: UCSRule, mother: UCSRule, father: UCSRule) -> None:  # type: ignore[override]
        super().inherit(child, mother, father)
        child.hits = 0.0

    @inline
    def is_accurate(self, rule: UCSRule) -> bool:  # type: ignore[override]
        return self.accuracy_of(rule) > self.accuracy0

    @inline
    def add_copies(self, rule: NicheRule, copies: int) -> None:
        self.scale_fitness(rule, rule.numerosity + copies)
        super().add_copies(rule, copies)

    @inline
    def delete_copy(self, rule: NicheRule) -> None:
        if rule.numerosity > 1.0:
            self.scale_fitness(rule, rule.numerosity - 1.0)
        super().delete_copy(rule)

    @inline
    def scale_fitness(self, rule: NicheRule, numerosity: float) -> None:
        """Unless fitness is shared, each copy brings its own."""
        if not self.fitness_sharing:
            fitness = rule.fitness / rule.numerosity * numerosity
            self.total_fitness += fitness - rule.fitness
            rule.fitness = fitness

    # Before and after a run.

    def rule_columns(self) -> tuple[np.ndarray, Columns]:
        slots, columns = super().rule_columns()
        self.note_measures()
        accuracies, votes = (np.asarray(s.scratch)[slots] for s in (self.even_set, self.odd_set))
        return slots, columns | {"accuracy": accuracies, "vote": votes}

    @kernel
    def note_measures(self) -> None:
        """Python cannot hand a rule to a formula, so the results wait for it in spare arrays."""
        for rule in self.population():
            slot = self.slot_of(rule)
            self.even_set.scratch[slot] = self.accuracy_of(rule)
            self.odd_set.scratch[slot] = self.vote_of(rule)

    def fields_from(self, columns: dict[str, float]) -> dict[str, float]:
        return columns | {"hits": round(columns.get("accuracy", 1) * columns.get("experience", 0))}
