"""A second reader, which shares no code with Arrow, finds the same values in every table."""

import shutil

import fastparquet
import pandas as pd
import pyarrow.parquet as pq
import pytest

import sweep
from sweep.store import StoreWriter
from tests.plugins.test_features import GRID, IDEAS
from tests.sweep.store.filling import add_as_large, fill
from tests.sweep.store.test_formats import FORMAT_1, RELEASE, RELEASE_3, assert_keeps
from tests.sweep.support import TABLES, Trouble, lcs_sweep

pytestmark = pytest.mark.usefixtures("runs_in_process")


def values(column):
    """The readers differ in their types for a column with nulls, and in their mark for a null."""
    return [None if pd.isna(value) else value for value in column]


def assert_readers_agree(path):
    expected, found = pq.read_table(path), fastparquet.ParquetFile(str(path)).to_pandas()
    assert len(expected) and list(found) == expected.column_names
    for name in found:
        assert values(found[name]) == values(expected[name].to_pylist()), name


def test_all_four_tables_with_a_plugins_columns(tmp_path):
    out, trouble = tmp_path / "out", Trouble(tmp_path, "raise")
    sweep.run("algorithm=xcs,zcs,q_learning", "trials=50", f"seed={2**53 - 1}", out=out, quiet=True)
    lcs_sweep("run", f"plugins={IDEAS}", *GRID, "--out", out).finish()
    trouble.launch("--out", out).finish(1)
    assert "steps_tallied" in pq.read_table(out / "curves").column_names
    for table in *TABLES, "failures":
        assert_readers_agree(out / table)


def test_merged_parts_and_a_workers_own_files(tmp_path, results):
    fill(tmp_path, results[:10])
    with StoreWriter(tmp_path, print) as store:
        add_as_large(store, results[10:])
    assert len(list((tmp_path / "runs").iterdir())) < 10
    for table in TABLES:
        assert_readers_agree(tmp_path / table)


@pytest.mark.parametrize("original", [FORMAT_1, RELEASE, RELEASE_3], ids=lambda path: path.name)
def test_an_older_folder_once_it_has_taken_new_runs(tmp_path, original):
    out = shutil.copytree(original, tmp_path / "old")
    sweep.run("trials=70", out=out, quiet=True)
    assert_keeps(out, original)
    for table in TABLES:
        assert_readers_agree(out / table)
