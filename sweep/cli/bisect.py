"""`lcs-sweep bisect`."""

import argparse
import math

import sweep
from sweep.cli.study import study_of
from sweep.cli.tables import show, show_table
from sweep.launch import location_of
from sweep.search.bisect import find_thresholds
from sweep.search.progress import SearchDisplay
from sweep.wording import command


def bisect(options: argparse.Namespace) -> int:
    study = study_of(options, "bisect")
    location = location_of(study, options.out)
    run_ids = find_thresholds(study, location, command(*options.arguments), SearchDisplay())
    found = sweep.load(location).where(run_id=run_ids).thresholds()
    found = found[found["success"] == study.search["success"]]
    searched = " or ".join(found["parameter"].unique())
    show(
        f"\nThe least {searched} at which {100 * study.search['success']:g}% of runs converge",
        "bold",
    )
    rows = [
        [
            series["task"],
            series["cell"],
            "-" if math.isinf(series["threshold"]) else _number(series["threshold"]),
            _interval(series["threshold_low"], series["threshold_high"]),
            f"{series['runs']:,}",
            series["note"],
        ]
        for series in found.to_dict("records")
    ]
    header = ["task", "cell", "threshold", "95% interval", "runs", ""]
    show_table(header, rows, left=2, wrap_last=True)
    show(f"Next: {command('report', location)}", "bold")
    return 0


def _interval(low: float, high: float) -> str:
    if math.isinf(low):
        return "-" if math.isinf(high) else f"up to {_number(high)}"
    return f"from {_number(low)}" if math.isinf(high) else f"{_number(low)} to {_number(high)}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
