"""How often bisect's intervals hold the truth, and what a grid of the same precision costs.

    python benchmarks/bisection.py curves           # made-up curves of awkward shapes
    python benchmarks/bisection.py runs [FOLDER]    # real runs, against a brute-force sweep

The sweep runs every population size near the threshold on many seeds, and a coarser ladder over the
rest of the span. Searches and grids then draw their runs from it, so each costs no more learning.
"""

import math
import sys
import tempfile
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.special import expit, ndtr

import sweep
from sweep.analysis.intervals import clopper_pearson
from sweep.analysis.survival import convergence_times
from sweep.search.bisection import Bisection, Span, SuccessCurve

SUCCESS, PRECISION, MAX_RUNS = 0.9, 0.1, 400
SEARCHES, GRIDS = 400, 100
SPAN = Span(20, 2000, whole=True)
CURVES = {  # of the logarithm of the value, from the middle of the rise
    "logistic": lambda x: expit(10 * x),
    "steep": lambda x: ndtr(25 * x),
    "shallow": lambda x: ndtr(2 * x),
    "long upper tail": lambda x: np.exp(-np.exp(-6 * x)),
    "ceiling of 96%": lambda x: 0.96 * expit(10 * x),
    "falls again": lambda x: expit(12 * x) * expit(-10 * (x - 0.65)),
    "ceiling of 70%": lambda x: 0.7 * expit(10 * x),
}
CASES = {  # the settings, and the sizes that get many seeds
    "xcs on mux6": (["problem=mux6"], range(90, 170, 2)),
    "xcs_butz_wilson on mux6, stopping": (
        ["algorithm=xcs_butz_wilson", "problem=mux6", "stop_at_convergence=true"],
        range(88, 168, 2),
    ),
    "xcs_butz_wilson on parity of order 4, stopping": (
        [
            *("algorithm=xcs_butz_wilson", "problem=hidden_parity", "relevant_bits=4"),
            *("selection=tournament", "crossover=uniform", "p_wildcard=0.5"),
            *("trials=64000", "stop_at_convergence=true"),
        ],
        range(230, 326, 4),
    ),
}
NEAR_SEEDS, FAR_SEEDS = 400, 40


def search(succeeds: Callable[[list[float]], np.ndarray]) -> Bisection:
    bisection = Bisection(SPAN, SUCCESS, PRECISION, MAX_RUNS)
    while values := bisection.next_values():
        bisection.record(values, succeeds(values).tolist())
    return bisection


def on_curves() -> None:
    print("| Curve | Covered | Runs | Said none | Said it falls |\n|---|---|---|---|---|")
    sizes, random = np.arange(SPAN.low, SPAN.high + 1), np.random.default_rng(1)
    for name, curve in CURVES.items():
        rows = []
        for middle in np.geomspace(40, 500, SEARCHES):
            chance = pd.Series(curve(np.log(sizes / middle)), sizes)
            truth = min(sizes[chance >= SUCCESS], default=math.inf)
            found = search(lambda values, p=chance: random.random(len(values)) < p[values])
            value, low, high = found.threshold
            runs = len(found.outcomes) + len(found.at_top)
            rows.append([low <= truth <= high, runs, math.isinf(value), found.falls_again])
        covered, runs, none, falls = np.mean(rows, axis=0)
        print(f"| {name} | {covered:.1%} | {runs:.0f} | {none:.0%} | {falls:.0%} |", flush=True)


class BruteForce:
    """Stored runs to draw from. A size between two that were run draws from either."""

    def __init__(self, words: list[str], near: range, folder: str) -> None:
        lean = [*words, "save_curves=false", "save_population=false", "executor.workers=1"]
        far = f"population_size=geomspace({SPAN.low},{SPAN.high},30)"
        sweep.run(*lean, far, seeds=FAR_SEEDS, out=folder, quiet=True)
        runs = sweep.run(*lean, population_size=near, seeds=NEAR_SEEDS, out=folder, quiet=True).runs
        runs = runs.assign(success=convergence_times(runs)[1], runs=1)
        sizes = runs.groupby("population_size")[["success", "runs", "trials_run", "cpu_seconds"]]
        cells = {size: cell.to_numpy(float) for size, cell in sizes}
        between = range(near[0], near[-1])
        cells = {n: cell for n, cell in cells.items() if n in near or n not in between}
        self.sizes, self.cells, self.total = np.array(list(cells)), list(cells.values()), len(runs)
        rates = [cell[:, 0].mean() for cell in self.cells]
        # Sampling noise would make the curve cross the share more than once.
        self.rates = isotonic_regression(rates, weights=list(map(len, self.cells))).x
        every = np.arange(SPAN.low, SPAN.high + 1)
        self.truth = every[np.interp(every, self.sizes, self.rates) >= SUCCESS][0]
        self.random, self.spent = np.random.default_rng(1), np.zeros(3)

    def draw(self, size: float, runs: int) -> np.ndarray:
        """Whether each of some runs succeeds. Adds their number, trials and CPU to `spent`."""
        place = np.interp(size, self.sizes, range(len(self.sizes)))
        above = self.random.binomial(runs, place % 1)
        cells = (self.cells[math.floor(place)], runs - above), (self.cells[math.ceil(place)], above)
        drawn = np.concatenate([self.random.choice(cell, count) for cell, count in cells])
        self.spent += drawn[:, 1:].sum(axis=0)
        return drawn[:, 0] == 1

    def measure(self, method: Callable[[], tuple], repeats: int) -> tuple[float, float, np.ndarray]:
        """Coverage, the median ratio of an interval's ends, and the mean cost."""
        self.spent = np.zeros(3)
        low, high = np.array([method() for _ in range(repeats)]).T
        covered = np.mean((low <= self.truth) & (self.truth <= high))
        return covered, float(np.median(high / low)), self.spent / repeats

    def bisect(self) -> tuple:
        found = search(lambda values: np.concatenate([self.draw(value, 1) for value in values]))
        return tuple(found.threshold[1:])

    def plain_grid(self, sizes: np.ndarray, seeds: int) -> tuple:
        """As read from `summary()`: from a size that surely fails to one that surely works."""
        rates = np.array([self.draw(size, seeds).mean() for size in sizes])
        low, high = clopper_pearson(rates, np.full(len(sizes), seeds))
        first = min(sizes[low >= SUCCESS], default=math.inf)
        return max(sizes[(high < SUCCESS) & (sizes < first)], default=SPAN.low) + 1, first

    def fitted_grid(self, sizes: np.ndarray, seeds: int) -> tuple:
        """With bisect's own curve fitted to all its cells."""
        curve = SuccessCurve(SPAN, SUCCESS)
        for size in sizes:
            successes = int(self.draw(size, seeds).sum())
            curve.add(size, successes, seeds - successes)
        return tuple(curve.threshold()[1:])

    def cheapest(self, grid: Callable, ratio: float) -> tuple[str, float, float, np.ndarray]:
        """The smallest log-spaced grid whose median interval is as narrow as `ratio`."""
        for runs in 200 * 1.1 ** np.arange(60):
            for count in 25, 50, 100:
                sizes, seeds = np.geomspace(SPAN.low, SPAN.high, count), round(runs / count)

                def shifted(sizes: np.ndarray = sizes, seeds: int = seeds) -> tuple:
                    """No grid may profit from a size that happens to lie on the threshold."""
                    step = (sizes[1] / sizes[0]) ** self.random.uniform(-0.5, 0.5)
                    return grid((sizes * step).round().clip(SPAN.low, SPAN.high), seeds)

                promising = self.measure(shifted, 7)[1] <= 1.02 * ratio
                if promising and (measured := self.measure(shifted, GRIDS))[1] <= ratio:
                    return f"{count} sizes × {seeds} seeds", *measured
        raise RuntimeError("no grid was precise enough")


def on_runs(folder: str) -> None:
    for number, (name, (words, near)) in enumerate(CASES.items()):
        swept = BruteForce(words, near, f"{folder}/{number}")
        print(f"\n{name}: {swept.total:,} runs put the threshold at {swept.truth}\n")
        print("| Method | Covered | High / low | Runs | Cost in runs | In trials | In CPU |")
        print("|---" * 7 + "|")
        covered, ratio, cost = swept.measure(swept.bisect, SEARCHES)
        rows = {"bisect": ("", covered, ratio, cost)}
        rows["plain grid"] = swept.cheapest(swept.plain_grid, ratio)
        rows["fitted grid"] = swept.cheapest(swept.fitted_grid, ratio)
        for method, (size, covered, ratio, spent) in rows.items():
            costs = " | ".join(f"{times:.1f}×" for times in spent / cost)
            print(f"| {method} {size} | {covered:.1%} | {ratio:.2f} | {spent[0]:,.0f} | {costs} |")


if __name__ == "__main__":
    if sys.argv[1:] == ["curves"]:
        on_curves()
    else:
        with tempfile.TemporaryDirectory() as scratch:
            on_runs(sys.argv[2] if len(sys.argv) > 2 else scratch)
