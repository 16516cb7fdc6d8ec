"""How a threshold or a time grows with the size of the problem: a power law, or an exponential.

Each law is a straight line through noisy points, of which some are known only to lie beyond a
bound. A point strays from the line by its own error and by a scatter that is common to all, since
no law is exact. The scatter is unknown, and integrated out. With exact, uncensored points this
gives least squares and Student's interval, but for a cap on the scatter.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from lcscore import InputError
from sweep.analysis import theory
from sweep.analysis.cells import Cells
from sweep.analysis.declarations import pair_of
from sweep.analysis.frame import constant_within, first_rows, numbers
from sweep.analysis.groups import existing, parameters, worth_naming
from sweep.analysis.intervals import LEVEL, with_interval
from sweep.analysis.labels import format_value
from sweep.analysis.survival import NO_TARGET
from sweep.analysis.thresholds import settings_beside, settings_of_series
from sweep.study.catalog import BASE_COLUMNS, naming

TIMES = ("median_converged_at", "ert")
MOST_SERIES = 200
POINT_COLUMNS = ("size", "value", "low", "high", "censored")
_NEVER_MIXED = ("core_version", "code", "parameter", "success", "criterion", "stop_at_convergence")
# Each law is a straight line through the logarithms of the values, against this of the size.
LAWS: dict[str, Callable] = {"power": np.log, "exponential": lambda size: size}
_SCATTERS = np.geomspace(1e-4, 3, 60)  # of a logarithm: at most a factor of 20
_DRAWS = 1024


class Line(NamedTuple):
    """Weighted draws of a line's parameters."""

    intercept: np.ndarray
    slope: np.ndarray
    stray: np.ndarray  # how far from it the true value at a new x lies
    weight: np.ndarray
    log_evidence: float

    def summarise(self, draws: np.ndarray) -> np.ndarray:
        """The median, and the ends of the 95% interval."""
        levels = [0.5, LEVEL / 2, 1 - LEVEL / 2]
        return np.quantile(draws, levels, weights=self.weight, method="inverted_cdf")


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
        measured = series[list(POINT_COLUMNS)].to_dict("records")
        drawn = [point | bounds for point, bounds in zip(measured, series["theory"], strict=True)]
        rows += [label | law | {"points": drawn} for law in _laws(series, at)]
    return pd.DataFrame(rows)


def time_points(runs: pd.DataFrame, y: str) -> pd.DataFrame:
    """A point for each cell. A time that was not reached lies beyond the budget."""
    if y not in TIMES:
        raise InputError(f"y={y!r} must be threshold, {' or '.join(TIMES)}.")
    grouped = Cells(runs)
    table = grouped.summary().sort_index()
    if table[y].isna().any():
        raise InputError(NO_TARGET)
    cells = grouped.runs.iloc[first_rows(grouped.groups.of_run)].reset_index(drop=True)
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


def fit_line(x: np.ndarray, y: np.ndarray, error: np.ndarray, side: np.ndarray) -> Line:
    """`side` is 0 for a measured point, 1 if its value is above `y`, and -1 if below.

    At least two measured points must differ in `x`.
    """
    # On a standard scale the evidence for one `x` can be weighed against that for another.
    centre, spread = x.mean(), x.std()
    design = np.column_stack([np.ones(len(x)), (x - centre) / spread])
    measured, normal = side == 0, _normal_draws()
    known, values = design[measured], y[measured]
    parts = []
    for scatter in _SCATTERS:
        variance = scatter**2 + error[measured] ** 2
        covariance = np.linalg.inv(known.T / variance @ known)
        best = covariance @ (known.T @ (values / variance))
        misfit = ((values - known @ best) ** 2 / variance + np.log(variance)).sum()
        jeffreys = np.log(scatter**2 * np.sqrt((variance**-2).sum()))
        log_weight = jeffreys + (np.linalg.slogdet(covariance)[1] - misfit) / 2
        lines = best + normal[:, :2] @ np.linalg.cholesky(covariance).T
        beyond = side[~measured] * (lines @ design[~measured].T - y[~measured])
        log_weight += scipy.special.log_ndtr(
            beyond / np.sqrt(scatter**2 + np.mean(error[measured] ** 2))
        ).sum(axis=1)
        parts.append(np.column_stack([lines, scatter * normal[:, 2], log_weight]))
    level, tilt, stray, log_weights = np.concatenate(parts).T
    evidence = float(scipy.special.logsumexp(log_weights))
    slope = tilt / spread
    return Line(level - slope * centre, slope, stray, np.exp(log_weights - evidence), evidence)


@cache
def _normal_draws() -> np.ndarray:
    """Fixed and evenly spread, so that a fit is the same every time."""
    half = scipy.special.ndtri(
        scipy.stats.qmc.Halton(3, scramble=False).random(_DRAWS // 2 + 1)[1:]
    )
    return np.concatenate([half, -half])
