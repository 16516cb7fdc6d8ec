"""`lcs-sweep status`: how far a sweep or a job array has come, and what leads."""

import argparse
import io
import math
import time
from contextlib import redirect_stdout
from datetime import datetime

import numpy as np
import pandas as pd
from rich.console import Console

from sweep.cli.closing import show_leaders
from sweep.cli.output import show
from sweep.plan.ids import Ids, among, from_text, join_ids
from sweep.progress import LINE_SECONDS
from sweep.store import StoreReader
from sweep.store.checkpoints import partly_done
from sweep.store.records import JobArray
from sweep.wording import duration, per_time, quantity, spans

FAILURES_SHOWN = 10
WATCH_SECONDS = 3.0


def status(options: argparse.Namespace) -> None:
    store, console = StoreReader(*options.folders), Console()
    if not options.watch:
        show_status(store)
    while options.watch:
        started, is_last = time.monotonic(), not store.is_being_written()
        with redirect_stdout(io.StringIO()) as page:  # so that the screen is not blank meanwhile
            show_status(store)
        console.clear()
        print(page.getvalue(), flush=True)
        if is_last:
            break
        pause = WATCH_SECONDS if console.is_terminal else LINE_SECONDS
        pause = max(pause, 4 * (time.monotonic() - started))  # to leave the sweep its CPU
        for _ in range(math.ceil(pause)):
            time.sleep(1 if store.is_being_written() else 0)


def show_status(store: StoreReader, leaders: bool = True) -> None:
    running = store.is_being_written()
    arrays = store.arrays(launches := store.manifests())
    planned, stored, failures = store.planned_ids(arrays), store.run_ids(), store.failures()
    missing = planned[~among(planned, stored)]
    # The folder of one task speaks for that task alone.
    is_one_task = len(store.folders) == 1 and not any("merged" in each for each in launches)
    absent = 0 if is_one_task else sum(array.absent_runs for array in arrays)
    if len(planned) or arrays:
        failures = failures[among(from_text(failures["run_id"]), missing)]
        done, left = len(planned) - len(missing), len(missing) - len(failures) + absent
        ended = "finished with failures" if len(failures) else "finished"
        state = "running" if running else "stopped" if left else ended
        show(f"{store.describe()}: {state}", "bold")
        total = len(planned) + absent
        show(f"{done:,} done, {len(failures):,} failed, {left:,} remaining, of {total:,}")
        if left:
            _show_pace(store, left - partly_done(store.standings(), missing), running)
        if len(stored) > done:
            show(f"Earlier launches stored {quantity(len(stored) - done, 'more run')}.")
    else:
        show(f"{store.describe()}: {'running' if running else 'not running'}", "bold")
        show(f"{len(stored):,} done, {len(failures):,} failed, of an unknown number")
    for array in arrays:
        _show_array(array, store, missing)
    _show_unfinished(store, planned, stored, failures)
    if launches:
        show(f"Latest launch, {launches[-1]['started']}: {launches[-1]['command']}")
        if not running and len(missing) and not arrays:
            again = "the sweep with --out here" if "merged" in launches[-1] else "it again"
            show(f"Run {again} to do what is missing.")
    if leaders and len(planned) > len(missing):
        show_leaders(store, planned, [block for each in launches for block in each.get("plan", ())])


def _show_pace(store: StoreReader, left: float, running: bool) -> None:
    """The tasks of an array add up, and the one with most time left decides when it ends."""
    tasks = [task for task in store.each() if task.is_being_written() == running]
    paces = [pace for task in tasks if (pace := _pace(task, running))]
    if not paces:
        return
    if running:
        rate = sum(rate for rate, _ in paces)
        seconds = max(left / rate, *(own / rate for rate, own in paces))
        show(f"{per_time(rate)}, about {duration(seconds)} left")
    else:
        rate = sum(rate for rate, _ in paces) / len(paces)
        show(f"A launch did {per_time(rate)}, at which {duration(left / rate)} are left.")


def _pace(task: StoreReader, running: bool) -> tuple[float, float] | None:
    """The runs that a folder's latest launch has done in a second, and those it has left."""
    launch, planned = task.latest_launch() or {}, task.latest_plan()
    if "done_before" not in launch:
        return None
    left = planned[~among(planned, task.run_ids())]
    done = len(planned) - len(left) + partly_done(task.standings(), left) - launch["done_before"]
    until = time.time() if running else task.written_at()
    seconds = until - datetime.fromisoformat(launch["started"]).timestamp()
    return (done / seconds, len(left)) if done > 0 and seconds > 0 else None


def _show_array(array: JobArray, store: StoreReader, missing: Ids) -> None:
    launches = (task.latest_launch() or {} for task in store.each() if task.is_being_written())
    running = {launch["shard"]["number"] for launch in launches if "shard" in launch}
    owners = np.repeat(list(array.planned), [*map(len, array.planned.values())])
    unfinished = set(owners[among(join_ids(array.planned.values()), missing)].tolist())
    states = {
        "finished": array.planned.keys() - unfinished,
        "running": unfinished & running,
        "stopped or failed": unfinished - running,
        "missing": set(array.absent),
    }
    parts = [f"{spans(sorted(numbers))} {state}" for state, numbers in states.items() if numbers]
    show(f"Shards of {array.study}, 1 to {array.among}: {'; '.join(parts)}.")
    if not running and len(array.planned) > 1 and (again := sorted({*unfinished, *array.absent})):
        show(f"If no task is queued, submit the array again with --array={spans(again)}")


def _show_unfinished(store: StoreReader, planned: Ids, stored: Ids, failures: pd.DataFrame) -> None:
    standings = store.standings()
    saved = from_text(standings)
    rows = zip(standings.items(), among(saved, stored), among(saved, planned), strict=True)
    for (run_id, (trial, trials, performance)), is_stored, is_planned in rows:
        so_far = "" if math.isnan(performance) else f", performance {performance:.3f}"
        origin = ", by an earlier launch" if len(planned) and not is_planned else ""
        if not is_stored:
            show(f"  {run_id}  saved at trial {trial:,} of {trials:,}{so_far}{origin}")
    for row in failures.head(FAILURES_SHOWN).itertuples():
        cause = str(row.error).partition("\n")[0]
        show(f"  {row.run_id}  {cause}", "red")
    if len(failures):
        locations = [folder.location for folder in store.folders]
        named = locations if len(locations) > 1 else store.location
        show(f"Settings and tracebacks: sweep.load({named!r}).failures")
