"""Two parents from an action set."""

from typing import Literal

from lcscore.learners.niches.action_set import ActionSet
from lcscore.learners.niches.population import NicheRule
from lcscore.learners.niches.subsumption import Subsumption
from lcscore.native.compiler import inline, kernel
from lcscore.native.instructions import bits_of_float, select
from lcscore.native.random import Geometric
from lcscore.parameters import Inputs, Settings, parameter, probability
from lcscore.spaces import Shape

Parents = tuple[NicheRule, NicheRule]


class Selection(Subsumption):
    selection: Literal["roulette", "tournament"] = parameter(
        "roulette", "how parents are chosen", matters=lambda ga: ga
    )
    tournament_size: float = probability(
        0.4,
        "share of the action set in a tournament",
        low=0.001,
        matters=lambda ga, selection: ga and selection == "tournament",
    )

    absentees: Geometric  # copies in a row that stay out of a tournament

    def __init__(self, shape: Shape, settings: Settings, inputs: Inputs, seed: int) -> None:
        super().__init__(shape, settings, inputs, seed)
        self.absentees = Geometric(self.random)

    @inline
    def select_parents(self, action_set: ActionSet) -> Parents:
        if self.selection == "tournament":
            return self.select_by_tournament(action_set)
        return self.select_by_roulette(action_set)

    @inline
    def select_by_roulette(self, action_set: ActionSet) -> Parents:
        """In proportion to fitness (Butz and Wilson, 2001: SELECT OFFSPRING), in one pass."""
        rules, slots = self.rules, action_set.slots
        first_point = self.random.uniform() * action_set.total_fitness
        second_point = self.random.uniform() * action_set.total_fitness
        first, second, running = 0, 0, 0.0
        for i in range(action_set.size - 1):
            running += rules[slots[i]].fitness
            first += running <= first_point
            second += running <= second_point
        return rules[slots[first]], rules[slots[second]]

    @kernel
    def select_by_tournament(self, action_set: ActionSet) -> Parents:
        """Each copy enters with chance `tournament_size`, and the highest fitness per copy wins
        (Butz, Sastry and Goldberg, 2003).

        So the winner is the best copy that entered. We draw its rank, and walk down to it.
        """
        rules, slots, size = self.rules, action_set.slots, action_set.size
        first_rank, second_rank = self.winning_rank(action_set), self.winning_rank(action_set)
        # Equal merits rank in the set's order from a random start, so that no slot is favoured.
        merits, start = action_set.scratch, self.random.below(size)
        for i in range(size):
            rule = rules[slots[start + i - select(start + i < size, 0, size)]]
            merits[i] = rule.fitness / rule.numerosity
        first = second = passed = 0
        while passed <= max(first_rank, second_rank):
            best = highest = 0
            for i in range(size):
                merit = bits_of_float(merits[i])  # sorts as the float does, but faster
                best, highest = select(merit > highest, i, best), max(merit, highest)
            merits[best] = 0.0
            slot = slots[start + best - select(start + best < size, 0, size)]
            first = select(passed <= first_rank, slot, first)
            second = select(passed <= second_rank, slot, second)
            passed += int(rules[slot].numerosity)
        return rules[first], rules[second]

    @inline
    def winning_rank(self, action_set: ActionSet) -> int:
        """How many of the best copies stay out before one enters.

        A tournament that no copy enters is held again. Taking the count modulo the number of
        copies has the same effect.
        """
        if self.absentees.chance != self.tournament_size:
            self.absentees.set_chance(self.tournament_size)
        absent, copies = self.absentees.draw(), int(action_set.copies)
        return absent if absent < copies else absent % copies
