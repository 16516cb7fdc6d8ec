"""Exact roulette selection among slots whose weights keep changing, without a scan.

The wheel holds an upper bound on each weight. It proposes a slot in proportion to its bound, and
accepts it with chance weight / bound, so the outcome is in proportion to the weight itself. Most
changes of a weight stay under the bound and cost one comparison.

Bounds are integers in an 8-way tree of running sums. Integer sums lose nothing when weights
differ by many orders of magnitude; when the unit no longer suits them, the wheel goes `stale`
and its owner rebuilds it.
"""

from lcscore.compiler import Array, Random, Struct, inline, kernel, select
from lcscore.compiler.vectors import BLOCK_WORDS, add_after

NODE_WORDS = BLOCK_WORDS
UNITS_PER_SLOT = 2.0**20  # in the mean, just after a rebuild
FEWEST_UNITS_PER_SLOT = 16
LARGEST_TOTAL = 2.0**61


class Bound(Struct):
    weight: float
    units: int  # the weight as a whole number for the tree, rounded up


@inline
def child_at(nodes: Array[int], node: int, point: int) -> int:
    """The last whose running sum is at most `point`. The CPU counts both halves at once."""
    lower, upper = 0, 4
    for i in range(1, 4):
        lower += nodes[node + i] <= point
        upper += nodes[node + 4 + i] <= point
    return select(nodes[node + 4] <= point, upper, lower)


class Wheel(Struct):
    slack: float  # how far above a weight its bound is set
    units: float  # per unit of weight; zero while stale
    total: int
    bounds: Array[Bound]
    # Level by level from the root; word i of a node is the sum of its children before i.
    nodes: Array[int]
    level_starts: Array[int]
    weights: Array[float]  # the owner's input to `rebuild`

    def __init__(self, capacity: int, slack: float) -> None:
        self.slack = slack
        self.allocate(bounds=capacity, weights=capacity)
        nodes_per_level = [-(-capacity // NODE_WORDS)]
        while nodes_per_level[0] > 1:
            nodes_per_level.insert(0, -(-nodes_per_level[0] // NODE_WORDS))
        self.allocate(nodes=NODE_WORDS * sum(nodes_per_level), level_starts=len(nodes_per_level))
        for level in range(len(nodes_per_level)):
            self.level_starts[level] = NODE_WORDS * sum(nodes_per_level[:level])

    @inline
    def is_stale(self, slots: int) -> bool:
        return self.units == 0.0 or self.total < FEWEST_UNITS_PER_SLOT * slots

    @kernel
    def rebuild(self, slots: int) -> None:
        """Start afresh from the first `slots` of `weights`, which must not all be zero."""
        total = 0.0
        for slot in range(slots):
            total += self.weights[slot]
        self.units = UNITS_PER_SLOT * slots / total
        for slot in range(len(self.bounds)):
            if self.bounds[slot].units:
                self.clear(slot)
        for slot in range(slots):
            if self.weights[slot] > 0.0:
                self.reset(slot, self.weights[slot])

    @inline
    def clear(self, slot: int) -> None:
        self.set_bound(slot, 0.0, 0)

    @inline
    def set_bound(self, slot: int, weight: float, units: int) -> None:
        bound = self.bounds[slot]
        change = units - bound.units
        bound.weight, bound.units = weight, units
        self.total += change
        nodes, starts = self.nodes, self.level_starts
        for level in range(len(starts) - 1, -1, -1):
            add_after(nodes, starts[level] + (slot & -NODE_WORDS), slot & (NODE_WORDS - 1), change)
            slot >>= 3

    @inline
    def reset(self, slot: int, weight: float) -> None:
        """Set a slot's bound just above its weight."""
        bound = weight * self.slack
        if bound * self.units + self.total < LARGEST_TOTAL:
            self.set_bound(slot, bound, int(bound * self.units) + 1)
        else:
            self.units = 0.0

    @inline
    def allow(self, slot: int, weight: float) -> None:
        """To be called whenever a weight may have grown."""
        if weight > self.bounds[slot].weight:
            self.reset(slot, weight)

    @inline
    def propose(self, random: Random) -> int:
        point, slot = random.below(self.total), 0
        nodes, starts = self.nodes, self.level_starts
        level = 0
        while level < len(starts) and nodes[starts[level] + 1] == self.total:
            level += 1  # all the weight is in the first child, as the population is small
        while level < len(starts):
            node = starts[level] + NODE_WORDS * slot
            child = child_at(nodes, node, point)
            point -= nodes[node + child]
            slot, level = NODE_WORDS * slot + child, level + 1
        return slot

    @inline
    def accepts(self, slot: int, weight: float, random: Random) -> bool:
        return random.uniform() * self.bounds[slot].units < weight * self.units
