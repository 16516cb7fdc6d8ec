"""Applies the formulas to a match set. Below, `rule` may stand for a group of eight."""

from typing import Any

from lcscore.learners.niches.action_set import ActionSet
from lcscore.learners.niches.population import FITNESS_FLOOR, NicheRule
from lcscore.learners.ucs.formulas import Formulas
from lcscore.native.compiler import inline
from lcscore.native.groups import group, unless_spare
from lcscore.native.instructions import larger
from lcscore.native.lanes import spread
from lcscore.native.maths import added, total_of
from lcscore.rules.slots import SlotList

LEAST_SHARE = 1e-300  # if every k is zero, all rules are alike


class Update(Formulas):
    grouped_formulas = ("accuracy_of", "relative_accuracy", "new_fitness")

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
            self.share_accuracy(correct_set)
        self.update_fitness(match_set)
        for rule in self.members(correct_set):
            correct_set.total_fitness += rule.fitness

    @inline
    def share_accuracy(self, correct_set: ActionSet) -> None:
        self.fill_lanes(correct_set)
        shares = spread(0.0)
        for i in range(0, correct_set.size, self.rules_per_group):
            rule = self.updated_together(correct_set, i)
            share = larger(self.relative_accuracy(rule), LEAST_SHARE) * rule.numerosity
            rule.share = share
            shares = added(shares, unless_spare(rule, share, 0.0))
        total = total_of(shares)
        for member in self.members(correct_set):
            member.share /= total

    @inline
    def update_fitness(self, match_set: SlotList) -> None:
        self.fill_lanes(match_set)
        gain = spread(0.0)
        for i in range(0, match_set.size, self.rules_per_group):
            rule = self.updated_together(match_set, i)
            fitness = unless_spare(rule, larger(self.new_fitness(rule), FITNESS_FLOOR), 0.0)
            gain = added(gain, fitness - rule.fitness)
            rule.fitness = fitness
            if self.has_bounds():
                self.raise_bounds(match_set, i, unless_spare(rule, self.vote_bound(rule), 0.0))
        self.total_fitness += total_of(gain)

    @inline
    def updated_together(self, chosen: SlotList, first: int) -> Any:
        if self.rules_per_group == 1:
            return group(self.rules, self.slots_of_one(chosen, first), 0, 1)
        return self.group_of(chosen, first)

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
