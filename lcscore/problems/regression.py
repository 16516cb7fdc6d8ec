"""Functions to approximate, on inputs that are uniform from 0 to 1."""

import json
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from lcscore.compiler import Random, exp, inline, kernel
from lcscore.compiler.maths import sine_of_turns
from lcscore.conditions.ellipsoids import count_genes
from lcscore.interface import Inputs, Settings, adapted
from lcscore.interface.spaces import MAX_REWARD
from lcscore.interface.targets import Target
from lcscore.learners.base import has_ellipsoids
from lcscore.problems.on_reals import CHECKED_INPUTS, DIMENSIONS, RealFunction
from lcscore.problems.scoring import Scorer


class Regression(RealFunction):
    """A subclass gives `output`. Its range and its median are measured on a fixed sample."""

    actions = 1
    defaults = {"target": 0.9, "p_wildcard": 0.0, "trials": 20_000, "record_every": 250}  # noqa: RUF012

    dimensions: int = adapted(DIMENSIONS, default=1)
    scorer: Scorer

    @classmethod
    def is_regression(cls, settings: Settings, inputs: Inputs) -> bool:
        return True

    @classmethod
    def fitted_defaults(cls, learner: Any, settings: Settings, inputs: Inputs) -> dict[str, Any]:
        """One gene of a child mutates, in the mean. Wide intervals are slow to shrink."""
        length = max(cls.size_of("dimensions", settings), 1)
        if has_ellipsoids(settings):
            return {"mu": float(f"{1 / count_genes(length):.2g}")}
        spread = round(min(math.sqrt(length / 8), 1), 2)
        return {"mu": float(f"{1 / (2 * length):.2g}"), "cover_spread": spread}

    @classmethod
    def chance(cls, settings: Settings, inputs: Inputs) -> float:
        return 0.0

    def prepare_scores(self) -> None:
        self.scorer = Scorer(Target(0, 0, 0, is_bounded=False), CHECKED_INPUTS)
        self.sample(Random(0, "range"))
        sample = np.asarray(self.scorer.truths)
        self.scorer = Scorer(Target.of(sample, is_bounded=False), CHECKED_INPUTS)
        self.scorer.compare_with(sample)

    @kernel
    def sample(self, random: Random) -> None:
        for case in range(CHECKED_INPUTS):
            self.draw_input(True, random)
            self.scorer.truths[case] = self.truth()

    def final_scores(self, check: Callable[[], float]) -> dict[str, Any]:
        coding = json.dumps({"target": self.scorer.target, "inputs": self.dimensions})
        return self.scorer.final_scores(CHECKED_INPUTS) | {"coding": coding}

    @inline
    def output(self) -> float:
        """The function's value at the present input."""
        raise NotImplementedError("a function needs `output`")

    @inline
    def truth(self) -> float:
        truth = 1.0 * self.output()
        if self.is_variant and not abs(truth) <= MAX_REWARD:
            raise ValueError("output must be a finite number, within ±1e100")
        return truth

    def step(self, action: int, random: Random) -> None:
        truth = self.truth()
        self.done, self.payoff = True, self.scorer.payoff(truth)
        self.score = self.scorer.score(self.values[0], truth)

    def score_of_best(self) -> float:
        return self.scorer.score_case(self.case - 1, self.values[0], self.truth())


class Sine(Regression):
    """sin 2πx₁."""

    name = "sine"

    def output(self) -> float:
        return sine_of_turns(self.value(0))


class ObliqueSine(Regression):
    """sin 2π(x₁ + x₂), whose waves run across the axes. More inputs share its two periods."""

    name = "oblique_sine"

    dimensions = 2

    def output(self) -> float:
        total = 0.0
        for position in range(self.dimensions):
            total += self.value(position)
        return sine_of_turns(2.0 * total / self.dimensions)


class CrossedRidge(Regression):
    """Two ridges at right angles, with a hill where they cross."""

    name = "crossed_ridge"

    dimensions: int = adapted(DIMENSIONS, default=2, low=2)

    def output(self) -> float:
        a, b = 2.0 * self.value(0) - 1.0, 2.0 * self.value(1) - 1.0
        return max(exp(-10.0 * a * a), exp(-50.0 * b * b), 1.25 * exp(-5.0 * (a * a + b * b)))
