"""Compiling ahead of a sweep, and telling whether two machines compute alike."""

import hashlib
from typing import Any, cast

from lcscore.catalog import LEARNERS
from lcscore.experiment import Result, run
from lcscore.native.compiler import Kernel
from lcscore.trials.check import PolicyCheck


def is_compiled(learner: str) -> bool:
    """Whether the last kernel that a run needs is in the cache."""
    struct: Any = LEARNERS[learner].struct
    return cast(Kernel, PolicyCheck.run).is_cached(PolicyCheck, struct, float, bool)


def compile_learner(learner: str) -> None:
    """Compile a learner's kernels, or load them from the cache."""
    run(learner, "multiplexer", {"trials": 1})


def digest(result: Result) -> str:
    """Of every number in a result but its CPU time."""
    summary = {name: value for name, value in result.summary.items() if name != "cpu_seconds"}
    hashed = hashlib.sha256(repr(summary).encode())
    for column in (*result.curve.values(), *result.population.values()):
        hashed.update(column.tobytes())
    return hashed.hexdigest()[:16]


def fingerprint(learner: str) -> str:
    return digest(run(learner, "multiplexer", {"trials": 2000, "reward_noise": 1.0}))
