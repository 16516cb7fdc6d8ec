import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

from lcscore import InputError
from lcscore.sklearn import LCSClassifier


@pytest.mark.parametrize("algorithm", ["ucs", "xcs"])
def test_it_passes_the_estimator_checks(algorithm):
    check_estimator(LCSClassifier(algorithm, trials=3000))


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
    with pytest.raises(InputError, match="holland gives no model"):
        LCSClassifier("holland").fit([[0], [1]], [0, 1])
