"""Finds a large box of settings in which every task's runs succeed at a given rate.

Peeling, as in Friedman and Fisher's PRIM (1999), finds where the box lies. Each side then moves to
where the rate just inside it falls to the one that is asked for. A mean over the whole box would
let its sure middle pay for an edge at which every run fails.
"""

from typing import NamedTuple

import numpy as np

from sweep.analysis.survival import ROUNDING

PEELED_SHARES = (0.03, 0.06, 0.12)  # each is a start of its own
MOST_ROUNDS = 12
SLIVER = 0.01  # of an axis's values

Box = list[np.ndarray]  # for each axis, whether each level is inside; then True, for no level


class Axis(NamedTuple):
    level: np.ndarray  # of each run; it is `levels` if the run's task has no use for the axis
    levels: int
    ordered: int  # so many of the first levels are numbers, in order. The others have no order


class Sample(NamedTuple):
    axes: list[Axis]
    task: np.ndarray  # of each run
    tasks: int
    success: np.ndarray  # 1 or 0, or its chance

    def of(self, rows: np.ndarray) -> "Sample":
        axes = [axis._replace(level=axis.level[rows]) for axis in self.axes]
        return Sample(axes, self.task[rows], self.tasks, self.success[rows])

    def inside(self, box: Box, but: int | None = None) -> np.ndarray:
        sides = (box[n][axis.level] for n, axis in enumerate(self.axes) if n != but)
        return np.logical_and.reduce([np.ones(len(self.task), bool), *sides])

    def rates(self) -> np.ndarray:
        """For each task. It is 0 for one without runs."""
        runs = np.bincount(self.task, minlength=self.tasks)
        return np.bincount(self.task, self.success, self.tasks) / runs.clip(1)


def widest_box(sample: Sample, rate: float, least_share: float) -> Box | None:
    """The one with the most runs among those that the search meets."""
    least_runs = max(1, round(least_share * len(sample.task)))
    best, most = None, least_runs - 1
    for share in PEELED_SHARES:
        box = _peeled(sample, rate, share, least_runs)
        for _ in range(MOST_ROUNDS):
            before = list(box)
            for number in range(len(box)):
                box[number] = _best_side(sample.of(sample.inside(box, number)), number, rate)
            if all(map(np.array_equal, box, before)):
                break
        within = sample.of(sample.inside(box))
        if len(within.task) > most and within.rates().min() >= rate - ROUNDING:
            best, most = box, len(within.task)
    return best


def _peeled(sample: Sample, rate: float, share: float, least_runs: int) -> Box:
    """Takes off one thin slice after another: that which leaves the weakest task best off."""
    box = [np.ones(axis.levels + 1, bool) for axis in sample.axes]
    while (rates := sample.rates()).min() < rate - ROUNDING:
        # The tasks that fall short count by how far they do.
        weight = (rate - rates).clip(0)[sample.task]
        surplus, slices = weight * (sample.success - rates[sample.task]), []
        for number, axis in enumerate(sample.axes):
            runs = np.bincount(axis.level, minlength=axis.levels)[: axis.levels]
            sums = np.bincount(axis.level, surplus, axis.levels)
            for levels in _slices(runs, axis.ordered, share):
                if len(sample.task) - (taken := runs[levels].sum()) >= least_runs:
                    slices.append((sums[levels].sum() / taken, number, levels))
        if not slices:
            break
        _, number, levels = min(slices, key=lambda each: each[0])
        box[number][levels] = False
        sample = sample.of(box[number][sample.axes[number].level])
    return box


def _slices(runs: np.ndarray, ordered: int, share: float) -> list[slice]:
    """Either end of the numbers, and each of the other levels."""
    slices = [slice(level, level + 1) for level in range(ordered, len(runs)) if runs[level]]
    if total := runs[:ordered].sum():
        low, high = (runs[:ordered][::way].cumsum().searchsorted(share * total) for way in (1, -1))
        slices += slice(0, low + 1), slice(ordered - high - 1, ordered)
    return slices


def _best_side(sample: Sample, number: int, rate: float) -> np.ndarray:
    """The levels of one axis that suit every task, given the runs inside all other sides."""
    axis = sample.axes[number]
    seen, level = np.unique(axis.level, return_inverse=True)
    numbers, side = int(np.searchsorted(seen, axis.ordered)), np.zeros(axis.levels + 1, bool)
    surplus = np.zeros((sample.tasks, len(seen)))  # the successes beyond those that the rate asks
    np.add.at(surplus, (sample.task, level), sample.success - rate)
    side[seen[numbers:]] = (surplus[:, numbers:] >= -ROUNDING).all(axis=0)
    if numbers:
        first, last = _common_stretch(surplus[:, :numbers])
        sliver = int(SLIVER * numbers)  # a bound that shuts out no more is no bound
        start = seen[first] if first > sliver else 0
        stop = seen[last] + 1 if last < numbers - 1 - sliver else axis.ordered
        side[start:stop] = first <= last
    side[-1] = True
    return side


def _common_stretch(surplus: np.ndarray) -> tuple[int, int]:
    """The first and last level within every task's stretch of the greatest sum."""
    sums = np.pad(surplus.cumsum(axis=1), ((0, 0), (1, 0)))
    gains = sums[:, 1:] - np.minimum.accumulate(sums[:, :-1], axis=1)
    is_end = gains >= gains.max(axis=1, keepdims=True) - ROUNDING
    lasts = gains.shape[1] - 1 - is_end[:, ::-1].argmax(axis=1)
    before = np.where(np.arange(sums.shape[1]) <= lasts[:, None], sums, np.inf)
    firsts = (before <= before.min(axis=1, keepdims=True) + ROUNDING).argmax(axis=1)
    return int(firsts.max()), int(lasts.min())
