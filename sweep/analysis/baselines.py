"""scikit-learn's estimators, trained and tested on the very rows that the learners had."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from lcscore import InputError
from lcscore.model.classifier import typed_classes
from lcscore.problems.scoring import value_scores
from lcscore.tables import Table
from lcscore.tables.examples import SPLIT_SETTINGS, Examples
from sweep.analysis.held_out import is_regression, were_tested
from sweep.analysis.splits import TableSource, examples_of_run
from sweep.waiting import counted

try:
    from sklearn import ensemble, linear_model, tree
    from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
except ImportError:
    raise InputError("Baselines need scikit-learn: pip install scikit-learn") from None

Estimators = Mapping[str, Any]
Scores = dict[str, dict[str, Any]]  # by estimator, what a run stores of its test rows


def usual_baselines(of_numbers: bool) -> Estimators:
    """A regression has a linear fit already, which None stands for: two would only confuse."""
    logistic = make_pipeline(StandardScaler(), linear_model.LogisticRegression(max_iter=2000))
    return {
        "linear": None if of_numbers else logistic,
        "tree": tree.DecisionTreeRegressor() if of_numbers else tree.DecisionTreeClassifier(),
        "forest": (
            ensemble.RandomForestRegressor() if of_numbers else ensemble.RandomForestClassifier()
        ),
    }


class Baselines:
    """The `Rivals` of `held_out`. `True` stands for the usual three."""

    def __init__(self, given: Estimators | bool, runs: pd.DataFrame, source: TableSource) -> None:
        if not isinstance(given, Mapping | bool):
            raise InputError("baselines must be True, or a dict such as {'svm': SVC()}.")
        self._source, kinds = source, set(is_regression(runs[were_tested(runs)]))
        if not kinds:
            raise InputError("Baselines need runs on a table, with test rows.")
        self._found: dict[str, list[Scores]] = {}  # a report asks several times
        self._by_kind = {
            kind: usual_baselines(kind) if isinstance(given, bool) else _suited(given, kind)
            for kind in kinds
        }
        names = {name for estimators in self._by_kind.values() for name in estimators}
        for name in names & set(runs["algorithm"]):
            raise InputError(f"The baseline {name} has the name of an algorithm. Give it another.")
        for name in {*map(str, given)} - names if isinstance(given, Mapping) else ():
            wanted = "regressor" if True in kinds else "classifier"
            raise InputError(f"The baseline {name} suits none of these tables: give a {wanted}.")

    def __call__(self, folds: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
        if not (estimators := self._by_kind[is_regression(folds).iloc[0]]):
            return
        key = folds[["input_digest", *SPLIT_SETTINGS]].to_json(orient="values")
        if key not in self._found:
            self._found[key] = self._fit(estimators, folds)
        for name in estimators:
            scores = pd.DataFrame([of_fold[name] for of_fold in self._found[key]])
            own = {str(column): scores[column].to_numpy() for column in scores}
            yield name, folds.assign(seed=0, test_unmatched=np.nan, **own)

    def _fit(self, estimators: Estimators, folds: pd.DataFrame) -> list[Scores]:
        content = self._source(folds["run_id"].iloc[0])
        inputs = one_hot(Table.from_bytes(content))
        jobs = (
            delayed(_scores)(estimators, examples_of_run(run, content), inputs, run["task"])
            for _, run in folds.iterrows()
        )
        workers = Parallel(n_jobs=-1, prefer="threads", return_as="generator")
        return list(counted(workers(jobs), "fold", len(folds)))


def _suited(estimators: Estimators, of_numbers: bool) -> Estimators:
    for name, estimator in estimators.items():
        if not isinstance(estimator, BaseEstimator):
            raise InputError(f"The baseline {name} is no scikit-learn estimator, such as SVC().")
    is_unsuited = is_classifier if of_numbers else is_regressor
    return {str(name): each for name, each in estimators.items() if not is_unsuited(each)}


def one_hot(table: Table) -> np.ndarray:
    """Numbers as they are, and a column for each label. A missing label has zeros in all."""
    columns = [
        values[:, None] == np.arange(len(labels)) if labels else values
        for (_, labels), values in zip(table.attributes, table.values.T, strict=True)
    ]
    return np.column_stack(columns).astype(float)


def _scores(estimators: Estimators, examples: Examples, inputs: np.ndarray, task: str) -> Scores:
    table, test, scores = examples.table, examples.test, {}
    classes = pd.Index(typed_classes(table.classes)) if table.classes else None
    targets = table.labels if classes is None else classes.to_numpy()[table.labels]
    if classes is not None and classes.dtype.kind == "f":  # scikit-learn takes those for numbers
        classes, targets = pd.RangeIndex(len(classes)), table.labels
    known = inputs[examples.training], targets[examples.training]
    for name, estimator in estimators.items():
        if estimator is None:
            scores[name] = value_scores(examples, examples.linear_answers - table.labels[test])
            continue
        try:
            answers = np.ravel(_answers(estimator, *known, inputs[test]))
        except Exception as error:
            raise InputError(f"The baseline {name} failed on {task}: {error}") from error
        found = answers if classes is None else classes.get_indexer(pd.Index(answers))
        if not (np.isfinite(found) if classes is None else found >= 0).all():
            raise InputError(f"On {task}, the baseline {name} gave a row no valid answer.")
        if classes is None:
            scores[name] = value_scores(examples, found - table.labels[test])
        else:
            scores[name] = {"confusion": json.dumps(table.confusion(test, found).tolist())}
    return scores


def _answers(estimator: Any, known: np.ndarray, targets: np.ndarray, asked: np.ndarray) -> Any:
    settings = estimator.get_params()
    unseeded = (k for k in settings if k.endswith("random_state") and settings[k] is None)
    seeded = clone(estimator).set_params(**dict.fromkeys(unseeded, 0))
    try:
        return clone(seeded).fit(known.copy(), targets).predict(asked.copy())
    except ValueError:
        # Only a fit shows whether it takes gaps: a pipeline's tags miss the imputer within it.
        if not (np.isnan(known).any() or np.isnan(asked).any()):
            raise
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    return make_pipeline(imputer, seeded).fit(known, targets).predict(asked)
