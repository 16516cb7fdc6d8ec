"""What bisections found, beside the settings that they found it for."""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from lcscore import InputError
from sweep.analysis.groups import group_runs, parameters
from sweep.analysis.intervals import with_interval
from sweep.analysis.labels import format_value
from sweep.store.records import Finding
from sweep.study.catalog import naming

_ESTIMATES = ["parameter", "success", *with_interval("threshold"), "falls_again", "note"]
_ESTIMATES += ["runs", "searched_low", "searched_high", "tallies"]


def found_series(runs: pd.DataFrame, findings: Iterable[Finding]) -> pd.DataFrame:
    """A row for each series among these runs, with all its settings. The latest search counts."""
    try:
        rows = [_row(series) for finding in findings for series in finding.get("series", ())]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError("A stored bisection is damaged. Run its command again.") from error
    found = pd.DataFrame(rows, columns=["run_id", *_ESTIMATES])
    runs = runs[runs["run_id"].isin(found["run_id"])].set_index("run_id")
    found = found[found["run_id"].isin(runs.index)].reset_index(drop=True)
    settings = runs.loc[found["run_id"]].reset_index(drop=True)
    for parameter in set(found["parameter"]) & set(settings):
        settings[parameter] = settings[parameter].mask(found["parameter"] == parameter)
    settings = settings_beside(settings, _ESTIMATES)
    found = pd.concat([settings, found[_ESTIMATES]], axis=1)
    latest = found.drop_duplicates([*settings, "parameter", "success"], keep="last")
    return latest.reset_index(drop=True)


def settings_beside(runs: pd.DataFrame, taken: Iterable[str]) -> pd.DataFrame:
    """What sets runs apart. A plugin's parameter whose name is taken becomes NAME_setting."""
    labels = [*naming(runs), "core_version", "input_digest", "task_columns"]
    settings = runs[[*runs.columns.intersection(labels), *parameters(runs)]]
    return settings.rename(columns={name: f"{name}_setting" for name in taken})


def settings_of_series(found: pd.DataFrame) -> pd.DataFrame:
    if found.empty:
        raise InputError("No bisection has finished here. Thresholds come from lcs-sweep bisect.")
    return found.drop(columns=_ESTIMATES[2:])


def thresholds(found: pd.DataFrame) -> pd.DataFrame:
    """A row for each series, with a 95% interval. inf is a threshold beyond what was searched.

    `tallies` lists each value that was run, with its runs and its successes.
    """
    groups = group_runs(settings_of_series(found))
    keys = groups.keys.iloc[groups.of_run].reset_index(drop=True)
    return pd.concat([keys.drop(columns=_ESTIMATES, errors="ignore"), found[_ESTIMATES]], axis=1)


def _row(series: Finding) -> dict[str, Any]:
    value, low, high = (math.inf if end is None else float(end) for end in series["threshold"])
    first, last = map(float, series["span"])
    notes = []
    if math.isinf(value):
        notes.append(f"{'none' if math.isinf(low) else 'probably none'} up to {format_value(last)}")
    elif value <= first:
        notes.append(f"{format_value(first)} already succeeds")
    if series["falls_again"]:
        notes.append(f"success falls again by {format_value(last)}")
    if not series["precise"]:
        notes.append("max_runs ended the search")
    return {
        "run_id": str(series["run_id"]),
        "parameter": str(series["parameter"]),
        "success": float(series["success"]),
        "threshold": value,
        # Nothing was run below the span, so an interval that reaches its start has no lower end.
        "threshold_low": low if low > first else -math.inf,
        "threshold_high": high,
        "falls_again": bool(series["falls_again"]),
        "note": "; ".join(notes),
        "runs": sum(int(runs) for _, runs, _ in series["tallies"]),
        "searched_low": first,
        "searched_high": last,
        "tallies": series["tallies"],
    }
