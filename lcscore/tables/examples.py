"""A run's examples: its table, split and encoded as its settings say, and a baseline score."""

import hashlib
import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from lcscore.interface import BitStrings, RealVectors, Settings
from lcscore.interface.spaces import MISSING
from lcscore.interface.targets import Target
from lcscore.tables.encodings import AsBits, AsLevels
from lcscore.tables.knots import AsKnots, Ruler
from lcscore.tables.linear import LinearFit
from lcscore.tables.splits import Rows, split
from lcscore.tables.table import Heading, Table, heading_of

SPLIT_SETTINGS = ("split_seed", "validation_share", "test_share", "folds", "fold", "group_copies")
# The limits of the cache. It should hold every fold of a usual table, as runs come in any order.
MOST_KEPT, BYTES_KEPT = 256, 2**28
BASELINE_ROWS = 10_000  # more would hardly change the baseline


@dataclass(frozen=True)
class Coding:
    """What is stored of a run's training rows, so that its rules can be read and applied later."""

    heading: Heading
    trained_on: str  # a hash of those rows
    commonest_first: list[int]  # the classes, in the order in which they win ties
    bits: AsBits | None
    knots: AsKnots | None = None
    target: Target | None = None  # of a regression

    def to_json(self) -> str:
        """Without the heading, which all runs on a table share."""
        fields = {"trained_on": self.trained_on, "commonest_first": self.commonest_first}
        bits = {"thresholds": self.bits.thresholds, "usual": self.bits.usual} if self.bits else {}
        more = {"rulers": self.knots and self.knots.rulers, "target": self.target}
        return json.dumps(
            fields | bits | {k: v for k, v in more.items() if v}, separators=(",", ":")
        )

    @classmethod
    def from_json(cls, text: str, heading: Heading) -> Self:
        fields = json.loads(text)
        trained_on, order = fields.pop("trained_on"), fields.pop("commonest_first")
        rulers, target = fields.pop("rulers", None), fields.pop("target", None)
        bits = AsBits(heading.attributes, **fields) if fields else None
        knots = rulers and AsKnots([Ruler(*ruler) for ruler in rulers])
        return cls(heading, trained_on, order, bits, knots, target and Target(*target))

    def legend(self) -> list[str]:
        bits = self.bits.meanings() if self.bits else []
        lines = legend_of(bits, self.heading.class_name, self.heading.classes)
        rulers = self.knots.rulers if self.knots else ()
        for (name, labels), ruler in zip(self.heading.attributes, rulers, strict=False):
            if labels:
                pairs = map("{:g} for {}".format, ruler.knots, labels)
                lines.append(f"[{name}] is {', '.join(pairs)}")
        if self.target:
            lines.append(f"error: in thousandths of the range of {self.heading.class_name}")
        return lines


class Examples:
    """Get one from `examples_of`, so that runs with the same table and split share it."""

    def __init__(self, content: bytes, settings: Settings) -> None:
        self._content = content
        self.table = table = Table.from_bytes(content)
        how = {name: settings[name] for name in SPLIT_SETTINGS}
        self.training, self.validation, self.test = split(table, **how)
        self.encoding: AsBits | AsLevels | AsKnots
        self.space: BitStrings | RealVectors
        if bins := settings["bins"]:
            self.encoding = AsBits.of(table, self.training, bins)
            self.space = BitStrings(self.encoding.length, len(table))
        else:
            self.encoding = AsLevels(table, self.training)
            if knots := settings.get("knots"):
                self.encoding = AsKnots.of(table, self.training, knots - 1)
            is_categorical = tuple(bool(attribute.categories) for attribute in table.attributes)
            self.space = RealVectors(is_categorical, len(table))
        self.class_sizes = np.bincount(table.strata[self.training], minlength=len(table.classes))
        self.commonest_first = np.argsort(-self.class_sizes, kind="stable")
        # The rows of the test trials, and of the checks while a run lasts.
        self.watched = self.validation if len(self.validation) else self.training

    @cached_property
    def inputs(self) -> np.ndarray:
        inputs = self.encoding.encode(self.table.values)
        inputs.flags.writeable = False  # runs share them
        return inputs

    @cached_property
    def levels(self) -> list[np.ndarray]:
        """The distinct levels of each attribute, unless the `inputs` are bits."""
        return [np.flatnonzero(np.bincount(each[each != MISSING])) for each in self.inputs.T]

    @cached_property
    def numbers(self) -> np.ndarray:
        """The `inputs` as floats, unrounded."""
        numbers = np.ascontiguousarray(self.encoding.numbers(self.table.values), float)
        numbers.flags.writeable = False
        return numbers

    @cached_property
    def heading(self) -> Heading:
        return heading_of(self._content)

    @cached_property
    def coding(self) -> Coding:
        table = self.table
        training = table.among(self.training)
        # The letters keep a spreadsheet from reading it as a number.
        digest = f"rows-{hashlib.sha256(training.to_bytes()).hexdigest()[:12]}"
        bits = self.encoding if isinstance(self.encoding, AsBits) else None
        knots = self.encoding if isinstance(self.encoding, AsKnots) else None
        target = None if table.classes else self.target
        return Coding(self.heading, digest, self.commonest_first.tolist(), bits, knots, target)

    @cached_property
    def target(self) -> Target:
        return Target.of(self.table.labels[self.training], is_bounded=True)

    @cached_property
    def linear_answers(self) -> np.ndarray:
        """The baseline of a regression, for the test rows."""
        return LinearFit(self.table, self.training).predict(self.test)

    @cached_property
    def majority(self) -> float:
        """The commonest class's share of the table or of the watched rows, whichever is more."""
        labels = self.table.strata
        return max(majority_share(labels), majority_share(labels[self.watched]))

    @cached_property
    def baseline(self) -> tuple[str, float]:
        return best_column(self.table, self.training, self.watched, self.test)

    @cached_property
    def test_copies(self) -> float:
        """The mean size of the group of equal rows to which a test row belongs."""
        sizes = np.unique(self.table.first_copies[self.test], return_counts=True)[1]
        return float(sizes @ sizes / sizes.sum())

    def oversampled(self, exponent: float) -> Rows:
        """The training rows, each repeated as often as its class's rarity to this power."""
        if not exponent:
            return self.training
        rarity = self.class_sizes.max() / self.class_sizes[self.table.strata[self.training]]
        return np.repeat(self.training, np.round(rarity**exponent).astype(int))


def majority_share(labels: np.ndarray) -> float:
    return float(np.bincount(labels).max() / len(labels))


def legend_of(bits: list[str], class_name: str, classes: Sequence[str]) -> list[str]:
    lines = [f"bit {number}: {meaning}" for number, meaning in enumerate(bits, 1)]
    return lines + [f"action {a}: {class_name} is {label}" for a, label in enumerate(classes)]


def best_column(table: Table, training: Rows, choosing: Rows, test: Rows) -> tuple[str, float]:
    """The attribute that alone does best on the `choosing` rows, and its accuracy on `test`.

    This is the baseline of Holte (1993). A column that scores near 1 may give the class away.
    """
    training, choosing = (rows[:: 1 + len(rows) // BASELINE_ROWS] for rows in (training, choosing))
    hits = [_hits(table, column, training, choosing) for column in range(len(table.attributes))]
    best = int(np.argmax(hits))
    parts = np.array_split(test, 1 + len(test) // BASELINE_ROWS)
    right = sum(_hits(table, best, training, rows) for rows in parts)
    return table.attributes[best].name, right / len(test)


def _hits(table: Table, column: int, training: Rows, rows: Rows) -> int:
    """How many `rows` are classified rightly by a vote of the training rows of equal value."""
    order = training[np.argsort(table.values[training, column], kind="stable")]
    known, asked = table.values[order, column], table.values[rows, column]
    counts = np.zeros((len(order) + 1, len(table.classes)), np.int32)  # of each class so far
    counts[np.arange(1, len(counts)), table.labels[order]] = 1
    counts = counts.cumsum(axis=0, dtype=np.int32)
    start, stop = known.searchsorted(asked, "left"), known.searchsorted(asked, "right")
    if not table.attributes[column].categories:  # the nearest numbers vote too, up to √n in all
        more = np.maximum(np.sqrt(len(known)) - (stop - start), 0).astype(int) // 2
        start, stop = np.maximum(start - more, 0), np.minimum(stop + more, len(known))
    votes = counts[stop] - counts[start] + counts[-1] / len(counts)  # a tie goes to the commoner
    return int(np.count_nonzero(votes.argmax(axis=1) == table.labels[rows]))


_recent: dict[tuple[Any, ...], Examples] = {}  # the least recently used comes first
_lock = threading.Lock()


def examples_of(content: bytes, settings: Settings) -> Examples:
    key = (
        content,
        settings["bins"],
        settings.get("knots"),
        *(settings[name] for name in SPLIT_SETTINGS),
    )
    with _lock:
        _recent[key] = found = _recent.pop(key, None) or Examples(content, settings)
        while len(_recent) > max(1, min(MOST_KEPT, BYTES_KEPT // max(len(k[0]) for k in _recent))):
            del _recent[next(iter(_recent))]
    return found
