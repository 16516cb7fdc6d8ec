"""Defaults that follow from a problem's inputs join the axes that decide them."""

from collections.abc import Collection
from itertools import product
from typing import Any

import numpy as np

import lcscore
from sweep.plan.axes import Axis, length_of, parse_value, rows_of
from sweep.plan.inputs import located, read_once
from sweep.study.catalog import Pair
from sweep.study.references import Tie


def with_fitted_defaults(pair: Pair, axes: list[Axis], wanted: Collection[str]) -> list[Axis]:
    """The axes, with each of the `wanted` keys that they lack and that the problem fits."""
    unset = [key for key in wanted if not any(key in axis for axis in axes)]
    if not unset or not lcscore.fits_defaults(pair.family):
        return axes
    structural = {name for name, parameter in pair.parameters.items() if parameter.structural}
    structural -= {"fold"}  # the folds of a cell share their defaults
    deciding = [axis for axis in axes if structural & axis.keys()]
    found = [_fitted(pair, rows, structural) for rows in product(*map(rows_of, deciding))]
    keys = [key for key in unset if any(key in fitted for fitted in found)]
    if not keys:
        return axes
    values = [{key: fitted.get(key, pair.defaults[key]) for key in keys} for fitted in found]
    grid = np.array(values, object).reshape([*map(length_of, deciding)])
    varies = [(grid != grid.take([0], dimension)).any() for dimension in range(grid.ndim)]
    joined = [axis for axis, does in zip(deciding, varies, strict=True) if does]
    along = grid[(*(slice(None) if does else 0 for does in varies), ...)]
    rows = [
        {key: value for part in (*parts, fitted) for key, value in part.items()}
        for parts, fitted in zip(product(*map(rows_of, joined)), along.flat, strict=True)
    ]
    others = [axis for axis in axes if not axis.keys() & rows[0].keys()]
    return [*others, {key: [row[key] for row in rows] for key in rows[0]}]


def _fitted(pair: Pair, rows: tuple[dict[str, Any], ...], structural: set[str]) -> dict[str, Any]:
    settings = pair.defaults | {
        key: parse_value(pair.parameters[key], value)
        for row in rows
        for key, value in row.items()
        if key in structural and not isinstance(value, Tie)
    }
    contents = read_once(pair.family, settings).contents
    return lcscore.fitted_defaults(pair.learner, pair.family, located(settings), contents)
