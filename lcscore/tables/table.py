"""A table of examples, as numbers and as bytes."""

import io
import json
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lcscore.errors import InputError

SIGNATURE = b"lcstab1\n"


class Attribute(NamedTuple):
    name: str
    categories: tuple[str, ...] = ()  # none for a number


@dataclass(frozen=True, eq=False)
class Table:
    attributes: tuple[Attribute, ...]
    values: NDArray[np.float64]  # rows × attributes; a category is its position, and NaN is missing
    class_name: str
    classes: tuple[str, ...]
    labels: NDArray[np.int64]  # each row's position in `classes`
    test_rows: int = 0  # how many of the last rows came from a test file

    def __len__(self) -> int:
        return len(self.labels)

    def to_bytes(self) -> bytes:
        """The signature, a line of JSON, and the two arrays. Run ids depend on every byte."""
        fields = [self.attributes, self.class_name, self.classes, len(self), self.test_rows]
        line = json.dumps(fields, separators=(",", ":")).encode("ascii")
        padding = b" " * (7 - len(line) % 8)  # the arrays start at a multiple of eight
        content = io.BytesIO()
        content.write(SIGNATURE + line + padding + b"\n")
        for part in np.array_split(self.values, 1 + self.values.size // 2**16):  # to spare memory
            # Zero and NaN each have several bit patterns.
            content.write(np.where(np.isnan(part), np.nan, part + 0.0).astype("<f8").tobytes())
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
        categorical = sum(bool(attribute.categories) for attribute in self.attributes)
        counts = np.bincount(self.labels, minlength=len(self.classes))
        shares = (f"{c} {n / len(self):.1%}" for c, n in zip(self.classes, counts, strict=True))
        tested = f", of which {self.test_rows:,} from the test file" if self.test_rows else ""
        missing = np.isnan(self.values).sum()
        return [
            f"rows: {len(self):,}{tested}",
            f"attributes: {len(self.attributes) - categorical:,} numeric, {categorical:,}"
            " categorical" + (f"; missing values: {missing:,}" if missing else ""),
            f"class column: {self.class_name}",
            f"classes: {', '.join(shares)}",
        ]
