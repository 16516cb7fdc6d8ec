"""A table's way through a sweep: from the command or a data frame to the report."""

import html
import re
import shlex

import numpy as np
import pandas as pd
import pytest
import yaml

import sweep
from lcscore.problems.table import TableProblem
from sweep.analysis.caveats import caveats
from sweep.errors import InputError
from sweep.progress import SearchDisplay
from sweep.report.page import render_report
from sweep.report.rerun import rerun_command
from sweep.search.session import open_search
from sweep.study.compose import load_study
from tests.sweep.support import ids_of, lcs_sweep, plan_of, specs_of

TABLE = ("problem=table", "algorithm=ucs", "trials=300", "executor.workers=1")


def plants(rows=90):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((rows, 3)).round(3), columns=["width", "b", "c"])
    return frame.assign(**{"class": np.where(frame["width"] > 0.3, "wide", "<thin>")})


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plants().to_csv("plants.csv", index=False)
    return (*TABLE, "path=plants.csv")


def test_folds_make_a_run_each_and_no_more_cells(table):
    specs = specs_of(*table, "folds=2,3", "seeds=2")
    found = sorted((s.settings["folds"], s.settings["fold"]) for s in specs)
    assert found == sorted([(2, 0), (2, 1), (3, 0), (3, 1), (3, 2)] * 2)
    assert plan_of(*table, "folds=2,3", "mu=0.1,0.2")[0].blocks[0].distinct_cells == 4
    assert ids_of(*table, "folds=3", "fold=1") < ids_of(*table, "folds=3")


def test_column_names_are_one_list_however_they_are_given(table, tmp_path):
    (tmp_path / "study.yaml").write_text("ignore_columns: [c, b]")
    typed = ids_of(*table, "seeds=1", "ignore_columns=b, c")
    assert len(typed) == 1
    assert typed == ids_of(*table, "seeds=1", ignore_columns=["c", "b"])
    assert typed == ids_of("study.yaml", *table, "seeds=1")
    assert ids_of(*table, ignore_columns=[]) == ids_of(*table)


def test_a_table_that_is_saved_in_another_way_has_the_same_runs(table):
    with open("other.csv", "w") as file:
        file.write("Plants,2024\n" + plants().to_csv(index=False))
    other = "path=other.csv", "skip_rows=1", "missing=?,-999", "numeric_columns=b"
    assert ids_of(*TABLE, *other) == ids_of(*table)
    sweep.run(*table, "seed=0", out="o", quiet=True)
    assert sweep.run(*TABLE, *other, "seed=1", out="o", quiet=True).summary()["runs"].item() == 2


@pytest.mark.parametrize(
    ("typed", "markers"), [("-999", "-999"), ("NA,null", "NA,null"), ("[]", ""), ("null", None)]
)
def test_missing_takes_markers_as_they_are_typed(table, typed, markers):
    assert specs_of(*table, f"missing={typed}")[0].settings["missing"] == markers


def test_only_copies_are_grouped_and_only_uneven_classes_oversampled(table):
    former = "group_copies=false", "oversampling=0"
    even = plants().assign(**{"class": plants()["b"] > 0.5})
    assert ids_of(*TABLE, path=even) == ids_of(*TABLE, *former, path=even)
    for frame in (
        pd.concat([even, even[:5]]),
        plants().assign(**{"class": plants()["b"] > 0.95}),
    ):
        assert not ids_of(*TABLE, path=frame) & ids_of(*TABLE, *former, path=frame)


def test_data_frames_give_the_runs_of_their_files(table):
    plants(20).to_csv("test.csv", index=False)
    assert ids_of(*TABLE, path=plants()) == ids_of(*table)
    assert ids_of(*TABLE, path=plants(), test_path=plants(20)) == ids_of(
        *table, "test_path=test.csv"
    )
    assert specs_of(*table, "test_path=./test.csv")[0].settings["test_path"] == "./test.csv"
    assert len(ids_of(*TABLE, path=[plants(), plants(50)], seeds=1)) == 2


def test_a_frame_is_swept_and_reported_but_never_quoted(tmp_path):
    results = sweep.run(*TABLE, path=plants(), seeds=1, out=tmp_path, quiet=True)
    assert results.runs["path"].tolist() == ["<data frame>"]
    assert "path='<data frame>'" in results.store.manifests()[0]["command"]
    assert results.held_out()["test_rows"].tolist() == [18]


def test_the_best_study_of_a_frame_asks_for_it_again(tmp_path):
    search = {"mu": "interval(0.1,0.5)", "budget": 4500, "seeds": 2, "ablation": False}
    found = sweep.tune(*TABLE, path=plants(), **search, out=tmp_path, quiet=True).tuning()
    best = yaml.safe_load((tmp_path / "best.yaml").read_text())
    assert best["grid"]["path"] == "<data frame>"
    assert "Give the data frame again" in best["description"]
    again = ids_of(tmp_path / "best.yaml", path=plants())
    assert again == ids_of(*TABLE, path=plants(), seeds=2, **found.best)


def test_launch_closing_table_and_report_say_what_was_read_and_held_out(table, cli):
    words = ("run", *table, "ignore_columns=c", "folds=3", "mu=0.1,0.2", "seeds=2", "--out", "o")
    read = "rows: 90", "class column: class", "<thin> ", "left out column 'c'"
    dry, output, results = cli(*words, "--dry-run"), cli(*words), sweep.load("o")
    page = render_report(results)
    for text in dry, output, html.unescape(page):
        assert all(line in text for line in read)
    (score,) = results.held_out().itertuples()
    assert score.majority == plants()["class"].value_counts().max() / 90
    assert re.search(rf"ucs +90 +{score.accuracy:.3f} .* {score.majority:.3f}", output)
    assert score.best_column == "width" and score.best_column_accuracy > 0.9
    assert re.search(rf"{score.majority:.3f} +{score.best_column_accuracy:.3f}", output)
    assert f"the column width alone scores {score.best_column_accuracy:.3f}" in page
    assert f"ucs: accuracy {score.accuracy:.3f}" in page
    assert "Each fold chose its own cell, on its validation rows alone" in page
    assert "as &lt;thin&gt;" in page
    assert results.summary()["runs"].tolist() == [6, 6]
    assert results.confusion()["rows"].sum() == pytest.approx(90)
    again = shlex.split(rerun_command(results, results.where(mu=0.1).runs, ["mu"]))[2:-3]
    assert ids_of(*again, "seeds=2") == ids_of(*table, *words[-6:-4], "mu=0.1", "seeds=2")


def test_each_table_has_its_own_fitted_defaults_and_the_reader_is_told(table, monkeypatch):
    def fitted(cls, learner, settings, inputs):
        return {"population_size": len(inputs["path"]) // 10 + settings["fold"]}

    monkeypatch.setattr(TableProblem, "fitted_defaults", classmethod(fitted))
    plants(50).to_csv("few.csv", index=False)
    plan, runs = plan_of(*TABLE, "path=plants.csv,few.csv", "folds=2", "seeds=1")
    frame = pd.DataFrame(spec.settings | spec.identity for spec in plan.specs(runs))
    sizes = frame.groupby("path")["population_size"].unique().map(np.ndarray.item)
    told = {account.files: account.lines[-1] for account in plan.read}
    assert told == {
        path: f"defaults fitted for ucs: population_size={n}" for path, n in sizes.items()
    }
    assert f"{sizes['few.csv']} (few.csv) or" in caveats(frame)[0]


def test_a_search_does_not_choose_by_other_folds_test_rows(table):
    study = load_study([*table, "folds=3", "mu=interval(0.1,0.5)"], search="tune")
    with (
        pytest.raises(InputError, match="other folds' test rows"),
        open_search("tune", study, "o", "", SearchDisplay()),
    ):
        pass


def test_any_text_is_printed_in_an_ascii_locale(tmp_path):
    (tmp_path / "study.yaml").write_text("description: café ≤", encoding="utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = lcs_sweep("run", tmp_path / "study.yaml", "--cfg", "job", env=ascii_only).finish()
    assert "description: café ≤" in printed
    assert "PYTHONUTF8=1" in lcs_sweep("run", "path=café.csv", env=ascii_only).finish(status=2)
