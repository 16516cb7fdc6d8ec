"""95% confidence intervals, for many groups at once. The seed is the unit that is resampled."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pandas as pd
import scipy

from sweep.study.catalog import Record

Ends = tuple[np.ndarray, np.ndarray]  # the low and the high ends of many intervals

LEVEL = 0.05
_UPPER = 1 - LEVEL / 2
_RESAMPLES = 999
_NO_SPREAD = 1e6
_SHARES = {
    "auc",
    "final_performance",
    "test_performance",
    "performance",
    "training_performance",
    "optimal_share",
    "final_specificity",
}
_BOOTSTRAPPED_SEEDS = range(5, 2001)  # fewer give too few resamples; more agree with Student's t


def with_interval(column: str) -> tuple[str, str, str]:
    """The names of an estimate and of its interval's ends."""
    return column, f"{column}_low", f"{column}_high"


def interval_text(row: Record, name: str, show: Callable[[float], str] = "{:.3f}".format) -> str:
    """The interval of an estimate in a row of a table, as in `0.912 to 0.950`."""
    return " to ".join(show(row[end]) for end in with_interval(name)[1:])


def student(seeds: np.ndarray | float) -> np.ndarray:
    """How many standard errors an interval reaches to each side. NaN for one seed."""
    return scipy.special.stdtrit(np.asarray(seeds) - 1, _UPPER)


def seeds_variance(runs: pd.DataFrame, parts: pd.Series) -> float:
    """Of the sum of these weighted parts of a score, one for each run."""
    by_seed = (parts - parts.groupby(runs["fold"]).transform("mean")).groupby(runs["seed"]).sum()
    return float(np.square(by_seed).sum() * len(by_seed) / max(len(by_seed) - 1, 1))


def clopper_pearson(share: np.ndarray, count: np.ndarray) -> Ends:
    """The exact interval for a share of `count` observations. Wilson's covers too little near 1."""
    # The inverse is slow, and a large grid has few distinct pairs. A complex number holds one.
    pairs, place = np.unique(share + 1j * count, return_inverse=True)
    hits, misses = pairs.real * pairs.imag, (1 - pairs.real) * pairs.imag
    low = np.where(hits == 0, 0, scipy.special.betaincinv(hits, misses + 1, LEVEL / 2))
    high = np.where(misses == 0, 1, scipy.special.betaincinv(hits + 1, misses, _UPPER))
    return low[place].reshape(share.shape), high[place].reshape(share.shape)


def score_interval(share: np.ndarray, z2_per_n: np.ndarray) -> Ends:
    """Wilson's score interval, given z² / n. It stays within 0 and 1."""
    centre = (share + z2_per_n / 2) / (1 + z2_per_n)
    reach = np.sqrt(z2_per_n * share * (1 - share) + z2_per_n**2 / 4) / (1 + z2_per_n)
    return (centre - reach).clip(0, 1), (centre + reach).clip(0, 1)


def within_range(name: str, interval: Ends, least: np.ndarray, most: np.ndarray) -> Ends:
    """Keep an interval above 0, and a share's below 1, where all the values behind it are."""
    low, high = interval
    capped = (least >= 0) & (most <= 1) & (name in _SHARES)
    return np.where(least >= 0, low.clip(0), low), np.where(capped, high.clip(max=1), high)


def ratio_interval(runs: pd.DataFrame, top: pd.Series, bottom: pd.Series | int = 1) -> Ends:
    """Studentised bootstrap intervals for sum(`top`) / sum(`bottom`) in each `group`, by `seed`.

    A mean is the ratio whose bottom is 1. The plain percentile bootstrap is much too narrow
    at the numbers of seeds that people use.
    """
    sums = runs[["group", "seed"]].assign(top=top, bottom=bottom)
    sums = sums.groupby(["group", "seed"]).sum(skipna=False)
    owner = sums.index.get_level_values(0).to_numpy()
    seeds = np.bincount(owner)
    low, high = np.full((2, len(seeds)), np.nan)
    for count in np.unique(seeds[seeds > 1]):
        tops, bottoms = sums.to_numpy()[seeds[owner] == count].T.reshape(2, -1, count)
        ratio = tops.sum(axis=1) / bottoms.sum(axis=1)
        residual = tops - ratio[:, None] * bottoms
        spread = np.sqrt((residual**2).sum(axis=1)) / bottoms.sum(axis=1)
        below, above = _critical_values(residual, bottoms)
        low[seeds == count], high[seeds == count] = ratio - above * spread, ratio - below * spread
    return low, high


def _critical_values(residual: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """The 2.5% and 97.5% points of the resampled t statistic, for each row of seeds."""
    groups, seeds = residual.shape
    fallback = np.array([[-1], [1]]) * student(seeds) * np.sqrt(seeds / (seeds - 1))
    critical = np.full((2, groups), np.nan)
    if seeds in _BOOTSTRAPPED_SEEDS:
        tail = round((_RESAMPLES + 1) * LEVEL / 2)
        weights, repeats = _resamples(seeds)
        rows = np.flatnonzero(np.abs(residual).max(axis=1) > 0)
        for chunk in np.array_split(rows, len(rows) // 32 + 1):  # stays in the CPU's cache
            statistic = _resampled_t(residual[chunk], bottom[chunk], weights)
            critical[:, chunk] = np.sort(statistic.repeat(repeats, axis=1))[:, [tail - 1, -tail]].T
    # Where nearly all seeds gave one value, many resamples have no spread to divide by.
    return np.where(np.abs(critical) < _NO_SPREAD, critical, fallback)


def _resampled_t(residual: np.ndarray, bottom: np.ndarray, weights: np.ndarray) -> np.ndarray:
    total = residual @ weights
    shift = total / (bottom @ weights)
    squares = residual**2 @ weights
    squares -= shift * (2 * residual * bottom @ weights - shift * (bottom**2 @ weights))
    statistic = total / np.sqrt(np.maximum(squares, 1e-300))
    return statistic.clip(-_NO_SPREAD, _NO_SPREAD).astype(np.float32)  # sorts twice as fast


@lru_cache(maxsize=4)
def _resamples(seeds: int) -> tuple[np.ndarray, np.ndarray]:
    """How often each seed is drawn in each distinct resample, and how often that one came up.

    They are fixed, so a cell's intervals are reproducible and depend on no other cell.
    """
    draws = np.random.default_rng(seeds).multinomial(seeds, [1 / seeds] * seeds, _RESAMPLES)
    distinct, repeats = np.unique(draws, axis=0, return_counts=True)
    return np.ascontiguousarray(distinct.T, dtype=float), repeats
