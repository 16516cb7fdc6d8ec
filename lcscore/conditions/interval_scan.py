"""Finds the interval conditions that match an input by reading them all, 32 to an instruction.

That is quickest for few rules or few attributes. Each word of slots has a row of `bounds`: for one
attribute after another, the 64 lower and then the 64 upper bounds, in 16 bits each.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from lcscore.compiler import BLOCK_WORDS, Array, Struct, inline
from lcscore.compiler.shorts import SHORTS_PER_WORD, misses, short_signs, store_short
from lcscore.compiler.vectors import block_of, load_block
from lcscore.conditions.base import ANY_ACTION
from lcscore.interface.spaces import MISSING

if TYPE_CHECKING:
    from lcscore.conditions.intervals import Intervals

BOUND_WORDS = 64 // SHORTS_PER_WORD


class IntervalScan(Struct):
    bounds: Array[Array[int]]

    def __init__(self, attributes: int, capacity: int) -> None:
        self.allocate(bounds=(-(-capacity // 64), 2 * BOUND_WORDS * attributes))

    @inline
    def add(self, conditions: "Intervals", slot: int, condition: Array[int]) -> None:
        row = self.bounds[slot >> 6]
        for attribute in range(conditions.attributes):
            low, high = conditions.bounds_of(condition, attribute)
            store_short(row, 128 * attribute + (slot & 63), low)
            store_short(row, 128 * attribute + (slot & 63) + 64, high)

    @inline
    def match(self, conditions: "Intervals", input: Array[int]) -> None:
        for w in range(len(conditions.matching)):
            conditions.matching[w] = 0
        for w in range((conditions.top + 63) >> 6):
            row = self.bounds[w]
            first_half = second_half = block_of(0)
            for attribute in range(conditions.attributes):
                level, start = input[attribute], 2 * BOUND_WORDS * attribute
                if level != MISSING:
                    first_half = first_half | _rejecting(row, start, level)
                    second_half = second_half | _rejecting(row, start + BLOCK_WORDS, level)
            rejected = short_signs(first_half) | short_signs(second_half) << 32
            conditions.matching[w] = conditions.slots_with(ANY_ACTION)[w] & ~rejected

    def bounds_in(self, slots: Any, attributes: int) -> Any:
        """The lower bounds and the upper bounds, each by slot and attribute."""
        rows = np.asarray(self.bounds).view(np.int16).reshape(-1, attributes, 2, 64)
        return np.moveaxis(rows[slots >> 6, :, :, slots & 63], 2, 0)


@inline
def _rejecting(row: Array[int], start: int, level: int) -> Any:
    return misses(level, level, load_block(row, start), load_block(row, start + BOUND_WORDS))
