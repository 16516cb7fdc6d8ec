"""Plots that weigh cells, or parameters, against each other."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from sweep.analysis import with_interval
from sweep.analysis.comparison import plain_verdicts
from sweep.plots.style import (
    BLUE,
    COLOURS,
    GREY,
    ORANGE,
    WIDE,
    facets,
    lettering,
    letters,
    logarithmic_if_wide,
    mark_chance,
    measured_title,
    require,
    say,
    symbolic,
    with_legend,
)
from sweep.plots.style import title as axis_title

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
    require(table, "ranking()", "task", "rank", "cell", "verdict", *with_interval(value))
    best = table.groupby("task").head(cells)
    places = ("#" + best["rank"].astype(str) + " ").mask(best["verdict"] == "nothing learnt", "")
    labels = places + best["cell"]
    styles = dict(zip(best["verdict"], plain_verdicts(best["verdict"]).map(_VERDICTS), strict=True))
    best = best.assign(label=[symbolic(label, letters(width, 0.55)) for label in labels])
    height = width / 50 + 0.15 * (1 + best["label"].str.count("\n").max())
    figure, panels = facets(best, ["task"], width, 0.8 + height * best["rank"].max())
    for axes, part in panels:
        rows, marks = np.arange(len(part)), part["verdict"].map(styles.get)
        estimate, low, high = (part[column] for column in with_interval(value))
        for row, point, style in zip(rows, estimate, marks, strict=True):
            axes.scatter(point, row, s=26, zorder=3, **style)
        axes.update_datalim(np.column_stack([[*low, *high], [*rows, *rows]]))
        mark_chance(axes.xaxis, value, part)
        axes.autoscale_view()
        _, edge = axes.set_xlim(axes.get_xlim())  # an unbounded interval runs off it
        axes.hlines(rows, low, high.clip(upper=edge), colors=[style["color"] for style in marks])
        axes.set_yticks(rows, part["label"], **lettering(width, 1.5))
        axes.set(xlabel=measured_title(value, part), ylim=(len(part) - 0.5, -0.5))
        axes.locator_params(axis="x", nbins=5 if width > 5 else 3)
    return with_legend(figure, styles)


def tradeoff(
    table: pd.DataFrame, time: str = "ert", size: str = "macroclassifiers", *, width: float = WIDE
) -> Figure:
    """Draw `Results.tradeoff()`: a point per cell, and the front of those that nothing beats."""
    require(table, "tradeoff()", "task", "rank", "on_front", time, size)
    figure, panels = facets(table, ["task"], width)
    for axes, part in panels:
        reached, front = part[np.isfinite(part[time])], part[part["on_front"]].sort_values(time)
        if front.empty:
            lack = "No cell converged" if reached.empty else f"These runs record no {size}"
            say(axes, f"{lack}, so there is no trade-off to show.")
            continue
        many = len(reached) > 500
        axes.scatter(
            reached[time], reached[size], s=8 if many else 22, c=GREY, linewidths=0, rasterized=many
        )
        axes.step(front[time], front[size], "D-", where="post", c=ORANGE, ms=5, linewidth=1.2)
        logarithmic_if_wide(axes.xaxis, reached[time], ratio=8)
        logarithmic_if_wide(axes.yaxis, reached[size])
        axes.margins(0.08, 0.1)
        stopped = "stopped" in part and part["stopped"].any()
        final = measured_title(size, part) if stopped else f"final {axis_title(size)}"
        axes.set(xlabel=axis_title(time), ylabel=final)
        _name_points(axes, front[[time, size]].to_numpy(), front["rank"])
    return figure


def importance(shares: pd.DataFrame, terms: int = 10, *, width: float = WIDE) -> Figure:
    """Draw `Results.importance()`: the largest effects, then what is left and seed noise."""
    require(shares, "importance()", "task", "cell", "term", "kind", "share", "outcome")
    tallest = min(terms + 3, shares.groupby(["task", "cell"]).size().max())
    figure, panels = facets(shares, ["task", "cell"], width, 0.9 + (0.1 + width / 40) * tallest)
    for axes, part in panels:
        known = part.dropna(subset="share")
        if known.empty:
            say(axes, part["note"].iloc[0])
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
        axes.bar_label(drawn, percentages, padding=3, **lettering(width, 1.5))
        names = [symbolic(term, letters(width, 0.44)) for term in bars["term"]]
        axes.set_yticks(range(len(bars)), names, **lettering(width, 1))
        axes.set(xlabel=f"share of the variance in {axis_title(part['outcome'].iloc[0])}")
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
