"""How often the intervals cover, and the tests cry wolf, on real runs of one setting.

    python benchmarks/calibration.py [FOLDER]

48,000 runs of XCS on mux6 are split into groups of different seeds. All of them together give the
true values. Three budgets make convergence rare, common and all but certain.
"""

import sys
import tempfile

import pandas as pd

import sweep
from sweep.analysis import compare, summary, with_interval

ESTIMATES = ["success_rate", "median_converged_at", "mean_converged_at", "restricted_mean", "ert"]
ESTIMATES += ["auc", "macroclassifiers"]


def calibrate(runs: pd.DataFrame, seeds: int) -> list[float]:
    truth = summary(runs).iloc[0]
    group = runs["seed"] // seeds
    cells = summary(runs.assign(group=group))
    covered = []
    for name, low, high in map(with_interval, ESTIMATES):
        given = cells.dropna(subset=low)  # a mean of fewer than two successes has no interval
        covered.append(((given[low] <= truth[name]) & (truth[name] <= given[high])).mean())
    pairs = compare(runs.assign(problem=group // 2, group=group % 2))
    return [*covered, (pairs["p_value"] <= 0.05).mean()]


def main(folder: str) -> None:
    lean = ["save_curves=false", "save_population=false"]
    runs = sweep.run("problem=mux6", "trials=1300,2000,5000", "seeds=48000", *lean, out=folder).runs
    print("| Runs that converge | Seeds |", " | ".join(ESTIMATES), "| Tests at 0.05 |")
    print("|---" * (len(ESTIMATES) + 3) + "|")
    for _, budget in runs.groupby("trials"):
        success = summary(budget)["success_rate"].item()
        for seeds in (10, 30):
            shares = " | ".join(f"{share:.1%}" for share in calibrate(budget, seeds))
            print(f"| {success:.1%} | {seeds} | {shares} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if len(sys.argv) > 1 else scratch)
