"""The store's promises. Tests that take `out` run on a local folder and on S3."""

import random
import shutil
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from sweep.errors import InputError, SweepError
from sweep.store import StoreReader, StoreWriter, writer
from sweep.store.folder import LocalFolder, open_folder
from sweep.store.lock import Lease
from sweep.store.parts import Part
from tests.sweep.store.filling import assert_holds, fill, run_id, snapshot
from tests.sweep.support import TABLES, assert_same_results, assert_whole, lcs_sweep


def test_runs_come_back_whole_after_merging(out, results):
    fill(out, results[:10])
    assert len(open_folder(out).files("runs")) < 10
    assert_holds(out, results[:10])
    some = StoreReader(out).table("curves", ["trial"], [run_id(results[3]), "nonsense"])
    assert some.equals(results[3]["curves"].select(["trial"]))


def test_a_stop_between_any_two_file_operations_is_recovered(tmp_path, results, monkeypatch):
    out, states = tmp_path / "out", []

    def copying_after(operation):
        def operate(*arguments):
            operation(*arguments)
            states.append(shutil.copytree(out, tmp_path / str(len(states))))

        return operate

    with monkeypatch.context() as patch:
        patch.setattr(writer, "MERGE_WIDTH", 3)
        for name in ("write", "delete"):
            patch.setattr(LocalFolder, name, copying_after(getattr(LocalFolder, name)))
        fill(out, results[:4])
    assert len(states) > 20
    counts = []
    for state in states:
        counts.append(len(StoreReader(state).run_ids()))
        assert_holds(state, results[: counts[-1]])
        fill(state, results[:4])
        assert_same_results(state, out)
    assert counts == sorted(counts), "a committed run was lost"


def test_a_reader_is_right_while_parts_are_merged_away(out, results):
    fill(out, results[:7])
    batches = StoreReader(out).batches("curves")
    first = next(batches)
    fill(out, results[:9])
    assert len(open_folder(out).files("runs")) < 7
    found = pa.Table.from_batches([first, *batches])
    assert found.equals(pa.concat_tables(tables["curves"] for tables in results[:7]))


def test_runs_whose_files_were_moved_away_are_kept_and_taken_back(out, results):
    fill(out, results[:3])
    folder, said = open_folder(out), []
    names = list(folder.files("runs"))
    for name in names:
        folder.move(f"runs/{name}", f"bak/{name}")
    fill(out, results[3:4], said.append)
    assert len(said) == 1 and names[0] in said[0] and "set-aside" in said[0]
    assert len(folder.tree("set-aside")) == 6
    assert_holds(out, results[3:4])
    for name in names:
        folder.move(f"bak/{name}", f"runs/{name}")
    assert_holds(out, results[:4])
    fill(out, [], said.append)
    assert "Took back 3 runs" in said[1]
    assert not folder.tree("set-aside")
    assert_holds(out, results[:4])


@pytest.mark.parametrize("table", TABLES)
def test_a_table_that_returns_after_some_runs_were_redone_loses_none(tmp_path, results, table):
    out = tmp_path / "out"
    fill(out, results[:8])  # one merged part
    shutil.move(out / table, tmp_path / "bak")
    fill(out, results[6:10])
    shutil.move(tmp_path / "bak", out / table)  # as `mv` does, into the folder that is there now
    assert_holds(out, results[:10])
    fill(out, [])
    assert_holds(out, results[:10])
    assert_whole(out)
    assert len(pd.read_parquet(out / "runs")) == 10


def test_strays_and_copied_parts_do_not_spoil_a_table(tmp_path, results):
    out, other = tmp_path / "out", tmp_path / "other"
    fill(out, results[:3])
    fill(other, results[2:5])
    shutil.copytree(other, out, dirs_exist_ok=True)
    (out / "runs/notes.txt").write_text("mine")
    (out / "curves/.writing-0123456789abcdef").write_text("half")
    (out / "curves/.writing-desk").write_text("hidden")
    assert_holds(out, results[:5])
    fill(out, [])
    assert_whole(out)
    assert len(pd.read_parquet(out / "runs")) == 5
    assert [path.name for path in out.glob("curves/.*")] == [".writing-desk"]
    (out / "runs/notes.txt").write_text("mine too")
    fill(out, [])
    kept = {path.read_text() for path in out.glob("set-aside/*/runs/notes.txt")}
    assert kept == {"mine", "mine too"}


def test_a_report_replaces_only_a_report_as_we_wrote_it(tmp_path, cli):
    fill(tmp_path, [])
    page = tmp_path / "report.html"
    shutil.copy(Path(__file__).with_name("report-0.1.1.html"), page)
    cli("report", tmp_path)
    cli("report", tmp_path)
    for mine in (page.read_bytes().replace(b"<h1>", b"<h1>My "), b"<!doctype html>\n<p>Mine"):
        page.write_bytes(mine)
        assert "report.html was not written by" in cli("report", tmp_path, status=2)
        assert page.read_bytes() == mine


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("lcs-sweep.json", '{"format": 2}', "results format 2"),
        ("lcs-sweep.json", "", "is damaged"),
        ("lcs-sweep.json", '{"mine": 1}', "is damaged"),
        *(
            (name + inside, "mine", "no results folder")
            for name in (*TABLES, "failures", "manifests", "inputs", "set-aside")
            for inside in ("", "/mine.csv", "/monday/events.log")
        ),
    ],
)
def test_a_folder_that_is_not_ours_is_refused_untouched(tmp_path, name, content, said):
    LocalFolder(str(tmp_path)).write(name, content.encode())
    before = snapshot(tmp_path)
    for attempt in (lambda: fill(tmp_path, []), lambda: StoreReader(tmp_path)):
        with pytest.raises(InputError, match=said):
            attempt()
    assert snapshot(tmp_path) == before


def test_a_second_writer_is_refused_until_the_first_is_gone(out):
    with StoreWriter(out, print):
        assert StoreReader(out).is_being_written()
        with pytest.raises(InputError, match="another sweep"):
            fill(out, [])
    assert not StoreReader(out).is_being_written()
    fill(out, [])


def test_a_stale_lease_is_taken_over_and_its_holder_stopped(s3, results, monkeypatch):
    monkeypatch.setattr(Lease, "EXPIRY_SECONDS", 2)
    monkeypatch.setattr(Lease, "_keep_renewing", lambda self: None)  # as if it slept
    with pytest.raises(SweepError, match="another took over"), StoreWriter(s3, print) as sleeper:
        fill(s3, results[:1])
        sleeper.add(results[0])
    assert_holds(s3, results[:1])


def test_contenders_for_a_lease_never_hold_it_together(s3):
    start, holders = threading.Barrier(4), []

    def contend():
        lease = Lease(open_folder(s3))
        start.wait()
        try:
            lease.acquire(print)
            holders.append(lease)
        except InputError:
            pass

    threads = [threading.Thread(target=contend) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(holders) == 1
    holders[0].release()


def test_a_sweep_on_s3_equals_one_on_disk(s3, undisturbed, cli):
    grid, expected = undisturbed
    lcs_sweep("run", *grid, "--out", s3).finish()
    assert "100 already there" in cli("run", *grid, "--out", s3)
    assert "100 done, 0 failed, 0 remaining" in cli("status", s3)
    for table in ("curves", "populations"):
        found, wanted = (StoreReader(at).table(table).sort_by("run_id") for at in (s3, expected))
        assert found.equals(wanted)


@pytest.mark.parametrize("commit_bytes", [30_000, 700_000, 6_000_000])
def test_few_files_and_few_rewrites_for_a_long_sweep(commit_bytes):
    draw, parts, stored, rewritten = random.Random(0), [], 0, 0
    for _ in range(800):
        size = int(commit_bytes * draw.uniform(0.5, 1.5))
        stored += size
        while size:
            parts.append(Part(None, "", np.empty(0), size, {}, {}))
            sources = writer.parts_to_merge(parts)
            parts = [part for part in parts if part not in sources]
            size = sum(part.size for part in sources)
            rewritten += size
    assert len(parts) <= stored / writer.FULL_PART_BYTES + 4 * writer.MERGE_WIDTH
    assert rewritten <= 4 * stored
