"""Lists of rules, by the numbers of the slots that hold them."""

from typing import Any

from lcscore.compiler import Array, Struct, inline, prefetch
from lcscore.compiler.lanes import LANES
from lcscore.compiler.vectors import block_of, store_block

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
    def pad(self, spare_slot: int) -> None:
        """Write a spare rule's slot past the end, so that the list divides into whole groups."""
        store_block(self.slots, self.size, block_of(spare_slot))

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


class ActionSet(SlotList):
    """The rules that advocated an action, kept until their payoff is known."""

    niche: int  # the row of `conditions.niches` that holds its input
    input_values: Array[float]  # the same input as numbers, if the learner reads those
    action: int
    births: int  # of rules, until it was formed. A later rule in one of its slots is no member
    reward: float
    # Sums over its rules, which the update leaves for the GA.
    copies: float
    total_fitness: float
    total_last_ga: float
    scratch: Array[float]  # a number for each rule

    def __init__(self, capacity: int, niche: int, numbers: int) -> None:
        super().__init__(capacity)
        self.niche = niche
        self.allocate(scratch=capacity + LANES, input_values=numbers)
