"""Rules in numbered slots, found by their content through a hash table with chains.

A link of a chain is a word. Its low half is the next slot, and its high half has the mark of
every rule from there on: one bit, which the rule's digest picks. So nearly every search for a rule
that is absent ends at the first link. The CPU expects that, and goes on while the link is fetched.
"""

from typing import Any

from lcscore.compiler import Array, Struct, inline, prefetch
from lcscore.compiler.instructions import multiply_high, select
from lcscore.population.slots import NOWHERE

SLOT_BITS = 2**32 - 1
CHAINS_PER_SLOT = 2  # so that a rule that is present mostly heads its chain


class Entry(Struct):
    action: int
    before: int  # where in `links` the one is that leads to it


class RuleTable(Struct):
    """A subclass holds each slot's condition in `of`, and can `digest`, `copy` and compare them."""

    entries: Array[Entry]
    links: Array[int]  # the one after each slot, and then each chain's first. Zero ends a chain
    top: int  # no slot from here on is in use

    def __init__(self, capacity: int) -> None:
        self.allocate(entries=capacity, links=(1 + CHAINS_PER_SLOT) * capacity)

    @inline
    def chain_and_mark(self: Any, condition: Any, action: int) -> tuple[int, int]:
        digest, capacity = self.digest(condition, action), len(self.entries)
        chain = capacity + multiply_high(digest, CHAINS_PER_SLOT * capacity)
        return chain, 1 << (32 | (digest >> 32) & 31)

    @inline
    def find(self: Any, condition: Any, action: int) -> int:
        """The slot of such a rule, or NOWHERE."""
        at, mark = self.chain_and_mark(condition, action)
        while self.links[at] & mark:
            at = self.links[at] & SLOT_BITS
            if self.are_equal(self.of[at], condition) & (self.entries[at].action == action):
                return at
        return NOWHERE

    @inline
    def link(self: Any, slot: int, condition: Any, action: int) -> None:
        chain, mark = self.chain_and_mark(condition, action)
        first = self.links[chain]
        self.join(slot, first, slot)
        self.links[chain] = first & ~SLOT_BITS | mark | slot
        self.entries[slot].action, self.entries[slot].before = action, chain
        self.copy(self.of[slot], condition)
        self.top = max(self.top, slot + 1)

    @inline
    def unlink(self, slot: int) -> None:
        self.join(self.entries[slot].before, self.links[slot], slot)

    @inline
    def fetch_for_replacing(self, slot: int, condition: Any, action: int) -> None:
        prefetch(self.entries, slot)
        prefetch(self.links, slot)
        prefetch(self.links, self.chain_and_mark(condition, action)[0])

    @inline
    def is_as_linked(self: Any, slot: int) -> bool:
        """Whether its rule still belongs in the chain that it was given."""
        at, (chain, _) = slot, self.chain_and_mark(self.of[slot], self.entries[slot].action)
        while at < len(self.entries):
            at = self.entries[at].before
        return bool(at == chain)

    @inline
    def join(self, at: int, link: int, spare: int) -> None:
        """Where the link ends a chain, the `spare` slot's entry is written, to avoid a branch."""
        self.links[at] = link
        self.entries[select(link != 0, link & SLOT_BITS, spare)].before = at
