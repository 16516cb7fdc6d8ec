"""How runs are batched, and what a worker makes of a batch."""

import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from sweep.execute.backlog import ATTEMPTS, Backlog
from sweep.execute.protocol import Batch, Setup
from sweep.execute.worker import Worker, run_spec
from sweep.plan.plan import Runs
from tests.sweep.support import plan_of, tables_of


def numbered(count):
    return Runs(np.arange(count), np.arange(count, dtype=np.uint64))


def test_batches_are_sized_by_measured_cost():
    for seconds_per_run, size in [(0.001, 1000), (0.1, 10), (60, 1)]:
        backlog = Backlog(numbered(100_000))
        assert len(backlog.take(2).runs) == 1
        backlog.record_cost(1000, 1000 * seconds_per_run)
        assert len(backlog.take(2).runs) == size


@pytest.mark.parametrize(("workers", "seconds"), [(2, 1), (100, 5), (1000, 10)])
def test_batches_are_longer_with_more_workers(workers, seconds):
    backlog = Backlog(numbered(100_000))
    backlog.record_cost(1000, 250)
    assert len(backlog.take(workers).runs) == 4 * seconds


@pytest.mark.parametrize("seed", range(20))
def test_each_run_ends_once_and_only_the_deadly_fail(seed):
    draw = random.Random(seed)
    backlog, deadly = Backlog(numbered(300)), set(draw.sample(range(300), 3))
    done, failed, deaths = [], [], 0
    while backlog:
        runs = backlog.take(draw.randint(1, 8)).runs
        attempted = runs.positions[: draw.randint(1, len(runs))].tolist()
        if deadly.isdisjoint(attempted):
            done += attempted
            backlog.record_cost(len(attempted), draw.random() / 50)
            backlog.give_back(runs[len(attempted) :])
        else:
            deaths += 1
            failed += [] if backlog.retry(runs) else attempted
    assert sorted(failed) == sorted(deadly)
    assert sorted(done + failed) == list(range(300))
    assert deaths <= len(deadly) * (ATTEMPTS + 1)


@pytest.mark.parametrize("batch", [1, 5])
def test_an_overdue_run_gets_one_more_chance(batch):
    backlog = Backlog(numbered(0))
    assert backlog.retry(numbered(batch), overdue=True)
    assert not backlog.retry(backlog.take(1).runs, overdue=True)
    assert len(backlog) == batch - 1


@pytest.mark.parametrize(("seconds", "size", "count"), [(0, 1e9, 1), (1e9, 0, 1), (1e9, 1e9, 5)])
def test_a_worker_hands_back_what_is_past_a_bound(seconds, size, count):
    plan, runs = plan_of("trials=100", "seeds=5")
    finished = Worker(Setup(plan, None, {}), print).execute(Batch(runs, seconds, size))
    assert finished.count == len(tables_of(finished)["runs"]) == count


@pytest.mark.parametrize(
    ("algorithms", "problems"),
    [("xcs,bucket_brigade,holland", "mux6,woods1"), ("xcs", "mux6,mux11,rmux6")],
)
def test_rows_of_a_mixed_batch_are_what_lcscore_returned(algorithms, problems):
    grid = [f"problem={problems}", "save_curves=true,false", "save_population=true,false"]
    plan, runs = plan_of(f"algorithm={algorithms}", *grid, "trials=120", "seeds=3")
    tables = tables_of(Worker(Setup(plan, None, {}), print).execute(Batch(runs, 1e9, 1e9)))
    for spec in plan.specs(runs):
        result = run_spec(spec)
        own = {
            n: t.filter(pa.compute.field("run_id") == spec.identity["run_id"])
            for n, t in tables.items()
        }
        expected = {**spec.settings, **spec.identity, **result.summary, "cpu_seconds": None}
        (row,) = own["runs"].drop_columns("cpu_seconds").to_pylist()
        assert {k: v for k, v in row.items() if v is not None} == {
            k: v for k, v in expected.items() if v is not None
        }
        rules = result.rules()
        for table, columns in [("curves", result.curve), ("populations", rules)]:
            found = own[table].drop_columns("run_id").to_pandas().dropna(axis=1, how="all")
            wanted = pd.DataFrame(columns).dropna(axis=1, how="all")
            np.testing.assert_equal(found.to_dict("list"), wanted.to_dict("list"))
