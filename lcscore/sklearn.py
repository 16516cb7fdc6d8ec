"""The learners as scikit-learn estimators. They need the extra: `pip install '.[sklearn]'`."""

import warnings
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from lcscore import is_idle, parameters_of
from lcscore.errors import InputError
from lcscore.interface.spaces import MAX_ACTIONS, MAX_REWARD
from lcscore.model import Model, RegressionModel, TableModel, check_has_model
from lcscore.problems.table import FORMAT, UNSPLIT
from lcscore.runs.experiment import Experiment
from lcscore.tables import Attribute, Table
from lcscore.tables.examples import examples_of
from lcscore.tables.reading.frames import Labels, as_numbers, blanked, labels_in
from lcscore.tables.reading.labels import MAX_LABELS
from lcscore.tables.spelling import listed, spell

NUMBERS = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}
ALL_ROWS_TRAIN = {"validation_share": 0, "test_share": 0, "folds": None, "save_population": True}
NAMING_COLUMNS = ("ignore_columns", "categorical_columns")
NOT_FOR_ARRAYS = {"path", "test_path", "class_column", "numeric_columns", *FORMAT, *UNSPLIT}
NOT_FOR_ARRAYS |= {"value_column", "keep_table", "save_population", "save_curves"}


@dataclass(eq=False, repr=False)  # scikit-learn has its own repr
class _Estimator(BaseEstimator):
    """A run on all the given rows: numbers with NaN for a gap and, in a data frame, labels.

    A parameter left at None has its default for this table. `settings` takes any other parameter
    of the learner, `ignore_columns` and `categorical_columns`. After `fit`, `model_` has the rules.
    """

    algorithm: str
    _: KW_ONLY
    trials: int | None = None
    population_size: int | None = None
    p_wildcard: float | None = None
    beta: float | None = None
    theta: float | None = None
    mu: float | None = None
    nu: float | None = None
    accuracy_power: float | None = None
    bins: int | None = None
    settings: dict[str, Any] | None = None
    random_state: int | np.random.RandomState | None = 0

    def _checked(self, X: Any, y: Any, **options: Any) -> tuple[np.ndarray, np.ndarray]:
        """The rows to fit. A label becomes its position."""
        self.ignored_: set[int] = set()
        self.labels_: Labels = {}
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, skip_check_array=True)
            self.ignored_ = self._columns_named("ignore_columns")
            self.labels_ = labels_in(blanked(X, self.ignored_))
        rows, targets = validate_data(self, self._as_numbers(X), y, **options, **NUMBERS)
        return rows, targets

    def _as_numbers(self, X: Any) -> Any:
        if not (self.labels_ or isinstance(X, pd.DataFrame)):
            return X
        return as_numbers(blanked(pd.DataFrame(X), self.ignored_), self.labels_)

    @property
    def _names(self) -> list[str]:
        numbered = [f"x{i}" for i in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", numbered))

    def _columns_named(self, key: str) -> set[int]:
        return _positions(self._names, key, (self.settings or {}).get(key))

    def _fit(self, X: np.ndarray, labels: np.ndarray, classes: tuple[str, ...]) -> Self:
        """Without `classes`, the labels are the numbers to predict."""
        check_has_model(self.algorithm)
        settings = {k: v for k, v in self._settings().items() if k not in NAMING_COLUMNS}
        names, (ignored, coded) = self._names, map(self._columns_named, NAMING_COLUMNS)
        numbered = coded - self.labels_.keys()  # labels are positions already
        self.codes_ = {
            i: np.unique(column[~np.isnan(column)]) if i in numbered else np.empty(0)
            for i, column in enumerate(X.T)
            if i not in ignored
        }
        if not self.codes_ or ignored & coded or max(map(len, self.codes_.values())) > MAX_LABELS:
            raise InputError(
                "ignore_columns must leave a column, and categorical_columns must name others, of"
                f" up to {MAX_LABELS} values each"
            )
        attributes = tuple(
            Attribute(names[i], self.labels_.get(i, (*map(spell, codes),)))
            for i, codes in self.codes_.items()
        )
        content = Table(
            attributes, self._values(X), "class" if classes else "y", classes, labels
        ).to_bytes()

        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        fixed = ALL_ROWS_TRAIN | {"value_column": None if classes else "y"}
        run = Experiment(self.algorithm, "table", settings | fixed, seed, {"path": content})
        for name in settings:
            if is_idle(parameters_of(self.algorithm, "table")[name], "table", run.settings):
                warnings.warn(f"{name} has no effect beside the other settings", stacklevel=2)
        examples = examples_of(content, run.settings)
        kind = Model if classes else RegressionModel
        self.model_: TableModel = kind.of(self.algorithm, run.settings, examples, run.train())
        return self

    def _rows(self, X: Any) -> np.ndarray:
        """New rows, as the model takes them."""
        check_is_fitted(self)
        if self.labels_ or isinstance(X, pd.DataFrame):  # check the columns before reading them
            validate_data(self, X, reset=False, skip_check_array=True)
            return self._values(check_array(self._as_numbers(X), **NUMBERS))
        return self._values(validate_data(self, X, reset=False, **NUMBERS))

    def _settings(self) -> dict[str, Any]:
        others, arguments = dict(self.settings or {}), self.get_params(deep=False)
        for name in "algorithm", "settings", "random_state":
            del arguments[name]
        given = {name: value for name, value in arguments.items() if value is not None}
        if twice := others.keys() & given.keys():
            raise InputError(f"{min(twice)} is given twice: as an argument, and in settings")
        if refused := others.keys() & NOT_FOR_ARRAYS:
            raise InputError(
                f"{type(self).__name__} takes no {min(refused)}: it reads no file, records"
                " nothing, and trains on all the rows that fit is given"
            )
        return others | given

    def _values(self, X: np.ndarray) -> np.ndarray:
        """The columns that are learnt from. A code becomes its position, and an unknown one NaN."""
        if len(self.codes_) == X.shape[1] and not any(map(len, self.codes_.values())):
            return X
        values = X[:, list(self.codes_)]
        for column, codes in zip(values.T, self.codes_.values(), strict=True):
            if len(codes):
                column[:] = np.where(np.isin(column, codes), codes.searchsorted(column), np.nan)
        return values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@dataclass(eq=False, repr=False)
class LCSClassifier(ClassifierMixin, _Estimator):
    """Its `model_` can compact its rules until it is pickled, which leaves out the rows."""

    algorithm: str = "ucs"

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._checked(X, y)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if not 2 <= len(self.classes_) <= MAX_ACTIONS:
            raise InputError(f"y has {len(self.classes_)} class(es), but needs 2 to {MAX_ACTIONS}")
        classes = tuple(spell(c) if isinstance(c, float) else str(c) for c in self.classes_)
        return self._fit(X, labels, classes)

    def predict(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.classes_[self.model_.answers(rows)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the votes. It ranks rows well, but is not calibrated."""
        rows = self._rows(X)
        return cast(Model, self.model_).scores_of(rows)

    def decision_function(self, X: Any) -> np.ndarray:
        """The same shares or, with two classes, the lead of the second."""
        shares = self.predict_proba(X)
        return 2 * shares[:, 1] - 1 if len(self.classes_) == 2 else shares


@dataclass(eq=False, repr=False, kw_only=True)
class LCSRegressor(RegressorMixin, _Estimator):
    """XCSF. Its answers stay within the range of the `y` that it was fitted to."""

    algorithm: str = field(default="xcsf", kw_only=False)
    predictor: str | None = None
    epsilon0: float | None = None

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._checked(X, y, y_numeric=True)
        if np.abs(y := y.astype(float)).max() > MAX_REWARD:
            raise InputError(f"y goes beyond ±{MAX_REWARD:g}")
        return self._fit(X, y, classes=())

    def predict(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.model_.answers(rows)


def _positions(names: list[str], key: str, given: str | list[str] | None) -> set[int]:
    """The positions of the columns that a setting names, in a list or joined by commas."""
    wanted = [name.strip() for name in given.split(",")] if isinstance(given, str) else given or []
    if unknown := [name for name in wanted if name not in names]:
        raise InputError(f"{key} needs {unknown[0]!r}, but the columns are {listed(names, 40)}")
    return set(map(names.index, wanted))
