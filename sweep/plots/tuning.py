"""Plots of a search for the best settings."""

import numpy as np
from matplotlib.figure import Figure

from sweep.analysis.tuning import SCORE, Tuning
from sweep.plots.style import (
    BLUE,
    CHANCE_LINE,
    ORANGE,
    WIDE,
    Style,
    logarithmic_if_wide,
    new_axes,
    require_kind,
    say,
    symbolic,
    with_legend,
)

_TITLES = {"ert": "ERT (trials)", "ert_seconds": "ERT (CPU s)", SCORE: "final performance"}
_LEADER: Style = {"color": BLUE, "marker": "o", "ms": 3}
_LEVELS: dict[str, Style] = {"defaults": CHANCE_LINE, "tuned": {"color": ORANGE, "ls": "--"}}


def course(tuning: Tuning, *, width: float = WIDE) -> Figure:
    """The leader after each race. While it has yet to converge, its score shows the progress."""
    require_kind(tuning, Tuning, "the whole of tuning()")
    races, legend = tuning.course, {"the leader": _LEADER}
    converged = np.isfinite(races[tuning.aim])
    measures = [] if converged.all() else [SCORE]
    if converged.any():
        measures.append(tuning.aim)
    figure, panels = new_axes(len(measures), width, width * 0.5 / len(measures) ** 0.6)
    for axes, name in zip(panels, measures, strict=True):
        values = races[name].where(np.isfinite(races[name]))
        axes.step(races["spent"], values, where="post", **_LEADER)
        for side, fresh in tuning.estimates.groupby("settings")[name]:
            level = fresh.mean() if name == SCORE else np.exp(np.log(fresh).mean())
            if np.isfinite(level):
                axes.axhline(level, **_LEVELS[str(side)])
                legend[f"{side}, on fresh seeds"] = _LEVELS[str(side)]
        if name != SCORE:
            logarithmic_if_wide(axes.yaxis, values.dropna(), 8)
        axes.set(ylabel=_TITLES[name], xlim=(0, 1.02 * tuning.spent))
        axes.locator_params("x", nbins=int(width) - 1)
    panels[-1].set_xlabel("CPU seconds spent" if tuning.unit == "cpu_seconds" else "trials spent")
    return with_legend(figure, legend)


def ablation(tuning: Tuning, *, width: float = WIDE) -> Figure:
    """What the winner gains from each of its changes, with 95% intervals."""
    require_kind(tuning, Tuning, "the whole of tuning()")
    changes = tuning.ablation[::-1]
    figure, (axes,) = new_axes(1, width, max(1.5, 0.9 + 0.28 * len(changes)))
    if changes.empty:
        say(axes, "No change was undone.")
        return figure
    is_score, rows = tuning.is_in_score, np.arange(len(changes))
    axes.axvline(0 if is_score else 1, **CHANCE_LINE)
    axes.hlines(rows, changes["gain_low"], changes["gain_high"], color=BLUE, alpha=0.5)
    axes.plot(changes["gain"], rows, "o", color=BLUE)
    if not is_score:
        logarithmic_if_wide(axes.xaxis, changes["gain_high"], 8)
    axes.set_yticks(rows, [symbolic(change, 30) for change in changes["change"]])
    axes.set_xlabel("rise in final performance" if is_score else "times as fast as without it")
    axes.set_ylim(-0.5, len(changes) - 0.5)
    return figure
