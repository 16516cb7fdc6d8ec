"""Which stored rules match a row, and which class they vote for, as in a learner's `evaluate`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from lcscore.errors import InputError
from lcscore.interface import NO_ADVOCATE, Settings
from lcscore.problems.table import TIE
from lcscore.tables import bounds
from lcscore.tables.examples import Coding

LEARNERS = ("xcs", "xcs_butz_wilson", "ucs", "zcs", "q_learning")
REASONS = {
    "bucket_brigade": "its strongest copy of a rule decides, and only their mean is stored",
    "holland": "its rules also answer each other's messages, in auctions that chance decides",
}
PAIRS_AT_ONCE = 2**21  # of a rule and a row
GAP = -1  # the rank of a missing value


def check_has_model(learner: str) -> None:
    if learner not in LEARNERS:
        reason = REASONS.get(learner, "its own code may match or vote in any way")
        raise InputError(f"{learner} gives no model: {reason}. These do: {', '.join(LEARNERS)}")


class Votes:
    """A class's value is its matching rules' total weight, or their weighted mean prediction."""

    def __init__(
        self, learner: str, settings: Settings, rules: Mapping[str, np.ndarray], coding: Coding
    ) -> None:
        check_has_model(learner)
        if learner == "ucs":
            self.weights = rules["vote"]
        elif learner == "zcs":
            self.weights = rules["strength"] * rules["numerosity"]
        else:
            by_fitness = learner != "q_learning" and settings["fitness_weighting"]
            self.weights = rules["fitness" if by_fitness else "numerosity"]
        self._predicts = learner not in ("ucs", "zcs")
        self._order = np.array(coding.commonest_first)
        # What each rule adds to a row's totals: a weight and a weighted prediction for each class.
        self.added = np.zeros((len(self.weights), 2, len(self._order)))
        everyone, actions = np.arange(len(self.weights)), rules["action"].astype(int)
        self.added[everyone, 0, actions] = self.weights
        if self._predicts:
            self.added[everyone, 1, actions] = self.weights * rules["prediction"]

    def winners(self, totals: np.ndarray) -> np.ndarray:
        """For each row, the commonest of its best classes, as in `TableProblem.answer`."""
        weights, weighted = totals[:, 0], totals[:, 1]
        values = weighted / np.where(weights > 0, weights, 1) if self._predicts else weights
        values = np.where(weights > 0, values, NO_ADVOCATE)[:, self._order]
        best = values.max(axis=1, keepdims=True)
        return self._order[(values >= best - TIE * np.abs(best)).argmax(axis=1)]


class Conditions:
    """Matches by a value's rank among all the rules' bounds, which is faster than by the value."""

    def __init__(self, rules: Mapping[str, Any], coding: Coding) -> None:
        self._bits = coding.bits
        if coding.bits:  # a bit counts as an attribute with the values 0 and 1
            symbols = symbols_of(rules["condition"], coding.bits.length)
            lows = np.where(symbols == b"1", 0, -np.inf)
            highs = np.where(symbols == b"0", 0, np.inf)
        else:
            lows, highs = bounds.from_text(rules["bounds"], len(coding.heading.attributes))
        self._asks = (np.isfinite(lows) | np.isfinite(highs) | (lows == highs)).T
        self._cuts = [np.unique(ends) for ends in np.concatenate([lows, highs]).T]
        self._lows, self._highs = self._ranks(lows), self._ranks(highs)

    def ranks(self, values: np.ndarray) -> np.ndarray:
        """Of rows like those of `Table.values`: by attribute and row."""
        return self._ranks(self._bits.flags(values) if self._bits else values)

    def matches(self, ranks: np.ndarray, rules: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """For one slice of the rows after another: whether they match, by rule and row."""
        step = 1 + PAIRS_AT_ONCE // (1 + len(rules))
        for start in range(0, ranks.shape[1], step):
            part = ranks[:, start : start + step]
            found = np.ones((len(rules), part.shape[1]), bool)
            for attribute, column in enumerate(part):
                asking = np.flatnonzero(self._asks[attribute, rules])
                low = self._lows[attribute, rules[asking], None]
                high = self._highs[attribute, rules[asking], None]
                found[asking] &= ((low < column) & (column <= high)) | (column == GAP)
            yield slice(start, start + step), found

    def _ranks(self, values: np.ndarray) -> np.ndarray:
        pairs = zip(self._cuts, values.T, strict=True)
        ranks = [np.where(np.isnan(each), GAP, cuts.searchsorted(each)) for cuts, each in pairs]
        return np.array(ranks, np.int16)


def symbols_of(conditions: Sequence[str], bits: int) -> np.ndarray:
    """The characters of ternary conditions, by rule and bit."""
    return np.frombuffer("".join(conditions).encode(), "S1").reshape(len(conditions), bits)
