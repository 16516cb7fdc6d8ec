"""Conditions with an interval for each number, and a value or # for each category.

An attribute has two genes, counted in the levels of `RealVectors`. For a number they are its
bounds, in order (Wilson, 2001) or in any order (Stone and Bull, 2003), or its centre and spread
(Wilson, 2000). For a category the first is the value or ANY, and the second is unused.
"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from lcscore.compiler import Array, inline, kernel, long_loop
from lcscore.compiler.instructions import select
from lcscore.compiler.random import Random
from lcscore.conditions.genes import Genes, Levels, OnLevels
from lcscore.conditions.interval_index import IntervalIndex
from lcscore.conditions.interval_scan import IntervalScan
from lcscore.conditions.interval_text import bounds_as_text, bounds_from_text
from lcscore.conditions.mutation import Mutator
from lcscore.interface import Settings
from lcscore.interface.spaces import LEVELS, MISSING, RealVectors

ANY = MISSING  # so a missing category is covered by #
Representation = Literal["ordered", "unordered", "centre_spread"]
# Up to either limit, it takes longer to keep an index than to read every bound.
FEW_ATTRIBUTES, FEW_INTERVALS = 3, 12_000


class Intervals(OnLevels):
    is_scanned: bool
    scan: IntervalScan
    by_ranges: IntervalIndex
    specificities: Array[float]  # by slot, as each row of a curve asks for them all
    representation: Representation
    mutation_step: int
    mutation_switch: float

    def __init__(
        self, inputs: RealVectors, capacity: int, drafts: int, actions: int, settings: Settings
    ) -> None:
        super().__init__(inputs, 2 * inputs.length, capacity, drafts, actions, settings)
        self.allocate(specificities=capacity)
        self.is_scanned = inputs.length <= max(FEW_ATTRIBUTES, FEW_INTERVALS / capacity)
        if self.is_scanned:
            self.scan = IntervalScan(inputs.length, capacity)
        else:
            self.by_ranges = IntervalIndex(inputs, capacity)
        self.representation = settings["representation"]
        self.mutation_step = round(settings["mutation_step"] * LEVELS)
        self.mutation_switch = settings["mutation_switch"]

    @inline
    def bounds_of(self, condition: Genes, attribute: int) -> tuple[int, int]:
        """The lowest and the highest level that match."""
        first, second = condition[2 * attribute], condition[2 * attribute + 1]
        low, high = min(first, second), max(first, second)
        if self.representation == "centre_spread":
            low, high = max(first - second, 0), min(first + second, LEVELS)
        is_label = self.is_category[attribute] != 0  # no branch, so that loops take vectors
        label_low, label_high = max(first, 0), select(first == ANY, LEVELS, first)
        return select(is_label, label_low, low), select(is_label, label_high, high)

    def expect(self, levels: Sequence[np.ndarray]) -> None:
        if not self.is_scanned:
            self.by_ranges.expect(levels)

    @inline
    def index(self, slot: int, condition: Genes) -> None:
        self.specificities[slot] = self.specificity(condition)
        if self.is_scanned:
            self.scan.add(self, slot, condition)
        else:
            self.by_ranges.add(self, slot, condition)

    @inline
    def match_indexed(self, input: Levels, keep_earlier: bool) -> None:
        """Only a message list keeps earlier matches, and its messages are bits."""
        if self.is_scanned:
            self.scan.match(self, input)
        else:
            self.by_ranges.match(self, input)

    @inline
    def matches(self, condition: Genes, input: Levels) -> bool:
        for attribute in range(self.attributes):
            low, high = self.bounds_of(condition, attribute)
            if not (low <= input[attribute] <= high or input[attribute] == MISSING):
                return False
        return True

    @long_loop
    def includes(self, general: Genes, specific: Genes) -> bool:
        """Whether `general` matches every input that `specific` does."""
        beyond = 0
        for attribute in range(self.attributes):
            low, high = self.bounds_of(general, attribute)
            inner_low, inner_high = self.bounds_of(specific, attribute)
            beyond |= (inner_low - low) | (high - inner_high)
        return beyond >= 0

    @inline
    def centre_of(self, condition: Genes, attribute: int) -> int:
        low, high = self.bounds_of(condition, attribute)
        return (low + high) // 2

    @kernel
    def note_distances(self, input: Levels, distances: Array[float]) -> None:
        """From each condition's middle, in half-widths, along the attribute where that is most."""
        for slot in range(self.top):
            distance = 0.0
            for attribute in range(self.attributes):
                low, high = self.bounds_of(self.of[slot], attribute)
                offset = abs(2 * input[attribute] - low - high) / (high - low + 1)
                counts = (input[attribute] != MISSING) & (high - low < LEVELS)
                distance = max(distance, select(counts, offset, 0.0))
            distances[slot] = distance

    @long_loop
    def specificity(self, condition: Genes) -> float:
        """The share of its range that each attribute leaves out, summed."""
        left_out = 0
        for attribute in range(self.attributes):
            low, high = self.bounds_of(condition, attribute)
            left_out += LEVELS - (high - low)
        return left_out / LEVELS

    @inline
    def specificity_in(self, slot: int) -> float:
        """A variant's own measure may change with time."""
        return self.specificity(self.of[slot]) if self.is_variant else self.specificities[slot]

    @inline
    def is_wildcard(self, condition: Genes, attribute: int) -> bool:
        low, high = self.bounds_of(condition, attribute)
        return high - low == LEVELS

    @inline
    def set_bounds(self, condition: Genes, attribute: int, low: int, high: int) -> None:
        """The inverse of `bounds_of`. A centre may need an interval that is a level wider."""
        self.check_is_draft(condition)
        first, second = low, high
        if self.is_category[attribute]:
            first, second = select(low == high, low, ANY), 0
        elif self.representation == "centre_spread":
            second = (high - low + 1) // 2
            first = select(high == LEVELS, low + second, high - second)
        condition[2 * attribute], condition[2 * attribute + 1] = first, second

    @inline
    def generalise(self, condition: Genes, attribute: int) -> None:
        """Give an attribute its whole range."""
        self.set_bounds(condition, attribute, 0, LEVELS)

    @kernel
    def surround(self, condition: Genes, attribute: int, level: int, random: Random) -> None:
        """Make an attribute ask for this category, or for a random interval around this level."""
        self.check_is_draft(condition)
        if level == MISSING:
            self.generalise(condition, attribute)
        elif self.is_category[attribute]:
            self.set_bounds(condition, attribute, level, level)
        else:
            first, second = level, random.below(self.cover_spread + 1)
            if self.representation != "centre_spread":
                first = max(level - random.below(self.cover_spread + 1), 0)
                second = min(level + second, LEVELS)
            if self.representation == "unordered" and random.word() & 1:
                first, second = second, first
            condition[2 * attribute], condition[2 * attribute + 1] = first, second

    @kernel
    def cover(self, condition: Genes, input: Levels, p_wildcard: float, random: Random) -> None:
        """Make `condition` a random one that matches `input`."""
        for attribute in range(self.attributes):
            if random.uniform() < p_wildcard:
                self.generalise(condition, attribute)
            else:
                self.surround(condition, attribute, input[attribute], random)

    @kernel
    def mutate_in_niche(self, condition: Genes, input: Levels, mutator: Mutator) -> None:
        """A number's gene takes a random step. A category switches between # and the input's."""
        self.check_is_draft(condition)
        random = mutator.random
        while mutator.next_site < self.genes:
            gene = mutator.take_site()
            attribute = gene >> 1
            if self.is_category[attribute]:
                if gene & 1 == 0:
                    self.switch(condition, attribute, input[attribute], random)
            elif self.mutation_switch > 0.0 and random.uniform() < self.mutation_switch:
                self.switch(condition, attribute, input[attribute], random)
            else:
                step = random.below(2 * self.mutation_step + 1) - self.mutation_step
                condition[gene] = min(max(condition[gene] + step, 0), LEVELS)
        mutator.next_site -= self.genes
        self.put_in_order(condition)

    @inline
    def switch(self, condition: Genes, attribute: int, level: int, random: Random) -> None:
        if self.is_wildcard(condition, attribute):
            self.surround(condition, attribute, level, random)
        else:
            self.generalise(condition, attribute)

    @long_loop
    def put_in_order(self, condition: Genes) -> None:
        if self.representation == "ordered":
            for attribute in range(self.attributes):
                first, second = condition[2 * attribute], condition[2 * attribute + 1]
                swaps = (first > second) & (self.is_category[attribute] == 0)
                condition[2 * attribute] = select(swaps, second, first)
                condition[2 * attribute + 1] = select(swaps, first, second)

    def as_text(self, slots: Any) -> Any:
        lows, highs = (self.scan or self.by_ranges).bounds_in(slots, self.attributes)
        return bounds_as_text(lows, highs, np.asarray(self.is_category, bool))

    def write(self, slot: int, text: str) -> None:
        """The inverse of `as_text`, for a draft."""
        (lows,), (highs,) = bounds_from_text([text])
        np.asarray(self.of)[slot] = np.column_stack([lows, highs]).ravel()
        self.turn_bounds_into_genes(slot)

    @kernel
    def turn_bounds_into_genes(self, slot: int) -> None:
        """Python can hand a kernel a slot, but not its genes."""
        genes = self.of[slot]
        for attribute in range(self.attributes):
            self.set_bounds(genes, attribute, genes[2 * attribute], genes[2 * attribute + 1])
