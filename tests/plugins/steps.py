"""What a step may do to the population, and what it may not. `# !deed` marks a mistake's line."""

import math
from typing import Literal

import lcscore

Deed = Literal[
    *("none", "twins", "replace_each", "delete_all", "nested", "orphan", "prune_in_explore"),
    *("specify", "mutate", "cross", "initialise", "action", "numerosity", "draft_copies"),
    *("nan", "infinity", "nan_beta", "nan_payoff", "by_position", "delete_draft", "brood"),
    *("helper_action", "raw_condition", "draft_parent", "position", "endless", "divide"),
]


def flip(rule):
    rule.action = 1 - rule.action  # !helper_action


class Steps(lcscore.ButzWilsonXCS):
    name = "steps"

    deed: Deed = lcscore.parameter("none", "what it does, from trial `after` on")
    after: int = lcscore.parameter(40, "trials that go by first")

    visits: lcscore.Array[int]
    deeds: int
    wrongs: int
    has_slipped: bool

    def set_up(self):
        self.allocate(visits=len(self.rules))

    def new_fitness(self, rule, share):  # !divide
        """Its other divisions by zero lie on ways that are not taken."""
        zero = rule.numerosity - rule.numerosity
        if self.deed == "divide" and self.is_positive(zero / zero):
            return 0.5
        if zero > 0 and 1 / zero > 1:
            return 1 / zero
        return (0 if zero == 0 else 1 / zero) + rule.fitness + self.beta * (share - rule.fitness)

    def is_positive(self, number):
        return max(0.0, number) > 0

    def explore(self):
        if self.deed == "prune_in_explore" and self.trial > self.after:
            for rule in self.members(self.match_set):
                if rule.error > 400:
                    self.replace(rule)
            for rule in self.members(self.match_set):
                self.expect(rule.numerosity > 0 and self.matches(rule, self.conditions.input))
        return super().explore()

    def update(self, action_set, payoff):
        for rule in self.members(action_set):
            self.expect(self.matches(rule, self.input_of(action_set)))
        super().update(action_set, math.nan if self.deed == "nan_payoff" else payoff)  # !nan_payoff

    def select_parents(self, action_set):  # !draft_parent
        mother, father = super().select_parents(action_set)
        return self.child_of(mother) if self.deed == "draft_parent" else mother, father

    def discover(self, action_set):
        if self.trial > self.after and action_set.size:
            self.edit(action_set)
        if self.trial >= self.after and action_set.size > 1 and not self.has_slipped:
            self.has_slipped = True
            self.slip(action_set, self.rules[action_set.slots[0]])
        super().discover(action_set)

    def edit(self, action_set):
        if self.deed == "twins":
            mother, father = self.select_parents(action_set)
            first, second = self.child_of(mother), self.child_of(father)
            self.expect(self.are_alike(first, mother) and self.are_alike(second, father))
            self.insert(first)
            self.insert(second)
            self.expect(self.are_alike(first, mother) and self.are_alike(second, father))
        elif self.deed == "replace_each":
            self.replace_each(action_set)
        elif self.deed == "delete_all":
            for rule in self.members(action_set):
                while rule.numerosity:
                    self.delete(rule)
            self.expect(action_set.size == 0 and action_set.copies == 0)
        elif self.deed == "nested" and self.trial % 10 == 0:
            rules, seen = self.macroclassifiers, 0
            for rule in self.population():
                seen += 1
                for other in self.population():
                    if self.slot_of(other) == self.slot_of(rule) and rule.error > 100:
                        self.delete(other)
            self.expect(seen == rules)
        elif self.deed == "orphan":
            rule = self.rules[action_set.slots[0]]
            for _ in range(int(rule.numerosity) + 1):
                self.delete(rule)
            child = self.child_of(rule)
            self.insert(child)
            self.expect(self.are_alike(child, rule) and rule.numerosity == 0)

    def replace_each(self, action_set):
        """Each member is met once, unless it is deleted before its turn; no child is met."""
        now = int(self.time)
        for rule in self.members(action_set):
            self.visits[self.slot_of(rule)] = -now
        for rule in self.members(action_set):
            self.expect(self.visits[self.slot_of(rule)] == -now and rule.numerosity > 0)
            self.visits[self.slot_of(rule)] = now
            self.replace(rule)
        for rule in self.population():
            self.expect(self.visits[self.slot_of(rule)] != -now)

    def replace(self, rule):
        kept = self.child_of(rule)
        for _ in range(2):
            child = self.child_of(rule)
            self.conditions.specify(
                self.condition_of(child), self.random.below(6), self.conditions.input
            )
            self.conditions.generalise(self.condition_of(child), self.random.below(6))
            self.insert(child)
        self.expect(self.are_alike(kept, rule))
        self.delete(rule)

    def slip(self, action_set, rule):
        condition = self.condition_of(rule)
        if self.deed == "specify":
            self.conditions.specify(condition, 0, self.input_of(action_set))  # !specify
        elif self.deed == "mutate":
            self.mutate(rule, action_set)  # !mutate
        elif self.deed == "cross":
            self.cross(self.child_of(rule), rule)  # !cross
        elif self.deed == "initialise":
            self.initialise(rule)  # !initialise
        elif self.deed == "action":
            rule.action ^= 1  # !action
        elif self.deed == "numerosity":
            rule.error, rule.numerosity = 0.0, rule.numerosity + 1  # !numerosity
        elif self.deed == "draft_copies":
            self.child_of(rule).numerosity = 3  # !draft_copies
        elif self.deed == "nan":
            rule.prediction = math.nan  # !nan
        elif self.deed == "infinity":
            rule.fitness *= math.inf  # !infinity
        elif self.deed == "nan_beta":
            self.beta = math.nan  # !nan_beta
        elif self.deed == "by_position":
            for i in range(action_set.size):
                member = self.rules[action_set.slots[i]]  # !by_position
                while member.numerosity:
                    self.delete(member)
        elif self.deed == "delete_draft":
            self.delete(self.child_of(rule))  # !delete_draft
        elif self.deed == "brood":
            for _ in range(10**6):
                self.child_of(rule)  # !brood
        elif self.deed == "helper_action":
            flip(rule)
        elif self.deed == "raw_condition":
            for other in self.population():
                self.conditions.copy(self.condition_of(other), condition)
        elif self.deed == "position":
            self.conditions.generalise(self.condition_of(self.child_of(rule)), 6)  # !position
        elif self.deed == "endless":
            while rule.numerosity > 0:  # !endless
                self.deeds += self.random.below(2)

    def matches(self, rule, input):
        return self.conditions.matches(self.condition_of(rule), input)

    def are_alike(self, one, other):
        is_equal = self.conditions.are_equal(self.condition_of(one), self.condition_of(other))
        return is_equal and one.action == other.action

    def expect(self, fact):
        self.deeds += 1
        self.wrongs += not fact

    @lcscore.column
    def expected(self):
        return self.deeds

    @lcscore.column
    def disappointed(self):
        return self.wrongs
