"""A grid's axes. An axis gives values to one key, or to several that move together."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from lcscore import Parameter
from sweep.errors import InputError
from sweep.plan.ids import term
from sweep.plan.plan import Assignment, Axis
from sweep.study.catalog import Pair
from sweep.study.compose import Grid
from sweep.study.keys import known_keys
from sweep.study.paths import NamedFile
from sweep.study.values import MAX_AXIS_VALUES, Interval, Spaced, check_lengths

SOBOL_BITS = 30


def axes_of(grid: Grid) -> list[Axis]:
    """Every axis but the seeds."""
    lists = {k: v for k, v in grid.values.items() if not isinstance(v, Interval)}
    for key, values in lists.items():
        if len(values) > MAX_AXIS_VALUES:
            raise InputError(
                f"{key} has {len(values):,} values, and the limit for one axis is "
                f"{MAX_AXIS_VALUES:,}"
            )
    zipped = [_take_zipped(keys, lists) for keys in dict.fromkeys(map(tuple, grid.zips))]
    sampled = _sobol_points(grid.intervals, grid.samples) if grid.samples else {}
    single = [{key: values} for key, values in lists.items()]
    return [_axis(columns) for columns in [*single, *zipped, sampled] if columns]


def combinations(axes: Iterable[Axis]) -> Iterator[Assignment]:
    """The product of the axes, in which the last varies fastest."""
    return ({key: value for row in rows for key, value in row.items()} for rows in product(*axes))


def having(keys: Iterable[str], axes: list[Axis]) -> list[Axis]:
    """The axes that give values to any of these keys."""
    return [axis for axis in axes if not axis[0].keys().isdisjoint(keys)]


def restricted(axes: list[Axis], keys: Container[str]) -> list[Axis]:
    """The axes with only these keys. One that has none of them is dropped."""
    kept = ([{key: row[key] for key in row if key in keys} for row in axis] for axis in axes)
    return [axis for axis in kept if axis[0]]


def distinct_rows(rows: Iterable[Assignment]) -> Axis:
    return list({tuple(row.values()): row for row in rows}.values())


def with_replicates(axes: list[Axis], pair: Pair) -> list[Axis]:
    """A count stands for all its replicates, as `folds=10` does, unless some are named."""
    for name, count in pair.replicates.items():
        if having([name], axes) or not having([count], axes):
            continue
        (holder,) = having([count], axes)
        counts = [parse_value(pair.parameters[count], row[count]) or 1 for row in holder]
        are_equal = len(set(counts)) == 1
        if (counts[0] if are_equal else sum(counts)) > MAX_AXIS_VALUES:
            raise InputError(f"these {count} add up to more than the limit of {MAX_AXIS_VALUES:,}")
        if are_equal:
            axes = [*axes, _axis({name: range(counts[0])})]
        else:
            rows = [
                row | {name: i} for row, n in zip(holder, counts, strict=True) for i in range(n)
            ]
            axes = [rows if axis is holder else axis for axis in axes]
    return axes


def parse_value(parameter: Parameter, value: Any) -> Any:
    if isinstance(value, NamedFile) and parameter.file:
        return value
    rounds = parameter.type is int and isinstance(value, Spaced)
    return parameter.parse(round(value) if rounds else value)


def _axis(columns: Mapping[str, Sequence[Any]]) -> Axis:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _sobol_points(intervals: dict[str, Interval], samples: int) -> dict[str, Sequence[Any]]:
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


def _take_zipped(keys: Sequence[str], lists: dict[str, Sequence[Any]]) -> dict[str, Sequence[Any]]:
    for key in keys:
        if key not in lists:
            raise InputError(
                f"zip names {key}, which must then be a parameter with a list of values, and be "
                "in no other zip"
            )
    zipped = {key: lists.pop(key) for key in dict.fromkeys(keys) if len(lists[key]) > 1}
    check_lengths(zipped)
    return zipped
