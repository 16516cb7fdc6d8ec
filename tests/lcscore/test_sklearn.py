import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_iris, make_friedman1
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from lcscore import InputError
from lcscore.sklearn import LCSClassifier, LCSRegressor


@pytest.mark.parametrize("algorithm", ["ucs", "xcs"])
def test_it_passes_the_estimator_checks(algorithm):
    check_estimator(LCSClassifier(algorithm, trials=3000))


def test_the_regressor_passes_the_estimator_checks():
    check_estimator(LCSRegressor(trials=2000))


def test_the_regressor_keeps_up_with_a_line_in_noise_and_beats_it_on_a_curve():
    def gain(X, y):
        ours, line = (cross_val_score(m, X, y, cv=2) for m in (LCSRegressor(), LinearRegression()))
        return (ours - line).mean()

    assert gain(*load_diabetes(return_X_y=True)) > -0.03
    assert gain(*make_friedman1(600, noise=1, random_state=0)) > 0.1


def test_a_classifier_is_no_regressor():
    with pytest.raises(InputError, match="use algorithm=xcsf"):
        LCSRegressor("ucs").fit([[0], [1]], [0.5, 1.5])


def test_a_grid_search_tunes_it():
    flowers, species = load_iris(return_X_y=True, as_frame=True)
    grid = {"trials": [1, 5000], "settings": [{"fitness_sharing": True}, None]}
    search = GridSearchCV(LCSClassifier(), grid, cv=3).fit(flowers, species)
    assert search.best_params_["trials"] == 5000
    assert search.best_score_ > 0.9  # the majority's share is a third
    model = search.best_estimator_.model_
    assert model.rules()["rule"].str.contains("petal width (cm)", regex=False).any()
    assert np.array_equal(model.predict(flowers), search.predict(flowers))


def test_a_bad_setting_is_refused_by_name():
    with pytest.raises(InputError, match="mu=2"):
        LCSClassifier(mu=2).fit([[0], [1]], [0, 1])
    with pytest.raises(InputError, match="mine gives no model"):
        LCSClassifier("mine").fit([[0], [1]], [0, 1])


@pytest.mark.parametrize(
    "name", ["path", "class_column", "header", "missing", "folds", "test_share", "keep_table"]
)
def test_a_setting_that_it_cannot_honour_is_refused(name):
    with pytest.raises(InputError, match=f"takes no {name}"):
        LCSClassifier(settings={name: 2}).fit([[0], [1]], [0, 1])


def test_a_setting_is_not_overruled_or_idle_in_silence():
    with pytest.raises(InputError, match="mu is given twice"):
        LCSClassifier(mu=0.1, settings={"mu": 0.2}).fit([[0], [1]], [0, 1])
    with pytest.warns(UserWarning, match="cover_spread has no effect"):
        LCSClassifier(bins=2, trials=9, settings={"cover_spread": 0.2}).fit([[0], [1]], [0, 1])


def test_columns_may_be_ignored_or_made_categorical():
    rows = pd.DataFrame({"id": np.arange(90), "region": np.arange(90) % 3 * 10})
    settings = {"ignore_columns": ["id"], "categorical_columns": "region"}
    fitted = LCSClassifier(trials=2000, settings=settings).fit(rows, rows["region"] == 10)
    assert fitted.model_.compacted().rules()["rule"].tolist() == ["region is 10 → True"]
    assert fitted.predict(rows.assign(id=0)).tolist() == (rows["region"] == 10).tolist()
    with pytest.raises(InputError, match="ignore_columns needs 'di'"):
        LCSClassifier(settings={"ignore_columns": "di"}).fit(rows, rows["region"] == 10)


def test_a_pickled_classifier_answers_alike_but_cannot_be_compacted():
    flowers, species = load_iris(return_X_y=True)
    fitted = LCSClassifier(trials=3000).fit(flowers, species)
    loaded = pickle.loads(pickle.dumps(fitted))
    assert np.array_equal(loaded.predict(flowers + 0.03), fitted.predict(flowers + 0.03))
    assert loaded.model_.rules().equals(fitted.model_.rules())
    with pytest.raises(InputError, match="before pickling"):
        loaded.model_.compacted()
