"""The rules that advocated an action, kept until their payoff is known."""

from lcscore.learners.xcs.population import Population
from lcscore.native.compiler import inline
from lcscore.native.structs import Array, zeros
from lcscore.rules.conditions import Bits, copy_bits, words_for
from lcscore.rules.rulebook import SlotList


class ActionSet(SlotList):
    action: int
    input: Bits
    formed: int  # the population's births at that time
    reward: float
    # Left by the update, for the GA.
    copies: float
    total_fitness: float
    total_last_ga: float
    accuracies: Array[float]

    def __init__(self, bits: int, capacity: int) -> None:
        super().__init__(capacity)
        self.input = zeros(words_for(bits))
        self.accuracies = zeros(len(self.slots))

    @inline
    def form(self, population: Population, action: int, input: Bits) -> None:
        population.collect(action, self)
        self.action, self.formed = action, population.births
        copy_bits(self.input, input)

    @inline
    def drop_deleted(self, population: Population) -> None:
        kept = 0
        for i in range(self.size):
            slot = self.slots[i]
            self.slots[kept] = slot
            kept += population.born[slot] < self.formed
        self.size = kept
