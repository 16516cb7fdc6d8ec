import io
import re
import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import sweep
from lcscore import InputError
from lcscore.sklearn import LCSClassifier
from sweep import plots

pytestmark = pytest.mark.usefixtures("runs_in_process")

RELEASE = Path(__file__).parent / "store" / "release-0.1.1"
QUICK = ("problem=table", "trials=20000", "population_size=300", "executor.workers=1")


def flowers(rows=200):
    random = np.random.default_rng(0)
    width, colour = random.uniform(0, 2, rows).round(1), random.choice(["red", "écru"], rows)
    kind = np.where((width < 0.9) & (colour == "red"), "=setosa()", "<b>other")
    return pd.DataFrame({"petal width": width, "colour": colour, "class": kind})


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Of a table whose file is gone."""
    folder = tmp_path_factory.mktemp("models")
    flowers().to_csv(folder / "t.csv", index=False)
    words = *QUICK, "algorithm=ucs,xcs", "bins=null,4", "keep_table=true"
    results = sweep.run(*words, path=str(folder / "t.csv"), out=folder / "out", quiet=True)
    (folder / "t.csv").unlink()
    return results


@pytest.fixture
def run_id(results):
    return results.where(algorithm="ucs", bins=None).runs["run_id"].item()


def test_a_stored_model_gives_its_runs_test_score_exactly(results):
    for run in results.runs.itertuples():
        model = results.model(run.run_id)
        rows = flowers().iloc[model.examples.test]
        right = model.predict(rows[["colour", "petal width"]]) == rows["class"]
        assert right.mean() == run.test_performance


def test_predict_prints_csv_in_which_a_label_stays_text(results, run_id, cli):
    Path("new.csv").write_text("colour;note;petal width\nécru;x;0,2\nred;y;0,2\n", "cp1252")
    words = "predict", results.store.location, run_id[:8], "new.csv"
    assert "encoding" in cli(*words, status=2)
    for more in [], ["--compact"]:
        printed = cli(*words, "--encoding", "cp1252", *more)
        assert printed.splitlines() == ["prediction", "<b>other", "'=setosa()"]


def test_predict_explains_each_answer(results, run_id, cli):
    Path("new.csv").write_text("id,colour,petal width\n7,écru,0.2\n8,red,0.2\n", "utf-8")
    words = "predict", results.store.location, run_id, "new.csv", "--explain", "--keep", "id"
    whole, few = (pd.read_csv(io.StringIO(cli(*words, *more))) for more in ([], ["--max-rules=1"]))
    assert whole["rule_1"].isin(results.rules(run_id)["rule"]).all()
    assert whole["rule_1"].str.rpartition("→ ")[2].tolist() == ["<b>other", "=setosa()"]
    assert few.columns.tolist() == ["id", "prediction", "rule_1", "missing"]
    assert few["rule_1"][0] == "no rule matches → <b>other"
    assert "max_rules=0" in cli(*words, "--max-rules=0", status=2)


def test_rules_read_in_words_in_the_frame_the_terminal_and_the_report(results, run_id, cli):
    few = results.model(run_id).compacted().rules()["rule"].tolist()
    assert len(few) == 1
    bound = re.fullmatch(r"petal width ≤ (.*) and colour is red → =setosa\(\)", few[0])[1]
    training = flowers().iloc[results.model(run_id).examples.training]
    assert training["petal width"][training["class"] == "=setosa()"].max() <= float(bound) < 0.9
    assert results.rules(run_id)["rule"][0] in cli("rules", results.store.location, run_id)
    compact = cli("rules", results.store.location, run_id, "--compact")
    assert few[0] in compact
    assert "A row that no rule matches → <b>other" in compact
    assert re.search(r"\n +1 +2 +1.000 +1.000 +1.000 +chosen\n", compact)
    cli("report", results.store.location)
    assert "→ &lt;b&gt;other" in Path(results.store.location, "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"confusion": "[[1,2],[3,4]]"}, "do not give the score that it stored"),
        ({"algorithm": "my_variant"}, "my_variant gives no model: its own code"),
        ({"algorithm": "xcsf"}, "This xcsf was a plugin"),
        ({"problem": "my_problem"}, "my_problem gives no model: only its own code"),
    ],
)
def test_a_model_that_cannot_be_promised_is_refused(results, run_id, change, message):
    with pytest.raises(InputError, match=message):
        replace(results, runs=results.runs.assign(**change)).model(run_id)


def test_a_run_starts_from_a_stored_runs_rules_on_the_same_rows_only(results, run_id, cli):
    flowers().to_csv("t.csv", index=False)
    Path("rules.csv").write_text(cli("rules", results.store.location, run_id, "--csv"), "utf-8")
    assert set(pd.read_csv("rules.csv")) == set(results.rules(run_id))
    words = "run", *QUICK[::2], "trials=1", "algorithm=ucs", "path=t.csv", "initial_rules=rules.csv"
    assert "learnt from other training rows" in cli(*words, "split_seed=1", status=2)
    cli(*words, "executor.workers=1", "--out", "on")
    run = sweep.load("on").runs.iloc[0]
    assert run["test_performance"] == results.model(run_id).accuracy() > 0.9
    assert "is identical" in cli("rerun", "on", run["run_id"])


def test_a_table_run_of_0_1_1_keeps_its_rules_and_legend_and_stays_apart(cli):
    shutil.copytree(RELEASE, "old")
    printed_by_0_1_1 = {"4a95accf961fe6e7": "14.9 27.2 40.9", "d6eda300bcbb7f2c": "13.3 26.5 36.7"}
    for run_id, heights in printed_by_0_1_1.items():
        assert cli("rules", "old", run_id).splitlines()[-8:] == [
            *(f"bit {n}: height > {height}" for n, height in enumerate(heights.split(), 1)),
            *(f"bit {n}: soil is {soil}" for n, soil in enumerate(["clay", "loam", "sand"], 4)),
            "action 0: thrives is no",
            "action 1: thrives is yes",
        ]
    with pytest.raises(InputError, match=r"stored by release 0\.1\.1"):
        sweep.load("old").model(run_id)

    same = "bins=4 trials=300 population_size=40 window=100 record_every=100 target=0.9 seeds=2"
    words = "problem=table", "class_column=thrives", "executor.workers=1", *same.split()
    cli("run", *words, f"path={RELEASE}-study/plants.csv", "--out", "old")
    summary = sweep.load("old").where(problem="table").summary()
    assert summary["runs"].tolist() == [2, 2]
    assert summary["chance"].nunique() == 1
    assert len(sweep.load("old").held_out())


def test_predictions_line_up_with_the_rows_and_keep_their_signs(cli):
    pd.DataFrame({"x": np.arange(40) / 2, "y": 1, "class": ["-"] * 20 + ["+"] * 20}).to_csv("t.csv")
    (run_id,) = sweep.run(*QUICK, "algorithm=ucs", path="t.csv", out="o", quiet=True).runs["run_id"]
    Path("new.csv").write_text("site,x,y\n007,1,1\n,,\n=A1,18,1\n")
    header, *rows = cli("predict", "o", run_id, "new.csv", "--keep", "site").splitlines()
    assert (header, rows[0], len(rows), rows[2]) == ("site,prediction", "007,-", 3, "'=A1,+")
    assert "keep needs 'sit'" in cli("predict", "o", run_id, "new.csv", "--keep=sit", status=2)
    Path("new.csv").write_text("1,1\n18,1\n")
    assert "add --no-header" in cli("predict", "o", run_id, "new.csv", status=2)
    assert cli("predict", "o", run_id, "new.csv", "--no-header").split() == ["prediction", "-", "+"]


def test_the_models_of_0_3_1_give_the_predictions_that_it_gave():
    results = sweep.load(RELEASE.with_name("release-0.3.1"))
    cases = product(["clay", "loam", "sand", None], [*range(0, 56, 5), None])
    rows = pd.DataFrame(cases, columns=["soil", "height"])
    given = {
        "4289324635298a21": "nnnnnnnyyyyynyyyyyyyyyyyyynnnnnnnnnnnnnnnnnnnnyyyyyn",
        "cee128775bc52266": "nnnnnnnnnnnnnyyyyyyyyyyyyynnnnnnnnnnnnnnnnnnnynnnnnn",
    }
    for run_id, initials in given.items():
        assert "".join(label[0] for label in results.model(run_id).predict(rows)) == initials
    assert results.rules("4289324635298a21")["rule"][0] == "height ≤ 17 and soil is clay → no"


def test_a_compacted_model_has_a_rule_map():
    flowers, species = load_iris(return_X_y=True, as_frame=True)
    few = LCSClassifier(trials=3000).fit(flowers.iloc[:, 2:], species).model_.compacted()
    panels = plots.rule_map(few).axes[1:4]
    assert sum(len(axes.collections[0].get_paths()) for axes in panels) == len(few) > 1
