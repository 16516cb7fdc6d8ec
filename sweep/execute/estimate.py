"""What a plan will cost, judged by timing a few of its runs."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lcscore import Result
from sweep.errors import SweepError
from sweep.execute.backlog import by_block
from sweep.execute.rows import Rows
from sweep.execute.worker import load_kernels, run_spec
from sweep.plan.plan import Plan, Runs, RunSpec
from sweep.store.parquet import encode

SAMPLE_RUNS = 24
SECONDS_IN_ALL = 4.0
SECONDS_PER_RUN = 0.3
FIRST_TRIALS = 50


class Estimate(NamedTuple):
    cpu_seconds: float
    disk_bytes: float
    timed_runs: int
    extrapolated: bool  # some run was too long to time whole


def estimate(plan: Plan, runs: Runs, say: Callable[[str], None]) -> Estimate:
    """Each block is sampled by itself, since their costs may differ. `runs` is in random order."""
    load_kernels(plan.kernels, say)
    blocks = by_block(plan, runs)
    seconds = size = 0.0
    timed, extrapolated = 0, False
    for own in blocks:
        deadline = time.process_time() + SECONDS_IN_ALL / len(blocks)
        samples = []
        for spec in plan.specs(own[: max(2, SAMPLE_RUNS // len(blocks))]):
            samples.append(_time_run(spec))
            if time.process_time() > deadline:
                break
        seconds += len(own) * np.mean([sample.seconds for sample in samples])
        size += len(own) * _bytes_per_run(samples)
        timed += len(samples)
        extrapolated |= any(sample.share < 1 for sample in samples)
    return Estimate(seconds, size, timed, extrapolated)


class _Sample(NamedTuple):
    spec: RunSpec
    result: Result
    seconds: float
    share: float  # of its trials that were run


def _time_run(spec: RunSpec) -> _Sample:
    """Run it with ever more trials, until it is whole or long enough to extrapolate from."""
    budget, trials = spec.settings["trials"], FIRST_TRIALS
    while True:
        trials = min(4 * trials, budget)
        started = time.process_time()
        try:
            result = run_spec(spec._replace(settings=spec.settings | {"trials": trials}))
        except Exception as error:
            raise SweepError(f"timing a run of the plan failed: {error}") from error
        seconds = time.process_time() - started
        if trials == budget or result.summary["trials_run"] < trials:
            return _Sample(spec, result, seconds, 1)
        if seconds > SECONDS_PER_RUN / 2:
            return _Sample(spec, result, seconds * budget / trials, trials / budget)


def _bytes_per_run(samples: list[_Sample]) -> float:
    """Files have a fixed cost, which a sweep spreads thin: count only what more runs add."""
    rows = Rows()
    for sample in samples:
        rows.add(sample.spec, sample.result)
    sizes = {
        name: len(encode([table], table.schema)) - len(encode([table[:1]], table.schema))
        for name, table in rows.tables().items()
    }
    curves = sizes.pop("curves", 0) / float(np.mean([sample.share for sample in samples]))
    return (curves + sum(sizes.values())) / len(samples)
