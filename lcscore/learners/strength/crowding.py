"""Goldberg's GA over the whole population, with replacement by crowding (Goldberg, 1989)."""

import numpy as np

from lcscore.learners.strength.economy import Bidder, Economy
from lcscore.native.compiler import inline, kernel
from lcscore.native.instructions import wrapping_multiply
from lcscore.native.random import MIX_1
from lcscore.native.structs import Array
from lcscore.parameters import Settings, probability
from lcscore.rules.bits import Bits, copy_items

CROWDING_FACTOR = 3
CROWDING_SAMPLE = 3


class Crowding(Economy):
    """A rule has a condition and a message, which in the simple system is just an action.

    A generation's children are all bred, as drafts, before any replaces a rule.
    """

    generation_gap: float = probability(
        0.2,
        "share of the rules that a generation replaces",
        span=(0.02, 0.8),
        matters=lambda ga: ga,
    )

    messages: Array[Bits]
    children: int  # in a generation
    running_sums: Array[float]  # of the parents' holdings
    candidates: Array[int]  # all slots; those that this generation has not yet filled come first

    def make_generations(
        self, bits: int, settings: Settings, size: int, message_words: int
    ) -> None:
        self.children = max(round(self.generation_gap * size), int(self.generation_gap > 0))
        self.make_slots(bits, settings, size, drafts=self.children + 1)
        self.allocate(messages=(len(self.rules), message_words), running_sums=size)
        self.candidates = np.arange(size)

    @inline
    def message_of(self, rule: Bidder) -> Bits:
        return self.messages[self.slot_of(rule)]

    @inline
    def mutate_message(self, message: Bits) -> None:
        raise NotImplementedError("each bucket brigade has its own messages")

    @kernel
    def replace(self, slot: int, draft: Bidder) -> None:
        # Rules are told apart by one number: their message or, if that is longer, its hash.
        message, label = self.message_of(draft), 0
        for w in range(len(message)):
            label = wrapping_multiply(label, MIX_1) ^ message[w]
        draft.bid_weight = self.bid_weight_of(draft)
        self.total_holding += draft.holding - self.rules[slot].holding
        self.place(slot, draft, label)
        copy_items(self.messages[slot], message)
        self.creditors.drop(slot)

    @kernel
    def run_ga(self) -> None:
        total = 0.0
        for slot in range(self.capacity):
            total += self.rules[slot].holding
            self.running_sums[slot] = total
        for first in range(0, self.children, 2):
            self.breed_pair(self.draft(first), self.draft(first + 1))
        candidates = self.candidates
        for number in range(self.children):
            child, last = self.draft(number), self.capacity - 1 - number
            position = self.most_similar_of_weak(child, last + 1)
            slot = candidates[position]
            candidates[position], candidates[last] = candidates[last], slot
            self.replace(slot, child)

    @inline
    def breed_pair(self, first: Bidder, second: Bidder) -> None:
        mother, father = self.select_parent(), self.select_parent()
        self.conceive(first, mother, father)
        self.conceive(second, father, mother)
        if self.random.uniform() < self.nu:
            self.cross(first, second)
        self.mutate(first)
        self.mutate(second)

    @inline
    def select_parent(self) -> Bidder:
        """By roulette on strength."""
        sums = self.running_sums
        point, first, span = self.random.uniform() * sums[len(sums) - 1], 0, len(sums)
        while span > 1:
            half = span >> 1
            first += half * (sums[first + half - 1] <= point)
            span -= half
        return self.rules[first]

    @inline
    def conceive(self, child: Bidder, mother: Bidder, father: Bidder) -> None:
        """A child starts as a copy of its mother, and so keeps any field that a variant added."""
        self.copy_rule(child, mother)
        copy_items(self.message_of(child), self.message_of(mother))
        self.inherit(child, mother, father)

    @inline
    def inherit(self, child: Bidder, mother: Bidder, father: Bidder) -> None:
        child.holding = 0.5 * (mother.holding + father.holding)

    @inline
    def cross(self, first: Bidder, second: Bidder) -> None:
        one, other = self.condition_of(first), self.condition_of(second)
        self.conditions.cross_at_one_point(one, other, self.random)

    @inline
    def mutate(self, child: Bidder) -> None:
        self.mutator.use_rate(self.mutation_rate(child))
        self.conditions.mutate_freely(self.condition_of(child), self.mutator)
        self.mutate_message(self.message_of(child))

    @kernel
    def weakest_of_few(self, among: int) -> int:
        """A position among the first candidates."""
        candidates, rules, weakest = self.candidates, self.rules, self.random.below(among)
        for _ in range(CROWDING_SAMPLE - 1):
            other = self.random.below(among)
            if rules[candidates[other]].holding < rules[candidates[weakest]].holding:
                weakest = other
        return weakest

    @inline
    def most_similar_of_weak(self, child: Bidder, among: int) -> int:
        conditions = self.conditions
        message, chosen, nearest = self.message_of(child), 0, 2**62
        for _ in range(CROWDING_FACTOR):
            position = self.weakest_of_few(among)
            slot, differs = self.candidates[position], 0
            for w in range(len(message)):
                differs |= self.messages[slot][w] != message[w]
            apart = differs + conditions.distance(conditions.of[slot], self.condition_of(child))
            if apart < nearest:
                chosen, nearest = position, apart
        return chosen
