"""A rule table that finds the rules matching an input without a scan.

For each pair of input positions and each of its four values, a bitset holds the rules that
reject it. The match set is what one such row per pair leaves over. Rows are stored a block of
512 slots at a time, so that a block's result builds up in vector registers.
"""

from lcscore.native.compiler import inline
from lcscore.native.instructions import count_bits, drop_lowest_bit, lowest_bit, shift_right
from lcscore.native.structs import Array, Struct, zeros
from lcscore.native.vectors import BLOCK_WORDS, any_bit, invert, load_block, store_block
from lcscore.rules.conditions import Bits, Condition, Word
from lcscore.rules.table import RuleTable

BLOCK_SLOTS = 64 * BLOCK_WORDS
EVEN = 0x5555555555555555
ANY_ACTION = -1


class SlotList(Struct):
    slots: Array[int]
    size: int

    def __init__(self, capacity: int) -> None:
        self.slots = zeros(capacity + 4)  # `collect` writes four at a time

    @inline
    def copy_from(self, other: "SlotList") -> None:
        self.size = other.size
        for i in range(other.size):
            self.slots[i] = other.slots[i]

    @inline
    def drop(self, slot: int) -> None:
        kept = 0
        for i in range(self.size):
            self.slots[kept] = self.slots[i]
            kept += self.slots[i] != slot
        self.size = kept


@inline
def rejected_values(word: Word, second_bits: int) -> int:
    """Bit 2g + b: whether pair g rejects first bit b, given the second bit (all 0 or all 1)."""
    by_second = shift_right((word.value ^ second_bits) & word.care, 1) & EVEN
    rejects_zero, rejects_one = word.value & EVEN, (word.care ^ word.value) & EVEN
    return rejects_zero | by_second | (rejects_one | by_second) << 1


class Rulebook(RuleTable):
    pairs: int
    indexed_actions: int
    # A block's rows: slots in use; slots of each indexed action; then, for each value of a
    # pair's second bit, two rows per pair.
    blocks: Array[Array[int]]
    input_rows: Array[int]
    matching: Array[int]  # the last match set, as a bitset

    def __init__(self, bits: int, capacity: int, indexed_actions: int = 0) -> None:
        super().__init__(bits, capacity)
        self.pairs, self.indexed_actions = (bits + 1) // 2, indexed_actions
        blocks = -(-capacity // BLOCK_SLOTS)
        self.blocks = zeros(blocks, (1 + indexed_actions + 4 * self.pairs) * BLOCK_WORDS)
        self.input_rows = zeros(self.pairs)
        self.matching = zeros(blocks * BLOCK_WORDS)

    @inline
    def add(self, slot: int, condition: Condition, action: int) -> None:
        """Put a rule into a free slot. Only the rows where it differs from the last one change."""
        block, old = self.blocks[slot >> 9], self.conditions[slot]
        column, bit = (slot >> 6) & 7, 1 << (slot & 63)
        for w in range(len(condition)):
            for second in range(2):
                first_row = 1 + self.indexed_actions + 2 * self.pairs * second + 64 * w
                changed = rejected_values(old[w], -second) ^ rejected_values(condition[w], -second)
                while changed:
                    block[(first_row + lowest_bit(changed)) * BLOCK_WORDS + column] ^= bit
                    changed = drop_lowest_bit(changed)
        self.link(slot, condition, action)
        self.toggle_membership(slot)

    @inline
    def remove(self, slot: int) -> None:
        self.toggle_membership(slot)
        self.unlink(slot)

    @inline
    def toggle_membership(self, slot: int) -> None:
        block, column, bit = self.blocks[slot >> 9], (slot >> 6) & 7, 1 << (slot & 63)
        block[column] ^= bit
        if self.indexed_actions:
            block[(1 + self.entries[slot].action) * BLOCK_WORDS + column] ^= bit

    @inline
    def match(self, input: Bits, keep_earlier: bool) -> None:
        """Set `matching` to the rules that match, with `keep_earlier` beside those it holds."""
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

    @inline
    def is_advocated(self, action: int) -> bool:
        """Whether a rule of the last match set has this (indexed) action."""
        for b in range((self.top + BLOCK_SLOTS - 1) >> 9):
            advocates = load_block(self.blocks[b], (1 + action) * BLOCK_WORDS)
            if any_bit(advocates & load_block(self.matching, b * BLOCK_WORDS)):
                return True
        return False

    @inline
    def collect(self, action: int, found: SlotList) -> None:
        """List the last match set's rules with an indexed action, or with ANY_ACTION."""
        slots, size, row = found.slots, 0, (1 + action) * BLOCK_WORDS
        words = (self.top + 63) >> 6
        for first in range(0, words, BLOCK_WORDS):
            block, matching = self.blocks[first >> 3], self.matching
            for w in range(first, min(first + BLOCK_WORDS, words)):
                word = matching[w] & block[row - first + w]
                end = size + count_bits(word)
                # Writing four, however many there are, spares a branch that cannot be guessed.
                while True:
                    for i in range(4):
                        slots[size + i] = 64 * w + lowest_bit(word)
                        word = drop_lowest_bit(word)
                    size += 4
                    if size >= end:
                        break
                size = end
        found.size = size
