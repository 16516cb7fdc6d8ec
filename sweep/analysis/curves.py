"""Learning curves over seeds.

Curves come as a stream of record batches, which is never held whole.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lcscore import CURVE_COLUMNS, InputError, unknown_key
from sweep.analysis.chance import SCORES, shared_chance, with_chance
from sweep.analysis.frame import stopped_early
from sweep.analysis.groups import Columns, group_runs
from sweep.analysis.intervals import student, within_range
from sweep.waiting import counted

# Given columns and run ids, yields those curves. A run's rows are contiguous and in order.
CurveSource = Callable[[list[str], list[str]], Iterable[pa.RecordBatch]]


def learning_curves(
    runs: pd.DataFrame,
    source: CurveSource,
    metrics: Columns = "performance",
    by: Columns | None = None,
    pool: Columns = (),
    quantiles: tuple[float, float] | None = None,
    points: int = 500,
    stored: Collection[str] = CURVE_COLUMNS,
) -> pd.DataFrame:
    """A row per cell, metric and trial: `value`, and a band from `low` to `high`.

    These are the mean and its pointwise 95% interval or, given `quantiles`, the median and those
    quantiles. Longer curves are thinned to `points` rows. A metric is any of the `stored` columns.

    A curve ends where the first of its runs stops, and `stopped` counts those that do so there.
    Beyond, the stopped runs were not measured, and the others are only the slow ones.
    """
    names = [metrics] if isinstance(metrics, str) else list(metrics)
    known = [column for column in stored if column not in ("run_id", "trial")]
    for name in names:
        if name not in known:
            raise unknown_key(name, known)
    if quantiles and not 0 <= quantiles[0] <= 0.5 <= quantiles[1] <= 1:
        raise InputError(f"quantiles={quantiles} must enclose the median, as (0.25, 0.75) does.")
    if points < 1:
        raise InputError(f"points={points} must be at least 1.")
    groups = group_runs(runs, by, pool)
    chance = shared_chance(with_chance(runs), groups.of_run)
    if "ranked_by" in runs:  # its level is that of another score than the curves'
        chance = np.full(len(chance), np.nan)
    saved = runs["save_curves"].to_numpy(dtype=bool)
    if not saved.any():
        raise InputError("These runs were made with save_curves=false, so they have no curves.")
    runs, group = runs[saved], groups.of_run[saved]
    seed, stop = runs["seed"].to_numpy(), np.where(stopped_early(runs), runs["trials_run"], np.inf)
    recording = runs.groupby(group).agg(every=("record_every", "max"), end=("trials_run", "min"))
    grids = {g: _grid(every, end, points) for g, every, end in recording.itertuples()}
    sizes = np.bincount(group)

    pieces = []
    for metric in names:
        waiting: dict[int, dict[int, np.ndarray]] = defaultdict(dict)
        for run, (trial, value) in each_curve(runs, source, ["trial", metric]):
            g = group[run]
            waiting[g][run] = value[trial.searchsorted(grids[g])]
            if len(waiting[g]) < sizes[g]:
                continue
            members = sorted(waiting[g])
            values = np.array([waiting[g].pop(member) for member in members])
            band = _median(values, quantiles) if quantiles else _mean(metric, values, seed[members])
            stopped = np.sort(stop[members]).searchsorted(grids[g], "right")
            labels = np.broadcast_arrays(g, names.index(metric), grids[g], sizes[g], stopped)
            pieces.append(np.column_stack([*labels, *band]))
    counts = ["group", "metric", "trial", "runs", "stopped"]
    frame = pd.DataFrame(np.concatenate(pieces), columns=[*counts, "value", "low", "high"])
    frame = frame.dropna(subset="value").astype(dict.fromkeys(counts, int))
    if frame.empty:
        raise InputError(f"These runs do not record {' or '.join(names)}.")
    frame = frame.sort_values(["group", "metric", "trial"])
    frame["metric"] = pd.Index(names)[frame["metric"].to_numpy()]
    frame["chance"] = np.where(frame["metric"].isin(SCORES), chance[frame["group"]], np.nan)
    return groups.label(frame)


def each_curve(
    runs: pd.DataFrame, source: CurveSource, columns: Sequence[str]
) -> Iterator[tuple[int, np.ndarray]]:
    """Each run's position in `runs`, and its curve with one row per column."""
    return counted(_each_curve(runs, source, columns), "run", len(runs))


def _each_curve(
    runs: pd.DataFrame, source: CurveSource, columns: Sequence[str]
) -> Iterator[tuple[int, np.ndarray]]:
    position = {run_id: index for index, run_id in enumerate(runs["run_id"])}
    current = ""
    parts: list[np.ndarray] = []
    for batch in source(["run_id", *columns], list(position)):
        values = np.array([batch[name].to_numpy(zero_copy_only=False) for name in columns], float)
        ids = pc.run_end_encode(batch["run_id"].cast(pa.string()))
        blocks = np.split(values, ids.run_ends.to_numpy()[:-1], axis=1)
        for run_id, block in zip(ids.values.to_pylist(), blocks, strict=False):
            if run_id != current and parts:
                yield position.pop(current), np.hstack(parts)
                parts = []
            current = run_id
            parts.append(block)
    if parts:
        yield position.pop(current), np.hstack(parts)
    if position:
        raise InputError(f"{len(position):,} runs have no stored curve, such as {min(position)}.")


def _grid(every: int, end: int, points: int) -> np.ndarray:
    step = every * -(-end // (every * points))
    return np.append(np.arange(step, end, step), end)


def _mean(metric: str, values: np.ndarray, seed: np.ndarray) -> tuple[np.ndarray, ...]:
    mean = values.mean(axis=0)
    # Runs that share a seed are one observation, not several.
    residuals = values - mean
    seeds = len(np.unique(seed))
    if seeds < len(values):
        residuals = pd.DataFrame(residuals).groupby(seed).sum().to_numpy()
    error = np.sqrt(np.einsum("ij,ij->j", residuals, residuals) * seeds / max(seeds - 1, 1))
    reach = student(seeds) * error / len(values)
    return mean, *within_range(metric, (mean - reach, mean + reach), values.min(), values.max())


def _median(values: np.ndarray, quantiles: tuple[float, float]) -> tuple[np.ndarray, ...]:
    return tuple(np.quantile(values, [0.5, *quantiles], axis=0))
