"""A model of success over a Sobol sample, by which a box can be chosen without fitting its noise.

A box in seven dimensions has fourteen sides, and could be drawn around a few lucky points. So each
task gets a logistic regression, with a broken line for each parameter and a product for each pair.
"""

from itertools import combinations

import numpy as np
import scipy

from sweep.analysis.boxes import Axis, Sample

SEGMENTS = 8  # of a broken line
RIDGE = 0.15
POINTS, MOST_PREDICTIONS = 4096, 200_000


def smoothed(sample: Sample, is_sampled: list[bool]) -> Sample:
    """Many points, spread like the sample's, with each task's predicted chance of success."""
    count, random = min(POINTS, MOST_PREDICTIONS // sample.tasks + 1), np.random.default_rng(0)
    rows = random.integers(len(sample.task), size=count)
    axes = [
        axis._replace(level=_spread(axis, rows, random) if sampled else axis.level[rows])
        for axis, sampled in zip(sample.axes, is_sampled, strict=True)
    ]
    features, chances = _features(axes), []
    for task in range(sample.tasks):
        own = sample.of(sample.task == task)
        chances.append(scipy.special.expit(features @ _fit(_features(own.axes), own.success)))
    axes = [axis._replace(level=np.tile(axis.level, sample.tasks)) for axis in axes]
    return Sample(axes, np.arange(sample.tasks).repeat(count), sample.tasks, np.hstack(chances))


def _spread(axis: Axis, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Any number of the axis, where the row has one."""
    level = axis.level[rows]
    return np.where(level < axis.ordered, random.integers(axis.ordered or 1, size=len(rows)), level)


def _features(axes: list[Axis]) -> np.ndarray:
    """A number counts by its rank, so that a log scale needs no telling."""
    lines, mains = [], []
    for level, levels, ordered in axes:
        mains += [(level == other) - 0.5 for other in range(ordered, levels)]
        if ordered > 1:
            place = np.where(level < ordered, level / (ordered - 1), 0.5)
            lines += [(SEGMENTS * place - start).clip(0, 1) - 0.5 for start in range(SEGMENTS)]
            mains.append(place - 0.5)
    pairs = [2 * first * second for first, second in combinations(mains, 2)]
    constant = np.full(len(axes[0].level), 10.0)  # so large that the ridge leaves it alone
    return np.column_stack([constant, *lines, *mains, *pairs])


def _fit(features: np.ndarray, success: np.ndarray) -> np.ndarray:
    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = features @ weights
        value = (np.logaddexp(0, odds) - success * odds).sum() + RIDGE / 2 * weights @ weights
        return value, features.T @ (scipy.special.expit(odds) - success) + RIDGE * weights

    def curvature(weights: np.ndarray) -> np.ndarray:
        chance = scipy.special.expit(features @ weights)
        return features.T * (chance * (1 - chance)) @ features + RIDGE * np.eye(len(weights))

    start = np.zeros(features.shape[1])
    return scipy.optimize.minimize(loss, start, method="trust-exact", jac=True, hess=curvature).x
