"""CPU time per trial and memory against population size, each size in a process of its own."""

import resource
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import lcscore
from lcscore.experiment import Experiment

SIZES = (400, 2000, 10_000, 30_000, 100_000)
# Parity of 37 bits cannot be learnt, so the population stays full of distinct rules.
PROBLEM = {"bits": 37, "relevant_bits": 37, "p_wildcard": 0.8, "record_every": 10**9}
SLICES, SLICE_TRIALS = 50, 400


def measure(learner, size):
    lcscore.compile_learner(learner)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    settings = PROBLEM | {"population_size": size, "trials": 10**9}
    experiment = Experiment(learner, "parity", settings, 0)
    while experiment.learner.microclassifiers < size:
        experiment.advance(1000)
    experiment.advance(10_000)
    filled_at, matching = experiment.cpu_seconds, []
    for _ in range(SLICES):
        experiment.advance(SLICE_TRIALS)
        matching.append(experiment.learner.match_set.size)
    microseconds = 1e6 * (experiment.cpu_seconds - filled_at) / (SLICES * SLICE_TRIALS)
    kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return experiment.learner.macroclassifiers, np.mean(matching), microseconds, kilobytes


def main():
    print("| Learner | N | Rules | Match set | Index words | µs | Memory, MB |")
    print("|---|---|---|---|---|---|---|")
    for learner in "xcs_butz_wilson", "bucket_brigade", "zcs", "holland":
        for size in SIZES if learner == "xcs_butz_wilson" else SIZES[::2]:
            with ProcessPoolExecutor(1) as process:
                rules, matching, time, kilobytes = process.submit(measure, learner, size).result()
            words = round(PROBLEM["bits"] * size / 64)
            cells = f"{size:,}", f"{rules:,}", f"{matching:.0f}", f"{words:,}", f"{time:.1f}"
            print(f"| {learner} | {' | '.join(cells)} | {kilobytes / 1000:.1f} |")


if __name__ == "__main__":
    main()
