"""The commands that read a results folder: status, report and rerun."""

import argparse
import math

import sweep
from sweep.cli.tables import show
from sweep.errors import InputError
from sweep.plan.ids import among, from_text, to_text
from sweep.store import StoreReader
from sweep.store.tables import TableFiles
from sweep.wording import quantity

FAILURES_SHOWN = 10


def status(options: argparse.Namespace) -> int:
    store = StoreReader(options.folder)
    running = store.is_being_written()
    planned, stored = store.planned_ids(), store.run_ids()
    failures = store.failures()
    missing = planned[~among(planned, stored)]
    if len(planned):
        failures = failures[among(from_text(failures["run_id"]), missing)]
        done, left = len(planned) - len(missing), len(missing) - len(failures)
        ended = "finished with failures" if len(failures) else "finished"
        show(f"{store.location}: {'running' if running else 'stopped' if left else ended}", "bold")
        show(f"{done:,} done, {len(failures):,} failed, {left:,} remaining, of {len(planned):,}")
        if len(stored) > done:
            show(f"Earlier launches stored {quantity(len(stored) - done, 'more run')}.")
    else:
        show(f"{store.location}: {'running' if running else 'not running'}", "bold")
        show(f"{len(stored):,} done, {len(failures):,} failed, of an unknown number")
    for run_id, (trial, trials, performance) in store.standings().items():
        so_far = "" if math.isnan(performance) else f", performance {performance:.3f}"
        is_earlier = len(planned) and not among(from_text([run_id]), planned)[0]
        origin = ", by an earlier launch" if is_earlier else ""
        show(f"  {run_id}  saved at trial {trial:,} of {trials:,}{so_far}{origin}")
    for row in failures.head(FAILURES_SHOWN).itertuples():
        cause = str(row.error).partition("\n")[0]
        show(f"  {row.run_id}  {cause}", "red")
    if len(failures):
        show(f"Settings and tracebacks: sweep.load({store.location!r}).failures")
    if store.manifests() and (manifest := store.latest_launch()):
        show(f"Latest launch, {manifest['started']}: {manifest['command']}")
        if not running and len(missing):
            show("Run it again to do what is missing.")
    return 0


def report(options: argparse.Namespace) -> int:
    from sweep.report import write_report

    show(f"Wrote {write_report(sweep.load(options.folder).ranked_by(options.rank_by))}")
    return 0


def rerun(options: argparse.Namespace) -> int:
    from sweep.execute.rerun import differences
    from sweep.progress import Display

    store = StoreReader(options.folder)
    run_id = find_run(store, options.run_id)
    files = TableFiles(options.table, options.test_table)
    found = differences(store, run_id, Display().say, options.allow_code, files)
    show(f"Run {run_id} {'differs from' if found else 'is identical to'} what was stored.", "bold")
    for difference in found:
        show(f"  {difference}")
    return 1 if found else 0


def find_run(store: StoreReader, start: str) -> str:
    digits = start.strip().lower()
    matches = [text for text in to_text(store.run_ids()) if text.startswith(digits)]
    if not matches and any(text.startswith(digits) for text in store.standings()):
        raise InputError(f"run {start} is saved, but not finished: launch its sweep again")
    if len(matches) != 1:
        raise InputError(
            f"{store.location} has {len(matches) or 'no'} finished runs whose id starts with "
            f"'{start}'. The ids are in sweep.load({store.location!r}).runs"
        )
    return matches[0]
