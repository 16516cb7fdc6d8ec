"""The learners as a scikit-learn classifier. It needs the extra: `pip install '.[sklearn]'`."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from lcscore.errors import InputError
from lcscore.experiment import Experiment
from lcscore.model import Model
from lcscore.model.voting import check_has_model
from lcscore.spaces import MAX_ACTIONS
from lcscore.tables import Attribute, Table
from lcscore.tables.examples import examples_of

NUMBERS = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}
ALL_ROWS_TRAIN = {"validation_share": 0, "test_share": 0, "folds": None, "save_population": True}


class LCSClassifier(ClassifierMixin, BaseEstimator):
    """A run on all the given rows, whose columns are numbers, with NaN for a missing value.

    A parameter left at None has its default for this table. `settings` takes any other parameter
    of the learner. After `fit`, `model_` has the rules, and can compact them.
    """

    def __init__(
        self,
        algorithm: str = "ucs",
        *,
        trials: int | None = None,
        population_size: int | None = None,
        p_wildcard: float | None = None,
        beta: float | None = None,
        theta: float | None = None,
        mu: float | None = None,
        nu: float | None = None,
        accuracy_power: float | None = None,
        bins: int | None = None,
        settings: dict[str, Any] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.algorithm = algorithm
        self.trials = trials
        self.population_size = population_size
        self.p_wildcard = p_wildcard
        self.beta = beta
        self.theta = theta
        self.mu = mu
        self.nu = nu
        self.accuracy_power = accuracy_power
        self.bins = bins
        self.settings = settings
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        check_has_model(self.algorithm)
        X, y = validate_data(self, X, y, **NUMBERS)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if not 2 <= len(self.classes_) <= MAX_ACTIONS:
            raise InputError(f"y has {len(self.classes_)} class(es), but needs 2 to {MAX_ACTIONS}")
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(X.shape[1])])
        classes = tuple(map(str, self.classes_))
        content = Table(tuple(map(Attribute, names)), X, "class", classes, labels).to_bytes()

        given = {name: value for name, value in self.get_params().items() if value is not None}
        algorithm, others = given.pop("algorithm"), given.pop("settings", {})
        seed = given.pop("random_state", None)
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        run = Experiment(
            algorithm, "table", others | given | ALL_ROWS_TRAIN, seed, {"path": content}
        )
        examples = examples_of(content, run.settings)
        self.model_ = Model(algorithm, run.settings, examples, run.finish().rules())
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.classes_[self.model_.answers(validate_data(self, X, reset=False, **NUMBERS))]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
