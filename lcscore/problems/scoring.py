"""Pays and scores the answers of a regression, be it of a function or of a table.

An answer scores 1 − |error| / deviation, where the deviation is the mean error of always answering
the median. So a perfect answer scores 1, and a constant scores 0 in the mean.
"""

import json
import math
from typing import Any

import numpy as np

from lcscore.compiler import Array, Struct, inline
from lcscore.interface import NO_ADVOCATE, TOP_REWARD
from lcscore.interface.targets import Target, in_units
from lcscore.tables.examples import Examples

PROFILE_PARTS, LEAST_CASES = 20, 5


class Scorer(Struct):
    low: float
    span: float
    median: float
    least_answer: float
    greatest_answer: float
    deviation: float
    # For each case of the last check.
    truths: Array[float]
    guesses: Array[float]

    def __init__(self, target: Target, most_cases: int) -> None:
        self.target, self.low, self.span, self.median = (
            target,
            target.low,
            target.span,
            target.median,
        )
        self.least_answer, self.greatest_answer = target.limits
        self.allocate(truths=most_cases, guesses=most_cases)

    def compare_with(self, truths: np.ndarray) -> None:
        """Let a constant answer score 0 on these."""
        self.deviation = float(np.abs(truths - self.median).mean())

    @inline
    def payoff(self, truth: float) -> float:
        return (truth - self.low) / self.span * TOP_REWARD

    @inline
    def answer(self, prediction: float) -> float:
        """As `Target.answers`."""
        if prediction == NO_ADVOCATE:
            return self.median
        value = in_units(prediction, self.low, self.span)
        return min(max(value, self.least_answer), self.greatest_answer)

    @inline
    def score(self, prediction: float, truth: float) -> float:
        """Where a constant is always right, nothing can beat it, and so the best score is 0."""
        gain = self.deviation - abs(self.answer(prediction) - truth)
        return gain / (self.deviation if self.deviation > 0.0 else self.span)

    @inline
    def score_case(self, case: int, prediction: float, truth: float) -> float:
        self.truths[case], self.guesses[case] = truth, self.answer(prediction)
        return self.score(prediction, truth)

    def last_check(self, cases: int) -> tuple[np.ndarray, np.ndarray]:
        """Its truths and its errors."""
        truths = np.array(self.truths[:cases])
        return truths, np.asarray(self.guesses)[:cases] - truths

    def final_scores(self, cases: int) -> dict[str, Any]:
        truths, errors = self.last_check(cases)
        error = float(np.abs(errors).mean())
        return {"final_error": error, "error_profile": self._profile(truths, errors)}

    def _profile(self, truths: np.ndarray, errors: np.ndarray) -> str:
        """For each twentieth of the cases, by their true value, three means.

        A part has several cases, so that a folder keeps no single row's value.
        """
        count = min(max(len(truths) // LEAST_CASES, 1), PROFILE_PARTS)
        parts = np.array_split(np.argsort(truths, kind="stable"), count)
        columns = {"value": truths, "answer": truths + errors, "error": np.abs(errors)}
        digits = 6 - math.floor(math.log10(self.span))  # which keeps the text short
        means = {
            name: [round(float(each[part].mean()), digits) for part in parts]
            for name, each in columns.items()
        }
        return json.dumps(means, separators=(",", ":"))


def value_scores(examples: Examples, errors: np.ndarray) -> dict[str, Any]:
    """Of a table's test rows, beside those of the training rows' mean and of a linear fit."""
    values, linear, span = examples.table.labels, examples.linear_answers, examples.target.span
    truths, mean = values[examples.test], float(values[examples.training].mean())
    centre = float(truths[0] + (truths - truths[0]).mean())
    unit = float(max(span, np.ptp(truths), abs(centre - mean)))  # so no power overflows
    misses = {"model": errors, "constant": mean - truths, "linear": linear - truths}
    squares = {name: np.square(miss / unit) for name, miss in misses.items()}
    sums = {name: square.sum() for name, square in squares.items()}
    for one, other in ("model", "model"), ("model", "constant"), ("constant", "constant"):
        sums[f"{one}_{other}"] = (squares[one] * squares[other]).sum()
    sums["total"] = np.square((truths - centre) / unit).sum()
    fields = {"rows": len(truths), "unit": unit, "centre": centre, **sums}
    return {
        "test_r2": r_squared(float(sums["model"]), float(sums["total"])),
        "test_rmse": unit * math.sqrt(sums["model"] / len(truths)),
        "test_errors": json.dumps(fields, separators=(",", ":")),
    }


def r_squared(of_errors: float, total: float) -> float | None:
    """From two sums of squares. If the truths are all equal, an exact answer explains nothing, and
    any other has no R²."""
    if not total:
        return None if of_errors else 0.0
    return 1 - of_errors / total
