"""Plots of the frames that analysis computes. Each function returns a matplotlib figure."""

from sweep.plots.cells import importance, ranking, tradeoff
from sweep.plots.curves import classic, ecdf, learning_curves, survival
from sweep.plots.parameters import effects, heat_map
from sweep.plots.scaling import scaling, thresholds
from sweep.plots.style import ONE_COLUMN
from sweep.plots.tuning import ablation, course

__all__ = [
    "ONE_COLUMN",
    "ablation",
    "classic",
    "course",
    "ecdf",
    "effects",
    "heat_map",
    "importance",
    "learning_curves",
    "ranking",
    "scaling",
    "survival",
    "thresholds",
    "tradeoff",
]
