"""A run's rows of one table, before they are split into columns.

numpy takes as long over a few rows as over hundreds, so a sweep splits those of many runs at once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

Columns = dict[str, Any]


class RawRows(NamedTuple):
    # Turns the `content` of some runs into their columns, end to end. Runs whose `split` is
    # equal can be split in one call.
    split: Callable[[Sequence[Any]], Columns]
    content: Any
    length: int
    text_bytes: int = 0

    @classmethod
    def of(cls, columns: Columns) -> "RawRows":
        """For rows that are in columns already."""
        text_bytes = sum(column.nbytes for column in columns.values() if column.dtype.kind == "S")
        rows = len(next(iter(columns.values())))
        widths = tuple(column.shape[1:] for column in columns.values())
        return cls(
            _Concatenation(tuple(columns), widths), tuple(columns.values()), rows, text_bytes
        )

    def columns(self) -> Columns:
        return self.split([self.content])


@dataclass(frozen=True)
class Fields:
    """Splits the bytes of arrays of structs."""

    dtype: np.dtype[Any]
    names: tuple[str, ...]

    def __call__(self, contents: Sequence[bytes]) -> Columns:
        records = np.frombuffer(bytearray().join(contents), self.dtype)
        return {name: records[name] for name in self.names}


@dataclass(frozen=True)
class _Concatenation:
    names: tuple[str, ...]
    widths: tuple[tuple[int, ...], ...]  # lists of unequal lengths cannot be joined

    def __call__(self, contents: Sequence[tuple[Any, ...]]) -> Columns:
        return {
            name: (np.ma if np.ma.isMaskedArray(parts[0]) else np).concatenate(parts)
            for name, parts in zip(self.names, zip(*contents, strict=True), strict=True)
        }
