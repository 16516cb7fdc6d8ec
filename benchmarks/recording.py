"""What recording, the convergence check and writing add to a run's CPU time."""

import argparse
import math
import tempfile
import time
from contextlib import ExitStack

from sweep.execute.protocol import Batch, Setup
from sweep.execute.rows import unpack
from sweep.execute.worker import Worker
from sweep.plan.build import build_plan
from sweep.store import StoreWriter
from sweep.study.compose import load_study

BARE = ["record_every=1e9", "target=null", "save_curves=false", "save_population=false"]
ROUNDS = 40


def measure(problem, runs_per_round):
    """Seconds in the kernel and in all, for bare and default runs. They take turns."""
    with ExitStack() as stack:
        sides = []
        for overrides in BARE, []:
            words = [f"problem={problem}", f"seeds={ROUNDS * runs_per_round}", *overrides]
            plan, runs = build_plan(load_study(words, {}))
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            store = stack.enter_context(StoreWriter(folder, print))
            sides.append((Worker(Setup(plan, None, {}), print), runs, store))
        kernel, total = [0.0, 0.0], [0.0, 0.0]
        for first in range(0, ROUNDS * runs_per_round, runs_per_round):
            for side, (worker, runs, store) in enumerate(sides):
                started = time.process_time()
                batch = Batch(runs[first : first + runs_per_round], math.inf, 2**30)
                tables = unpack(worker.execute(batch).tables)
                store.add(tables)
                if first // runs_per_round % 10 == 9:
                    store.commit()
                total[side] += time.process_time() - started
                kernel[side] += sum(tables["runs"]["cpu_seconds"].to_pylist())
    return kernel, total


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    print("| Problem | Bare run, ms | Recording and check | With writing |\n|---|---|---|---|")
    for problem, runs in {"mux6": 50, "mux11": 12, "mux20": 2, "maze4": 2}.items():
        kernel, total = measure(problem, runs)
        added = [f"{default / bare - 1:+.1%}" for bare, default in (kernel, total)]
        print(f"| {problem} | {1e3 * total[0] / ROUNDS / runs:.1f} | {added[0]} | {added[1]} |")


if __name__ == "__main__":
    main()
