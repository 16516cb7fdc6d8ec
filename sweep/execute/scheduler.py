"""The one scheduler: keeps workers fed, stores what they return, and redoes what they lose."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import pyarrow as pa

from sweep.errors import SweepError
from sweep.execute.backlog import ATTEMPTS, Backlog
from sweep.execute.protocol import (
    Batch,
    Checkpoint,
    Compiling,
    Died,
    Event,
    Executor,
    Finished,
    Notice,
    Progress,
    Ready,
    Setup,
)
from sweep.execute.rows import Rows, unpack
from sweep.execute.worker import over_time
from sweep.plan.plan import Plan, Runs
from sweep.progress import Display
from sweep.store import StoreWriter
from sweep.wording import quantity

TICK_SECONDS = 0.5
GRACE_SECONDS = 5.0  # for a run to stop itself at its time limit, before its worker is killed
SAVING_SECONDS = 20.0  # Slurm and Kubernetes allow 30 after SIGTERM
FAILED_STARTS = 5
WORTH_A_CPU_SECONDS = 60.0  # an autoscaler is asked for one CPU per this much remaining work


@dataclass
class _Job:
    batch: Batch
    sent: float  # on the scheduler's clock
    progress: Progress | None = None


class Scheduler:
    def __init__(
        self, setup: Setup, executor: Executor, store: StoreWriter, display: Display
    ) -> None:
        self._setup = setup
        self._executor = executor
        self._store = store
        self._display = display
        self._workers_to_keep = 0
        self._ticked = -math.inf
        self._idle: set[int] = set()
        self._compiling: set[int] = set()
        self._jobs: dict[int, _Job] = {}
        self._failed_starts = 0
        # Seconds spent waiting for workers. A slow disk or Ctrl-Z must not make a run look late.
        self._clock = 0.0

    def run(
        self,
        runs: Runs,
        later_plan: Plan | None = None,
        on_runs: Callable[[pa.Table], None] = lambda rows: None,
    ) -> None:
        """Do these runs. A search passes its `later_plan`, and its workers stay for the next."""
        self._backlog, self._remaining = Backlog(runs), len(runs)
        self._later_plan, self._on_runs = later_plan, on_runs
        if later_plan:
            self._workers_to_keep = max(self._workers_to_keep, len(runs))
        try:
            self._work_off_backlog()
        except KeyboardInterrupt:
            self._store.commit()
            self._save_long_runs()
            raise

    def _work_off_backlog(self) -> None:
        self._hand_out()
        while self._remaining:
            if time.monotonic() - self._ticked >= TICK_SECONDS:
                self._tick()
                self._ticked = time.monotonic()
            before = time.monotonic()
            events = self._executor.poll(TICK_SECONDS)
            self._clock += min(time.monotonic() - before, TICK_SECONDS)
            self._check_starts(events)
            results = [self._handle(worker, event) for worker, event in events]
            self._hand_out()  # first, so that the workers are busy while we write
            for finished in filter(None, results):
                self._record(unpack(finished.tables), finished.files, finished.size)
            self._store.keep_up()

    def _save_long_runs(self) -> None:
        """After Ctrl-C or SIGTERM, collect checkpoints. A second signal ends the wait."""
        waiting = {w for w, job in self._jobs.items() if job.progress and job.progress.can_resume}
        if waiting:
            self._display.say(f"Saving {quantity(len(waiting), 'unfinished run')}.")
        for worker in waiting:
            self._executor.ask_for_checkpoint(worker)
        deadline = time.monotonic() + SAVING_SECONDS
        with suppress(SweepError):  # the cluster may be going down with us
            while waiting and time.monotonic() < deadline:
                for worker, event in self._executor.poll(TICK_SECONDS):
                    if isinstance(event, Checkpoint | Finished | Died):
                        waiting.discard(worker)
                    if not isinstance(event, Died) and (finished := self._handle(worker, event)):
                        self._record(unpack(finished.tables), finished.files, finished.size)

    def _tick(self) -> None:
        self._stop_overdue()
        wanted = max(self._remaining, self._workers_to_keep)
        while self._idle and len(self._idle) + len(self._jobs) > wanted:
            self._executor.stop(self._idle.pop())
        # Until a run has finished, the age of the oldest batch stands in for a run's cost.
        ages = [self._clock - job.sent for job in self._jobs.values()]
        cost = self._backlog.seconds_per_run or max(ages, default=0)
        worth = max(1, math.ceil(self._remaining * min(1, cost / WORTH_A_CPU_SECONDS)))
        self._executor.resize(wanted, worth)
        long_runs = [job.progress for job in self._jobs.values() if job.progress]
        self._display.refresh(len(self._jobs), long_runs)

    def _handle(self, worker: int, event: Event) -> Finished | None:
        match event:
            case Notice(text) | Compiling(text):
                self._display.say(text)
            case Ready():
                self._idle.add(worker)
            case Progress() if worker in self._jobs:
                self._jobs[worker].progress = event
                if event.is_restored:
                    self._display.forget_rate()
            case Checkpoint(run_id, state) if worker in self._jobs:
                self._store.save_checkpoint(run_id, state)
                self._backlog.reset_deaths(self._jobs[worker].batch.runs)
            case Finished(count, seconds) if worker in self._jobs:
                self._backlog.record_cost(count, seconds)
                self._backlog.give_back(self._jobs.pop(worker).batch.runs[count:])
                self._idle.add(worker)
                return event
            case Died(reason) if worker in self._jobs:
                self._display.say(f"A worker died ({reason}); its runs are tried again.", once=True)
                self._recover(worker, f"its worker died {ATTEMPTS} times ({reason})")
            case Died(reason) if worker in self._idle:
                self._display.say(f"An idle worker died ({reason}); no run is lost.", once=True)
                self._idle.remove(worker)
            case Died(reason):
                self._display.say(f"A worker died before it had work ({reason}).", once=True)
        return None

    def _hand_out(self) -> None:
        while self._idle and self._backlog:
            batch = self._backlog.take(len(self._idle) + len(self._jobs))
            worker = self._idle.pop()
            self._jobs[worker] = _Job(batch, self._clock)
            saved = self._store.checkpoints_of(batch.runs.ids)
            self._executor.send(worker, replace(batch, plan=self._later_plan, checkpoints=saved))

    def _record(
        self, tables: Mapping[str, pa.Table], files: Mapping[str, bytes], size: int
    ) -> None:
        self._store.add(tables, size, files)
        done = len(tables.get("runs", ()))
        failures = tables["failures"].to_pylist() if "failures" in tables else []
        self._remaining -= done + len(failures)
        self._display.count(done, failures)
        if done:
            self._on_runs(tables["runs"])

    def _recover(self, worker: int, error: str, overdue: bool = False) -> None:
        runs = self._jobs.pop(worker).batch.runs
        if not self._backlog.retry(runs, overdue):
            rows = Rows()
            plan = self._setup.plan.followed_by(self._later_plan)
            rows.add_failure(next(plan.specs(runs)), error)
            self._record(rows.tables(), {}, rows.size)

    def _stop_overdue(self) -> None:
        if (limit := self._setup.time_limit) is None:
            return
        for worker, job in list(self._jobs.items()):
            if self._clock - job.sent > job.batch.max_seconds + limit + GRACE_SECONDS:
                self._executor.stop(worker)
                self._recover(worker, f"{over_time(limit)}, and was killed", overdue=True)

    def _check_starts(self, events: list[tuple[int, Event]]) -> None:
        """Give up when worker after worker dies before it is ready. Deaths together count once."""
        for worker, event in events:
            if isinstance(event, Compiling):
                self._compiling.add(worker)
            elif not isinstance(event, Notice):
                self._compiling.discard(worker)
        deaths = [event.reason for _, event in events if isinstance(event, Died)]
        if self._jobs or self._idle:
            self._failed_starts = 0
        elif deaths:
            self._failed_starts += 1
            # One bad node can lose many workers while the good ones compile.
            if self._failed_starts >= FAILED_STARTS and not self._compiling:
                raise SweepError(f"workers keep dying as they start ({deaths[0]})")
