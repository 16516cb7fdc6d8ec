"""Plots of a search for the best settings."""

import numpy as np
from matplotlib.figure import Figure

from sweep.analysis.tuning import SCORE, Tuning
from sweep.plots.style import BLUE, CHANCE_LINE, ORANGE, logarithmic_if_wide, new_axes, plain, say

_TITLES = {"ert": "ERT (trials)", "ert_seconds": "ERT (CPU s)", SCORE: "final performance"}


def course(tuning: Tuning) -> Figure:
    """The leader after each race. While it has yet to converge, its score shows the progress."""
    races = tuning.course
    converged = np.isfinite(races[tuning.aim])
    measures = dict.fromkeys([SCORE] * (not converged.all()) + [tuning.aim] * bool(converged.any()))
    figure, panels = new_axes(len(measures), (6.4, 3.6 if len(measures) == 1 else 2.4))
    for axes, name in zip(panels, measures, strict=True):
        values = races[name].where(np.isfinite(races[name]))
        axes.step(races["spent"], values, "o-", where="post", color=BLUE, ms=3, label="the leader")
        fresh = tuning.estimates.groupby("settings")[name]
        levels = (
            fresh.mean() if name == SCORE else fresh.agg(lambda ert: np.exp(np.log(ert).mean()))
        )
        for side, style in ("defaults", CHANCE_LINE), ("tuned", {"color": ORANGE, "ls": "--"}):
            if np.isfinite(levels[side]):
                axes.axhline(levels[side], label=f"{side}, on fresh seeds", **style)
        if name != SCORE:
            logarithmic_if_wide(axes.yaxis, values.dropna(), 8)
        axes.set(ylabel=_TITLES[name], xlim=(0, 1.02 * tuning.spent))
        axes.locator_params("x", nbins=5)
    panels[0].legend(frameon=False, fontsize=8)
    panels[-1].set_xlabel("CPU seconds spent" if tuning.unit == "cpu_seconds" else "trials spent")
    return figure


def ablation(tuning: Tuning) -> Figure:
    """What the winner gains from each of its changes, with 95% intervals."""
    changes = tuning.ablation[::-1]
    figure, (axes,) = new_axes(1, (6.4, max(2, 1 + 0.3 * len(changes))))
    if changes.empty:
        say(axes, "No change was undone.")
        return figure
    is_score, rows = tuning.gain["measure"] == SCORE, np.arange(len(changes))
    axes.axvline(0 if is_score else 1, **CHANCE_LINE)
    axes.hlines(rows, changes["gain_low"], changes["gain_high"], color=BLUE, alpha=0.5)
    axes.plot(changes["gain"], rows, "o", color=BLUE)
    if not is_score:
        logarithmic_if_wide(axes.xaxis, changes["gain_high"], 8)
    axes.set_yticks(rows, [plain(change, 30) for change in changes["change"]])
    axes.set_xlabel("rise in final performance" if is_score else "times as fast as without it")
    axes.margins(y=0.5 / len(changes))
    return figure
