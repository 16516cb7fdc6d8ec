"""Convergence under another criterion, or after a change in the problem, from stored curves."""

import numpy as np
import pandas as pd

from lcscore import InputError
from sweep.analysis.curves import CurveSource, each_curve
from sweep.analysis.frame import numbers, stopped_early
from sweep.analysis.groups import existing
from sweep.analysis.labels import format_value
from sweep.analysis.survival import NO_TARGET, ROUNDING

# A collapse: over so many trials, a run falls this far short of a target of up to 1, and further
# than so many of its usual swings.
COLLAPSE_TRIALS, COLLAPSE_DEPTH, COLLAPSE_SWINGS = 50, 0.25, 5
# A window is judged by the counts behind each ratio, so that a short row weighs what it should.
_COUNTS = {
    "performance": ("score", "possible_score"),
    "error": ("total_error", "test_trials"),
    "optimal_share": ("optimal_share", "test_trials"),
}


def with_convergence(
    runs: pd.DataFrame,
    source: CurveSource,
    target: float | None = None,
    window: int | None = None,
    metric: str = "performance",
    after: int | str | None = None,
) -> pd.DataFrame:
    """The runs, with `converged_at` judged anew and a column `criterion` that says how.

    A run converges at the first recorded trial at which the trailing window meets the target and
    the rest of the run bears that out: the window still meets it however far it is extended, no
    collapse follows, and the run ends on target. `target` and `window` default to each run's own.
    Only the trials beyond `after` are judged, and times count from there. It defaults to that
    of an earlier judgement.
    """
    if target is None and (metric != "performance" or runs["target"].isna().any()):
        raise InputError(NO_TARGET if metric == "performance" else f"Give a target for {metric}.")
    targets, windows = (
        numbers(runs[name]) if given is None else np.full(len(runs), given, float)
        for name, given in (("target", target), ("window", window))
    )
    _refuse_unanswerable(runs, targets, windows, metric)
    kept: int | str = "counted_from" if "counted_from" in runs else 0
    starts = _starts(runs, kept if after is None else after, windows)
    sign = -1 if metric == "error" else 1
    # Performance has a check of the final policy, which no streak can flatter.
    ends_well = numbers(runs["final_performance"]) >= targets - ROUNDING
    found = np.full(len(runs), np.nan)
    for run, curve in each_curve(runs, source, ["trial", *_COUNTS[metric]]):
        trial, amount, weight = curve[:, curve[0].searchsorted(starts[run], "right") :]
        if np.isnan(amount).any():
            algorithm, problem = runs.iloc[run][["algorithm", "problem"]]
            raise InputError(
                f"{algorithm} on {problem} does not record {metric}. Leave it out with where()."
            )
        total = amount * weight if metric == "optimal_share" else amount
        margin = sign * (total - targets[run] * weight) + ROUNDING * weight
        trial, checked = trial - starts[run], ends_well[run] if metric == "performance" else None
        lasting = _lasting(trial, margin, windows[run], checked)
        if lasting.any():
            depth = COLLAPSE_DEPTH * max(1, abs(targets[run]))
            lasting &= trial > _last_collapse(trial, margin, weight, depth, trial[lasting.argmax()])
            found[run] = trial[lasting.argmax()] if lasting.any() else np.nan
    judged = runs.assign(converged_at=found, criterion=_criteria(metric, targets, windows, starts))
    judged = judged.assign(counted_from=starts)
    return judged if starts.any() else judged.drop(columns="counted_from")


def _lasting(
    trial: np.ndarray, margin: np.ndarray, window: float, checked: bool | None
) -> np.ndarray:
    """The rows at which a run has converged. `margin` is how far each is ahead of the target.

    `checked` says whether the run ended on target. Without it, a separate last window must.
    """
    ahead = np.concatenate([[0], margin.cumsum()])
    starts = np.concatenate([[0], trial]).searchsorted(trial - window, "right") - 1
    least_from_here = np.minimum.accumulate(ahead[:0:-1])[::-1]
    lasting = (starts >= 0) & (least_from_here >= ahead[starts])
    if checked is None:
        return lasting & lasting[-1] & (np.arange(len(trial)) < starts[-1])
    return lasting & checked


def _last_collapse(
    trial: np.ndarray, margin: np.ndarray, weight: np.ndarray, depth: float, first: float
) -> float:
    """The trial at which it ends, or 0 if none ends from trial `first` on."""
    rows = int(-(-COLLAPSE_TRIALS // trial[0]))  # of a stretch
    whole = len(trial) - (trial[-1] < len(trial) * trial[0])  # a last row may be short
    if whole < 2 * rows:
        return 0
    sums = np.zeros((2, whole + 1))
    np.cumsum([margin[:whole], weight[:whole]], axis=1, out=sums[:, 1:])
    means = np.divide(*(sums[:, rows:] - sums[:, :-rows]))
    if means[trial[rows - 1 : whole] >= first].min(initial=0) >= -depth:  # as in most runs
        return 0
    swing = np.median(np.abs(means[rows:] - means[:-rows]))
    is_low = means < -max(depth, COLLAPSE_SWINGS * swing)
    return trial[rows - 1 : whole][is_low].max(initial=0)


def _criteria(metric: str, *figures: np.ndarray) -> pd.Index:
    kind, distinct = pd.MultiIndex.from_arrays(figures).factorize()
    texts = [
        f"({metric} {'≤' if metric == 'error' else '≥'} {format_value(target)} over {window:.0f} "
        f"trials{f', after trial {start:.0f}' if start else ''})"
        for target, window, start in distinct
    ]
    return pd.Index(texts)[kind]


def _starts(runs: pd.DataFrame, after: int | str, windows: np.ndarray) -> np.ndarray:
    given = numbers(runs[existing(runs, after)[0]]) if isinstance(after, str) else after
    starts = np.full(len(runs), given)
    fits = (starts % runs["record_every"] == 0) & (starts + windows <= runs["trials"])
    fits &= starts >= 0
    if not fits.all():
        every, trials = runs[["record_every", "trials"]].iloc[fits.argmin()]
        raise InputError(
            f"The recording cannot give after={starts[fits.argmin()]:.15g}: it must be a multiple "
            f"of {every} (record_every), from 0 to a window short of {trials} (trials)."
        )
    if (stopped_early(runs) & (starts > 0)).any():
        raise InputError(
            "Runs that stopped once converged cannot show a recovery. "
            "Rerun them with stop_at_convergence=false."
        )
    return starts


def _refuse_unanswerable(
    runs: pd.DataFrame, targets: np.ndarray, windows: np.ndarray, metric: str
) -> None:
    if metric not in _COUNTS:
        raise InputError(f"metric={metric!r} must be one of {', '.join(_COUNTS)}.")
    if not np.isfinite(targets).all():
        raise InputError(f"target={targets.sum()} must be a finite number.")
    is_return = "env" in runs and runs["env"].notna().all() and metric == "performance"
    if (target := targets.max()) > 1 and metric != "error" and not is_return:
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
    if metric != "performance" or (targets[early] > stopped["target"]).any() or not same_window:
        raise InputError(
            f"{len(stopped):,} runs stopped once converged, so they can only be judged on "
            f"performance, over their own window, with a target of at most "
            f"{format_value(stopped['target'].min())}. "
            "For anything stricter, rerun them with stop_at_convergence=false."
        )
