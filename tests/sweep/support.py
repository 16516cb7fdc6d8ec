"""Running the real command, and looking at what it left."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from sweep.execute.protocol import Batch, Setup
from sweep.execute.rows import unpack
from sweep.execute.worker import Worker
from sweep.plan.build import build_plan
from sweep.store import StoreReader
from sweep.study import catalog
from sweep.study.compose import load_study

ROOT = Path(__file__).parents[2]
ENVIRONMENTS = Path(__file__).parent / "environments"
PATIENCE = 240  # seconds; only a broken test waits this long
TABLES = ("runs", "curves", "populations")
WOODS101 = "OOOOOOO\nO.....O\nO.O.O.O\nO.OFO.O\nOOOOOOO\n"  # two of its cells look alike


def grid_studies():
    """The shipped studies that are for `run`. Those for `bisect` give its `success`."""
    return [name for name, study in catalog.shipped("study").items() if "success" not in study]


def plan_of(*words, **values):
    return build_plan(load_study(words, values))


def specs_of(*words, **values):
    plan, runs = plan_of(*words, **values)
    return list(plan.specs(runs))


def specs_at(study, **values):
    """The runs of a loaded study with these values in place of its own, which spares Hydra."""
    (grid,) = study.grids
    seeds = values.pop("seed", grid.seeds)
    grid = replace(grid, values=grid.values | values, seeds=seeds)
    plan, runs = build_plan(replace(study, grids=[grid]))
    return list(plan.specs(runs))


def ids_of(*words, **values):
    return set(plan_of(*words, **values)[1].ids.tolist())


def results_of(*words):
    """Each run's tables, made in this process."""
    plan, runs = plan_of(*words)
    worker = Worker(Setup(plan, None, {}), lambda event: None)
    batches = (Batch(runs[i : i + 1], PATIENCE, 1 << 30) for i in range(len(runs)))
    return [tables_of(worker.execute(batch)) for batch in batches]


def tables_of(finished):
    decoded = {
        table: pq.read_table(pa.BufferReader(file)) for table, file in finished.files.items()
    }
    return unpack(finished.tables) | decoded


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return found


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Process:
    """A process of ours, with its output. Leaving the context ends it and its descendants."""

    def __init__(self, arguments, env=None, cwd=None):
        self._output = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.popen = psutil.Popen(
            [str(argument) for argument in arguments],
            env={**os.environ, **(env or {})},
            cwd=cwd or tempfile.gettempdir(),
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=subprocess.STDOUT,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def output(self):
        return Path(self._output.name).read_text(errors="replace")

    def family(self):
        return [] if is_gone(self.popen) else self.popen.children(recursive=True)

    def kill(self):
        for process in [self.popen, *self.family()]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.popen.wait()

    def wait_for(self, condition):
        def met():
            ended = self.popen.poll() is not None
            found = condition()
            assert found or not ended, self.output
            return found

        return wait_for(met)

    def wait_to_say(self, text):
        self.wait_for(lambda: text in self.output)

    def finish(self, status=0):
        """Check how it ends, and return its output."""
        with self:
            assert self.popen.wait(PATIENCE) == status, self.output
        assert "Traceback" not in self.output, self.output
        return self.output


def lcs_sweep(*words, env=None, cwd=None, under=(), before=""):
    """Start the command. `before` is Python code to run in the driver first."""
    paths = [ROOT, ENVIRONMENTS, *filter(None, [(env or {}).get("PYTHONPATH")])]
    program = f"{before}\nimport runpy; runpy.run_module('sweep', run_name='__main__')"
    env = {**(env or {}), "PYTHONPATH": os.pathsep.join(map(str, paths))}
    return Process([*under, sys.executable, "-Pc", program, *words], env, cwd)


def stored(out):
    return len(StoreReader(out).run_ids()) if StoreReader.exists(str(out)) else 0


def plain_tables(out):
    """What plain pandas reads, in a fixed order and without the timings."""
    frames = {table: pd.read_parquet(f"{out}/{table}") for table in TABLES}
    frames["runs"] = frames["runs"].drop(columns=["cpu_seconds", "total_cpu_seconds"])
    return {
        table: frame.sort_values("run_id", kind="stable", ignore_index=True)
        for table, frame in frames.items()
    }


def assert_same_results(out, expected):
    found, wanted = plain_tables(out), plain_tables(expected)
    assert len(wanted["runs"])
    for table in TABLES:
        pd.testing.assert_frame_equal(found[table], wanted[table], check_exact=True)


def assert_whole(out):
    """Plain pandas sees each run once, with all its rows and no others."""
    tables = plain_tables(out)
    runs = tables["runs"].set_index("run_id")
    assert runs.index.is_unique
    rows = -(-runs["trials_run"] // runs["record_every"])
    assert tables["curves"].groupby("run_id").size().to_dict() == rows.to_dict()
    assert tables["populations"].groupby("run_id").size().to_dict() == dict(
        runs["macroclassifiers"]
    )


class Trouble:
    """A study of ordinary runs and troubled ones, in a folder of its own."""

    ORDINARY = 60
    # The check that an environment is repeatable has tests of its own, and takes two processes.
    # The scheduler's clock jumps when only a hung run is left, so no other run is ever overdue.
    SHORTCUTS = """
import os
from sweep.execute import preflight, scheduler
preflight._suspects = lambda plan, runs: []
scheduler.GRACE_SECONDS = 1000
def tick(self, real=scheduler.Scheduler._tick):
    if len(self._jobs) == 1 and os.path.exists({hanging!r}):
        os.remove({hanging!r})
        self._clock += 2000
    real(self)
scheduler.Scheduler._tick = tick
"""

    def __init__(self, folder, *troubles, seeds=1):
        self.folder = folder / "trouble"
        self.folder.mkdir()
        self.switch, self.study = self.folder / "switch", self.folder / "study.yaml"
        self.switch.touch()
        troubled = {
            "problem": "gymnasium",
            "env": "troubled:Troubled-v0",
            "env_options": [f"trouble:{trouble} switch:{self.switch}" for trouble in troubles],
            "trials": 5,
            # Late seeds, so that they come when batches have grown.
            "seed": list(range(40, 40 + seeds)),
        }
        ordinary = {"trials": 200, "seeds": self.ORDINARY}
        self.study.write_text(yaml.safe_dump({"grid": [ordinary, troubled]}))

    def launch(self, *words, **options):
        before = self.SHORTCUTS.format(hanging=str(self.folder / "hanging"))
        return lcs_sweep("run", self.study, *words, before=before, **options)

    def pids(self):
        return {int(note.name.removeprefix("pid-")) for note in self.folder.glob("pid-*")}

    def closed(self):
        """The processes that have closed their troubled environment."""
        return {int(note.name.removeprefix("closed-")) for note in self.folder.glob("closed-*")}

    def end(self):
        self.switch.unlink()
