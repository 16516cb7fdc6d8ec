"""The decisions of one bisection: which values to run next, and when enough is known.

Halving a bracket fails on noisy runs, as one unlucky step loses the threshold for good. This
keeps a probability for every place that it might have, and runs where that probability lies.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import bdtr

from sweep.analysis.success_curve import Span, SuccessCurve

# A round runs these quantiles of the threshold. Those far out are what narrows its interval.
ROUND = np.array([0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.93, 0.98])
_FEWEST_RUNS = 48  # a narrow interval that comes sooner is too often luck
_TOP_ROUND, MOST_AT_TOP, _FALL_LEVEL = 4, 16, 0.005


class Bisection:
    def __init__(self, span: Span, success: float, precision: float, max_runs: int) -> None:
        self.span, self.success, self.precision, self.max_runs = span, success, precision, max_runs
        self.curve = SuccessCurve(span, success)
        self.threshold = self.curve.threshold()
        self.outcomes: list[tuple[float, bool]] = []
        self.at_top: list[bool] = []  # the runs that look for a fall, once the threshold is found

    def next_values(self) -> list[float]:
        """A value for each run of the next round. There is none when the search is over."""
        if self.locating:
            return self.curve.promising(ROUND)[: self.max_runs - len(self.outcomes)]
        return [self.span.high] * _TOP_ROUND * self._doubts_top()

    def record(self, values: Sequence[float], successes: Sequence[bool]) -> None:
        if not self.locating:
            self.at_top += successes
            return
        for value, succeeded in zip(values, successes, strict=True):
            self.outcomes.append((value, succeeded))
            self.curve.add(value, int(succeeded), int(not succeeded))
        self.threshold = self.curve.threshold()

    @property
    def locating(self) -> bool:
        runs = len(self.outcomes)
        return runs < self.max_runs and not (self.precise and runs >= _FEWEST_RUNS)

    @property
    def progress(self) -> float:
        return len(self.outcomes) / self.max_runs if self.locating else 1

    @property
    def precise(self) -> bool:
        """Whether the interval is as narrow as was asked, or as the span's steps allow."""
        _, low, high = self.threshold
        if math.isinf(high):
            return math.isinf(low)
        if self.span.step(high) - self.span.step(low) <= 2 or (self.span.whole and high <= low + 1):
            return True
        if self.span.low > 0:
            return high / low <= (1 + self.precision) ** 2
        return high - low <= self.precision * (self.span.high - self.span.low)

    @property
    def falls_again(self) -> bool:
        """Whether the top of the span succeeds too seldom for chance to explain."""
        runs = len(self.at_top)
        return runs > 0 and bool(bdtr(sum(self.at_top), runs, self.success) < _FALL_LEVEL)

    def finding(self) -> dict[str, Any]:
        """Plain data, in which None stands for a threshold beyond the span."""
        tallies: dict[float, list[float]] = {}
        for value, succeeded in (*self.outcomes, *((self.span.high, s) for s in self.at_top)):
            _, runs, successes = tallies.get(value, (value, 0, 0))
            tallies[value] = [value, runs + 1, successes + succeeded]
        return {
            "success": self.success,
            "span": [self.span.low, self.span.high],
            "threshold": [None if math.isinf(value) else value for value in self.threshold],
            "precise": self.precise,
            "falls_again": self.falls_again,
            "tallies": sorted(tallies.values()),
        }

    def _doubts_top(self) -> bool:
        if self.threshold[0] >= self.span.high or self.falls_again:
            return False
        runs = len(self.at_top)
        return not runs or (runs < MOST_AT_TOP and sum(self.at_top) < self.success * runs)
