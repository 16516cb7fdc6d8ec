"""What a sweep costs beyond its runs: `python benchmarks/scale [PART ...]`, on an idle machine."""

import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import measure

import lcscore
from sweep.execute.backlog import MAX_BATCH_BYTES
from sweep.execute.protocol import Batch, Setup
from sweep.execute.rows import unpack
from sweep.execute.worker import Worker
from sweep.plan.build import build_plan
from sweep.store import StoreWriter
from sweep.study.compose import load_study

EXECUTORS = ("executor=local", "executor=ray")
TINY = "trials=10"
LEAN = ("save_curves=false", "save_population=false")
BARE_PROCESS = """
import pathlib, pickle, sys, time, lcscore
file = pathlib.Path(sys.argv[1])
runs = pickle.loads(file.read_bytes())
lcscore.compile_learner("xcs")
started = time.perf_counter()
for arguments in runs:
    lcscore.run(*arguments)
file.write_text(str(time.perf_counter() - started))
"""


def timed(*commands):
    """Seconds until all these commands, started together, have ended."""
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    assert not any([p.wait() for p in [subprocess.Popen(c, **quiet) for c in commands]])
    return time.perf_counter() - started


def bare_runs(*words):
    plan, runs = build_plan(load_study(words))
    return [(s.learner, s.family, s.settings, s.identity["seed"]) for s in plan.specs(runs)]


def startup():
    command = [sys.executable, "-m", "sweep", "run", "beta=0.1,0.2", "seeds=3", "--out"]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LCS_SWEEP_CACHE"] = scratch
        first, *later = (timed([*command, f"{scratch}/{i}"]) for i in range(6))
        del os.environ["LCS_SWEEP_CACHE"]
    print(
        f"six runs: {first:.1f} s with the first compilation, then {statistics.median(later):.2f} s"
    )


def overhead(runs=20_000):
    for executor in EXECUTORS:
        found = measure(TINY, f"seeds={runs}", executor, "executor.workers=1")
        print(
            f"{executor}: {1e3 * found.in_all / runs:.2f} ms a tiny run in all, "
            f"{1e3 * (found.last - found.first) / runs:.2f} ms without start-up"
        )


def peers():
    for peer in ("hydra", "tune"):
        command = [sys.executable, Path(__file__).with_name("peers.py"), peer]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        print(f"{peer}: {1e3 * float(output.split()[-1]):.0f} ms a job without start-up")


def efficiency():
    for words in (("seeds=5000",), ("trials=2000,200000", "seeds=300")):
        # Dealt out by cost, so that the two processes get equal work.
        runs = sorted(bare_runs(*words), key=lambda arguments: arguments[2]["trials"])
        with tempfile.TemporaryDirectory() as scratch:
            halves = [Path(scratch, str(half)) for half in range(2)]
            for half, file in enumerate(halves):
                file.write_bytes(pickle.dumps(runs[half::2]))
            bare = timed(*([sys.executable, "-c", BARE_PROCESS, file] for file in halves))
            bare_working = max(float(file.read_text()) for file in halves)
        for executor in EXECUTORS:
            found = measure(*words, executor, "executor.workers=2")
            print(
                f"{' '.join(words)} {executor}: bare {bare:.1f} s, sweep {found.in_all:.1f} s, "
                f"{bare / found.in_all:.0%}; without start-up "
                f"{bare_working / (found.last - found.first):.0%}"
            )


def million():
    """Every run is a cell of its own, which is the hardest case for ids and for the ranking."""
    axes = [f"{key}=range(0.05,1,0.1)" for key in ("beta", "alpha", "mu", "nu", "p_wildcard")]
    for runs, more in ((100_000, []), (1_000_000, ["theta=range(1,11)"])):
        with tempfile.TemporaryDirectory() as out:
            found = measure(TINY, *axes, *more, out=out)
            again = measure(TINY, *axes, *more, out=out)
            files = list(Path(out).glob("*/*.parquet"))
            print(
                f"{runs:,} runs: first result at {found.first:.1f} s, {found.in_all:.0f} s in all, "
                f"{found.all_cpu:.0f} s of CPU, "
                f"driver {max(found.memory, again.memory) / 1e6:.0f} MB, "
                f"{sum(f.parent.name == 'runs' for f in files)} files a table, "
                f"{sum(f.stat().st_size for f in files) / 1e6:.0f} MB; again {again.in_all:.1f} s"
            )


def driver():
    """With two cores, what the driver spends per second whatever it does weighs on each run."""
    cases = {
        "default recording": (4000, []),
        "leanest recording": (12_000, LEAN),
        "leanest recording, tiny runs": (30_000, [TINY, *LEAN]),
    }
    for executor in EXECUTORS:
        for case, (runs, words) in cases.items():
            found = measure(*words, f"seeds={runs}", executor)
            print(
                f"{executor}, {case}: {1e3 * found.cpu / runs:.3f} ms of driver CPU a run, "
                f"{found.cpu / (found.last - found.first):.1%} of a core"
            )


def cores():
    """How many cores one driver feeds: a run's CPU time over what the driver spends on the run."""
    for problem in ("mux6", "mux11", "mux20", "woods1", "maze4"):
        plan, runs = build_plan(load_study([f"problem={problem}", "seeds=100000"]))
        worker = Worker(Setup(plan, None, {}), lambda event: None)
        started = time.process_time()
        finished = worker.execute(Batch(runs, 1.0, MAX_BATCH_BYTES))
        on_worker = (time.process_time() - started) / finished.count
        # One real batch, received over and over, keeps a driver as busy as can be.
        with tempfile.TemporaryDirectory() as out, StoreWriter(out, print) as store:
            started, batches = time.process_time(), 0
            while time.process_time() - started < 4:
                store.add(unpack(pickle.loads(pickle.dumps(finished)).tables), finished.size)
                store.keep_up()
                batches += 1
            store.commit()
            on_driver = (time.process_time() - started) / batches / finished.count
        print(
            f"{problem}: {1e3 * on_worker:.1f} ms a run, {1e3 * on_driver:.2f} ms on the driver, "
            f"{on_worker / on_driver:.0f} cores"
        )


PARTS = {
    part.__name__: part for part in (startup, overhead, peers, efficiency, million, driver, cores)
}

if __name__ == "__main__":
    lcscore.compile_learner("xcs")
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
