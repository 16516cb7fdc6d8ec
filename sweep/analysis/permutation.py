"""A rank test between two cells that may share all, some or none of their seeds.

If the cells do not differ, the two runs of a shared seed could as well be swapped, and the other
runs could be dealt out anew. The p-value is how often that gives a rank sum as extreme. Runs that
never converged tie for the last rank, so with no shared seed this is the Gehan-Wilcoxon test for
censored times.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy

_EXACT_RUNS = 120


class Sample(NamedTuple):
    """One score per seed. Higher is better."""

    seeds: np.ndarray
    scores: np.ndarray


class RankTest(NamedTuple):
    p_value: float  # two-sided
    smallest_p_value: float  # the least that these seeds could have given


def rank_test(first: Sample, second: Sample) -> RankTest:
    scores = np.concatenate([first.scores, second.scores])
    ordered = np.sort(scores)
    # Twice the mid-rank, which is a whole number.
    ranks = ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right")
    _, ours, theirs = np.intersect1d(first.seeds, second.seeds, True, return_indices=True)
    theirs = theirs + len(first.seeds)
    gaps = ranks[ours] - ranks[theirs]
    loose = np.delete(ranks, np.concatenate([ours, theirs]))
    dealt = len(first.seeds) - len(ours)

    observed = int(gaps.clip(0).sum() + loose[:dealt].sum())
    tail = _exact_tail if len(scores) <= _EXACT_RUNS else _normal_tail
    smallest = 2 / (2 ** len(gaps) * math.comb(len(loose), dealt))
    p_value = max(2 * tail(observed, np.abs(gaps), loose, dealt), smallest)
    return RankTest(min(p_value, 1.0), min(smallest, 1.0))


def _exact_tail(observed: int, gaps: np.ndarray, loose: np.ndarray, dealt: int) -> float:
    """The smaller tail of: any subset of `gaps`, plus exactly `dealt` of `loose`."""
    size = gaps.sum() + np.sort(loose)[::-1][:dealt].sum() + 1
    ways = np.zeros((dealt + 1, size))  # by the number of loose ranks taken, and by sum
    ways[0, 0] = 1
    for gap in gaps:
        ways[0, gap:] += ways[0, : size - gap]
    for rank in loose[loose < size]:
        ways[1:, rank:] += ways[:-1, : size - rank]
    sums = ways[dealt]
    return min(sums[: observed + 1].sum(), sums[observed:].sum()) / sums.sum()


def _normal_tail(observed: int, gaps: np.ndarray, loose: np.ndarray, dealt: int) -> float:
    mean, variance = gaps.sum() / 2, (gaps.astype(float) ** 2).sum() / 4
    if dealt:
        mean += dealt * loose.mean()
        variance += dealt * (len(loose) - dealt) * loose.var() / max(len(loose) - 1, 1)
    return scipy.special.ndtr(-abs(observed - mean) / math.sqrt(variance)) if variance else 1.0
