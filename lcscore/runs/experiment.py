"""One run: a learner, a problem, settings and a seed."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, wraps
from typing import Any, cast

import numpy as np

from lcscore import catalog
from lcscore.catalog import FAMILIES, LEARNERS
from lcscore.compiler import PLAIN_PYTHON, Function, is_users
from lcscore.compiler.structs import Struct, dtype_of
from lcscore.errors import InputError
from lcscore.interface import Inputs, Settings
from lcscore.interface.columns import Columns, Fields, RawRows
from lcscore.plugins.blame import audit
from lcscore.plugins.inputs.isolation import Isolation
from lcscore.population.columns import as_text, population_of
from lcscore.runs.frozen import player_for
from lcscore.runs.linked import linked
from lcscore.runs.parameters import SEED
from lcscore.runs.recorder import Recorder, Row
from lcscore.runs.trials import PolicyCheck, run_trials

SLICE_SECONDS = 0.2  # compiled code returns this often, for progress and Ctrl-C

# Lanes compute both sides of an `if`, and numpy would warn of the side that is dropped.
_run_trials = np.errstate(all="ignore")(run_trials) if PLAIN_PYTHON else run_trials


@dataclass(frozen=True)
class Result:
    summary: dict[str, Any]
    raw_curve: RawRows | None
    raw_population: RawRows | None

    @cached_property
    def curve(self) -> Columns:
        return self.raw_curve.columns() if self.raw_curve else {}

    @cached_property
    def population(self) -> Columns:
        """Text is in ASCII bytes, which Arrow takes without a copy."""
        return self.raw_population.columns() if self.raw_population else {}

    def rules(self) -> dict[str, Any]:
        """The population, with text as `str`."""
        return as_text(self.population)


def _isolation_of(learner: str, family: str, inputs: Inputs, seed: int) -> Isolation | None:
    """None where no code runs but ours."""
    catalog.parameters_of(learner, family)  # which refuses an unknown name
    sources = catalog.sources_of(learner, family, inputs)
    if sources or not FAMILIES[family].is_compiled:
        return Isolation(sources, SEED.parse(seed))
    return None


def _isolated(method: Function) -> Function:
    """For a method that may run a user's Python."""

    @wraps(method)
    def call(self: "Experiment", *arguments: Any) -> Any:
        if self._isolation is None:
            return method(self, *arguments)
        with self._isolation.entered():
            return method(self, *arguments)

    return cast(Function, call)


class Experiment:
    def __init__(
        self, learner: str, family: str, settings: Settings, seed: int, inputs: Inputs | None = None
    ) -> None:
        inputs = catalog.read_inputs(learner, family, settings) if inputs is None else inputs
        self._isolation = _isolation_of(learner, family, inputs, seed)
        try:
            self._build(learner, family, settings, seed, inputs)
        except BaseException:
            self.close()
            raise
        if self.problem.is_compiled and not PLAIN_PYTHON:  # so no Python of the user's is to come
            self._isolation = None

    @_isolated
    def close(self) -> None:
        if hasattr(self, "problem"):
            self.problem._close()

    @_isolated
    def _build(
        self, learner: str, family: str, settings: Settings, seed: int, inputs: Inputs
    ) -> None:
        self.settings = settings = catalog.settle(learner, family, settings, inputs)
        self.shape, self.inputs = catalog.checked_shape(learner, family, settings, inputs), inputs
        seed = SEED.parse(seed)

        self.problem = problem = FAMILIES[family](settings, inputs, seed)
        problem.set_up()
        problem.prepare_scores()
        signals = problem.signals(LEARNERS[learner].reads_numbers)
        self.learner = LEARNERS[learner].built(self.shape, settings, inputs, seed, signals)
        if not self.learner.translates and (levels := problem.usual_levels()):
            self.learner.conditions.expect(levels)
        self.learner.learns_in_tests &= problem.multi_step
        problem.gives_labels = self.learner.is_supervised
        if self.learner.reads_numbers:
            problem.prepare_numbers()
        self.player = player_for(self.learner, problem)
        if self.learner.translates or self.learner.has_own_policy:  # `answer` fills them
            problem.allocate(values=problem.shape(settings, inputs).actions << problem.memory_bits)
        else:
            problem.values = self.learner.values
        has_optimal_set = self.learner.generalises_inputs and not self.learner.translates
        self.optimal = problem.optimal_rules(settings) if has_optimal_set else ()
        if self.optimal:
            self.learner.conditions.watch_for(self.optimal)
        self.recorder = Recorder(settings, seed, len(self.optimal))
        self._chance = {"chance": problem.chance(settings, inputs)} if is_users(problem) else {}
        self.check, self._linked = PolicyCheck(seed, self.player), linked(problem)
        self.own_curves: dict[str, list[float]] = {name: [] for name in self._own("curves")}
        self._start()
        # Loading the kernels is no part of the learning's time.
        self._run_trials(0)
        for part in self.learner, problem:
            for recording in part.recordings.values():
                recording.load(type(part))
        self.cpu_seconds = 0.0

    def parts(self) -> dict[str, Struct]:
        """What holds the state of the run."""
        return {"learner": self.learner, "problem": self.problem, "recorder": self.recorder}

    def _start(self) -> None:
        self.learner.start_from(self.shape, self.inputs)

    @_isolated
    def advance(self, trials: int) -> None:
        started, recorder = time.thread_time(), self.recorder
        stop = recorder.trial + trials
        while self.own_curves and recorder.next_row <= stop and not recorder.finished:
            self._run_trials(recorder.next_row)
            for name, method in self._own("curves").items():
                self.own_curves[name].append(method())
        self._run_trials(stop)
        self.cpu_seconds += time.thread_time() - started

    @_isolated
    def performance(self) -> float:
        """Of the greedy policy as it is now."""
        return self.check.performance(self.player, self._linked)

    def finish(self, on_progress: Callable[[int], None] | None = None) -> Result:
        try:
            self._run_to_end(on_progress)
            return self._result()
        finally:
            self.close()

    def train(self) -> Columns:
        """As `finish`, but it gives only the `population`, and skips the needless tests."""
        needs_tests = self.learner.learns_in_tests or self.settings["stop_at_convergence"]
        self.recorder.only_trains = not needs_tests
        try:
            self._run_to_end(None)
            return self._population().columns()
        finally:
            self.close()

    def _run_to_end(self, on_progress: Callable[[int], None] | None) -> None:
        trials, reported = max(1, 100 // self.problem.max_steps), time.monotonic()
        while not self.recorder.finished:
            started = time.monotonic()
            self.advance(trials)
            now = time.monotonic()
            # Trials grow dearer as the population fills, so slices grow by steps.
            trials = max(1, int(trials * min(8, SLICE_SECONDS / 2 / (now - started + 1e-9))))
            if on_progress and now - reported >= SLICE_SECONDS:
                on_progress(self.recorder.trial)
                reported = now
        if self.learner.is_variant:
            audit(self.learner)

    def _result(self) -> Result:
        return Result(
            self._summary(),
            self._curve() if self.settings["save_curves"] else None,
            self._population() if self.settings["save_population"] else None,
        )

    @_isolated
    def _summary(self) -> dict[str, Any]:
        recorder, test, learning = self.recorder, self.recorder.test, self.recorder.learning
        last_row = np.asarray(recorder.rows)[recorder.row_count - 1]
        summary = {
            "trials_run": recorder.trial,
            "mean_performance": test.score / test.possible_score,
            "mean_training_performance": learning.score / learning.possible_score,
            "final_performance": self.performance(),
            "converged_at": recorder.converged_at or None,
            "macroclassifiers": self.learner.macroclassifiers,
            "peak_macroclassifiers": recorder.peak,
            "final_specificity": float(last_row["specificity"]),
            "cpu_seconds": self.cpu_seconds,
        }
        if self.problem.multi_step:
            summary["mean_steps"] = test.steps / recorder.trial
        if self.learner.translates:
            summary["own_inputs"] = float(self.shape.inputs.length)
        own = {name: float(method()) for name, method in self._own("runs").items()}
        return summary | self._chance | self.problem.final_scores(self.performance) | own

    def _population(self) -> RawRows:
        rules = RawRows.of(population_of(self.learner, self.optimal))
        return rules if self.learner.translates else self.problem.stored_rules(rules)

    def _curve(self) -> RawRows:
        rows: Any = self.recorder.rows[: self.recorder.row_count]
        traits = self.problem.multi_step, self.learner.predicts_payoff, bool(self.optimal)
        raw = RawRows(_curve_fields(*traits), rows.tobytes(), len(rows))
        own = {name: np.array(values, float) for name, values in self.own_curves.items()}
        return RawRows.of(raw.columns() | own) if own else raw

    def _own(self, table: str) -> dict[str, Callable[[], float]]:
        """The methods by which the learner or the problem adds a column to a table."""
        return {
            name: getattr(part, name)
            for part in (self.learner, self.problem)
            for name, recording in part.recordings.items()
            if recording.table == table
        }

    def _run_trials(self, stop: int) -> None:
        _run_trials(self.learner, self.player, self._linked, self.recorder, self.check, stop)


@cache
def _curve_fields(multi_step: bool, predicts_payoff: bool, has_optimal_set: bool) -> Fields:
    absent: list[str] = []
    if not multi_step:
        absent += "steps", "training_steps", "total_steps", "total_training_steps"
    if not predicts_payoff:
        absent += "error", "total_error"
    if not has_optimal_set:
        absent += "optimal_share", "optimal_rules"
    return Fields(dtype_of(Row), tuple(name for name in Row._fields if name not in absent))


def run(
    learner: str,
    family: str,
    settings: Settings | None = None,
    seed: int = 0,
    inputs: Inputs | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Result:
    """`on_progress` hears the trials done every 0.2 s or so, and may raise to end the run."""
    settings = {} if settings is None else settings
    if not isinstance(settings, Mapping):
        raise InputError("settings must be a dict, such as {'trials': 1000}")
    if on_progress is not None and not callable(on_progress):
        raise InputError("on_progress must be a function of the trials done")
    if inputs is not None:
        _check_inputs(learner, family, settings, inputs)
    return Experiment(learner, family, settings, seed, inputs).finish(on_progress)


def _check_inputs(learner: str, family: str, settings: Settings, inputs: Inputs) -> None:
    """A file that the settings name must not be passed over. A plugin's inputs are its own."""
    advice = "give what lcscore.read_inputs returns for these settings, or None"
    declared = catalog.parameters_of(learner, family)
    if not isinstance(inputs, Mapping):
        raise InputError(f"inputs is no dict: {advice}")
    if is_users(LEARNERS[learner]) or is_users(FAMILIES[family]):
        return
    for name, parameter in declared.items():
        if parameter.file and not isinstance(inputs.get(name), str | bytes):
            is_named = parameter.parse(settings.get(name, parameter.default)) != parameter.default
            if is_named or name in inputs:
                raise InputError(f"inputs lacks the content of `{name}`: {advice}")
