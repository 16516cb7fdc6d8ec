"""Plots over trials: a line and a band for each cell."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from lcscore import InputError
from sweep.analysis import with_interval
from sweep.plots.style import (
    CHANCE_LINE,
    COLOURS,
    facets,
    mark_chance,
    measured_title,
    plain,
    require,
)

Style = dict[str, Any]

CLASSIC_METRICS = ("performance", "error", "macroclassifiers")
_CURVE_COLUMNS = ("task", "cell", "metric", "trial", "value", "low", "high")
_DASHES = ("solid", "dashed", "dotted")


def learning_curves(curves: pd.DataFrame) -> Figure:
    """Draw `Results.learning_curves()`, with a panel for each task and metric."""
    require(curves, "learning_curves()", *_CURVE_COLUMNS)
    figure, panels = facets(curves, ["task", "metric"])
    styles = _styles(curves)
    for axes, part in panels:
        for cell, line in part.groupby("cell", sort=False):
            _draw(axes, line["trial"], line["value"], line["low"], line["high"], styles[str(cell)])
            _mark_stop(axes, line, line["value"], styles[str(cell)])
        metric = part["metric"].iloc[0]
        mark_chance(axes.yaxis, metric, part)
        axes.set_ylabel(measured_title(metric, part.filter(["chance"])))
    return _with_legend(figure, styles | _marks(curves))


def survival(steps: pd.DataFrame) -> Figure:
    """Draw `Results.survival()`: the share of runs that have not converged yet."""
    return _shares(steps, "survival", "runs not yet converged")


def ecdf(steps: pd.DataFrame) -> Figure:
    """Draw `Results.ecdf()`: the share of runs that have converged."""
    return _shares(steps, "ecdf", "converged")


def classic(curves: pd.DataFrame) -> Figure:
    """Wilson's plot of `Results.learning_curves(CLASSIC_METRICS)`: all three on one axis."""
    require(curves, "learning_curves(CLASSIC_METRICS)", *_CURVE_COLUMNS)
    figure, panels = facets(curves, ["task", "cell"])
    names = dict(zip(CLASSIC_METRICS, ("performance", "error", "rules / 1000"), strict=True))
    styles = {
        name: {"color": colour} for name, colour in zip(names.values(), COLOURS, strict=False)
    }
    for axes, part in panels:
        for metric, name in names.items():
            line = part[part["metric"] == metric]
            scale = 1000 if metric == "macroclassifiers" else 1
            value, low, high = (line[column] / scale for column in ("value", "low", "high"))
            _draw(axes, line["trial"], value, low, high, styles[name])
            _mark_stop(axes, line, value, styles[name])
        mark_chance(axes.yaxis, "performance", part)
        axes.set_ylim(min(0, part["value"].min()), max(1.02, axes.get_ylim()[1]))
    return _with_legend(figure, styles | _marks(curves))


def _shares(steps: pd.DataFrame, column: str, label: str) -> Figure:
    require(steps, f"{column}()", "task", "cell", "trial", *with_interval(column))
    figure, panels = facets(steps, ["task"])
    styles = _styles(steps)
    for axes, part in panels:
        for cell, line in part.groupby("cell", sort=False):
            value, low, high = (line[name] for name in with_interval(column))
            # Wide bands would bury the lines, so of three or more only the first gets one.
            if part["cell"].nunique() > 2 and cell != part["cell"].iloc[0]:
                low = high = value
            _draw(axes, line["trial"], value, low, high, styles[str(cell)], stepped=True)
        axes.set(ylabel=label, ylim=(-0.02, 1.02))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _with_legend(figure, styles)


def _styles(frame: pd.DataFrame) -> dict[str, Style]:
    cells = frame["cell"].unique()
    styles = [{"color": colour, "linestyle": dashes} for dashes in _DASHES for colour in COLOURS]
    if len(cells) > len(styles):
        raise InputError(
            f"{len(cells):,} lines cannot be told apart; the limit is {len(styles)}. "
            "Choose cells with top() or where(), or group them with by=."
        )
    return dict(zip(cells, styles, strict=False))


def _draw(
    axes: Axes,
    trial: pd.Series,
    value: pd.Series,
    low: pd.Series,
    high: pd.Series,
    style: Style,
    stepped: bool = False,
) -> None:
    shading: Style = {"color": style["color"], "step": "post" if stepped else None}
    axes.fill_between(trial, low, high, alpha=0.14, linewidth=0, **shading)
    axes.plot(
        trial,
        value,
        **style,
        linewidth=1.4,
        drawstyle="steps-post" if stepped else "default",
        marker="o" if len(trial) == 1 else "",
        zorder=3 - len(axes.lines) / 100,  # the first line lies on top
    )
    axes.set_xlabel("learning trials")
    axes.set_xlim(0, axes.dataLim.x1)


def _mark_stop(axes: Axes, line: pd.DataFrame, value: pd.Series, style: Style) -> None:
    if "stopped" in line and line["stopped"].any():
        end = line["trial"].iloc[-1], value.iloc[-1]
        axes.scatter(*end, marker="s", s=22, color=style["color"], zorder=4, clip_on=False)


def _marks(curves: pd.DataFrame) -> dict[str, Style]:
    """The legend's entries for what is drawn besides the curves."""
    marks = {}
    if "chance" in curves and curves["chance"].notna().any():
        marks["chance"] = CHANCE_LINE
    if "stopped" in curves and curves["stopped"].any():
        marks["first run stops"] = {"color": COLOURS[7], "marker": "s", "linestyle": "none"}
    return marks


def _with_legend(figure: Figure, styles: dict[str, Style]) -> Figure:
    labels = [plain(name) for name in styles]
    lines = [Line2D([], [], **{"linewidth": 2, **style}) for style in styles.values()]
    columns = max(1, 90 // (max(map(len, labels)) + 10))
    legend = figure.legend(
        lines, labels, loc="outside lower center", ncols=columns, frameon=False, fontsize=8.5
    )
    figure.set_figheight(figure.get_figheight() + legend.get_window_extent().height / figure.dpi)
    return figure
