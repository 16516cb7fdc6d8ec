"""What a worker does, whether it is a local process or a Ray actor."""

import fcntl
import math
import os
import re
import socket
import sys
import time
import traceback
from bdb import BdbQuit
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress

import pyarrow as pa

import lcscore
from lcscore.plugins.blame import blamed
from lcscore.problems.gym.problem import require_packages
from lcscore.runs import checkpoint
from lcscore.runs.experiment import Experiment
from lcscore.runs.reuse import Experiments
from sweep.errors import SweepError
from sweep.execute.protocol import (
    Batch,
    Checkpoint,
    Compiling,
    Event,
    Finished,
    Notice,
    Progress,
    Setup,
)
from sweep.execute.rows import Rows, pack
from sweep.interrupts import alarm
from sweep.plan.plan import Kernels, RunSpec
from sweep.study.paths import without_home

PROGRESS_SECONDS = 0.5
LATE_SECONDS = 1.0  # after the time limit, by when any run that reports progress has stopped


class TimeLimitError(Exception):
    pass


class Worker:
    def __init__(self, setup: Setup, report: Callable[[Event], None]) -> None:
        self._setup = setup
        self._report = report
        self._experiments = Experiments()
        self.checkpoint_wanted = False  # another thread, or a signal, may set it
        pa.array([0])  # Arrow's first array imports pandas, which would pass for a run's cost
        lcscore.use_plugins(setup.plan.plugins)
        for inputs in setup.plan.inputs.values():
            require_packages(inputs)
        load_kernels(setup.plan.kernels, self._compiling)
        for learner, expected in setup.fingerprints.items():
            if fingerprint(learner, self._compiling) != expected:
                raise SweepError(
                    f"its fingerprint run of {learner} gives other numbers than the driver's"
                )

    def execute(self, batch: Batch) -> Finished:
        started = time.monotonic()
        rows, count = Rows(), 0
        for spec in self._setup.plan.followed_by(batch.plan).specs(batch.runs):
            count += 1
            self._cpu_at_start = time.process_time()
            try:
                result = self._run(spec, batch.checkpoints.get(spec.identity["run_id"]))
            except BdbQuit:  # the user left the debugger
                raise KeyboardInterrupt from None
            except Exception as error:
                rows.add_failure(spec, _describe(error, spec), self._cost_of(spec))
                break  # so that it is shown at once
            rows.add(spec, result, self._cost_of(spec))
            if time.monotonic() - started > batch.max_seconds or rows.size > batch.max_bytes:
                break
        tables, files = pack(rows.tables())
        return Finished(count, time.monotonic() - started, tables, files, rows.size)

    def _cost_of(self, spec: RunSpec) -> float | None:
        """Only for a search's budget. Other runs then differ between machines in one column."""
        return time.process_time() - self._cpu_at_start if spec.identity["chosen_by"] else None

    def _compiling(self, text: str) -> None:
        self._report(Compiling(text))

    def _run(self, spec: RunSpec, state: bytes | None) -> lcscore.Result:
        run_id, seed = spec.identity["run_id"], spec.identity["seed"]
        experiment = self._experiments.next(
            spec.learner, spec.family, spec.settings, seed, spec.inputs
        )
        if state is not None:
            try:
                checkpoint.restore(experiment, state, run_id)
                self._cpu_at_start -= experiment.cpu_seconds  # the trials of earlier launches
                trial, trials = experiment.recorder.trial, spec.settings["trials"]
                self._report(Progress(trial, trials, can_resume=False, is_restored=True))
                text = f"Run {run_id} goes on from trial {trial:,}."
            except lcscore.InputError as refusal:
                text = f"Run {run_id} starts afresh. Its checkpoint is dropped, as {refusal}."
            self._report(Notice(text))
        limit = self._setup.time_limit
        with overdue_alarm(limit if limit and spec.has_plugin else None):
            return experiment.finish(self._watcher(experiment, run_id))

    def _watcher(self, experiment: Experiment, run_id: str) -> Callable[[int], None]:
        reported = saved = time.monotonic()
        started = reported - experiment.cpu_seconds  # earlier launches count towards the limit
        limit, period = self._setup.time_limit, self._setup.checkpoint_every or math.inf
        can_resume = period < math.inf and checkpoint.can_save(experiment)

        def on_progress(trials_done: int) -> None:
            nonlocal reported, saved
            now = time.monotonic()
            if limit is not None and now - started > limit:
                raise TimeLimitError(f"{over_time(limit)}, at trial {trials_done:,}")
            if now - reported > PROGRESS_SECONDS:
                reported = now
                self._report(Progress(trials_done, experiment.settings["trials"], can_resume))
            if can_resume and (self.checkpoint_wanted or now - saved > period):
                self.checkpoint_wanted = False
                self._report(Checkpoint(run_id, checkpoint.save(experiment, run_id)))
                saved = time.monotonic()

        return on_progress


def run_spec(spec: RunSpec) -> lcscore.Result:
    seed = spec.identity["seed"]
    return Experiment(spec.learner, spec.family, spec.settings, seed, spec.inputs).finish()


def load_kernels(kernels: Iterable[Kernels], say: Callable[[str], None]) -> None:
    """Of all the processes on a machine, one compiles, and the others wait and load."""
    for learner, family, *conditions in kernels:
        if not lcscore.is_compiled(learner, family, *conditions):
            with _turn_to_compile(learner) as can_cache:
                if not lcscore.is_compiled(learner, family, *conditions):
                    when = (
                        "once"
                        if can_cache
                        else "each time, until LCS_SWEEP_CACHE names a folder that can be written"
                    )
                    say(f"Compiling {learner} for {family} on {socket.gethostname()}: {when}.")
                    lcscore.compile_learner(learner, family, *conditions)
        lcscore.compile_learner(learner, family, *conditions)


@contextmanager
def _turn_to_compile(learner: str) -> Iterator[bool]:
    """Yields whether the cache is writable. If it cannot be locked, each process compiles."""
    with ExitStack() as stack:
        lock = None
        with suppress(OSError):
            lcscore.cache_folder().mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context((lcscore.cache_folder() / f"{learner}.lock").open("a"))
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield lock is not None


def fingerprint(learner: str, say: Callable[[str], None]) -> str:
    load_kernels([Kernels(*lcscore.fingerprint_kernels(learner))], say)
    return lcscore.fingerprint(learner)


def over_time(limit: float) -> str:
    return f"passed the time limit of {limit:g} s"


def overdue_alarm(limit: float | None) -> AbstractContextManager[None]:
    """Interrupts a plugin's endless loop, in which the run never gets to check its time limit."""
    return nullcontext() if limit is None else alarm(limit + LATE_SECONDS, over_time(limit))


def _describe(error: Exception, spec: RunSpec) -> str:
    """A failure as it is stored: one line, and then the traceback."""
    if isinstance(error, TimeLimitError):
        return str(error)
    calls = "".join(traceback.format_exception(error))
    told = blamed(error, spec.learner, spec.family)
    kind = "" if isinstance(told, lcscore.PluginError) else f"{type(told).__name__}: "
    text = f"{kind}{told}\n\n{calls}"
    # A results folder is passed on, and must not say where this user keeps code or data.
    for folder in sorted({*map(os.path.abspath, sys.path), os.getcwd()} - {"/"}, key=len)[::-1]:
        text = re.sub(rf"(?<![\w./~-]){re.escape(folder)}/", "", text)
    return without_home(text).encode(errors="backslashreplace").decode()
