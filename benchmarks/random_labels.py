"""How often the held-out interval of the best of 20 cells covers chance, on random labels.

python benchmarks/random_labels.py
"""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import lcscore
from lcscore.tables import Attribute, Table
from sweep import analysis

ROWS, COLUMNS, TRIALS = 150, 5, 600
CELLS = [
    {"population_size": size, "p_wildcard": share}
    for size, share in product((40, 80, 120, 200), (0.1, 0.3, 0.5, 0.7, 0.9))
]


def swept(number: int, folds: int | None, seeds: int, cells: list[Any] = CELLS) -> pd.DataFrame:
    """The runs of `ucs` on one table, whose two classes are tosses of a fair coin."""
    random = np.random.default_rng(number)
    attributes = tuple(Attribute(f"x{column}") for column in range(COLUMNS))
    values, labels = random.random((ROWS, COLUMNS)), random.integers(2, size=ROWS)
    inputs = {"path": Table(attributes, values, "class", ("no", "yes"), labels).to_bytes()}
    shared = {"path": f"{number}.csv", "folds": folds, "validation_share": 0.2, "trials": TRIALS}
    shared |= {"record_every": TRIALS, "save_curves": False, "save_population": False}
    rows = []
    for cell, fold, seed in product(cells, range(folds or 1), range(seeds)):
        settings = shared | cell | {"fold": fold}
        summary = lcscore.run("ucs", "table", settings, seed, inputs).summary
        rows.append(settings | summary | {"seed": seed, "algorithm": "ucs", "problem": "table"})
    return pd.DataFrame(rows).assign(target=np.nan)


def scores(sweeps: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(map(analysis.held_out, sweeps), ignore_index=True)


def covering(table: pd.DataFrame, score: str, level: Any = 0.5) -> int:
    return int(((table[f"{score}_low"] <= level) & (level <= table[f"{score}_high"])).sum())


def main() -> None:
    print("folds seeds | mean accuracy, width | of 100: cover 0.5, the majority, 0.5 if balanced")
    for folds, seeds in (None, 1), (None, 3), (5, 1):
        table = scores(swept(number, folds, seeds) for number in range(100))
        width = (table["accuracy_high"] - table["accuracy_low"]).mean()
        print(
            f"{folds or '-':>5} {seeds:5} | {table['accuracy'].mean():.3f} {width:.3f} |",
            covering(table, "accuracy"),
            covering(table, "accuracy", table["majority"]),
            covering(table, "balanced_accuracy"),
            f"| mean balanced accuracy {table['balanced_accuracy'].mean():.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
