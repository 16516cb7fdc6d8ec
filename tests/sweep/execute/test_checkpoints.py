"""A long run goes on after any kill, to the numbers of an undisturbed one."""

import os
import re
import signal
import sys
import time
from contextlib import closing
from random import Random

import pytest

import sweep
from lcscore.runs import checkpoint
from lcscore.runs.experiment import Experiment
from sweep.store import StoreReader
from sweep.store.checkpoints import path_of
from tests.needs import needs_ray
from tests.sweep.execute.cluster import Cluster, in_the_relay, on_path
from tests.sweep.support import assert_same_results, is_gone, lcs_sweep, specs_of, wait_for

LONG_RUN = ("problem=mux11", "trials=3000000", "record_every=10000")
ENDLESS = ("trials=1e11", "record_every=1000000")
OFTEN = "executor.checkpoint_every=0.1"
SHOW_PROGRESS = """
from sweep.progress import Display
Display.refresh = lambda self, workers, long_runs: print(long_runs, flush=True)
"""
IN_A_TERMINAL = """
import os, signal, sys
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests themselves may run under nohup
os.login_tty(os.open(sys.argv[1], os.O_RDWR))
os.execv(sys.argv[2], sys.argv[2:])
"""
# A worker goes slowly, and stands still after 800,000 trials of its own. So however busy the
# machine is, a run is killed three times before it can end.
SLOW_WORKER = """
import sys, time
if any("execute.local" in word or "default_worker" in word for word in sys.orig_argv[:3]):
    from sweep.execute.worker import Worker
    def watcher(self, experiment, run_id, real=Worker._watcher):
        advance, last = experiment.advance, experiment.recorder.trial + 800_000
        def slowly(trials):
            advance(min(trials, 20_000, last - experiment.recorder.trial))
            time.sleep(0.01)
        experiment.advance = slowly
        return real(self, experiment, run_id)
    Worker._watcher = watcher
"""


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    out = tmp_path_factory.mktemp("undisturbed")
    sweep.run(*LONG_RUN, out=out, quiet=True)
    assert not (out / "checkpoints").exists()
    return out


def saved_trial(out):
    standings = StoreReader(out).standings() if (out / "checkpoints").exists() else {}
    return max((standing.trials_done for standing in standings.values()), default=0)


def wait_for_a_random_moment(driver, out, before, random):
    """Within a few saves of the first one that gets further than `before`."""
    driver.wait_for(lambda: saved_trial(out) > before)
    time.sleep(0.3 * random.random())


def start_and_kill(out, random, executor, env):
    before = saved_trial(out)
    with lcs_sweep(
        "run", *LONG_RUN, OFTEN, f"executor={executor}", "--out", out, env=env
    ) as driver:
        wait_for_a_random_moment(driver, out, before, random)
        family = driver.family()
        driver.popen.kill()
        wait_for(lambda: all(map(is_gone, family)))
    return saved_trial(out)


def test_killed_at_random_moments_it_ends_alike(undisturbed, tmp_path, cli):
    random, out = Random(0), tmp_path / "out"
    slow = {"PYTHONPATH": on_path(tmp_path / "site", SLOW_WORKER)}
    for _ in range(2):
        trial = start_and_kill(out, random, "local", slow)
    assert f"saved at trial {trial:,} of 3,000,000, performance " in cli("status", out)
    assert f"goes on from trial {trial:,}." in cli("run", *LONG_RUN, "--out", out)
    assert_same_results(out, undisturbed)
    assert not list((out / "checkpoints").iterdir())


@needs_ray
def test_on_ray_it_ends_alike_after_kills_and_a_lost_node(undisturbed, tmp_path):
    random, out = Random(1), tmp_path / "out"
    slow = on_path(tmp_path / "site", SLOW_WORKER)
    with closing(Cluster()) as cluster:
        node = cluster.add_node(slow)
        env = cluster.env | {"RAY_ADDRESS": cluster.address}
        env |= in_the_relay(tmp_path, "pool.LONG_CALL_SECONDS = 0")  # fetch checkpoints at once
        start_and_kill(out, random, "ray", env)
        before = start_and_kill(out, random, "local", {"PYTHONPATH": slow})
        with lcs_sweep("run", *LONG_RUN, OFTEN, "executor=ray", "--out", out, env=env) as driver:
            wait_for_a_random_moment(driver, out, before, random)
            node.kill()
            driver.wait_to_say("A worker died")
            at_the_loss = saved_trial(out)
            cluster.add_node()
            output = driver.finish()
    assert re.findall(r"goes on from trial ([\d,]+)", output) == [f"{before:,}", f"{at_the_loss:,}"]
    assert_same_results(out, undisturbed)
    assert not list((out / "checkpoints").iterdir())


def test_a_run_that_gets_further_outlives_any_number_of_workers(tmp_path):
    with lcs_sweep("run", *ENDLESS, OFTEN, "--out", tmp_path) as driver:
        for _ in range(4):
            before = saved_trial(tmp_path)
            driver.wait_for(lambda before=before: saved_trial(tmp_path) > before)
            (worker,) = driver.popen.children()
            worker.kill()
            wait_for(lambda worker=worker: set(driver.popen.children()) - {worker})
        driver.wait_for(lambda: driver.output.count("goes on from trial") == 4)


def test_closing_its_terminal_saves_it_and_other_commands_tell_of_that(tmp_path, cli):
    window, terminal = os.openpty()
    endless = ("run", *ENDLESS, "--out", tmp_path)
    under = [sys.executable, "-c", IN_A_TERMINAL, os.ttyname(terminal)]
    with lcs_sweep(*endless, under=under, before=SHOW_PROGRESS) as driver:
        with open(window, "rb", buffering=0) as screen:
            os.set_blocking(window, False)
            driver.wait_for(lambda: b"Progress(" in (screen.read() or b""))
        os.close(terminal)
        driver.finish(130)
    (run_id,) = StoreReader(tmp_path).standings()
    assert "1 run will go on from a checkpoint" in cli(*endless, "--dry-run")
    assert "saved, but not finished" in cli("rules", tmp_path, run_id, status=2)
    assert "earlier launch" not in cli("status", tmp_path)
    cli("run", "trials=10", "--out", tmp_path)
    assert ", by an earlier launch" in cli("status", tmp_path)


def test_under_nohup_a_hangup_changes_nothing(tmp_path):
    with lcs_sweep("run", *ENDLESS, OFTEN, "--out", tmp_path, under=["nohup"]) as driver:
        for _ in range(3):
            before = saved_trial(tmp_path)
            driver.wait_for(lambda before=before: saved_trial(tmp_path) > before)
            driver.popen.send_signal(signal.SIGHUP)
        assert "Saving" not in driver.output


@pytest.mark.parametrize(
    ("executor", "number"),
    [
        ("local", signal.SIGTERM),
        ("local", signal.SIGUSR1),
        pytest.param("ray", signal.SIGINT, marks=needs_ray),
    ],
)
def test_a_signal_saves_it(tmp_path, executor, number):
    words = "run", *ENDLESS, f"executor={executor}", "executor.workers=1", "--out", tmp_path
    with lcs_sweep(*words, before=SHOW_PROGRESS) as driver:
        driver.wait_to_say("Progress(")
        slurm_too = driver.popen.children() if executor == "local" else []
        for process in driver.popen, *slurm_too:
            process.send_signal(number)
        assert "Saving 1 unfinished run." in driver.finish(130)
    assert saved_trial(tmp_path) > 0


@pytest.mark.parametrize("fault", ["damaged", "of another run"])
def test_a_faulty_checkpoint_is_dropped(tmp_path, cli, fault):
    """The other run's arrays have the same shapes."""
    (spec,), (other,) = specs_of("trials=5000"), specs_of("trials=5000", "ga=false", "mam=false")
    saved = spec if fault == "damaged" else other
    experiment = Experiment(saved.learner, saved.family, saved.settings, 0)
    experiment.advance(4999)
    state = checkpoint.save(experiment, saved.identity["run_id"])
    cli("run", "trials=10", "--out", tmp_path)
    (tmp_path / "checkpoints").mkdir()
    file = tmp_path / path_of(spec.identity["run_id"])
    file.write_bytes(state[:-100] if fault == "damaged" else state)
    assert "saved at" not in cli("status", tmp_path)
    assert f"is dropped, as it is {fault}" in cli("run", "trials=5000", "--out", tmp_path)
    assert "is identical" in cli("rerun", tmp_path, spec.identity["run_id"])
