"""A writer that stalls while another takes over loses no committed run."""

import random
import shutil
import time
from contextlib import suppress
from itertools import count
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import fs

from sweep.errors import InputError, SweepError
from sweep.plan.ids import to_text
from sweep.store import StoreReader, StoreWriter, parts, schema, writer
from sweep.store.folder import Folder, S3Folder, open_folder
from sweep.store.lock import Lease
from tests.sweep.store.filling import assert_holds, fill, run_id
from tests.sweep.support import TABLES, wait_for


class Killed(BaseException):
    pass


class Bucket(Folder):
    """A folder on disk that acts as S3 does, and calls `step` before each request."""

    def __init__(self, path, step):
        super().__init__(str(path), fs.LocalFileSystem(), str(path))
        self.root, self.step = path, step

    def _path(self, name):
        if name:
            self.step()
        return super()._path(name)

    def write(self, name, data):
        self.step()
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(data)
        self.step(replying=True)

    def move(self, name, new_name):
        self.write(new_name, (self.root / name).read_bytes())
        self.delete(name)


@pytest.fixture
def slim(results, monkeypatch):
    """Runs with two columns to a table, which makes hundreds of sweeps quick."""
    tiny = pa.schema({"run_id": pa.string(), "n": pa.int64()})
    for source in "schema_of", "launch_schema":
        monkeypatch.setattr(schema, source, lambda table: tiny)
    return [
        dict.fromkeys(TABLES, pa.table([[run_id(tables)], [n]], tiny))
        for n, tables in enumerate(results)
    ]


def test_a_stall_before_any_request_loses_no_run(tmp_path, slim, monkeypatch):
    monkeypatch.setattr(writer, "MERGE_WIDTH", 3)
    # A start with work for the recovery: an orphan, and runs that two parts hold.
    start = tmp_path / "start"
    fill(start, slim[:3])
    fill(tmp_path / "other", slim[2:4])
    shutil.copytree(tmp_path / "other", start, dirs_exist_ok=True)
    max((start / "runs").iterdir()).unlink()

    monkeypatch.setattr(Lease, "EXPIRY_SECONDS", -1e9)  # every lease looks stale
    monkeypatch.setattr(Lease, "RENEW_SECONDS", 0)
    monkeypatch.setattr(Lease, "_keep_renewing", lambda self: None)
    monkeypatch.setattr(Lease, "confirm", lambda self: None)  # and its holder never finds out
    monkeypatch.setattr(writer, "open_folder", lambda folder: folder.bucket)
    monkeypatch.setattr(writer, "os", SimpleNamespace(fspath=lambda place: place))
    clock = SimpleNamespace(time_ns=time.time_ns)
    monkeypatch.setattr(parts, "time", clock)

    def stored(out):
        return set(to_text(StoreReader(out).run_ids()))

    def stall_at(stall):
        draw = random.Random(stall)
        clock.time_ns = lambda: time.time_ns() + draw.randint(-(10**13), 10**13)
        out = shutil.copytree(start, tmp_path / str(stall))
        committed, steps_of_a, steps_of_b = stored(out), count(), count()
        b_dies_at, reply_is_lost = draw.choice([10**6, draw.randrange(100)]), draw.random() < 0.5

        def sweep(runs, step):
            place = SimpleNamespace(bucket=Bucket(out, step))
            with suppress(SweepError, InputError, Killed), StoreWriter(place, id) as store:
                present = set(to_text(store.run_ids()))
                for tables in runs:
                    if run_id(tables) not in present:
                        store.add(tables)
                        store.commit()
                        committed.add(run_id(tables))
                        store.keep_up()

        def step_of_b(replying=False):
            if next(steps_of_b) >= b_dies_at:
                raise Killed

        def step_of_a(replying=False):
            if next(steps_of_a) == stall:
                committed.update(stored(out))
                sweep(draw.sample(slim[3:8], draw.randrange(4)), step_of_b)
                assert committed <= stored(out)
                if replying and reply_is_lost:
                    raise TimeoutError

        sweep(slim[3:6], step_of_a)
        assert committed <= stored(out)
        sweep([], lambda replying=False: None)
        kept = stored(out)
        assert committed <= kept
        expected = [tables for tables in slim if run_id(tables) in kept]
        assert_holds(out, expected)
        for table in TABLES:
            assert pq.read_table(out / table).num_rows == len(expected)
        return next(steps_of_a) > stall

    stalls = next(stall for stall in count() if not stall_at(stall))
    assert stalls > 50, "the hook saw too few requests to have seen them all"


def test_a_merge_on_s3_that_outlasts_its_lease_loses_no_run(s3, results, monkeypatch):
    monkeypatch.setattr(writer, "MERGE_WIDTH", 3)
    monkeypatch.setattr(Lease, "EXPIRY_SECONDS", -1e9)
    commits, write = count(1), S3Folder.write

    def stall_in_the_merge(folder, name, data):
        if name.startswith("runs/") and next(commits) == 4:
            fill(s3, [])
        write(folder, name, data)

    monkeypatch.setattr(S3Folder, "write", stall_in_the_merge)
    with pytest.raises(SweepError, match="another took over"):
        fill(s3, results[:4])
    assert_holds(s3, results[:3])


def test_a_late_pulse_makes_no_second_lease(s3, monkeypatch):
    monkeypatch.setattr(Lease, "RENEW_SECONDS", 0.01)
    folder = open_folder(s3)
    folder.write("leases/flat.txt", b"mine")
    sleeper, successor = Lease(folder), Lease(folder)
    sleeper.acquire(print)
    successor.EXPIRY_SECONDS = -1e9
    successor.acquire(print)
    successor.release()
    wait_for(lambda: any(name.endswith(".pulse") for name in folder.files("leases")))
    assert not sleeper.is_held()
    with pytest.raises(SweepError, match="another took over"):
        sleeper.confirm()
    sleeper.release()
    assert list(folder.files("leases")) == ["flat.txt"]
