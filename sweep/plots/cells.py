"""Plots that weigh cells against each other, or show an outcome against parameters."""

import textwrap
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from lcscore import InputError
from sweep.analysis import with_interval
from sweep.analysis.comparison import plain_verdicts
from sweep.analysis.declarations import HIGHER_IS_BETTER
from sweep.analysis.importance import MOST_LEVELS
from sweep.analysis.labels import value_names
from sweep.plots import style
from sweep.plots.style import BLUE, COLOURS, GREY, ORANGE, WIDE

_VERDICTS = {
    "best": {"color": ORANGE, "marker": "D"},
    "tied": {"color": ORANGE, "marker": "P"},
    "not distinguishable": {"color": BLUE, "marker": "o"},
    "too few seeds": {"color": COLOURS[5], "marker": "s"},
    "worse": {"color": GREY, "marker": "v"},
    "nothing learnt": {"color": COLOURS[7], "marker": "X"},
}
_KINDS = {"main": BLUE, "pair": COLOURS[5], "rest": "#cfd5dc", "noise": GREY}


def ranking(
    table: pd.DataFrame, value: str = "restricted_mean", cells: int = 10, *, width: float = WIDE
) -> Figure:
    """Draw `Results.ranking()`: each task's best few cells, with 95% intervals."""
    style.require(table, "ranking()", "task", "rank", "cell", "verdict", *with_interval(value))
    best = table.groupby("task").head(cells)
    places = ("#" + best["rank"].astype(str) + " ").mask(best["verdict"] == "nothing learnt", "")
    labels = [style.symbolic(label, style.letters(width, 0.55)) for label in places + best["cell"]]
    looks = dict(zip(best["verdict"], plain_verdicts(best["verdict"]).map(_VERDICTS), strict=True))
    best = best.assign(label=labels)
    height = width / 50 + 0.15 * (1 + max((label.count("\n") for label in labels), default=0))
    figure, panels = style.facets(best, ["task"], width, 0.8 + height * best["rank"].max())
    for axes, part in panels:
        rows, marks = np.arange(len(part)), part["verdict"].map(looks.get)
        estimate, low, high = (part[column] for column in with_interval(value))
        for row, point, look in zip(rows, estimate, marks, strict=True):
            axes.scatter(point, row, s=26, zorder=3, **look)
        axes.update_datalim(np.column_stack([[*low, *high], [*rows, *rows]]))
        style.mark_chance(axes.xaxis, value, part)
        axes.autoscale_view()
        _, edge = axes.set_xlim(axes.get_xlim())  # an unbounded interval runs off it
        axes.hlines(rows, low, high.clip(upper=edge), colors=[look["color"] for look in marks])
        axes.set_yticks(rows, part["label"], **style.lettering(width, 1.5))
        axes.set(xlabel=style.measured_title(value, part), ylim=(len(part) - 0.5, -0.5))
        axes.locator_params(axis="x", nbins=5 if width > 5 else 3)
    return style.with_legend(figure, looks)


def tradeoff(
    table: pd.DataFrame, time: str = "ert", size: str = "macroclassifiers", *, width: float = WIDE
) -> Figure:
    """Draw `Results.tradeoff()`: a point per cell, and the front of those that nothing beats."""
    style.require(table, "tradeoff()", "task", "rank", "on_front", time, size)
    figure, panels = style.facets(table, ["task"], width)
    for axes, part in panels:
        reached, front = part[np.isfinite(part[time])], part[part["on_front"]].sort_values(time)
        if front.empty:
            lack = "No cell converged" if reached.empty else f"These runs record no {size}"
            style.say(axes, f"{lack}, so there is no trade-off to show.")
            continue
        many = len(reached) > 500
        axes.scatter(
            reached[time], reached[size], s=8 if many else 22, c=GREY, linewidths=0, rasterized=many
        )
        axes.step(front[time], front[size], "D-", where="post", c=ORANGE, ms=5, linewidth=1.2)
        style.logarithmic_if_wide(axes.xaxis, reached[time], ratio=8)
        style.logarithmic_if_wide(axes.yaxis, reached[size])
        axes.margins(0.08, 0.1)
        stopped = "stopped" in part and part["stopped"].any()
        final = style.measured_title(size, part) if stopped else f"final {style.title(size)}"
        axes.set(xlabel=style.title(time), ylabel=final)
        _name_points(axes, front[[time, size]].to_numpy(), front["rank"])
    return figure


def importance(shares: pd.DataFrame, terms: int = 10, *, width: float = WIDE) -> Figure:
    """Draw `Results.importance()`: the largest effects, then what is left and seed noise."""
    style.require(shares, "importance()", "task", "cell", "term", "kind", "share", "outcome")
    tallest = min(terms + 3, shares.groupby(["task", "cell"]).size().max())
    height = 0.9 + (0.1 + width / 40) * tallest
    figure, panels = style.facets(shares, ["task", "cell"], width, height)
    for axes, part in panels:
        known = part.dropna(subset="share")
        if known.empty:
            style.say(axes, part["note"].iloc[0])
            continue
        effects = known[known["kind"].isin(["main", "pair"])]
        smaller = effects.iloc[terms:]
        lumped = {"term": f"{len(smaller)} more", "kind": "rest", "share": smaller["share"].sum()}
        bars = pd.concat(
            [effects.head(terms), pd.DataFrame([lumped] if len(smaller) else [])]
            + [known[known["kind"] == kind] for kind in ("rest", "noise")]
        )
        drawn = axes.barh(range(len(bars)), bars["share"], color=bars["kind"].map(_KINDS))
        percentages = [f"{share:.1%}" for share in bars["share"]]
        axes.bar_label(drawn, percentages, padding=3, **style.lettering(width, 1.5))
        names = [style.symbolic(term, style.letters(width, 0.44)) for term in bars["term"]]
        axes.set_yticks(range(len(bars)), names, **style.lettering(width, 1))
        axes.set(xlabel=f"share of the variance in {style.title(part['outcome'].iloc[0])}")
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid(axis="y", visible=False)
        axes.margins(x=0.7 / width)
        axes.invert_yaxis()
    return figure


def _name_points(axes: Axes, points: np.ndarray, ranks: pd.Series) -> None:
    """Write the rank beside each point that is far enough from the last one named."""
    axes.autoscale_view()
    last = np.full(2, np.inf)
    for point, rank in zip(points, ranks, strict=True):
        place = (axes.transScale + axes.transLimits).transform(point)
        if np.abs(place - last).max() > 0.07:
            last, text = place, f"#{rank}"
            axes.annotate(text, point, (-3, -11), textcoords="offset points", ha="right", size=8)


def effects(
    tables: Mapping[str, pd.DataFrame],
    value: str = "restricted_mean",
    *,
    width: float | None = None,
) -> Figure:
    """A panel per parameter. `tables` maps each name to `Results.summary(by=name)`."""
    width = width or max(WIDE, 3.2 * min(len(tables), 4))
    across = max(1, min(len(tables), 4, int(width / 1.6)))
    height = min(3.3 if across < 3 else 2.6, 0.6 * width)
    figure, panels = style.new_axes(len(tables), width, height, across, share_y=True)
    for number, (axes, (name, table)) in enumerate(zip(panels, tables.items(), strict=True)):
        style.require(table, f"summary(by={name!r})", name, value)
        _one_row_each(table, [name])
        table = table.sort_values(name)
        x = _positions(axes.xaxis, table[name])
        if _sampled(table[name]):
            axes.scatter(x, table[value], s=8, c=BLUE, alpha=0.6, linewidths=0, rasterized=True)
        else:
            style.require(table, f"summary(by={name!r})", *with_interval(value))
            estimate, low, high = (table[column] for column in with_interval(value))
            axes.vlines(x, low, high, color=BLUE, alpha=0.5)
            axes.plot(x, estimate, "o-" if _numeric(table[name]) else "o", color=BLUE, ms=5)
            axes.margins(x=0.15)
        style.mark_chance(axes.yaxis, value, table)
        axes.set_xlabel(style.symbolic(name))
        axes.tick_params(labelleft=number % across == 0)
    label, room = style.measured_title(value, table), style.letters(figure.get_figheight(), 0.85)
    figure.supylabel(textwrap.fill(label, room), **style.lettering(width))
    return figure


def heat_map(
    table: pd.DataFrame, x: str, y: str, value: str = "restricted_mean", *, width: float = WIDE
) -> Figure:
    """Draw `Results.summary(by=[x, y])`. Brighter is better, and what was not run is blank."""
    style.require(table, f"summary(by={[x, y]})", x, y, value)
    table = table.dropna(subset=[x, y])
    apart = table.columns.intersection(["task", "algorithm"]).tolist()
    figure, panels = style.facets(table, apart, width, 1.2 + 0.33 * width)
    colours = "viridis" if value in HIGHER_IS_BETTER else "viridis_r"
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
        scale.set_label(style.measured_title(value, part), **style.lettering(width), wrap=True)
        scale.outline.set_visible(False)
        scale.ax.tick_params(color=GREY, labelsize=style.lettering(width, 1)["size"])
        axes.set(xlabel=style.symbolic(x), ylabel=style.symbolic(y))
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
            ink, font = "black" if bright else "white", style.lettering(width, 1.5)
            axes.text(column, row, text, ha="center", va="center", color=ink, **font)
    axes.spines[:].set_visible(False)
    return tiles


def _positions(axis: Axis, values: pd.Series) -> np.ndarray:
    """A few values are spaced evenly and named. Many are laid out along a scale."""
    if _sampled(values):
        if values.median() < values.min() + (values.max() - values.min()) / 3:
            style.logarithmic_if_wide(axis, values, ratio=8)
        return values.to_numpy(dtype=float)
    positions, levels = pd.factorize(values, sort=True, use_na_sentinel=False)
    names = value_names(values)
    labels = [style.plain(names.get(level, "null"), 16) for level in levels]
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
