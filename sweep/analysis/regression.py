"""A regression's R² and RMSE on held-out rows, from the sums that each run stored."""

import json
from typing import Any

import numpy as np
import pandas as pd

from lcscore.problems.scoring import r_squared
from sweep.analysis.intervals import seeds_variance, student, with_interval

BASELINES = ("constant", "linear")
LEAST_ROWS = 10  # for an interval
_SQUARES = ["model", *BASELINES, "total"]
_PRODUCTS = ["model_model", "model_constant", "constant_constant"]


def regression_scores(runs: pd.DataFrame, weight: np.ndarray, overlap: float) -> dict[str, Any]:
    """Over the test rows of all folds together, with each run's sums counted by its `weight`.

    A score is a sum of squares or a ratio of two, so its interval is taken on a log scale, by the
    delta method. `overlap` multiplies the rows' variance, and the seeds' is added.
    """
    sums = pd.DataFrame(map(json.loads, runs["test_errors"]), runs.index)
    unit, sizes = sums["unit"].max(), weight * sums["rows"]
    sums[_SQUARES] = sums[_SQUARES].mul(weight * (sums["unit"] / unit) ** 2, axis=0)
    sums[_PRODUCTS] = sums[_PRODUCTS].mul(weight * (sums["unit"] / unit) ** 4, axis=0)
    centres = (sums["centre"] - sums["centre"].iloc[0]) / unit
    between_folds = sizes @ (centres - np.average(centres, weights=sizes)) ** 2
    rows, whole = round(sizes.sum()), sums.sum()
    model, constant, total = whole["model"], whole["constant"], whole["total"] + between_folds

    # Variances of logarithms.
    of_model = _share(whole["model_model"], model**2)
    of_constant = _share(whole["constant_constant"], constant**2)
    of_ratio = of_model - 2 * _share(whole["model_constant"], model * constant) + of_constant
    overlap *= runs["test_copies"].astype(float) @ sizes / rows
    of_seeds = _share(seeds_variance(runs, sums["model"]), model**2)

    def interval(value: float, of_rows: float) -> tuple[float, float, float]:
        # Where a few large errors make up the sum, it is as uncertain as a mean of few rows.
        counted = min(rows, 1 + 1 / of_model) if of_model else rows
        reach = np.exp(student(counted) * np.sqrt(max(of_rows, 0) * overlap + of_seeds))
        reach = reach if rows >= LEAST_ROWS else np.nan
        return value, value / reach, value * reach

    error, least, most = interval(model, of_ratio)
    estimates = {
        "r2": [r_squared(squares, total) for squares in (error, most, least)],
        "rmse": unit * np.sqrt(np.divide(interval(model, of_model - 1 / rows), rows)),
    }
    scores: dict[str, Any] = {"test_rows": rows}
    for name, estimate in estimates.items():
        scores |= zip(with_interval(name), estimate, strict=True)
    for name in BASELINES:
        scores[f"{name}_r2"] = r_squared(whole[name], total)
        scores[f"{name}_rmse"] = unit * np.sqrt(whole[name] / rows)
    return {name: np.nan if score is None else score for name, score in scores.items()}


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
