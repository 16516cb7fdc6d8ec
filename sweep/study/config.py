"""A composed study as plain data, which is itself a valid study file."""

from dataclasses import asdict
from typing import Any

from sweep.study.compose import Grid, Study
from sweep.study.keys import known_keys
from sweep.study.values import DecimalRange, Interval, Spaced, Values


def as_config(study: Study) -> dict[str, Any]:
    executor = asdict(study.executor)
    grids = [_grid(grid) for grid in study.grids]
    return {
        **({"description": study.description} if study.description else {}),
        "executor": executor.pop("name"),
        **{f"executor.{key}": value for key, value in executor.items() if value is not None},
        "grid": grids if len(grids) > 1 else grids[0],
    }


def _grid(grid: Grid) -> dict[str, Any]:
    config = {key: _values(key, values) for key, values in grid.values.items()}
    if grid.zips:
        config["zip"] = grid.zips
    if grid.samples:
        config["samples"] = grid.samples
    return config | {"seed": _values("seed", grid.seeds)}


def _values(key: str, values: Values) -> Any:
    if isinstance(values, Interval):
        interval = f"interval({values.low}, {values.high})"
        return f"tag(log, {interval})" if values.log else interval
    if isinstance(values, range | DecimalRange):
        return f"range({values.start}, {values.stop}, {values.step})"
    plain = [_plain(key, value) for value in values]
    return plain if len(plain) > 1 else plain[0]


def _plain(key: str, value: Any) -> Any:
    if isinstance(value, Spaced):
        return round(value) if known_keys()[key].type is int else float(value)
    return value.item() if hasattr(value, "item") else value  # numpy's scalars
