"""An encoding that a few numbers describe, so that a model can repeat it without the rows.

XCSF and ellipsoids need that: they compute with an input, and do not only compare it with bounds.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from lcscore.interface.spaces import LEVELS, MISSING
from lcscore.tables.encodings import known_values
from lcscore.tables.linear import LinearFit, centre_and_spread
from lcscore.tables.splits import Rows
from lcscore.tables.table import Table

SPREADS = 12**0.5  # so many standard deviations span 0 to 1, as they do for a uniform number


class Ruler(NamedTuple):
    """For one attribute."""

    knots: list[float]  # some of a number's quantiles. For labels, the number that each stands for
    shares: list[float]  # of the training rows below each knot; empty for labels
    centre: float
    width: float

    def levels(self, column: np.ndarray) -> np.ndarray:
        found = np.interp(column, self.knots, self.shares) * LEVELS if self.shares else column
        return np.where(np.isnan(column), MISSING, found).astype(np.int64)

    def numbers(self, column: np.ndarray) -> np.ndarray:
        """Linear in the attribute, within the training rows' range. A gap stays NaN."""
        if self.shares:
            plain = column.clip(self.knots[0], self.knots[-1])
        else:
            plain = np.interp(column, range(len(self.knots)), self.knots)
        return np.where(np.isnan(column), np.nan, 0.5 + (plain - self.centre) / self.width)

    def value_at(self, shares: np.ndarray) -> np.ndarray:
        """The inverse of `levels`, rounded for reading."""
        digits = digits_for(min(self.width, *np.diff(self.knots) * 30, np.inf))
        return np.array(
            [round(value, digits) for value in np.interp(shares, self.shares, self.knots).tolist()]
        )

    def bounds(self, lows: np.ndarray, highs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From shares to units, in the form of `bounds.from_text`."""
        if not self.shares:
            is_any, label = highs - lows == 1, (highs * LEVELS).round()
            return np.where(is_any, -np.inf, label - 0.5), np.where(is_any, np.inf, label)
        first, last = (int(share * LEVELS) / LEVELS for share in (self.shares[0], self.shares[-1]))
        return (
            np.select([lows <= first, lows > last], [-np.inf, np.inf], self.value_at(lows)),
            np.select([highs < first, highs >= last], [-np.inf, np.inf], self.value_at(highs)),
        )


@dataclass(frozen=True)
class AsKnots:
    """Conditions see a number's quantile, and a prediction sees the number itself.

    To a prediction, a label is its term in a linear fit to the training rows.
    """

    rulers: Sequence[Ruler]

    @classmethod
    def of(cls, table: Table, training: Rows, pieces: int) -> Self:
        has_labels = any(labels for _, labels in table.attributes)
        effects = (
            LinearFit(table, training).effects() if has_labels else [[]] * len(table.attributes)
        )
        rulers = []
        for known, terms in zip(known_values(table, training), effects, strict=True):
            knots, shares = (terms, []) if terms else _knots(known, pieces)
            centre, spread = centre_and_spread(
                np.take(terms, known.astype(int)) if terms else known
            )
            rulers.append(Ruler(knots, shares, centre, SPREADS * spread))
        return cls(rulers)

    def encode(self, values: np.ndarray) -> np.ndarray:
        return np.column_stack(list(map(Ruler.levels, self.rulers, values.T)))

    def numbers(self, values: np.ndarray) -> np.ndarray:
        return np.column_stack(list(map(Ruler.numbers, self.rulers, values.T)))

    def values_at(self, shares: np.ndarray) -> np.ndarray:
        """For any array whose last axis is by attribute. All must be numbers."""
        columns = map(Ruler.value_at, self.rulers, shares.reshape(-1, len(self.rulers)).T)
        return np.column_stack(list(columns)).reshape(shares.shape)

    def bounds(self, lows: np.ndarray, highs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each by rule and attribute."""
        ends = np.array(list(map(Ruler.bounds, self.rulers, lows.T, highs.T)))
        return ends[:, 0].T, ends[:, 1].T


def digits_for(width: float) -> int:
    """The decimals that resolve about a ten-thousandth of it."""
    return 3 - math.floor(math.log10(width))


def _knots(known: np.ndarray, pieces: int) -> tuple[list[float], list[float]]:
    """Equal quantiles become one knot, in the middle of their shares."""
    steps = np.arange(pieces + 1)
    quantiles = np.sort(known)[steps * (len(known) - 1) // pieces]
    knots, places, counts = np.unique(quantiles, return_inverse=True, return_counts=True)
    return knots.tolist(), (np.bincount(places, steps / pieces) / counts).tolist()
