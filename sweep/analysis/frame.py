"""What a frame of runs must hold, and what stands in for the columns that it may leave out."""

import numpy as np
import pandas as pd

from lcscore import InputError

_NEEDS = {"converged_at": "trials", "target": "converged_at"}


def complete(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs, with every column that the statistics read."""
    if runs.empty:
        raise InputError("There are no finished runs to analyse.")
    runs = fair_sample(runs)
    _refuse_without_outcome(runs)
    stand_ins = {
        "algorithm": "",
        "problem": "",
        "seed": range(len(runs)),  # no two runs are paired
        "trials": np.nan,
        "trials_run": runs.get("trials", np.nan),
        # With no target to check the end against, `converged_at` is taken at its word.
        "target": -np.inf if "converged_at" in runs else np.nan,
        **dict.fromkeys(["converged_at", "mean_performance", "final_performance"], np.nan),
    }
    absent = {name: value for name, value in stand_ins.items() if name not in runs}
    return runs.assign(**absent) if absent else runs


def fair_sample(runs: pd.DataFrame) -> pd.DataFrame:
    """Without the runs that a search chose. It cuts some short, and repeats the lucky ones."""
    if "chosen_by" not in runs or runs["chosen_by"].isna().all():
        return runs
    if runs["chosen_by"].notna().all():
        raise InputError(
            f"All these runs were chosen by {runs['chosen_by'].iloc[0]}, so they are no fair "
            "sample to take statistics of. The report shows what the search found."
        )
    return runs[runs["chosen_by"].isna()].reset_index(drop=True)


def numbers(column: pd.Series) -> np.ndarray:
    try:
        return column.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"The column {column.name!r} must hold numbers: {error}.") from None


def stopped_early(runs: pd.DataFrame) -> np.ndarray:
    """For each run, whether it ended at convergence, short of its budget."""
    return numbers(runs["trials_run"]) < numbers(runs["trials"])


def _refuse_without_outcome(runs: pd.DataFrame) -> None:
    needed = {need: name for name, need in _NEEDS.items() if name in runs}
    lacking = [f"{need!r} (for {name!r})" for need, name in needed.items() if need not in runs]
    if "final_performance" not in runs and "converged_at" not in runs:
        lacking = ["an outcome: 'final_performance', or 'converged_at' with 'trials'"]
    if lacking:
        columns = ", ".join(map(str, runs.columns))
        raise InputError(f"This frame of runs lacks {' and '.join(lacking)}. It has: {columns}.")
