"""The defaults on real tables, beside a tree and a forest on the same ten folds.

    python benchmarks/tables.py [FILE ...]

Without files it takes the four tables that come with scikit-learn.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import lcscore
from lcscore.tables import Table, split

FOLDS = 10
LEARNERS = ("ucs", "xcs_butz_wilson", "xcs")


def learner_accuracy(learner: str, path: Path, sizes: list[int]) -> float:
    settings = {"path": str(path), "folds": FOLDS, "validation_share": 0, "save_population": False}
    runs = [lcscore.run(learner, "table", settings | {"fold": f}, seed=f) for f in range(FOLDS)]
    return np.average([run.summary["test_performance"] for run in runs], weights=sizes)


def baseline_accuracy(model, table: Table, splits: list) -> float:
    """Categories are one-hot, so that a split can ask for any one of them."""
    columns = [
        values[:, None] == np.arange(len(attribute.categories)) if attribute.categories else values
        for attribute, values in zip(table.attributes, table.values.T, strict=True)
    ]
    x, y = np.column_stack(columns).astype(float), table.labels
    hits = [model.fit(x[train], y[train]).predict(x[test]) == y[test] for train, _, test in splits]
    return np.concatenate(hits).mean()


def report(path: Path) -> None:
    table = Table.from_bytes(lcscore.read_inputs("ucs", "table", {"path": str(path)})["path"])
    has_copies = bool(table.heading.copies)
    splits = [split(table, 0, 0, 0, FOLDS, fold, has_copies) for fold in range(FOLDS)]
    sizes = [len(test) for *_, test in splits]
    scores = [
        np.bincount(table.labels).max() / len(table),
        *(learner_accuracy(learner, path, sizes) for learner in LEARNERS),
        baseline_accuracy(DecisionTreeClassifier(random_state=0), table, splits),
        baseline_accuracy(RandomForestClassifier(random_state=0), table, splits),
    ]
    shape = f"{len(table):,} × {len(table.attributes)}, {len(table.classes)}"
    print(f"| {path.stem} | {shape} | {' | '.join(f'{s:.3f}' for s in scores)} |", flush=True)


def bundled(folder: Path):
    for name in "iris", "wine", "breast_cancer", "digits":
        frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
        frame.to_csv(folder / f"{name}.csv", index=False)
        yield folder / f"{name}.csv"


if __name__ == "__main__":
    print(f"| Table | Shape, classes | Majority | {' | '.join(LEARNERS)} | Tree | Forest |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for file in [*map(Path, sys.argv[1:])] or bundled(Path(scratch)):
            report(file)
