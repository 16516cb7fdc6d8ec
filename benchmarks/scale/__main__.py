"""What a sweep costs beyond its runs: `python benchmarks/scale [PART ...]`, on an idle machine."""

import argparse
import json
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from types import SimpleNamespace

from measure import THIS_CHECKOUT, measure, python

from sweep.plan.build import build_plan
from sweep.study.compose import load_study

EXECUTORS = ("executor=local", "executor=ray")
ROUNDS = int(os.environ.get("ROUNDS", 5))
CHECKOUTS = [THIS_CHECKOUT]
PROBLEMS = os.environ.get("PROBLEMS", "mux6,mux11,mux20,woods1,maze4").split(",")
TINY = "trials=10"
LEAN = ("save_curves=false", "save_population=false")
MILLION = [f"{key}=range(0.05,1,0.1)" for key in ("beta", "alpha", "mu", "nu", "p_wildcard")]
MILLION += ["theta=range(1,11)", TINY]
LAB = {
    "algorithm/own.yaml": "defaults: [xcs]\ntheta: 5",
    "problem/own.yaml": "defaults: [mux6]\nwindow: 400",
    "experiment/own.yaml": "# @package _global_\nmu: 0.05",
}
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
    six = "beta=0.1,0.2", "seeds=3"
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LCS_SWEEP_CACHE"] = scratch
        print(f"six runs with the first compilation: {measure(*six).in_all:.1f} s")
        del os.environ["LCS_SWEEP_CACHE"]
        for name, text in LAB.items():
            Path(scratch, name).parent.mkdir()
            Path(scratch, name).write_text(text)
        own = "--config-dir", scratch, "algorithm=own", "problem=own", "+experiment=own"
        cases = [(six, c) for c in CHECKOUTS] + [(("demo", "seeds=1"), c) for c in CHECKOUTS]
        cases.append(((*six, *own), THIS_CHECKOUT))
        rounds = [[measure(*words, checkout=c) for words, c in cases] for _ in range(ROUNDS)]
    for (words, checkout), found in zip(cases, zip(*rounds, strict=True), strict=True):
        first, in_all = (
            spread([vars(f)[span] for f in found], ".2f") for span in ("first", "in_all")
        )
        print(f"{checkout}, {' '.join(words)}: first result at {first} s, {in_all} s in all")


def spread(values, form):
    """The median, and the range."""
    low, middle, high = (format(f(values), form) for f in (min, statistics.median, max))
    return f"{middle} ({low} to {high})"


def in_turns(*words):
    """Each executor's measurements. They take turns, since a machine's speed drifts."""
    sides = list(product(EXECUTORS, CHECKOUTS))
    rounds = [[measure(*words, e, checkout=c) for e, c in sides] for _ in range(ROUNDS)]
    return zip([f"{c}, {e}" for e, c in sides], zip(*rounds, strict=True), strict=True)


def overhead(runs=50_000):
    for executor, found in in_turns(TINY, f"seeds={runs}", "executor.workers=1"):
        in_all = spread([1e3 * f.in_all / runs for f in found], ".3f")
        working = spread([1e3 * f.working / runs for f in found], ".3f")
        print(f"{executor}: {in_all} ms a tiny run in all, {working} without start-up")


def peers():
    for peer in ("hydra", "tune"):
        command = [sys.executable, Path(__file__).with_name("peers.py"), peer]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        print(f"{peer}: {1e3 * float(output.split()[-1]):.0f} ms a job without start-up")


def two_bare_processes(words):
    # Dealt out by cost, so that the two get equal work.
    runs = sorted(bare_runs(*words), key=lambda arguments: arguments[2]["trials"])
    with tempfile.TemporaryDirectory() as scratch:
        halves = [Path(scratch, str(half)) for half in range(2)]
        for half, file in enumerate(halves):
            file.write_bytes(pickle.dumps(runs[half::2]))
        in_all = timed(*([sys.executable, "-c", BARE_PROCESS, file] for file in halves))
        return SimpleNamespace(in_all=in_all, working=max(float(f.read_text()) for f in halves))


def compare_with_bare(words):
    """Each sweep against the mean of the bare processes just before it and just after."""
    bare = [two_bare_processes(words)]
    shares = {executor: {"in_all": [], "working": []} for executor in EXECUTORS}
    for executor in EXECUTORS * ROUNDS:
        found = measure(*words, executor, "executor.workers=2")
        bare.append(two_bare_processes(words))
        for span, values in shares[executor].items():
            around = statistics.mean(getattr(b, span) for b in bare[-2:])
            values.append(around / getattr(found, span))
    print(f"{' '.join(words)}: bare {spread([b.in_all for b in bare], '.0f')} s")
    for executor, share in shares.items():
        in_all, working = (spread(values, ".1%") for values in share.values())
        print(f"  {executor}: {in_all} in all, {working} without start-up")


def efficiency():
    compare_with_bare(["seeds=5000"])
    compare_with_bare(["trials=2000,200000", "seeds=300"])


def large_launch(checkout, *more_axes):
    """Every run is a cell of its own, which is the hardest case for ids and for the ranking."""
    words = [*MILLION, *more_axes]
    with tempfile.TemporaryDirectory() as out:
        found, again = (measure(*words, out=out, checkout=checkout) for _ in range(2))
        files = list(Path(out).glob("*/*.parquet"))
        print(
            f"{checkout}: first result at {found.first:.1f} s, {found.in_all:.0f} s in all, "
            f"{found.all_cpu:.0f} s of CPU, driver {found.memory / 1e6:.0f} MB, "
            f"{sum(f.parent.name == 'runs' for f in files)} files a table, "
            f"{sum(f.stat().st_size for f in files) / 1e6:.0f} MB; "
            f"again {again.in_all:.1f} s and {again.memory / 1e6:.0f} MB"
        )


def million():
    for checkout in CHECKOUTS:
        large_launch(checkout)


def ten_million():
    large_launch(THIS_CHECKOUT, "epsilon0=range(1,11)")


def merge():
    """A few shards have full parts, which are copied. Many have small ones, to be encoded anew."""
    for count in (8, 100):
        with tempfile.TemporaryDirectory() as scratch:
            tasks = [f"{scratch}/shards/{number}" for number in range(1, count + 1)]
            for number, task in enumerate(tasks, 1):
                measure(*MILLION, "--shard", f"{number}/{count}", out=task)
            copy = timed(["cp", "-r", f"{scratch}/shards", f"{scratch}/copy"])
            found, again = (measure(*tasks, out=f"{scratch}/all", command="merge") for _ in "12")
            status = timed([sys.executable, "-m", "sweep", "status", *tasks])
        print(
            f"{count} shards: {found.in_all:.1f} s and {found.memory / 1e6:.0f} MB, again "
            f"{again.in_all:.1f} s; cp -r {copy:.1f} s; status {status:.1f} s"
        )


def driver():
    """With two cores, what the driver spends per second whatever it does weighs on each run."""
    cases = {
        "default recording": (4000, []),
        "leanest recording": (12_000, LEAN),
        "leanest recording, tiny runs": (30_000, [TINY, *LEAN]),
    }
    for case, (runs, words) in cases.items():
        for executor, found in in_turns(*words, f"seeds={runs}"):
            print(
                f"{executor}, {case}: {spread([1e3 * f.cpu / runs for f in found], '.3f')} ms of "
                f"driver CPU a run, {spread([f.cpu / f.working for f in found], '.1%')} of a core"
            )


def cores():
    """How many cores one driver feeds: a run's CPU time over what the driver spends on the run."""
    replay = "benchmarks/scale/replay.py"  # each checkout has its own
    for problem in PROBLEMS:
        rounds = [
            [json.loads(python(c, replay, problem)) for c in CHECKOUTS] for _ in range(ROUNDS)
        ]
        for checkout, found in zip(CHECKOUTS, zip(*rounds, strict=True), strict=True):
            print(
                f"{checkout}, {problem}: {spread([1e3 * f['run'] for f in found], '.1f')} ms a run"
            )
            for case in found[0]["driver"]:
                spent = spread([1e6 * f["driver"][case] for f in found], ".0f")
                fed = spread([f["run"] / f["driver"][case] for f in found], ",.0f")
                print(f"  {case}: {spent} µs on the driver, {fed} cores")


USUAL_PARTS = (startup, overhead, peers, efficiency, million, merge, driver, cores)
PARTS = {part.__name__: part for part in (*USUAL_PARTS, ten_million)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument(
        "--beside",
        type=Path,
        metavar="CHECKOUT",
        help="startup, overhead, million, driver and cores measure it too, in turns with this one",
    )
    options = parser.parse_args()
    CHECKOUTS += [options.beside.resolve()] if options.beside else []
    for checkout in CHECKOUTS:
        measure(TINY, checkout=checkout)  # compiles
    for part in [PARTS[name] for name in options.parts] or USUAL_PARTS:
        part()
