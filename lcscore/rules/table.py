"""Rules in numbered slots, found by their content through a hash table."""

from typing import Any

from lcscore.native.compiler import inline
from lcscore.native.instructions import multiply_high
from lcscore.native.structs import Array, Struct
from lcscore.rules.slots import NOWHERE


class Entry(Struct):
    action: int
    bucket: int
    next: int  # the next slot of the bucket's chain, plus one, so that zero ends it


class RuleTable(Struct):
    """A subclass holds each slot's condition in `of`, and can `digest`, `copy` and compare them."""

    entries: Array[Entry]
    buckets: Array[int]  # each chain's first slot, plus one
    top: int  # no slot from here on is in use

    def __init__(self, capacity: int) -> None:
        self.allocate(entries=capacity, buckets=2 * capacity)

    @inline
    def bucket_of(self: Any, condition: Any, action: int) -> int:
        return multiply_high(self.digest(condition, action), len(self.buckets))

    @inline
    def find(self: Any, condition: Any, action: int) -> int:
        """The slot of such a rule, or NOWHERE."""
        slot = self.buckets[self.bucket_of(condition, action)] - 1
        while slot != NOWHERE:
            if self.are_equal(self.of[slot], condition) & (self.entries[slot].action == action):
                break
            slot = self.entries[slot].next - 1
        return slot

    @inline
    def link(self: Any, slot: int, condition: Any, action: int) -> None:
        entry = self.entries[slot]
        entry.action = action
        entry.bucket = self.bucket_of(condition, action)
        entry.next = self.buckets[entry.bucket]
        self.buckets[entry.bucket] = slot + 1
        self.copy(self.of[slot], condition)
        self.top = max(self.top, slot + 1)

    @inline
    def unlink(self, slot: int) -> None:
        entry = self.entries[slot]
        first = self.buckets[entry.bucket] - 1
        if first == slot:
            self.buckets[entry.bucket] = entry.next
            return
        before = self.entries[first]
        while before.next != slot + 1:
            before = self.entries[before.next - 1]
        before.next = entry.next
