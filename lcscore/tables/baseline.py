"""The best single column, after Holte (1993): if it scores as well as the rules, look at it."""

from typing import Any

import numpy as np

from lcscore.tables.table import Table

MOST_ROWS = 10_000  # more would hardly change an answer


def best_column(table: Table, training: Any, choosing: Any, test: Any) -> tuple[str, float]:
    """The attribute that alone does best on the `choosing` rows, and its accuracy on `test`."""
    training, choosing = (rows[:: 1 + len(rows) // MOST_ROWS] for rows in (training, choosing))
    hits = [_hits(table, column, training, choosing) for column in range(len(table.attributes))]
    best = int(np.argmax(hits))
    parts = np.array_split(test, 1 + len(test) // MOST_ROWS)
    right = sum(_hits(table, best, training, rows) for rows in parts)
    return table.attributes[best].name, right / len(test)


def _hits(table: Table, column: int, training: Any, rows: Any) -> int:
    """The training rows of equal value vote. For a number, so do the nearest, up to √n in all."""
    order = training[np.argsort(table.values[training, column], kind="stable")]
    known, asked = table.values[order, column], table.values[rows, column]
    counts = np.zeros((len(order) + 1, len(table.classes)), np.int32)  # of each class so far
    counts[np.arange(1, len(counts)), table.labels[order]] = 1
    counts = counts.cumsum(axis=0, dtype=np.int32)
    start, stop = (np.searchsorted(known, asked, side) for side in ("left", "right"))  # type: ignore[call-overload]
    if not table.attributes[column].categories:
        more = np.maximum(np.sqrt(len(known)) - (stop - start), 0).astype(int) // 2
        start, stop = np.maximum(start - more, 0), np.minimum(stop + more, len(known))
    votes = counts[stop] - counts[start] + counts[-1] / len(counts)  # a tie goes to the commoner
    return int(np.count_nonzero(votes.argmax(axis=1) == table.labels[rows]))
