"""Plots of an outcome against the values of one parameter or two."""

import textwrap
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import Collection
from matplotlib.figure import Figure

from lcscore import InputError
from sweep.analysis import with_interval
from sweep.analysis.groups import value_names
from sweep.analysis.importance import MOST_LEVELS
from sweep.plots.style import (
    BLUE,
    GREY,
    WIDE,
    facets,
    lettering,
    letters,
    logarithmic_if_wide,
    mark_chance,
    measured_title,
    new_axes,
    plain,
    require,
    symbolic,
)

_HIGHER_IS_BETTER = ("auc", "final_performance", "test_performance", "success_rate", "reached_rate")


def effects(
    tables: Mapping[str, pd.DataFrame],
    value: str = "restricted_mean",
    *,
    width: float | None = None,
) -> Figure:
    """A panel per parameter. `tables` maps each name to `Results.summary(by=name)`."""
    width = width or max(WIDE, 3.2 * min(len(tables), 4))
    across = min(len(tables), 4, max(1, int(width / 1.6)))
    height = min(3.3 if across < 3 else 2.6, 0.6 * width)
    figure, panels = new_axes(len(tables), width, height, across, share_y=True)
    for number, (axes, (name, table)) in enumerate(zip(panels, tables.items(), strict=True)):
        require(table, f"summary(by={name!r})", name, value)
        _one_row_each(table, [name])
        table = table.sort_values(name)
        x = _positions(axes.xaxis, table[name])
        if _sampled(table[name]):
            axes.scatter(x, table[value], s=8, c=BLUE, alpha=0.6, linewidths=0, rasterized=True)
        else:
            require(table, f"summary(by={name!r})", *with_interval(value))
            estimate, low, high = (table[column] for column in with_interval(value))
            axes.vlines(x, low, high, color=BLUE, alpha=0.5)
            axes.plot(x, estimate, "o-" if _numeric(table[name]) else "o", color=BLUE, ms=5)
            axes.margins(x=0.15)
        mark_chance(axes.yaxis, value, table)
        axes.set_xlabel(symbolic(name))
        axes.tick_params(labelleft=number % across == 0)
    label = textwrap.fill(measured_title(value, table), letters(figure.get_figheight(), 0.85))
    figure.supylabel(label, **lettering(width))
    return figure


def heat_map(
    table: pd.DataFrame, x: str, y: str, value: str = "restricted_mean", *, width: float = WIDE
) -> Figure:
    """Draw `Results.summary(by=[x, y])`. Brighter is better, and what was not run is blank."""
    require(table, f"summary(by={[x, y]})", x, y, value)
    table = table.dropna(subset=[x, y])
    figure, panels = facets(
        table, table.columns.intersection(["task", "algorithm"]).tolist(), width, 1.2 + 0.33 * width
    )
    colours = "viridis" if value in _HIGHER_IS_BETTER else "viridis_r"
    for axes, part in panels:
        _one_row_each(part, [x, y])
        across, up = _positions(axes.xaxis, part[x]), _positions(axes.yaxis, part[y])
        drawn: Collection
        if _sampled(part[x]) or _sampled(part[y]):
            drawn = axes.scatter(across, up, c=part[value], s=16, cmap=colours, rasterized=True)
        else:
            grid = np.full((up.max() + 1, across.max() + 1), np.nan)
            grid[up, across] = part[value]
            drawn = _tiles(axes, grid, colours, width)
        scale = figure.colorbar(drawn, format="{x:,.10g}")
        scale.set_label(measured_title(value, part), **lettering(width), wrap=True)
        scale.outline.set_visible(False)
        scale.ax.tick_params(color=GREY, labelsize=lettering(width, 1)["size"])
        axes.set(xlabel=symbolic(x), ylabel=symbolic(y))
        axes.grid(visible=False)
    return figure


def _tiles(axes: Axes, grid: np.ndarray, colours: str, width: float) -> Collection:
    rows, columns = (np.arange(length + 1) - 0.5 for length in grid.shape)
    tiles = axes.pcolormesh(columns, rows, grid, cmap=colours, edgecolors="white", linewidth=1)
    tiles.autoscale_None()
    for (row, column), number in np.ndenumerate(grid):
        if grid.shape[1] <= 1 + width and not np.isnan(number):
            text = "never" if np.isinf(number) else f"{number:,.{0 if number >= 100 else 3}f}"
            bright = np.isinf(number) or tiles.to_rgba(number)[1] > 0.6
            ink = "black" if bright else "white"
            axes.text(
                column, row, text, ha="center", va="center", color=ink, **lettering(width, 1.5)
            )
    axes.spines[:].set_visible(False)
    return tiles


def _positions(axis: Axis, values: pd.Series) -> np.ndarray:
    """A few values are spaced evenly and named. Many are laid out along a scale."""
    if _sampled(values):
        if values.median() < values.min() + (values.max() - values.min()) / 3:
            logarithmic_if_wide(axis, values, ratio=8)
        return values.to_numpy(dtype=float)
    positions, levels = pd.factorize(values, sort=True, use_na_sentinel=False)
    names = value_names(values)
    labels = [plain(names.get(level, "null"), 16) for level in levels]
    crowded = axis.axis_name == "x" and len(labels) * max(map(len, labels)) > 28  # type: ignore[attr-defined]
    axis.set_ticks(range(len(levels)), labels, rotation=45 if crowded else 0)
    return positions


def _numeric(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf"


def _sampled(values: pd.Series) -> bool:
    return _numeric(values) and values.nunique() > MOST_LEVELS


def _one_row_each(table: pd.DataFrame, names: list[str]) -> None:
    if table.duplicated(names).any():
        raise InputError(
            f"This plot needs one row for each value of {' and '.join(names)}: "
            f"use summary(by={names}) on the runs of one task and algorithm."
        )
