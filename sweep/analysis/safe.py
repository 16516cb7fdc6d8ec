"""Which settings are safe: half of the runs choose the ranges, and the other half judge them."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from lcscore import InputError
from sweep.analysis.boxes import ROUNDING, Axis, Box, Sample, widest_box
from sweep.analysis.declarations import LOWER_IS_BETTER
from sweep.analysis.frame import complete, number_groups, plain
from sweep.analysis.groups import group_runs, swept_by_algorithm, with_code_in_names
from sweep.analysis.importance import MOST_LEVELS
from sweep.analysis.intervals import clopper_pearson, with_interval
from sweep.analysis.smoothing import smoothed
from sweep.analysis.survival import NO_TARGET, convergence_times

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
        tasks = groups.task_of_run[np.isnan(succeeded)]
        some = f"{tasks.iloc[0]} has no target, so no run can succeed. Leave it out with where()."
        raise InputError(NO_TARGET if len(tasks) == len(runs) else some)
    swept = swept_by_algorithm(groups.keys, groups.cell_columns)
    if not any(swept.values()):
        raise InputError("No parameter was swept, so there are no ranges to find.")
    rows: list[dict[str, Any]] = []
    for algorithm, names in swept.items():
        own = np.flatnonzero(runs["algorithm"] == algorithm)
        cells = groups.keys[["task", *names]].iloc[groups.of_run[own]].reset_index(drop=True)
        outcomes = {
            "seed": runs["seed"].to_numpy()[own],
            "time": spent[own],
            "success": succeeded[own],
        }
        found = _ranges(cells[names], cells[["task"]].assign(**outcomes), success)
        rows += [{"algorithm": algorithm, "success": success} | row for row in found]
    return pd.DataFrame(rows).reindex(columns=_COLUMNS)


def on_worst_task(table: pd.DataFrame, value: str) -> dict[str, pd.DataFrame]:
    """For each algorithm of a summary, its swept parameters and each cell's worst `value`."""
    settings = [str(name) for name in table.loc[:, "rank":"runs"].columns[1:-1]]
    worst = "max" if value in LOWER_IS_BETTER else "min"
    return {
        algorithm: table[table["algorithm"] == algorithm]
        .groupby(names, dropna=False, as_index=False)[[value]]
        .agg(worst)
        for algorithm, names in swept_by_algorithm(table, settings).items()
        if names
    }


def _ranges(settings: pd.DataFrame, runs: pd.DataFrame, success: float) -> Iterator[dict[str, Any]]:
    task, tasks = pd.factorize(runs["task"])
    shared = {"tasks": len(tasks), "overall_success_rate": runs["success"].mean(), "verdict": NONE}
    if settings.columns.empty:
        yield shared | {"note": "No parameter was swept."}
        return
    coded = {str(name): _coded(plain(column)) for name, column in settings.items()}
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


def _coded(column: pd.Series) -> tuple[Axis, list[Any]]:
    level, distinct = pd.factorize(column, sort=True)
    levels = [*distinct.tolist(), *[None] * column.hasnans]
    ordered = len(distinct) if column.dtype.kind in "iuf" else 0
    return Axis(np.where(level < 0, len(distinct), level), len(levels), ordered), levels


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
    inside = np.flatnonzero(box[number])
    numbers = [levels[level] for level in inside[inside < axis.ordered]] or [np.nan]
    others = [levels[level] for level in inside[inside >= axis.ordered]]
    return {"low": numbers[0], "high": numbers[-1], "values": others or None}


def _judged(held_out: pd.DataFrame, tasks: pd.Index, success: float) -> dict[str, Any]:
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


def _why_none(sample: Sample, tasks: pd.Index, success: float) -> str:
    rates = sample.rates()
    return (
        f"There are no safe ranges: none were found in which {100 * success:.4g}% of each task's "
        f"runs succeed. Over the whole sweep, {rates.min():.1%} do on {tasks[int(rates.argmin())]}."
    )
