"""Crossover and mutation of conditions."""

from lcscore.native.compiler import inline, kernel
from lcscore.native.instructions import select
from lcscore.native.random import Geometric, Random
from lcscore.native.structs import Struct
from lcscore.rules.conditions import Bits, Condition, first_positions

CROSSOVERS = ("one_point", "two_point", "uniform")
ONE_POINT, TWO_POINT, UNIFORM = range(3)


@inline
def cross(first: Condition, second: Condition, bits: int, kind: int, random: Random) -> None:
    start, stop = 0, bits
    if kind == ONE_POINT:
        # The last point lies between condition and action, and so swaps nothing.
        start = 1 + random.below(bits)
    elif kind == TWO_POINT:
        start, stop = random.below(bits + 1), random.below(bits + 1)
    for w in range(len(first)):
        swapped = first_positions(start - 64 * w) ^ first_positions(stop - 64 * w)
        if kind == UNIFORM:
            swapped &= random.word()
        one, other = first[w], second[w]
        care, value = (one.care ^ other.care) & swapped, (one.value ^ other.value) & swapped
        one.care ^= care
        other.care ^= care
        one.value ^= value
        other.value ^= value


class Mutator(Struct):
    """Mutates each site with chance `mu`, by drawing the gaps between mutations."""

    random: Random
    gaps: Geometric
    next_site: int  # counted from the start of whatever is offered next

    def __init__(self, mu: float, random: Random) -> None:
        self.gaps, self.random = Geometric(mu, random), random

    @kernel
    def start(self) -> None:
        self.next_site = int(self.gaps.draw())

    @inline
    def take_site(self) -> int:
        site = self.next_site
        self.next_site = site + 1 + int(self.gaps.draw())
        return site

    @inline
    def mutate_freely(self, condition: Condition, bits: int) -> None:
        """Each mutated symbol becomes one of the other two."""
        while self.next_site < bits:
            site = self.take_site()
            word, bit = condition[site >> 6], 1 << (site & 63)
            coin = self.random.word() & bit
            word.care ^= select(word.care & bit == 0, bit, coin ^ bit)
            word.value = (word.value ^ coin) & word.care
        self.next_site -= bits

    @inline
    def mutate_in_niche(self, condition: Condition, bits: int, input: Bits) -> None:
        """Each mutated symbol switches between # and the input's bit."""
        while self.next_site < bits:
            site = self.take_site()
            word = condition[site >> 6]
            word.care ^= 1 << (site & 63)
            word.value = input[site >> 6] & word.care
        self.next_site -= bits

    @inline
    def mutate_action(self, action: int, actions: int) -> int:
        if self.next_site == 0:
            self.take_site()
            action = self.random.other_than(action, actions)
        self.next_site -= 1
        return action
