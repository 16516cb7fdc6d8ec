"""Which sites mutate."""

from lcscore.compiler import Struct, inline
from lcscore.compiler.random import Geometric, Random


class Mutator(Struct):
    """Picks each site with the same chance, by drawing the gaps between the sites that it picks."""

    random: Random
    gaps: Geometric
    next_site: int  # counted from the start of whatever is offered next

    def __init__(self, random: Random) -> None:
        self.gaps, self.random = Geometric(random), random

    @inline
    def use_rate(self, rate: float) -> None:
        if rate != self.gaps.chance:
            self.gaps.set_chance(rate)
            self.next_site = self.gaps.draw()

    @inline
    def take_site(self) -> int:
        site = self.next_site
        self.next_site = site + 1 + self.gaps.draw()
        return site

    @inline
    def mutate_action(self, action: int, actions: int) -> int:
        if self.next_site == 0:
            self.take_site()
            if actions > 1:
                action = self.random.other_than(action, actions)
        self.next_site -= 1
        return action
