"""Rules in numbered slots, found by their content through a hash table."""

from lcscore.native.compiler import inline
from lcscore.native.instructions import multiply_high, shift_right, wrapping_multiply
from lcscore.native.random import MIX_1, MIX_2
from lcscore.native.structs import Array, Struct, zeros
from lcscore.rules.conditions import Condition, copy_condition, same, words_for

NOWHERE = -1


class Entry(Struct):
    action: int
    bucket: int
    next: int  # the next slot of the bucket's chain, plus one, so that zero ends it


class RuleTable(Struct):
    bits: int
    conditions: Array[Condition]
    entries: Array[Entry]
    buckets: Array[int]  # each chain's first slot, plus one
    top: int  # no slot from here on is in use

    def __init__(self, bits: int, capacity: int) -> None:
        self.bits = bits
        self.conditions = zeros(capacity, words_for(bits))
        self.entries = zeros(capacity)
        self.buckets = zeros(2 * capacity)

    @inline
    def bucket_of(self, condition: Condition, action: int) -> int:
        mixed = action
        for w in range(len(condition)):
            mixed = wrapping_multiply(wrapping_multiply(mixed, MIX_2) ^ condition[w].care, MIX_1)
            mixed = wrapping_multiply(mixed ^ shift_right(mixed, 32) ^ condition[w].value, MIX_2)
        return multiply_high(mixed, len(self.buckets))

    @inline
    def find(self, condition: Condition, action: int) -> int:
        """The slot of such a rule, or NOWHERE."""
        slot = self.buckets[self.bucket_of(condition, action)] - 1
        while slot != NOWHERE:
            if same(self.conditions[slot], condition) & (self.entries[slot].action == action):
                break
            slot = self.entries[slot].next - 1
        return slot

    @inline
    def link(self, slot: int, condition: Condition, action: int) -> None:
        entry = self.entries[slot]
        entry.action = action
        entry.bucket = self.bucket_of(condition, action)
        entry.next = self.buckets[entry.bucket]
        self.buckets[entry.bucket] = slot + 1
        copy_condition(self.conditions[slot], condition)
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
