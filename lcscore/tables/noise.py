"""How well a table's value can be predicted at all, judged quickly.

A linear fit is improved by gradient-boosted trees, and both are scored on other rows.
"""

import numpy as np

from lcscore.tables.linear import LinearFit
from lcscore.tables.splits import Rows
from lcscore.tables.table import Table

MOST_ATTRIBUTES = 32
TREES, DEPTH, BINS, RATE = 60, 3, 16, 0.3
PRIOR_ROWS = 5  # a leaf counts so many more rows with nothing to add, which damps a small one


def errors_of_fits(table: Table, fitting: Rows, scoring: Rows) -> tuple[float, float]:
    """The mean absolute error of the linear fit, and the least that any number of trees leaves."""
    rows, n = np.concatenate([fitting, scoring]), len(fitting)
    unit = np.ptp(table.labels[rows]) or 1.0
    misses = (table.labels[rows] - LinearFit(table, fitting).predict(rows)) / unit
    bins = np.column_stack([_bins(column[rows]) for column in table.values.T])
    gains = _gains(bins[:n], np.zeros(n, int), misses[:n]).max(axis=1)
    bins = bins[:, np.argsort(-gains, kind="stable")[:MOST_ATTRIBUTES]]
    errors = [np.abs(misses[n:]).mean()]
    for _ in range(TREES):
        leaves = np.zeros(len(rows), int)
        for _ in range(DEPTH):  # all the leaves of a level share one split
            attribute, last = divmod(_gains(bins[:n], leaves[:n], misses[:n]).argmax(), BINS)
            leaves = 2 * leaves + (bins[:, attribute] > last)
        sums, counts = (np.bincount(leaves[:n], w, 2**DEPTH) for w in (misses[:n], None))
        misses = misses - RATE * (sums / (counts + PRIOR_ROWS))[leaves]
        errors.append(np.abs(misses[n:]).mean())
    return float(unit * errors[0]), float(unit * min(errors))


def _bins(column: np.ndarray) -> np.ndarray:
    """By rank. A gap ranks last."""
    return np.sort(column).searchsorted(column) * BINS // len(column)


def _gains(bins: np.ndarray, leaves: np.ndarray, misses: np.ndarray) -> np.ndarray:
    """By attribute and bin, the squared error that a split after that bin would remove."""
    shape = (leaves.max() + 1, bins.shape[1], BINS)
    cells = ((leaves[:, None] * shape[1] + np.arange(shape[1])) * BINS + bins).ravel()
    sums, counts = (
        np.bincount(cells, weights, np.prod(shape)).reshape(shape).cumsum(axis=2)
        for weights in (misses.repeat(shape[1]), None)
    )
    above = (sums[..., -1:] - sums) ** 2 / (counts[..., -1:] - counts + PRIOR_ROWS)
    return np.asarray((sums**2 / (counts + PRIOR_ROWS) + above).sum(axis=0))
