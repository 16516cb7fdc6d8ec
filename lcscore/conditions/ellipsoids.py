"""Conditions that are rotating ellipsoids (Butz, Lanzi and Wilson, 2008).

The genes are a centre and a radius for each attribute, in the levels of `RealVectors`, and then an
angle for each pair of attributes, in tenths of a degree. An input matches if, seen along the turned
axes and in units of their radii, it lies within 1 of the centre. A missing number is at the centre.
"""

from typing import Any

import numpy as np

from lcscore.compiler import Array, Random, inline, kernel, select
from lcscore.compiler.lanes import LANES, Number, load_lanes, spread, store_lanes, true_lanes
from lcscore.compiler.maths import sine_of_turns
from lcscore.conditions.base import ANY_ACTION
from lcscore.conditions.ellipsoid_text import (
    FULL_TURN,
    LONGEST_RADIUS,
    genes_as_text,
    genes_from_text,
)
from lcscore.conditions.genes import Genes, Levels, OnLevels
from lcscore.conditions.mutation import Mutator
from lcscore.errors import InputError
from lcscore.interface import Settings
from lcscore.interface.spaces import LEVELS, MISSING, RealVectors

MOST_ATTRIBUTES = 16  # the genes, and the cost of a match, grow with their square
LEAST_COVERING_RADIUS = LEVELS // 100
LARGEST_TURN = FULL_TURN // 8  # of a mutation
ROUNDING = 1e-9  # lets an ellipsoid include itself


def count_genes(attributes: int) -> int:
    return attributes * (attributes + 3) // 2


class Ellipsoids(OnLevels):
    # A row for each eight slots, which lie side by side: the centre, and then each axis over its
    # radius.
    transforms: Array[Array[float]]
    # Room to work in.
    offsets: Array[float]
    axes: Array[Array[float]]
    inner_axes: Array[Array[float]]

    def __init__(
        self, inputs: RealVectors, capacity: int, drafts: int, actions: int, settings: Settings
    ) -> None:
        n = inputs.length
        super().__init__(inputs, count_genes(n), capacity, drafts, actions, settings)
        self.allocate(transforms=(-(-capacity // LANES), LANES * n * (1 + n)), offsets=n)
        self.allocate(axes=(n, n), inner_axes=(n, n))

    @staticmethod
    def check(inputs: RealVectors) -> None:
        if inputs.length > MOST_ATTRIBUTES or any(inputs.categorical):
            has = "categories" if any(inputs.categorical) else f"{inputs.length:,} attributes"
            raise InputError(
                f"representation=ellipsoid takes up to {MOST_ATTRIBUTES} attributes, all numbers,"
                f" but this problem has {has}. Intervals, the default, take any"
            )

    # Geometry.

    @kernel
    def turn(self, axes: Array[Array[float]], condition: Genes) -> None:
        """Write the direction of each axis, by one rotation for each pair of attributes."""
        n, gene = self.attributes, 2 * self.attributes
        for i in range(n):
            for k in range(n):
                axes[i][k] = 1.0 * (i == k)
        for i in range(n):
            for j in range(i + 1, n):
                sine = sine_of_turns(condition[gene] / FULL_TURN)
                cosine = sine_of_turns(condition[gene] / FULL_TURN + 0.25)
                for k in range(n):
                    one, other = axes[i][k], axes[j][k]
                    axes[i][k], axes[j][k] = (
                        cosine * one + sine * other,
                        cosine * other - sine * one,
                    )
                gene += 1

    @inline
    def centre_of(self, condition: Genes, attribute: int) -> int:
        return condition[2 * attribute]

    @inline
    def contains(self, condition: Genes, offsets: Array[float]) -> bool:
        """The point at these offsets from its centre. `axes` must be its own."""
        distance = 0.0
        for i in range(self.attributes):
            along = 0.0
            for k in range(self.attributes):
                along += self.axes[i][k] / condition[2 * i + 1] * offsets[k]
            distance += along * along
        return distance <= 1.0 + ROUNDING

    @kernel
    def matches(self, condition: Genes, input: Levels) -> bool:
        self.turn(self.axes, condition)
        for k in range(self.attributes):
            self.offsets[k] = select(input[k] == MISSING, 0, input[k] - condition[2 * k])
        return self.contains(condition, self.offsets)

    @kernel
    def includes(self, general: Genes, specific: Genes) -> bool:
        """Whether `general` holds both ends of each of the other's axes. A sliver may stick out."""
        self.turn(self.axes, general)
        self.turn(self.inner_axes, specific)
        for end in range(2 * self.attributes):
            axis, reach = self.inner_axes[end >> 1], (1 - 2 * (end & 1)) * specific[end | 1]
            for k in range(self.attributes):
                self.offsets[k] = specific[2 * k] - general[2 * k] + reach * axis[k]
            if not self.contains(general, self.offsets):
                return False
        return True

    @inline
    def specificity(self, condition: Genes) -> float:
        """The share of the range by which each diameter falls short of it, summed."""
        left_out = 0
        for attribute in range(self.attributes):
            left_out += max(LEVELS - 2 * condition[2 * attribute + 1], 0)
        return left_out / LEVELS

    # The index.

    @kernel
    def index(self, slot: int, condition: Genes) -> None:
        n, row, lane = self.attributes, self.transforms[slot // LANES], slot % LANES
        self.turn(self.axes, condition)
        for i in range(n):
            row[LANES * i + lane] = condition[2 * i]
            for k in range(n):
                row[LANES * (n + n * i + k) + lane] = self.axes[i][k] / condition[2 * i + 1]

    @inline
    def distances_from(self, input: Levels, first_slot: int) -> Number:
        """Squared, to eight conditions."""
        n, row, distances = self.attributes, self.transforms[first_slot // LANES], spread(0.0)
        for i in range(n):
            along = spread(0.0)
            for k in range(n):
                if input[k] != MISSING:
                    offsets = input[k] - load_lanes(row, LANES * k)
                    along += load_lanes(row, LANES * (n + n * i + k)) * offsets
            distances += along * along
        return distances

    @kernel
    def match_indexed(self, input: Levels, keep_earlier: bool) -> None:
        for w in range(len(self.matching)):
            inside = 0
            for slot in range(64 * w, min(64 * w + 64, self.top), LANES):
                inside |= true_lanes(self.distances_from(input, slot) <= 1.0 + ROUNDING) << (
                    slot & 63
                )
            earlier = self.matching[w] * keep_earlier
            self.matching[w] = earlier | inside & self.slots_with(ANY_ACTION)[w]

    @kernel
    def note_distances(self, input: Levels, distances: Array[float]) -> None:
        for slot in range(0, self.top, LANES):
            store_lanes(distances, slot, self.distances_from(input, slot))

    # Covering and mutation.

    @kernel
    def cover(self, condition: Genes, input: Levels, p_wildcard: float, random: Random) -> None:
        """An ellipsoid around the input, turned at random. It has no wildcards."""
        self.check_is_draft(condition)
        least = min(LEAST_COVERING_RADIUS, max(self.cover_spread, 1))
        for i in range(self.attributes):
            condition[2 * i] = select(input[i] == MISSING, LEVELS // 2, input[i])
            condition[2 * i + 1] = least + random.below(max(self.cover_spread - least, 0) + 1)
        for gene in range(2 * self.attributes, self.genes):
            condition[gene] = random.below(FULL_TURN)

    @kernel
    def mutate_in_niche(self, condition: Genes, input: Levels, mutator: Mutator) -> None:
        """A centre moves along an axis by up to its radius, a radius changes by a factor of up to
        2, and an angle by up to 45°."""
        self.check_is_draft(condition)
        while mutator.next_site < self.genes:
            gene, step = mutator.take_site(), 2.0 * mutator.random.uniform() - 1.0
            if gene >= 2 * self.attributes:
                condition[gene] = (condition[gene] + round(step * LARGEST_TURN)) % FULL_TURN
            elif gene & 1:
                factor = 1.0 + step if step > 0.0 else 1.0 / (1.0 - step)
                condition[gene] = min(max(round(condition[gene] * factor), 1), LONGEST_RADIUS)
            else:
                self.shift(condition, gene >> 1, step * condition[gene + 1])
        mutator.next_site -= self.genes

    @inline
    def shift(self, condition: Genes, axis: int, distance: float) -> None:
        self.turn(self.axes, condition)
        for k in range(self.attributes):
            centre = condition[2 * k] + round(distance * self.axes[axis][k])
            condition[2 * k] = min(max(centre, 0), LEVELS)

    # As text.

    def as_text(self, slots: Any) -> Any:
        return genes_as_text(np.asarray(self.of)[slots], self.attributes)

    def write(self, slot: int, text: str) -> None:
        """The inverse of `as_text`, for a draft."""
        np.asarray(self.of)[slot] = genes_from_text([text], self.attributes)[0]
