"""Turns a table's bounds and numbers into levels that match alike, without its training rows.

The run's own levels were quantiles of those rows, which a results folder does not keep. Here a
number's level is its rank among all the rules' bounds on that attribute.
"""

from collections.abc import Sequence

import numpy as np

from lcscore.compiler import Array, Struct, kernel, select
from lcscore.interface.spaces import LEVELS, MISSING
from lcscore.tables import bounds

NO_NUMBER = LEVELS + 1  # a run has at most LEVELS finite bounds, so no number gets this level
ROWS_AT_ONCE = 32


class Ranks:
    def __init__(self, texts: Sequence[str], attributes: int) -> None:
        words = bounds.words_of(texts, attributes)
        ends, cuts = np.array([words.lows, words.highs]), []
        levels = np.empty(ends.shape, np.int16)
        for own in words.by_attribute(attributes):
            cuts.append(np.unique(ends[:, own][np.isfinite(ends[:, own])]))
            levels[:, own] = cuts[-1].searchsorted(ends[:, own])
        levels[0] += words.lows > -np.inf  # a lower bound itself lies outside its interval
        levels[1, words.highs == np.inf] = LEVELS
        levels[:, words.lows >= words.highs] = NO_NUMBER  # only a missing value matches
        genes = np.tile(np.array([0, LEVELS], np.int16), (len(texts), attributes, 1))
        genes[words.rules, words.attributes] = levels.T
        self.conditions = genes.reshape(len(texts), 2 * attributes)
        self.levels = [np.arange(len(each) + 1) for each in cuts]
        self._cuts = np.concatenate([np.append(each, np.inf) for each in cuts])
        self._starts = np.cumsum([0, *map(len, self.levels)])

    def encode(self, values: np.ndarray) -> np.ndarray:
        """For rows like those of `Table.values`."""
        search = Search()
        search.cuts, search.starts = self._cuts, self._starts
        search.values = np.ascontiguousarray(values, float)
        search.levels = levels = np.zeros(values.shape, np.int64)
        search.run()
        return levels


class Search(Struct):
    """As `np.searchsorted`, but for many rows in step, so that the CPU never waits or guesses."""

    cuts: Array[float]  # of one attribute after another, each ending in infinity
    starts: Array[int]
    values: Array[Array[float]]
    levels: Array[Array[int]]

    @kernel
    def run(self) -> None:
        for first in range(0, len(self.values), ROWS_AT_ONCE):
            end = min(first + ROWS_AT_ONCE, len(self.values))
            for attribute in range(len(self.starts) - 1):
                start = self.starts[attribute]
                left = self.starts[attribute + 1] - start
                while left > 1:
                    half = left >> 1
                    for row in range(first, end):
                        level = self.levels[row][attribute]
                        passes = self.cuts[start + level + half - 1] < self.values[row][attribute]
                        self.levels[row][attribute] = level + select(passes, half, 0)
                    left -= half
                for row in range(first, end):
                    if self.values[row][attribute] != self.values[row][attribute]:
                        self.levels[row][attribute] = MISSING
