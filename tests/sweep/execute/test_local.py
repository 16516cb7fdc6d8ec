"""Sweeps on real worker processes, and the faults that they must survive."""

import os
import signal

import pandas as pd
import pytest

import sweep
from tests.needs import PRIVATE_MOUNTS, needs_mounts
from tests.sweep.support import (
    Trouble,
    assert_same_results,
    assert_whole,
    is_gone,
    lcs_sweep,
    stored,
    wait_for,
)

ONE = "executor.workers=1"  # where a second worker would only add its start-up
# Commits at every turn, and signals itself just before the nth operation on a matching file.
SIGNAL_AT = """
import os
from sweep.store import folder, writer
writer.COMMIT_SECONDS = 0
original, calls = folder.LocalFolder.{operation}, []
def operate(self, name, *rest):
    calls.extend([name] if name.startswith("{table}/") else [])
    if len(calls) == {nth}:
        calls.append(None)
        os.kill(os.getpid(), {number})
    original(self, name, *rest)
folder.LocalFolder.{operation} = operate
"""

# The first worker seems to compile until the file `compiled` appears. All others die meanwhile.
ONLY_THE_FIRST_LIVES = """
import os, sys, time
def wait_for(name):
    while not os.path.exists(name):
        time.sleep(0.05)
if "execute.local" in sys.orig_argv[2]:
    try:
        os.mkdir("first")
    except FileExistsError:
        wait_for("compiling")
        os._exit(7)
    import contextlib, lcscore, sweep.execute.worker as worker
    worker._turn_to_compile = contextlib.nullcontext  # other tests need that lock
    def compile_learner(*kernels, real=lcscore.compile_learner):
        open("compiling", "w").close()
        wait_for("compiled")
        real(*kernels)
    lcscore.is_compiled, lcscore.compile_learner = lambda *_: False, compile_learner
"""


def test_two_workers_and_an_extension_give_the_numbers_of_one_worker(undisturbed, tmp_path, cli):
    grid, expected = undisturbed
    sweep.run("beta=0.2", "mu=0.1,0.05", "seeds=10", "trials=2000", ONE, out=tmp_path, quiet=True)
    first = pd.read_parquet(tmp_path / "runs").set_index("run_id")["cpu_seconds"]
    output = cli("run", *grid, "executor.workers=2", "--out", tmp_path)
    assert "20 already there, 80 to do" in output
    assert_same_results(tmp_path, expected)
    after = pd.read_parquet(tmp_path / "runs").set_index("run_id")["cpu_seconds"]
    assert after[first.index].equals(first), "a stored run was done again"


def test_seven_parameter_study_has_every_run_once(tmp_path, cli):
    cli("run", "seven_parameters", "trials=100", "--out", tmp_path)
    runs = pd.read_parquet(tmp_path / "runs")
    seven = ["beta", "epsilon0", "alpha", "theta", "mu", "nu", "population_size"]
    assert len(runs) == len(runs.drop_duplicates([*seven, "seed"])) == 10_935
    assert (runs[seven].nunique() == 3).all()
    assert_whole(tmp_path)


@pytest.mark.parametrize(
    ("number", "operation", "table", "nth"),
    [
        pytest.param(signal.SIGKILL, "write", "runs", 3, id="kill-between-tables"),
        pytest.param(signal.SIGKILL, "delete", "curves", 2, id="kill-in-compaction"),
        pytest.param(signal.SIGINT, "write", "runs", 3, id="ctrl-c-between-tables"),
        pytest.param(signal.SIGTERM, "delete", "curves", 2, id="sigterm-in-compaction"),
    ],
)
def test_signal_in_the_middle_of_a_write(undisturbed, tmp_path, number, operation, table, nth):
    grid, expected = undisturbed
    one_by_one = "from sweep.execute import backlog; backlog.MAX_BATCH_BYTES = 1"
    code = SIGNAL_AT.format(operation=operation, table=table, nth=nth, number=int(number))
    driver = lcs_sweep("run", *grid, ONE, "--out", tmp_path, before=code + one_by_one)
    driver.finish(-number if number == signal.SIGKILL else 130)
    assert 0 < stored(tmp_path) < 100
    if number != signal.SIGKILL:
        assert_whole(tmp_path)
    sweep.run(*grid, ONE, out=tmp_path, quiet=True)
    assert_same_results(tmp_path, expected)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_long_runs_show_progress_and_end_with_the_driver(tmp_path, number):
    endless = ["trials=1e11", "record_every=1e6", "seeds=2", "--out", tmp_path]
    every_tick = "from sweep import progress; progress.LINE_SECONDS = 0"
    with lcs_sweep("run", *endless, before=every_tick) as driver:
        driver.wait_to_say("/100,000,000,000")
        workers = driver.family()
        driver.popen.send_signal(number)
        driver.finish(130 if number == signal.SIGINT else -number)
        assert workers
        wait_for(lambda: all(map(is_gone, workers)))


def test_killed_worker_live_status_and_second_sweep(tmp_path, cli):
    trouble, out = Trouble(tmp_path, "hang"), tmp_path / "out"
    with trouble.launch("executor.workers=2", "--out", out) as driver:
        (first,) = driver.wait_for(trouble.pids)
        os.kill(first, signal.SIGKILL)
        driver.wait_for(lambda: len(trouble.pids()) == 2 and stored(out) == Trouble.ORDINARY)
        assert "running\n60 done, 0 failed, 1 remaining" in cli("status", out)
        assert "another sweep is writing" in cli("run", "--out", out, status=2)
        trouble.end()
        assert "A worker died" in driver.finish()
    trouble.launch(ONE, "--out", tmp_path / "calm").finish()
    assert_same_results(out, tmp_path / "calm")


def test_runs_that_raise_or_crash_fail_alone_and_are_tried_again(tmp_path, cli):
    trouble, out = Trouble(tmp_path, "raise", "crash"), tmp_path / "out"
    output = trouble.launch("--out", out).finish(1)
    assert r"ValueError: the \x1b[2J[bold]lake is dry" in output
    failures = pd.read_parquet(out / "failures").sort_values("env_options")
    crash, raised = failures["error"]
    assert "its worker died 3 times (signal 9" in crash
    assert "troubled.py" in raised
    assert list(failures["seed"]) == [40, 40]
    assert stored(out) == Trouble.ORDINARY
    assert "60 done, 2 failed, 0 remaining" in cli("status", out)

    trouble.end()
    assert "2 to do" in trouble.launch("--out", out).finish()
    assert pd.read_parquet(out / "failures").empty
    assert_whole(out)


def test_time_limit_stops_a_long_run_and_kills_a_hung_one(tmp_path):
    trouble, out = Trouble(tmp_path, "hang"), tmp_path / "out"
    trouble.study.write_text(trouble.study.read_text() + "- {trials: 1e11, record_every: 1e6}\n")
    trouble.launch("executor.time_limit=1", "--out", out).finish(1)
    errors = pd.read_parquet(out / "failures").set_index("problem")["error"]
    assert sorted(errors.index) == ["gymnasium", "mux6"]
    assert errors.str.startswith("passed the time limit of 1 s").all()
    assert trouble.closed() == trouble.pids()
    assert stored(out) == Trouble.ORDINARY


@needs_mounts
def test_full_disk_is_explained_and_loses_nothing(undisturbed, tmp_path):
    grid, expected = undisturbed
    disk, copy = tmp_path / "disk", tmp_path / "copy"
    disk.mkdir()
    script = 'mount -t tmpfs -o size=400k tmpfs disk && "$@"; s=$?; cp -r disk copy; exit $s'
    eager = "from sweep.store import writer; writer.COMMIT_SECONDS = 0"
    under = [*PRIVATE_MOUNTS, "sh", "-c", script, "sh"]
    driver = lcs_sweep("run", *grid, ONE, "--out", disk, cwd=tmp_path, under=under, before=eager)
    output = driver.finish(1)
    assert "No space left on device. What was stored is safe" in output
    assert 0 < stored(copy) < 100
    assert_whole(copy)
    sweep.run(*grid, ONE, out=copy, quiet=True)
    assert_same_results(copy, expected)


def test_workers_that_cannot_start_end_the_sweep(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\nif 'execute.local' in sys.orig_argv[2]: os._exit(7)"
    )
    driver = lcs_sweep("run", "--out", tmp_path / "out", env={"PYTHONPATH": tmp_path})
    assert "workers keep dying as they start (exit status 7)" in driver.finish(1)


def test_workers_that_die_while_another_compiles_do_not_end_the_sweep(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(ONLY_THE_FIRST_LIVES)
    env = {"PYTHONPATH": tmp_path}
    words = "trials=100", "seeds=9", "executor.workers=2", "--out", "out"
    impatient = "from sweep.execute import scheduler; scheduler.FAILED_STARTS = 1"
    with lcs_sweep("run", *words, env=env, cwd=tmp_path, before=impatient) as driver:
        driver.wait_to_say("A worker died")
        (tmp_path / "compiled").touch()
        output = driver.finish()
    assert output.count("A worker died before it had work (exit status 7)") == 1
    assert stored(tmp_path / "out") == 9
