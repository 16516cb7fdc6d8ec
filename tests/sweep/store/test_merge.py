"""Job arrays: several folders as they lie, and merged."""

import json
import re
import shutil
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

import sweep
from sweep.errors import InputError
from sweep.store import StoreReader, merge, parts, writer
from sweep.store.folder import LocalFolder
from tests.sweep.store.filling import assert_holds, fill, snapshot
from tests.sweep.store.test_formats import FORMAT_1, RELEASE, RELEASE_3, assert_keeps
from tests.sweep.support import (
    ROOT,
    Trouble,
    assert_same_results,
    assert_whole,
    lcs_sweep,
    stored,
)

pytestmark = pytest.mark.usefixtures("runs_in_process")

GRID = "beta=0.1,0.2", "seeds=8", "trials=1500"


class Killed(BaseException):
    pass


@pytest.fixture(scope="module")
def array(tmp_path_factory):
    """The four shards of a study, and the whole. Do not change them."""
    folder = tmp_path_factory.mktemp("array")
    sweep.run(*GRID, out=folder / "whole", quiet=True)
    for number in range(1, 5):
        sweep.run(*GRID, shard=f"{number}/4", out=folder / str(number), quiet=True)
    return [folder / name for name in "1234"], folder / "whole"


def test_the_merge_of_the_shards_is_the_whole_sweep(array, cli):
    tasks, whole = array
    before = snapshot(whole.parent)
    assert "16 done, 0 failed, 0 remaining" in cli("merge", *tasks, "--out", "all")
    assert_same_results("all", whole)
    merged = snapshot("all")
    assert "Copied 0 new runs" in cli("merge", *tasks, "all", "--out", "all")
    assert (snapshot("all"), snapshot(whole.parent)) == (merged, before)
    assert "16 already there, 0 to do" in cli("run", *GRID, "--out", "all")


def test_folders_are_read_as_they_lie_and_a_run_counts_once(array, cli):
    tasks, whole = array
    copies = [shutil.copytree(task, task.name) for task in tasks]
    several, one = sweep.load([*copies, tasks[0], whole]), sweep.load(whole)
    timings = ["cpu_seconds", "total_cpu_seconds"]
    pd.testing.assert_frame_equal(*(r.runs.drop(columns=timings) for r in (several, one)))
    pd.testing.assert_frame_equal(several.learning_curves(), one.learning_curves())
    assert "1/report.html" in cli("report", *copies[:3])
    page = Path("1/report.html").read_text()
    assert "12 runs" in page and "these are missing, with 4 runs: 4." in page


def test_status_names_the_shards_that_are_missing_of_each_array(array, cli):
    (first, _, third, _), _ = array
    Path("killed").mkdir(), Path("killed/.lock").touch()
    Path("empty").mkdir(), Path("slurm-1.out").touch()
    assert "slurm-1.out holds no results" in cli(
        "merge", first, third, *Path().iterdir(), "--out", "some"
    )
    for folders in (first, third, "killed"), ("some",):
        status = cli("status", *folders)
        assert "stopped\n8 done, 0 failed, 8 remaining, of 16" in status
        assert "1,3 finished; 2,4 missing" in status and "--array=2,4" in status
        assert re.search(r"mux6: 2 cells\nrank +beta", status)
    assert "finished\n4 done" in cli("status", first)
    cli("run", *GRID[:1], "seeds=12", *GRID[2:], "--shard", "2/4")
    status = cli("status", "some", "results/default-shards/2")
    assert "2 finished; 1,3-4 missing" in status and "1,3 finished; 2,4 missing" in status


def test_a_study_that_grows_replaces_its_array(array, cli):
    tasks = [shutil.copytree(task, task.name) for task in array[0]]
    cli("merge", *tasks, "--out", "all")
    cli("run", *GRID[:1], "seeds=12", *GRID[2:], "--shard", "2/4", "--out", "2")
    for status in cli("status", *tasks), cli("merge", *tasks, "--out", "all"):
        assert "6 done, 0 failed, 18 remaining, of 24" in status
        assert re.findall("Shards.*: (.*)", status) == ["2 finished; 1,3-4 missing."]
    cli("run", *GRID[:1], "seeds=12", *GRID[2:], "--out", "all")
    assert "Shards" not in cli("status", "all")


def test_a_shard_without_runs_is_finished(cli):
    for number in "12":
        cli("run", "trials=10", "--shard", f"{number}/2", "--out", number)
    assert "finished\n1 done, 0 failed, 0 remaining" in cli("merge", "1", "2", "--out", "all")


@pytest.mark.parametrize("full", [1, parts.FULL_PART_BYTES])
def test_overlapping_folders_merge_to_and_from_any_place(out, results, cli, monkeypatch, full):
    monkeypatch.setattr(merge, "FULL_PART_BYTES", full)
    monkeypatch.setattr(writer, "MERGE_WIDTH", 3)
    fill("a", results[:9]), fill("b", results[4:14]), fill(out, results[12:16])
    cli("merge", "a", "b", "--out", out)
    cli("merge", out, "a", "--out", "back")
    assert_holds(out, results[:16]), assert_holds("back", results[:16])
    assert_whole("back")


def test_a_merge_that_is_killed_at_any_write_goes_on(array, cli, monkeypatch):
    (first, second, *_), _ = array
    cli("merge", first, second, "--out", "calm")
    monkeypatch.setattr(merge, "FULL_PART_BYTES", 1)
    for fatal in count():
        writes, write, out = count(), LocalFolder.write, f"out-{fatal}"

        def until_killed(*arguments, writes=writes, write=write, fatal=fatal):
            if next(writes) >= fatal:
                raise Killed
            write(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(LocalFolder, "write", until_killed)
            patch.setattr(LocalFolder, "delete", lambda *_: None)  # the dead tidy nothing
            try:
                cli("merge", first, second, "--out", out)
                break
            except Killed:
                assert stored(out) in (0, 4, 8)
        assert "8 done, 0 failed, 8 remaining" in cli("merge", first, second, out, "--out", out)
        assert_same_results(out, "calm")
    assert fatal > 12


def test_old_folders_merge_with_their_failures_inputs_plugins_and_searches(cli):
    olds = [shutil.copytree(old, old.name) for old in (FORMAT_1, RELEASE, RELEASE_3)]
    cli("merge", *olds, "--out", "all")
    apart, merged = sweep.load(olds), sweep.load("all")
    pd.testing.assert_frame_equal(merged.runs, apart.runs)
    pd.testing.assert_frame_equal(merged.thresholds(), sweep.load(RELEASE_3).thresholds())
    assert len(pd.read_parquet("all/runs")) == len(merged.runs)
    assert len(merged.failures) == len(apart.failures) == 1
    for old in olds:
        assert_keeps("all", Path(old))
        shutil.rmtree(old)
    kinds = merged.where(run_id=list(pd.read_parquet(RELEASE_3 / "runs")["run_id"])).runs
    for run_id in kinds.query("problem != 'gymnasium'").drop_duplicates("algorithm")["run_id"]:
        assert "is identical" in cli("rerun", "all", run_id, "--allow-code")


def test_a_failure_stays_until_some_folder_has_the_run(tmp_path, cli):
    trouble = Trouble(tmp_path, "raise")
    for out in "ab":
        trouble.launch("--out", out, cwd=".").finish(1)
    assert "60 done, 1 failed" in cli("merge", "a", "b", "--out", "all")
    assert len(pd.read_parquet("all/failures")) == 1
    trouble.end()
    trouble.launch("--out", "b", cwd=".").finish()
    assert "61 done, 0 failed" in cli("merge", "a", "b", "--out", "all")
    assert pd.read_parquet("all/failures").empty


def test_a_damaged_input_is_taken_from_a_folder_that_has_it_whole(cli):
    maze = "problem=maze", f"path={ROOT}/tests/sweep/store/release-0.1.1-study/maze.txt"
    for seed in "01":
        cli("run", *maze, "trials=20", f"seed={seed}", "--out", seed)
    (damaged,) = Path("0/inputs").iterdir()
    damaged.write_text(json.dumps({"path": "other"}))
    assert f"{damaged.name} is damaged" in cli("merge", "0", "1", "--out", "all")
    assert "is identical" in cli("rerun", "all", sweep.load("0").runs["run_id"][0])


def test_plugins_that_disagree_on_a_column_are_refused(cli):
    for kind in "int", "float":
        code = f"class Mine(XCS):\n    name = 'mine'\n    extra: {kind} = parameter({kind}(1), 'x')"
        Path(f"{kind}s.py").write_text(f"from lcscore import XCS, parameter\n{code}")
        words = f"plugins={kind}s.py", "algorithm=mine", "trials=10", "--out", kind
        lcs_sweep("run", *words, cwd=".", env={"NUMBA_DISABLE_JIT": "1"}).finish()
    assert "disagree on a column" in cli("merge", "int", "float", "--out", "all", status=2)
    assert not Path("all").exists()
    with pytest.raises(InputError, match="extra"):
        sweep.load(["int", "float"])


def test_a_merge_writes_into_none_of_its_folders(array, cli):
    first, second, *_ = array[0]
    assert "--out cannot be" in cli("merge", first, second, "--out", f"{first}/", status=2)
    assert "does not exist" in cli("merge", first, "absent", "--out", "all", status=2)
    assert not StoreReader.exists("all")


def test_watching_gives_the_pace_and_ends_with_the_sweep(tmp_path):
    trouble, out = Trouble(tmp_path, "hang"), tmp_path / "out"
    with trouble.launch("--shard", "1/1", "--out", out) as driver:
        driver.wait_for(lambda: stored(out) >= 40)
        with lcs_sweep("status", "--watch", out) as watcher:
            watcher.wait_to_say("mux6: 1 cell")
            assert re.search(r"running\n.*\n[\d.,]+ runs/\w+, about .* left", watcher.output)
            assert "1 running" in watcher.output
            trouble.end()
            assert "finished\n61 done" in watcher.finish()
        driver.finish()


def test_damage_in_a_full_file_is_named_and_not_copied(results, cli, monkeypatch):
    for module in (merge, parts):
        monkeypatch.setattr(module, "FULL_PART_BYTES", 1)
    fill("good", results[:1]), fill("bad", results[:1])
    (file,) = Path("bad/curves").iterdir()
    whole = file.read_bytes()
    file.write_bytes(whole[:40] + bytes([whole[40] ^ 1]) + whole[41:])
    assert f"{file.name} is damaged" in cli("merge", "good", "bad", "--out", "all", status=1)
    file.unlink()
    cli("merge", "good", "bad", "--out", "all")
    assert_holds("all", results[:1])
