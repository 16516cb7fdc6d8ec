"""Classifies rows as the run that made the rules did."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lcscore.conditions.base import ANY_ACTION
from lcscore.errors import InputError
from lcscore.interface import Parameter, Settings
from lcscore.learners.ucs import UCS
from lcscore.model.compaction import Compaction
from lcscore.model.evaluator import Evaluator
from lcscore.model.table import COMPACTS_ITSELF, NO_RULE, TableModel, with_bounds
from lcscore.problems.table import FORMAT, TIE
from lcscore.tables.examples import Coding, Examples
from lcscore.tables.reading.sources import Source
from lcscore.tables.spelling import is_number, spell

MAX_RULES = Parameter("max_rules", int, None, "most rules to keep", 1, 10_000, nullable=True)


class Model(TableModel):
    """The rules of one run on a table of classes."""

    _last_compaction: Compaction | None = None

    @cached_property
    def classes(self) -> np.ndarray:
        return typed_classes(self.coding.heading.classes)

    def _named(self, answers: np.ndarray) -> np.ndarray:
        return self.classes[answers]

    @property
    def default_class(self) -> Any:
        """For a row that no rule matches: the commonest among the training rows, or such rows."""
        return self.classes[self.coding.commonest_first[0]]

    @property
    def action_names(self) -> list[str]:
        return list(self.coding.heading.classes)

    def accuracy(self, part: str = "test") -> float:
        """On the run's `training`, `validation` or `test` rows; NaN if it had none."""
        rows, table = getattr(self.examples, part), self.examples.table
        if not len(rows):
            return np.nan
        return float(np.mean(self.answers(table.values[rows]) == table.labels[rows]))

    def scores(self, rows: Source, **how: Any) -> np.ndarray:
        """For rows as `predict` takes them, each class's share of the votes."""
        return self.scores_of(self.read(rows, **how)[0])

    def scores_of(self, values: np.ndarray) -> np.ndarray:
        """The same, for rows like those of `Table.values`. The answer's share is the greatest."""
        return self._in_parts(self._shares, values)

    def _shares(self, values: np.ndarray) -> np.ndarray:
        votes = self.values_of(values)
        winners, shares = self.winners(votes), votes.clip(0)
        shares[~shares.any(axis=1)] = self.coding.heading.class_sizes
        shares /= shares.sum(axis=1, keepdims=True)
        shares[np.arange(len(shares)), winners] = shares.max(axis=1) + TIE
        return shares / shares.sum(axis=1, keepdims=True)

    def winners(self, values: np.ndarray) -> np.ndarray:
        """For each row, the commonest of its best classes, as in `TableProblem.answer`."""
        order = np.array(self.coding.commonest_first)
        by_class = values.T[order]  # numpy is slow along a short last axis
        best = by_class.max(axis=0)
        return order[(by_class >= best - TIE * np.abs(best)).argmax(axis=0)]

    def compacted(self, max_rules: int | None = None) -> "RuleList":
        """A few of these rules, shortened and put in order. See docs/models.md for how many."""
        compaction = self._compaction(max_rules)
        best = compaction.best
        others = [each for each in self.coding.commonest_first if each != best.default]
        coding = replace(self.coding, commonest_first=[best.default, *others])
        counts = compaction.counts(best)
        rules = with_bounds(compaction.columns(best, counts), self.examples)
        reading = {name: self.settings[name] for name in FORMAT}
        return RuleList(reading, coding, rules, counts, self._find_examples)

    def accuracy_by_size(self, max_rules: int | None = None) -> pd.DataFrame:
        """A row for each size that `compacted` weighs, with the accuracy of the best such list."""
        return self._compaction(max_rules).accuracy_by_size()

    def matcher(self, values: np.ndarray, labels: np.ndarray) -> Callable[..., np.ndarray]:
        """`Evaluator.matched`, as a function of some of these rows' positions and their weights."""
        inputs = self._encoded(values)
        return lambda rows, weights: self._evaluator.matched(inputs[rows], labels[rows], weights)

    def _compaction(self, max_rules: int | None) -> Compaction:
        max_rules = MAX_RULES.parse(max_rules)
        if "message" in self.population:
            raise InputError("holland's rules also answer each other, so they cannot be compacted")
        if "weights" in self.population:
            raise InputError(COMPACTS_ITSELF)
        if self.has_ellipsoids:
            raise InputError("ellipsoids have no terms to drop, so they cannot be compacted")
        if not self._last_compaction or self._last_compaction.max_rules != max_rules:
            self._last_compaction = Compaction(self, max_rules)
        return self._last_compaction


class RuleList(Model):
    """A compacted model. The first rule that matches a row decides it, and no other votes."""

    def __init__(
        self,
        settings: Settings,
        coding: Coding,
        population: Mapping[str, Any],
        counts: np.ndarray,
        find_examples: Callable[[], Examples] | None = None,
    ) -> None:
        """`counts` are those of `Compaction`. UCS only lends its matching."""
        super().__init__(UCS.name, settings, coding, population, find_examples)
        self._counts = counts

    def __repr__(self) -> str:
        return f"<RuleList: {len(self):,} rules for {self.coding.heading.class_name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.settings, self.coding, self.population, self._counts)

    def values_of(self, values: np.ndarray) -> np.ndarray:
        """Each class's share of the known rows that the same rule decided, by Laplace's estimate.

        A rule for a rare class may be right on a minority, so its class is raised to the top.
        """
        shares = (self._counts + 1) / (self._counts + 1).sum(axis=1, keepdims=True)
        actions = [*self.population["action"], self.coding.commonest_first[0]]
        shares[np.arange(len(shares)), actions] = shares.max(axis=1) * (1 + 2 * TIE)
        return shares[self._first_rules(values)]

    def explanations(self, values: np.ndarray, top: int = 1) -> pd.DataFrame:
        rules = np.array([*self._in_words(), f"{NO_RULE} → {self.default_class}"], object)
        columns = {"rule_1": rules[self._first_rules(values)], "missing": self._missing(values)}
        return pd.DataFrame({"prediction": self.predictions(values), **columns})

    def _first_rules(self, values: np.ndarray) -> np.ndarray:
        """NOWHERE, which is -1, where no rule matches."""
        inputs, labels = self._encoded(values), np.full(len(values), ANY_ACTION)
        return self._evaluator.leaders(inputs, None, labels, np.arange(len(self)), 1)[0][:, 0]

    @cached_property
    def _evaluator(self) -> Evaluator:
        return self._restored(self.population | {"vote": np.ones(len(self))})


def typed_classes(classes: tuple[str, ...]) -> np.ndarray:
    """As pandas reads such a column, so that predictions compare equal to it. Codes stay text."""
    if classes == ("False", "True"):
        return np.array([False, True])
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", label) for label in classes):
        return np.array(classes).astype(np.int64)
    are_numbers = all(is_number(c) and "," not in c and spell(float(c)) == c for c in classes)
    return np.array(classes, float if are_numbers else object)
