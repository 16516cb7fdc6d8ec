"""What intervals and ellipsoids share: inputs that are levels, and conditions of whole numbers."""

from typing import Any

import numpy as np

from lcscore.compiler import Array, inline
from lcscore.compiler.instructions import shift_right, wrapping_multiply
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
        coins = 0
        for gene in range(self.genes):
            if gene & 63 == 0:
                coins = random.word()
            difference = (first[gene] ^ second[gene]) * ((coins >> (gene & 63)) & 1)
            first[gene] ^= difference
            second[gene] ^= difference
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

    @inline
    def are_equal(self, first: Genes, second: Genes) -> bool:
        differing = 0
        for gene in range(self.genes):
            differing |= first[gene] ^ second[gene]
        return differing == 0

    @inline
    def digest(self, condition: Genes, action: int) -> int:
        """Two genes at a time. Of an odd number, the last one counts twice."""
        mixed = action
        for gene in range(0, self.genes, 2):
            pair = condition[gene] ^ condition[min(gene + 1, self.genes - 1)] << 16
            mixed = wrapping_multiply(mixed ^ pair, MIX_1)
            mixed ^= shift_right(mixed, 32)
        return wrapping_multiply(mixed, MIX_1)
