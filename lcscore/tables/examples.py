"""A table, split and encoded as a run's settings say. Runs that agree on those share one."""

import hashlib
import threading
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from lcscore.parameters import Settings
from lcscore.tables.encodings import AsBits, AsLevels
from lcscore.tables.splits import split
from lcscore.tables.table import Table

DECIDERS = ("bins", "split_seed", "validation_share", "test_share", "folds", "fold")
# Enough for every fold of a usual table, whose runs come in no order.
MOST_KEPT, BYTES_KEPT = 256, 2**28


class Examples:
    def __init__(self, content: bytes, bins: int | None, *how_to_split: Any) -> None:
        self.table = table = Table.from_bytes(content)
        self.training, self.validation, self.test = split(table, *how_to_split)
        self.encoding = (
            AsBits(table, self.training, bins) if bins else AsLevels(table, self.training)
        )
        counts = np.bincount(table.labels[self.training], minlength=len(table.classes))
        self.commonest_first = np.argsort(-counts, kind="stable")
        # The rows of the test trials, and of the checks while a run lasts.
        self.watched = self.validation if len(self.validation) else self.training

    @cached_property
    def inputs(self) -> Any:
        inputs = self.encoding.encode(self.table.values)
        inputs.flags.writeable = False  # runs share them
        return inputs

    @cached_property
    def mark(self) -> str:
        """Names the training rows. The letters keep a spreadsheet from reading it as a number."""
        table, rows = self.table, self.training
        training = replace(table, values=table.values[rows], labels=table.labels[rows], test_rows=0)
        return f"rows-{hashlib.sha256(training.to_bytes()).hexdigest()[:12]}"

    @cached_property
    def majority(self) -> float:
        """The commonest class's share of the table or of the watched rows, whichever is more."""
        labels = self.table.labels
        return max(majority_share(labels), majority_share(labels[self.watched]))


def majority_share(labels: Any) -> float:
    return float(np.bincount(labels).max() / len(labels))


_recent: dict[tuple[Any, ...], Examples] = {}
_lock = threading.Lock()


def examples_of(content: bytes, settings: Settings) -> Examples:
    key: Any = (content, *(settings[name] for name in DECIDERS))
    with _lock:
        _recent[key] = found = _recent.pop(key, None) or Examples(*key)
        while len(_recent) > max(1, min(MOST_KEPT, BYTES_KEPT // max(len(k[0]) for k in _recent))):
            del _recent[next(iter(_recent))]
    return found
