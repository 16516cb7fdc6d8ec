"""Cells in parallel coordinates: an axis for each parameter, and a line for each cell."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import LogLocator, MaxNLocator

from lcscore import InputError
from sweep.analysis.declarations import HIGHER_IS_BETTER, LOWER_IS_BETTER
from sweep.analysis.importance import MOST_LEVELS
from sweep.analysis.labels import value_names
from sweep.analysis.safe import NONE, UNCONFIRMED
from sweep.analysis.shared import on_worst_task
from sweep.plots import style
from sweep.plots.style import BLUE, ORANGE, WIDE
from sweep.wording import number_text

MOST_LINES = 1500
JITTER = 0.012  # of an axis, so that a grid's lines do not hide each other
_SHADES = LinearSegmentedColormap.from_list("cells", ["#d5d9df", BLUE])
_ASIDE = 0.1  # of an axis: the room for null below the numbers, or for infinity above them
_BESIDE: style.Style = {"xytext": (-4, 0), "textcoords": "offset points", "ha": "right"}
_BESIDE |= {"va": "center", "path_effects": [withStroke(linewidth=2, foreground="white")]}


class Scale:
    """Places a column's values from 0 to 1. A parameter's few values are spaced evenly."""

    def __init__(self, column: pd.Series) -> None:
        is_measured = column.name in {*LOWER_IS_BETTER, *HIGHER_IS_BETTER}
        is_numeric = column.dtype.kind in "iuf"
        finite = column[np.isfinite(column.astype(float))] if is_numeric else column.dropna()
        self._levels = pd.Index(finite.unique()).sort_values()
        self._ends = _ASIDE * column.hasnans, 1 - _ASIDE * (len(finite) < column.count())
        self.is_even = not is_numeric or len(self._levels) <= (1 if is_measured else MOST_LEVELS)
        if self.is_even:
            names = value_names(finite)
            marks = {names[level]: level for level in self._levels[:: 1 + len(names) // 16]}
        else:
            low, high = self._levels[[0, -1]]
            self._is_log = 0 < 8 * low < high and finite.median() < low + (high - low) / 3
            marks = {number_text(tick, 3): tick for tick in self._round_values(low, high)}
        marks |= {"null": None} if column.hasnans else {}
        marks |= {"∞": np.inf} if self._ends[1] < 1 else {}
        self.ticks = dict(zip(marks, self.places(pd.Series(marks.values())), strict=True))

    def places(self, values: pd.Series) -> np.ndarray:
        levels, last = self._levels, len(self._levels) - 1
        if levels.dtype.kind not in "iuf":
            shares = levels.get_indexer(pd.Index(values)) / max(last, 1)
        elif self.is_even:
            shares = np.interp(
                values.astype(float), [*levels] or [0], np.linspace(0, 1, last + 1 or 1)
            )
        else:
            stretch = np.log if self._is_log else np.asarray
            shares = np.interp(stretch(values.astype(float)), stretch(levels[[0, -1]]), [0, 1])
        places = np.interp(shares if last else np.full(len(values), 0.5), [0, 1], self._ends)
        return np.select([values.isna(), values.isin([np.inf])], [0, 1], places)

    def bands(self, safe: pd.Series) -> list[tuple[float, float]]:
        """The stretches that a row of `safe_ranges` allows."""
        values = safe["values"] if isinstance(safe["values"], list) else []
        pairs = [[value, value] for value in values]
        pairs += [[safe["low"], safe["high"]]] if pd.notna(safe["low"]) else []
        ends = (self.places(pd.Series(pair)) for pair in pairs)
        return [(float(low), float(high)) for low, high in ends]

    def _round_values(self, low: float, high: float) -> list[float]:
        steps = (1, 2, 5) if high < 50 * low else (1, 3) if high < 3000 * low else (1,)
        locator = LogLocator(subs=steps, numticks=12) if self._is_log else MaxNLocator(5)
        ticks = np.asarray(locator.tick_values(low, high))
        slack = 0.02 * (low if self._is_log else high - low)  # a sample stops short of its ends
        return ticks[(low - slack <= ticks) & (ticks <= high + 0.02 * (high - low))].tolist()


def parallel(
    table: pd.DataFrame,
    ranges: pd.DataFrame | None = None,
    value: str = "success_rate",
    *,
    width: float | None = None,
) -> Figure:
    """Draw `Results.summary()`, with the `ranges` of `safe_ranges()`: a panel for each algorithm.

    Over several tasks, a cell's line shows its worst.
    """
    style.require(table, "summary()", "task", "rank", "runs", "algorithm", value)
    if ranges is not None:
        style.require(ranges, "safe_ranges()", "algorithm", "parameter", "low", "values", "verdict")
    parts = on_worst_task(table, value)
    if not 0 < len(parts) <= style.MOST_PANELS:
        raise InputError(
            f"This plot needs 1 to {style.MOST_PANELS} algorithms with a swept parameter."
        )
    width = width or max(WIDE, 0.8 * max(cells.shape[1] for cells in parts.values()))
    figure, panels = style.new_axes(len(parts), width, 1.3 + 0.25 * width)
    label = style.title(value) + (", worst task" if table["task"].nunique() > 1 else "")
    for axes, (algorithm, cells) in zip(panels, parts.items(), strict=True):
        safe = pd.DataFrame() if ranges is None else ranges[ranges["algorithm"] == algorithm]
        _panel(axes, cells, safe, label, width)
        drawn = f"{MOST_LINES:,} of " if len(cells) > MOST_LINES else ""
        remarks = {NONE: "; no safe ranges", UNCONFIRMED: "; ranges not confirmed"}
        remark = remarks.get(safe["verdict"].iloc[0], "") if len(safe) else ""
        style.set_heading(axes, f"{algorithm}: {drawn}{len(cells):,} cells{remark}")
    looks: dict[str, style.Style] = {"best": {"color": BLUE}, "worst": {"color": _SHADES(0.0)}}
    if ranges is not None and (ranges["verdict"] != NONE).any():
        looks["safe range"] = {"color": ORANGE, "linewidth": 5}
    return style.with_legend(figure, looks)


def shades(values: pd.Series) -> np.ndarray:
    """From 0 for the worst of these estimates to 1 for the best."""
    if values.name == "success_rate":
        return values.fillna(0).to_numpy()
    places = Scale(values).places(values)
    return np.where(values.isna(), 0, 1 - places if values.name in LOWER_IS_BETTER else places)


def _panel(axes: Axes, cells: pd.DataFrame, safe: pd.DataFrame, label: str, width: float) -> None:
    """The last column of `cells` is the estimate."""
    *names, value = map(str, cells)
    scales = {name: Scale(cells[name]) for name in [*names, value]}
    random = np.random.default_rng(0)
    cells = cells.iloc[random.permutation(len(cells))[:MOST_LINES]]
    places = np.column_stack([scale.places(cells[name]) for name, scale in scales.items()])
    is_even = [scale.is_even for scale in scales.values()]
    places = places + is_even * random.uniform(-JITTER, JITTER, (len(cells), 1))
    shade = shades(cells[value])
    points = np.stack(np.broadcast_arrays(np.arange(len(scales)), places), axis=2)
    lines = LineCollection(
        list(points[shade.argsort(kind="stable")]),
        colors=_SHADES(np.sort(shade), float(np.clip(6 / len(cells) ** 0.5, 0.2, 0.9))),
        linewidths=0.6 if len(cells) > 100 else 1.1,
    )
    axes.add_collection(lines)
    for x, scale in enumerate(scales.values()):
        axes.vlines(x, 0, 1, color=style.COLOURS[7], linewidth=0.8)
        for text, place in scale.ticks.items():
            axes.annotate(style.plain(text, 14), (x, place), **_BESIDE, **style.lettering(width, 3))
    for _, row in safe.iterrows():
        for low, high in scales[row["parameter"]].bands(row) if row["parameter"] in names else ():
            x = names.index(row["parameter"])
            axes.vlines(x, low - JITTER, high + JITTER, color=ORANGE, linewidth=5, zorder=2.5)
    room = style.letters(width, 1 / len(scales))
    titles = [style.symbolic(name, max(room, 8)) for name in [*names, label]]
    axes.set_xticks(range(len(scales)), titles, **style.lettering(width, 1.5))
    axes.set(xlim=(-0.4, len(scales) - 0.6), ylim=(-0.04, 1.04), yticks=[])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(False)
