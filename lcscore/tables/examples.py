"""A table, split and encoded as a run's settings say. Runs that agree on those share one."""

import hashlib
import json
import threading
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from lcscore.interface.parameters import Settings
from lcscore.interface.spaces import BitStrings, RealVectors
from lcscore.tables.baseline import best_column
from lcscore.tables.encodings import AsBits, AsLevels
from lcscore.tables.splits import split
from lcscore.tables.table import Heading, ReadTable, Table

DECIDERS = ("bins", "split_seed", "validation_share", "test_share", "folds", "fold", "group_copies")
# Enough for every fold of a usual table, whose runs come in no order.
MOST_KEPT, BYTES_KEPT = 256, 2**28


@dataclass(frozen=True)
class Coding:
    """All that a run's rules need of its training rows, to be read and to answer."""

    heading: Heading
    trained_on: str  # names those rows
    commonest_first: list[int]  # the classes
    bits: AsBits | None

    def to_json(self) -> str:
        """Without the heading, which all runs on a table share."""
        fields = {"trained_on": self.trained_on, "commonest_first": self.commonest_first}
        bits = {"thresholds": self.bits.thresholds, "usual": self.bits.usual} if self.bits else {}
        return json.dumps(fields | bits, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str, heading: Heading) -> Self:
        fields = json.loads(text)
        trained_on, order = fields.pop("trained_on"), fields.pop("commonest_first")
        bits = AsBits(heading.attributes, **fields) if fields else None
        return cls(heading, trained_on, order, bits)

    def legend(self) -> list[str]:
        actions = [f"{self.heading.class_name} is {label}" for label in self.heading.classes]
        return legend_of(self.bits.meanings() if self.bits else [], actions)


class Examples:
    def __init__(self, content: bytes, bins: int | None, *how_to_split: Any) -> None:
        self._content = content
        self.table = table = Table.from_bytes(content)
        self.training, self.validation, self.test = split(table, *how_to_split)
        self.encoding: AsBits | AsLevels
        self.space: BitStrings | RealVectors
        if bins:
            self.encoding = AsBits.of(table, self.training, bins)
            self.space = BitStrings(self.encoding.length, len(table))
        else:
            self.encoding = AsLevels(table, self.training)
            self.space = RealVectors(
                tuple(bool(a.categories) for a in table.attributes), len(table)
            )
        self.class_sizes = np.bincount(table.labels[self.training], minlength=len(table.classes))
        self.commonest_first = np.argsort(-self.class_sizes, kind="stable")
        # The rows of the test trials, and of the checks while a run lasts.
        self.watched = self.validation if len(self.validation) else self.training

    @cached_property
    def inputs(self) -> Any:
        inputs = self.encoding.encode(self.table.values)
        inputs.flags.writeable = False  # runs share them
        return inputs

    @cached_property
    def numbers(self) -> np.ndarray:
        """The `inputs` as floats, unrounded."""
        numbers = np.ascontiguousarray(self.encoding.numbers(self.table.values), float)
        numbers.flags.writeable = False
        return numbers

    @property
    def heading(self) -> Heading:
        return self._content.heading if isinstance(self._content, ReadTable) else self.table.heading

    @cached_property
    def coding(self) -> Coding:
        table, rows = self.table, self.training
        training = replace(table, values=table.values[rows], labels=table.labels[rows], test_rows=0)
        # The letters keep a spreadsheet from reading it as a number.
        mark = f"rows-{hashlib.sha256(training.to_bytes()).hexdigest()[:12]}"
        bits = self.encoding if isinstance(self.encoding, AsBits) else None
        return Coding(self.heading, mark, self.commonest_first.tolist(), bits)

    @cached_property
    def majority(self) -> float:
        """The commonest class's share of the table or of the watched rows, whichever is more."""
        labels = self.table.labels
        return max(majority_share(labels), majority_share(labels[self.watched]))

    @cached_property
    def baseline(self) -> tuple[str, float]:
        return best_column(self.table, self.training, self.watched, self.test)

    @cached_property
    def test_copies(self) -> float:
        """How many test rows are a test row's copies, itself included, on average."""
        sizes = np.unique(self.table.first_copies[self.test], return_counts=True)[1]
        return float(sizes @ sizes / sizes.sum())

    def oversampled(self, exponent: float) -> Any:
        """The training rows, each as often as its class's rarity to this power."""
        if not exponent:
            return self.training
        rarity = self.class_sizes.max() / self.class_sizes[self.table.labels[self.training]]
        return np.repeat(self.training, np.round(rarity**exponent).astype(int))


def majority_share(labels: Any) -> float:
    return float(np.bincount(labels).max() / len(labels))


def legend_of(bits: list[str], actions: list[str]) -> list[str]:
    return [f"bit {number}: {text}" for number, text in enumerate(bits, 1)] + [
        f"action {action}: {text}" for action, text in enumerate(actions)
    ]


_recent: dict[tuple[Any, ...], Examples] = {}
_lock = threading.Lock()


def examples_of(content: bytes, settings: Settings) -> Examples:
    key: Any = (content, *(settings[name] for name in DECIDERS))
    with _lock:
        _recent[key] = found = _recent.pop(key, None) or Examples(*key)
        while len(_recent) > max(1, min(MOST_KEPT, BYTES_KEPT // max(len(k[0]) for k in _recent))):
            del _recent[next(iter(_recent))]
    return found
