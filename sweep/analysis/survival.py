"""Time to converge as survival data: a run that never converged is censored, not left out."""

import numpy as np
import pandas as pd

from lcscore import InputError
from sweep.analysis.frame import complete, numbers
from sweep.analysis.groups import Columns, group_runs
from sweep.analysis.intervals import clopper_pearson

NO_TARGET = "These runs have no target, so none can converge. Choose one: with_convergence(target)."
ROUNDING = 1e-9


def convergence_times(runs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Per run, the trials it spent and whether it converged (1 or 0). NaN without a target.

    A run that met the target and ended below it did not converge, and spent all its trials.
    """
    converged = reached_target(runs)
    lost = numbers(runs["final_performance"]) < numbers(runs["target"]) - ROUNDING
    # A criterion chosen afterwards has its own target, and has checked the end against that.
    converged[(converged == 1) & lost & ~_judged_anew(runs)] = 0
    spent = np.where(converged == 1, numbers(runs["converged_at"]), numbers(runs["trials_run"]))
    return np.where(np.isnan(converged), np.nan, spent), converged


def reached_target(runs: pd.DataFrame) -> np.ndarray:
    """Per run, whether it ever met its criterion (1 or 0). NaN without a target."""
    judged = runs["target"].notna().to_numpy() | _judged_anew(runs)
    return np.where(judged, ~np.isnan(numbers(runs["converged_at"])), np.nan)


def _judged_anew(runs: pd.DataFrame) -> np.ndarray:
    return runs["criterion"].notna().to_numpy() if "criterion" in runs else np.array(False)


def kaplan_meier(group: np.ndarray, spent: np.ndarray, converged: np.ndarray) -> pd.DataFrame:
    """A row per group and time at which a run ended. Groups without a target have none."""
    ends = pd.DataFrame({"group": group, "trial": spent, "converged": converged})
    counts = ends.groupby(["group", "trial"])["converged"].agg(ended="size", converged="sum")
    steps = counts.reset_index().astype(int)
    ended = steps.pop("ended")
    steps.insert(2, "at_risk", ended[::-1].groupby(steps["group"]).cumsum())
    staying = 1 - steps["converged"] / steps["at_risk"]
    return steps.assign(survival=staying.groupby(steps["group"]).cumprod())


def time_to_share(steps: pd.DataFrame, share: np.ndarray) -> np.ndarray:
    """Per group, the first trial by which its `share` of runs had converged; inf if never."""
    group = steps["group"].to_numpy()
    reached = 1 - steps["survival"] >= share[group] - 1e-9
    times = steps["trial"].where(reached, np.inf).where(share[group] > 0, 0)
    return numbers(times.groupby(group).min().reindex(range(len(share))))


def survival(runs: pd.DataFrame, by: Columns | None = None, pool: Columns = ()) -> pd.DataFrame:
    """Kaplan-Meier curves: the share of runs not yet converged, with a pointwise 95% band.

    `ecdf` is its complement, the run-time distribution. Each curve runs from 0 to its budget.
    """
    runs = complete(runs)
    groups = group_runs(runs, by, pool)
    steps = kaplan_meier(groups.of_run, *convergence_times(runs))
    if steps.empty:
        raise InputError(NO_TARGET)
    per_group = runs.groupby(groups.of_run)
    first, last = steps.groupby("group").head(1), steps.groupby("group").tail(1)
    budget = numbers(per_group["trials"].max()).astype(int)[last["group"]]
    start = first.assign(trial=0, converged=0, survival=1.0)
    end = last.assign(trial=budget, at_risk=0, converged=0)[last["trial"] < budget]
    steps = pd.concat([start, steps, end]).sort_values(["group", "trial"])
    seeds = per_group["seed"].nunique().to_numpy()[steps["group"]]
    low, high = clopper_pearson(steps["survival"].to_numpy(), seeds)
    steps = steps.assign(survival_low=low, survival_high=high)
    return groups.label(
        steps.assign(ecdf=1 - steps["survival"], ecdf_low=1 - high, ecdf_high=1 - low)
    )
