"""What the models of a table share: they read and encode rows as their run did."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from lcscore.errors import InputError
from lcscore.interface import BitStrings, RealVectors, Settings, Shape
from lcscore.model.policy import Policy
from lcscore.model.ranks import Ranks
from lcscore.model.restoring import Rules
from lcscore.model.table_wording import rules_in_words
from lcscore.problems.table import FORMAT, reading_options
from lcscore.tables import bounds
from lcscore.tables.encodings import AsLevels
from lcscore.tables.examples import Coding, Examples
from lcscore.tables.reading import read_rows
from lcscore.tables.reading.sources import Source

VALUES_AT_ONCE = 2**21  # of rows and their attributes or classes
COMPACTS_ITSELF = (
    "the rules of xcsf cannot be compacted afterwards: its condense_after does that in the run"
)


class TableModel(Policy):
    """It answers without the table, and is pickled without it."""

    def __init__(
        self,
        learner: str,
        settings: Settings,
        coding: Coding,
        population: Mapping[str, Any],
        find_examples: Callable[[], Examples] | None = None,
    ) -> None:
        heading = coding.heading
        numbers = RealVectors.of_length(len(heading.attributes))  # see `Ranks`
        space = BitStrings.of_length(coding.bits.length) if coding.bits else numbers
        super().__init__(learner, settings, Shape(space, len(heading.classes) or 1), population)
        self.coding, self._find_examples = coding, find_examples
        if not (coding.bits or coding.knots) and ("weights" in population or self.has_ellipsoids):
            raise InputError(
                "with knots=null, these rules compute with every training row's quantile, which a"
                " model does not keep. Leave knots at its default to get one"
            )

    @classmethod
    def of(
        cls, learner: str, settings: Settings, examples: Examples, population: Mapping[str, Any]
    ) -> Self:
        rules = with_bounds(population, examples)
        return cls(learner, settings, examples.coding, rules, lambda: examples)

    def __repr__(self) -> str:
        class_name = self.coding.heading.class_name
        return f"<{type(self).__name__}: {len(self):,} rules of {self.learner} for {class_name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.learner, self.settings, self.coding, self.population)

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
    def input_names(self) -> list[str]:
        return [attribute.name for attribute in self.coding.heading.attributes]

    def values(self, rows: Source, **how: Any) -> np.ndarray:
        """For rows as `predict` takes them, the value of each action."""
        return self.values_of(self.read(rows, **how)[0])

    def values_of(self, values: np.ndarray) -> np.ndarray:
        """The same, for rows like those of `Table.values`."""
        knots = self.coding.knots if "weights" in self.population else None
        numbers = knots.numbers(values) if knots else None
        return self._evaluator.values(self._encoded(values), numbers)

    def predict(
        self, rows: Source, header: bool | None = None, encoding: str | None = None, **more: Any
    ) -> np.ndarray:
        """The answer for each row of a data frame or a file, whose columns are matched by name.

        A file is read as the run's table was, except for `skip_rows`. Keywords change that.
        """
        values, _ = self.read(rows, header=header, encoding=encoding, **more)
        return self.predictions(values)

    def read(self, rows: Source, keep: Sequence[str] = (), **given: Any) -> tuple[Any, Any]:
        """The rows' values for `predictions`, and a frame of the columns to `keep`."""
        if unknown := given.keys() - set(FORMAT):
            raise InputError(f"{min(unknown)} is none of the settings {', '.join(FORMAT)}")
        inherited = reading_options(self.settings, "header", "encoding", "missing", "decimal_mark")
        if not isinstance(markers := given.get("missing"), str | None):
            given["missing"] = ",".join(map(str, np.atleast_1d(markers)))
        options = inherited | reading_options(given, *given)
        return read_rows(
            rows, self.coding.heading, keep, usual_sheet=self.settings["sheet"], **options
        )

    def predictions(self, values: np.ndarray) -> np.ndarray:
        """As `predict`, for rows like those of `Table.values`."""
        return self.answers(values)

    def answers(self, values: np.ndarray) -> np.ndarray:
        """The same, with a class as its position."""
        width = self.shape.inputs.length + self.shape.actions
        parts = np.array_split(values, 1 + len(values) * width // VALUES_AT_ONCE)
        return np.concatenate([self.winners(self.values_of(part)) for part in parts])

    def winners(self, values: np.ndarray) -> np.ndarray:
        """For each row, the answer that follows from its actions' values."""
        raise NotImplementedError

    def compacted(self) -> "TableModel":
        raise InputError(COMPACTS_ITSELF)

    def intervals(self) -> tuple[np.ndarray, np.ndarray]:
        """In the table's units. An end that no training row passed is infinite."""
        if self.coding.bits:
            return super().intervals()
        if self.coding.knots:
            return self.coding.knots.bounds(*super().intervals())
        return bounds.from_text(self.population["bounds"].tolist(), self.shape.inputs.length)

    def outlines(self, rules: np.ndarray) -> np.ndarray:
        edges, knots = super().outlines(rules), self.coding.knots
        return knots.values_at(edges) if knots and self.has_ellipsoids else edges

    def _encoded(self, values: np.ndarray) -> np.ndarray:
        return (self.coding.bits or self.coding.knots or self._ranks).encode(values)

    @cached_property
    def _ranks(self) -> Ranks:
        return Ranks(self.population["bounds"].tolist(), self.shape.inputs.length)

    @property
    def _restorable(self) -> Rules:
        if self.coding.bits or self.coding.knots:
            return super()._restorable
        return self.population | {"condition": self._ranks.conditions}

    def _in_words(self) -> list[str]:
        return rules_in_words(self.population, self.coding)


def with_bounds(rules: Mapping[str, Any], examples: Examples) -> Mapping[str, Any]:
    """Add the columns of `bounds` to rules of intervals that were stored without them."""
    if "bounds" in rules or not isinstance(examples.encoding, AsLevels):
        return rules
    added = bounds.in_units(list(rules["condition"]), examples.encoding.scales)
    return {**rules, **{name: texts.astype(str) for name, texts in added.items()}}
