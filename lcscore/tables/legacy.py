"""What only the results folders of older releases need. No new run comes here.

Release 0.1.1 stored a table as JSON text: each column's cells, with the class last. Each run's seed
split the rows anew.
"""

import json
from typing import Any

import numpy as np

from lcscore.compiler import Random
from lcscore.interface import Settings
from lcscore.tables.examples import legend_of, majority_share


def majority(content: str) -> float:
    *_, classes = json.loads(content).values()
    return majority_share(np.unique(classes, return_inverse=True)[1])


def legend(content: str, settings: Settings, seed: int) -> list[str]:
    *columns, (class_name, classes) = json.loads(content).items()
    rows, random = list(range(len(classes))), Random(seed, "split")
    for i in range(1, len(rows)):
        j = random.below(i + 1)
        rows[i], rows[j] = rows[j], rows[i]
    held_out = sum(round(len(rows) * settings[key]) for key in ("validation_share", "test_share"))
    training = rows[: len(rows) - held_out]
    bits = [f"{n} {text}" for n, c in columns for text in _bits(c, training, settings["bins"])]
    return legend_of(bits, class_name, sorted(set(classes)))


def _bits(cells: list[Any], training: list[int], bins: int) -> list[str]:
    """What a 1 means, for each bit of a column."""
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
