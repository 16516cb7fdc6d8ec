"""Lists of rules, by the numbers of the slots that hold them."""

from typing import Any

from lcscore.native.compiler import inline
from lcscore.native.items import prefetch
from lcscore.native.lanes import LANES
from lcscore.native.structs import Array, Struct

NOWHERE = -1
LOOKAHEAD = 64  # rules: to handle that many takes about as long as a fetch from memory


class SlotList(Struct):
    slots: Array[int]
    size: int

    def __init__(self, capacity: int) -> None:
        self.allocate(slots=capacity + LANES)  # some writers fill whole lanes

    @inline
    def append(self, slot: int) -> None:
        self.slots[self.size] = slot
        self.size += 1

    @inline
    def fetch_ahead(self, items: Array[Any], position: int, count: int) -> None:
        """A large population does not fit the CPU's cache, so ask early for what comes later."""
        if position + LOOKAHEAD + count <= self.size:
            self.fetch(items, position + LOOKAHEAD, count)

    @inline
    def fetch(self, items: Array[Any], position: int, count: int) -> None:
        for i in range(count):
            prefetch(items, self.slots[position + i])

    @inline
    def copy_from(self, other: "SlotList") -> None:
        self.size = other.size
        for i in range(other.size):
            self.slots[i] = other.slots[i]

    @inline
    def count_up_to(self, slot: int) -> int:
        """In a list that is in the order of its slots, the position of the next one."""
        count = 0
        for i in range(self.size):
            count += self.slots[i] <= slot
        return count

    @inline
    def drop(self, slot: int) -> None:
        kept = 0
        for i in range(self.size):
            self.slots[kept] = self.slots[i]
            kept += self.slots[i] != slot
        self.size = kept
