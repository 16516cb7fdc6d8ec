"""Convergence under a target and window chosen after the runs."""

import math

import numpy as np
import pandas as pd

from lcscore import InputError
from sweep.analysis.curves import CurveSource, each_curve
from sweep.analysis.frame import numbers, stopped_early
from sweep.analysis.groups import format_value
from sweep.analysis.survival import ROUNDING

# A window is judged by the counts behind each ratio, so that a short row weighs what it should.
_COUNTS = {
    "performance": ("score", "possible_score"),
    "error": ("total_error", "test_trials"),
    "optimal_share": ("optimal_share", "test_trials"),
}


def with_convergence(
    runs: pd.DataFrame,
    source: CurveSource,
    target: float,
    window: int | None = None,
    metric: str = "performance",
) -> pd.DataFrame:
    """The runs, with `converged_at` judged anew and a column `criterion` that says how.

    A run converges at the first recorded trial at which the trailing window meets the target and
    the rest of the run bears that out: the window still meets it however far it is extended, and
    the run ends on target. `window` defaults to each run's own.
    """
    windows = numbers(runs["window"]) if window is None else np.full(len(runs), window)
    _refuse_unanswerable(runs, target, windows, metric)
    sign = -1 if metric == "error" else 1
    final = numbers(runs["final_performance"])
    found = np.full(len(runs), np.nan)
    for run, (trial, amount, weight) in each_curve(runs, source, ["trial", *_COUNTS[metric]]):
        if np.isnan(amount).any():
            algorithm, problem = runs.iloc[run][["algorithm", "problem"]]
            raise InputError(
                f"{algorithm} on {problem} does not record {metric}. Leave it out with where()."
            )
        total = amount * weight if metric == "optimal_share" else amount
        margin = sign * (total - target * weight) + ROUNDING * weight
        # Performance has a check of the final policy, which no streak can flatter.
        checked = final[run] >= target - ROUNDING if metric == "performance" else None
        found[run] = first_lasting(trial, margin, windows[run], checked)
    goal = f"{metric} {'≤' if sign < 0 else '≥'} {format_value(target)}"
    criterion = [f"({goal} over {length:.0f} trials)" for length in windows]
    return runs.assign(converged_at=found, criterion=criterion)


def first_lasting(
    trial: np.ndarray, margin: np.ndarray, window: float, checked: bool | None
) -> float:
    """The first trial that converged, or NaN. `margin` is how far each row is ahead of the target.

    `checked` says whether the run ended on target. Without it, a separate last window must.
    """
    ahead = np.concatenate([[0], margin.cumsum()])
    starts = np.concatenate([[0], trial]).searchsorted(trial - window, "right") - 1
    least_from_here = np.minimum.accumulate(ahead[:0:-1])[::-1]
    lasting = (starts >= 0) & (least_from_here >= ahead[starts])
    if checked is None:
        lasting &= lasting[-1] & (np.arange(len(trial)) < starts[-1])
    else:
        lasting &= checked
    return trial[lasting.argmax()] if lasting.any() else np.nan


def _refuse_unanswerable(
    runs: pd.DataFrame, target: float, windows: np.ndarray, metric: str
) -> None:
    if metric not in _COUNTS:
        raise InputError(f"metric={metric!r} must be one of {', '.join(_COUNTS)}.")
    if not math.isfinite(target):
        raise InputError(f"target={target} must be a finite number.")
    is_return = "env" in runs and runs["env"].notna().all() and metric == "performance"
    if target > 1 and metric != "error" and not is_return:
        raise InputError(f"target={target:g}: {metric} is a share, so target must be at most 1.")
    if not runs["save_curves"].all():
        raise InputError(
            "Runs made with save_curves=false cannot be judged anew. "
            "Leave them out with where(save_curves=True)."
        )
    step, shortest = np.lcm.reduce(runs["record_every"].unique()), runs["trials"].min()
    fits = (windows > 0) & (windows <= runs["trials"]) & (windows % runs["record_every"] == 0)
    if not fits.all():
        raise InputError(
            f"The recording cannot give window={windows[fits.argmin()]:.15g}: it must be a "
            f"multiple of {step} (record_every) and at most {shortest} (trials)."
        )
    early = stopped_early(runs)
    stopped = runs[early]
    if stopped.empty:
        return
    same_window = (stopped["window"] == windows[early]).all()
    if metric != "performance" or target > stopped["target"].min() or not same_window:
        raise InputError(
            f"{len(stopped):,} runs stopped once converged, so they can only be judged on "
            f"performance, over their own window, with a target of at most "
            f"{format_value(stopped['target'].min())}. "
            "For anything stricter, rerun them with stop_at_convergence=false."
        )
