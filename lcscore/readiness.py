"""Compiling ahead of a sweep, and telling whether two machines compute alike."""

import hashlib
from pathlib import Path
from typing import Any

from lcscore.catalog import FAMILIES, LEARNERS
from lcscore.experiment import Result, run
from lcscore.native.cache import cache_folder

# A run that calls on every kernel of the trial loop.
REHEARSAL = {"trials": 2, "record_every": 1, "window": 1, "target": -1, "reward_noise": 1}


def _rehearsal(learner: str, family: str) -> tuple[str, dict[str, Any], Path]:
    """Families that run compiled share all their large kernels."""
    sample = FAMILIES[family].interpreted_sample
    family = family if sample else "multiplexer"
    marker = cache_folder() / f"{LEARNERS[learner].struct.__name__}-{family}.ready"
    return family, {**REHEARSAL, **sample}, marker


def is_compiled(learner: str, family: str = "multiplexer") -> bool:
    return _rehearsal(learner, family)[2].exists()


def compile_learner(learner: str, family: str = "multiplexer") -> None:
    """Compile the kernels of a learner on a family, or load them from the cache."""
    family, settings, marker = _rehearsal(learner, family)
    run(learner, family, settings)
    if not marker.exists():
        marker.touch()


def digest(result: Result) -> str:
    """Of every number in a result but its CPU time."""
    summary = {name: value for name, value in result.summary.items() if name != "cpu_seconds"}
    hashed = hashlib.sha256(repr(summary).encode())
    for column in (*result.curve.values(), *result.population.values()):
        hashed.update(column.tobytes())
    return hashed.hexdigest()[:16]


def fingerprint(learner: str) -> str:
    return digest(run(learner, "multiplexer", {"trials": 2000, "reward_noise": 1.0}))
