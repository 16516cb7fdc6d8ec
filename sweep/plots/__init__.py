"""Plots of the frames that analysis computes. Each function returns a matplotlib figure."""

from sweep.plots.cells import effects, heat_map, importance, ranking, tradeoff
from sweep.plots.curves import classic, ecdf, learning_curves, survival
from sweep.plots.searches import ablation, course, scaling, thresholds
from sweep.plots.style import ONE_COLUMN
