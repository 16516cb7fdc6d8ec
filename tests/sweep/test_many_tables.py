"""A folder of tables: its study, its tasks, its splits and its baselines."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import sweep
from lcscore import InputError
from sweep.study.compose import load_study
from sweep.study.printed import as_yaml
from tests.sweep.support import ids_of, specs_of

pytestmark = pytest.mark.usefixtures("runs_in_process")

STUDY = {
    "problem": "table",
    "path": "data",
    "folds": 3,
    "trials": 300,
    "per_table": {"*.data": {"header": False, "class_column": "column1"}},
    "grid": {"algorithm": ["ucs", "xcs"]},
}


def patients(seed):
    random = np.random.default_rng(seed)
    size, colour = random.normal(0, 1, 90).round(3), random.choice(["red", "blue", "green"], 90)
    ill = size + (colour == "red") + random.normal(0, 0.5, 90) > 0.3
    frame = pd.DataFrame({"size": size, "colour": colour, "class": np.where(ill, "ill", "well")})
    return frame.mask(random.random(frame.shape) < 0.06)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    Path("data/a.csv").write_text("Patients\n\n" + patients(0).to_csv(index=False))
    patients(1).to_csv("data/b.v2.csv.gz", index=False)
    patients(2).iloc[:, ::-1].to_csv("data/c.data", index=False, header=False)
    for name in "README.txt", "c.names", ".hidden.csv", "~$a.xlsx":
        Path("data", name).write_text("no table")
    Path("study.yaml").write_text(yaml.safe_dump(STUDY))


def launch(*words):
    return sweep.run(*words, "executor.workers=1", out="results", quiet=True)


def paths(*words):
    return sorted({spec.settings["path"] for spec in specs_of("problem=table", *words)})


@pytest.mark.parametrize(
    "path", ["data/[ab]*", "glob(data/*.csv*)", "**/*.csv*", "d*/a.csv,data/b*"]
)
def test_a_glob_names_its_files(path):
    assert paths(f"path={path}") == ["data/a.csv", "data/b.v2.csv.gz"]


def test_a_study_finds_its_folder_from_anywhere_and_prints_as_the_same_runs(monkeypatch):
    ids = ids_of("study.yaml")
    Path("else[where]").mkdir()
    shutil.copytree("data", "else[where]/data")
    Path("else[where]/study.yaml").write_text(yaml.safe_dump(STUDY | {"path": "data/*"}))
    Path("printed.yaml").write_text(as_yaml(load_study(["study.yaml", "beta=0.1"])))
    monkeypatch.chdir("data")
    assert ids_of("../study.yaml") == ids_of("../else[where]/study.yaml") == ids and len(ids) == 18
    assert ids_of("../printed.yaml") == ids_of("../study.yaml", "beta=0.1")


def test_the_command_line_beats_a_tables_own_settings_and_may_pick_tables():
    Path("own.yaml").write_text(yaml.safe_dump(STUDY | {"per_table": {"a": {"trials": 7}}}))
    for words, trials in ((), {7, 300}), (["trials=9"], {9}):
        specs = specs_of("own.yaml", "path=data/*.csv*", *words)
        assert {spec.settings["trials"] for spec in specs} == trials
    assert paths("study.yaml", "path=data/a.csv") == ["data/a.csv"]


def test_a_test_file_is_no_task():
    own = STUDY["per_table"] | {"a": {"test_path": "data/b.v2.csv.gz", "folds": None}}
    Path("own.yaml").write_text(yaml.safe_dump(STUDY | {"per_table": own}))
    assert paths("own.yaml") == ["data/a.csv", "data/c.data"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"per_table": {"d.csv": {"header": False}}}, "'d.csv' under per_table names no table"),
        ({"per_table": {"a": {"seeds": 3}}}, "seeds cannot be set for a alone"),
        ({"per_table": {"a": {"folds": 999}}, "path": "data/*.csv*"}, "data/a.csv: folds=999"),
        ({"per_table": {"a": "class"}}, "must hold lines like"),
        ({"per_table": {}, "path": "data/*.arff"}, "holds no table"),
        ({"per_table": {}, "class_column": "x"}, r"(?s)a\.csv.*b\.v2.*c\.data.*per_table"),
    ],
)
def test_a_mistake_is_named(change, cause):
    Path("own.yaml").write_text(yaml.safe_dump(STUDY | change))
    with pytest.raises(InputError, match=cause):
        specs_of("own.yaml")


def test_a_file_that_is_left_out_is_named():
    Path("data/d.json").touch()
    with pytest.warns(UserWarning, match=r"left out: d\.json"):
        load_study(["study.yaml"])
    shutil.copy("data/a.csv", "data/twin.csv")
    with pytest.warns(UserWarning, match="data/a.csv and data/twin.csv hold the same table"):
        specs_of("study.yaml", "path=data/*.csv")


def test_baselines_find_the_tables_beside_a_study_in_another_folder():
    Path("lab").mkdir(), shutil.move("data", "lab"), shutil.move("study.yaml", "lab")
    results = launch("lab/study.yaml", "fold=0", "algorithm=ucs")
    assert len(results.held_out({"tree": DecisionTreeClassifier()})) == 6


def test_tasks_are_named_after_their_files():
    assert launch("study.yaml").held_out()["task"].unique().tolist() == ["a", "b.v2", "c"]
    patients(3).to_parquet("data/a.parquet")
    tasks = launch("study.yaml", "algorithm=ucs", "fold=0").summary()["task"]
    assert tasks.unique().tolist() == ["data/a.csv", "data/a.parquet", "b.v2", "c"]


def test_baselines_have_the_rows_that_splits_lists():
    results = launch("study.yaml")
    own = make_pipeline(SimpleImputer(strategy="constant", fill_value=9), LogisticRegression())
    estimators = {"own": own, "tree": DecisionTreeClassifier(), "plain": LogisticRegression()}
    scores = results.held_out(estimators).query("task == 'a'").set_index("algorithm")
    assert scores["test_rows"].nunique() == 1 and scores["accuracy"]["plain"] > 0.7

    frame, hits = patients(0).set_axis(range(4, 94)).dropna(subset="class"), []
    inputs = pd.get_dummies(frame[["size", "colour"]], dtype=float)
    for number, fold in results.splits().query("task == 'a'").groupby("fold"):
        assert fold["line"].tolist() == frame.index.tolist()
        lines = fold.groupby("part")["line"].agg(list)
        own.fit(inputs.loc[lines["training"]], frame["class"][lines["training"]])
        hits += list(own.predict(inputs.loc[lines["test"]]) == frame["class"][lines["test"]])
        run = results.where(algorithm="ucs", path="data/a.csv", fold=number).runs.iloc[0]
        tested, model = frame.loc[lines["test"]], results.model(run["run_id"])
        assert (model.predict(tested) == tested["class"]).mean() == run["test_performance"]
    assert scores["accuracy"]["own"] == pytest.approx(np.mean(hits))
    ranks = results.across_tasks(baselines=estimators)
    assert set(ranks["algorithm"]) == {"ucs", "xcs", *estimators}

    shutil.move("data", "moved")
    with pytest.raises(InputError, match="or its folder"):
        results.held_out(estimators)
    again = results.held_out(estimators, table="moved").query("task == 'a'")
    assert again["accuracy"].tolist() == scores["accuracy"].tolist()


def test_a_regression_with_a_test_file():
    frame = patients(0).dropna().assign(price=lambda f: f["size"] ** 3).drop(columns="class")
    frame[:50].to_csv("known.csv", index=False), frame[50:].to_csv("new.csv", index=False)
    words = "problem=table algorithm=xcsf trials=300 value_column=price keep_table=true"
    results = launch(*words.split(), "path=known.csv", "test_path=new.csv", "validation_share=0")
    parts = results.splits().groupby(["file", "part"])["line"].agg(["min", "size"])
    assert parts.values.tolist() == [[2, 50], [2, len(frame) - 50]]
    inputs = pd.get_dummies(frame.drop(columns="price"))
    answers = LinearRegression().fit(inputs[:50], frame["price"][:50]).predict(inputs[50:])
    scores = results.held_out({"ols": LinearRegression()}).set_index("algorithm")
    assert scores["r2"]["ols"] == pytest.approx(r2_score(frame["price"][50:], answers))
    usual = results.held_out(True).set_index("algorithm")
    assert usual["r2"]["linear"] == usual["linear_r2"]["xcsf"]
    for baselines, cause in [
        ({"tree": DecisionTreeClassifier()}, "give a regressor"),
        ({"xcsf": LinearRegression()}, "name of an algorithm"),
        ({"ols": LinearRegression}, "no scikit-learn estimator"),
        ([LinearRegression()], "must be True, or a dict"),
    ]:
        with pytest.raises(InputError, match=cause):
            results.held_out(baselines)
