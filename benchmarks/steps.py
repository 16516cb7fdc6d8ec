"""Each step's share of a trial, by sampling: `python benchmarks/steps.py PROBLEM ...`.

It needs Linux's `perf` and `nm`.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from kernels import PROBLEMS, time_ours

from lcscore.conditions.base import Conditions
from lcscore.runs.trials import run_trials

SECONDS = 5
REST = "The rest"
# By the kernels that they consist of. A symbol holds each name with its length in front.
STEPS = {
    "Match": ["match"],
    "List the matches": ["collect"],
    "Predict": ["predict"],
    "Update": ["reinforce"],
    "Breed and insert": ["run_ga", "pair", "refill", "cover", "store"],
    "Delete": ["delete_excess", "rebuild_from_votes", "rebuild", "compact"],
}


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def addresses_of_steps(scratch):
    (dispatcher,) = run_trials._wholes.values()
    (compiled,) = dispatcher.overloads.values()
    _, _, (machine_code, _) = pickle.loads(dispatcher._cache.read())[0]
    (file := scratch / "kernels.o").write_bytes(machine_code)
    lines = map(str.split, output_of("nm", "--print-size", "--defined-only", file).splitlines())
    symbols = {line[3]: (int(line[0], 16), int(line[1], 16)) for line in lines if len(line) == 4}
    entry = compiled.fndesc.llvm_func_name
    base = compiled.library.get_pointer_to_function(entry) - symbols[entry][0]
    return {
        address: step
        for step, kernels in STEPS.items()
        for symbol, (start, size) in symbols.items()
        if any(f"{len(kernel)}{kernel}B" in symbol for kernel in kernels)
        for address in range(base + start, base + start + size)
    }


def shares(settings, scratch):
    time_ours("xcs_butz_wilson", settings, 0)
    step_at, samples = addresses_of_steps(scratch), scratch / "perf.data"
    record = f"perf record --quiet --event cpu-clock --freq 20000 --pid {os.getpid()} --output"
    with subprocess.Popen([*record.split(), samples]) as perf:
        started, seed = time.monotonic(), 0
        while time.monotonic() - started < SECONDS:
            time_ours("xcs_butz_wilson", settings, seed := seed + 1)
        perf.send_signal(signal.SIGINT)
    # Compiled kernels lie in no file, which tells them from Python.
    lines = output_of("perf", "script", "--input", samples, "--fields", "ip,dso").splitlines()
    counts = Counter(
        step_at.get(int(line.split()[0], 16), REST) for line in lines if "perf-" in line
    )
    return {step: counts[step] / counts.total() for step in (*STEPS, REST)}


def main(problems):
    # As functions of their own, these two can be told from their callers.
    vars(Conditions)["match"].inline = vars(Conditions)["collect"].inline = False
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LCS_SWEEP_CACHE"] = scratch
        found = [shares(PROBLEMS[problem], Path(scratch)) for problem in problems]
    print(f"| Step | {' | '.join(problems)} |\n|---|{'---|' * len(problems)}")
    for step in *STEPS, REST:
        print(f"| {step} | {' | '.join(f'{column[step]:.0%}' for column in found)} |")


if __name__ == "__main__":
    main(sys.argv[1:])
