"""What recording, the convergence check and writing add to a run, and what a checkpoint costs."""

import argparse
import math
import statistics
import tempfile
import time
from contextlib import ExitStack

from lcscore.runs import checkpoint
from lcscore.runs.experiment import Experiment
from sweep.execute.protocol import Batch, Setup
from sweep.execute.rows import unpack
from sweep.execute.worker import Worker
from sweep.plan.build import build_plan
from sweep.store import StoreWriter
from sweep.study.compose import load_study
from sweep.study.keys import known_keys

BARE = ["record_every=1e9", "target=null", "save_curves=false", "save_population=false"]
ROUNDS = 40
SAVES = 3
# Rules and rows make a state large. This parity cannot be learnt, so its rules stay distinct.
WIDE_PARITY = {"bits": 135, "relevant_bits": 135, "p_wildcard": 0.9, "record_every": 1000}
LARGE_STATES = {
    "N = 100,000, 135 bits": (
        "parity",
        WIDE_PARITY | {"population_size": 10**5, "trials": 200_000},
    ),
    "mux6, a curve of 1,000,000 rows": ("multiplexer", {"record_every": 10, "trials": 10**7}),
}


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
                finished = worker.execute(batch)
                store.add(tables := unpack(finished.tables), files=finished.files)
                if first // runs_per_round % 10 == 9:
                    store.commit()
                total[side] += time.process_time() - started
                kernel[side] += sum(tables["runs"]["cpu_seconds"].to_pylist())
    return kernel, total


def timed(work, *arguments):
    """The median seconds of CPU and of wall time."""
    cpu, wall = [], []
    for _ in range(SAVES):
        started = time.process_time(), time.perf_counter()
        work(*arguments)
        cpu.append(time.process_time() - started[0])
        wall.append(time.perf_counter() - started[1])
    return statistics.median(cpu), statistics.median(wall)


def checkpoints():
    """The run stands still while its worker saves, and goes on while the driver writes."""
    period = known_keys()["executor.checkpoint_every"].default
    print(
        f"| State | Rules | MB | Worker's CPU, s | Pause, s | Driver's CPU, s | Of {period:g} s |"
    )
    print("|---" * 7 + "|")
    for name, (family, settings) in LARGE_STATES.items():
        experiment = Experiment("xcs", family, settings, seed=0)
        experiment.advance(settings["trials"] - 1)
        state = checkpoint.save(experiment, "")
        cpu, pause = timed(checkpoint.save, experiment, "")
        with tempfile.TemporaryDirectory() as folder, StoreWriter(folder, print) as store:
            writing, _ = timed(store.save_checkpoint, "0" * 16, state)
        size = f"{experiment.learner.macroclassifiers:,} | {len(state) / 1e6:.1f}"
        share = max(cpu + writing, pause) / period
        print(f"| {name} | {size} | {cpu:.2f} | {pause:.2f} | {writing:.3f} | {share:.1%} |")


def recording():
    print("| Problem | Bare run, ms | Recording and check | With writing |\n|---|---|---|---|")
    for problem, runs in {"mux6": 50, "mux11": 12, "mux20": 2, "maze4": 2}.items():
        kernel, total = measure(problem, runs)
        added = [f"{default / bare - 1:+.1%}" for bare, default in (kernel, total)]
        print(f"| {problem} | {1e3 * total[0] / ROUNDS / runs:.1f} | {added[0]} | {added[1]} |")


if __name__ == "__main__":
    parts = {"recording": recording, "checkpoints": checkpoints}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="by default, both")
    chosen = parser.parse_args().part
    for name in [chosen] if chosen else parts:
        parts[name]()
