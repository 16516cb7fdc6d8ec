"""A key that refers to others joins their axis, and so moves with them."""

import math
from itertools import product
from typing import Any

from sweep.errors import InputError
from sweep.plan.axes import Axis, length_of, rows_of
from sweep.plan.fitted import with_fitted_defaults
from sweep.study.catalog import Pair
from sweep.study.references import Tie, one_value, ties_in
from sweep.study.values import MAX_AXIS_VALUES, Interval


def resolve_ties(axes: list[Axis], pair: Pair) -> list[Axis]:
    """The axes, with values in place of the references of this pair's parameters."""
    for key in [key for axis in axes for key in axis if key in pair.parameters]:
        axes = _resolve(key, axes, pair)
    return axes


def _resolve(key: str, axes: list[Axis], pair: Pair) -> list[Axis]:
    column = next(axis[key] for axis in axes if key in axis)
    sources = {source: tie for tie in ties_in(column) for source in tie.keys}
    if not sources:
        return axes
    axes = with_fitted_defaults(pair, axes, [key for key in sources if key in pair.defaults])
    defaults = {}
    for source, tie in sources.items():
        if any(source in axis for axis in axes):
            axes = _resolve(source, axes, pair)
        elif source in pair.defaults:
            defaults[source] = pair.defaults[source]
        else:
            raise InputError(f"{key}={tie}: {pair.algorithm} on {pair.problem} has no {source}")
    joined = [axis for axis in axes if axis.keys() & {key, *sources}]
    _check_length(key, math.prod(map(length_of, joined)))
    rows: list[dict[str, Any]] = []
    for parts in product(*map(rows_of, joined)):
        row = {name: value for part in parts for name, value in part.items()}
        value, known = row[key], defaults | row
        if not isinstance(value, Tie):
            values: Any = [value]
        elif len(column) > 1:
            values = [one_value(key, value, known)]
        elif isinstance(values := value.values(key, known), Interval):
            raise InputError(f"{key}={value}: an interval can refer only to keys given one value")
        _check_length(key, len(rows) + len(values))
        rows += [row | {key: each} for each in values]
    others = [axis for axis in axes if not axis.keys() & rows[0].keys()]
    return [*others, {name: [row[name] for row in rows] for name in rows[0]}]


def _check_length(key: str, length: int) -> None:
    if length > MAX_AXIS_VALUES:
        raise InputError(
            f"{key} forms one axis with the keys that it refers to, and the limit for one axis is "
            f"{MAX_AXIS_VALUES:,} values"
        )
