"""`lcs-sweep bisect`."""

import argparse
import math
from dataclasses import replace

import sweep
from sweep.cli.run import cpu_time, timed
from sweep.cli.study import study_of
from sweep.cli.tables import show, show_table
from sweep.launch import location_of
from sweep.progress import Display
from sweep.search.bisect import at_middle, distinct_series, find_thresholds
from sweep.search.bisection import MOST_AT_TOP
from sweep.search.progress import SearchDisplay
from sweep.search.session import outline_launch
from sweep.study.compose import Study
from sweep.wording import command, quantity


def bisect(options: argparse.Namespace) -> int:
    study = study_of(options, "bisect")
    location = location_of(study, options.out)
    if options.dry_run:
        _show_plan(study, location)
        return 0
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


def _show_plan(study: Study, location: str) -> None:
    series = distinct_series(study)
    outline_launch(study, location)  # which refuses what a search would
    launch = outline_launch(replace(study, grids=list(map(at_middle, study.grids))), location)
    show(f"{study.name}: {quantity(len(series), 'threshold')} into {location}", "bold")
    launch.say_what_was_read(show)
    for block in launch.plan.blocks:
        show(f"  {block.algorithm} on {block.problem}: {block.distinct_cells:,} series")
    for parameter, span in dict.fromkeys((each.parameter, each.span) for each in series):
        show(f"{parameter} is searched from {_number(span.low)} to {_number(span.high)}.")
    runs = len(series) * (study.search["max_runs"] + MOST_AT_TOP)
    seconds = timed(launch, launch.runs, Display()).cpu_seconds / len(launch.runs)
    show(
        f"At most {quantity(runs, 'run')}, which is about {cpu_time(runs * seconds, launch, runs)}"
        ", judged by runs in the middle of the interval. A series ends once it is precise enough."
    )
    show("Nothing was written.")


def _interval(low: float, high: float) -> str:
    if math.isinf(low):
        return "-" if math.isinf(high) else f"up to {_number(high)}"
    return f"from {_number(low)}" if math.isinf(high) else f"{_number(low)} to {_number(high)}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
