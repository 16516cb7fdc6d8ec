"""The decisions of one bisection: which values to run next, and when enough is known.

Halving a bracket fails on noisy runs, as one unlucky step loses the threshold for good. This
keeps a probability for every place that it might have, and runs where that probability lies.

The probabilities come from a fixed family of success curves, weighed by Bayes' rule. Each rises as
a logistic function to a ceiling, which may lie below the wanted share, and some fall again. Where
the runs were made does not enter the likelihood, so it holds for values that a search chose.
"""

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import bdtr, expit, logit

# A round runs these quantiles of the threshold. Those far out are what narrows its interval.
ROUND = np.array([0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.93, 0.98])
_FEWEST_RUNS = 48  # a narrow interval that comes sooner is too often luck
_TOP_ROUND, MOST_AT_TOP, _FALL_LEVEL = 4, 16, 0.005
STEPS = 400  # into which a span is divided
_MARGIN = 40  # a curve may also cross this many steps outside it
_CROSSINGS = np.arange(-_MARGIN, STEPS + _MARGIN + 1)
_SLOPES = np.geomspace(4, 1000, 12)  # log-odds per span
# The prior weight of each ceiling, by its place from the share (0) up to 1 (1) or down to 0 (-1).
_CEILINGS = {1: 0.2, 0.9: 0.2, 0.7: 0.2, 0.4: 0.2, 0.15: 0.1, -0.1: 0.04, -0.35: 0.03, -0.7: 0.03}
# And of each distance, in spans, from the crossing to the start of a fall.
_FALLS = {math.inf: 0.7, 0.03: 0.06, 0.08: 0.06, 0.16: 0.06, 0.3: 0.06, 0.55: 0.06}
_FLUKE = 0.01  # no run is certain, so one odd result rules nothing out
# A search stops once its interval is narrow, which favours luck. So that 95% of intervals hold
# the truth, each leaves out less than 2.5% on a side.
_TAIL = 0.015


class Span(NamedTuple):
    """The values that were searched. Steps are even in the logarithm if all are above 0."""

    low: float
    high: float
    whole: bool

    def step(self, value: float) -> int:
        if self.low > 0:
            return round(STEPS * math.log(value / self.low) / math.log(self.high / self.low))
        return round(STEPS * (value - self.low) / (self.high - self.low))

    def value(self, step: float) -> float:
        """The value at a step: a whole number is rounded up, and any other to be short to type."""
        if step <= 0 or step >= STEPS:
            return self.low if step <= 0 else self.high
        if self.low > 0:
            exact = self.low * (self.high / self.low) ** (step / STEPS)
        else:
            exact = self.low + (self.high - self.low) * step / STEPS
        short = float(f"{exact:.6g}")
        return min(max(math.ceil(short) if self.whole else short, self.low), self.high)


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
        return [self.span.high] * _TOP_ROUND if self._doubts_top() else []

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


class SuccessCurve:
    def __init__(self, span: Span, share: float) -> None:
        self.span = span
        self._shapes = _shapes(share)
        self._log_weights = np.add.outer(self._shapes.log_prior, np.zeros(len(_CROSSINGS), "f"))

    def add(self, value: float, successes: int, failures: int) -> None:
        at = STEPS - self.span.step(value)
        for count, table in (successes, self._shapes.success), (failures, self._shapes.failure):
            if count:
                self._log_weights += np.float32(count) * table[:, at]

    def threshold(self) -> list[float]:
        """The median, and the ends of the 95% interval. inf is for no value in the span."""
        return self._quantiles(self._reached(), np.array([0.5, _TAIL, 1 - _TAIL]))

    def promising(self, levels: np.ndarray) -> list[float]:
        """Quantiles of the threshold, supposing that it is in the span."""
        reached = self._reached()
        return self._quantiles(reached / reached[-1], levels)

    def _reached(self) -> np.ndarray:
        """For each step, the probability that the threshold is there or below."""
        weights = np.exp((self._log_weights - self._log_weights.max()).clip(-60))
        crossing = weights[self._shapes.reaches].sum(axis=0, dtype=float)
        return crossing.cumsum()[_MARGIN:-_MARGIN] / weights.sum(dtype=float)

    def _quantiles(self, reached: np.ndarray, levels: np.ndarray) -> list[float]:
        steps = reached.searchsorted(levels).tolist()
        return [self.span.value(step) if step <= STEPS else math.inf for step in steps]


class _Shapes(NamedTuple):
    """`success[shape, STEPS - step, crossing]` is the logarithm of a success's chance."""

    success: np.ndarray
    failure: np.ndarray
    log_prior: np.ndarray
    reaches: np.ndarray


@lru_cache(maxsize=2)
def _shapes(share: float) -> _Shapes:
    slope, place, fall = np.array(list(itertools.product(_SLOPES, _CEILINGS, _FALLS))).T[..., None]
    priors = itertools.product(_SLOPES, _CEILINGS.values(), _FALLS.values())
    ceiling = share + place * np.where(place > 0, 1 - share, share)
    past = np.arange(STEPS + _MARGIN, -STEPS - _MARGIN - 1, -1) / STEPS
    rise = expit(slope * past + logit(np.where(place > 0, share / ceiling, share)))
    left = np.exp(-slope / 8 * (past - fall).clip(0)).clip(0.1)
    fluke = _FLUKE * min(share, 1 - share)
    chance = (ceiling * rise * left).clip(fluke, 1 - fluke)
    success, failure = (
        sliding_window_view(np.log(p, dtype="f"), len(_CROSSINGS), axis=1)
        for p in (chance, 1 - chance)
    )
    log_prior = np.log([a * b for _, a, b in priors], dtype="f")
    return _Shapes(success, failure, log_prior, place[:, 0] > 0)
