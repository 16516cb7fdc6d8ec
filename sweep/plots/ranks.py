"""Demšar's (2006) diagram of mean ranks over tasks."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lcscore import InputError
from sweep.analysis.across import AGAINST, MOST_PAIRED, differences, names_in
from sweep.analysis.comparison import seeds_needed
from sweep.plots import style
from sweep.plots.style import BLUE, ORANGE, WIDE
from sweep.wording import quantity

_INK = style.COLOURS[7]
_BAR_ROW = 0.45  # of the height of a name's row


def critical_difference(table: pd.DataFrame, *, width: float = WIDE) -> Figure:
    """Draw `Results.across_tasks()`. A bar joins those of which no two differ significantly."""
    style.require(table, "across_tasks()", "mean_rank", "algorithm", "tasks", "verdict", "p_value")
    if not len(table) or not all(name in table for name in AGAINST + names_in(table)):
        raise InputError(f"A diagram holds 2 to {MOST_PAIRED} rows. Choose runs with where().")
    table = table.sort_values("mean_rank", kind="stable")
    ranks, bars = table["mean_rank"].to_numpy(), _bars(differences(table))
    labels = [style.symbolic(name, max(16, style.letters(width, 0.24))) for name in names_in(table)]
    count, left = table.columns.str.startswith(AGAINST).sum(), (len(table) + 1) // 2
    step = 1 + 0.7 * max(label.count("\n") for label in labels)
    first = _BAR_ROW * len(bars) + 1.2
    depth = first + step * (left - 0.5)
    is_too_few = table["tasks"].iloc[0] < seeds_needed(count)
    figure, (axes,) = style.new_axes(1, width, 0.85 + 0.22 * depth + 0.25 * is_too_few)
    small, reach = style.lettering(width, 1.5), 0.06 * (count - 1)
    for place, (rank, label) in enumerate(zip(ranks, labels, strict=True)):
        way, row = (-1, place) if place < left else (1, len(ranks) - 1 - place)
        end, level = 1 - reach if way < 0 else count + reach, first + step * row
        axes.plot([rank, rank, end], [0, level, level], color=_INK, linewidth=0.8, clip_on=False)
        axes.annotate(
            f"{label} ({rank:.2f})",
            (end, level),
            (3 * way, 0),
            textcoords="offset points",
            ha="right" if way < 0 else "left",
            va="center",
            annotation_clip=False,
            **small,
        )
    axes.scatter(ranks, np.zeros(len(ranks)), s=16, color=ORANGE, zorder=4, clip_on=False)
    for row, members in enumerate(bars):
        line = ranks[members], np.full(len(members), 0.7 + _BAR_ROW * row)
        is_stretch = members[-1] - members[0] < len(members)
        look: style.Style = {"lw": 3} if is_stretch else {"ls": ":", "marker": "o", "ms": 3}
        if is_stretch:  # which must show even between equal ranks
            line[0][[0, -1]] += -reach / 25, reach / 25
        axes.plot(*line, color=BLUE, solid_capstyle="round", clip_on=False, **look)
    axes.set(xlim=(1, count), ylim=(depth, 0), yticks=[])
    axes.set_xticks(range(1, count + 1, 1 + int(count // (2.5 * width))))
    axes.grid(False)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, color=_INK)
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.set_xlabel(f"mean rank over {quantity(table['tasks'].iloc[0], 'task')}")
    if is_too_few:
        figure.supxlabel("too few tasks to show any difference", **small)
    return figure


def _bars(differ: np.ndarray) -> list[list[int]]:
    """The longest stretches of neighbours in rank among which no pair differs, then other pairs."""
    bars: list[list[int]] = []
    for start in range(len(differ)):
        stop = start + 1
        while stop < len(differ) and not differ[stop, start:stop].any():
            stop += 1
        if stop - start > 1 and (not bars or stop - 1 > bars[-1][-1]):
            bars.append(list(range(start, stop)))
    # Without a line of their own, two that do not differ across one that does would seem to.
    alike = np.argwhere(np.triu(~differ, 1)).tolist()
    return bars + [pair for pair in alike if not any({*pair} <= {*bar} for bar in bars)]
