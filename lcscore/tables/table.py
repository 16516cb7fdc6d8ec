"""A table of examples, as numbers and as bytes, and its heading, which holds none of its rows."""

import io
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lcscore.errors import InputError
from lcscore.tables.spelling import listed

SIGNATURE = b"lcstab1\n"
NAMES_SHOWN = 100


class Attribute(NamedTuple):
    name: str
    categories: tuple[str, ...] = ()  # none for a number


class Notation(NamedTuple):
    """How a table's source was written, so that new rows are read alike."""

    layout: Sequence[str] = ()  # all its columns
    decimal_mark: str | None = None
    units: Mapping[str, str] = {}  # of some attributes


class Heading(NamedTuple):
    """What a results folder keeps of a table."""

    attributes: tuple[Attribute, ...]
    class_name: str
    classes: tuple[str, ...]
    class_sizes: tuple[int, ...]
    test_rows: int
    copies: int  # rows that repeat an earlier one, though the table has room for them to differ
    notation: Notation

    @classmethod
    def from_fields(cls, *fields: Any) -> Self:
        """As JSON gives them back."""
        described, name, classes, sizes, test_rows, copies, notation = fields
        attributes = tuple(Attribute(name, tuple(labels)) for name, labels in described)
        return cls(attributes, name, (*classes,), (*sizes,), test_rows, copies, Notation(*notation))

    @property
    def majority(self) -> float:
        return max(self.class_sizes) / sum(self.class_sizes)


class FrameName(str):
    """Stands for a data frame where a path is expected."""

    frame: Any = None


class ReadTable(bytes):
    """A table's bytes, with what only its reader knew. That has no part in a run's id."""

    heading: Heading
    lines: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Table:
    attributes: tuple[Attribute, ...]
    values: NDArray[np.float64]  # rows × attributes; a category is its position, and NaN is missing
    class_name: str
    classes: tuple[str, ...]
    labels: NDArray[np.int64]  # each row's position in `classes`
    test_rows: int = 0  # how many of the last rows came from a test file
    notation: Notation | None = None  # which `to_bytes` leaves out

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def first_copies(self) -> NDArray[np.int64]:
        """For each row, the first that has the same attributes. They are compared by a hash."""
        hashes = np.zeros(len(self), np.uint64)
        for column in self.values.T:
            hashes = (hashes ^ _canonical(column).view("<u8")) * np.uint64(0x9E3779B97F4A7C15)
            hashes = (hashes ^ (hashes >> 32)) * np.uint64(0xBF58476D1CE4E5B9)
            hashes ^= hashes >> 29
        _, firsts, kinds = np.unique(hashes, return_index=True, return_inverse=True)
        return firsts[kinds]

    @cached_property
    def heading(self) -> Heading:
        rows = len(self) - self.test_rows
        copies = int(np.count_nonzero(self.first_copies[:rows] < np.arange(rows)))
        if copies and math.prod(map(_possible_values, self.values[:rows].T)) < rows:
            copies = 0
        sizes = tuple(np.bincount(self.labels, minlength=len(self.classes)).tolist())
        notation = self.notation or Notation(self._likely_layout())
        return Heading(
            self.attributes, self.class_name, self.classes, sizes, self.test_rows, copies, notation
        )

    def _likely_layout(self) -> list[str]:
        names = [*(name for name, _ in self.attributes), self.class_name]
        if not all(re.fullmatch(r"column[0-9]{1,4}", name) for name in names):
            return names
        return [f"column{n + 1}" for n in range(max(int(name[6:]) for name in names))]

    def to_bytes(self) -> bytes:
        """The signature, a line of JSON, and the two arrays. Run ids depend on every byte."""
        fields = [self.attributes, self.class_name, self.classes, len(self), self.test_rows]
        line = json.dumps(fields, separators=(",", ":")).encode("ascii")
        padding = b" " * (7 - len(line) % 8)  # the arrays start at a multiple of eight
        content = io.BytesIO()
        content.write(SIGNATURE + line + padding + b"\n")
        for part in np.array_split(self.values, 1 + self.values.size // 2**16):  # to spare memory
            content.write(_canonical(part).tobytes())
        content.write(self.labels.astype("<i8").tobytes())
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """The arrays are read-only views of `content`."""
        if not isinstance(content, bytes) or not content.startswith(SIGNATURE):
            raise InputError("this is not a stored table, or a later release wrote it")
        try:
            start = content.index(b"\n", len(SIGNATURE)) + 1
            described, name, classes, rows, test_rows = json.loads(content[len(SIGNATURE) : start])
            attributes = tuple(Attribute(name, tuple(labels)) for name, labels in described)
            values = np.frombuffer(content, "<f8", rows * len(attributes), start)
            labels = np.frombuffer(content, "<i8", rows, start + values.nbytes)
            if not 0 <= labels.min() <= labels.max() < len(classes):  # kernels index by them
                raise ValueError("a row has an unknown class")
        except (ValueError, TypeError) as error:
            raise InputError(f"the stored table is damaged ({error})") from None
        values = values.reshape(rows, len(attributes))
        return cls(attributes, values, name, tuple(classes), labels, test_rows)

    def describe(self) -> list[str]:
        numeric = [name for name, labels in self.attributes if not labels]
        categorical = [
            f"{name} ({len(labels)} labels)" for name, labels in self.attributes if labels
        ]
        sizes = zip(self.classes, self.heading.class_sizes, strict=True)
        lines = [
            f"rows: {len(self):,}",
            f"attributes: {len(numeric):,} numeric, {len(categorical):,} categorical",
            *([f"numeric: {listed(numeric, NAMES_SHOWN)}"] if numeric else []),
            *([f"categorical: {listed(categorical, NAMES_SHOWN)}"] if categorical else []),
            f"class column: {self.class_name}",
            f"classes: {', '.join(f'{label} {size / len(self):.1%}' for label, size in sizes)}",
        ]
        if missing := np.count_nonzero(np.isnan(self.values)):
            lines[1] += f"; missing values: {missing:,}"
        if copies := self.heading.copies:
            lines.append(f"rows that are copies of an earlier row: {copies:,}")
        if self.test_rows:
            lines[0] += f", of which {self.test_rows:,} from the test file"
            first_test = len(self) - self.test_rows
            if seen := np.count_nonzero(self.first_copies[first_test:] < first_test):
                lines.append(f"rows of the test file that are copies of a row in path: {seen:,}")
        return lines


def heading_of(table: bytes | Heading) -> Heading:
    if isinstance(table, Heading):
        return table
    return table.heading if isinstance(table, ReadTable) else Table.from_bytes(table).heading


def _canonical(numbers: Any) -> Any:
    """Zero and NaN each have several bit patterns."""
    return np.where(np.isnan(numbers), np.nan, numbers + 0.0).astype("<f8")


def _possible_values(column: Any) -> int:
    """A few values are all there are. Many show a range, in steps as fine as the closest two."""
    values = np.unique(column[~np.isnan(column)])
    if len(values) <= 10:
        return len(values) + bool(np.isnan(column).any())
    return 1 + round(min((values[-1] - values[0]) / np.diff(values).min(), 2**62))
