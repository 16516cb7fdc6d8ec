"""Explains the runs of the table family's version 1, which release 0.1.1 stored.

Its input was JSON: each column's cells, the class last. The run's seed split the rows.
"""

import json
from typing import Any

import numpy as np

from lcscore.compiler.kernels import kernel
from lcscore.compiler.random import Random
from lcscore.compiler.structs import Array, Struct
from lcscore.interface.parameters import Settings


class Shuffled(Struct):
    rows: Array[int]

    @kernel
    def shuffle(self, random: Random) -> None:
        for i in range(1, len(self.rows)):
            j = random.below(i + 1)
            self.rows[i], self.rows[j] = self.rows[j], self.rows[i]


def labels(content: str) -> Any:
    return np.unique([*json.loads(content).values()][-1], return_inverse=True)[1]


def meanings(content: str, settings: Settings, seed: int) -> tuple[list[str], list[str]]:
    """What each bit's 1 says, and each action."""
    *columns, (class_name, classes) = json.loads(content).items()
    order = Shuffled()
    order.rows = rows = np.arange(len(classes))
    order.shuffle(Random(seed, "split"))
    held_out = sum(round(len(rows) * settings[key]) for key in ("validation_share", "test_share"))
    training = rows[: len(rows) - held_out]
    bits = [f"{n} {text}" for n, c in columns for text in _bits(c, training, settings["bins"])]
    return bits, [f"{class_name} is {label}" for label in sorted(set(classes))]


def _bits(cells: list[Any], training: Any, bins: int) -> list[str]:
    values = sorted(set(cells))
    if isinstance(values[0], str):
        verb = "is" if len(values) > 1 else "is not"
        return [f"{verb} {label}" for label in (values if len(values) > 2 else values[-1:])]
    thresholds = values[: max(1, len(values) - 1)]
    if len(values) > bins:
        ordered = np.sort(np.array(cells)[training])
        below_top = ordered[max(np.searchsorted(ordered, ordered[-1]) - 1, 0)]
        thresholds = np.minimum(ordered[(np.arange(1, bins) * len(ordered) - 1) // bins], below_top)
    return [f"> {threshold:g}" for threshold in thresholds]
