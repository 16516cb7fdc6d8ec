"""Plots over trials: a line and a band for each cell."""

import math

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from sweep.analysis import with_interval
from sweep.plots import style
from sweep.plots.style import CHANCE_LINE, COLOURS, WIDE, Style

CLASSIC_METRICS = ("performance", "error", "macroclassifiers")
_BAND = ["value", "low", "high"]
_CURVE_COLUMNS = ("task", "cell", "metric", "trial", *_BAND)


def learning_curves(curves: pd.DataFrame, *, width: float = WIDE) -> Figure:
    """Draw `Results.learning_curves()`, with a panel for each task and metric."""
    style.require(curves, "learning_curves()", *_CURVE_COLUMNS)
    figure, panels = style.facets(curves, ["task", "metric"], width)
    looks = style.line_styles(curves["cell"])
    for axes, part in panels:
        for cell, line in part.groupby("cell", sort=False):
            _draw(axes, line, looks[str(cell)])
        metric = part["metric"].iloc[0]
        style.mark_chance(axes.yaxis, metric, part)
        axes.set_ylabel(style.measured_title(metric, part.filter(["chance"])))
    return style.with_legend(figure, looks | _marks(curves))


def survival(steps: pd.DataFrame, *, width: float = WIDE) -> Figure:
    """Draw `Results.survival()`: the share of runs that have not converged yet."""
    return _shares(steps, "survival", "runs not yet converged", width)


def ecdf(steps: pd.DataFrame, *, width: float = WIDE) -> Figure:
    """Draw `Results.ecdf()`: the share of runs that have converged."""
    return _shares(steps, "ecdf", "converged", width)


def classic(curves: pd.DataFrame, *, width: float = WIDE) -> Figure:
    """Wilson's plot of `Results.learning_curves(CLASSIC_METRICS)`: all three on one axis."""
    style.require(curves, "learning_curves(CLASSIC_METRICS)", *_CURVE_COLUMNS)
    figure, panels = style.facets(curves, ["task", "cell"], width)
    unit = _unit_of_rules(curves.loc[curves["metric"] == "macroclassifiers", "value"])
    names = dict(zip(CLASSIC_METRICS, ("performance", "error", f"rules / {unit}"), strict=True))
    looks = style.line_styles(names.values())
    for axes, part in panels:
        for metric, name in names.items():
            line = part[part["metric"] == metric]
            line[_BAND] /= unit if metric == "macroclassifiers" else 1
            _draw(axes, line, looks[name])
        style.mark_chance(axes.yaxis, "performance", part)
        axes.set_ylim(min(0, part["value"].min()), max(1.02, axes.get_ylim()[1]))
    return style.with_legend(figure, looks | _marks(curves))


def _unit_of_rules(counts: pd.Series) -> int:
    """Wilson's 1,000, or a higher power of ten if their line would flatten the other two."""
    return int(10 ** math.ceil(math.log10(max(1000, counts.max() / 2))))


def _shares(steps: pd.DataFrame, column: str, label: str, width: float) -> Figure:
    style.require(steps, f"{column}()", "task", "cell", "trial", *with_interval(column))
    figure, panels = style.facets(steps, ["task"], width)
    looks = style.line_styles(steps["cell"])
    for axes, part in panels:
        for cell, rows in part.groupby("cell", sort=False):
            line = rows[["trial", *with_interval(column)]].set_axis(["trial", *_BAND], axis=1)
            # Wide bands would bury the lines, so of three or more only the first gets one.
            if part["cell"].nunique() > 2 and cell != part["cell"].iloc[0]:
                line["low"] = line["high"] = line["value"]
            _draw(axes, line, looks[str(cell)], stepped=True)
        axes.set(ylabel=label, ylim=(-0.02, 1.02))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return style.with_legend(figure, looks)


def _draw(axes: Axes, line: pd.DataFrame, look: Style, stepped: bool = False) -> None:
    """One line with its band, and a square at its end if a run stopped there."""
    trial, value = line["trial"], line["value"]
    shading: Style = {"color": look["color"], "step": "post" if stepped else None}
    axes.fill_between(trial, line["low"], line["high"], alpha=0.14, linewidth=0, **shading)
    if len(trial) == 1:
        look = look | {"marker": look["marker"] or "o"}
    axes.plot(
        trial,
        value,
        **look,
        linewidth=1.4,
        drawstyle="steps-post" if stepped else "default",
        markevery=None if len(trial) == 1 else (0.03 * (len(axes.lines) % 5), 0.15),
        zorder=3 - len(axes.lines) / 100,  # the first line lies on top
    )
    axes.set_xlabel("learning trials")
    axes.set_xlim(0, axes.dataLim.x1)
    if "stopped" in line and line["stopped"].any():
        end = trial.iloc[-1], value.iloc[-1]
        axes.scatter(*end, marker="s", s=22, color=look["color"], zorder=4, clip_on=False)


def _marks(curves: pd.DataFrame) -> dict[str, Style]:
    """The legend's entries for what is drawn besides the curves."""
    marks = {}
    if "chance" in curves and curves["chance"].notna().any():
        marks["chance"] = CHANCE_LINE
    if "stopped" in curves and curves["stopped"].any():
        marks["first run stops"] = {"color": COLOURS[7], "marker": "s", "linestyle": "none"}
    return marks
