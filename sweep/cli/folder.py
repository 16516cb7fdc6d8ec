"""The commands that read results folders: merge, report and rerun."""

import argparse

import sweep
from sweep.cli.output import show
from sweep.errors import InputError
from sweep.plan.ids import to_text
from sweep.progress import Display
from sweep.store import StoreReader
from sweep.store.merge import merge as merge_folders
from sweep.store.tables import TableFiles
from sweep.wording import command, quantity


def merge(options: argparse.Namespace) -> None:
    from sweep.cli.status import show_status
    from sweep.launch import circumstances

    display, manifest = Display(), circumstances(command(*options.arguments))
    with display.tracking(0, []):
        new = merge_folders(options.folders, options.out, manifest, display.say, display.copied)
    show(f"Copied {quantity(new, 'new run')}.")
    show_status(StoreReader(options.out), leaders=False)


def report(options: argparse.Namespace) -> None:
    from sweep.report import write_report

    results = sweep.load(options.folders).ranked_by(options.rank_by)
    show(f"Wrote {write_report(results, options.baselines, options.table)}")


def rerun(options: argparse.Namespace) -> int:
    from sweep.execute.rerun import differences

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
