"""Goldberg's GA over the whole population, with replacement by crowding."""

from typing import Any

import numpy as np

from lcscore.native.compiler import inline, kernel
from lcscore.native.structs import Array, Struct, zeros
from lcscore.rules.conditions import (
    Bits,
    Condition,
    copy_bits,
    copy_condition,
    distance,
    words_for,
)
from lcscore.rules.genetics import ONE_POINT, cross

CROWDING_FACTOR = 3
CROWDING_SAMPLE = 3


class Brood(Struct):
    """A generation's children, all bred before any replaces a rule."""

    size: int
    conditions: Array[Condition]
    messages: Array[Bits]
    strengths: Array[float]
    running_sums: Array[float]  # of the parents' strengths
    candidates: Array[int]  # all slots; those that this generation has not yet filled come first

    def __init__(self, rules: int, generation_gap: float, bits: int, message_words: int) -> None:
        self.size = max(round(generation_gap * rules), int(generation_gap > 0))
        in_pairs = self.size + self.size % 2
        self.conditions = zeros(in_pairs, words_for(bits))
        self.messages = zeros(in_pairs, message_words)
        self.strengths = zeros(in_pairs)
        self.running_sums = zeros(rules)
        self.candidates = np.arange(rules)


@inline
def select_parent(learner: Any) -> int:
    sums = learner.brood.running_sums
    point, first, span = learner.random.uniform() * sums[len(sums) - 1], 0, len(sums)
    while span > 1:
        half = span >> 1
        first += half * (sums[first + half - 1] <= point)
        span -= half
    return first


@kernel
def weakest_of_few(learner: Any, among: int) -> int:
    """A position among the first candidates."""
    candidates, strengths = learner.brood.candidates, learner.strengths
    weakest = learner.random.below(among)
    for _ in range(CROWDING_SAMPLE - 1):
        other = learner.random.below(among)
        if strengths[candidates[other]] < strengths[candidates[weakest]]:
            weakest = other
    return weakest


@inline
def most_similar_of_weak(learner: Any, child: int, among: int) -> int:
    brood, chosen, nearest = learner.brood, 0, 2**62
    for _ in range(CROWDING_FACTOR):
        position = weakest_of_few(learner, among)
        slot, differs = brood.candidates[position], 0
        for w in range(len(learner.message)):
            differs |= learner.messages[slot][w] != brood.messages[child][w]
        apart = differs + distance(learner.rules.conditions[slot], brood.conditions[child])
        if apart < nearest:
            chosen, nearest = position, apart
    return chosen


@inline
def breed_pair(learner: Any, first: int) -> None:
    brood, bits = learner.brood, learner.rules.bits
    parents = select_parent(learner), select_parent(learner)
    strength = 0.5 * (learner.strengths[parents[0]] + learner.strengths[parents[1]])
    for i in range(2):
        copy_condition(brood.conditions[first + i], learner.rules.conditions[parents[i]])
        copy_bits(brood.messages[first + i], learner.messages[parents[i]])
        brood.strengths[first + i] = strength
    if learner.random.uniform() < learner.nu:
        cross(brood.conditions[first], brood.conditions[first + 1], bits, ONE_POINT, learner.random)
    for child in range(first, first + 2):
        learner.mutator.mutate_freely(brood.conditions[child], bits)
        learner.mutate_message(brood.messages[child])


@kernel
def run_ga(learner: Any) -> None:
    brood, rules, total = learner.brood, len(learner.strengths), 0.0
    for slot in range(rules):
        total += learner.strengths[slot]
        brood.running_sums[slot] = total
    for first in range(0, brood.size, 2):
        breed_pair(learner, first)
    for child in range(brood.size):
        last = rules - 1 - child
        position = most_similar_of_weak(learner, child, last + 1)
        slot = brood.candidates[position]
        brood.candidates[position], brood.candidates[last] = brood.candidates[last], slot
        learner.replace(
            slot, brood.conditions[child], brood.messages[child], brood.strengths[child]
        )
