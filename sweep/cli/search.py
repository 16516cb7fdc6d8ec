"""The commands that search: tune and bisect."""

import argparse
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd

import sweep
from sweep.analysis.intervals import interval_text
from sweep.analysis.tuning import LIMITED, Tuning, figure_text
from sweep.cli.output import show, show_table
from sweep.cli.run import cpu_time, study_of, timed
from sweep.launch import Launch, location_of
from sweep.progress import Display, SearchDisplay
from sweep.search.bisect import at_middle, distinct_series, find_thresholds
from sweep.search.bisection import MOST_AT_TOP
from sweep.search.session import outline_launch
from sweep.search.tuning.best import BEST
from sweep.search.tuning.command import Tuner
from sweep.search.tuning.space import pair_of_task
from sweep.study.catalog import Record
from sweep.study.compose import Study
from sweep.wording import command, number_text, quantity


def tune(options: argparse.Namespace) -> None:
    flags = {key: getattr(options, key) for key in LIMITED}
    options.words += [f"{key}={text}" for key, given in flags.items() for text in given]
    study = study_of(options, "tune")
    location = location_of(study, options.out)
    if options.dry_run:
        _plan_tuning(Tuner(study), location)
        return
    tuning = Tuner(study).execute(location, command(*options.arguments), SearchDisplay())
    show(f"\n{tuning.algorithm}: {tuning.extent()}", "bold")
    if tuning.best:
        _show_changes(tuning)
    show(f"\nOn {tuning.gain['seeds']} fresh seeds, with 95% intervals", "bold")
    _show_estimates(tuning, tuning.quoted)
    _show_estimates(tuning, tuning.sizes)
    for sentence in tuning.conclusions():
        show(sentence)
    kept = "winner" if tuning.best else "defaults"
    show(f"\nThe {kept} as a study: {location.partition('?')[0].rstrip('/')}/{BEST}")
    show(f"Next: {command('report', location)}", "bold")


def _plan_tuning(tuner: Tuner, location: str) -> None:
    launch, budget = outline_launch(tuner.study, location), tuner.budget
    show(f"{launch.study.name}: tuning for {tuner.goal}, into {location}", "bold")
    launch.say_what_was_read(show)
    show(f"\n{pair_of_task(tuner.tasks[0]).algorithm} on {'; '.join(tuner.labels())}")
    for dimension in tuner.space.dimensions:
        show(f"  {', '.join(dimension.keys)}: {dimension}")
    seconds = _seconds_per_run(launch) * len(tuner.tasks)
    rounds = budget.amount / (seconds if budget.is_time else sum(t["trials"] for t in tuner.tasks))
    show(f"\nThe budget is {budget.text(budget.amount)}, or {rounds:,.0f} whole runs of each task.")
    runs = math.ceil(rounds + 2 * tuner.seeds)
    show(
        f"With the winner and the defaults on {tuner.seeds} fresh seeds, that is about "
        f"{cpu_time(runs * seconds, launch, runs)}, judged by runs at the defaults."
    )
    if tuner.study.search["ablation"]:
        show("Undoing each of the winner's changes comes on top.")
    show("Nothing was written.")


def _show_estimates(tuning: Tuning, names: list[str]) -> None:
    rows = (
        [row["task"], row["settings"]]
        + [_estimate(row, name, partial(figure_text, name)) for name in names]
        for row in tuning.estimates.to_dict("records")
    )
    show_table(["task", "settings", *(tuning.names.get(n, n) for n in names)], rows, left=2)
    show()


def _show_changes(tuning: Tuning) -> None:
    rows = (
        [row["parameter"], row["default"], row["tuned"], _estimate(row, "gain", tuning.gain_text)]
        for row in tuning.changes.to_dict("records")
    )
    gain = "gain" if len(tuning.ablation) else ""
    show_table(["parameter", "default", "tuned", gain], rows, left=1)
    if len(tuning.ablation):
        show(tuning.ablation_text(), "dim")


def _estimate(row: Record, name: str, text: Callable[[float], str]) -> str:
    return "" if pd.isna(row.get(name)) else f"{text(row[name])} ({interval_text(row, name, text)})"


def bisect(options: argparse.Namespace) -> None:
    study = study_of(options, "bisect")
    location = location_of(study, options.out)
    if options.dry_run:
        _plan_bisection(study, location)
        return
    run_ids = find_thresholds(study, location, command(*options.arguments), SearchDisplay())
    found = sweep.load(location).where(run_id=run_ids).thresholds()
    found = found[found["success"] == (success := study.search["success"])]
    searched = " or ".join(found["parameter"].unique())
    show(f"\nThe least {searched} at which {100 * success:g}% of runs converge", "bold")
    rows = [
        [
            series["task"],
            series["cell"],
            "-" if math.isinf(series["threshold"]) else number_text(series["threshold"]),
            _open_interval(series),
            f"{series['runs']:,}",
            series["note"],
        ]
        for series in found.to_dict("records")
    ]
    header = ["task", "cell", "threshold", "95% interval", "runs", ""]
    show_table(header, rows, left=2, wrap_last=True)
    show(f"Next: {command('report', location)}", "bold")


def _plan_bisection(study: Study, location: str) -> None:
    series = distinct_series(study)
    outline_launch(study, location)  # which refuses what a search would
    launch = outline_launch(replace(study, grids=list(map(at_middle, study.grids))), location)
    show(f"{study.name}: {quantity(len(series), 'threshold')} into {location}", "bold")
    launch.say_what_was_read(show)
    for block in launch.plan.blocks:
        show(f"  {block.algorithm} on {block.problem}: {block.distinct_cells:,} series")
    for parameter, span in dict.fromkeys((each.parameter, each.span) for each in series):
        show(f"{parameter} is searched from {number_text(span.low)} to {number_text(span.high)}.")
    runs = len(series) * (study.search["max_runs"] + MOST_AT_TOP)
    seconds = _seconds_per_run(launch)
    show(
        f"At most {quantity(runs, 'run')}, which is about {cpu_time(runs * seconds, launch, runs)}"
        ", judged by runs in the middle of the interval. A series ends once it is precise enough."
    )
    show("Nothing was written.")


def _seconds_per_run(launch: Launch) -> float:
    return timed(launch, launch.runs, Display()).cpu_seconds / len(launch.runs)


def _open_interval(series: Record) -> str:
    low, high = series["threshold_low"], series["threshold_high"]
    if math.isinf(low):
        return "-" if math.isinf(high) else f"up to {number_text(high)}"
    if math.isinf(high):
        return f"from {number_text(low)}"
    return interval_text(series, "threshold", number_text)
