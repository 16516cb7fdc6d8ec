"""CPU time on real inputs, beside peers in one run. Needs `pip install xcsf scikit-ExSTraCS`."""

import argparse
import resource
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from peers import TEST_BATCH, Timing, print_side_by_side
from sklearn import datasets

import lcscore
from lcscore.tables import Table, split

TRIALS, ITERATIONS = 20_000, 10_000
RMUX6 = {"population_size": 800, "theta": 12, "crossover": "uniform", "record_every": 250}
XCSPP_NAMES = {"ordered": "obr", "unordered": "ubr", "centre_spread": "csr"}
# ExSTraCS's defaults. Its covering and mutation are its own, so there ours stay the table's.
AS_EXSTRACS = {
    **{"population_size": 1000, "accuracy_power": 1, "theta": 25, "nu": 0.8},
    **{"tournament_size": 0.5, "subsumption_experience": 20, "validation_share": 0},
    "fitness_sharing": False,
}


def time_ours(representation, seed):
    settings = RMUX6 | {"trials": TRIALS, "representation": representation}
    summary = lcscore.run("xcs_butz_wilson", "real_multiplexer", settings, seed).summary
    return Timing(1e6 * summary["cpu_seconds"] / TRIALS, summary["mean_performance"])


def time_xcspp(program, representation, seed):
    """It takes no seed."""
    options = {
        **{"rmux": 6, "repr": XCSPP_NAMES[representation], "max-population": 800, "s-0": 1},
        **{"tau": 0, "do-as-subsumption": "false", "iter": TRIALS, "summary-interval": TRIALS},
    }
    command = [Path(program).resolve(), *(f"--{key}={value}" for key, value in options.items())]
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    with tempfile.TemporaryDirectory() as scratch:
        output = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=True)
    seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
    return Timing(1e6 * seconds / TRIALS, float(output.stdout.split()[-5]) / 1000)


def time_xcsf(seed):
    import xcsf

    learner = xcsf.XCS(
        **{"x_dim": 6, "y_dim": 1, "n_actions": 2, "omp_num_threads": 1, "pop_init": False},
        **{"random_state": seed + 1, "pop_size": 800, "e0": 0.01, "beta": 0.2, "theta_sub": 20},
        ea={"select_type": "roulette", "theta_ea": 12, "subsumption": True},
        action={"type": "integer"},
        condition={"type": "hyperrectangle_ubr", "args": {"min": 0, "max": 1, "spread_min": 0.1}},
        prediction={"type": "constant"},
    )
    random = np.random.default_rng(seed)
    inputs, actions = random.random((2, TRIALS, 6)), random.integers(2, size=TRIALS)
    bits = inputs >= 0.5
    answers = np.take_along_axis(bits, 2 + bits[..., :2] @ [[2], [1]], axis=2)[..., 0]
    lessons = list(zip(inputs[0], actions.tolist(), 1.0 * (actions == answers[0]), strict=True))
    started, predictions = time.process_time(), []
    for first in range(0, TRIALS, TEST_BATCH):
        for lesson in lessons[first : first + TEST_BATCH]:
            learner.fit(*lesson)
        predictions.append(learner.predict(inputs[1, first : first + TEST_BATCH]))
    seconds = time.process_time() - started
    return Timing(1e6 * seconds / TRIALS, np.mean(np.vstack(predictions).argmax(1) == answers[1]))


def time_ucs(path, seed):
    """Each of our iterations also has a test trial, which ExSTraCS is spared."""
    settings = AS_EXSTRACS | {"path": path, "trials": ITERATIONS, "record_every": 250}
    summary = lcscore.run("ucs", "table", settings, seed).summary
    return Timing(1e6 * summary["cpu_seconds"] / ITERATIONS, summary["test_performance"])


def time_exstracs(path, seed):
    """Without attribute tracking and compaction, which `ucs` lacks."""
    from skExSTraCS import ExSTraCS

    table = Table.from_bytes(lcscore.read_inputs("ucs", "table", {"path": path})["path"])
    training, _, test = split(table, 0, 0, 0.2, group_copies=bool(table.heading.copies))
    extras = {"do_attribute_tracking": False, "do_attribute_feedback": False}
    learner = ExSTraCS(ITERATIONS, rule_compaction=None, random_state=seed, **extras)
    started = time.process_time()
    learner.fit(table.values[training], table.labels[training])
    seconds = time.process_time() - started
    right = learner.predict(table.values[test]) == table.labels[test]
    return Timing(1e6 * seconds / ITERATIONS, right.mean())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--xcspp", metavar="PROGRAM", help="time xcspp's xcsr too")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    print("| Problem | Implementation | µs | Ratio | Outcome |\n|---|---|---|---|---|")
    for representation in XCSPP_NAMES:
        timers = {"xcs_butz_wilson": partial(time_ours, representation)}
        if arguments.xcspp:
            timers["xcspp"] = partial(time_xcspp, arguments.xcspp, representation)
        if representation == "unordered":
            timers["xcsf"] = time_xcsf
        print_side_by_side(f"rmux6, {representation}", timers, arguments.seeds)
    with tempfile.TemporaryDirectory() as scratch:
        for name in "wine", "breast_cancer":
            path = f"{scratch}/{name}.csv"
            getattr(datasets, f"load_{name}")(as_frame=True).frame.to_csv(path, index=False)
            timers = {"ucs": partial(time_ucs, path), "ExSTraCS": partial(time_exstracs, path)}
            print_side_by_side(name, timers, arguments.seeds)


if __name__ == "__main__":
    main()
