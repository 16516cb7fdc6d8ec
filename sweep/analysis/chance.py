"""What a run would score without learning, and whether a cell does any better."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from lcscore import InputError
from lcscore.interface import Inputs
from sweep.analysis.declarations import PROBLEM_PARAMETERS, family_of, settings_of
from sweep.analysis.frame import first_rows, number_groups, numbers
from sweep.analysis.groups import Groups
from sweep.analysis.intervals import LEVEL
from sweep.study.catalog import Record

# Given an `input_digest`, returns the stored content of the files that its runs read.
InputSource = Callable[[str], Inputs]

NOTHING_LEARNT = "Nothing was learnt: no cell ends clearly above chance."
RANKED_BY_TESTS = "No final policy is clearly above chance, so test trials rank the cells."
SCORES = (
    "auc",
    "final_performance",
    "test_performance",
    "mean_performance",
    "performance",
    "training_performance",
)
_LEAST_GAIN = 0.02  # of the way from chance to a perfect score
_PLAIN_GAIN = 0.25  # so far above chance, a single run shows learning


def with_chance(runs: pd.DataFrame, source: InputSource = lambda digest: {}) -> pd.DataFrame:
    """The runs, with a column `chance` that is filled where they lack it. NaN is unknown."""
    given = runs["chance"] if "chance" in runs else pd.Series(np.nan, runs.index)
    if "problem" not in runs or given.notna().all():
        return runs.assign(chance=given)
    of_problem = {"problem", "problem_base", "input_digest", *PROBLEM_PARAMETERS}
    deciding = [name for name in runs if name in of_problem]
    problem = number_groups(runs, deciding)
    examples = runs[deciding].iloc[first_rows(problem)]
    inputs = lru_cache(1)(source)
    levels = [_level(run, inputs) for run in examples.to_dict("records")]
    return runs.assign(chance=given.where(given.notna(), np.array(levels, dtype=float)[problem]))


def shared_chance(runs: pd.DataFrame, group: np.ndarray) -> np.ndarray:
    """Each group's level. Where problems were pooled it is a mean over runs, as their score is."""
    return numbers(pd.Series(numbers(runs["chance"])).groupby(group).mean(skipna=False))


class Learning(NamedTuple):
    """For each cell, which of two measures show learning. Both do where chance is unknown."""

    final: np.ndarray  # the check of the final policy
    tests: np.ndarray  # the test trials of the whole run
    disagree: np.ndarray

    @property
    def at_chance(self) -> np.ndarray:
        return ~(self.final | self.tests)

    def in_tests_only(self, stratum: np.ndarray) -> np.ndarray:
        """For each cell, whether test trials beat chance in its stratum, but no final policy."""
        return np.isin(stratum, stratum[self.tests]) & ~np.isin(stratum, stratum[self.final])


def learning_of(runs: pd.DataFrame, cells: Groups) -> Learning:
    """A measure shows learning if its mean is above chance by more than a trifle and than noise.

    So does the final check if one run plainly learnt, and so do both if one met a fair target.
    """
    cell, chance = cells.of_run, numbers(runs["chance"])
    trifle = _LEAST_GAIN * abs(1 - chance)
    reached = runs["converged_at"].notna().to_numpy() & ("criterion" not in runs)
    reached = _any(cell, reached & (numbers(runs["target"]) > chance + trifle))
    least = np.zeros(len(reached))
    np.fmax.at(least, cell, trifle)

    gain = numbers(runs["final_performance"]) - chance
    final_gain, noise = _mean_and_noise(gain, cells)
    final = ~(final_gain <= np.maximum(noise, least)) | reached | _any(cell, gain >= _PLAIN_GAIN)
    if "ranked_by" in runs:  # `chance` is then the level of another score than the test trials'
        return Learning(final, final, np.zeros_like(final))
    # Test trials are a sample, and so are noisy even where one seed cannot show it.
    sampling = (chance * (1 - chance)).clip(0) / numbers(runs["trials_run"])
    test_gain, noise = _mean_and_noise(numbers(runs["mean_performance"]) - chance, cells, sampling)
    tests = np.where(np.isnan(test_gain), final, (test_gain > np.maximum(noise, least)) | reached)
    return Learning(final, tests, (final != tests) | (tests & (final_gain < test_gain / 2)))


def disagreement(cell: Record) -> str:
    """What each of the two measures shows, given a cell's estimates."""
    tests, final = cell["auc"], cell["final_performance"]
    cause = (
        "The learner has lost what it had learnt, or does well only while it learns, as where a "
        "fixed policy loops between states that look alike."
        if tests > final
        else "Learning may have begun late."
    )
    return (
        f"Test trials score {tests:.3f} over the whole run, but the final policy, checked with "
        f"learning off, scores {final:.3f}, where chance is {cell['chance']:.3f}. {cause}"
    )


def _any(cell: np.ndarray, of_run: np.ndarray) -> np.ndarray:
    return np.bincount(cell[of_run], minlength=cell.max() + 1) > 0


def _mean_and_noise(
    gain: np.ndarray, cells: Groups, least_variance: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's mean gain, and how large a one luck alone may give."""
    cell = cells.of_run
    size = np.bincount(cell)
    # Few seeds say little of their own noise, so the cells of an algorithm on a task share theirs.
    names = cells.settings.columns.intersection([*cells.task_columns, "algorithm"])
    peers = number_groups(cells.settings, names)
    repeated = size[cell] > 1
    variances = pd.Series(gain[repeated]).groupby(cell[repeated]).var()
    shared = variances.groupby(peers[variances.index]).mean().reindex(range(peers.max() + 1))
    variance = numbers(shared.fillna(0))[peers]
    if least_variance is not None:
        np.fmax.at(variance, cell, least_variance)
    # The best of many cells, on two measures, is luckier than one alone: Bonferroni's correction.
    deviations = -scipy.special.ndtri(LEVEL / 2 / (2 * np.bincount(peers)))
    return np.bincount(cell, gain) / size, deviations[peers] * np.sqrt(variance / size)


def _level(run: Record, source: InputSource) -> float | None:
    family, digest = family_of(run), run.get("input_digest")
    if family is None:
        return None
    try:
        inputs: Inputs = {} if digest is None or pd.isna(digest) else source(digest)
        return family.chance(settings_of(run, family.parameters), inputs)
    except (InputError, KeyError, OSError, TypeError, ValueError):
        return None  # the frame lacks a setting, or the folder an input
