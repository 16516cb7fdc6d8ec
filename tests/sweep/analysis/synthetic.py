"""Frames of runs whose true answers are known."""

import itertools

import numpy as np
import pandas as pd

from sweep.analysis.cells import leading_cells

NEVER = np.inf


def grid(seeds, **axes):
    """A row for each seed in each combination of the axes."""
    return pd.DataFrame(itertools.product(*axes.values(), range(seeds)), columns=[*axes, "seed"])


def finish(design, times, **columns):
    """The runs of a design, which converge at `times` if that is within their budget."""
    defaults = {
        "run_id": [f"{number:016x}" for number in range(len(design))],
        "algorithm": "xcs",
        "problem": "mux6",
        "core_version": "1",
        "trials": 1000,
        "target": 0.99,
        "window": 100,
        "record_every": 50,
        "save_curves": True,
        "mean_performance": 0.9,
        "final_performance": 1.0,
        "test_performance": np.nan,
        "mean_steps": np.nan,
        "macroclassifiers": 50,
        "peak_macroclassifiers": 100,
        "cpu_seconds": 0.01,
    }
    runs = pd.DataFrame({**defaults, **design.reset_index(drop=True), **columns})
    times = np.broadcast_to(np.asarray(times, dtype=float), len(runs))
    return runs.assign(
        converged_at=np.where(times <= runs["trials"], times, np.nan),
        trials_run=runs.get("trials_run", runs["trials"]),
    )


def cells(*times, **columns):
    """A cell `beta=0`, `beta=1` ... for each list of times. Their seeds count from 0."""
    rows = [(beta, seed) for beta, cell in enumerate(times) for seed in range(len(cell))]
    return finish(pd.DataFrame(rows, columns=["beta", "seed"]), np.concatenate(times), **columns)


def rank_cells(runs):
    return leading_cells(runs, best=len(runs))[0]
