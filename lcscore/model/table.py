"""What the models of a table share: they read and encode rows as their run did."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from lcscore.errors import InputError
from lcscore.interface import BitStrings, Parameter, RealVectors, Settings, Shape
from lcscore.model.evaluator import Evaluator
from lcscore.model.policy import Policy
from lcscore.model.ranks import Ranks
from lcscore.model.restoring import Rules
from lcscore.model.table_wording import rules_in_words
from lcscore.population.slots import NOWHERE
from lcscore.problems.table import FORMAT, reading_options
from lcscore.tables import bounds
from lcscore.tables.encodings import AsLevels
from lcscore.tables.examples import Coding, Examples
from lcscore.tables.reading import read_rows
from lcscore.tables.reading.sources import Source

TOP = Parameter("top", int, 3, "rules that explain a row", 1, 100)
NO_RULE = "no rule matches"
VALUES_AT_ONCE = 2**17  # of rows and their attributes or classes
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
        return self._evaluator.values(self._encoded(values), self._numbers(values))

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
        return self._named(self.answers(values))

    def answers(self, values: np.ndarray) -> np.ndarray:
        """The same, with a class as its position."""
        return self._in_parts(lambda part: self.winners(self.values_of(part)), values)

    def explain(self, rows: Source, top: int = TOP.default, **how: Any) -> pd.DataFrame:
        """Each row's prediction, and the `top` weightiest of the matching rules that give it."""
        return self.explanations(self.read(rows, **how)[0], TOP.parse(top))

    def explanations(self, values: np.ndarray, top: int = TOP.default) -> pd.DataFrame:
        """The same, for rows like those of `Table.values`."""
        if "message" in self.population:
            raise InputError("holland's rules also answer each other, so none explains a row alone")
        order = np.argsort(-_weights(self.population), kind="stable")
        answers = self.answers(values)
        actions = np.zeros(len(values)) if self.coding.target else answers

        def leaders_and_counts(part: np.ndarray, actions: np.ndarray) -> np.ndarray:
            shown = self._encoded(part), self._numbers(part)
            return np.hstack(self._evaluator.leaders(*shown, actions, order, top))

        *leaders, matching, agreeing = self._in_parts(leaders_and_counts, values, actions).T
        named, words = np.setdiff1d(leaders, NOWHERE), np.full(len(self) + 1, None)
        if len(named):
            rules = {name: column[named] for name, column in self.population.items()}
            words[named] = rules_in_words(rules, self.coding)
        texts = {f"rule_{place}": words[rules] for place, rules in enumerate(leaders, 1)}
        texts["rule_1"][matching == 0] = NO_RULE
        texts["missing"] = self._missing(values)
        counts = {"matching_rules": matching, "agreeing_rules": agreeing}
        return pd.DataFrame({"prediction": self._named(answers), **counts, **texts})

    def winners(self, values: np.ndarray) -> np.ndarray:
        """For each row, the answer that follows from its actions' values."""
        raise NotImplementedError

    def compacted(self, max_rules: int | None = None) -> "TableModel":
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

    def _missing(self, values: np.ndarray) -> np.ndarray:
        """The attributes that each row lacks. A rule's terms on those say nothing about it."""
        gaps, names = np.isnan(values), np.array(self.input_names, object)
        listed, lacking = np.full(len(values), None), gaps.any(axis=1)
        listed[lacking] = [", ".join(names[row]) for row in gaps[lacking]]
        return listed

    def _named(self, answers: np.ndarray) -> np.ndarray:
        return answers

    def _in_parts(self, ask: Callable[..., np.ndarray], *by_row: np.ndarray) -> np.ndarray:
        width = self.shape.inputs.length + self.shape.actions
        count = 1 + len(by_row[0]) * width // VALUES_AT_ONCE
        return np.concatenate(list(map(ask, *(np.array_split(each, count) for each in by_row))))

    def _numbers(self, values: np.ndarray) -> np.ndarray | None:
        knots = self.coding.knots if "weights" in self.population else None
        return knots.numbers(values) if knots else None

    def _encoded(self, values: np.ndarray) -> np.ndarray:
        return (self.coding.bits or self.coding.knots or self._ranks).encode(values)

    @cached_property
    def _ranks(self) -> Ranks:
        return Ranks(self.population["bounds"].tolist(), self.shape.inputs.length)

    def _restored(self, rules: Rules) -> Evaluator:
        if self.coding.bits or self.coding.knots:
            return super()._restored(rules)
        ranked = {**rules, "condition": self._ranks.conditions}
        return Evaluator(self.learner, self.shape, self.settings, ranked, self._ranks.levels)

    def _in_words(self) -> list[str]:
        return rules_in_words(self.population, self.coding)


def _weights(rules: Rules) -> np.ndarray:
    """How much each rule speaks for its action: the first measure that its learner has."""
    if "vote" in rules or "strength" in rules:
        return rules["vote" if "vote" in rules else "strength"]
    payoff = 1 if "weights" in rules else rules["prediction"]
    return np.asarray(rules.get("fitness", 1) * payoff)


def with_bounds(rules: Mapping[str, Any], examples: Examples) -> Mapping[str, Any]:
    """Add the columns of `bounds` to rules of intervals that were stored without them."""
    if "bounds" in rules or not isinstance(examples.encoding, AsLevels):
        return rules
    added = bounds.in_units(list(rules["condition"]), examples.encoding.scales)
    return {**rules, **{name: texts.astype(str) for name, texts in added.items()}}
