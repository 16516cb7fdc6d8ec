"""Folders of earlier releases. `format-1` was written by release 0.1.0: never write it again."""

import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import lcscore
import sweep
from sweep.store import StoreReader
from sweep.study import catalog
from tests.sweep.support import TABLES, assert_whole

FORMAT_1 = Path(__file__).with_name("format-1")


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "old")


def assert_keeps_format_1(folder):
    for table in TABLES:
        written = pd.read_parquet(FORMAT_1 / table)
        rows = StoreReader(folder).table(table, list(written), written["run_id"].unique().tolist())
        pd.testing.assert_frame_equal(
            *(
                f.sort_values("run_id", kind="stable", ignore_index=True)
                for f in (rows.to_pandas(), written)
            )
        )


def test_format_1_opens_whole(old, cli):
    assert_keeps_format_1(old)
    results = sweep.load(old)
    assert len(results.runs) == 4
    assert len(results.summary()) == 2
    assert len(results.failures) == 1
    assert "4 done, 1 failed, 0 remaining" in cli("status", old)
    assert "condition" in cli("rules", old, results.runs["run_id"][0])


def test_format_1_can_be_extended(old):
    assert len(sweep.run("trials=70", out=old, quiet=True).runs) == 5
    assert_keeps_format_1(old)
    assert_whole(old)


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


def test_old_runs_gain_a_later_parameter_at_its_neutral_value(old, monkeypatch):
    rewrite(old / "runs", lambda rows: rows.drop_columns("slip"))
    original = catalog.pair
    slip = replace(lcscore.parameters_of("xcs", "maze")["slip"], neutral=0.0)

    def pair(algorithm, problem):
        found = original(algorithm, problem)
        return replace(
            found,
            parameters=found.parameters | {"slip": slip}
            if found.family == "maze"
            else found.parameters,
        )

    declared = (*catalog.declarations(), slip)
    monkeypatch.setattr(catalog, "declarations", lambda: declared)
    monkeypatch.setattr(catalog, "pair", pair)
    by_problem = StoreReader(old).runs().groupby("problem")["slip"].mean()
    assert by_problem["woods1"] == 0
    assert pd.isna(by_problem["mux6"])
