"""A long run goes on after any kill, to the numbers of an undisturbed one."""

import signal
import time
from random import Random

import pytest

import sweep
from sweep.store import StoreReader
from tests.sweep.support import assert_same_results, is_gone, lcs_sweep, wait_for

LONG_RUN = ("problem=mux11", "trials=30000000", "record_every=100000")
ENDLESS = ("trials=1e11", "record_every=1000000")
OFTEN = "executor.checkpoint_every=0.1"
SHOW_PROGRESS = """
from sweep.progress import Display
Display.refresh = lambda self, workers, long_runs: print(long_runs, flush=True)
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


@pytest.mark.parametrize("first_executor", ["local", "ray"])
def test_killed_at_random_moments_it_ends_alike(undisturbed, tmp_path, first_executor):
    random = Random(0)
    for executor in first_executor, "local":
        before = saved_trial(tmp_path)
        with lcs_sweep(
            "run", *LONG_RUN, OFTEN, f"executor={executor}", "--out", tmp_path
        ) as driver:
            driver.wait_for(lambda before=before: saved_trial(tmp_path) > before)
            time.sleep(0.3 * random.random())
            family = driver.family()
            driver.popen.kill()
            wait_for(lambda family=family: all(map(is_gone, family)))
    trial = saved_trial(tmp_path)
    status = lcs_sweep("status", tmp_path).finish()
    assert f"saved at trial {trial:,} of 30,000,000, performance " in status
    last = lcs_sweep("run", *LONG_RUN, f"executor={first_executor}", "--out", tmp_path)
    assert f"goes on from trial {trial:,}." in last.finish()
    assert_same_results(tmp_path, undisturbed)
    assert not list((tmp_path / "checkpoints").iterdir())


def test_a_run_that_gets_further_outlives_any_number_of_workers(tmp_path):
    with lcs_sweep("run", *ENDLESS, OFTEN, "--out", tmp_path) as driver:
        for _ in range(4):
            before = saved_trial(tmp_path)
            driver.wait_for(lambda before=before: saved_trial(tmp_path) > before)
            (worker,) = driver.popen.children()
            worker.kill()
            wait_for(lambda worker=worker: set(driver.popen.children()) - {worker})
        driver.wait_for(lambda: driver.output.count("goes on from trial") == 4)


@pytest.mark.parametrize(
    ("executor", "number"), [("local", signal.SIGTERM), ("ray", signal.SIGINT)]
)
def test_a_signal_saves_it_and_a_damaged_checkpoint_is_dropped(tmp_path, executor, number):
    endless = ("run", *ENDLESS, "--out", tmp_path)
    with lcs_sweep(*endless, f"executor={executor}", before=SHOW_PROGRESS) as driver:
        driver.wait_to_say("Progress(")
        slurm_too = driver.popen.children() if executor == "local" else []
        for process in driver.popen, *slurm_too:
            process.send_signal(number)
        assert "Saving 1 unfinished run." in driver.finish(130)
    assert saved_trial(tmp_path) > 0
    (file,) = (tmp_path / "checkpoints").iterdir()
    file.write_bytes(file.read_bytes()[:-100])
    assert "saved at" not in lcs_sweep("status", tmp_path).finish()
    with lcs_sweep(*endless) as driver:
        driver.wait_to_say("is dropped, as it is damaged")
