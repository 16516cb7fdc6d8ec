"""Finds the interval conditions that match an input, 32 rules to an instruction.

Each word of slots has a row of `bounds`: for one attribute after another, the 64 lower and then
the 64 upper bounds, in 16 bits each.
"""

from typing import Any

import numpy as np

from lcscore.compiler import BLOCK_WORDS, Array, inline
from lcscore.compiler.vectors import block_of, load_block, short_signs, shorts_outside, store_short
from lcscore.conditions.base import ANY_ACTION
from lcscore.conditions.genes import OnLevels
from lcscore.interface import Settings
from lcscore.interface.spaces import MISSING, RealVectors

SHORTS_PER_WORD = 4
BOUND_WORDS = 64 // SHORTS_PER_WORD


class IntervalIndex(OnLevels):
    """A subclass gives `bounds_of(condition, attribute)`."""

    bounds: Array[Array[int]]

    def __init__(
        self, inputs: RealVectors, capacity: int, drafts: int, actions: int, settings: Settings
    ) -> None:
        super().__init__(inputs, 2 * inputs.length, capacity, drafts, actions, settings)
        self.allocate(bounds=(-(-capacity // 64), 2 * BOUND_WORDS * inputs.length))

    @inline
    def index(self: Any, slot: int, condition: Any) -> None:
        row, word, short = self.bounds[slot >> 6], (slot & 63) >> 2, slot & 3
        for attribute in range(self.attributes):
            low, high = self.bounds_of(condition, attribute)
            store_short(row, word, short, low)
            store_short(row, word + BOUND_WORDS, short, high)
            word += 2 * BOUND_WORDS

    @inline
    def match_indexed(self, input: Array[int], keep_earlier: bool) -> None:
        for w in range(len(self.matching)):
            self.matching[w] *= keep_earlier
        for w in range((self.top + 63) >> 6):
            row = self.bounds[w]
            first_half = second_half = block_of(0)
            for attribute in range(self.attributes):
                level, start = input[attribute], 2 * BOUND_WORDS * attribute
                if level != MISSING:
                    first_half = first_half | rejecting(row, start, level)
                    second_half = second_half | rejecting(row, start + BLOCK_WORDS, level)
            rejected = short_signs(first_half) | short_signs(second_half) << 32
            self.matching[w] |= self.slots_with(ANY_ACTION)[w] & ~rejected

    def indexed_bounds(self, slots: Any) -> Any:
        """The lower bounds and the upper bounds, each by slot and attribute."""
        rows = np.asarray(self.bounds).view(np.int16).reshape(-1, self.attributes, 2, 64)
        return np.moveaxis(rows[slots >> 6, :, :, slots & 63], 2, 0)


@inline
def rejecting(row: Array[int], start: int, level: int) -> Any:
    return shorts_outside(level, load_block(row, start), load_block(row, start + BOUND_WORDS))
