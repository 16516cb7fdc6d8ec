"""Which settings are safe: half of the runs choose the ranges, and the other half judge them."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from lcscore import InputError
from sweep.analysis.boxes import Axis, Box, Sample, widest_box
from sweep.analysis.frame import complete, number_groups, plain
from sweep.analysis.groups import group_runs, swept_by_algorithm, with_code_in_names
from sweep.analysis.importance import MOST_LEVELS
from sweep.analysis.intervals import clopper_pearson, with_interval
from sweep.analysis.shared import unused
from sweep.analysis.smoothing import smoothed
from sweep.analysis.survival import NO_TARGET, ROUNDING, convergence_times

LEAST_POINTS = 8  # a box with room for fewer of a sample's points could be mere luck
SURE = 0.99  # a model never predicts certain success
SAFE, UNCONFIRMED, NONE = "safe", "not confirmed", "none"
MORE = "To settle it, sweep within them."
_COLUMNS = ["algorithm", "parameter", "low", "high", "values", "swept_low", "swept_high", "verdict"]
_COLUMNS += [*with_interval("success_rate"), "worst_task", *with_interval("worst_success_rate")]
_COLUMNS += ["overall_success_rate", "share", "success", "tasks", "runs", "held_out", "note"]


def safe_ranges(runs: pd.DataFrame, success: float = 0.9) -> pd.DataFrame:
    """A row per algorithm and swept parameter: the range `low` to `high`, or the safe `values`.

    Within all of them at once, at least the share `success` of each task's runs is to succeed.
    `success_rate` is over all tasks, from the `runs` that were held out. `verdict` is "safe", "not
    confirmed" or "none", and then `note` says why.
    """
    if not 0 < success <= 1:
        raise InputError(f"success={success} must be above 0, and at most 1.")
    runs = with_code_in_names(complete(runs)).reset_index(drop=True)
    groups, (spent, succeeded) = group_runs(runs), convergence_times(runs)
    if np.isnan(succeeded).any():
        lacking = groups.task_of_run[np.isnan(succeeded)]
        some = f"{lacking.iloc[0]} has no target, so no run can succeed. Leave it out with where()."
        raise InputError(NO_TARGET if len(lacking) == len(runs) else some)
    swept = swept_by_algorithm(groups.keys, groups.cell_columns)
    if not any(swept.values()):
        raise InputError("No parameter was swept, so there are no ranges to find.")
    cells = groups.keys.iloc[groups.of_run].reset_index(drop=True)
    outcomes = cells[["task"]].assign(seed=runs["seed"], time=spent, success=succeeded)
    rows = []
    for algorithm, names in swept.items():
        own = runs["algorithm"] == algorithm
        tasks = cells["task"][own].unique().tolist()
        is_unused = unused(
            runs[own].assign(task=cells["task"], **{n: cells[n] for n in names}), names
        )
        is_shared = _is_shared(cells.loc[own, names], is_unused, cells["task"][own])
        kept = is_shared.index[is_shared]
        found = _ranges(
            cells.loc[kept, names], is_unused.loc[kept], outcomes.loc[kept], tasks, success
        )
        rows += [{"algorithm": algorithm, "success": success} | row for row in found]
    return pd.DataFrame(rows).reindex(columns=_COLUMNS)


def _is_shared(settings: pd.DataFrame, is_unused: pd.DataFrame, task: pd.Series) -> pd.Series:
    """Whether a run lies within what was tried on every task. Nothing beyond can be called safe."""
    is_shared = pd.Series(True, settings.index)
    for name in settings.columns:
        values, tasks = settings[name][~is_unused[name]], task[~is_unused[name]]
        tried = tasks.groupby(values, dropna=False).transform("nunique") == tasks.nunique()
        if values.dtype.kind in "iuf":
            spans = values.groupby(tasks).agg(["min", "max"])
            tried |= values.between(spans["min"].max(), spans["max"].min())
        is_shared &= tried.reindex(settings.index, fill_value=True)
    return is_shared


def _ranges(
    settings: pd.DataFrame,
    is_unused: pd.DataFrame,
    runs: pd.DataFrame,
    tasks: list[str],
    success: float,
) -> Iterator[dict[str, Any]]:
    shared = {"tasks": len(tasks), "overall_success_rate": runs["success"].mean(), "verdict": NONE}
    if settings.columns.empty or runs["task"].nunique() < len(tasks):
        yield shared | {"note": "No parameter was swept over the same values on all tasks."}
        return
    task = pd.Index(tasks).get_indexer(pd.Index(runs["task"]))
    coded = {name: _coded(plain(settings[name]), is_unused[name]) for name in settings.columns}
    axes = [axis for axis, _ in coded.values()]
    sample = Sample(axes, task, len(tasks), runs["success"].to_numpy())
    sampled = _sampled(settings)
    runs = runs.assign(point=number_groups(settings, sampled or settings.columns))
    # A sample's fresh points are new settings as well as new seeds.
    unit = "point" if sampled or runs["seed"].nunique() == 1 else "seed"
    chooses = _half(runs[unit].to_numpy())
    # Where a parameter changes little, a seed gives the same run again, which is no new evidence.
    runs["case"] = number_groups(runs, ["point"] if unit == "point" else ["task", "seed", "time"])
    choosing, least = sample.of(chooses), 0.0
    if sampled:
        choosing = smoothed(choosing, [name in sampled for name in coded])
        least = LEAST_POINTS / runs["point"].nunique()
    box = widest_box(choosing, min(success, SURE) if sampled else success, least)
    shared |= {"held_out": f"{unit}s"}
    if box is None:
        shared |= {"note": _why_none(sample, tasks, success)}
    else:
        inside = sample.inside(box)
        shared |= _judged(runs[inside & ~chooses], tasks, success) | {"share": inside.mean()}
    for number, (name, (axis, levels)) in enumerate(coded.items()):
        ends = levels[: axis.ordered] or [np.nan]
        row = shared | {"parameter": name, "swept_low": ends[0], "swept_high": ends[-1]}
        yield row | _side(box, number, axis, levels) if box and row["verdict"] != NONE else row


def _coded(column: pd.Series, is_unused: pd.Series) -> tuple[Axis, list[Any]]:
    used, level = column[~is_unused], np.empty(len(column), int)
    codes, distinct = pd.factorize(used, sort=True)
    levels = [*distinct.tolist(), *[None] * used.hasnans]
    level[~is_unused], level[is_unused] = np.where(codes < 0, len(distinct), codes), len(levels)
    ordered = len(distinct) if column.dtype.kind in "iuf" else 0
    return Axis(level, len(levels), ordered), levels


def _sampled(settings: pd.DataFrame) -> list[str]:
    """The parameters whose values are scattered, and not crossed as in a grid."""
    counts = settings.select_dtypes("number").nunique()
    names = [str(name) for name in counts.index[counts > MOST_LEVELS]]
    points = number_groups(settings, names).max() + 1
    return names if 2 * points < math.prod(counts[names].tolist()) else []


def _half(unit: np.ndarray) -> np.ndarray:
    """By a hash, since any regular pattern would follow some axis of a Sobol sequence."""
    distinct, place = np.unique(unit, return_inverse=True)
    return pd.util.hash_array(distinct).argsort().argsort()[place] % 2 == 0


def _side(box: Box, number: int, axis: Axis, levels: list[Any]) -> dict[str, Any]:
    inside = np.flatnonzero(box[number][:-1])
    numbers = [levels[level] for level in inside[inside < axis.ordered]] or [np.nan]
    others = [levels[level] for level in inside[inside >= axis.ordered]]
    return {"low": numbers[0], "high": numbers[-1], "values": others or None}


def _judged(held_out: pd.DataFrame, tasks: list[str], success: float) -> dict[str, Any]:
    by_task = {str(task): _rate(part) for task, part in held_out.groupby("task", sort=False)}
    if unjudged := [task for task in tasks if task not in by_task]:
        note = f"No held-out run of {unjudged[0]} lies within these ranges. {MORE}"
        return {"verdict": UNCONFIRMED, "runs": len(held_out), "note": note}
    worst = min(by_task, key=by_task.__getitem__)
    rate, _, high = by_task[worst]
    found: dict[str, Any] = {"verdict": SAFE, "runs": len(held_out), "worst_task": worst}
    found |= zip(with_interval("success_rate"), _rate(held_out), strict=True)
    found |= zip(with_interval("worst_success_rate"), by_task[worst], strict=True)
    shortfall = f"only {rate:.1%} of the held-out runs of {worst} succeed"
    if high < success:
        note = f"There are no safe ranges: within the best that were found, {shortfall}."
        return found | {"verdict": NONE, "note": note}
    if rate < success - ROUNDING:
        note = f"Within these ranges, {shortfall}. That may be chance. {MORE}"
        return found | {"verdict": UNCONFIRMED, "note": note}
    if (least := min(low for _, low, _ in by_task.values())) < 2 * min(success, SURE) - 1:
        note = f"The held-out runs are so few that a task's rate may be {least:.0%}. {MORE}"
        return found | {"verdict": UNCONFIRMED, "note": note}
    return found


def _rate(runs: pd.DataFrame) -> tuple[float, float, float]:
    """The interval is for an observation in each `case`.

    It is for fewer if the seeds vary more than so many would (Korn and Graubard, 1998).
    """
    rate, seeds = runs["success"].mean(), runs["seed"].nunique()
    count = runs["case"].nunique()
    if seeds > 1:
        parts = (runs["success"] - rate).groupby(runs["seed"]).sum() / len(runs)
        if (variance := parts @ parts * seeds / (seeds - 1)) > ROUNDING**2:
            count = min(count, rate * (1 - rate) / variance)
    low, high = clopper_pearson(np.array(rate), np.array(count))
    return rate, float(low), float(high)


def _why_none(sample: Sample, tasks: list[str], success: float) -> str:
    rates = sample.rates()
    return (
        f"There are no safe ranges: none were found in which {100 * success:.4g}% of each task's "
        f"runs succeed. Over the whole sweep, {rates.min():.1%} do on {tasks[int(rates.argmin())]}."
    )
