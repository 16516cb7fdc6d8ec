"""Plots of the frames that analysis computes. Each function returns a matplotlib figure."""

from sweep.plots.cells import importance, ranking, tradeoff
from sweep.plots.curves import classic, ecdf, learning_curves, survival
from sweep.plots.parameters import effects, heat_map

__all__ = [
    "classic",
    "ecdf",
    "effects",
    "heat_map",
    "importance",
    "learning_curves",
    "ranking",
    "survival",
    "tradeoff",
]
