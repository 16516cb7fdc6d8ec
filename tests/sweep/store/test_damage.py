"""A damaged file is named, blocks nothing for good, and never gives a wrong number."""

import random
import shutil
import warnings
from pathlib import Path

import pytest

import sweep
from sweep.errors import SweepError
from sweep.store import StoreReader, parts
from sweep.store.folder import open_folder
from tests.sweep.store.filling import assert_holds, fill
from tests.sweep.support import TABLES, assert_whole

pytestmark = pytest.mark.usefixtures("runs_in_process")

SWEEP = ("run", "trials=100", "seeds=2", "executor.workers=1", "--out", "out")


def flip(path, at=30, mask=0xFF):
    data = bytearray(path.read_bytes())
    data[at] ^= mask
    path.write_bytes(data)


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    out = tmp_path_factory.mktemp("swept")
    sweep.run(*SWEEP[1:-2], out=out, quiet=True)
    return out


@pytest.fixture
def folder(swept, tmp_path):
    return shutil.copytree(swept, tmp_path / "out")


@pytest.mark.parametrize(("table", "kept"), [("runs", 0), ("curves", 0.5), ("populations", None)])
def test_a_cut_or_missing_file_is_named_set_aside_and_redone(out, results, table, kept):
    fill(out, results[:3])
    folder = open_folder(out)
    path = f"{table}/{min(folder.files(table))}"
    data = folder.read(path)
    folder.delete(path) if kept is None else folder.write(path, data[: int(len(data) * kept)])
    with pytest.warns(UserWarning, match=path):
        assert_holds(out, results[1:3])
    said = []
    fill(out, results[:3], said.append)
    assert len(said) == 1 and path in said[0] and "redone" not in said[0]
    assert len(folder.tree("set-aside")) == (2 if kept is None else 3)
    assert_holds(out, results[:3])


@pytest.mark.parametrize("table", TABLES)
def test_every_command_names_a_flipped_byte_and_a_launch_repairs_it(folder, cli, table):
    path, some_run = min((folder / table).iterdir()), sweep.load(folder).runs["run_id"][0]
    flip(path)
    with pytest.warns(UserWarning, match=f"{table}/{path.name}"):
        assert len(sweep.load(folder).runs) < 2
    for words, status in [(["status"], 0), (["report"], 0), (["rules", "0" * 16], 2)]:
        assert f"{table}/{path.name}" in cli(words[0], "out", *words[1:], status=status)
    assert f"{table}/{path.name}" in cli(*SWEEP)
    assert "warning" not in cli("rules", "out", some_run, "--all")
    assert_whole(folder)


@pytest.mark.parametrize("table", TABLES)
def test_a_flipped_bit_anywhere_is_named_or_changes_nothing(tmp_path, results, table):
    fill(tmp_path, results[:1])
    (path,) = (tmp_path / table).iterdir()
    sound, draw = path.read_bytes(), random.Random(0)
    for _ in range(30):
        path.write_bytes(sound)
        flip(path, draw.randrange(len(sound)), 1 << draw.randrange(8))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            assert_holds(tmp_path, results[: len(StoreReader(tmp_path).run_ids())])
        assert all(path.name in str(warning.message) for warning in caught)
        assert caught or len(StoreReader(tmp_path).run_ids())


def test_damage_in_a_full_part_is_named_when_read(tmp_path, results, monkeypatch):
    monkeypatch.setattr(parts, "FULL_PART_BYTES", 0)
    out = tmp_path / "out"
    fill(out, results[:2])
    path = min((out / "curves").iterdir())
    flip(path)
    with pytest.raises(SweepError, match=f"{path.name} is damaged.*move it out"):
        StoreReader(out).table("curves")
    path.rename(tmp_path / "damaged")
    fill(out, results[:2])
    assert_holds(out, results[:2])


def test_a_damaged_copy_never_displaces_a_good_one(tmp_path, results, monkeypatch):
    monkeypatch.setattr(parts, "FULL_PART_BYTES", 0)
    out, later = tmp_path / "out", tmp_path / "later"
    fill(out, results[:1])
    fill(later, results[:1])
    flip(min((later / "curves").iterdir()))
    shutil.copytree(later, out, dirs_exist_ok=True)
    fill(out, [])
    assert_holds(out, results[:1])


def test_a_good_copy_brings_a_damaged_part_back(tmp_path, results):
    fill(tmp_path, results[:1])
    (path,) = (tmp_path / "curves").iterdir()
    sound = path.read_bytes()
    flip(path)
    fill(tmp_path, [])
    path.write_bytes(sound)
    fill(tmp_path, [])
    assert_holds(tmp_path, results[:1])
    assert_whole(tmp_path)


@pytest.mark.parametrize(
    ("pattern", "spoil"),
    [
        ("manifests/*.json", lambda data: b""),
        ("manifests/*.json", lambda data: b"[]"),
        ("manifests/*.json", lambda data: b"\xff" + data),
        ("manifests/*.json", lambda data: data.replace(b'"versions"', b'"versionz"')),
        ("manifests/*.bin", lambda data: data[:-3]),
        ("manifests/*.bin", lambda data: data[:-8]),
        ("manifests/*.bin", lambda data: data[::-1]),
        ("failures/*", lambda data: data[:-3]),
    ],
)
def test_a_damaged_record_is_named_and_a_launch_clears_it_up(folder, cli, pattern, spoil):
    (path,) = folder.glob(pattern)
    path.write_bytes(spoil(path.read_bytes()))
    (folder / "manifests/._x.json").write_bytes(b"\0\5\26\7")
    status = cli("status", "out")
    assert f"{path.name} is damaged" in status and "2 done, 0 failed" in status
    assert "2 already there" in cli(*SWEEP)
    assert "warning" not in cli("status", "out")


def test_a_report_names_damaged_records(tmp_path, cli):
    fill(tmp_path, [])
    names = ["manifests/20260101T000000.000000Z.json", "manifests/latest-run-ids.bin"]
    for name in (*names, "failures/failures.parquet"):
        open_folder(tmp_path).write(name, b"bad")
    assert cli("report", tmp_path).count("is damaged") == 3


def test_damaged_inputs_are_named_and_a_launch_restores_them(tmp_path, cli):
    old = shutil.copytree(Path(__file__).with_name("release-0.1.1"), tmp_path / "old")
    maze = sweep.load(old).runs.query("problem == 'maze'").iloc[0]
    path = old / f"inputs/{maze['input_digest']}.json"
    for text in ("", path.read_text().replace(".", "O", 1)):
        path.write_text(text)
        assert path.name in cli("rerun", old, maze["run_id"], status=2)
        assert path.name in cli("rules", old, maze["run_id"])
    study = Path(__file__).with_name("release-0.1.1-study") / "study.yaml"
    sweep.run(study, out=old, quiet=True)
    assert "is identical" in cli("rerun", old, maze["run_id"])
