"""What each learner's `evaluate` computes, restated on the columns that a run stores."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from lcscore.errors import InputError
from lcscore.interface import NO_ADVOCATE, Settings

LEARNERS = ("xcs", "xcs_butz_wilson", "ucs", "zcs", "q_learning")
REASONS = {
    "bucket_brigade": "its strongest copy of a rule decides, and only their mean is stored",
    "holland": "its rules also answer each other's messages, in auctions that chance decides",
}


class Votes(NamedTuple):
    """A class's value is its matching rules' total weight or, given payoffs, their mean by it."""

    weights: Any
    payoffs: Any = None

    def by_class(self, actions: Any, classes: int) -> Any:
        """What each rule adds to a row's totals: a weight and a weighted payoff for each class."""
        added, rules = np.zeros((len(actions), 2, classes)), np.arange(len(actions))
        added[rules, 0, actions] = self.weights
        added[rules, 1, actions] = 0 if self.payoffs is None else self.weights * self.payoffs
        return added

    def values(self, totals: Any) -> Any:
        weights, is_advocated = totals[:, 0], totals[:, 0] > 0
        if self.payoffs is None:
            return np.where(is_advocated, weights, NO_ADVOCATE)
        return np.where(
            is_advocated, totals[:, 1] / np.where(is_advocated, weights, 1), NO_ADVOCATE
        )


def check_has_model(learner: str) -> None:
    if learner not in LEARNERS:
        reason = REASONS.get(learner, "its own code may match or vote in any way")
        raise InputError(f"{learner} gives no model: {reason}. These do: {', '.join(LEARNERS)}")


def votes_of(learner: str, settings: Settings, rules: Mapping[str, Any]) -> Votes:
    check_has_model(learner)
    if learner == "ucs":
        return Votes(rules["vote"])
    if learner == "zcs":
        return Votes(rules["strength"] * rules["numerosity"])
    by_fitness = learner != "q_learning" and settings["fitness_weighting"]
    return Votes(rules["fitness" if by_fitness else "numerosity"], rules["prediction"])
