"""Runs the real command, and notes from inside its driver what the figures need."""

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

THIS_CHECKOUT = Path(__file__).resolve().parents[2]


def python(checkout, *arguments):
    """What a script prints, with the packages of this checkout."""
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    command = [sys.executable, *arguments]
    # Ray's workers look in the working folder first.
    ended = subprocess.run(command, env=environment, cwd=checkout, capture_output=True)
    assert not ended.returncode, ended.stderr.decode()
    return ended.stdout


def measure(*words, out=None, checkout=THIS_CHECKOUT, command="run"):
    """Seconds `in_all`, to the `first` result, and `working` after it; driver `cpu`; `memory`."""
    with tempfile.TemporaryDirectory() as scratch:
        notes = Path(scratch, "notes.json")
        started, spent = time.time(), _cpu_of_children()
        python(checkout, __file__, notes, command, *words, "--out", out or f"{scratch}/out")
        in_all = time.time() - started
        found = json.loads(notes.read_text())
        first, last = (found.pop(moment, started) - started for moment in ("first", "last"))
        return SimpleNamespace(
            in_all=in_all,
            first=first,
            working=last - first,
            all_cpu=_cpu_of_children() - spent,
            **found,
        )


def _cpu_of_children():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _as_driver(notes_file, words):
    import psutil

    from sweep.cli import main
    from sweep.execute.scheduler import Scheduler

    notes, relays, cpu = {}, [], {}

    def cpu_now():
        """Ray's client runs in a child of the driver, and counts as the driver."""
        return time.process_time() + sum(sum(relay.cpu_times()[:2]) for relay in relays)

    record, run = Scheduler._record, Scheduler.run

    def recording(self, *rows):
        if "first" not in notes:
            children = psutil.Process().children()
            relays.extend(child for child in children if "relay" in "".join(child.cmdline()))
            notes["first"], cpu["first"] = time.time(), cpu_now()
        record(self, *rows)

    def running(self, *runs):
        run(self, *runs)
        self._store.commit()
        notes["last"], notes["cpu"] = time.time(), cpu_now() - cpu["first"]

    Scheduler._record, Scheduler.run = recording, running
    status = main(words)
    # Not `ru_maxrss`, which starts at the parent's.
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    notes["memory"] = int(peak[1]) * 1024
    Path(notes_file).write_text(json.dumps(notes))
    return status


if __name__ == "__main__":
    sys.exit(_as_driver(sys.argv[1], sys.argv[2:]))
