"""`lcs-sweep tune`."""

import argparse
import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from sweep.analysis.intervals import with_interval
from sweep.analysis.tuning import Tuning, figure_text
from sweep.cli.run import cpu_time, timed
from sweep.cli.study import study_of
from sweep.cli.tables import show, show_table
from sweep.launch import location_of
from sweep.progress import Display
from sweep.search.progress import SearchDisplay
from sweep.search.session import outline_launch
from sweep.search.tuning.best import BEST
from sweep.search.tuning.command import Tuner
from sweep.search.tuning.space import pair_of
from sweep.wording import command


def tune(options: argparse.Namespace) -> int:
    study = study_of(options, "tune")
    location = location_of(study, options.out)
    if options.dry_run:
        _show_plan(Tuner(study), location)
        return 0
    tuning = Tuner(study).execute(location, command(*options.arguments), SearchDisplay())
    show(f"\n{tuning.algorithm}: {tuning.extent()}", "bold")
    if tuning.best:
        _show_changes(tuning)
    show(f"\nOn {tuning.gain['seeds']} fresh seeds, with 95% intervals", "bold")
    rows = (
        [row["task"], row["settings"]]
        + [_estimate(row, name, partial(figure_text, name)) for name in tuning.quoted]
        for row in tuning.estimates.to_dict("records")
    )
    show_table(["task", "settings", *tuning.quoted], rows, left=2)
    show()
    for sentence in tuning.conclusions():
        show(sentence)
    kept = "winner" if tuning.best else "defaults"
    show(f"\nThe {kept} as a study: {location.partition('?')[0].rstrip('/')}/{BEST}")
    show(f"Next: {command('report', location)}", "bold")
    return 0


def _show_plan(tuner: Tuner, location: str) -> None:
    launch, budget = outline_launch(tuner.study, location), tuner.budget
    show(f"{launch.study.name}: tuning for {tuner.aim}, into {location}", "bold")
    launch.say_what_was_read(show)
    show(f"\n{pair_of(tuner.tasks[0]).algorithm} on {'; '.join(tuner.labels())}")
    for dimension in tuner.space.dimensions:
        show(f"  {', '.join(dimension.keys)}: {dimension}")
    # For one run of each task.
    seconds = (
        timed(launch, launch.runs, Display()).cpu_seconds * len(tuner.tasks) / len(launch.runs)
    )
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


def _show_changes(tuning: Tuning) -> None:
    rows = (
        [row["parameter"], row["default"], row["tuned"], _estimate(row, "gain", tuning.gain_text)]
        for row in tuning.changes.to_dict("records")
    )
    show_table(["parameter", "default", "tuned", "gain" * len(tuning.ablation[:1])], rows, left=1)
    if len(tuning.ablation):
        show(tuning.ablation_text(), "dim")


def _estimate(row: Mapping[Any, Any], name: str, text: Callable[[float], str]) -> str:
    if pd.isna(row.get(name)):
        return ""
    value, low, high = (text(row[column]) for column in with_interval(name))
    return f"{value} ({low} to {high})"
