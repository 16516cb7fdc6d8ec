"""A table's rows as a learner's inputs: levels for intervals, or bits."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from lcscore.errors import InputError
from lcscore.rules.bits import pack
from lcscore.spaces import MAX_BITS, MISSING, BitStrings, RealVectors
from lcscore.tables.scaling import Scale, thresholds
from lcscore.tables.table import Table


class AsLevels:
    """A level for a number, and its position for a category. A gap matches any condition."""

    def __init__(self, table: Table, training: Any) -> None:
        self.table, self.training = table, training
        self.space = RealVectors(tuple(bool(a.categories) for a in table.attributes), len(table))

    @cached_property
    def scales(self) -> list[Scale | None]:
        known = zip(self.space.categorical, _known(self.table, self.training), strict=True)
        return [None if is_categorical else Scale(values) for is_categorical, values in known]

    def encode(self, values: Any) -> Any:
        levels = np.full(values.shape, MISSING, np.int64)
        for scale, column, target in zip(self.scales, values.T, levels.T, strict=True):
            known = ~np.isnan(column)
            target[known] = scale.levels(column[known]) if scale else column[known]
        return levels


class AsBits:
    """A bit per category; for a number a bit per threshold, so that # makes an interval.

    No bit can say "missing", so a gap stands for the median, or the commonest category.
    """

    def __init__(self, table: Table, training: Any, bins: int) -> None:
        self.table = table
        self.marks: list[Any] = []  # for each attribute, its bits' thresholds or categories
        self.usual: list[float] = []
        for (_, categories), known in zip(table.attributes, _known(table, training), strict=True):
            if categories:
                self.marks.append(np.arange(len(categories) == 2, len(categories), dtype=int))
                self.usual.append(float(np.bincount(known.astype(int)).argmax()))
            else:
                self.marks.append(thresholds(known, bins))
                self.usual.append(np.quantile(known, 0.5, method="lower"))
        self.space = BitStrings(sum(map(len, self.marks)), len(table))
        if self.space.length > MAX_BITS:
            raise InputError(
                f"with bins={bins} the table needs {self.space.length:,} bits, past the limit of"
                f" {MAX_BITS:,}"
            )

    def flags(self, attribute: int, values: Any) -> Any:
        """An attribute's bits, in a row for each of these values."""
        filled = np.where(np.isnan(values), self.usual[attribute], values)[:, None]
        marks = self.marks[attribute]
        return filled == marks if self.table.attributes[attribute].categories else filled > marks

    def encode(self, values: Any) -> Any:
        return pack(np.hstack([self.flags(*column) for column in enumerate(values.T)]))

    def meanings(self) -> list[str]:
        """What a 1 says, for each bit."""
        return [
            f"{name} is {categories[mark]}" if categories else f"{name} > {mark:.15g}"
            for (name, categories), marks in zip(self.table.attributes, self.marks, strict=True)
            for mark in marks
        ]


def _known(table: Table, rows: Any) -> Iterator[Any]:
    """Each column's values in these rows. A zero stands in where there is none."""
    for column in table.values.T:
        values = column[rows]
        known = values[~np.isnan(values)]
        yield known if len(known) else np.zeros(1)
