"""One launch, from a study to stored runs. `sweep.run` and `lcs-sweep run` both come here."""

from __future__ import annotations

import os
import platform
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

import lcscore
import sweep
from sweep.errors import InputError
from sweep.execute.local import InProcessExecutor, LocalExecutor, end_head_start, workers_here
from sweep.execute.preflight import check_repeatable, name_the_code, try_out_plugins
from sweep.execute.protocol import Executor, Setup
from sweep.execute.ray.executor import RayExecutor, require_ray
from sweep.execute.scheduler import Scheduler
from sweep.interrupts import interruptible
from sweep.plan.build import build_plan
from sweep.plan.ids import Ids, among
from sweep.plan.plan import Plan, Runs, lines_by_files
from sweep.plan.shares import Share, take_share
from sweep.progress import Display
from sweep.store import StoreReader, StoreWriter, legacy
from sweep.store.checkpoints import partly_done
from sweep.store.folder import check_location
from sweep.store.records import Manifest
from sweep.study import catalog
from sweep.study.compose import Study, load_study
from sweep.study.paths import with_frames_named, without_home
from sweep.study.printed import as_config
from sweep.wording import NO_CREDENTIALS, command, duration, has_credentials, quantity

Argument = str | os.PathLike[str] | DictConfig
Location = str | os.PathLike[str] | None  # of a results folder; None is results/STUDY

RECORDED_PACKAGES = ("numba", "llvmlite", "numpy", "pyarrow", "hydra-core", "ray")


@dataclass(frozen=True)
class Launch:
    study: Study
    plan: Plan
    runs: Runs
    location: str
    share: Share | None = None  # of the study's runs, if `runs` are not all

    @classmethod
    def of(cls, study: Study, out: Location, shard: str | None = None) -> Launch:
        location = location_of(study, out, shard)
        check_location(location)
        if "://" not in location and "runtime_resources" in Path(location).resolve().parts:
            raise InputError(
                f"{location} is inside a Ray job's working folder, which Ray deletes when the job "
                "ends. Give --out an absolute path or an s3:// URI"
            )
        plan, runs = build_plan(study)
        share, runs = (None, runs) if shard is None else take_share(shard, plan, runs)
        return cls(study, plan, runs, location, share)

    @property
    def extent(self) -> str:
        runs, share = quantity(len(self.runs), "run"), self.share
        if share:
            runs = f"shard {share.number}/{share.among}, {runs} of {share.study_runs:,},"
        return f"{self.study.name}: {runs} into {self.location}"

    def find_stored(self, stored: Ids) -> Runs:
        """Give `runs` the ids under which the folder holds them, and return those that it lacks."""
        missing, others = self.runs.without(stored), stored[~among(stored, self.runs.ids)]
        if not (len(missing) and len(others)):
            return missing
        found = legacy.as_stored(missing.ids, StoreReader(self.location), others)
        self.runs.ids[~among(self.runs.ids, stored)] = found
        return self.runs.without(stored)

    def execute(self, command_line: str, display: Display) -> None:
        """Do the runs that the folder lacks. `display` counts them."""
        started = time.monotonic()
        with self.open_store(display) as store:
            missing = self.find_stored(store.run_ids())
            stored = len(self.runs) - len(missing)
            left = f"; {stored:,} already there, {len(missing):,} to do" if stored else ""
            display.say(self.extent + left)
            self.prepare(missing, store, display)
            store.record_launch(self.manifest(command_line) | self._start(missing), self.runs.ids)
            if not len(missing):
                return
            with (
                self.start_workers(store, display) as scheduler,
                display.tracking(len(missing), self.plan.swept),
            ):
                scheduler.run(missing)
        failed = f", {display.failed:,} failed" if display.failed else ""
        elapsed = duration(time.monotonic() - started)
        display.say(f"{quantity(display.done, 'run')} done{failed}, in {elapsed}.")

    def _start(self, missing: Runs) -> Manifest:
        """What `status` must know of the folder as this launch found it."""
        folder = StoreReader(self.location)
        done = len(self.runs) - len(missing) + partly_done(folder.standings(), missing.ids)
        return {"done_before": done, "replaces": [array.name for array in folder.arrays()]}

    def say_what_was_read(self, say: Callable[[str], None]) -> None:
        for group in catalog.KIND:
            own = {getattr(b, group) for b in self.plan.blocks if f"{group}_base" in b.annotations}
            for name in sorted(own & catalog.shipped(group).keys()):
                say(f"{group}={name} is your own config, in place of the shipped one.")
        for files, lines in lines_by_files(self.plan.read).items():
            say("\n  ".join([f"Read {files}", *lines]))

    @contextmanager
    def open_store(self, display: Display) -> Iterator[StoreWriter]:
        if self.study.executor.name == "ray":
            require_ray()
        with interruptible(), StoreWriter(self.location, display.say) as store:
            yield store

    def prepare(self, runs: Runs, store: StoreWriter, display: Display) -> None:
        """Say what the runs read, try out any code of the user's, and keep a copy of both."""
        self.say_what_was_read(display.say)
        name_the_code(self.plan, display.say)
        self.check_code(runs, display)
        store.keep_plugins(self.plan.plugins)
        store.record_inputs(self.plan.inputs, self.study.keep_table)

    def check_code(self, runs: Runs, display: Display) -> None:
        try_out_plugins(self.plan, runs, self.study.executor.time_limit, display.say)
        check_repeatable(self.plan, runs, self.study.executor.time_limit, display.say)

    @contextmanager
    def start_workers(self, store: StoreWriter, display: Display) -> Iterator[Scheduler]:
        settings = self.study.executor
        setup = Setup(self.plan, settings.time_limit, {}, settings.checkpoint_every)
        with closing(self._executor(setup, display)) as executor:
            try:
                yield Scheduler(setup, executor, store, display)
            finally:
                store.commit()  # before the executor closes, which can take a moment

    def _executor(self, setup: Setup, display: Display) -> Executor:
        settings = self.study.executor
        if lcscore.PLAIN_PYTHON:
            end_head_start()
            display.say("NUMBA_DISABLE_JIT is set: the runs are done here, in plain Python.")
            return InProcessExecutor(setup)
        if settings.name == "ray":
            end_head_start()
            return RayExecutor(setup, settings.workers, settings.address, display.say)
        return LocalExecutor(setup, workers_here(settings.workers, display.say))

    def manifest(self, command_line: str) -> Manifest:
        return {
            "study": self.study.name,
            "description": self.study.description,
            **circumstances(command_line),
            **({"shard": self.share._asdict()} if self.share else {}),
            "config": as_config(self.study),
            "planned_runs": len(self.runs),
            "plan": [block.describe() for block in self.plan.blocks],
            "read": [note._asdict() for note in self.plan.read],
        }


def circumstances(command_line: str) -> Manifest:
    """What every manifest says."""
    started = datetime.now(UTC).isoformat(timespec="seconds")
    versions = {
        "lcs-sweep": sweep.__version__,
        "python": platform.python_version(),
        "platform": f"{sys.platform} {platform.machine()}",
    }
    for package in RECORDED_PACKAGES:
        with suppress(metadata.PackageNotFoundError):  # not every Python has a Ray
            versions[package] = metadata.version(package)
    return {"command": without_home(command_line), "started": started, "versions": versions}


def location_of(study: Study, out: Location, shard: str | None = None) -> str:
    inner = "" if shard is None else f"-shards/{str(shard).partition('/')[0].strip()}"
    return f"results/{study.name}{inner}" if out is None else os.fspath(out)


@lcscore.using_plugins([])
def run(
    *arguments: Argument,
    out: Location = None,
    quiet: bool = False,
    shard: str | None = None,
    **values: Any,
) -> sweep.Results:
    """Do the missing runs of a sweep, and return all that its folder then holds.

    Positional arguments are those of `lcs-sweep run`, and the first may be the `DictConfig` of a
    Hydra app. `config_dir` and `shard` are its options. Any other keyword sets a key, or sweeps it:

        sweep.run("my_study.yaml", "executor=ray", beta=[0.1, 0.2], seeds=30, out="results/a")

    Bad input raises `InputError`. A run that fails raises nothing: see `Results.failures`.
    """
    study, location, call = read_call("run", arguments, values, out, shard)
    Launch.of(study, location, shard).execute(call, Display(quiet))
    return sweep.load(location)


def read_call(
    name: str,
    arguments: Sequence[Argument],
    values: Mapping[str, Any],
    out: Location,
    shard: str | None = None,
) -> tuple[Study, str, str]:
    """A call from Python: its study, its folder, and its text as it can be made again."""
    given = [each if isinstance(each, DictConfig) else str(each) for each in arguments]
    named = with_frames_named(values)
    if any(has_credentials(str(each)) for each in (*given, *named.values())):
        raise InputError(NO_CREDENTIALS)
    study = load_study(given, values, search=None if name == "run" else name)
    location = location_of(study, out, shard)
    words = [each for each in given if isinstance(each, str)]
    named |= {} if shard is None else {"shard": shard}
    if not named and words == given:
        return study, location, command(name, *words, "--out", location)
    texts = [repr(each) if isinstance(each, str) else "config" for each in given]
    texts += [f"{key}={value!r}" for key, value in (named | {"out": location}).items()]
    return study, location, f"sweep.{name}({', '.join(texts)})"
