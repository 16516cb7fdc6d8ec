"""The user's own table: learn its class column from its other columns."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from lcscore.errors import InputError
from lcscore.native.compiler import kernel
from lcscore.native.random import Random
from lcscore.native.structs import Array, Struct
from lcscore.parameters import Inputs, Settings, parameter, probability
from lcscore.problems.base import PATH
from lcscore.problems.classification import Classification
from lcscore.problems.table_file import read_table, tidy
from lcscore.rules.bits import Bits, copy_items, pack
from lcscore.spaces import MAX_ACTIONS, MAX_BITS, BitStrings, Shape
from lcscore.textfiles import existing_file

MAX_CATEGORIES = 64


class Feature(NamedTuple):
    name: str
    ranks: Any  # each row's position among the column's sorted distinct values
    values: list[Any]

    @property
    def distinct(self) -> int:
        return len(self.values)

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.values[0], float)

    @property
    def is_one_hot(self) -> bool:
        return not self.is_numeric and self.distinct > 2

    def bits(self, bins: int) -> int:
        return self.distinct if self.is_one_hot else max(1, min(self.distinct, bins) - 1)

    def encode(self, bins: int, training_rows: Any) -> Any:
        """A bit per category; for numbers a bit per threshold, so that # makes an interval."""
        if self.is_one_hot:
            return self.ranks[:, None] == np.arange(self.distinct)
        return self.ranks[:, None] > self.thresholds(bins, training_rows)

    def thresholds(self, bins: int, training_rows: Any) -> Any:
        if self.distinct <= bins:
            return np.arange(self.bits(bins))
        training = np.sort(self.ranks[training_rows])  # other rows must not shape the bins
        quantiles = training[(np.arange(1, bins) * len(training) - 1) // bins]
        # Nothing exceeds the largest value, and most rows may hold it.
        return np.minimum(quantiles, training[max(np.searchsorted(training, training[-1]) - 1, 0)])

    def meanings(self, bins: int, training_rows: Any) -> list[str]:
        """What a 1 says, for each of its bits."""
        if self.is_numeric:
            return [
                f"{self.name} > {self.values[t]:g}" for t in self.thresholds(bins, training_rows)
            ]
        labels = self.values if self.is_one_hot else self.values[-1:]
        verb = "is" if self.distinct > 1 else "is not"
        return [f"{self.name} {verb} {label}" for label in labels]


class Split(Struct):
    rows: Array[int]

    @kernel
    def shuffle(self, random: Random) -> None:
        for i in range(1, len(self.rows)):
            j = random.below(i + 1)
            self.rows[i], self.rows[j] = self.rows[j], self.rows[i]


@lru_cache(4)
def _content(path: str, class_column: str | None, stamp: tuple[int, int]) -> str:
    """The columns as JSON, the class last. `stamp` renews the cache when the file changes."""
    columns = read_table(path)
    name = tidy(class_column) if class_column else "class" if "class" in columns else [*columns][-1]
    if name not in columns:
        raise InputError(f"class_column={class_column}: {path} has only {', '.join(columns)}")
    columns[name] = columns.pop(name)
    content = json.dumps(columns)
    *features, classes = _features(content)
    if not features:
        raise InputError(f"{path}: one column only; separate columns by commas, ; or tabs")
    if not 2 <= classes.distinct <= MAX_ACTIONS:
        raise InputError(
            f"{path}: the class column '{name}' has {classes.distinct} different values, but"
            f" must have 2 to {MAX_ACTIONS}; name the right one with class_column"
        )
    for feature in features:
        every_row_differs = feature.distinct == len(feature.ranks)
        if not feature.is_numeric and (feature.distinct > MAX_CATEGORIES or every_row_differs):
            raise InputError(
                f"{path}: column '{feature.name}' has {feature.distinct} different labels; a column"
                f" must hold plain numbers or up to {MAX_CATEGORIES} categories, not identifiers"
            )
    return content


@lru_cache(4)
def _features(content: str) -> list[Feature]:
    features = []
    for name, cells in json.loads(content).items():
        rank_of = {value: rank for rank, value in enumerate(sorted(set(cells)))}
        ranks = np.array([rank_of[cell] for cell in cells])
        features.append(Feature(name, ranks, list(rank_of)))
    return features


def read_inputs(settings: Settings) -> Inputs:
    if settings["path"] is None:
        raise InputError("this problem needs a table: add path=my_table.csv")
    status = existing_file(settings["path"]).stat()
    stamp = status.st_ino, status.st_ctime_ns
    return {"path": _content(settings["path"], settings["class_column"], stamp)}


def _part_sizes(rows: int, settings: Settings) -> tuple[int, int, int]:
    validation, test = (round(rows * settings[key]) for key in ("validation_share", "test_share"))
    return rows - validation - test, validation, test


def shape(settings: Settings, inputs: Inputs) -> Shape:
    *features, classes = _features(inputs["path"])
    rows, bits = len(classes.ranks), sum(feature.bits(settings["bins"]) for feature in features)
    if min(_part_sizes(rows, settings)[:2]) < 1:
        raise InputError(
            f"validation_share={settings['validation_share']} and test_share="
            f"{settings['test_share']} must leave training and validation a row each, of {rows}"
        )
    if bits > MAX_BITS:
        raise InputError(f"{settings['path']}: needs {bits} bits, past the limit of {MAX_BITS}")
    return Shape(BitStrings(bits, rows), classes.distinct)


def _split(count: int, settings: Settings, seed: int) -> list[Any]:
    """Training, validation and test rows."""
    split = Split()
    split.rows = rows = np.arange(count)
    split.shuffle(Random(seed, "split"))
    return np.split(rows, np.cumsum(_part_sizes(count, settings)[:2]))


def legend(settings: Settings, inputs: Inputs, seed: int) -> list[str]:
    *features, classes = _features(inputs["path"])
    training = _split(len(classes.ranks), settings, seed)[0]
    bits = [text for feature in features for text in feature.meanings(settings["bins"], training)]
    return [f"bit {number}: {text}" for number, text in enumerate(bits, 1)] + [
        f"action {action}: {classes.name} is {value}" for action, value in enumerate(classes.values)
    ]


def majority_share(settings: Settings, inputs: Inputs) -> float:
    """What always answering the commonest class scores, over all rows."""
    classes = _features(inputs["path"])[-1].ranks
    return float(np.bincount(classes).max() / len(classes))


class TableProblem(Classification):
    """Classify the rows of a CSV or Parquet file."""

    name = "table"
    defaults = {"target": None}  # noqa: RUF012

    path: str | None = PATH
    class_column: str | None = parameter(
        None,
        "the column to learn; null is the one named class, or else the last",
        nullable=True,
        structural=True,
    )
    bins: int = parameter(4, "quantile bins of a numeric column", 2, 64, structural=True)
    validation_share: float = probability(0.2, "rows for the test trials", structural=True)
    test_share: float = probability(0.2, "rows scored once, at the end", structural=True)

    input: Bits
    observations: Array[Bits]
    classes: Array[int]
    row: int
    training_rows: Array[int]
    validation_rows: Array[int]
    checked_rows: Array[int]

    shape = staticmethod(shape)  # type: ignore[assignment]
    read_inputs = staticmethod(read_inputs)  # type: ignore[assignment]
    legend = staticmethod(legend)  # type: ignore[assignment]
    chance = staticmethod(majority_share)  # type: ignore[assignment]

    def __init__(self, settings: Settings, inputs: Inputs, seed: int) -> None:
        super().__init__(settings, inputs, seed)
        *features, classes = _features(inputs["path"])
        training, validation, self.test_rows = _split(len(classes.ranks), settings, seed)
        flags = np.hstack([feature.encode(settings["bins"], training) for feature in features])
        self.observations, self.classes = pack(flags), classes.ranks
        self.training_rows, self.validation_rows = training, validation
        self.checked_rows = validation

    def final_scores(self, check: Callable[[], float]) -> dict[str, Any]:
        if not len(self.test_rows):
            return {}
        self.checked_rows = self.test_rows
        return {"test_performance": check()}

    def draw_input(self, testing: bool, random: Random) -> None:
        rows = self.validation_rows if testing else self.training_rows
        self.row = rows[random.below(len(rows))]
        copy_items(self.input, self.observations[self.row])

    def right_action(self) -> int:
        return self.classes[self.row]

    def cases(self) -> int:
        return len(self.checked_rows)

    def show_case(self, case: int, random: Random) -> None:
        self.row = self.checked_rows[case]
        copy_items(self.input, self.observations[self.row])
