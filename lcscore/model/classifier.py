"""Classifies rows as the run that made the rules did."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lcscore.model.compaction import few_of
from lcscore.model.matching import bounds_of, levels_of, matches
from lcscore.model.voting import votes_of
from lcscore.model.wording import in_words
from lcscore.parameters import Settings
from lcscore.problems.table import TIE
from lcscore.tables.examples import Examples
from lcscore.tables.reading import read_rows
from lcscore.tables.sources import Source
from lcscore.tables.spelling import is_number

PAIRS_AT_ONCE = 2**21  # of a rule and a row


class Model:
    """The rules of one run on a table, with the scaling of its training rows."""

    def __init__(
        self, learner: str, settings: Settings, examples: Examples, population: Mapping[str, Any]
    ) -> None:
        self.learner, self.settings, self.examples = learner, settings, examples
        self.population = rules = {name: np.asarray(column) for name, column in population.items()}
        self.classes = _typed(examples.table.classes)
        self._votes = votes_of(learner, settings, rules)
        self._added = self._votes.by_class(rules["action"].astype(int), len(self.classes))
        self._lows, self._highs = bounds_of(list(rules["condition"]), examples.encoding)
        self._everyone = np.arange(len(self._lows))

    def __len__(self) -> int:
        return len(self._everyone)

    def __repr__(self) -> str:
        return (
            f"<Model: {len(self):,} rules of {self.learner} for {self.examples.table.class_name}>"
        )

    @property
    def default_class(self) -> Any:
        """For a row that no rule matches: the commonest among the training rows."""
        return self.classes[self.examples.commonest_first[0]]

    def predict(self, rows: Source, header: bool | None = None, encoding: str | None = None) -> Any:
        """The class of each row of a data frame or a file, whose columns are matched by name.

        A file is read with the run's `header` and `encoding`, unless others are given.
        """
        header = self.settings["header"] if header is None else header
        encoding = encoding or self.settings["encoding"]
        values = read_rows(rows, self.examples.table, header=header, encoding=encoding)
        return self.classes[self.answers(values)]

    def answers(self, values: Any) -> Any:
        """For rows like those of `Table.values`, the position of each one's class."""
        parts = np.array_split(values, 1 + len(values) * len(self.classes) // PAIRS_AT_ONCE)
        levels = (levels_of(part, self.examples.encoding) for part in parts)
        return np.concatenate([self._decide(self._totals(p, self._everyone)) for p in levels])

    def accuracy(self, part: str = "test") -> float:
        """On the run's `training`, `validation` or `test` rows; NaN if it had none."""
        rows, table = getattr(self.examples, part), self.examples.table
        if not len(rows):
            return np.nan
        return float(np.mean(self.answers(table.values[rows]) == table.labels[rows]))

    def rules(self) -> pd.DataFrame:
        """Each rule in words, beside its stored columns."""
        return pd.DataFrame({"rule": in_words(self.population, self.examples), **self.population})

    def compacted(self) -> "Model":
        """A model of few of these rules, which is right on at least as many training rows."""
        table, training = self.examples.table, self.examples.training
        levels = levels_of(table.values[training], self.examples.encoding)
        labels = table.labels[training]

        def right(totals: Any) -> int:
            return int(np.count_nonzero(self._decide(totals) == labels))

        goal = right(self._totals(levels, self._everyone))
        kept = few_of(
            self._best_first(levels, labels),
            lambda rules: self._totals(levels, rules),
            lambda totals: right(totals) >= goal,
        )
        population = {name: column[kept] for name, column in self.population.items()}
        return Model(self.learner, self.settings, self.examples, population)

    def _best_first(self, levels: Any, labels: Any) -> Any:
        """By a rule's matching rows of its class, times the square of their share."""
        counts = np.zeros((len(self), len(self.classes)))
        for rows, found in self._matches(levels, self._everyone):
            counts += found @ np.eye(len(self.classes))[labels[rows]]
        hits = counts[self._everyone, self.population["action"].astype(int)]
        worth = hits * (hits / np.maximum(counts.sum(axis=1), 1)) ** 2
        return np.lexsort((-self._votes.weights, -worth))

    def _matches(self, levels: Any, rules: Any) -> Any:
        lows, highs = self._lows[rules], self._highs[rules]
        step = 1 + PAIRS_AT_ONCE // (1 + len(rules))
        for start in range(0, len(levels), step):
            yield slice(start, start + step), matches(levels[start : start + step], lows, highs)

    def _totals(self, levels: Any, rules: Any) -> Any:
        totals, added = np.zeros((len(levels), 2, len(self.classes))), self._added[rules]
        for rows, found in self._matches(levels, rules):
            totals[rows] = np.tensordot(found, added, (0, 0))
        return totals

    def _decide(self, totals: Any) -> Any:
        """As `TableProblem.answer`."""
        order = self.examples.commonest_first
        values = self._votes.values(totals)[:, order]
        best = values.max(axis=1, keepdims=True)
        return order[(values >= best - TIE * np.abs(best)).argmax(axis=1)]


def _typed(classes: tuple[str, ...]) -> Any:
    """As pandas reads such a column, so that predictions compare equal to it."""
    if classes == ("False", "True"):
        return np.array([False, True])
    if all(re.fullmatch(r"-?\d{1,18}", label) for label in classes):
        return np.array(classes).astype(np.int64)
    return np.array(classes, float if all(map(is_number, classes)) else object)
