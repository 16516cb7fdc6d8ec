"""What intervals and ellipsoids share: inputs that are levels, and conditions of whole numbers."""

from typing import Any

import numpy as np

from lcscore.compiler import Array, inline, long_loop
from lcscore.compiler.instructions import select, shift_right, wrapping_add, wrapping_multiply
from lcscore.compiler.random import MIX_1, Random
from lcscore.conditions.base import Conditions
from lcscore.conditions.bits import copy_items
from lcscore.conditions.mutation import Mutator
from lcscore.interface import Settings
from lcscore.interface.spaces import LEVELS, RealVectors, level_of

Genes = Array[int]
Levels = Array[int]


class OnLevels(Conditions):
    """A subclass gives `centre_of(condition, attribute)`."""

    is_slow_to_compare = True

    of: Array[Genes]
    input: Levels
    niches: Array[Levels]
    is_category: Array[int]
    cover_spread: int

    def __init__(
        self,
        inputs: RealVectors,
        genes: int,
        capacity: int,
        drafts: int,
        actions: int,
        settings: Settings,
    ) -> None:
        super().__init__(capacity, actions)
        self.attributes, self.genes = inputs.length, genes
        self.allocate(of=(capacity + drafts, genes), niches=(2, inputs.length))
        self.is_category = np.array(inputs.categorical, np.int64)
        self.cover_spread = round(settings["cover_spread"] * LEVELS)

    @inline
    def write_input(self, attribute: int, value: float) -> None:
        is_position = self.is_category[attribute] and 0 <= value <= LEVELS
        self.input[attribute] = int(value) if is_position else level_of(value)

    @inline
    def match_centre(self: Any, condition: Genes) -> None:
        """Only between episodes, when no action set needs its niche."""
        for attribute in range(self.attributes):
            self.niches[0][attribute] = self.centre_of(condition, attribute)
        self.match(self.niches[0], keep_earlier=False)

    @inline
    def swap(self, first: Genes, second: Genes, start: int, stop: int) -> None:
        self.check_is_draft(first)
        self.check_is_draft(second)
        for gene in range(start, stop):
            first[gene], second[gene] = second[gene], first[gene]
        self.put_in_order(first)
        self.put_in_order(second)

    @inline
    def cross_uniformly(self, first: Genes, second: Genes, random: Random) -> None:
        self.check_is_draft(first)
        self.check_is_draft(second)
        for start in range(0, self.genes, 64):
            _swap_by_coins(first, second, start, min(64, self.genes - start), random.word())
        self.put_in_order(first)
        self.put_in_order(second)

    @inline
    def mutate_freely(self: Any, condition: Genes, mutator: Mutator) -> None:
        self.mutate_in_niche(condition, self.input, mutator)

    @inline
    def put_in_order(self, condition: Genes) -> None:
        """After a change, for a kind whose genes must keep an order."""

    @inline
    def copy(self, target: Genes, source: Genes) -> None:
        copy_items(target, source)

    @long_loop
    def are_equal(self, first: Genes, second: Genes) -> bool:
        differing = 0
        for gene in range(self.genes):
            differing |= first[gene] ^ second[gene]
        return differing == 0

    @long_loop
    def digest(self, condition: Genes, action: int) -> int:
        """A sum, so that no gene waits for the one before."""
        total = action
        for gene in range(self.genes):
            mixed = wrapping_multiply(condition[gene] + (gene << 16), MIX_1)
            total = wrapping_add(total, mixed ^ shift_right(mixed, 29))
        return wrapping_multiply(total, MIX_1)


@long_loop
def _swap_by_coins(first: Genes, second: Genes, start: int, count: int, coins: int) -> None:
    for i in range(count):
        one, other, swaps = first[start + i], second[start + i], coins >> i & 1 == 1
        first[start + i], second[start + i] = select(swaps, other, one), select(swaps, one, other)
