"""Every command and public call on a small, a long and a wide table, slowest first.

    python benchmarks/calls.py

Runs do few trials, since table_speed.py times those. What is left is reading and writing, so the
baselines are what pandas takes for that. All times are wall seconds, with kernels compiled.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import count

import pandas as pd
from sklearn.datasets import make_classification

import lcscore
import sweep
from lcscore.sklearn import LCSClassifier, LCSRegressor

SHAPES = {"small": (150, 6), "long": (200_000, 20), "wide": (1000, 2000)}
RUN = "problem=table", "path=t.csv", "algorithm=ucs", "executor.workers=1", "trials=20000"
FOLDERS = map("out{}".format, count())


def command(*words):
    return lambda: subprocess.run(
        [sys.executable, "-m", "sweep", *(next(FOLDERS) if w == "NEW" else w for w in words)],
        check=True,
        capture_output=True,
    )


def calls(frame):
    results = sweep.run(*RUN, out="done", quiet=True)
    (run,) = results.runs["run_id"]
    model, x, y = results.model(run), frame.drop(columns="class"), frame["class"]
    results.rules(run).to_csv("rules.csv", index=False)
    table = {"path": "t.csv", "trials": 100}
    agent = lcscore.Agent("xcs", lcscore.RealVectors.of_length(x.shape[1]), 2)
    python = [sys.executable, "-c", "import pandas, pyarrow.parquet"]
    return {
        "baseline: start Python and import pandas": lambda: subprocess.run(python, check=True),
        "baseline: read the table": lambda: pd.read_csv("t.csv"),
        "baseline: read the rules": lambda: pd.read_parquet("done/populations"),
        "list": command("list"),
        "run --dry-run": command("run", *RUN, "--dry-run"),
        "run": command("run", *RUN, "--out", "NEW"),
        "run, with nothing to do": command("run", *RUN, "--out", "done"),
        "tune, of 30 runs": command(
            "tune",
            *RUN[:-1],
            "trials=1000",
            "budget=26000",
            "seeds=2",
            "ablation=false",
            "--out",
            "NEW",
        ),
        **{name: command(name, "done") for name in ("status", "report")},
        "merge": command("merge", "done", "--out", "NEW"),
        "rerun": command("rerun", "done", run),
        **{
            f"rules {o}": command("rules", "done", run, *o.split())
            for o in ("", "--csv", "--compact")
        },
        **{
            f"predict {o}": command("predict", "done", run, "t.csv", *o.split())
            for o in ("", "--explain")
        },
        "load().summary()": lambda: sweep.load("done").summary(),
        **{f"{n}()": getattr(results, n) for n in ("curves", "held_out", "confusion", "splits")},
        "rules(run)": lambda: results.rules(run),
        "model(run).predict(a row)": lambda: results.model(run).predict(frame[:1]),
        "model.predict(a row)": lambda: model.predict(frame[:1]),
        "model.predict(frame)": lambda: model.predict(frame),
        "lcscore.run, of 100 trials": lambda: lcscore.run("ucs", "table", table),
        "the same with initial_rules": lambda: lcscore.run(
            "ucs", "table", table | {"initial_rules": "rules.csv"}
        ),
        "LCSClassifier.fit, of 100 trials": lambda: LCSClassifier(trials=100).fit(x, y),
        "LCSRegressor.fit, of 100 trials": lambda: LCSRegressor(trials=100).fit(x, y),
        "1,000 × Agent.best_action": lambda: [
            agent.best_action([0.5] * x.shape[1]) for _ in range(1000)
        ],
    }


def seconds(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def measure(rows, columns):
    x, y = make_classification(rows, columns, n_informative=4, n_classes=3, random_state=1)
    frame = pd.DataFrame(x.round(4)).add_prefix("x").assign(**{"class": y})
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        frame.to_csv("t.csv", index=False)
        return {name: seconds(call) for name, call in calls(frame).items()}


if __name__ == "__main__":
    measure(*SHAPES["small"])  # which compiles
    times = pd.DataFrame({name: measure(*shape) for name, shape in SHAPES.items()})
    print(times.loc[times.sum(axis=1).sort_values(ascending=False).index].round(2).to_string())
