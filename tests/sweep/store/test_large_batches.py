"""A large batch is stored as its worker encoded it. Small ones are pooled, and then merged."""

import pandas as pd
import pyarrow as pa
import pytest

from sweep.errors import SweepError
from sweep.execute.backlog import MAX_BATCH_BYTES
from sweep.execute.protocol import Batch, Setup
from sweep.execute.worker import Worker
from sweep.store import StoreReader, StoreWriter, parts, writer
from sweep.store.folder import LocalFolder, open_folder
from sweep.store.parquet import encode
from tests.sweep.store.filling import add_as_large, assert_holds, fill, run_id
from tests.sweep.support import (
    PATIENCE,
    assert_same_results,
    assert_whole,
    lcs_sweep,
    plan_of,
    results_of,
)

EVERY_BATCH_IS_LARGE = """
import sys
if "execute.local" in sys.orig_argv[2]:
    from sweep.execute import rows
    rows.BYTES_WORTH_ENCODING = rows.FULL_PART_BYTES = 0
"""


def test_a_worker_encodes_a_batch_only_if_it_fills_a_part():
    plan, runs = plan_of("trials=2000", "record_every=10", "seeds=2000")
    worker = Worker(Setup(plan, None, {}), print)
    small, full = (worker.execute(Batch(r, PATIENCE, MAX_BATCH_BYTES)) for r in (runs[:50], runs))
    assert not small.files
    assert list(full.tables) == ["runs"]
    assert sum(map(len, full.files.values())) >= parts.FULL_PART_BYTES


def test_a_workers_files_are_stored_byte_for_byte_among_pooled_runs(out, results):
    with StoreWriter(out, print) as store:
        store.add(results[0])
        files = add_as_large(store, results[1:5])
        assert_holds(out, results[1:5])
        store.add(results[5])
    assert_holds(out, results[:6])
    folder = open_folder(out)
    assert len(folder.files("runs")) == 2
    for table in "curves", "populations":
        assert folder.read(min(folder.tree(table))) == files[table]


def test_a_sweep_of_large_batches_gives_the_same_tables(undisturbed, tmp_path):
    (grid, expected), out = undisturbed, tmp_path / "out"
    (tmp_path / "sitecustomize.py").write_text(EVERY_BATCH_IS_LARGE)
    lcs_sweep("run", *grid, "--out", out, env={"PYTHONPATH": tmp_path}).finish()
    assert_same_results(out, expected)


def test_a_large_batch_without_curves_still_has_all_three_files(tmp_path):
    results = results_of("trials=100", "save_curves=false")
    with StoreWriter(tmp_path, print) as store:
        assert list(add_as_large(store, results)) == ["populations"]
    assert len(StoreReader(tmp_path).run_ids()) == 1
    assert pd.read_parquet(tmp_path / "curves").empty


def test_a_large_batch_gains_a_column_that_only_the_folder_has(tmp_path, results):
    fill(tmp_path, results[:1])
    (path,) = (tmp_path / "curves").iterdir()
    wider = results[0]["curves"].append_column("gone", results[0]["curves"]["trial"])
    path.write_bytes(encode([wider], wider.schema))
    with StoreWriter(tmp_path, print) as store:
        add_as_large(store, results[1:2])
    for file in (tmp_path / "curves").iterdir():
        curves = pd.read_parquet(file)
        assert list(curves["gone"].notna()) == list(curves["run_id"] == run_id(results[0]))
    assert len(StoreReader(tmp_path).run_ids()) == 2
    assert_whole(tmp_path)


def test_a_workers_checksums_guard_the_stored_pages(tmp_path, results, monkeypatch):
    monkeypatch.setattr(parts, "FULL_PART_BYTES", 0)
    with StoreWriter(tmp_path, print) as store:
        file = add_as_large(store, results[:3])["populations"]
    (path,) = (tmp_path / "populations").iterdir()
    path.write_bytes(file[:40] + b"?" + file[41:])
    with pytest.raises(SweepError, match=f"{path.name} is damaged"):
        StoreReader(tmp_path).table("populations")


@pytest.mark.parametrize("table", ["runs", "curves", "populations"])
def test_parts_are_kept_if_their_merge_does_not_read_back(tmp_path, results, monkeypatch, table):
    def spoiling(folder, name, data, write=LocalFolder.write):
        write(folder, name, data[:40] + b"?" + data[41:] if name.startswith(table) else data)

    fill(tmp_path, results[:3])
    with monkeypatch.context() as patch:
        patch.setattr(writer, "MERGE_WIDTH", 3)
        patch.setattr(LocalFolder, "write", spoiling)
        with pytest.raises(SweepError, match="is damaged"), StoreWriter(tmp_path, print) as store:
            store.keep_up()
    fill(tmp_path, [])
    assert_holds(tmp_path, results[:3])
    assert_whole(tmp_path)


def test_a_list_column_survives_both_ways_in_and_a_merge(tmp_path, results, monkeypatch):
    def with_weights(rules):
        pairs = [[number, 0.5] for number in range(len(rules))]
        return rules.append_column("traces", pa.array(pairs, pa.list_(pa.float64())))

    runs = [tables | {"populations": with_weights(tables["populations"])} for tables in results[:2]]
    monkeypatch.setattr(writer, "MERGE_WIDTH", 2)
    with StoreWriter(tmp_path, print, {"populations": runs[0]["populations"].schema}) as store:
        add_as_large(store, runs[:1])
        store.add(runs[1])
        store.commit()
        store.keep_up()
    assert len(list((tmp_path / "runs").iterdir())) == 1
    assert_holds(tmp_path, runs)
