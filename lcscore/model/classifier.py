"""Classifies rows as the run that made the rules did."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from lcscore.errors import InputError
from lcscore.interface import Settings
from lcscore.model.voting import PAIRS_AT_ONCE, Conditions, Votes
from lcscore.model.wording import in_words
from lcscore.problems.table import FORMAT, reading_options
from lcscore.tables import bounds
from lcscore.tables.encodings import AsLevels
from lcscore.tables.examples import Coding, Examples
from lcscore.tables.reading import read_rows
from lcscore.tables.reading.sources import Source
from lcscore.tables.spelling import is_number, spell


class Model:
    """The rules of one run on a table. It answers without the table, and is pickled without it."""

    def __init__(
        self,
        learner: str,
        settings: Settings,
        coding: Coding,
        population: Mapping[str, Any],
        find_examples: Callable[[], Examples] | None = None,
    ) -> None:
        self.learner, self.settings, self.coding = learner, settings, coding
        self.population = rules = {name: _array(column) for name, column in population.items()}
        self.classes = _typed(coding.heading.classes)
        self._find_examples = find_examples
        self._votes = Votes(learner, settings, rules, coding)
        self._conditions = Conditions(rules, coding)
        self._everyone = np.arange(len(rules["action"]))

    @classmethod
    def of(
        cls, learner: str, settings: Settings, examples: Examples, population: Mapping[str, Any]
    ) -> Self:
        rules = with_bounds(population, examples)
        return cls(learner, settings, examples.coding, rules, lambda: examples)

    def __len__(self) -> int:
        return len(self._everyone)

    def __repr__(self) -> str:
        class_name = self.coding.heading.class_name
        return f"<Model: {len(self):,} rules of {self.learner} for {class_name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.learner, self.settings, self.coding, self.population)

    @property
    def examples(self) -> Examples:
        """The run's rows. A model from a results folder may have to read its table again."""
        if self._find_examples is None:
            raise InputError(
                "this needs the table's rows, which a pickled or copied model does not hold: do it"
                " before pickling"
            )
        return self._find_examples()

    @property
    def default_class(self) -> Any:
        """For a row that no rule matches: the commonest among the training rows."""
        return self.classes[self.coding.commonest_first[0]]

    def predict(
        self, rows: Source, header: bool | None = None, encoding: str | None = None, **more: Any
    ) -> np.ndarray:
        """The class of each row of a data frame or a file, whose columns are matched by name.

        A file is read as the run's table was, except for `skip_rows`. Keywords change that.
        """
        values, _ = self.read(rows, header=header, encoding=encoding, **more)
        return self.classes[self.answers(values)]

    def read(self, rows: Source, keep: Sequence[str] = (), **given: Any) -> tuple[Any, Any]:
        """The rows' values for `answers`, and a frame of the columns to `keep`."""
        if unknown := given.keys() - set(FORMAT):
            raise InputError(f"{min(unknown)} is none of the settings {', '.join(FORMAT)}")
        inherited = reading_options(self.settings, "header", "encoding", "missing", "decimal_mark")
        if not isinstance(markers := given.get("missing"), str | None):
            given["missing"] = ",".join(map(str, np.atleast_1d(markers)))
        options = inherited | reading_options(given, *given)
        return read_rows(
            rows, self.coding.heading, keep, usual_sheet=self.settings["sheet"], **options
        )

    def answers(self, values: np.ndarray) -> np.ndarray:
        """For rows like those of `Table.values`, the position of each one's class."""
        parts = np.array_split(values, 1 + len(values) * len(self.classes) // PAIRS_AT_ONCE)
        totals = (self._totals(self._conditions.ranks(part), self._everyone) for part in parts)
        return np.concatenate(list(map(self._votes.winners, totals)))

    def accuracy(self, part: str = "test") -> float:
        """On the run's `training`, `validation` or `test` rows; NaN if it had none."""
        rows, table = getattr(self.examples, part), self.examples.table
        if not len(rows):
            return np.nan
        return float(np.mean(self.answers(table.values[rows]) == table.labels[rows]))

    def rules(self) -> pd.DataFrame:
        """Each rule in words, beside its stored columns."""
        columns = {name: c for name, c in self.population.items() if name not in bounds.COLUMNS}
        return pd.DataFrame({"rule": in_words(self.population, self.coding), **columns})

    def compacted(self) -> "Model":
        """A model of few of these rules, which is right on at least as many training rows."""
        table, training = self.examples.table, self.examples.training
        ranks, labels = self._conditions.ranks(table.values[training]), table.labels[training]

        def right(totals: np.ndarray) -> int:
            return int(np.count_nonzero(self._votes.winners(totals) == labels))

        def needed(candidates: np.ndarray, beside: np.ndarray) -> np.ndarray:
            """Those that the totals `beside` need, by halving as in QuickXplain (Junker, 2004)."""
            if right(beside) >= goal:
                return candidates[:0]
            if len(candidates) <= 1:
                return candidates
            better, worse = np.array_split(candidates, 2)
            worse = needed(worse, beside + self._totals(ranks, better))
            return np.concatenate([needed(better, beside + self._totals(ranks, worse)), worse])

        goal, kept = right(self._totals(ranks, self._everyone)), self._best_first(ranks, labels)
        # A rule may have been needed only to outvote one that went later.
        while len(fewer := needed(kept, self._totals(ranks, kept[:0]))) < len(kept):
            kept = fewer
        population = {name: column[kept] for name, column in self.population.items()}
        return Model(self.learner, self.settings, self.coding, population, self._find_examples)

    def _best_first(self, ranks: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """By a rule's matching rows of its class, times the square of their share."""
        counts = np.zeros((len(self), len(self.classes)))
        for rows, found in self._conditions.matches(ranks, self._everyone):
            counts += found @ np.eye(len(self.classes))[labels[rows]]
        hits = counts[self._everyone, self.population["action"].astype(int)]
        worth = hits * (hits / np.maximum(counts.sum(axis=1), 1)) ** 2
        return np.lexsort((-self._votes.weights, -worth))

    def _totals(self, ranks: np.ndarray, rules: np.ndarray) -> np.ndarray:
        totals, added = np.zeros((ranks.shape[1], 2, len(self.classes))), self._votes.added[rules]
        for rows, found in self._conditions.matches(ranks, rules):
            totals[rows] = np.tensordot(found, added, (0, 0))
        return totals


def with_bounds(rules: Mapping[str, Any], examples: Examples) -> Mapping[str, Any]:
    """Add the columns of `bounds` to rules of intervals that were stored without them."""
    if "bounds" in rules or not isinstance(examples.encoding, AsLevels):
        return rules
    added = bounds.in_units(list(rules["condition"]), examples.encoding.scales)
    return {**rules, **{name: texts.astype(str) for name, texts in added.items()}}


def _array(column: Any) -> np.ndarray:
    """numpy's own text pads every rule to the longest, at four bytes a character."""
    array = np.asarray(column)
    return array.astype(object) if array.dtype.kind == "U" else array


def _typed(classes: tuple[str, ...]) -> np.ndarray:
    """As pandas reads such a column, so that predictions compare equal to it. Codes stay text."""
    if classes == ("False", "True"):
        return np.array([False, True])
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", label) for label in classes):
        return np.array(classes).astype(np.int64)
    are_numbers = all(is_number(c) and "," not in c and spell(float(c)) == c for c in classes)
    return np.array(classes, float if are_numbers else object)
