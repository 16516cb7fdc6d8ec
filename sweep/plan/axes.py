"""A grid's axes. An axis gives values to one key, or to several that move together."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lcscore import Parameter
from sweep.errors import InputError
from sweep.plan.ids import term
from sweep.study.compose import Grid
from sweep.study.keys import known_keys
from sweep.study.paths import NamedFile
from sweep.study.values import MAX_AXIS_VALUES, Interval, Spaced, check_lengths

Axis = dict[str, Sequence[Any]]  # columns of one length
SOBOL_BITS = 30


def axes_of(grid: Grid) -> list[Axis]:
    """Every axis but the seeds."""
    intervals = {key: span for key, span in grid.values.items() if isinstance(span, Interval)}
    lists = {k: v for k, v in grid.values.items() if not isinstance(v, Interval)}
    for key, values in lists.items():
        if len(values) > MAX_AXIS_VALUES:
            raise InputError(
                f"{key} has {len(values):,} values, and the limit for one axis is "
                f"{MAX_AXIS_VALUES:,}"
            )
    zipped = [_take_zipped(keys, lists) for keys in dict.fromkeys(map(tuple, grid.zips))]
    sampled = sobol_axis(intervals, grid.samples) if grid.samples else {}
    return [axis for axis in (*({k: v} for k, v in lists.items()), *zipped, sampled) if axis]


def with_folds(axes: list[Axis], declared: Mapping[str, Parameter]) -> list[Axis]:
    """`folds=10` stands for every `fold`, unless those are named."""
    holder = next((axis for axis in axes if "folds" in axis), None)
    if holder is None or "fold" not in declared or any("fold" in axis for axis in axes):
        return axes
    counts = [parse_value(declared["folds"], value) or 1 for value in holder["folds"]]
    if len(set(counts)) == 1:
        return [*axes, {"fold": range(counts[0])}]
    if sum(counts) > MAX_AXIS_VALUES:
        raise InputError(f"these folds add up to more than the limit of {MAX_AXIS_VALUES:,}")
    places = [(row, fold) for row, count in enumerate(counts) for fold in range(count)]
    spread: Axis = {key: [values[row] for row, _ in places] for key, values in holder.items()}
    spread["fold"] = [fold for _, fold in places]
    return [spread if axis is holder else axis for axis in axes]


def length_of(axis: Axis) -> int:
    return len(next(iter(axis.values())))


def rows_of(axis: Axis) -> list[dict[str, Any]]:
    return [dict(zip(axis, row, strict=True)) for row in zip(*axis.values(), strict=True)]


def parse_value(parameter: Parameter, value: Any) -> Any:
    if isinstance(value, NamedFile) and parameter.file:
        return value
    rounds = parameter.type is int and isinstance(value, Spaced)
    return parameter.parse(round(value) if rounds else value)


def sobol_axis(intervals: dict[str, Interval], samples: int) -> Axis:
    """The first points of one fixed sequence, so that raising `samples` keeps the runs made."""
    from scipy.stats import qmc  # slow to import

    keys = sorted(intervals)
    sobol = qmc.Sobol(len(keys), scramble=False, bits=SOBOL_BITS)
    points = sobol.random_base2((samples - 1).bit_length())[:samples] * 2**SOBOL_BITS
    # A digital shift takes the points off the corner and the diagonal and keeps their balance.
    # Unlike scipy's scrambling, it cannot change with a release and leave stored runs behind.
    shifts = [term("shift", key) % 2**SOBOL_BITS for key in keys]
    shares = ((points.astype(np.int64) ^ shifts) + 0.5) / 2**SOBOL_BITS
    return {key: _spread(key, intervals[key], shares[:, i]) for i, key in enumerate(keys)}


def _spread(key: str, span: Interval, shares: np.ndarray) -> list[Spaced]:
    # Half a step beyond each end gives the ends of a whole-number span their fair share.
    margin = 0.499 if known_keys()[key].type is int and (span.low >= 1 or not span.log) else 0
    low, high = span.low - margin, span.high + margin
    values = low * (high / low) ** shares if span.log else low + (high - low) * shares
    return [Spaced(value) for value in values.clip(span.low, span.high)]


def _take_zipped(keys: Sequence[str], lists: Axis) -> Axis:
    for key in keys:
        if key not in lists:
            raise InputError(
                f"zip names {key}, which must then be a parameter with a list of values, and be "
                "in no other zip"
            )
    axis = {key: lists.pop(key) for key in dict.fromkeys(keys) if len(lists[key]) > 1}
    check_lengths(axis)
    return axis
