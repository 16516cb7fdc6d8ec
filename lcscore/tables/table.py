"""A table in memory and as bytes, and its heading, which describes it without any of its rows."""

import io
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lcscore.errors import InputError
from lcscore.interface.spaces import MAX_REWARD
from lcscore.tables.spelling import listed

SIGNATURE = b"lcstab1\n"
NAMES_SHOWN = 100


class Attribute(NamedTuple):
    name: str
    categories: tuple[str, ...] = ()  # empty for a numeric attribute


class Notation(NamedTuple):
    """How a table's source was written, so that new rows are read alike."""

    layout: Sequence[str] = ()  # the names of all its columns, in order
    decimal_mark: str | None = None
    units: Mapping[str, str] = {}  # by attribute, for those that were written with a unit


class Heading(NamedTuple):
    """What a results folder keeps of a table."""

    attributes: tuple[Attribute, ...]
    class_name: str
    classes: tuple[str, ...]  # none if the column to learn holds numbers
    class_sizes: tuple[int, ...]  # then just the count of rows
    test_rows: int
    copies: int  # rows that repeat an earlier one; 0 if there are so few inputs that rows must
    notation: Notation

    @classmethod
    def from_fields(cls, *fields: Any) -> Self:
        """Restore a heading from JSON, which has turned its tuples into lists."""
        described, name, classes, sizes, test_rows, copies, notation = fields
        attributes = tuple(Attribute(name, tuple(labels)) for name, labels in described)
        return cls(attributes, name, (*classes,), (*sizes,), test_rows, copies, Notation(*notation))

    @property
    def majority(self) -> float:
        return max(self.class_sizes) / sum(self.class_sizes)


class FrameName(str):
    """The name that stands for a data frame in a setting that expects a path."""

    frame: Any = None


class ReadTable(bytes):
    """A table's bytes, with what was learnt in reading it. Only the bytes count in a run's id."""

    heading: Heading
    lines: Sequence[str] = ()  # that tell the user what was read
    row_numbers: NDArray[np.int32] | None = None


@dataclass(frozen=True, eq=False)
class Table:
    attributes: tuple[Attribute, ...]
    values: NDArray[np.float64]  # rows × attributes; a category is its position, and NaN is missing
    class_name: str
    classes: tuple[str, ...]
    labels: NDArray[Any]  # each row's position in `classes` or, if there are none, its number
    test_rows: int = 0  # how many of the last rows came from a test file
    # These two are None after `from_bytes`, since the bytes leave them out.
    notation: Notation | None = None
    row_numbers: NDArray[np.int32] | None = None  # each row's line or row in its source, from 1

    def __len__(self) -> int:
        return len(self.labels)

    def among(self, rows: NDArray[np.int64]) -> Self:
        values, labels = self.values[rows], self.labels[rows]
        return replace(self, values=values, labels=labels, test_rows=0, row_numbers=None)

    def confusion(self, rows: NDArray[np.int64], answers: NDArray[np.int64]) -> NDArray[np.int64]:
        """Counts these rows, with a row for each true class and a column for each answer."""
        count = len(self.classes)
        pairs = self.labels[rows] * count + answers
        return np.bincount(pairs, minlength=count**2).reshape(count, count)

    @cached_property
    def strata(self) -> NDArray[np.int64]:
        """Each row's class. All the rows of a regression count as one."""
        return self.labels if self.classes else np.zeros(len(self), np.int64)

    @cached_property
    def first_copies(self) -> NDArray[np.int64]:
        """For each row, the first row with the same attribute values, as found by a hash."""
        hashes = np.zeros(len(self), np.uint64)
        for column in self.values.T:
            hashes = (hashes ^ _canonical(column).view("<u8")) * np.uint64(0x9E3779B97F4A7C15)
            hashes = (hashes ^ (hashes >> 32)) * np.uint64(0xBF58476D1CE4E5B9)
            hashes ^= hashes >> 29
        _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
        return firsts[groups]

    @cached_property
    def heading(self) -> Heading:
        rows = len(self) - self.test_rows
        copies = int(np.count_nonzero(self.first_copies[:rows] < np.arange(rows)))
        if copies and math.prod(map(_possible_values, self.values[:rows].T)) < rows:
            copies = 0
        sizes = tuple(np.bincount(self.strata, minlength=len(self.classes)).tolist())
        notation = self.notation or Notation(self._likely_layout())
        return Heading(
            self.attributes, self.class_name, self.classes, sizes, self.test_rows, copies, notation
        )

    def _likely_layout(self) -> list[str]:
        """The source's columns, if they are not known. column1, column3 imply a column2."""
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
        content.write((self.labels.astype("<i8") if self.classes else _canonical(self.labels)).data)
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
            labels = np.frombuffer(
                content, "<i8" if classes else "<f8", rows, start + values.nbytes
            )
            low, high = (0, len(classes) - 1) if classes else (-MAX_REWARD, MAX_REWARD)
            if not low <= labels.min() <= labels.max() <= high:  # kernels index by classes
                raise ValueError("a row has an unknown class, or a number that is too large")
        except (ValueError, TypeError) as error:
            raise InputError(f"the stored table is damaged ({error})") from None
        values = values.reshape(rows, len(attributes))
        return cls(attributes, values, name, tuple(classes), labels, test_rows)

    def describe(self) -> list[str]:
        numeric = [name for name, labels in self.attributes if not labels]
        categorical = [f"{name} ({len(held)} labels)" for name, held in self.attributes if held]
        lines = [
            f"rows: {len(self):,}",
            f"attributes: {len(numeric):,} numeric, {len(categorical):,} categorical",
            *([f"numeric: {listed(numeric, NAMES_SHOWN)}"] if numeric else []),
            *([f"categorical: {listed(categorical, NAMES_SHOWN)}"] if categorical else []),
            *self._describe_target(),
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

    def _describe_target(self) -> list[str]:
        if not self.classes:
            return [f"value column: {self.class_name}"]
        sizes = zip(self.classes, self.heading.class_sizes, strict=True)
        return [
            f"class column: {self.class_name}",
            f"classes: {', '.join(f'{label} {size / len(self):.1%}' for label, size in sizes)}",
        ]


def as_quantity(column: str) -> str:
    """Advice for a column of many numbers that was taken as the class."""
    return f"If '{column}' is a number to predict, name it as value_column, with algorithm=xcsf"


def heading_of(table: bytes | Heading) -> Heading:
    if isinstance(table, Heading):
        return table
    return table.heading if isinstance(table, ReadTable) else Table.from_bytes(table).heading


def _canonical(numbers: np.ndarray) -> np.ndarray:
    """Give zero and NaN one bit pattern each, so that equal tables have equal bytes."""
    return np.where(np.isnan(numbers), np.nan, numbers + 0.0).astype("<f8")


def _possible_values(column: np.ndarray) -> int:
    """Up to ten values are taken to be all. More stand for a range, in their smallest step."""
    values = np.unique(column[~np.isnan(column)])
    if len(values) <= 10:
        return len(values) + bool(np.isnan(column).any())
    return 1 + round(min((values[-1] - values[0]) / np.diff(values).min(), 2**62))
