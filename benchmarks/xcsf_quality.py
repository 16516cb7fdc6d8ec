"""How well XCSF does at its defaults, beside plain baselines.

python benchmarks/xcsf_quality.py functions
python benchmarks/xcsf_quality.py tables FILE:COLUMN ...
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score
from sklearn.tree import DecisionTreeRegressor

import lcscore
import sweep

SEEDS, FOLDS = 20, 5
LARGE = {"population_size": 6400}
CASES = [
    *((family, {}) for family in ("sine", "oblique_sine", "crossed_ridge")),
    *((family, {"predictor": "constant"}) for family in ("sine", "oblique_sine")),
    ("oblique_sine", {"weight_update": "nlms"}),
    ("oblique_sine", {"predictor": "quadratic"}),
    ("oblique_sine", {"representation": "ellipsoid"}),
    ("crossed_ridge", {"representation": "ellipsoid"}),
    *(
        ("oblique_sine", LARGE | {"representation": shape, "condense_after": after})
        for shape in ("ellipsoid", "unordered")
        for after in (None, 18_000)
    ),
]


def functions():
    print("| Function | Settings | Error | A constant's | Rules | Most rules |")
    for family, settings in CASES:
        runs = [lcscore.run("xcsf", family, settings, seed).summary for seed in range(SEEDS)]
        error = np.mean([run["final_error"] for run in runs])
        constant = np.mean([run["final_error"] / (1 - run["final_performance"]) for run in runs])
        rules = [run["macroclassifiers"] for run in runs]
        sizes = f"{np.mean(rules):.0f} | {max(rules)}"
        print(f"| {family} | {settings} | {error:.5f} | {constant:.3f} | {sizes} |")


def tables(*names):
    """The tree and the forest get the same training rows. All columns must be numbers."""
    print("| Table | Shape | ε₀ | xcsf | Linear | Tree | Forest | CPU s |")
    for path, column in (name.rsplit(":", 1) for name in names):
        with tempfile.TemporaryDirectory() as out:
            words = "algorithm=xcsf", "problem=table", f"folds={FOLDS}"
            results = sweep.run(*words, path=path, value_column=column, out=out, quiet=True)
            scores = results.held_out().iloc[0]
            folds = [results.model(run_id).examples for run_id in results.runs["run_id"]]
        x, y = folds[0].table.values, folds[0].table.labels
        found = [scores["r2"], scores["linear_r2"]]
        for model in DecisionTreeRegressor(random_state=0), RandomForestRegressor(random_state=0):
            answers = np.empty(len(y))
            for fold in folds:
                answers[fold.test] = model.fit(x[fold.training], y[fold.training]).predict(
                    x[fold.test]
                )
            found.append(r2_score(y, answers))
        cells = [Path(path).stem, f"{len(y):,} × {x.shape[1]}", f"{results.runs['epsilon0'][0]:g}"]
        cells += [*(f"{r2:.3f}" for r2 in found), f"{results.runs['cpu_seconds'].mean():.1f}"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    {"functions": functions, "tables": tables}[sys.argv[1]](*sys.argv[2:])
