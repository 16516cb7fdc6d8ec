"""The user's own table: learn its class column, or its value column, from its other columns."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from lcscore.compiler import BLOCK_WORDS, Array, Random, inline, prefetch
from lcscore.conditions.bits import copy_items
from lcscore.errors import InputError
from lcscore.interface.columns import RawRows
from lcscore.interface.parameters import Inputs, Settings, adapted, parameter, probability
from lcscore.interface.policy import NO_ADVOCATE, best_value
from lcscore.interface.spaces import Shape
from lcscore.learners.base import has_ellipsoids
from lcscore.learners.xcsf import XCSF
from lcscore.problems.base import PATH
from lcscore.problems.classification import Classification
from lcscore.problems.scoring import Scorer, value_scores
from lcscore.problems.table_defaults import defaults_for, defaults_for_values
from lcscore.tables import bounds, legacy
from lcscore.tables.encodings import AsBits, AsLevels
from lcscore.tables.examples import examples_of, majority_share
from lcscore.tables.table import FrameName, Heading, ReadTable, Table

BINS_FOR_BITS = 4
KNOTS = 17
FETCHED_WORDS = 64  # of a row; the CPU foresees the rest by itself
TIE = 1e-9  # values this close, relatively, are equal: the order of a sum must not pick the class
# The settings that say how a file is written, and those that give its columns their roles.
FORMAT = ("header", "encoding", "skip_rows", "sheet", "missing", "decimal_mark")
ROLES = ("class_column", "value_column", "ignore_columns", "categorical_columns", "numeric_columns")
UNSPLIT = {"split_seed": 0, "validation_share": 0, "test_share": 0, "folds": None, "fold": 0}
UNSPLIT |= {"group_copies": False}


def _optional(meaning: str, *limits: int, **options: Any) -> Any:
    return parameter(None, meaning, *limits, nullable=True, structural=True, **options)


class TableProblem(Classification):
    """Classify the rows of a table, or predict a number for each."""

    name = "table"
    version = 2
    real_inputs = True
    defaults = {"target": None}  # noqa: RUF012

    path: str | None = PATH
    test_path: str | None = adapted(PATH, meaning="a second file, which holds the test rows")
    class_column: str | None = _optional("the column to learn; null finds it, or asks")
    value_column: str | None = _optional("a column of numbers to predict instead", neutral=None)
    header: bool = parameter(True, "whether the first line names the columns", structural=True)
    encoding: str = parameter("utf-8", "of a text file, such as cp1252", structural=True)
    ignore_columns: str | None = _optional(
        "columns not to learn from, joined by commas", names=True
    )
    categorical_columns: str | None = _optional(
        "columns whose numbers are codes, likewise", names=True
    )
    numeric_columns: str | None = _optional(
        "columns that are measurements, whatever they look like", names=True, reading=True
    )
    missing: str | None = _optional(
        "the cells that mark a gap, joined by commas; null is the usual ones",
        names=True,
        if_empty="",
        reading=True,
    )
    decimal_mark: str | None = _optional(
        "where 1,250 or 1.250 may mean two things", choices=("point", "comma"), reading=True
    )
    skip_rows: int = parameter(
        0, "lines above the table", 0, 10_000, structural=True, reading=True, neutral=0
    )
    sheet: str | None = _optional(
        "of a workbook, by name or from 1; null is the first that is visible", reading=True
    )
    bins: int = _optional(
        f"quantile bins of a number; null is none. A learner that needs bits has {BINS_FOR_BITS}",
        2,
        64,
        for_learner=True,
    )
    knots: int = _optional(
        f"quantiles that describe a number's scale; null is all. xcsf and ellipsoids have {KNOTS}",
        2,
        1000,
        for_learner=True,
        neutral=None,
    )
    folds: int = _optional("parts of a cross-validation; null is a single split", 2, 10_000)
    fold: int = parameter(
        0, "the part that holds the test rows, from 0", structural=True, replicate_of="folds"
    )
    split_seed: int = parameter(0, "decides which rows fall where", structural=True)
    validation_share: float = probability(
        0.2, "rows for the test trials; with 0 those use the training rows", structural=True
    )
    test_share: float = probability(
        0.2,
        "rows scored once, at the end",
        structural=True,
        matters=lambda folds, test_path: folds is None and test_path is None,
    )
    group_copies: bool = parameter(
        False, "keep a row's copies on one side of a split", structural=True, neutral=False
    )
    oversampling: float = probability(
        0,
        "train on a class's rows as often as its rarity to this power",
        neutral=0.0,
        for_learner=True,
    )

    input: Array[int]
    observations: Array[Array[int]]
    unrounded: Array[Array[float]]  # the observations as floats, for a learner that reads those
    classes: Array[int]
    commonest_first: Array[int]
    row: int
    testing: bool
    training_rows: Array[int]
    watched_rows: Array[int]
    checked_rows: Array[int]
    answers: Array[int]  # of the last check, for each of its rows
    unmatched: int  # how many of those no rule matched
    has_values: bool  # and no classes
    true_values: Array[float]
    scorer: Scorer

    def __init__(self, settings: Settings, inputs: Inputs, seed: int) -> None:
        super().__init__(settings, inputs, seed)
        self.examples = examples = examples_of(inputs["path"], settings)
        self.observations, self.classes = examples.inputs, examples.table.strata
        self.commonest_first = examples.commonest_first
        self.training_rows = examples.oversampled(settings["oversampling"])
        self.watched_rows = self.checked_rows = examples.watched
        self._keeps_rules, self._has_groups = settings["save_population"], settings["group_copies"]
        self.allocate(answers=max(len(examples.watched), len(examples.test)))
        if not examples.table.classes:
            self.has_values, self.true_values = True, examples.table.labels
            self.scorer = Scorer(examples.target, len(self.answers))
            self.scorer.compare_with(examples.table.labels[examples.watched])

    @classmethod
    def is_regression(cls, settings: Settings, inputs: Inputs) -> bool:
        return settings.get("value_column") is not None

    @classmethod
    def fitted_defaults(cls, learner: Any, settings: Settings, inputs: Inputs) -> dict[str, Any]:
        """The same in every fold, and whatever the split, so that those stay one cell."""
        table, bins = inputs.get("path", b""), settings["bins"]
        fitted = {} if learner.takes_reals or bins else {"bins": BINS_FOR_BITS}
        is_regression = cls.is_regression(settings, inputs)
        computes = is_regression or issubclass(learner, XCSF) or has_ellipsoids(settings)
        knots = {"knots": KNOTS} if computes and not (bins or fitted) else {}
        if is_regression:
            return knots | defaults_for_values(table)
        if isinstance(table, Heading):  # all that a results folder may keep of a table
            known = knots | defaults_for(learner, table, 1 if bins else None)
            # Only the rows tell how many bits the bins make, and two defaults follow from that.
            return known | {name: ... for name in ("p_wildcard", "mu") if bins and name in known}
        whole = examples_of(table, {"bins": bins, **fitted, **UNSPLIT})
        bits = whole.encoding.length if isinstance(whole.encoding, AsBits) else None
        return fitted | knots | defaults_for(learner, whole.heading, bits)

    @classmethod
    def read_inputs(cls, settings: Settings) -> Inputs:
        from lcscore.tables.reading import read_table  # it needs pandas, and workers do not

        if settings["path"] is None:
            raise InputError("this problem needs a table: add path=my_table.csv")
        source, test_source = (
            path.frame if isinstance(path, FrameName) else path
            for path in (settings["path"], settings["test_path"])
        )
        options = reading_options(settings, *FORMAT, *ROLES)
        table, notes = read_table(source, test_source=test_source, **options)
        heading, lines, plain = table.heading, table.describe() + notes, table.to_bytes()
        row_numbers = table.row_numbers
        del table  # or the rows would be in memory three times
        content = ReadTable(plain)
        content.heading, content.lines, content.row_numbers = heading, lines, row_numbers
        # A text stands for the test file, so that its name is no part of an id.
        tested = {} if test_source is None else {"test_path": "the last rows of path"}
        return {"path": content, **tested}

    @classmethod
    def describe(cls, settings: Settings, inputs: Inputs) -> list[str]:
        return [*inputs["path"].lines] if isinstance(inputs["path"], ReadTable) else []

    @classmethod
    def shape(cls, settings: Settings, inputs: Inputs) -> Shape:
        examples, target = examples_of(inputs.get("path", b""), settings), settings["target"]
        if settings["bins"] and settings["knots"]:
            raise InputError("bins and knots are two ways to encode a number: give only one")
        if bool(examples.table.classes) == cls.is_regression(settings, inputs):
            raise InputError("inputs holds another kind of table than value_column asks for")
        if target is not None and not examples.table.classes and target <= 0:
            raise InputError(f"target={target:g} is no higher than a constant's score, which is 0")
        if target is not None and examples.table.classes and target <= examples.majority:
            raise InputError(
                f"target={target:g} is no higher than the majority's share: always answering the"
                f" commonest class scores {examples.majority:.4g}. Choose a higher target"
            )
        if "trained_on" in inputs and inputs["trained_on"] != examples.coding.trained_on:
            raise InputError(
                "initial_rules were learnt from other training rows than this run's. They may have"
                " seen its test rows, and their numbers are scaled otherwise. Give their run's"
                " table and split or, to use them anyway, delete the file's column trained_on"
            )
        return Shape(examples.space, len(examples.table.classes) or 1)

    @classmethod
    def legend(cls, settings: Settings, inputs: Inputs, seed: int) -> list[str]:
        if isinstance(content := inputs["path"], str):
            return legacy.legend(content, settings, seed)
        return examples_of(content, settings).coding.legend()

    @classmethod
    def chance(cls, settings: Settings, inputs: Inputs) -> float:
        """What always answering the commonest class scores, over all rows."""
        if cls.is_regression(settings, inputs):
            return 0.0
        if isinstance(table := inputs["path"], str):
            return legacy.majority(table)
        if isinstance(table, Heading):
            return table.majority
        return majority_share(Table.from_bytes(table).labels)

    def prepare_numbers(self) -> None:
        self.unrounded = self.examples.numbers

    def usual_levels(self) -> list[np.ndarray]:
        return [] if isinstance(self.examples.encoding, AsBits) else self.examples.levels

    def stored_rules(self, rules: RawRows) -> RawRows:
        if isinstance(encoding := self.examples.encoding, AsLevels):
            columns = rules.columns()
            with suppress(ValueError):  # a plugin may have its own notation
                conditions = [text.decode() for text in columns["condition"].tolist()]
                return RawRows.of(columns | bounds.in_units(conditions, encoding.scales))
        return rules

    def final_scores(self, check: Callable[[], float]) -> dict[str, Any]:
        scores = self._value_scores(check) if self.has_values else self._class_scores(check)
        if len(self.examples.test):
            scores["test_copies"] = self.examples.test_copies if self._has_groups else 1.0
        self.checked_rows = self.watched_rows
        if self._keeps_rules:
            scores["coding"] = self.examples.coding.to_json()
        return scores

    def _value_scores(self, check: Callable[[], float]) -> dict[str, Any]:
        examples, scorer = self.examples, self.scorer
        scores, values = scorer.final_scores(len(examples.watched)), examples.table.labels
        if len(test := examples.test):
            self.checked_rows = test
            scorer.compare_with(values[test])
            scores["test_performance"] = check()
            scores |= value_scores(examples, scorer.last_check(len(test))[1])
            scorer.compare_with(values[examples.watched])
        return scores

    def _class_scores(self, check: Callable[[], float]) -> dict[str, Any]:
        scores: dict[str, Any] = {"validation_balanced_accuracy": _balanced(self._confusion())}
        if len(test := self.examples.test):
            self.checked_rows = test
            scores["test_performance"] = check()
            confusion = self._confusion()
            scores["test_balanced_accuracy"] = _balanced(confusion)
            scores["test_unmatched"] = self.unmatched / len(test)
            scores["confusion"] = json.dumps(confusion.tolist(), separators=(",", ":"))
            scores["best_column"], scores["best_column_accuracy"] = self.examples.baseline
        return scores

    def _confusion(self) -> np.ndarray:
        """Of the last check."""
        rows = np.asarray(self.checked_rows)
        return self.examples.table.confusion(rows, np.asarray(self.answers)[: len(rows)])

    def draw_input(self, testing: bool, random: Random) -> None:
        rows = self.watched_rows if testing else self.training_rows
        self.row, self.testing = rows[random.below(len(rows))], testing
        copy_items(self.input, self.observations[self.row])
        self.fetch(rows[random.next_below(len(rows))])

    @inline
    def fetch(self, row: int) -> None:
        """A long table does not fit the CPU's cache, so ask early for the likely next row."""
        prefetch(self.classes, row)
        for w in range(0, min(len(self.input), FETCHED_WORDS), BLOCK_WORDS):
            prefetch(self.observations[row], w)

    def write_numbers(self) -> None:
        copy_items(self.input_values, self.unrounded[self.row])

    def right_action(self) -> int:
        return self.classes[self.row]

    def step(self, action: int, random: Random) -> None:
        if self.has_values:
            truth = self.true_values[self.row]
            self.done, self.payoff = True, self.scorer.payoff(truth)
            self.score = self.scorer.score(self.values[0], truth)
        else:
            super().step(self.answer() if self.testing else action, random)

    @inline
    def answer(self) -> int:
        """The commonest of the best classes. If no rule matches, all are equally good."""
        best = best_value(self.values)
        for rank in range(len(self.commonest_first)):
            if self.values[self.commonest_first[rank]] >= best - TIE * abs(best):
                return self.commonest_first[rank]
        return self.commonest_first[0]

    def cases(self) -> int:
        return len(self.checked_rows)

    def show_case(self, case: int, random: Random) -> None:
        if case == 0:
            self.unmatched = 0
        self.row = self.checked_rows[case]
        copy_items(self.input, self.observations[self.row])

    def score_of_best(self) -> float:
        if self.has_values:
            return self.scorer.score_case(self.case - 1, self.values[0], self.true_values[self.row])
        answer = self.answer()
        self.answers[self.case - 1] = answer
        self.unmatched += best_value(self.values) == NO_ADVOCATE
        return self.score_of(answer)


def _balanced(confusion: np.ndarray) -> float:
    """The mean, over the classes that occur, of the share that is recognised."""
    sizes = confusion.sum(axis=1)
    return float(np.mean(confusion.diagonal()[sizes > 0] / sizes[sizes > 0]))


def reading_options(settings: Settings, *names: str) -> dict[str, Any]:
    """These settings as the reader takes them. One that is null is left to its default."""
    options = {name: settings[name] for name in names if settings[name] is not None}
    for name in options.keys() & {each.name for each in TableProblem.parameters if each.names}:
        options[name] = [item.strip() for item in options[name].split(",") if item.strip()]
    return options
