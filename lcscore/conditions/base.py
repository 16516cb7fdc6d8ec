"""The conditions of a population, of whatever kind, and the match sets that they give."""

from collections.abc import Sequence
from typing import Any, ClassVar

from lcscore.compiler import Array, Random, inline, is_users, kernel
from lcscore.compiler.bit_lists import list_bits, list_few_bits
from lcscore.compiler.instructions import drop_lowest_bit, highest_bit, lowest_bit
from lcscore.compiler.items import is_guarded_row, prefetch
from lcscore.compiler.vectors import BLOCK_WORDS, load_block, nonzero_words
from lcscore.conditions.bits import bit_at
from lcscore.conditions.hash_table import RuleTable
from lcscore.population.slots import SlotList

FEW_WORDS = 40  # up to here, it does not pay to skip those without a match
BLOCK_SLOTS = 64 * BLOCK_WORDS
ANY_ACTION = -1
CHANGED_IN_PLACE = "this changes a rule that is in the population: change a child instead"


@inline
def words_that_overlap(one: Array[int], other: Array[int], first: int, end: int) -> int:
    """A bit for each of up to 64 words: whether the two bitsets have a slot in common there."""
    found = 0
    for w in range(first, end, BLOCK_WORDS):
        found |= nonzero_words(load_block(one, w) & load_block(other, w)) << (w - first)
    return found


class Conditions(RuleTable):
    """A kind of conditions is built as `Ternary` is, and has these fields:

    of      the condition in each slot, the drafts' included
    input   what the problem shows now
    niches  two earlier inputs, for which action sets are waiting

    and, besides what `RuleTable` asks for, these kernels:

    matches(condition, input)                       match_indexed(input, keep_earlier)
    cover(condition, input, p_wildcard, random)     index(slot, condition)
    includes(general, specific)                     specificity(condition)
    swap(first, second, start, stop)                cross_uniformly(first, second, random)
    mutate_freely(condition, mutator)               mutate_in_niche(condition, input, mutator)
    write_input(position, value)                    note_distances(input, distances)
    match_centre(condition)

    Python's `as_text(slots)` gives one ASCII string for each of these slots.
    """

    has_own_match: ClassVar[bool] = False  # a variant's `matches` must be asked of every rule
    is_slow_to_compare: ClassVar[bool] = False  # slower than a branch that the CPU guesses wrong

    attributes: int  # of an input
    genes: int  # crossover cuts between them
    indexed_actions: int
    # Bitsets of slots, each of whole blocks.
    having: Array[Array[int]]  # the slots in use, and then those of each indexed action
    matching: Array[int]  # the last match set

    def __init_subclass__(cls) -> None:
        if "matches" in vars(cls) and is_users(cls):
            cls.has_own_match = True

    def __init__(self, capacity: int, indexed_actions: int) -> None:
        super().__init__(capacity)
        self.indexed_actions, words = indexed_actions, BLOCK_WORDS * -(-capacity // BLOCK_SLOTS)
        self.allocate(having=(1 + indexed_actions, words), matching=words)

    def expect(self, levels: Sequence[Any]) -> None:
        """Before any rule is added: each attribute's usual levels, in order. It only saves time."""

    def watch_for(self, optimal_rules: tuple[str, ...]) -> None:
        """Name the rules that `count_optimal` looks for, as `condition:action` texts."""

    @inline
    def count_optimal(self) -> int:
        return 0

    @inline
    def specificity_in(self: Any, slot: int) -> float:
        return self.specificity(self.of[slot])  # type: ignore[no-any-return]

    @inline
    def add(self: Any, slot: int, condition: Any, action: int) -> None:
        """Put a rule into a free slot."""
        self.index(slot, condition)
        self.link(slot, condition, action)
        self.toggle_membership(slot)

    @inline
    def check_is_draft(self: Any, condition: Any) -> None:
        """Before a change. The indices would go on matching a stored rule by its old condition."""
        if is_guarded_row(self.of, len(self.entries), condition):
            raise ValueError(CHANGED_IN_PLACE)

    @inline
    def remove(self, slot: int) -> None:
        self.toggle_membership(slot)
        self.unlink(slot)

    @inline
    def toggle_membership(self, slot: int) -> None:
        word, bit = slot >> 6, 1 << (slot & 63)
        self.slots_with(ANY_ACTION)[word] ^= bit
        if self.indexed_actions:
            self.slots_with(self.entries[slot].action)[word] ^= bit

    @inline
    def slots_with(self, action: int) -> Array[int]:
        return self.having[1 + action]

    @inline
    def is_in_use(self, slot: int) -> bool:
        return bit_at(self.slots_with(ANY_ACTION), slot) == 1

    @inline
    def match(self: Any, input: Any, keep_earlier: bool) -> None:
        """Set `matching` to the rules that match, with `keep_earlier` beside those it holds."""
        if self.has_own_match:
            self.match_each(input, keep_earlier)
        else:
            self.match_indexed(input, keep_earlier)

    @kernel
    def match_each(self: Any, input: Any, keep_earlier: bool) -> None:
        for w in range(len(self.matching)):
            self.matching[w] *= keep_earlier
        for slot in range(self.top):
            if self.is_in_use(slot) and self.matches(self.of[slot], input):
                self.matching[slot >> 6] |= 1 << (slot & 63)

    @inline
    def is_advocated(self, action: int) -> bool:
        """Whether a rule of the last match set has this (indexed) action."""
        advocates, w = self.slots_with(action), 0
        while 64 * w < self.top:
            if nonzero_words(load_block(advocates, w) & load_block(self.matching, w)):
                return True
            w += BLOCK_WORDS
        return False

    @inline
    def collect(self, action: int, found: SlotList, rules: Array[Any]) -> None:
        """List the last match set's rules with an indexed action, or with ANY_ACTION."""
        chosen, words = self.slots_with(action), (self.top + 63) >> 6
        if words > FEW_WORDS and found.size <= 2 * words:  # it will be much like the last list
            found.size = self.list_sparse(chosen, words, found.slots, rules)
            return
        size = 0
        for w in range(words):
            size = list_bits(found.slots, size, self.matching[w] & chosen[w], 64 * w)
        found.size = size

    @kernel
    def list_all(self, found: SlotList) -> None:
        in_use, size = self.slots_with(ANY_ACTION), 0
        for w in range((self.top + 63) >> 6):
            size = list_bits(found.slots, size, in_use[w], 64 * w)
        found.size = size

    @inline
    def list_sparse(
        self, chosen: Array[int], words: int, slots: Array[int], rules: Array[Any]
    ) -> int:
        """Skips the words without a match. The CPU fetches most of the listed `rules` meanwhile."""
        matching, size = self.matching, 0
        for first in range(0, words, 64):
            shared = words_that_overlap(matching, chosen, first, min(first + 64, words))
            while shared:
                w = first + lowest_bit(shared)
                word = matching[w] & chosen[w]
                prefetch(rules, 64 * w + lowest_bit(word))
                prefetch(rules, 64 * w + highest_bit(word))
                size = list_few_bits(slots, size, word, 64 * w)
                shared = drop_lowest_bit(shared)
        return size

    @inline
    def cross_at_one_point(self: Any, first: Any, second: Any, random: Random) -> None:
        """The last point lies between condition and action, and so swaps nothing."""
        self.swap(first, second, 1 + random.below(self.genes), self.genes)

    @inline
    def cross_at_two_points(self: Any, first: Any, second: Any, random: Random) -> None:
        one, other = random.below(self.genes + 1), random.below(self.genes + 1)
        self.swap(first, second, min(one, other), max(one, other))
