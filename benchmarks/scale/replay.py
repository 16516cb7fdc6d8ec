"""What the driver spends on a run, from one real batch that it receives over and over.

`python replay.py PROBLEM` prints JSON.
"""

import json
import math
import pickle
import sys
import tempfile
import time
from collections import deque
from contextlib import contextmanager, suppress
from dataclasses import replace

from sweep.execute.backlog import Backlog
from sweep.execute.protocol import Batch, Ready, Setup
from sweep.execute.rows import unpack
from sweep.execute.scheduler import Scheduler
from sweep.execute.worker import Worker
from sweep.plan.build import build_plan
from sweep.progress import Display
from sweep.store import StoreWriter
from sweep.study.compose import load_study

SECONDS = 1.0  # of the driver's CPU time, for each figure
BATCHES_OF_TWO_WORKERS = 6  # between two commits


class EnoughError(Exception):
    pass


class Cluster:
    """Workers that answer every batch at once, with the same results, one to a message."""

    def __init__(self, finished, workers):
        self.answer, self.busy, self.answered = pickle.dumps(finished), deque(), 0
        self.starting = [(worker, Ready()) for worker in range(workers)]
        self.deadline = time.process_time() + SECONDS

    def resize(self, workers, worth_requesting):
        pass

    def send(self, worker, batch):
        pickle.dumps(batch)
        self.busy.append(worker)

    def poll(self, seconds):
        if self.starting:
            events, self.starting = self.starting, []
            return events
        if time.process_time() > self.deadline:
            raise EnoughError
        self.answered += 1
        return [(self.busy.popleft(), pickle.loads(self.answer))]


@contextmanager
def new_store():
    with tempfile.TemporaryDirectory() as out, StoreWriter(out, print) as store:
        yield store


def storing(finished):
    """Seconds a run that the store takes, merging included."""
    with new_store() as store:
        started, batches = time.process_time(), 0
        while time.process_time() - started < SECONDS:
            received = pickle.loads(pickle.dumps(finished))
            store.add(unpack(received.tables), received.size, received.files)
            batches += 1
            if batches % BATCHES_OF_TWO_WORKERS == 0:
                store.commit()
            store.keep_up()
        store.commit()
        return (time.process_time() - started) / batches / finished.count


def scheduling(finished, workers, setup, runs):
    """Seconds a run that the scheduler and the store take together."""
    display = Display(quiet=True)
    with new_store() as store, display.tracking(len(runs), []):
        started, cluster = time.process_time(), Cluster(finished, workers)
        with suppress(EnoughError):
            Scheduler(setup, cluster, store, display).run(runs)
        store.commit()
        return (time.process_time() - started) / cluster.answered / finished.count


def main(problem):
    plan, runs = build_plan(load_study([f"problem={problem}", "seeds=2000000"]))
    setup = Setup(plan, None, {})
    worker = Worker(setup, lambda event: None)
    worker.execute(Batch(runs[:1], math.inf, math.inf))  # the first run of a process is slow
    started = time.process_time()
    timed = worker.execute(Batch(runs[:20], math.inf, math.inf))
    backlog = Backlog(runs)
    backlog.record_cost(len(runs), len(runs) * (time.process_time() - started) / timed.count)
    started = time.process_time()
    # Without the bound on wall time, so that a busy machine makes batches of the same size.
    batches = {
        workers: worker.execute(replace(backlog.take(workers), max_seconds=math.inf))
        for workers in (2, 100, 1000)
    }
    run = (time.process_time() - started) / sum(batch.count for batch in batches.values())
    driver = {
        "scheduling 1,000 workers": scheduling(batches[1000], 1000, setup, runs),
        "scheduling 100 workers": scheduling(batches[100], 100, setup, runs),
        "the commits and merges of two workers": storing(batches[2]),
    }
    return {"run": run, "driver": driver}


if __name__ == "__main__":
    print(json.dumps(main(sys.argv[1])))
