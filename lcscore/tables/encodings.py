"""A table's rows as a learner's inputs: levels for intervals, or bits. Only training rows count."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from lcscore.conditions.bits import pack
from lcscore.errors import InputError
from lcscore.interface.spaces import LEVELS, MAX_BITS, MISSING
from lcscore.tables.table import Attribute, Table


class Scale:
    """A number's level is its quantile, so neither the unit nor an outlier changes a rule's reach.

    Equal values share their middle rank. Levels are linear between training values, and constant
    beyond them.
    """

    def __init__(self, training: Any) -> None:
        values, counts = np.unique(training, return_counts=True)
        quantiles = (counts.cumsum() - counts / 2) / len(training)
        # One value a level is enough, and keeps the scale of a long table small.
        kept = np.diff(_level(quantiles), prepend=-1) > 0
        kept[-1] = True
        self.values, self.quantiles = values[kept], quantiles[kept]
        self.is_whole = not (values % 1).any()

    def levels(self, numbers: Any) -> Any:
        return _level(self.quantiles_of(numbers))

    def quantiles_of(self, numbers: Any) -> Any:
        return np.interp(numbers, self.values, self.quantiles)

    def numbers(self, levels: Any) -> Any:
        """The inverse, up to rounding: where each level starts."""
        return np.interp(levels / LEVELS, self.quantiles, self.values)


class AsLevels:
    """A level for a number, and its position for a category. A gap matches any condition."""

    def __init__(self, table: Table, training: Any) -> None:
        self.table, self.training = table, training

    @cached_property
    def scales(self) -> list[Scale | None]:
        known = zip(self.table.attributes, _known(self.table, self.training), strict=True)
        return [None if attribute.categories else Scale(values) for attribute, values in known]

    def encode(self, values: Any) -> Any:
        levels = np.full(values.shape, MISSING, np.int64)
        for scale, column, target in zip(self.scales, values.T, levels.T, strict=True):
            known = ~np.isnan(column)
            target[known] = scale.levels(column[known]) if scale else column[known]
        return levels

    def numbers(self, values: Any) -> Any:
        """Quantiles in place of levels, and NaN for a gap."""
        pairs = zip(self.scales, values.T, strict=True)
        numbers = np.transpose(
            [scale.quantiles_of(each) if scale else each for scale, each in pairs]
        )
        return np.where(np.isnan(values), np.nan, numbers)


@dataclass(frozen=True)
class AsBits:
    """A bit per category; for a number a bit per threshold, so that # makes an interval.

    No bit can say "missing", so a gap falls in the median's bin, or the commonest category.
    """

    attributes: Sequence[Attribute]
    thresholds: list[list[float]]  # of each attribute; none for categories
    usual: list[int]  # each attribute's bin or category for a gap

    @classmethod
    def of(cls, table: Table, training: Any, bins: int) -> Self:
        ends: list[list[float]] = []
        usual = []
        for (_, categories), known in zip(table.attributes, _known(table, training), strict=True):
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
    def patterns(self) -> list[Any]:
        """For each attribute, the bits of each of its bins or categories."""
        return [
            np.eye(len(categories), dtype=bool)[:, len(categories) == 2 :]
            if categories
            else np.tri(len(ends) + 1, len(ends), -1, bool)
            for (_, categories), ends in zip(self.attributes, self.thresholds, strict=True)
        ]

    @property
    def length(self) -> int:
        return sum(pattern.shape[1] for pattern in self.patterns)

    def flags(self, values: Any) -> Any:
        """By row and bit."""
        parts = []
        for i, column in enumerate(values.T):
            bins = np.searchsorted(self.thresholds[i], column) if self.thresholds[i] else column
            parts.append(
                self.patterns[i][np.where(np.isnan(column), self.usual[i], bins).astype(int)]
            )
        return np.hstack(parts)

    def encode(self, values: Any) -> Any:
        return pack(self.flags(values))

    numbers = flags

    def meanings(self) -> list[str]:
        """What a 1 says, for each bit."""
        return [
            text
            for (name, categories), ends in zip(self.attributes, self.thresholds, strict=True)
            for text in (
                *(f"{name} is {label}" for label in categories[len(categories) == 2 :]),
                *(f"{name} > {end:.15g}" for end in ends),
            )
        ]


def thresholds(training: Any, bins: int) -> Any:
    """The upper ends of all bins but the last, which hold about equally many rows."""
    ordered, distinct = np.sort(training), np.unique(training)
    below_top = distinct[: max(1, len(distinct) - 1)]
    if len(distinct) <= bins:
        return below_top
    quantiles = ordered[(np.arange(1, bins) * len(ordered) - 1) // bins]
    # Nothing exceeds the largest value, and most rows may hold it.
    return np.unique(np.minimum(quantiles, below_top[-1]))


def _level(shares: Any) -> Any:
    return (np.clip(shares, 0, 1) * LEVELS).astype(np.int64)


def _known(table: Table, rows: Any) -> Iterator[Any]:
    """Each column's values in these rows. A zero stands in where there is none."""
    for column in table.values.T:
        values = column[rows]
        known = values[~np.isnan(values)]
        yield known if len(known) else np.zeros(1)
