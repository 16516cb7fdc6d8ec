"""What all plots share. Nothing here touches pyplot or the user's matplotlib settings."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from lcscore import InputError
from sweep.analysis.chance import SCORES

# Okabe and Ito's palette, which colour-blind readers can tell apart, with purple for its yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", "#333333")
BLUE, ORANGE, GREY = COLOURS[0], COLOURS[1], "#a3abb5"
MOST_PANELS = 12
CHANCE_LINE: dict[str, Any] = {"color": "#5d6875", "linestyle": (0, (2, 3)), "linewidth": 1}

_TITLES = {
    "auc": "area under the curve",
    "ert": "expected running time (trials)",
    "macroclassifiers": "rules",
    "mean_converged_at": "mean trials of the runs that converged",
    "median_converged_at": "median trials to converge",
    "optimal_share": "share of the optimal rules",
    "restricted_mean": "restricted mean time (trials)",
}
_TAKEN_AT_THE_END = ("final_performance", "test_performance", "macroclassifiers")
_THOUSANDS = FuncFormatter(lambda value, _: f"{value:,.10g}")


def require(table: pd.DataFrame, source: str, *columns: str) -> None:
    if missing := [column for column in columns if column not in table]:
        raise InputError(
            f"This plot draws {source}, and needs a column '{missing[0]}'. "
            f"The frame has: {', '.join(map(str, table.columns))}."
        )


def title(column: str) -> str:
    return plain(_TITLES.get(column, column.replace("_", " ")))


def measured_title(column: str, table: pd.DataFrame) -> str:
    """The title, with the chance level of a score, and when a run's last value was taken."""
    text = title(column)
    if column in _TAKEN_AT_THE_END and "stopped" in table and table["stopped"].any():
        text = f"{text.removeprefix('final ')} at the stop"
    if column in SCORES and "chance" in table:
        low, high = table["chance"].agg(["min", "max"])
        level = f"{low:.3f}" if f"{low:.3f}" == f"{high:.3f}" else f"{low:.3f} to {high:.3f}"
        text += f" (chance {'unknown' if math.isnan(low) else level})"
    return text


def mark_chance(axis: Axis, column: str, table: pd.DataFrame) -> None:
    """Rule a line at the chance level, if the axis shows a score and all its rows share one."""
    if column in SCORES and "chance" in table and table["chance"].round(9).nunique() == 1:
        line = axis.axes.axvline if axis is axis.axes.xaxis else axis.axes.axhline
        line(table["chance"].max(), **CHANCE_LINE)


def plain(text: str, width: int = 90) -> str:
    """Wrapped, and with no `$` left for matplotlib to read as mathematics."""
    return textwrap.fill(text, width).replace("$", r"\$")


def new_axes(
    count: int, size: tuple[float, float], across: int = 1, share_y: bool = False
) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels, each of `size` inches."""
    across = min(across, count)
    down = math.ceil(count / across)
    figure = Figure(figsize=(size[0] * across, size[1] * down), layout="constrained")
    panels: list[Axes] = []
    for number in range(count):
        shared = panels[0] if share_y and panels else None
        axes = figure.add_subplot(down, across, number + 1, sharey=shared)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(GREY)
        axes.tick_params(which="both", color=GREY, labelsize=9)
        axes.grid(color="#e8ebef")
        axes.set_axisbelow(True)
        axes.xaxis.set_major_formatter(_THOUSANDS)
        axes.yaxis.set_major_formatter(_THOUSANDS)
        panels.append(axes)
    return figure, panels


def facets(
    frame: pd.DataFrame, by: Sequence[str], size: tuple[float, float] = (6.4, 3.6)
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """A panel for each part of the frame, so that two tasks never share one."""
    parts = list(frame.groupby(list(by), sort=False))
    if not 0 < len(parts) <= MOST_PANELS:
        raise InputError(
            f"That would take {len(parts)} panels, and a figure has 1 to {MOST_PANELS}. "
            "Choose runs with where()."
        )
    figure, panels = new_axes(len(parts), size)
    if len(parts) > 1:
        for axes, (key, _) in zip(panels, parts, strict=True):
            axes.set_title(plain(", ".join(map(str, key)), 70), loc="left", fontsize=10)
    return figure, [(axes, part) for axes, (_, part) in zip(panels, parts, strict=True)]


def logarithmic_if_wide(axis: Axis, values: pd.Series, ratio: float = 20) -> None:
    """Switch to a log scale where the values span more than `ratio`."""
    if values.min() > 0 and values.max() > ratio * values.min():
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
        steps = (1, 3) if values.max() < 300 * values.min() else (1,)
        axis.set_major_locator(LogLocator(subs=steps))
        axis.set_major_formatter(_THOUSANDS)
        axis.set_minor_formatter(NullFormatter())


def say(axes: Axes, text: str) -> None:
    """Say why there is nothing to draw."""
    axes.set_axis_off()
    axes.text(0.5, 0.5, plain(text, 60), ha="center", va="center", transform=axes.transAxes)
