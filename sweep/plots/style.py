"""What all plots share. Nothing here touches pyplot or the user's matplotlib settings."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import AutoLocator, FuncFormatter, LogLocator, NullFormatter

from lcscore import InputError
from sweep.analysis.chance import SCORES
from sweep.analysis.labels import with_symbols

_TRUETYPE: dict[Any, int] = {"pdf.fonttype": 42, "ps.fonttype": 42}
THOUSANDS = FuncFormatter(lambda value, _: f"{value:,.10g}")
LETTERS_PER_TICK = 5  # the room that matplotlib reckons with, whatever the labels are
Style = dict[str, Any]

# Okabe and Ito's palette, which colour-blind readers can tell apart, with purple for its yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", "#333333")
BLUE, ORANGE, GREY = COLOURS[0], COLOURS[1], "#a3abb5"
MOST_PANELS = 12
CHANCE_LINE: Style = {"color": "#5d6875", "linestyle": (0, (2, 3)), "linewidth": 1}
SQUARE: Style = {"linestyle": "none", "marker": "s", "ms": 8}  # an area's colour, in a legend
WIDE, ONE_COLUMN = 6.4, 3.3  # inches

_DASHES = ("solid", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)))
_MARKERS = ("", "o", "^", "D", "v", "X")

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


class PaperFigure(Figure):
    """Its PDF and PostScript files hold no Type 3 font, which publishers refuse."""

    def savefig(self, fname: Any, **options: Any) -> None:
        # PdfPages embeds its fonts on closing, so its pages must follow the user's own setting.
        with matplotlib.rc_context({} if isinstance(fname, PdfPages) else _TRUETYPE):
            super().savefig(fname, **options)

    def draw(self, renderer: RendererBase) -> None:
        """Where the file's fonts would still be Type 3, draw the letters as shapes instead."""
        setting: Any = f"{self.canvas.get_default_filetype()}.fonttype"
        if matplotlib.rcParams.get(setting) == 3:
            renderer.draw_text = partial(RendererBase.draw_text, renderer)  # type: ignore[method-assign]
        super().draw(renderer)


class SpacedTicks(AutoLocator):
    """For a horizontal axis. Where the labels are long, it keeps only every n-th tick."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        ticks = np.asarray(super().tick_values(vmin, vmax))
        spacing, axis = ticks[1] - ticks[0], self.axis
        letters = LETTERS_PER_TICK * max(axis.get_tick_space(), 1)  # type: ignore[union-attr]
        room = letters * spacing / max(abs(vmax - vmin), spacing)
        longest = max(len(THOUSANDS(tick)) for tick in ticks)
        return ticks[np.round(ticks / spacing) % math.ceil((longest + 1) / room) == 0]


def require_kind(given: object, kind: type, source: str) -> None:
    if not isinstance(given, kind):
        raise InputError(f"This plot draws {source}, but was given a {type(given).__name__}.")


def require(table: pd.DataFrame, source: str, *columns: str) -> None:
    require_kind(table, pd.DataFrame, source)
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


def symbolic(text: str, width: int = 90) -> str:
    """Plain, with each parameter's symbol for its name. LaTeX would stop at a Greek letter."""
    if not matplotlib.rcParams["text.usetex"]:
        text = with_symbols(text)
    return plain(text, width)


def lettering(width: float, smaller: float = 0) -> Style:
    """The font of labels in a figure of this width. Matplotlib's own supplies missing symbols."""
    size = 10 - smaller if width > 5 else 8 - smaller / 1.5
    return {"size": size, "family": [*matplotlib.rcParams["font.family"], "DejaVu Sans"]}


def letters(width: float, share: float = 1) -> int:
    """How many small letters fit in this share of a figure's width."""
    return round(share * width * 120 / lettering(width, 1.5)["size"])


def line_styles(names: Iterable[str]) -> dict[str, Style]:
    """No two lines share both dashes and marker, so they need no colour to be told apart."""
    names = list(dict.fromkeys(names))
    shapes = [(dashes, marker) for marker in _MARKERS for dashes in _DASHES]
    if len(names) > len(shapes):
        raise InputError(
            f"{len(names):,} lines cannot be told apart; the limit is {len(shapes)}. "
            "Choose cells with top() or where(), or group them with by=."
        )
    return {
        name: {"color": COLOURS[n % len(COLOURS)], "linestyle": dashes, "marker": marker, "ms": 4}
        for n, (name, (dashes, marker)) in enumerate(zip(names, shapes, strict=False))
    }


def with_legend(figure: Figure, styles: Mapping[str, Style]) -> Figure:
    """Add a legend below the panels, and the room for it."""
    width = figure.get_figwidth()
    labels = [symbolic(name, letters(width) - 6) for name in styles]
    legend = figure.legend(
        [Line2D([], [], **{"linewidth": 1.4, **style}) for style in styles.values()],
        labels,
        loc="outside lower center",
        ncols=max(1, (letters(width) + 2) // (max(map(len, labels)) + 8)),
        frameon=False,
        handlelength=3,
        columnspacing=1.2,
        prop=lettering(width, 1.5),
    )
    figure.set_figheight(figure.get_figheight() + legend.get_window_extent().height / figure.dpi)
    return figure


def new_axes(
    count: int, width: float, height: float, across: int = 1, share_y: bool = False
) -> tuple[Figure, list[Axes]]:
    """A figure `width` inches wide, of `count` panels that are each `height` inches high."""
    if not 2 <= width <= 100:
        raise InputError(f"width={width} is in inches, and must be from 2 to 100.")
    if not count:
        raise InputError("There is nothing to plot.")
    down = math.ceil(count / across)
    figure = PaperFigure(figsize=(width, height * down), layout="constrained")
    panels: list[Axes] = []
    for number in range(count):
        shared = panels[0] if share_y and panels else None
        axes = figure.add_subplot(down, across, number + 1, sharey=shared)
        for axis in axes.xaxis, axes.yaxis:
            axis.label.set(**lettering(width), wrap=True)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(GREY)
        axes.tick_params(which="both", color=GREY, labelsize=lettering(width, 1)["size"])
        axes.xaxis.set_major_locator(SpacedTicks())
        if width < 5:  # a narrow panel reads better with few ticks
            axes.locator_params(axis="x", nbins=4)
        axes.grid(color="#e8ebef")
        axes.set_axisbelow(True)
        axes.xaxis.set_major_formatter(THOUSANDS)
        axes.yaxis.set_major_formatter(THOUSANDS)
        panels.append(axes)
    return figure, panels


def new_maps(count: int, width: float, height: float, across: int) -> tuple[Figure, list[Axes]]:
    """As `new_axes`, for framed panels of a fixed shape."""
    figure, panels = new_axes(count, width, height, across)
    figure.set_layout_engine("compressed", h_pad=0.08)
    for axes in panels:
        frame(axes)
    return figure, panels


def frame(axes: Axes) -> None:
    axes.grid(False)
    axes.spines[:].set(visible=True, color=GREY)


def part_of(name: str, start: float, stop: float) -> Colormap:
    """A colour map without those ends that would be lost against the background."""
    return ListedColormap(matplotlib.colormaps[name](np.linspace(start, stop, 256)))


def set_heading(axes: Axes, text: str, share: float = 1) -> None:
    """Above a panel that has this share of the figure's width."""
    width = axes.figure.bbox_inches.width  # type: ignore[union-attr]
    axes.set_title(plain(text, letters(width, 0.88 * share)), loc="left", **lettering(width, 1))


def colour_bar(colours: ScalarMappable, panels: Sequence[Axes], label: str) -> None:
    figure: Any = panels[0].figure
    bar, width = (
        figure.colorbar(colours, ax=panels, aspect=30, panchor=False),
        figure.get_figwidth(),
    )
    bar.set_label(label, **lettering(width, 1))
    bar.ax.tick_params(color=GREY, labelsize=lettering(width, 1)["size"])
    bar.outline.set_visible(False)


def facets(
    frame: pd.DataFrame, by: Sequence[str], width: float, height: float | None = None
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """A panel for each part of the frame, so that two tasks never share one."""
    parts = list(frame.groupby(list(by), sort=False))
    if not 0 < len(parts) <= MOST_PANELS:
        raise InputError(
            f"That would take {len(parts)} panels, and a figure has 1 to {MOST_PANELS}. "
            "Choose runs with where()."
        )
    figure, panels = new_axes(len(parts), width, height or 1 + 0.406 * width)
    if len(parts) > 1:
        for axes, (key, _) in zip(panels, parts, strict=True):
            heading = symbolic(", ".join(map(str, key)), letters(width, 0.78))
            axes.set_title(heading, loc="left", **lettering(width))
    return figure, [(axes, part) for axes, (_, part) in zip(panels, parts, strict=True)]


def logarithmic_if_wide(axis: Axis, values: pd.Series, ratio: float = 20) -> None:
    """Switch to a log scale where the values span more than `ratio`."""
    if values.min() > 0 and values.max() > ratio * values.min():
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
        steps = (1, 3) if values.max() < 300 * values.min() else (1,)
        axis.set_major_locator(LogLocator(subs=steps))
        axis.set_major_formatter(THOUSANDS)
        axis.set_minor_formatter(NullFormatter())


def say(axes: Axes, text: str) -> None:
    """Say why there is nothing to draw."""
    axes.set_axis_off()
    width = axes.figure.bbox_inches.width  # type: ignore[union-attr]
    text = plain(text, letters(width, 0.66))
    axes.text(
        0.5, 0.5, text, ha="center", va="center", transform=axes.transAxes, **lettering(width)
    )


def saying(text: str, width: float) -> Figure:
    """A figure of nothing but that."""
    figure, (axes,) = new_axes(1, width, 1)
    say(axes, text)
    return figure
