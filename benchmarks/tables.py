"""The defaults and compaction on real tables, beside other methods on the same five folds.

    python benchmarks/tables.py FOLDER [--out DIR]

It prints the tables of docs/tables.md and docs/models.md. See rule_peers.py for what it needs.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from rule_peers import figs, ripper
from sklearn.metrics import accuracy_score, balanced_accuracy_score

import sweep

LEARNERS, BASELINES = ["ucs", "xcs_butz_wilson", "xcs"], ["tree", "forest"]


def votes(results):
    scores = results.held_out(baselines=True).set_index(["task", "algorithm"])
    balanced, plain = (scores[name].unstack() for name in ("balanced_accuracy", "accuracy"))
    majority = scores["majority"].groupby("task").first()
    plain = plain[["ucs", *BASELINES]].assign(majority=majority).add_suffix(", plain")
    return pd.concat([balanced[LEARNERS + BASELINES], plain], axis=1)


def short_rules(folder, run_id):
    """Compaction also reads the validation rows, so the peers get those too."""
    model = sweep.load(folder).model(run_id)
    examples, compact = model.examples, model.compacted()
    table, test = examples.table, examples.test
    known = np.concatenate([examples.training, examples.validation])
    found = {
        "compact": (compact.answers(table.values[test]), len(compact)),
        "RIPPER": ripper(table, known, test),
        "FIGS": figs(table, known, test),
    }
    return table.labels[test], found


def lists(folder, runs):
    rows = {}
    for task, own in runs.groupby(runs["path"].map(lambda path: Path(path).stem)):
        truths, folds = zip(
            *Parallel(-1)(delayed(short_rules)(folder, r) for r in own["run_id"]), strict=True
        )
        truths, rows[task] = np.concatenate(truths), {}
        for name in folds[0]:
            answers = np.concatenate([fold[name][0] for fold in folds])
            rows[task] |= {
                name: accuracy_score(truths, answers),
                f"{name}, balanced": balanced_accuracy_score(truths, answers),
                f"{name}, rules": np.mean([fold[name][1] for fold in folds]),
            }
    return pd.DataFrame(rows).T


def show(table):
    table = pd.concat([table, table.mean().to_frame("Mean").T])
    print(f"\n| Table | {' | '.join(table)} |\n{'|---' * (1 + table.shape[1])}|")
    for task, row in table.iterrows():
        cells = (format(value, ".1f" if "rules" in name else ".3f") for name, value in row.items())
        print(f"| {task} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder")
    parser.add_argument("--out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        out = options.out or scratch
        study = {"problem": "table", "path": options.folder, "algorithm": LEARNERS, "folds": 5}
        results = sweep.run(**study, seeds=1, out=out)
        show(votes(results))
        show(lists(out, results.where(algorithm="ucs").runs))
