"""Time and memory of the analysis of 100,000 real runs with 300 recorded rows each.

    python benchmarks/analysis.py [FOLDER]

The sweep takes a few minutes. Give a folder to keep it for the next time.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import sweep
from sweep.report import write_report

# Many cells of few seeds are the hardest case for the intervals and the tests.
GRID = [
    "beta=range(0.05,0.55,0.025)",
    "mu=range(0.02,0.22,0.02)",
    "nu=range(0,1,0.1)",
    "theta=range(1,11)",
    "seeds=5",
    *("problem=mux3", "trials=300", "record_every=1", "target=0.95", "window=50"),
]
STEPS = {
    "summary": lambda results: results.summary(),
    "report": write_report,
    "mean curves of all runs": lambda results: results.learning_curves(by="beta"),
    "convergence judged anew": lambda results: results.with_convergence(0.9, window=20),
    "safe ranges": lambda results: results.safe_ranges(),
    "ranks of the cells": lambda results: results.across_tasks(),
}


def measure(step: str, folder: str) -> str:
    wall, cpu = time.perf_counter(), time.process_time()
    results = sweep.load(folder)
    STEPS[step](results)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    return f"| {step} | {len(results.runs):,} | {wall:.1f} | {cpu:.1f} | {megabytes:,.0f} |"


def fill(folder: str) -> None:
    sweep.run(*GRID, out=folder)


def main(folder: str) -> None:
    # A new process for each step, so that each peak of memory is its own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as processes:
        processes.submit(fill, folder).result()
        print("| Step, with loading | Runs | Seconds | CPU seconds | Peak MB |")
        print("|---|---|---|---|---|")
        for step in STEPS:
            print(processes.submit(measure, step, folder).result(), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if len(sys.argv) > 1 else scratch)
