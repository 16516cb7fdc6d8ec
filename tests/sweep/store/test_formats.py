"""Folders of earlier releases: never write them again.

`format-1` is by 0.1.0. `release-0.1.1` is by 0.1.1, from the files in `release-0.1.1-study`, which
lay in /home/user/study. `report-0.1.1.html` is its report of an empty folder. `release-0.3.1` is
by 0.3.1: the study in `release-0.3.1-study`, and then the search that `BISECTION` gives.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
import yaml

import lcscore
import sweep
from sweep.report.finding import finding
from sweep.report.task import Task
from sweep.store import StoreReader, legacy
from tests.sweep.support import TABLES, assert_whole

pytestmark = pytest.mark.usefixtures("runs_in_process")

FORMAT_1 = Path(__file__).with_name("format-1")
RELEASE = Path(__file__).with_name("release-0.1.1")
STUDY = Path(__file__).with_name("release-0.1.1-study") / "study.yaml"
RELEASE_3 = Path(__file__).with_name("release-0.3.1")
STUDY_3 = Path(__file__).with_name("release-0.3.1-study") / "study.yaml"
BISECTION = ("problem=mux3", "population_size=interval(10,100)", "success=0.5", "trials=1000")
BISECTION += ("record_every=500", "max_runs=24", "save_population=false")


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "old")


def assert_keeps(folder, original):
    for table in TABLES:
        written = pd.read_parquet(original / table)
        rows = StoreReader(folder).table(table, list(written), written["run_id"].unique().tolist())
        pd.testing.assert_frame_equal(
            *(
                f.sort_values("run_id", kind="stable", ignore_index=True)
                for f in (rows.to_pandas(), written)
            )
        )


def test_format_1_opens_whole(old, cli):
    assert_keeps(old, FORMAT_1)
    results = sweep.load(old)
    assert len(results.runs) == 4
    assert len(results.summary()) == 2
    assert len(results.failures) == 1
    assert "4 done, 1 failed, 0 remaining" in cli("status", old)
    assert "condition" in cli("rules", old, results.runs["run_id"][0])


def test_format_1_can_be_extended(old):
    assert len(sweep.run("trials=70", out=old, quiet=True).runs) == 5
    assert_keeps(old, FORMAT_1)
    assert_whole(old)


def test_a_folder_of_0_1_1_opens_whole(tmp_path, cli):
    old = shutil.copytree(RELEASE, tmp_path / "old")
    assert_keeps(old, RELEASE)
    runs = sweep.load(old).runs
    assert len(runs) == 24
    assert "24 done, 0 failed, 0 remaining" in cli("status", old)
    assert "soil" in cli("rules", old, runs.query("problem == 'table'")["run_id"].iloc[0])
    for run_id in runs.query("seed == 0 and problem not in ('table', 'gymnasium')")["run_id"]:
        assert "is identical" in cli("rerun", old, run_id)


def upgraded_study(tmp_path):
    """The changelog's step: spell out the values that the bucket brigades had as defaults."""
    goldberg = {"mu": 0.02, "nu": 1, "p_wildcard": 0.5, "generation_gap": 0.2, "c_bid": 0.1}
    goldberg |= {"bidding": "specificity", "bid_noise": 0.075, "bid_tax": 0.01}
    published = {"cover_actions": False, "niche_ga": False, "replace_idle": False, "settling": 0}
    goldberg |= published | {"initial_strength": 10, "winner_tax": 0}
    wilson = dict(beta=0.2, theta=4, mu=0.002, nu=0.5, p_wildcard=0.33, match_tax=0.1, gamma=0.71)
    wilson |= {"initial_strength": 20, "cover_threshold": 0.5}
    former = {
        "bucket_brigade": goldberg | {"theta": 5000, "life_tax": 0},
        "holland": goldberg | {"theta": 500, "life_tax": 0.001, "list_size": 8},
        "zcs": wilson | published | {"share_by_strength": False, "q_bucket": False},
    }
    path = shutil.copytree(STUDY.parent, tmp_path / "study") / STUDY.name
    study = yaml.safe_load(path.read_text())
    study["grid"] = [
        entry | {"algorithm": name} | former.get(name, {})
        for entry in study["grid"]
        for name in np.atleast_1d(entry.get("algorithm", "xcs")).tolist()
    ]
    path.write_text(yaml.safe_dump(study))
    return path


def test_a_folder_of_0_1_1_gains_a_seed_and_redoes_no_run(tmp_path):
    old = shutil.copytree(RELEASE, tmp_path / "old")
    runs = sweep.run(upgraded_study(tmp_path), "seeds=3", out=old, quiet=True).runs
    added = runs[~runs["run_id"].isin(pd.read_parquet(RELEASE / "runs")["run_id"])]
    assert set(added.query("problem not in ('table', 'gymnasium')")["seed"]) == {2}
    assert set(added["problem"]) == set(runs["problem"])
    assert set(added["algorithm"]) == set(runs["algorithm"])
    assert_keeps(old, RELEASE)  # with cpu_seconds, which a run that was redone would change

    # Tables are now split in another way, so their runs are new ones, which stay apart.
    tables = sweep.load(old).where(problem="table")
    assert set(tables.summary()["seeds"]) == {2, 3}
    assert tables.summary()["task"].nunique() == 2
    assert set(tables.held_out()["seeds"]) == {3}
    old_task, new_task = (
        finding(Task("", tables.where(f"split_seed {test} split_seed")))["Held out"]
        for test in ("!=", "==")
    )
    assert "each seed split the rows anew" in old_task and "interval" not in old_task
    assert "95% interval" in new_task


def test_a_folder_of_0_3_1_opens_whole(tmp_path, cli):
    old = shutil.copytree(RELEASE_3, tmp_path / "old")
    assert_keeps(old, RELEASE_3)
    results = sweep.load(old)
    assert len(results.runs) == 36 and len(results.summary()) == 4
    assert list(results.thresholds()["threshold"].round()) == [48]
    assert list(results.where(problem="table").held_out()["accuracy"]) == [1]
    cli("report", old)
    for run_id in results.runs.query("problem != 'gymnasium'").groupby("algorithm").head(1).run_id:
        assert "is identical" in cli("rerun", old, run_id, "--allow-code")


def test_a_folder_of_0_3_1_gives_baselines_on_its_table():
    scores = sweep.load(RELEASE_3).held_out(baselines=True).set_index("algorithm")
    assert scores["test_rows"].nunique() == 1 and scores["accuracy"]["tree"] > 0.5


def test_a_folder_of_0_3_1_redoes_only_its_gymnasium_runs(tmp_path):
    old = shutil.copytree(RELEASE_3, tmp_path / "old")
    sweep.bisect(*BISECTION, out=old, quiet=True)
    # The table's runs get their former defaults, as the changelog lists them.
    former = "nu: 0.8, beta: 0.1, tournament_size: 0.4, mutation_switch: 0.7, mutation_step: 0.1"
    former += ", fitness_sharing: false, accuracy_power: 10, oversampling: 0"
    for folder in STUDY_3.parent, STUDY_3.parents[1] / "release-0.1.1-study":
        shutil.copytree(folder, tmp_path / folder.name)
    study = tmp_path / STUDY_3.parent.name / STUDY_3.name
    study.write_text(STUDY_3.read_text().replace("algorithm: ucs", f"algorithm: ucs, {former}"))
    results = sweep.run(study, out=old, quiet=True)
    added = results.runs[
        ~results.runs["run_id"].isin(pd.read_parquet(RELEASE_3 / "runs")["run_id"])
    ]
    assert list(added["problem"]) == ["gymnasium"] * 2
    assert list(results.summary()["runs"]) == [2] * 5
    assert_keeps(old, RELEASE_3)


def rewrite(folder, change):
    for path in folder.iterdir():
        pq.write_table(change(pq.ParquetFile(path).read()), path)


def test_a_folder_from_before_a_learner_gains_its_columns(old):
    rewrite(old / "runs", lambda t: t.drop_columns("c_bid").append_column("gone", t["seed"]))
    rewrite(old / "populations", lambda rows: rows.drop_columns("strength"))
    sweep.run("algorithm=bucket_brigade", "trials=70", out=old, quiet=True)
    runs = pd.read_parquet(old / "runs")
    assert list(runs["c_bid"].notna()) == list(runs["algorithm"] == "bucket_brigade")
    assert runs["gone"].count() == 4
    assert pd.read_parquet(old / "populations")["strength"].count() > 0


@pytest.fixture
def slip_is_later(monkeypatch):
    """As if a release had added `slip` to mazes, with 0 as its neutral value."""
    maze = lcscore.FAMILIES["maze"]
    declared = [replace(p, neutral=0.0) if p.name == "slip" else p for p in maze.parameters]
    monkeypatch.setattr(maze, "parameters", tuple(declared))
    monkeypatch.setattr(legacy, "_later_parameters", legacy._later_parameters.__wrapped__)


def nulled(rows, name):
    return rows.set_column(
        rows.column_names.index(name), name, pa.nulls(len(rows), rows[name].type)
    )


@pytest.mark.parametrize("without", [pa.Table.drop_columns, nulled])
def test_old_runs_gain_a_later_parameter_at_its_neutral_value(old, slip_is_later, without):
    rewrite(old / "runs", lambda rows: without(rows, "slip"))
    by_problem = StoreReader(old).runs().groupby("problem")["slip"].mean()
    assert by_problem["woods1"] == 0
    assert pd.isna(by_problem["mux6"])


@pytest.mark.parametrize("original", [FORMAT_1, RELEASE, RELEASE_3])
def test_old_runs_have_the_final_specificity_that_their_curves_or_rules_tell(original):
    """The tests above rerun some, which checks the values."""
    assert sweep.load(original).runs["final_specificity"].between(0, 1).all()


@pytest.mark.parametrize("without", [pa.Table.drop_columns, nulled])
def test_a_recovered_specificity_is_exact_or_missing_and_a_launch_keeps_it(tmp_path, without):
    words = ("problem=mux6,rmux6", "save_curves=true,false", "save_population=true,false")
    words += ("trials=1030", "stop_at_convergence=true", "target=0.6", "window=100")
    true = sweep.run(*words, out=tmp_path, quiet=True).runs.set_index("run_id")
    rewrite(tmp_path / "runs", lambda rows: without(rows, "final_specificity"))
    known = true["save_curves"] | (true["save_population"] & (true["problem"] == "mux6"))
    for results in sweep.load(tmp_path), sweep.run(*words, out=tmp_path, quiet=True):
        found = results.runs.set_index("run_id")["final_specificity"]
        pd.testing.assert_series_equal(
            found, true["final_specificity"].where(known), check_exact=True
        )


@pytest.mark.parametrize("algorithm", ["xcs", "of_a_plugin"])
def test_runs_that_an_older_release_adds_join_their_cell(tmp_path, algorithm):
    sweep.run("trials=50", "seeds=4", "executor.workers=1", out=tmp_path, quiet=True)

    def half_by_an_older_release(rows):
        rows = rows.set_column(1, "algorithm", pa.array([algorithm] * len(rows)))
        is_older = pc.greater(rows["seed"], 1)
        older = nulled(nulled(rows.filter(is_older), "update_order"), "offspring_fitness")
        return pa.concat_tables([rows.filter(pc.invert(is_older)), older])

    rewrite(tmp_path / "runs", half_by_an_older_release)
    results = sweep.load(tmp_path)
    assert results.summary()[["cell", "runs"]].to_numpy().tolist() == [[algorithm, 4]]
    assert len(results.where(update_order="error_first").runs) == 4
