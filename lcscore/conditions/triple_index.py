"""Finds the ternary conditions that match an input, without a scan.

For each triple of input positions and each of its eight values, a bitset holds the rules that
reject it. The match set is what one such row per triple leaves over. Larger groups would leave
fewer rows to read, but more to change for each new rule.

Rows are stored a block of 512 slots at a time, so that a block's result builds up in registers.
"""

from typing import Any

import numpy as np

from lcscore.compiler import BLOCK_WORDS, Array, Struct, inline
from lcscore.compiler.instructions import drop_lowest_bit, lowest_bit, shift_right
from lcscore.compiler.vectors import block_of, invert, load_block, store_block, word_numbers
from lcscore.conditions.base import ANY_ACTION, BLOCK_SLOTS, Conditions
from lcscore.conditions.bits import Bits
from lcscore.interface.spaces import words_for

WORD_TRIPLES = 22  # the last has a single position
# At 8 × care + value: a bit for each value of the input that such a triple rejects.
REJECTED_VALUES = np.array(
    [sum(1 << shown for shown in range(8) if (shown ^ i) & (i >> 3)) for i in range(64)], np.int64
)
REJECTED_VALUES.flags.writeable = False


class Word(Struct):
    care: int  # the positions that are not #
    value: int  # their bits; zero under a #


Condition = Array[Word]


class TripleIndex(Conditions):
    """Row 8t + v is for value v of triple t."""

    of: Array[Condition]
    blocks: Array[Array[int]]
    triples: int
    rejected_values: Array[int]
    input_rows: Array[int]  # where the row of each triple's value starts in a block

    def __init__(self, bits: int, capacity: int, drafts: int, indexed_actions: int) -> None:
        super().__init__(capacity, indexed_actions)
        self.triples = WORD_TRIPLES * (bits // 64) + (bits % 64 + 2) // 3
        self.rejected_values = REJECTED_VALUES
        self.allocate(
            of=(capacity + drafts, words_for(bits)),
            blocks=(-(-capacity // BLOCK_SLOTS), 8 * self.triples * BLOCK_WORDS),
            input_rows=self.triples + BLOCK_WORDS,
        )

    @inline
    def triples_of_word(self, w: int) -> int:
        return min(WORD_TRIPLES, self.triples - WORD_TRIPLES * w)

    @inline
    def rejecting_rows(self, word: Word, first: int) -> int:
        """A bit for each of the 64 rows of eight triples of the word, from its `first` on."""
        care, value, rows = shift_right(word.care, 3 * first), word.value >> 3 * first, 0
        for i in range(8):
            rows |= self.rejected_values[(care >> 3 * i & 7) << 3 | value >> 3 * i & 7] << 8 * i
        return rows

    @inline
    def index(self, slot: int, condition: Condition) -> None:
        """Only the rows where the condition differs from the slot's last one change."""
        block, column, bit = self.blocks[slot >> 9], (slot >> 6) & 7, 1 << (slot & 63)
        for w in range(len(condition)):
            old, new = self.of[slot][w], condition[w]
            for first in range(0, self.triples_of_word(w), 8):
                changed = self.rejecting_rows(old, first) ^ self.rejecting_rows(new, first)
                while changed:
                    row = 8 * (WORD_TRIPLES * w + first) + lowest_bit(changed)
                    block[row * BLOCK_WORDS + column] ^= bit
                    changed = drop_lowest_bit(changed)

    @inline
    def match_indexed(self, input: Bits, keep_earlier: bool) -> None:
        """Two blocks at a time, which share the work of looking up each row."""
        self.choose_rows(input)
        rows, blocks, count = self.input_rows, self.blocks, (self.top + BLOCK_SLOTS - 1) >> 9
        for b in range(0, count - 1, 2):
            rejected = next_rejected = block_of(0)
            for triple in range(self.triples):
                rejected = rejected | load_block(blocks[b], rows[triple])
                next_rejected = next_rejected | load_block(blocks[b + 1], rows[triple])
            self.match_the_rest(b, rejected, keep_earlier)
            self.match_the_rest(b + 1, next_rejected, keep_earlier)
        if count & 1:
            rejected = block_of(0)
            for triple in range(self.triples):
                rejected = rejected | load_block(blocks[count - 1], rows[triple])
            self.match_the_rest(count - 1, rejected, keep_earlier)

    @inline
    def match_the_rest(self, block: int, rejected: Any, keep_earlier: bool) -> None:
        w = block * BLOCK_WORDS
        found = load_block(self.slots_with(ANY_ACTION), w) & invert(rejected)
        if keep_earlier:
            found = found | load_block(self.matching, w)
        store_block(self.matching, w, found)

    @inline
    def choose_rows(self, input: Bits) -> None:
        """For eight triples at a time."""
        lanes = word_numbers()
        for w in range(len(input)):
            for first in range(0, self.triples_of_word(w), 8):
                bits, triple = input[w] >> 3 * first & 0xFFFFFF, WORD_TRIPLES * w + first
                values = block_of(bits) >> (lanes + lanes + lanes) & block_of(7)
                rows = (block_of(triple) + lanes) << block_of(3) | values
                store_block(self.input_rows, triple, rows << block_of(3))
