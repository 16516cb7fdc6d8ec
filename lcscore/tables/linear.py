"""A linear fit to a table: the baseline of a regression, and the numbers that stand for labels."""

from typing import Any

import numpy as np

from lcscore.tables.splits import Rows
from lcscore.tables.table import Table

MOST_ROWS = 50_000  # more would hardly change the fit
RIDGE = 0.1  # on standardised columns; it matters only to a rare label, or a very wide table
MOST_STEPS = 300
TOLERANCE = 1e-20


class LinearFit:
    """With a term for each label. A missing number is the mean, and a missing label has no term."""

    def __init__(self, table: Table, rows: Rows) -> None:
        rows = rows[:: 1 + len(rows) // MOST_ROWS]
        self._table, values, targets = table, table.values[rows], table.labels[rows].astype(float)
        self._centres, self._spreads = np.transpose(list(map(centre_and_spread, values.T)))
        self._sizes = [len(attribute.categories) or 1 for attribute in table.attributes]
        self._mean, self._unit = centre_and_spread(targets)
        self._weights = _least_squares(self._design(values), (targets - self._mean) / self._unit)

    def predict(self, rows: Rows) -> np.ndarray:
        parts = np.array_split(rows, 1 + len(rows) // MOST_ROWS)
        sums = [self._design(self._table.values[part]) @ self._weights for part in parts]
        return self._mean + self._unit * np.concatenate(sums)

    def effects(self) -> list[list[float]]:
        """For each attribute, what each of its labels adds, in standard deviations."""
        weights = np.split(self._weights, np.cumsum(self._sizes))
        pairs = zip(self._table.attributes, weights, strict=False)
        return [own.round(4).tolist() if labels else [] for (_, labels), own in pairs]

    def _design(self, values: np.ndarray) -> Any:
        from scipy.sparse import csr_array  # slow to load, and only regression needs it

        is_label = np.array([bool(labels) for _, labels in self._table.attributes])
        is_known, starts = ~np.isnan(values), np.cumsum(self._sizes) - self._sizes
        entries = np.where(is_label, 1.0, (values - self._centres) / self._spreads)[is_known]
        columns = (starts + np.where(is_label & is_known, values, 0).astype(int))[is_known]
        ends = np.append(0, is_known.sum(axis=1).cumsum())
        return csr_array((entries, columns, ends), (len(values), sum(self._sizes)))


def centre_and_spread(column: np.ndarray) -> tuple[float, float]:
    """The mean and the standard deviation of the known numbers. The second is never zero."""
    known = column[~np.isnan(column)]
    if not len(known) or (span := np.ptp(known)) == 0:
        return float(known[0]) if len(known) else 0.0, 1.0
    shares = (known - known.min()) / span  # whose squares can neither overflow nor vanish
    return float(known.min() + span * shares.mean()), float(span * shares.std())


def _least_squares(design: Any, targets: np.ndarray) -> np.ndarray:
    """By conjugate gradients. A library's solver calls BLAS, whose last digits vary by CPU."""
    weights = np.zeros(design.shape[1])
    direction = residual = design.T @ targets
    size = first_size = (residual * residual).sum()
    for _ in range(MOST_STEPS):
        if size <= TOLERANCE * first_size:
            break
        image = design.T @ (design @ direction) + RIDGE * direction
        step = size / (direction * image).sum()
        weights, residual = weights + step * direction, residual - step * image
        size, last_size = (residual * residual).sum(), size
        direction = residual + size / last_size * direction
    return weights
