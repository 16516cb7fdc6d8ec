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
from sweep.plan.build import build_plan
from sweep.study.compose import load_study

EXECUTORS = ("executor=local", "executor=ray")
TINY = "trials=10"
LEAN = ("save_curves=false", "save_population=false")
BARE_PROCESS = """
import pickle, sys, lcscore
for arguments in pickle.load(open(sys.argv[1], "rb")):
    lcscore.run(*arguments)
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
    for peer in ("hydra", "tune"):
        command = [sys.executable, Path(__file__).with_name("peers.py"), peer]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        print(f"{peer}: {1e3 * float(output.split()[-1]):.0f} ms a job without start-up")


def efficiency():
    for words in (("seeds=6000",), ("trials=2000,200000", "seeds=400")):
        # Dealt out by cost, so that the two processes get equal work.
        runs = sorted(bare_runs(*words), key=lambda arguments: arguments[2]["trials"])
        with tempfile.TemporaryDirectory() as scratch:
            halves = [Path(scratch, str(half)) for half in range(2)]
            for half, file in enumerate(halves):
                file.write_bytes(pickle.dumps(runs[half::2]))
            bare = timed(*([sys.executable, "-c", BARE_PROCESS, file] for file in halves))
        for executor in EXECUTORS:
            found = measure(*words, executor, "executor.workers=2")
            print(
                f"{' '.join(words)} {executor}: bare {bare:.1f} s, sweep {found.in_all:.1f} s, "
                f"{bare / found.in_all:.0%}; without start-up "
                f"{(bare - timed([sys.executable, '-c', FIRST_RUN])) / (found.last - found.first):.0%}"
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
                f"driver {max(found.memory, again.memory) / 1e6:.0f} MB, "
                f"{sum(f.parent.name == 'runs' for f in files)} files a table, "
                f"{sum(f.stat().st_size for f in files) / 1e6:.0f} MB; again {again.in_all:.1f} s"
            )


def driver():
    cpu = {}
    for executor in EXECUTORS:
        for recording, runs, words in (("default", 8000, ()), ("leanest", 8000, LEAN)):
            cpu[recording] = measure(*words, f"seeds={runs}", executor).cpu / runs
            print(f"{executor}, {recording}: {1e3 * cpu[recording]:.3f} ms of driver CPU a run")


def cores():
    """A run's CPU time over what the driver spends on it is the number of cores that it feeds."""
    for problem in ("mux6", "mux11", "mux20", "woods1", "maze4"):
        runs = bare_runs(f"problem={problem}", "seeds=4")
        started = time.process_time()
        for arguments in runs:
            lcscore.run(*arguments)
        print(f"{problem}: {1e3 * (time.process_time() - started) / len(runs):.1f} ms a run")


PARTS = {part.__name__: part for part in (startup, overhead, efficiency, million, driver, cores)}

if __name__ == "__main__":
    lcscore.compile_learner("xcs")
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
