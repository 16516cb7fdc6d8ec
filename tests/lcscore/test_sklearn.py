import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris, make_friedman1
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils.estimator_checks import check_estimator

import lcscore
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


def test_its_scores_serve_auc_calibration_and_one_against_rest():
    tumours, flowers = load_breast_cancer(return_X_y=True), load_iris(return_X_y=True)
    search = GridSearchCV(LCSClassifier(), {"trials": [1, 5000]}, scoring="roc_auc", cv=2)
    assert search.fit(*tumours).best_params_ == {"trials": 5000}
    assert search.best_score_ > 0.97
    quick = LCSClassifier(trials=3000)
    assert cross_val_score(quick, *flowers, scoring="roc_auc_ovr", cv=2).mean() > 0.97
    assert cross_val_score(OneVsRestClassifier(quick), *flowers, cv=2).mean() > 0.9
    calibrated = CalibratedClassifierCV(quick, cv=2)
    brier = -cross_val_score(calibrated, *tumours, scoring="neg_brier_score", cv=2).mean()
    assert brier < 0.06  # the classes' shares alone score 0.23


def shirts():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "colour": random.choice(np.array(["red", "blue", "NA", None]), 200),
            "size": pd.Categorical(random.choice([38, 40, 42], 200)),
            "is_new": random.random(200) < 0.5,
            "price": random.random(200),
        }
    )
    return frame, np.where((frame["colour"] == "NA") & (frame["size"] == 40), "sold", "kept")


def test_a_frame_with_labels_gives_the_rules_of_a_run_on_it(tmp_path):
    frame, sold = shirts()
    fitted = LCSClassifier(trials=3000).fit(frame, sold)
    frame.assign(**{"class": sold}).to_parquet(path := tmp_path / "shirts.parquet")
    settings = {"path": str(path), "trials": 3000, "validation_share": 0, "test_share": 0}
    settings["categorical_columns"] = "size"  # which Parquet gives back as numbers
    rules = lcscore.run("ucs", "table", settings).rules()
    assert fitted.model_.rules()["condition"].tolist() == rules["condition"].tolist()
    assert np.array_equal(fitted.model_.population["fitness"], rules["fitness"])
    assert np.array_equal(fitted.predict(frame), fitted.model_.predict(frame))
    assert fitted.model_.rules()["rule"].str.contains("colour is NA and size is 40").any()


@pytest.mark.parametrize("kind", [LCSClassifier, LCSRegressor])
def test_new_labels_are_matched_by_their_text(kind):
    frame, sold = shirts()
    fitted = kind(trials=2000).fit(frame, 1 * (sold == "sold"))
    some = frame["colour"] != "NA"
    fewer = frame[some].astype({"colour": "category", "size": int})
    assert np.array_equal(fitted.predict(fewer), fitted.predict(frame)[some])
    with pytest.warns(UserWarning, match="unknown labels count as missing: 'pink'"):
        unknown = fitted.predict(frame.assign(colour="pink"))
    assert np.array_equal(unknown, fitted.predict(frame.assign(colour=None)))
    with pytest.raises(ValueError, match="feature names"):
        fitted.predict(frame.iloc[:, ::-1])


@pytest.mark.parametrize(
    "column",
    [
        pd.cut(np.arange(120), 2),
        pd.Series([*range(119), pd.NA], dtype=object),
        np.arange(120) >= 60,
    ],
)
def test_bins_boxed_numbers_and_truth_values_are_learnt(column):
    frame, truths = pd.DataFrame({"v": column}), np.arange(120) >= 60
    assert LCSClassifier(trials=2000).fit(frame, truths).score(frame, truths) > 0.95


def test_a_column_that_is_lost_as_rare_labels_is_named():
    frame = pd.DataFrame({"day": pd.date_range("2020", periods=150)})
    with pytest.warns(UserWarning, match="column 'day' is read as labels, and most are too rare"):
        LCSClassifier(trials=10).fit(frame, np.arange(150) > 70)


def test_an_ignored_column_of_text_is_neither_read_nor_kept():
    frame, sold = shirts()
    frame.insert(0, "buyer", [f"Buyer {i % 50}" for i in range(len(frame))])
    fitted = LCSClassifier(trials=2000, settings={"ignore_columns": "buyer"}).fit(frame, sold)
    assert b"Buyer" not in pickle.dumps(fitted)
    assert np.array_equal(fitted.predict(frame.assign(buyer="new")), fitted.predict(frame))
