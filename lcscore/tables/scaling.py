"""Where a number lies among the training rows' values of its column. No other row has a say."""

from typing import Any

import numpy as np

from lcscore.spaces import LEVELS


class Scale:
    """A number's level is its quantile, so neither the unit nor an outlier changes a rule's reach.

    Equal values share their middle rank. Levels are linear between training values, and constant
    beyond them.
    """

    def __init__(self, training: Any) -> None:
        values, counts = np.unique(training, return_counts=True)
        quantiles = (counts.cumsum() - counts / 2) / len(training)
        # One value a level is enough, and keeps the scale of a long table small.
        kept = np.diff(_level(quantiles), prepend=-1) > 0
        kept[-1] = True
        self.values, self.quantiles = values[kept], quantiles[kept]
        self.is_whole = not (values % 1).any()

    def levels(self, numbers: Any) -> Any:
        return _level(np.interp(numbers, self.values, self.quantiles))

    def number(self, level: float) -> float:
        """The inverse: where a level starts."""
        return float(np.interp(level / LEVELS, self.quantiles, self.values))


def thresholds(training: Any, bins: int) -> Any:
    """The upper ends of all bins but the last, which hold about equally many rows."""
    ordered, distinct = np.sort(training), np.unique(training)
    below_top = distinct[: max(1, len(distinct) - 1)]
    if len(distinct) <= bins:
        return below_top
    quantiles = ordered[(np.arange(1, bins) * len(ordered) - 1) // bins]
    # Nothing exceeds the largest value, and most rows may hold it.
    return np.unique(np.minimum(quantiles, below_top[-1]))


def _level(shares: Any) -> Any:
    return (np.clip(shares, 0, 1) * LEVELS).astype(np.int64)
