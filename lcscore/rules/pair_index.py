"""Finds the ternary conditions that match an input, without a scan.

For each pair of input positions and each of its four values, a bitset holds the rules that
reject it. The match set is what one such row per pair leaves over. Rows are stored a block of
512 slots at a time, so that a block's result builds up in vector registers.
"""

from lcscore.native.compiler import inline
from lcscore.native.instructions import drop_lowest_bit, lowest_bit, shift_right
from lcscore.native.structs import Array, Struct
from lcscore.native.vectors import BLOCK_WORDS, invert, load_block, store_block
from lcscore.rules.bits import Bits
from lcscore.rules.conditions import BLOCK_SLOTS, Conditions
from lcscore.spaces import words_for

EVEN = 0x5555555555555555


class Word(Struct):
    care: int  # the positions that are not #
    value: int  # their bits; zero under a #


Condition = Array[Word]


@inline
def rejected_values(word: Word, second_bits: int) -> int:
    """Bit 2g + b: whether pair g rejects first bit b, given the second bit (all 0 or all 1)."""
    by_second = shift_right((word.value ^ second_bits) & word.care, 1) & EVEN
    rejects_zero, rejects_one = word.value & EVEN, (word.care ^ word.value) & EVEN
    return rejects_zero | by_second | (rejects_one | by_second) << 1


class PairIndex(Conditions):
    """Its rows in a block: for each value of a pair's second bit, two rows per pair."""

    of: Array[Condition]
    pairs: int
    input_rows: Array[int]

    def __init__(self, bits: int, capacity: int, drafts: int, indexed_actions: int) -> None:
        self.pairs = (bits + 1) // 2
        super().__init__(capacity, indexed_actions, own_rows=4 * self.pairs)
        self.allocate(of=(capacity + drafts, words_for(bits)), input_rows=self.pairs)

    @inline
    def index(self, slot: int, condition: Condition) -> None:
        """Only the rows where the condition differs from the slot's last one change."""
        block, old = self.blocks[slot >> 9], self.of[slot]
        column, bit = (slot >> 6) & 7, 1 << (slot & 63)
        for w in range(len(condition)):
            for second in range(2):
                first_row = 1 + self.indexed_actions + 2 * self.pairs * second + 64 * w
                changed = rejected_values(old[w], -second) ^ rejected_values(condition[w], -second)
                while changed:
                    block[(first_row + lowest_bit(changed)) * BLOCK_WORDS + column] ^= bit
                    changed = drop_lowest_bit(changed)

    @inline
    def match_indexed(self, input: Bits, keep_earlier: bool) -> None:
        rows, pairs, first_row = self.input_rows, self.pairs, 1 + self.indexed_actions
        for pair in range(pairs):
            value = input[pair >> 5] >> (2 * pair & 63)
            rows[pair] = (first_row + pairs * (value & 2) + 2 * pair + (value & 1)) * BLOCK_WORDS
        for b in range((self.top + BLOCK_SLOTS - 1) >> 9):
            block = self.blocks[b]
            rejected = load_block(block, rows[0])
            for pair in range(1, pairs):
                rejected = rejected | load_block(block, rows[pair])
            found = load_block(block, 0) & invert(rejected)
            if keep_earlier:
                found = found | load_block(self.matching, b * BLOCK_WORDS)
            store_block(self.matching, b * BLOCK_WORDS, found)
