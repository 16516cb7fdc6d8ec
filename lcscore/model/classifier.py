"""Classifies rows as the run that made the rules did."""

import re
from functools import cached_property
from typing import Any

import numpy as np

from lcscore.errors import InputError
from lcscore.model.compaction import Compaction
from lcscore.model.evaluator import Evaluator
from lcscore.model.restoring import Rules
from lcscore.model.table import COMPACTS_ITSELF, TableModel
from lcscore.problems.table import TIE
from lcscore.tables.spelling import is_number, spell


class Model(TableModel):
    """The rules of one run on a table of classes."""

    @cached_property
    def classes(self) -> np.ndarray:
        return typed_classes(self.coding.heading.classes)

    def predictions(self, values: np.ndarray) -> np.ndarray:
        return self.classes[self.answers(values)]

    @property
    def default_class(self) -> Any:
        """For a row that no rule matches: the commonest among the training rows."""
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

    def compacted(self) -> "Model":
        """A model of few of these rules, which is right on at least as many training rows."""
        if "message" in self.population:
            raise InputError("holland's rules also answer each other, so they cannot be compacted")
        if "weights" in self.population:
            raise InputError(COMPACTS_ITSELF)
        table, training, rules = self.examples.table, self.examples.training, self._restorable

        def evaluator_of(chosen: np.ndarray) -> Evaluator:
            return Evaluator(self.learner, self.shape, self.settings, _among(rules, chosen))

        inputs, labels = self._encoded(table.values[training]), table.labels[training]
        kept = Compaction(rules, evaluator_of, self.winners, inputs, labels).needed()
        population = _among(self.population, kept)
        return Model(self.learner, self.settings, self.coding, population, self._find_examples)

    def winners(self, values: np.ndarray) -> np.ndarray:
        """For each row, the commonest of its best classes, as in `TableProblem.answer`."""
        order = np.array(self.coding.commonest_first)
        by_class = values.T[order]  # numpy is slow along a short last axis
        best = by_class.max(axis=0)
        return order[(by_class >= best - TIE * np.abs(best)).argmax(axis=0)]


def _among(rules: Rules, chosen: np.ndarray) -> Rules:
    return {name: column[chosen] for name, column in rules.items()}


def typed_classes(classes: tuple[str, ...]) -> np.ndarray:
    """As pandas reads such a column, so that predictions compare equal to it. Codes stay text."""
    if classes == ("False", "True"):
        return np.array([False, True])
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", label) for label in classes):
        return np.array(classes).astype(np.int64)
    are_numbers = all(is_number(c) and "," not in c and spell(float(c)) == c for c in classes)
    return np.array(classes, float if are_numbers else object)
