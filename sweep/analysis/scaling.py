"""How a threshold or a time grows with the size of the problem: a power law, or an exponential."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import scipy

from lcscore import InputError
from sweep.analysis import theory
from sweep.analysis.cells import summarise
from sweep.analysis.chance import with_chance
from sweep.analysis.declarations import pair_of
from sweep.analysis.frame import complete, numbers
from sweep.analysis.groups import (
    constant_within,
    existing,
    format_value,
    group_runs,
    parameters,
    worth_naming,
)
from sweep.analysis.intervals import LEVEL, with_interval
from sweep.analysis.laws import Line, fit_line
from sweep.analysis.survival import NO_TARGET
from sweep.analysis.thresholds import settings_beside, settings_of_series
from sweep.study.catalog import BASE_COLUMNS, naming

TIMES = ("median_converged_at", "ert")
MOST_SERIES = 200
POINT_COLUMNS = ("size", "value", "low", "high", "censored")
_NEVER_MIXED = ("core_version", "code", "parameter", "success", "criterion", "stop_at_convergence")
# Each law is a straight line through the logarithms of the values, against this of the size.
LAWS: dict[str, Callable] = {"power": np.log, "exponential": lambda size: size}


def scaling(points: pd.DataFrame, x: str, y: str, at: float | None = None) -> pd.DataFrame:
    """A row for each series and law: y = coefficient x^exponent, or coefficient e^(exponent x).

    `points` is from `time_points` or `threshold_points`. `support` is the law's share of the
    evidence, and `at` asks for a prediction. The column `points` holds what was fitted.
    """
    if at is not None and not 0 < at < math.inf:
        raise InputError(f"at={at} must be a size above 0.")
    points = _with_size(points, x)
    names, rows = _series_names(points), []
    if names.nunique() > MOST_SERIES:
        raise InputError(
            f"That is {names.nunique():,} series, and the limit is {MOST_SERIES}. "
            "Choose runs with where()."
        )
    for name, series in points.groupby(names, sort=False):
        series = series.sort_values("size")
        what = f"least {series['parameter'].iloc[0]}" if y == "threshold" else y
        label = {"series": name, "x": x, "y": what}
        drawn = [_point(row) for row in series.to_dict("records")]
        rows += [label | law | {"points": drawn} for law in _laws(series, at)]
    return pd.DataFrame(rows)


def time_points(runs: pd.DataFrame, y: str) -> pd.DataFrame:
    """A point for each cell. A time that was not reached lies beyond the budget."""
    if y not in TIMES:
        raise InputError(f"y={y!r} must be threshold, {' or '.join(TIMES)}.")
    runs = with_chance(complete(runs))
    groups = group_runs(runs)
    table = summarise(runs, groups).sort_index()
    if table[y].isna().any():
        raise InputError(NO_TARGET)
    cells = runs.iloc[np.unique(groups.of_run, return_index=True)[1]].reset_index(drop=True)
    value, low, high = (numbers(table[column]) for column in with_interval(y))
    never = np.isinf(value)
    return _points(
        cells,
        value=np.where(never, numbers(cells["trials"]), value),
        low=low,
        high=high,
        censored=never.astype(int),
        theory=[theory.expected_times(cell) for cell in cells.to_dict("records")],
    )


def threshold_points(found: pd.DataFrame) -> pd.DataFrame:
    """A point for each bisected series. One outside the span that was searched lies beyond it."""
    series = settings_of_series(found)
    value, low, high = (numbers(found[column]) for column in with_interval("threshold"))
    return _points(
        series,
        value=value.clip(max=numbers(found["searched_high"])),
        low=low,
        high=high,
        censored=np.isinf(value).astype(int) - (value <= numbers(found["searched_low"])),
        theory=[theory.population_floors(row) for row in series.to_dict("records")],
    )


def _points(cells: pd.DataFrame, **measures: Any) -> pd.DataFrame:
    return settings_beside(cells, ["size", *measures]).assign(**measures)


def _with_size(points: pd.DataFrame, x: str) -> pd.DataFrame:
    """The points that have this size. Problems of another kind may lack it."""
    x = f"{x}_setting" if f"{x}_setting" in points else x
    if x == "optimal_rules":
        size = np.array([theory.optimal_rules(row) for row in points.to_dict("records")], float)
    else:
        size = numbers(points[existing(points, x)[0]])
    points = points.drop(columns=x, errors="ignore").assign(size=size)[~np.isnan(size)]
    if points["size"].nunique() < 2:
        raise InputError(f"A scaling law needs runs at several values of {x}.")
    if (points[["size", "value"]] <= 0).any(axis=None):
        raise InputError(f"A scaling law needs {x} and what grows with it to be above 0.")
    return points


def _series_names(points: pd.DataFrame) -> pd.Series:
    """Settings that move with the size, such as its budget, leave its points in one series."""
    pairs = [pair_of(row) for _, row in points[naming(points)].iterrows()]
    families = [p.family if p else name for p, name in zip(pairs, points["problem"], strict=True)]
    names = points["algorithm"] + " on " + pd.Series(families, points.index)
    settings = points.drop(columns=["algorithm", "theory", *POINT_COLUMNS])
    settings = settings.drop(columns=list(BASE_COLUMNS), errors="ignore")
    for column in settings.nunique(dropna=False).sort_values(kind="stable").index:
        values = settings[column].groupby(
            names if column in _NEVER_MIXED else [names, points["size"]]
        )
        splits = (values.transform("nunique", dropna=False) > 1).groupby(names).transform("any")
        names = names.mask(splits, names + f" {column}=" + settings[column].map(format_value))
    # A zipped axis splits nothing further, but still sets the series apart.
    constant = constant_within(points, parameters(settings), pd.factorize(names)[0])
    for column in worth_naming(points, constant):
        is_missing = settings[column].notna() & ~names.str.contains(f" {column}=", regex=False)
        names = names.mask(is_missing, names + f" {column}=" + settings[column].map(format_value))
    return names


def _point(row: dict[Any, Any]) -> dict[str, Any]:
    return {name: row[name] for name in POINT_COLUMNS} | row["theory"]


def _laws(series: pd.DataFrame, at: float | None) -> list[dict[str, Any]]:
    size, side = numbers(series["size"]), series["censored"].to_numpy()
    sizes = int((side == 0).sum())
    counts = {"sizes": len(series), "censored": len(series) - sizes}
    lines = {}
    if sizes >= 2:
        logs = np.log(numbers(series["value"]))
        lines = {law: fit_line(f(size), logs, _errors(series), side) for law, f in LAWS.items()}
    rows = []
    for law in LAWS:
        row = {"law": law, **_estimates(lines.get(law), None if at is None else LAWS[law](at))}
        if sizes < 3:  # any law goes through two points, and leaves no scatter to judge by
            row |= {name: np.nan for name in row if name.endswith(("_low", "_high"))}
            row |= {"support": np.nan, "verdict": "too few sizes"}
        else:
            total = scipy.special.logsumexp([line.log_evidence for line in lines.values()])
            support = math.exp(lines[law].log_evidence - total)
            row |= {"support": support, "verdict": _verdict(support)}
        rows.append(row | counts)
    return sorted(rows, key=lambda row: -row["support"])


def _errors(series: pd.DataFrame) -> np.ndarray:
    """The standard error of each logarithm, from the nearer end of its interval; or 0.

    The far end may allow for failures that no run showed.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        reach = np.log(series[["low", "high"]].to_numpy(float).T / numbers(series["value"]))
    nearer = np.fmin.reduce(np.abs(reach))
    return np.where(np.isfinite(nearer), nearer, 0) / scipy.special.ndtri(1 - LEVEL / 2)


def _estimates(line: Line | None, at: float | None) -> dict[str, float]:
    names = [*with_interval("exponent"), "coefficient"]
    names += with_interval("predicted") if at is not None else []
    if line is None:
        return dict.fromkeys(names, np.nan)
    values = [*line.summarise(line.slope), np.exp(line.summarise(line.intercept)[0])]
    if at is not None:
        with np.errstate(over="ignore"):
            values += [*np.exp(line.summarise(line.intercept + line.slope * at + line.stray))]
    return dict(zip(names, values, strict=True))


def _verdict(support: float) -> str:
    if LEVEL <= support <= 1 - LEVEL:
        return "not distinguishable"
    return "better" if support > 0.5 else "worse"
