"""Encodes a table's rows as a learner's inputs: as levels, for rules of intervals, or as bits.

An encoding is fitted to the training rows alone, so that it leaks nothing of the test rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from lcscore.conditions.bits import pack
from lcscore.errors import InputError
from lcscore.interface.spaces import LEVELS, MAX_BITS, MISSING
from lcscore.tables.table import Attribute, Table


class Scale:
    """Maps a column's numbers to levels: their quantiles, as whole numbers from 0 to `LEVELS`.

    So neither the unit nor an outlier changes how many rows an interval covers. Equal values share
    their middle rank. Levels are linear between training values, and constant beyond them.
    """

    def __init__(self, training: np.ndarray) -> None:
        values, counts = np.unique(training, return_counts=True)
        quantiles = (counts.cumsum() - counts / 2) / len(training)
        # One value a level is enough, and keeps the scale of a long table small.
        kept = np.diff(_level(quantiles), prepend=-1) > 0
        kept[-1] = True
        self.values, self.quantiles = values[kept], quantiles[kept]
        self.is_whole = not (values % 1).any()

    def levels(self, numbers: np.ndarray) -> np.ndarray:
        return _level(self.quantiles_of(numbers))

    def quantiles_of(self, numbers: np.ndarray) -> np.ndarray:
        return np.interp(numbers, self.values, self.quantiles)

    def numbers(self, levels: np.ndarray) -> np.ndarray:
        """The number at which each level starts, up to rounding."""
        return np.interp(levels / LEVELS, self.quantiles, self.values)


class AsLevels:
    """A number becomes its level, and a category its position. A missing value matches any rule."""

    def __init__(self, table: Table, training: np.ndarray) -> None:
        self.table, self.training = table, training

    @cached_property
    def scales(self) -> list[Scale | None]:
        known = zip(self.table.attributes, known_values(self.table, self.training), strict=True)
        return [None if attribute.categories else Scale(values) for attribute, values in known]

    def encode(self, values: np.ndarray) -> np.ndarray:
        levels = np.full(values.shape, MISSING, np.int64)
        for scale, column, target in zip(self.scales, values.T, levels.T, strict=True):
            known = ~np.isnan(column)
            target[known] = scale.levels(column[known]) if scale else column[known]
        return levels

    def numbers(self, values: np.ndarray) -> np.ndarray:
        """Quantiles in place of levels, and NaN for a gap."""
        pairs = zip(self.scales, values.T, strict=True)
        columns = [scale.quantiles_of(each) if scale else each for scale, each in pairs]
        return np.where(np.isnan(values), np.nan, np.transpose(columns))


@dataclass(frozen=True)
class AsBits:
    """One-hot bits for a category, and a bit per threshold for a number, so # makes intervals.

    No bit can say "missing", so a missing value is encoded as the median or the commonest category.
    """

    attributes: Sequence[Attribute]
    thresholds: list[list[float]]  # of each attribute; none for categories
    usual: list[int]  # for each attribute, the bin or category that stands in for a missing value

    @classmethod
    def of(cls, table: Table, training: np.ndarray, bins: int) -> Self:
        ends: list[list[float]] = []
        usual = []
        for (_, categories), known in zip(
            table.attributes, known_values(table, training), strict=True
        ):
            ends.append([] if categories else thresholds(known, bins).tolist())
            if categories:
                usual.append(np.bincount(known.astype(int)).argmax())
            else:
                usual.append(np.searchsorted(ends[-1], np.quantile(known, 0.5, method="lower")))
        bits = cls(table.attributes, ends, list(map(int, usual)))
        if bits.length > MAX_BITS:
            raise InputError(
                f"with bins={bins} the table needs {bits.length:,} bits, past the limit of"
                f" {MAX_BITS:,}"
            )
        return bits

    @cached_property
    def patterns(self) -> list[np.ndarray]:
        """For each attribute, the bits of each bin or category. Two categories need one bit."""
        return [
            np.eye(len(categories), dtype=bool)[:, len(categories) == 2 :]
            if categories
            else np.tri(len(ends) + 1, len(ends), -1, bool)
            for (_, categories), ends in zip(self.attributes, self.thresholds, strict=True)
        ]

    @property
    def length(self) -> int:
        return sum(pattern.shape[1] for pattern in self.patterns)

    def flags(self, values: np.ndarray) -> np.ndarray:
        """The bits as booleans, with a row for each row of `values`."""
        parts = []
        for i, column in enumerate(values.T):
            bins = np.searchsorted(self.thresholds[i], column) if self.thresholds[i] else column
            filled = np.where(np.isnan(column), self.usual[i], bins)
            parts.append(self.patterns[i][filled.astype(int)])
        return np.hstack(parts)

    def encode(self, values: np.ndarray) -> np.ndarray:
        return pack(self.flags(values))

    numbers = flags

    def meanings(self) -> list[str]:
        """What a 1 means, for each bit."""
        texts = []
        for (name, categories), ends in zip(self.attributes, self.thresholds, strict=True):
            texts += [f"{name} is {label}" for label in categories[len(categories) == 2 :]]
            texts += [f"{name} > {end:.15g}" for end in ends]
        return texts


def thresholds(training: np.ndarray, bins: int) -> np.ndarray:
    """The upper ends of all bins but the last, which hold about equally many rows."""
    ordered, distinct = np.sort(training), np.unique(training)
    below_top = distinct[: max(1, len(distinct) - 1)]
    if len(distinct) <= bins:
        return below_top
    quantiles = ordered[(np.arange(1, bins) * len(ordered) - 1) // bins]
    # No number exceeds the largest, so a threshold there would make a bit that is always 0.
    return np.unique(np.minimum(quantiles, below_top[-1]))


def _level(shares: np.ndarray) -> np.ndarray:
    return (np.clip(shares, 0, 1) * LEVELS).astype(np.int64)


def known_values(table: Table, rows: np.ndarray) -> Iterator[np.ndarray]:
    """Each column's values in these rows, less the missing ones. If none is left, one zero."""
    for column in table.values.T:
        values = column[rows]
        known = values[~np.isnan(values)]
        yield known if len(known) else np.zeros(1)
