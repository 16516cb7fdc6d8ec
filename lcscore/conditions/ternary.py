"""Conditions over {0, 1, #}, as bit masks, and their operators."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from lcscore.compiler import inline, kernel
from lcscore.compiler.instructions import count_bits, select, shift_right, wrapping_multiply
from lcscore.compiler.random import MIX_1, MIX_2, Random
from lcscore.compiler.structs import Array, dtype_of
from lcscore.conditions.bits import Bits, bit_at, first_positions, pack, unpack, write_bit
from lcscore.conditions.mutation import Mutator
from lcscore.conditions.triple_index import Condition, TripleIndex, Word
from lcscore.interface import Settings
from lcscore.interface.spaces import BitStrings, words_for
from lcscore.population.slots import NOWHERE


class Ternary(TripleIndex):
    bits: int
    input: Bits
    niches: Array[Bits]
    optimal_conditions: Array[Condition]
    optimal_actions: Array[int]

    def __init__(
        self, inputs: BitStrings, capacity: int, drafts: int, actions: int, settings: Settings
    ) -> None:
        super().__init__(inputs.length, capacity, drafts, actions)
        self.bits = self.attributes = self.genes = inputs.length
        self.allocate(niches=(2, words_for(inputs.length)))

    @inline
    def write_input(self, position: int, value: float) -> None:
        if value != 0 and value != 1:
            raise ValueError("the inputs are bits, so each must be 0 or 1")
        write_bit(self.input, position, value == 1)

    @inline
    def matches(self, condition: Condition, input: Bits) -> bool:
        """DOES MATCH, for one rule. For a whole match set, triple_index.py is faster."""
        wrong = 0
        for w in range(len(condition)):
            wrong |= (input[w] ^ condition[w].value) & condition[w].care
        return wrong == 0

    @inline
    def includes(self, general: Condition, specific: Condition) -> bool:
        """IS MORE GENERAL, or equal: `general` matches every input that `specific` does."""
        missed = 0
        for w in range(len(general)):
            missed |= general[w].care & (~specific[w].care | (general[w].value ^ specific[w].value))
        return missed == 0

    @inline
    def specificity(self, condition: Condition) -> float:
        """The number of positions that are not #."""
        count = 0
        for w in range(len(condition)):
            count += count_bits(condition[w].care)
        return count

    @inline
    def distance(self, first: Condition, second: Condition) -> int:
        count = 0
        for w in range(len(first)):
            one, other = first[w], second[w]
            count += count_bits((one.care ^ other.care) | (one.value ^ other.value))
        return count

    @inline
    def match_centre(self, condition: Condition) -> None:
        """Its centre is no string of bits, so no rule matches it."""
        for w in range(len(self.matching)):
            self.matching[w] = 0

    @kernel
    def note_distances(self, input: Bits, distances: Array[float]) -> None:
        """For each slot, the number of bits that its condition rejects."""
        for slot in range(self.top):
            condition, count = self.of[slot], 0
            for w in range(len(condition)):
                count += count_bits((input[w] ^ condition[w].value) & condition[w].care)
            distances[slot] = count

    @inline
    def is_wildcard(self, condition: Condition, position: int) -> bool:
        word = condition[self.word_of(position)]
        return (word.care >> (position & 63)) & 1 == 0

    @inline
    def symbol(self, condition: Condition, position: int) -> int:
        """The bit that a position asks for, if it is no wildcard."""
        return (condition[self.word_of(position)].value >> (position & 63)) & 1

    @inline
    def bit(self, input: Bits, position: int) -> int:
        return (input[self.word_of(position)] >> (position & 63)) & 1

    @inline
    def specify(self, condition: Condition, position: int, input: Bits) -> None:
        """Make a position ask for the bit that `input` has there."""
        self.check_is_draft(condition)
        word, bit = condition[self.word_of(position)], 1 << (position & 63)
        word.care |= bit
        word.value = word.value & ~bit | bit * bit_at(input, position)

    @inline
    def generalise(self, condition: Condition, position: int) -> None:
        """Put a # at a position."""
        self.check_is_draft(condition)
        word = condition[self.word_of(position)]
        word.care &= ~(1 << (position & 63))
        word.value &= word.care

    @inline
    def word_of(self, position: int) -> int:
        if not 0 <= position < self.bits:
            raise IndexError("a position is outside the condition")
        return position >> 6

    @kernel
    def cover(self, condition: Condition, input: Bits, p_wildcard: float, random: Random) -> None:
        """Make `condition` a random one that matches `input`."""
        self.check_is_draft(condition)
        for w in range(len(condition)):
            care = 0
            for position in range(min(64, self.bits - 64 * w)):
                care |= (random.uniform() >= p_wildcard) << position
            condition[w].care = care
            condition[w].value = input[w] & care

    @inline
    def swap(self, first: Condition, second: Condition, start: int, stop: int) -> None:
        self.check_is_draft(first)
        self.check_is_draft(second)
        for w in range(len(first)):
            between = first_positions(start - 64 * w) ^ first_positions(stop - 64 * w)
            swap_symbols(first[w], second[w], between)

    @inline
    def cross_uniformly(self, first: Condition, second: Condition, random: Random) -> None:
        self.check_is_draft(first)
        self.check_is_draft(second)
        for w in range(len(first)):
            swap_symbols(first[w], second[w], random.word())

    @inline
    def mutate_freely(self, condition: Condition, mutator: Mutator) -> None:
        """Each mutated symbol becomes one of the other two."""
        self.check_is_draft(condition)
        while mutator.next_site < self.bits:
            site = mutator.take_site()
            word, bit = condition[site >> 6], 1 << (site & 63)
            coin = mutator.random.word() & bit
            word.care ^= select(word.care & bit == 0, bit, coin ^ bit)
            word.value = (word.value ^ coin) & word.care
        mutator.next_site -= self.bits

    @inline
    def mutate_in_niche(self, condition: Condition, input: Bits, mutator: Mutator) -> None:
        """Each mutated symbol switches between # and the input's bit."""
        self.check_is_draft(condition)
        while mutator.next_site < self.bits:
            site = mutator.take_site()
            word = condition[site >> 6]
            word.care ^= 1 << (site & 63)
            word.value = input[site >> 6] & word.care
        mutator.next_site -= self.bits

    @inline
    def copy(self, target: Condition, source: Condition) -> None:
        for w in range(len(target)):
            target[w].care, target[w].value = source[w].care, source[w].value

    @inline
    def are_equal(self, first: Condition, second: Condition) -> bool:
        differing = 0
        for w in range(len(first)):
            differing |= (first[w].care ^ second[w].care) | (first[w].value ^ second[w].value)
        return differing == 0

    @inline
    def digest(self, condition: Condition, action: int) -> int:
        mixed = action
        for w in range(len(condition)):
            mixed = wrapping_multiply(wrapping_multiply(mixed, MIX_2) ^ condition[w].care, MIX_1)
            mixed = wrapping_multiply(mixed ^ shift_right(mixed, 32) ^ condition[w].value, MIX_2)
        return mixed

    def as_text(self, slots: Any) -> Any:
        conditions: Any = self.of[slots]
        kinds = unpack(conditions["care"], self.bits) + unpack(conditions["value"], self.bits)
        return np.frombuffer(b"#01", np.uint8)[kinds].view(f"S{self.bits}").ravel()

    def write(self, slot: int, text: str) -> None:
        """The inverse of `as_text`, for a draft."""
        np.asarray(self.of)[slot] = from_text([text], self.bits)[0]

    def watch_for(self, optimal_rules: tuple[str, ...]) -> None:
        self.optimal_conditions, self.optimal_actions = _rule_arrays(optimal_rules, self.bits)

    @inline
    def count_optimal(self) -> int:
        count = 0
        for i in range(len(self.optimal_actions)):
            count += self.find(self.optimal_conditions[i], self.optimal_actions[i]) != NOWHERE
        return count


@inline
def swap_symbols(one: Word, other: Word, positions: int) -> None:
    care, value = (one.care ^ other.care) & positions, (one.value ^ other.value) & positions
    one.care ^= care
    other.care ^= care
    one.value ^= value
    other.value ^= value


def from_text(texts: Sequence[str], bits: int) -> Any:
    symbols = np.frombuffer("".join(texts).encode(), np.uint8).reshape(len(texts), bits)
    conditions = np.zeros((len(texts), words_for(bits)), dtype_of(Word))
    conditions["care"], conditions["value"] = pack(symbols != ord("#")), pack(symbols == ord("1"))
    return conditions


@lru_cache(16)
def _rule_arrays(rules: tuple[str, ...], bits: int) -> tuple[Any, Any]:
    actions = np.array([rule[bits + 1 :] for rule in rules], np.int64)
    return from_text([rule[:bits] for rule in rules], bits), actions
