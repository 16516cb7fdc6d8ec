"""The commands that read a results folder: status, report, rules and rerun."""

import argparse

import lcscore
import sweep
from sweep.cli.tables import cell, show, show_table
from sweep.errors import InputError
from sweep.plan.ids import among, from_text, to_text
from sweep.store import StoreReader
from sweep.study import catalog
from sweep.wording import quantity

FAILURES_SHOWN = 10


def status(options: argparse.Namespace) -> int:
    store = StoreReader(options.folder)
    running = store.is_being_written()
    planned, stored = store.planned_ids(), store.run_ids()
    failures = store.failures()
    missing = planned[~among(planned, stored)]
    failures = failures[among(from_text(failures["run_id"]), missing)]
    done, remaining = len(planned) - len(missing), len(missing) - len(failures)
    ended = "finished with failures" if len(failures) else "finished"
    state = "running" if running else "stopped" if remaining else ended
    show(f"{store.location}: {state}", "bold")
    show(f"{done:,} done, {len(failures):,} failed, {remaining:,} remaining, of {len(planned):,}")
    if len(stored) > done:
        show(f"Earlier launches stored {quantity(len(stored) - done, 'more run')}.")
    for row in failures.head(FAILURES_SHOWN).itertuples():
        cause = str(row.error).partition("\n")[0]
        show(f"  {row.run_id}  {cause}", "red")
    if len(failures):
        show(f"Settings and tracebacks: sweep.load({store.location!r}).failures")
    for manifest in store.manifests()[-1:]:
        show(f"Latest launch, {manifest['started']}: {manifest['command']}")
        if not running and done < len(planned):
            show("Run it again to do what is missing.")
    return 0


def report(options: argparse.Namespace) -> int:
    from sweep.report import write_report

    show(f"Wrote {write_report(sweep.load(options.folder))}")
    return 0


def rules(options: argparse.Namespace) -> int:
    results = sweep.load(options.folder)
    run_id = _find_run(results.store, options.run_id)
    table = results.rules(run_id).drop(columns="run_id", errors="ignore")
    table = table.dropna(axis="columns", how="all")
    show(f"Run {run_id}: {quantity(len(table), 'rule')}", "bold")
    show_table(
        list(table.columns), ([*map(_rule_cell, row)] for row in table.itertuples(index=False)), 1
    )
    for line in _legend(results.store, run_id):
        show(line, "dim")
    return 0


def rerun(options: argparse.Namespace) -> int:
    from sweep.execute.rerun import differences
    from sweep.progress import Display

    store = StoreReader(options.folder)
    run_id = _find_run(store, options.run_id)
    found = differences(store, run_id, Display().say)
    show(f"Run {run_id} {'differs from' if found else 'is identical to'} what was stored.", "bold")
    for difference in found:
        show(f"  {difference}")
    return 1 if found else 0


def _legend(store: StoreReader, run_id: str) -> list[str]:
    run = store.table("runs", run_ids=[run_id]).to_pylist()[0]
    if not run["input_digest"]:
        return []
    family = lcscore.FAMILIES[catalog.pair(run["algorithm"], run["problem"]).family]
    return family.legend(run, store.inputs(run["input_digest"]), run["seed"])


def _find_run(store: StoreReader, start: str) -> str:
    matches = [text for text in to_text(store.run_ids()) if text.startswith(start.strip().lower())]
    if len(matches) != 1:
        raise InputError(
            f"{store.location} has {len(matches) or 'no'} finished runs whose id starts with "
            f"'{start}'. The ids are in sweep.load({store.location!r}).runs"
        )
    return matches[0]


def _rule_cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else ""
    return cell(value, ".4g" if isinstance(value, float) and abs(value) < 1e4 else None)
