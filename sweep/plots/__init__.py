"""Plots of the frames that analysis computes, and of models. Each returns a matplotlib figure."""

from sweep.plots.cells import effects, heat_map, importance, ranking, tradeoff
from sweep.plots.coordinates import parallel
from sweep.plots.curves import classic, ecdf, learning_curves, survival
from sweep.plots.fits import errors, fit
from sweep.plots.hierarchies import hierarchy
from sweep.plots.intervals import rule_map
from sweep.plots.mazes import policy, strengths
from sweep.plots.ranks import critical_difference
from sweep.plots.searches import ablation, course, scaling, thresholds
from sweep.plots.style import ONE_COLUMN
