"""Time to converge as survival data: a run that never converged is censored, not left out."""

import numpy as np
import pandas as pd

from lcscore import InputError
from sweep.analysis.frame import complete, numbers
from sweep.analysis.groups import Columns, group_runs
from sweep.analysis.intervals import clopper_pearson, with_interval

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
    whole = numbers(runs["trials_run"]) - _uncounted(runs)
    spent = np.where(converged == 1, numbers(runs["converged_at"]), whole)
    return np.where(np.isnan(converged), np.nan, spent), converged


def reached_target(runs: pd.DataFrame) -> np.ndarray:
    """Per run, whether it ever met its criterion (1 or 0). NaN without a target."""
    judged = runs["target"].notna().to_numpy() | _judged_anew(runs)
    return np.where(judged, ~np.isnan(numbers(runs["converged_at"])), np.nan)


def _judged_anew(runs: pd.DataFrame) -> np.ndarray:
    return runs["criterion"].notna().to_numpy() if "criterion" in runs else np.array(False)


def _uncounted(runs: pd.DataFrame) -> np.ndarray | int:
    """The trials before the one from which `with_convergence` counts."""
    return numbers(runs["counted_from"].fillna(0)) if "counted_from" in runs else 0


def run_times(runs: pd.DataFrame, group: np.ndarray) -> pd.DataFrame:
    """What each run contributes to its group's survival curve."""
    spent, converged = convergence_times(runs)
    budget = numbers(runs["trials"]) - _uncounted(runs)
    times = {"spent": spent, "converged": converged, "budget": budget}
    return pd.DataFrame({"group": group, "seed": runs["seed"].to_numpy(), **times}, copy=False)


def kaplan_meier(times: pd.DataFrame) -> pd.DataFrame:
    """A row per group and time at which a run ended. Groups without a target have none."""
    counts = times.groupby(["group", "spent"])["converged"].agg(ended="size", converged="sum")
    steps = counts.rename_axis(["group", "trial"]).reset_index().astype(int)
    ended = steps.pop("ended")
    steps.insert(2, "at_risk", ended[::-1].groupby(steps["group"]).cumsum())
    staying = 1 - steps["converged"] / steps["at_risk"]
    return steps.assign(survival=staying.groupby(steps["group"]).cumprod())


def with_band(steps: pd.DataFrame, times: pd.DataFrame) -> pd.DataFrame:
    """The steps from trial 0 on, with a pointwise 95% band.

    The band is Clopper and Pearson's for the group's seeds. Once a shorter budget has ended some
    runs, it is for as many seeds as would leave those still at risk: Peto's effective sample size.
    """
    start = steps.groupby("group").head(1).assign(trial=0, converged=0, survival=1.0)
    steps = pd.concat([start, steps]).sort_values("group", kind="stable", ignore_index=True)
    group, share = steps["group"].to_numpy(), steps["survival"].to_numpy()
    by_group = times.groupby("group")
    seeds, longest = by_group["seed"].nunique(), by_group["budget"].max()
    size = numbers(seeds)[group]
    is_cut_short = (times["converged"] == 0) & (times["spent"] < numbers(longest)[times["group"]])
    if is_cut_short.any():
        first_cut = times["spent"].where(is_cut_short).groupby(times["group"]).min()
        at_risk = _seeds_at_risk(steps, times, numbers(longest))
        effective = (at_risk / steps["survival"]).groupby(group).ffill()  # 0 / 0 at the end
        size = np.where(steps["trial"] >= numbers(first_cut)[group], effective.clip(0, size), size)
    low, high = clopper_pearson(share, size)
    # Survival never rises, so an earlier upper end still holds.
    return steps.assign(survival_low=low, survival_high=pd.Series(high).groupby(group).cummin())


def _seeds_at_risk(steps: pd.DataFrame, times: pd.DataFrame, longest: np.ndarray) -> np.ndarray:
    """After each step, the seeds with a run that goes on, or that outlasted the longest budget."""
    outlasted = (times["converged"] == 0) & (times["spent"] >= longest[times["group"]])
    ends = times["spent"].mask(outlasted, np.inf).groupby([times["group"], times["seed"]]).max()
    leaving = ends.groupby(["group", ends]).size()
    left = leaving.reindex(pd.MultiIndex.from_frame(steps[["group", "trial"]]), fill_value=0)
    seeds = numbers(ends.groupby("group").size())[steps["group"]]
    return seeds - numbers(left.groupby("group").cumsum())


def median_time(steps: pd.DataFrame, groups: int, curve: str = "survival") -> np.ndarray:
    """Per group, the first trial by which the curve has fallen to a half; inf if it never does."""
    times = steps["trial"].where(steps[curve] <= 0.5 + ROUNDING, np.inf)
    return numbers(times.groupby(steps["group"]).min().reindex(range(groups)))


def survival(runs: pd.DataFrame, by: Columns | None = None, pool: Columns = ()) -> pd.DataFrame:
    """Kaplan-Meier curves: the share of runs not yet converged, with a pointwise 95% band.

    `ecdf` is its complement, the run-time distribution. Each curve runs from 0 to its budget.
    """
    runs = complete(runs)
    groups = group_runs(runs, by, pool)
    times = run_times(runs, groups.of_run)
    steps = kaplan_meier(times)
    if steps.empty:
        raise InputError(NO_TARGET)
    steps = with_band(steps, times)
    last = steps.groupby("group").tail(1)
    budget = numbers(times.groupby("group")["budget"].max()).astype(int)[last["group"]]
    end = last.assign(trial=budget, at_risk=0, converged=0)[last["trial"] < budget]
    steps = pd.concat([steps, end]).sort_values(["group", "trial"])
    converged = 1 - steps[["survival", "survival_high", "survival_low"]].to_numpy()
    steps[list(with_interval("ecdf"))] = converged
    return groups.label(steps)
