"""A straight line through noisy points, of which some are known only to lie beyond a bound.

A point strays from the line by its own error and by a scatter that is common to all, since no law
is exact. The scatter is unknown, and integrated out. With exact, uncensored points this gives least
squares and Student's interval, but for a cap on the scatter.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import scipy

from sweep.analysis.intervals import LEVEL

_SCATTERS = np.geomspace(1e-4, 3, 60)  # of a logarithm: at most a factor of 20
_DRAWS = 1024


class Line(NamedTuple):
    """Weighted draws of a line's parameters."""

    intercept: np.ndarray
    slope: np.ndarray
    stray: np.ndarray  # how far from it the true value at a new x lies
    weight: np.ndarray
    log_evidence: float

    def summarise(self, draws: np.ndarray) -> np.ndarray:
        """The median, and the ends of the 95% interval."""
        levels = [0.5, LEVEL / 2, 1 - LEVEL / 2]
        return np.quantile(draws, levels, weights=self.weight, method="inverted_cdf")


def fit_line(x: np.ndarray, y: np.ndarray, error: np.ndarray, side: np.ndarray) -> Line:
    """`side` is 0 for a measured point, 1 if its value is above `y`, and -1 if below.

    At least two measured points must differ in `x`.
    """
    # On a standard scale the evidence for one `x` can be weighed against that for another.
    centre, spread = x.mean(), x.std()
    design = np.column_stack([np.ones(len(x)), (x - centre) / spread])
    measured, normal = side == 0, _normal_draws()
    known, values = design[measured], y[measured]
    parts = []
    for scatter in _SCATTERS:
        variance = scatter**2 + error[measured] ** 2
        covariance = np.linalg.inv(known.T / variance @ known)
        best = covariance @ (known.T @ (values / variance))
        misfit = ((values - known @ best) ** 2 / variance + np.log(variance)).sum()
        jeffreys = np.log(scatter**2 * np.sqrt((variance**-2).sum()))
        log_weight = jeffreys + (np.linalg.slogdet(covariance)[1] - misfit) / 2
        lines = best + normal[:, :2] @ np.linalg.cholesky(covariance).T
        beyond = side[~measured] * (lines @ design[~measured].T - y[~measured])
        log_weight += scipy.special.log_ndtr(
            beyond / np.sqrt(scatter**2 + np.mean(error[measured] ** 2))
        ).sum(axis=1)
        parts.append(np.column_stack([lines, scatter * normal[:, 2], log_weight]))
    level, tilt, stray, log_weights = np.concatenate(parts).T
    evidence = float(scipy.special.logsumexp(log_weights))
    slope = tilt / spread
    return Line(level - slope * centre, slope, stray, np.exp(log_weights - evidence), evidence)


@cache
def _normal_draws() -> np.ndarray:
    """Fixed and evenly spread, so that a fit is the same every time."""
    half = scipy.special.ndtri(
        scipy.stats.qmc.Halton(3, scramble=False).random(_DRAWS // 2 + 1)[1:]
    )
    return np.concatenate([half, -half])
