"""Whether conclusions across tasks hold: safe ranges on fresh points, and tests where none differs.

    python benchmarks/conclusions.py [FOLDER]

The study `safe_ranges` takes a quarter of an hour of CPU time. Give a folder to keep it.
"""

import re
import sys
import tempfile

import numpy as np
import pandas as pd

import sweep
from sweep import analysis
from sweep.study import catalog

FRESH_POINTS, FRESH_SEEDS = 512, "range(1000,1002)"
REPEATS = 2000


def fresh_runs(ranges: pd.DataFrame, entry: dict, problems: list[str], out: str) -> sweep.Results:
    """On the scales on which the study sampled."""
    axes = {
        row.parameter: re.sub(r"[\d.]+, [\d.]+", f"{row.low}, {row.high}", entry[row.parameter])
        for row in ranges.itertuples()
    }
    settings = {"samples": FRESH_POINTS, "seed": FRESH_SEEDS, "save_curves": False}
    return sweep.run(algorithm=entry["algorithm"], problem=problems, **axes, **settings, out=out)


def check_ranges(folder: str) -> None:
    study, ranges = catalog.shipped("study")["safe_ranges"], sweep.run("safe_ranges", out=folder)
    found = ranges.safe_ranges()
    print(found.to_string())
    for entry in study["grid"]:
        with tempfile.TemporaryDirectory() as scratch:
            own = found[found["algorithm"] == entry["algorithm"]]
            fresh = fresh_runs(own, entry, study["problem"], scratch).summary(by="algorithm")
        rates = fresh.set_index("task")["success_rate"]
        print(f"{entry['algorithm']}: fresh points {rates.mean():.3f}", rates.round(3).to_dict())


def false_finding(algorithms: int, tasks: int, random: np.random.Generator) -> tuple[bool, bool]:
    """Whether Friedman's test errs, and whether any pair does. Rounding makes ties."""
    names = pd.MultiIndex.from_product(
        [range(tasks), range(algorithms)], names=["task", "algorithm"]
    )
    scores = pd.DataFrame({"score": random.normal(0, 1, len(names)).round(1)}, names)
    ranks = analysis.across_tasks(scores.reset_index())
    return ranks["p_value"].iloc[0] <= 0.05, analysis.across.differences(ranks).any()


def check_tests() -> None:
    random = np.random.default_rng(0)
    print("| Algorithms | Tasks | `p_value` at most 0.05 | Any pair differs |\n|---|---|---|---|")
    for size in (2, 10), (2, 30), (3, 4), (3, 10), (3, 30), (6, 20):
        rates = np.mean([false_finding(*size, random) for _ in range(REPEATS)], axis=0)
        print("| {} | {} | {:.1%} | {:.1%} |".format(*size, *rates), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check_ranges(sys.argv[1] if len(sys.argv) > 1 else scratch)
    check_tests()
