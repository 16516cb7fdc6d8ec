"""Plots of what searches found: a tuning, thresholds, and their growth with a problem's size."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from sweep.analysis import with_interval
from sweep.analysis.intervals import clopper_pearson
from sweep.analysis.scaling import LAWS, POINT_COLUMNS
from sweep.analysis.tuning import SCORE, Tuning
from sweep.plots import style
from sweep.plots.style import BLUE, CHANCE_LINE, ORANGE, WIDE, Style

_TITLES = {"ert": "ERT (trials)", "ert_seconds": "ERT (CPU s)", SCORE: "final performance"}
_LEADER: Style = {"color": BLUE, "marker": "o", "ms": 3}
_LEVELS: dict[str, Style] = {"defaults": CHANCE_LINE, "tuned": {"color": ORANGE, "ls": "--"}}
_POOLS, _MANY = 40, 5
_POOL: Style = {"color": BLUE, "marker": "o", "linestyle": "none", "ms": 4}
_SMALL_POOL: Style = _POOL | {"mfc": "white", "ms": 3}
_LEGEND: dict[str, Style] = {
    f"{_MANY} runs or more": _POOL,
    "fewer": _SMALL_POOL,
    "threshold": {"color": ORANGE},
    "share asked for": CHANCE_LINE,
}
_LAWS: dict[str, Style] = {
    "power": {"color": BLUE, "linestyle": "solid"},
    "exponential": {"color": ORANGE, "linestyle": (0, (4, 1.5))},
}
_POINT: Style = {"color": "black", "linestyle": "none", "ms": 4.5, "zorder": 4}
_POINTS: dict[int, tuple[str, Style]] = {
    0: ("measured", _POINT | {"marker": "o"}),
    1: ("at least", _POINT | {"marker": "^", "mfc": "white", "ms": 6}),
    -1: ("at most", _POINT | {"marker": "v", "mfc": "white", "ms": 6}),
}
_THEORY: Style = {"color": "#7b8591", "linestyle": (0, (1, 1.5)), "linewidth": 1, "ms": 4.5}
_THEORY_MARKERS = "x+1*2|"
_MOST_TICKS = 8


def course(tuning: Tuning, *, width: float = WIDE) -> Figure:
    """The leader after each race. While it has yet to converge, its score shows the progress."""
    style.require_kind(tuning, Tuning, "the whole of tuning()")
    races, legend = tuning.course, {"the leader": _LEADER}
    converged = np.isfinite(races[tuning.measure])
    measures = [] if converged.all() else [SCORE]
    if converged.any():
        measures.append(tuning.measure)
    figure, panels = style.new_axes(len(measures), width, width * 0.5 / len(measures) ** 0.6)
    for axes, name in zip(panels, measures, strict=True):
        values = races[name].where(np.isfinite(races[name]))
        axes.step(races["spent"], values, where="post", **_LEADER)
        for side, fresh in tuning.estimates.groupby("settings")[name]:
            level = fresh.mean() if name == SCORE else np.exp(np.log(fresh).mean())
            if np.isfinite(level):
                axes.axhline(level, **_LEVELS[str(side)])
                legend[f"{side}, on fresh seeds"] = _LEVELS[str(side)]
        if name != SCORE:
            style.logarithmic_if_wide(axes.yaxis, values.dropna(), 8)
        axes.set(ylabel=(_TITLES | tuning.names)[name], xlim=(0, 1.02 * tuning.spent))
        axes.locator_params("x", nbins=int(width) - 1)
    panels[-1].set_xlabel("CPU seconds spent" if tuning.unit == "cpu_seconds" else "trials spent")
    return style.with_legend(figure, legend)


def ablation(tuning: Tuning, *, width: float = WIDE) -> Figure:
    """What the winner gains from each of its changes, with 95% intervals."""
    style.require_kind(tuning, Tuning, "the whole of tuning()")
    changes = tuning.ablation[::-1]
    figure, (axes,) = style.new_axes(1, width, max(1.5, 0.9 + 0.28 * len(changes)))
    if changes.empty:
        style.say(axes, "No change was undone.")
        return figure
    is_score, rows = tuning.is_in_score, np.arange(len(changes))
    axes.axvline(0 if is_score else 1, **CHANCE_LINE)
    axes.hlines(rows, changes["gain_low"], changes["gain_high"], color=BLUE, alpha=0.5)
    axes.plot(changes["gain"], rows, "o", color=BLUE)
    if not is_score:
        style.logarithmic_if_wide(axes.xaxis, changes["gain_high"], 8)
    axes.set_yticks(rows, [style.symbolic(change, 30) for change in changes["change"]])
    axes.set_xlabel("rise in final performance" if is_score else "times as fast as without it")
    axes.set_ylim(-0.5, len(changes) - 0.5)
    return figure


def thresholds(table: pd.DataFrame, *, width: float = WIDE) -> Figure:
    """Draw `Results.thresholds()`. Runs at nearby values are pooled; bars and band are 95%."""
    apart = ["task", "cell", "parameter", "success"]
    style.require(table, "thresholds()", *apart, "tallies", *with_interval("threshold"))
    figure, panels = style.facets(table, apart, width)
    for axes, part in panels:
        series = part.iloc[0]
        span = series[["searched_low", "searched_high"]].astype(float)
        value, runs, successes = _pooled(series["tallies"], *span)
        share, many = successes / runs, runs >= _MANY
        axes.vlines(value[many], *clopper_pearson(share[many], runs[many]), color=BLUE, alpha=0.4)
        axes.plot(value[many], share[many], **_POOL)
        axes.plot(value[~many], share[~many], **_SMALL_POOL)
        axes.axhline(series["success"], **CHANCE_LINE)
        if np.isfinite(series["threshold"]):
            ends = np.clip([series["threshold_low"], series["threshold_high"]], *span)
            axes.axvspan(*ends, color=ORANGE, alpha=0.2, linewidth=0)
            axes.axvline(series["threshold"], **_LEGEND["threshold"])
        style.logarithmic_if_wide(axes.xaxis, span, ratio=8)
        axes.set(xlabel=style.symbolic(series["parameter"]), ylabel="converged", ylim=(-0.03, 1.03))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return style.with_legend(figure, _LEGEND)


def _pooled(tallies: list, low: float, high: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    value, runs, successes = np.array(list(tallies), float).T
    edges = (np.geomspace if low > 0 else np.linspace)(low, high, _POOLS + 1)
    pool = np.unique(edges[1:-1].searchsorted(value), return_inverse=True)[1]
    total = np.bincount(pool, runs)
    return np.bincount(pool, value * runs) / total, total, np.bincount(pool, successes)


def scaling(laws: pd.DataFrame, *, width: float = WIDE) -> Figure:
    """Draw `Results.scaling(x)`, with a panel for each series. Both axes are logarithmic."""
    columns = "series", "law", "exponent", "coefficient", "points", "x", "y"
    style.require(laws, "scaling(x)", *columns)
    figure, panels = style.facets(laws, ["series"], width)
    legend: dict[str, Style] = {}
    for axes, part in panels:
        points = pd.DataFrame(list(part["points"].iloc[0]))
        _draw_points(axes, points, legend)
        _draw_laws(axes, part, points["size"], legend, spelt_out=len(panels) == 1)
        _draw_theory(axes, points, legend)
        style.logarithmic_if_wide(axes.xaxis, points["size"], ratio=1)
        style.logarithmic_if_wide(axes.yaxis, pd.Series(axes.dataLim.intervaly), ratio=1)
        if len(points) <= _MOST_TICKS:
            axes.set_xticks(points["size"])
            axes.xaxis.set_minor_locator(NullLocator())
        axes.set(xlabel=style.title(part["x"].iloc[0]), ylabel=style.title(part["y"].iloc[0]))
    return style.with_legend(figure, legend)


def _draw_points(axes: Axes, points: pd.DataFrame, legend: dict[str, Style]) -> None:
    for side, (name, look) in _POINTS.items():
        if len(shown := points[points["censored"] == side]):
            axes.plot(shown["size"], shown["value"], **look)
            legend[name] = look
    bounded = points[(points["censored"] == 0) & (points["low"] > 0) & np.isfinite(points["high"])]
    axes.vlines(bounded["size"], bounded["low"], bounded["high"], color="black", linewidth=1)


def _draw_laws(
    axes: Axes, laws: pd.DataFrame, sizes: pd.Series, legend: dict[str, Style], spelt_out: bool
) -> None:
    x = np.geomspace(sizes.min(), sizes.max(), 100)
    for law in laws.dropna(subset="exponent").to_dict("records"):
        name = law["law"]
        y = law["coefficient"] * np.exp(law["exponent"] * LAWS[name](x))
        axes.plot(x, y, linewidth=1.4, **_LAWS[name])
        exponent = f", exponent {law['exponent']:.3g}" if spelt_out else ""
        legend[name + exponent] = _LAWS[name]


def _draw_theory(axes: Axes, points: pd.DataFrame, legend: dict[str, Style]) -> None:
    for name in points.columns.drop(list(POINT_COLUMNS)):
        drawn = sum(look["color"] == _THEORY["color"] for look in legend.values())
        look = legend.setdefault(name, _THEORY | {"marker": _THEORY_MARKERS[drawn]})
        axes.plot(points["size"], points[name], **look)
