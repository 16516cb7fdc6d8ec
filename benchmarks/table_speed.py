"""What learning from a table costs, beside another checkout and a random forest.

    python benchmarks/table_speed.py OTHER_CHECKOUT [FILE ...]

To the files it adds three of scikit-learn's tables and two made ones. Each pair takes turns.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier

import lcscore
from lcscore.sklearn import LCSClassifier
from lcscore.tables import Table

TURNS, ROWS_ASKED, MOST_TRIALS, MOST_CELLS = 3, 20_000, 250_000, 10**8
SERVER = """
import hashlib, json, random, sys, time, lcscore

def trial(learner, family, settings):
    result = lcscore.run(learner, family, settings, 0)
    digest = hashlib.sha256(result.population["fitness"].tobytes()).hexdigest()
    return result.summary["cpu_seconds"] / settings["trials"], digest

def step(learner, bits, length):
    random.seed(0)
    draw = (lambda: random.getrandbits(1)) if bits else random.random
    rows = [[draw() for _ in range(length)] for _ in range(50_000)]
    agent = lcscore.Agent(learner, length if bits else lcscore.RealVectors.of_length(length), 2)
    agent.act(rows[0]), agent.learn(0)
    started = time.process_time()
    for row in rows:
        agent.learn(1000 * (agent.act(row) == (row[0] > 0.5)))
    return (time.process_time() - started) / len(rows), float(agent.rules()["fitness"].sum())

def defaults(learner, path):
    inputs = lcscore.read_inputs(learner, "table", {"path": path})
    return lcscore.catalog.settle(learner, "table", {"path": path}, inputs)

for line in sys.stdin:
    name, *arguments = json.loads(line)
    print(json.dumps(globals()[name](*arguments)), flush=True)
"""


def start(checkout):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    return subprocess.Popen([sys.executable, "-Pc", SERVER], env=environment, **pipes)


def ask(server, *question):
    print(json.dumps(question), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())


def compare(label, *calls):
    """Each call gives seconds and a digest of what was learnt."""
    times, digests = zip(*(call() for _ in range(TURNS) for call in calls), strict=True)
    ours, theirs = np.median(np.reshape(times, (TURNS, 2)), axis=0) * 1e6
    same = "yes" if len(set(digests)) == 1 else "no"
    print(f"| {label} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} | {same} |", flush=True)


def learning(ours, theirs, files):
    print("| Case | Ours, µs | Theirs, µs | Ratio | Same rules |\n" + "|---" * 5 + "|")
    for learner in "ucs", "xcs":
        for file in files:
            known = ask(theirs, "defaults", learner, str(file))
            most_trials = min(MOST_TRIALS, MOST_CELLS // len(table_in(file).attributes))
            for whose, server in ("their", theirs), ("our", ours):
                given = ask(server, "defaults", learner, str(file))
                settings = {name: given[name] for name in given.keys() & known.keys()}
                settings["record_every"] = 250  # as under problem=table
                settings["trials"] = min(given["trials"], most_trials)
                own = settings | {"group_copies": False}  # which 0.3.1 lacks
                calls = (
                    partial(ask, s, "trial", learner, "table", x)
                    for s, x in ((ours, own), (theirs, settings))
                )
                compare(f"`{learner}` on {file.stem}, {whose} defaults", *calls)
        rmux6 = "trial", learner, "real_multiplexer", {"population_size": 800, "trials": 200_000}
        compare(f"`{learner}` on rmux6", *(partial(ask, s, *rmux6) for s in (ours, theirs)))
    for bits, length in (True, 6), (True, 20), (False, 6):
        label = f"A step of an `Agent` on {length} {'bits' if bits else 'numbers'}"
        compare(label, *(partial(ask, s, "step", "xcs", bits, length) for s in (ours, theirs)))


def models(files):
    print("\n| Table | `fit`, s | Forest | `predict`, µs a row | Forest | Compaction, s |")
    print("|---" * 6 + "|")
    LCSClassifier(trials=100).fit(
        *datasets.load_wine(return_X_y=True)
    ).model_.compacted()  # compiles
    for file in files:
        table, pair = table_in(file), (LCSClassifier(), RandomForestClassifier(random_state=0))
        rows = np.random.default_rng(0).choice(table.values, min(ROWS_ASKED, 10 * len(table)))
        fits = [seconds(each.fit, table.values, table.labels) for each in pair]
        compaction = seconds(pair[0].model_.compacted)
        turns = [[seconds(each.predict, rows) for each in pair] for _ in range(5)]
        figures = *fits, *np.median(turns, axis=0) / len(rows) * 1e6, compaction
        shape = "{:,} × {:,}".format(*table.values.shape)
        print(f"| {file.stem}, {shape} | {' | '.join(f'{x:.2f}' for x in figures)} |", flush=True)


def seconds(call, *arguments):
    started = time.process_time()
    call(*arguments)
    return time.process_time() - started


def table_in(file):
    return Table.from_bytes(lcscore.read_inputs("ucs", "table", {"path": str(file)})["path"])


def usual_tables(folder):
    names, random = ("wine", "breast_cancer", "digits"), np.random.default_rng(0)
    frames = {name: getattr(datasets, f"load_{name}")(as_frame=True).frame for name in names}
    x = random.binomial(2, random.uniform(0.1, 0.5, 2000), (2000, 2000))
    y = (x[:, 0] > 0) ^ (x[:, 1] > 0) ^ (random.random(2000) < 0.1)
    frames["genotypes"] = pd.DataFrame(x).add_prefix("snp").assign(target=1 * y)
    x, y = datasets.make_classification(100_000, n_informative=8, n_classes=4, random_state=0)
    frames["clusters"] = pd.DataFrame(x).add_prefix("x").assign(target=y)
    for name, frame in frames.items():
        frame.to_parquet(folder / f"{name}.parquet")
    return [folder / f"{name}.parquet" for name in frames]


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        start(Path(__file__).parents[1]) as ours,
        start(Path(sys.argv[1]).resolve()) as theirs,
    ):
        files = [*usual_tables(Path(scratch)), *map(Path, sys.argv[2:])]
        learning(ours, theirs, files)
        models(files)
