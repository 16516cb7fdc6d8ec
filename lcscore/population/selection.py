"""Three ways to draw parents: two from an action set, and one from a whole population."""

from typing import TYPE_CHECKING

from lcscore.compiler import Array, Struct, inline, kernel
from lcscore.compiler.groups import group, unless_spare
from lcscore.compiler.instructions import larger, lowest_bit, select
from lcscore.compiler.lanes import LANES, load_lanes, spread, store_lanes, true_lanes
from lcscore.compiler.maths import lane_max
from lcscore.compiler.random import Geometric, Random
from lcscore.conditions.bits import first_positions
from lcscore.population.slots import ActionSet

if TYPE_CHECKING:
    from lcscore.learners.auction import Bidder
    from lcscore.learners.niches import NicheLearner, NicheRule

Parents = tuple["NicheRule", "NicheRule"]


@inline
def pair_by_roulette(learner: "NicheLearner", action_set: ActionSet) -> Parents:
    """Each in proportion to fitness, and both in one pass."""
    rules, slots = learner.rules, action_set.slots
    first_point = learner.random.uniform() * action_set.total_fitness
    second_point = learner.random.uniform() * action_set.total_fitness
    first, second, running, last = 0, 0, 0.0, action_set.size - 1
    action_set.pad(learner.capacity)
    for start in range(0, action_set.size, LANES):
        for i in range(LANES):
            running += rules[slots[start + i]].fitness
            first += running <= first_point
            second += running <= second_point
    return rules[slots[min(first, last)]], rules[slots[min(second, last)]]


class Tournaments(Geometric):
    """Each copy enters with chance `tournament_size`, and the highest fitness per copy wins (Butz,
    Sastry and Goldberg, 2003).

    So the winner is the best copy that entered. How many better ones stayed out is a geometric
    draw, and we walk down the ranks by that many.
    """

    @kernel
    def pair(self, learner: "NicheLearner", action_set: ActionSet) -> Parents:
        rules, slots, size = learner.rules, action_set.slots, action_set.size
        if self.chance != learner.tournament_size:
            self.set_chance(learner.tournament_size)
        first_rank, second_rank = self.winning_rank(action_set), self.winning_rank(action_set)
        merits, start = action_set.scratch, self.random.below(size)
        action_set.pad(learner.capacity)
        for i in range(0, size, LANES):
            eight = group(rules, slots, i, size)
            merit = larger(eight.fitness / eight.numerosity, 0.0)
            store_lanes(merits, i, unless_spare(eight, merit, -1.0))
        first = second = passed = 0
        while passed <= max(first_rank, second_rank):
            best = _position_of_highest(merits, size, start)
            slot, merits[best] = slots[best], 0.0
            first = select(passed <= first_rank, slot, first)
            second = select(passed <= second_rank, slot, second)
            passed += int(rules[slot].numerosity)
        return rules[first], rules[second]

    @inline
    def winning_rank(self, action_set: ActionSet) -> int:
        """A tournament that no copy enters is held again, which is what the remainder does."""
        absent, copies = self.draw(), int(action_set.copies)
        return absent if absent < copies else absent % copies


@inline
def _position_of_highest(merits: Array[float], size: int, start: int) -> int:
    """Of equals, it takes the first from `start` on and round, so that no slot is favoured."""
    highest = spread(0.0)
    for i in range(0, size, LANES):
        highest = larger(highest, load_lanes(merits, i))
    merit, best = lane_max(highest), 2 * size
    for first in range(0, size, 64):
        equals = 0
        for i in range(first, min(first + 64, size), LANES):
            equals |= true_lanes(load_lanes(merits, i) == merit) << (i - first)
        later = equals & ~first_positions(start - first)
        turn = first + select(later != 0, lowest_bit(later), size + lowest_bit(equals))
        best = min(best, select(equals != 0, turn, best))
    return best - select(best < size, 0, size)


class Roulette(Struct):
    """On strength, laid out once for all the parents of a generation.

    It is cut into N equal sectors, and a draw starts at its sector's slot (Chen and Asau, 1974).
    """

    running_sums: Array[float]
    sector_starts: Array[int]
    sectors_per_holding: float

    def __init__(self, size: int) -> None:
        self.allocate(running_sums=size, sector_starts=size + 1)

    @inline
    def lay_out(self, rules: "Array[Bidder]") -> None:
        size, total = len(self.running_sums), 0.0
        for slot in range(size):
            total += rules[slot].holding
            self.running_sums[slot] = total
        self.sectors_per_holding, sector = size / total, 0
        for slot in range(size):
            while sector <= int(self.running_sums[slot] * self.sectors_per_holding):
                self.sector_starts[sector] = slot
                sector += 1

    @inline
    def draw(self, random: Random) -> int:
        sums, last = self.running_sums, len(self.running_sums) - 1
        point = random.uniform() * sums[last]
        slot = self.sector_starts[int(point * self.sectors_per_holding)]
        while slot < last and sums[slot] <= point:
            slot += 1
        return slot
