"""Finds the interval conditions that match an input, without a scan.

Each attribute's levels are cut into a few ranges. For each range, a bitset holds the rules that
reject all of it, and the candidates are what one such row per attribute leaves over. Where every
range is a single level, as for labels and small counts, they are the match set. Otherwise each
candidate's bounds are then read. So the ranges decide only how long a match takes.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from lcscore.compiler import BLOCK_WORDS, Array, Struct, inline, kernel, long_loop
from lcscore.compiler.bit_lists import list_bits
from lcscore.compiler.instructions import drop_lowest_bit, lowest_bit, select
from lcscore.compiler.shorts import (
    BLOCK_SHORTS,
    load_short,
    misses,
    nonzero_shorts,
    short_signs,
    store_short,
    subtract_shorts,
)
from lcscore.compiler.vectors import block_of, invert, load_block, store_block
from lcscore.conditions.base import ANY_ACTION, BLOCK_SLOTS
from lcscore.interface.spaces import LEVELS, MISSING, RealVectors
from lcscore.population.slots import SlotList

if TYPE_CHECKING:
    from lcscore.conditions.intervals import Intervals

WIDE_RANGES = 16  # more would leave fewer candidates, but more bits to change for each new rule
ROWS_AT_ONCE = 4
FEW_WORDS = 128  # of margins; up to here, it does not pay to skip the wildcards
NO_ROW = 0  # it stays empty
EVEN_BITS = 0x55555555
BEYOND_ANY_BOUND = 2 * LEVELS


class Ranges(Struct):
    """Of one attribute. Each word has a bit for each range."""

    first_row: int
    in_use: int
    single: int  # those of one level


class IntervalIndex(Struct):
    ranges: Array[Ranges]
    ends: Array[Array[int]]  # by attribute, a block of its ranges' first levels and one of the last
    rejecting: Array[Array[int]]  # a bitset of slots for each range
    # By slot, two shorts for each attribute: how far its interval starts above 0, and how far it
    # ends below LEVELS. An input matches if none of its own margins is smaller.
    margins: Array[Array[int]]
    # By slot, a bit for each `stride` words of its margins: whether any of those is not zero.
    bounded: Array[int]
    stride: int
    # Room to work in.
    new_margins: Array[int]
    changed_rows: Array[int]
    input_rows: Array[int]
    passed: SlotList

    def __init__(self, inputs: RealVectors, capacity: int) -> None:
        words = BLOCK_WORDS * -(-2 * inputs.length // BLOCK_SHORTS)
        self.allocate(margins=(capacity, words), new_margins=words, bounded=capacity)
        self.stride = BLOCK_WORDS * -(-words // (64 * BLOCK_WORDS))
        self.allocate(input_rows=inputs.length + ROWS_AT_ONCE)
        self.passed = SlotList(capacity)
        numbers, labels = _ranges_of(np.arange(LEVELS + 1)), _ranges_of(np.arange(BLOCK_SHORTS))
        self._use([labels if is_label else numbers for is_label in inputs.categorical])

    def expect(self, levels: Sequence[np.ndarray]) -> None:
        self._use(list(map(_ranges_of, levels)))

    def _use(self, by_attribute: list[np.ndarray]) -> None:
        counts = np.array([each.shape[1] for each in by_attribute])
        in_use = np.arange(BLOCK_SHORTS) < counts[:, None]
        ends = np.zeros((len(counts), 2, BLOCK_SHORTS), np.int16)
        ends[:, 0][in_use], ends[:, 1][in_use] = np.hstack(by_attribute)
        # An odd number of cache lines, so that one slot's bits do not crowd into few of the sets.
        words = BLOCK_WORDS * (-(-len(self.margins) // BLOCK_SLOTS) | 1)
        rows = 1 + int(counts.sum())
        self.allocate(ranges=len(counts), ends=(len(counts), 2 * BLOCK_WORDS))
        self.allocate(rejecting=(rows, words), changed_rows=rows + BLOCK_WORDS)
        np.asarray(self.ends)[:] = ends.reshape(len(counts), -1).view(np.int64)
        ranges, bits = np.asarray(self.ranges), 1 << np.arange(BLOCK_SHORTS)
        ranges["first_row"], ranges["in_use"] = 1 + counts.cumsum() - counts, in_use @ bits
        ranges["single"] = (in_use & (ends[:, 0] == ends[:, 1])) @ bits

    @inline
    def ranges_missed(self, attribute: int, low: int, high: int) -> int:
        ends = self.ends[attribute]
        return short_signs(misses(low, high, load_block(ends, 0), load_block(ends, BLOCK_WORDS)))

    @kernel
    def add(self, conditions: "Intervals", slot: int, condition: Array[int]) -> None:
        """Only the attributes in which the condition differs from the slot's last one change."""
        old, new = self.margins[slot], self.new_margins
        _margins_of_condition(conditions, condition, new)
        rows, count, self.bounded[slot] = self.changed_rows, 0, 0
        for first in range(0, len(new), BLOCK_WORDS):
            changed = nonzero_shorts(load_block(old, first) ^ load_block(new, first))
            changed = (changed | changed >> 1) & EVEN_BITS
            while changed:
                attribute = 2 * first + (lowest_bit(changed) >> 1)
                ranges = self.ranges[attribute]
                flips = self.rejected_by(old, attribute) ^ self.rejected_by(new, attribute)
                count = list_bits(rows, count, flips & ranges.in_use, ranges.first_row)
                changed = drop_lowest_bit(changed)
            store_block(old, first, load_block(new, first))
            has_bounds = nonzero_shorts(load_block(new, first)) != 0
            self.bounded[slot] |= has_bounds << (first // self.stride)
        for i in range(count):
            self.rejecting[rows[i]][slot >> 6] ^= 1 << (slot & 63)

    @inline
    def rejected_by(self, margins: Array[int], attribute: int) -> int:
        low, gap = load_short(margins, 2 * attribute), load_short(margins, 2 * attribute + 1)
        return self.ranges_missed(attribute, low, LEVELS - gap)

    @kernel
    def match(self, conditions: "Intervals", input: Array[int]) -> None:
        is_exact = self.choose_rows(input)
        matching, in_use = conditions.matching, conditions.slots_with(ANY_ACTION)
        for w in range(0, len(matching), BLOCK_WORDS):
            store_block(matching, w, load_block(in_use, w))
        rows, chosen = self.rejecting, self.input_rows
        for i in range(0, conditions.attributes, ROWS_AT_ONCE):
            for w in range(0, (conditions.top + 63) >> 6, BLOCK_WORDS):
                rejected = block_of(0)
                for j in range(ROWS_AT_ONCE):
                    rejected = rejected | load_block(rows[chosen[i + j]], w)
                store_block(matching, w, load_block(matching, w) & invert(rejected))
        if not is_exact:
            self.check_candidates(conditions, input)

    @inline
    def choose_rows(self, input: Array[int]) -> bool:
        """Whether those rows hold every rule that rejects the input."""
        is_exact = True
        for attribute in range(len(self.ranges)):
            level, ranges = input[attribute], self.ranges[attribute]
            holding = ranges.in_use & ~self.ranges_missed(attribute, level, level)
            row = ranges.first_row + lowest_bit(holding)
            self.input_rows[attribute] = select(holding != 0, row, NO_ROW)
            is_exact &= (holding & ranges.single != 0) | (level == MISSING)
        return is_exact

    @inline
    def check_candidates(self, conditions: "Intervals", input: Array[int]) -> None:
        shown, passed = self.new_margins, self.passed
        _margins_of_input(input, shown)
        conditions.collect(ANY_ACTION, passed, self.margins)
        for i in range(passed.size):
            slot = passed.slots[i]
            conditions.matching[slot >> 6] ^= self.rejects(slot, shown) << (slot & 63)

    @inline
    def rejects(self, slot: int, shown: Array[int]) -> bool:
        margins, end = self.margins[slot], len(shown)
        if end <= FEW_WORDS:
            return _exceeds(margins, shown, 0, end)
        rejects, bounded = False, self.bounded[slot]
        while bounded:
            first = self.stride * lowest_bit(bounded)
            rejects |= _exceeds(margins, shown, first, min(first + self.stride, end))
            bounded = drop_lowest_bit(bounded)
        return rejects

    def bounds_in(self, slots: Any, attributes: int) -> Any:
        """The lower bounds and the upper bounds, each by slot and attribute."""
        margins = np.asarray(self.margins)[slots].view(np.int16)[:, : 2 * attributes]
        return margins[:, ::2], LEVELS - margins[:, 1::2]


@inline
def _exceeds(margins: Array[int], shown: Array[int], first: int, end: int) -> bool:
    room = block_of(0)
    for w in range(first, end, BLOCK_WORDS):
        room = room | subtract_shorts(load_block(shown, w), load_block(margins, w))
    return short_signs(room) != 0


@long_loop
def _margins_of_condition(conditions: "Intervals", genes: Array[int], margins: Array[int]) -> None:
    for attribute in range(conditions.attributes):
        low, high = conditions.bounds_of(genes, attribute)
        store_short(margins, 2 * attribute, low)
        store_short(margins, 2 * attribute + 1, LEVELS - high)


@long_loop
def _margins_of_input(input: Array[int], margins: Array[int]) -> None:
    for attribute in range(len(input)):
        level = input[attribute]
        store_short(margins, 2 * attribute, select(level == MISSING, BEYOND_ANY_BOUND, level))
        store_short(margins, 2 * attribute + 1, LEVELS - level)


def _ranges_of(levels: np.ndarray) -> np.ndarray:
    """The first and the last level of each range, for these distinct levels in order."""
    if len(levels) <= BLOCK_SHORTS:
        return np.array([levels, levels])
    steps = np.linspace(levels[0], levels[-1], WIDE_RANGES, endpoint=False)
    starts = np.unique(levels.searchsorted(steps))
    return np.array([levels[starts], levels[np.append(starts[1:], 0) - 1]])
