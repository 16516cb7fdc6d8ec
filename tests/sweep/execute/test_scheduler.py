"""What the scheduler makes of its workers' events, in orders that real workers seldom give."""

import time
from itertools import count
from types import SimpleNamespace

import pytest

from sweep import progress
from sweep.errors import SweepError
from sweep.execute import backlog, scheduler
from sweep.execute.protocol import Compiling, Died, Notice, Progress, Ready, Setup
from sweep.execute.scheduler import FAILED_STARTS, Scheduler
from sweep.execute.worker import Worker
from sweep.progress import Display
from sweep.store import StoreReader, StoreWriter
from tests.sweep.support import plan_of

DEATHS = [(worker, Died("exit status 7")) for worker in range(10, 10 + FAILED_STARTS)]
FINISHED = None


class Scripted:
    """An executor that reports one given event at a time."""

    def __init__(self, setup, events):
        self.worker, self.events, self.batches = Worker(setup, print), iter(events), {}

    def resize(self, workers, worth_requesting):
        pass

    def stop(self, worker):
        pass

    def send(self, worker, batch):
        self.batches[worker] = batch

    def poll(self, seconds):
        worker, event = next(self.events)
        return [(worker, event or self.worker.execute(self.batches.pop(worker)))]


@pytest.fixture
def play(tmp_path, capfd):
    def play(*events, seeds=1):
        (plan, runs), display = plan_of(trials=1, seeds=seeds), Display()
        setup = Setup(plan, None, {})
        with StoreWriter(tmp_path, print) as store, display.tracking(seeds, []):
            Scheduler(setup, Scripted(setup, events), store, display).run(runs)
        assert display.done == seeds
        return "".join(capfd.readouterr())

    return play


def test_only_a_compiling_worker_is_waited_for_while_others_die(play):
    said = (0, Compiling("Compiling.")), (0, Notice("The cache is full."))
    output = play(*said, *DEATHS, (0, Ready()), (0, FINISHED))
    assert "Compiling." in output and "The cache is full." in output
    with pytest.raises(SweepError, match="workers keep dying"):
        play(said[1], *DEATHS)


def test_a_worker_that_has_worked_does_not_die_before_it_had_work(play):
    start = (0, Ready()), (1, Ready())
    output = play(*start, (0, FINISHED), (0, Died("signal 9")), (1, FINISHED), seeds=2)
    assert "An idle worker died (signal 9)" in output
    assert "before it had work" not in output


def test_trials_from_a_checkpoint_do_not_count_as_speed(play, monkeypatch):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=count(0, 60).__next__))
    monkeypatch.setattr("sweep.execute.scheduler.TICK_SECONDS", 0)
    restored, later = Progress(500, 1000, False, is_restored=True), Progress(501, 1000, True)
    output = play((0, Ready()), (0, restored), (0, later), (0, FINISHED))
    assert "trial 500/1,000, 1 worker" in output
    assert "trial 501/1,000, 0.02 runs/h" in output


class Silent:
    """An executor whose workers start at once, and never answer."""

    def __init__(self):
        self.events, self.sent, self.waits_until_stops = [(0, Ready())], 0, []

    def resize(self, workers, worth_requesting):
        pass

    def send(self, worker, batch):
        self.sent = time.monotonic()

    def stop(self, worker):
        self.waits_until_stops.append(time.monotonic() - self.sent)
        self.events = [(worker + 1, Ready())]

    def poll(self, seconds):
        time.sleep(seconds)
        events, self.events = self.events, []
        return events


def test_a_silent_worker_is_stopped_after_its_batch_the_limit_and_the_grace(tmp_path, monkeypatch):
    monkeypatch.setattr(backlog, "BATCH_SECONDS", (0.1, 0.1))
    monkeypatch.setattr(scheduler, "GRACE_SECONDS", 0.1)
    monkeypatch.setattr(scheduler, "TICK_SECONDS", 0.01)
    (plan, runs), display, executor = plan_of(trials=1), Display(quiet=True), Silent()
    with StoreWriter(tmp_path, print) as store, display.tracking(1, []):
        Scheduler(Setup(plan, 0.1, {}), executor, store, display).run(runs)
    first, second = executor.waits_until_stops
    assert min(first, second) > 0.15 + 0.1 + 0.1
    assert list(StoreReader(tmp_path).failures()["error"]) == [
        "passed the time limit of 0.1 s, and was killed"
    ]
