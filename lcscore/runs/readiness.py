"""Compiling ahead, trying a plugin out, and telling whether two machines compute alike."""

import hashlib
from typing import Any

from lcscore.catalog import FAMILIES, LEARNERS, shape_of
from lcscore.compiler import PLAIN_PYTHON, Normal, Random
from lcscore.interface import Inputs, RealVectors, Settings
from lcscore.plugins.blame import audit_all_rules, blamed
from lcscore.runs.experiment import Result, run
from lcscore.runs.frozen import player_class
from lcscore.runs.linked import ENTRY_POINTS, LinkedProblem
from lcscore.runs.recorder import Recorder
from lcscore.runs.trials import PolicyCheck, run_trials

TRY_OUT_TRIALS = 200


def _kernels(
    learner_name: str, family_name: str, on_reals: bool, ellipsoids: bool
) -> list[tuple[Any, ...]]:
    """Each kernel that a run calls from Python, and then the classes of its arguments."""
    learner: Any = LEARNERS[learner_name]
    learner = learner.on_reals(ellipsoids) if on_reals else learner
    family = FAMILIES[family_name]
    own = [(method, learner) for method in learner.recordings.values()]
    if learner.is_variant:
        own.append((audit_all_rules, learner))
    player = player_class(learner, family)
    if PLAIN_PYTHON:
        return []
    if family.is_compiled:
        return [
            (learner.start, learner),
            (run_trials, learner, player, LinkedProblem, Recorder, PolicyCheck, int),
            (PolicyCheck.confirms, PolicyCheck, player, LinkedProblem, float),
            *((getattr(family, name), family, *rest) for name, rest in ENTRY_POINTS.items()),
            *((method, family) for method in family.recordings.values()),
            *own,
        ]
    return [  # the trial loop then runs as Python
        *((method, learner) for method in (learner.start, learner.begin_episode, learner.act)),
        *((method, learner, Random) for method in (learner.evaluate, learner.best_action)),
        (learner.learn, learner, float, bool),
        (learner.learn_from_cut, learner),
        (Recorder.add_row, Recorder, learner),
        *(
            (m, Recorder)
            for m in (Recorder.open_window, Recorder.window_meets_target, Recorder.converge)
        ),
        (PolicyCheck.freeze, PolicyCheck, player, Random),
        (PolicyCheck.thaw, PolicyCheck, player),
        (Random.below, Random, int),
        (Normal.draw, Normal),
        *own,
    ]


def gives_reals(learner: str, family: str, settings: Settings, inputs: Inputs) -> bool:
    """Whether a run will have intervals or ellipsoids, each of which has kernels of its own."""
    return isinstance(shape_of(learner, family, settings, inputs).inputs, RealVectors)


def is_compiled(
    learner: str, family: str = "multiplexer", on_reals: bool = False, ellipsoids: bool = False
) -> bool:
    kernels = _kernels(learner, family, on_reals, ellipsoids)
    return all(kernel.is_cached(*classes) for kernel, *classes in kernels)


def compile_learner(
    learner: str, family: str = "multiplexer", on_reals: bool = False, ellipsoids: bool = False
) -> None:
    """Compile the kernels of a learner on a family, or load them from the cache."""
    for kernel, *classes in _kernels(learner, family, on_reals, ellipsoids):
        kernel.load(*classes)


def try_out(learner: str, family: str, settings: Settings, inputs: Inputs) -> None:
    """The start of a run, so that a plugin's mistake shows once and not in each run of a sweep."""
    trials = min(settings["trials"], TRY_OUT_TRIALS)
    try:
        run(learner, family, {**settings, "trials": trials}, inputs=inputs)
    except Exception as error:
        raise blamed(error, learner, family) from None


def digest(result: Result) -> str:
    """Of every number in a result but its CPU time."""
    summary = {name: value for name, value in result.summary.items() if name != "cpu_seconds"}
    hashed = hashlib.sha256(repr(summary).encode())
    for column in (*result.curve.values(), *result.population.values()):
        hashed.update(column.tobytes())
    return hashed.hexdigest()[:16]


def fingerprint_kernels(learner: str) -> tuple[str, str, bool]:
    """What `compile_learner` needs to be told, to prepare a `fingerprint`."""
    on_reals = not LEARNERS[learner].takes_bits()
    return learner, "real_multiplexer" if on_reals else "multiplexer", on_reals


def fingerprint(learner: str) -> str:
    _, family, _ = fingerprint_kernels(learner)
    try:
        return digest(run(learner, family, {"trials": 2000, "reward_noise": 1.0}))
    except (IndexError, ValueError) as error:  # a variant may be made for other problems
        return str(error)
