"""One run: a learner, a problem, settings and a seed."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lcscore.agent import as_text
from lcscore.catalog import FAMILIES, LEARNERS, checked_shape, parameters_of, read_inputs
from lcscore.native.random import Normal, Random
from lcscore.parameters import Inputs, Settings, resolve
from lcscore.population import optimal_set, population_of
from lcscore.problems.environment import TABLE, Environment
from lcscore.trials.check import PolicyCheck
from lcscore.trials.episode_check import EpisodeCheck
from lcscore.trials.loop import run_trials
from lcscore.trials.parameters import SEED
from lcscore.trials.recorder import Recorder

SLICE_SECONDS = 0.2  # compiled code returns this often, for progress and Ctrl-C


@dataclass(frozen=True)
class Result:
    summary: dict[str, Any]
    curve: dict[str, Any]
    population: dict[str, Any]  # text as ASCII bytes, which Arrow takes without a copy

    def rules(self) -> dict[str, Any]:
        """The population, with text as `str`."""
        return as_text(self.population)


class Experiment:
    def __init__(
        self, learner: str, family: str, settings: Settings, seed: int, inputs: Inputs | None = None
    ) -> None:
        self.settings = settings = resolve(parameters_of(learner, family), settings)
        inputs = read_inputs(learner, family, settings) if inputs is None else inputs
        self.kind, problems, seed = LEARNERS[learner], FAMILIES[family], SEED.parse(seed)
        shape = checked_shape(learner, family, settings, inputs)

        self.problem = problems.environment(settings, inputs, seed)
        if settings.get("reward_noise"):
            self.problem.reward_noise = settings["reward_noise"]
            self.problem.noise = Normal(Random(seed, "noise"))
        self.learner: Any = self.kind.struct(shape, settings, inputs, seed)
        self.learner.input = self.problem.input
        self.learner.start()
        self.optimal = problems.optimal_rules(settings) if self.kind.generalises_inputs else ()
        self.recorder = Recorder(settings, seed, optimal_set(self.optimal, shape.bits))
        is_compiled = isinstance(self.problem, Environment)
        check: Any = PolicyCheck if is_compiled else EpisodeCheck
        self.check = check(self.problem, seed)
        # No trial yet: this loads the kernel, which is no part of the learning's time.
        run_trials(self.learner, self.problem, self.recorder, self.check, 0)
        self.cpu_seconds = 0.0

    def advance(self, trials: int) -> None:
        started, stop = time.thread_time(), self.recorder.trial + trials
        run_trials(self.learner, self.problem, self.recorder, self.check, stop)
        self.cpu_seconds += time.thread_time() - started

    def finish(self, on_progress: Callable[[int], None] | None = None) -> Result:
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
        saves_population = self.settings["save_population"]
        return Result(
            self._summary(),
            self._curve() if self.settings["save_curves"] else {},
            population_of(self.learner, self.optimal) if saves_population else {},
        )

    def _summary(self) -> dict[str, Any]:
        recorder, test, learning = self.recorder, self.recorder.test, self.recorder.learning
        summary = {
            "trials_run": recorder.trial,
            "mean_performance": test.score / test.possible_score,
            "mean_training_performance": learning.score / learning.possible_score,
            "final_performance": self.check.performance(self.learner),
            "converged_at": recorder.converged_at or None,
            "macroclassifiers": self.learner.macroclassifiers,
            "peak_macroclassifiers": recorder.peak,
            "cpu_seconds": self.cpu_seconds,
        }
        if self.problem.multi_step:
            summary["mean_steps"] = test.steps / recorder.trial
        elif self.problem.kind == TABLE and len(self.problem.held_out):
            summary["test_performance"] = self.check.performance(self.learner, held_out=True)
        return summary

    def _curve(self) -> dict[str, Any]:
        rows: Any = self.recorder.rows[: self.recorder.row_count]
        absent: list[str] = []
        if not self.problem.multi_step:
            absent += "steps", "training_steps", "total_steps", "total_training_steps"
        if not self.kind.predicts_payoff:
            absent += "error", "total_error"
        if not self.optimal:
            absent += "optimal_share", "optimal_rules"
        return {name: rows[name] for name in rows.dtype.names if name not in absent}


def run(
    learner: str,
    family: str,
    settings: Settings | None = None,
    seed: int = 0,
    inputs: Inputs | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Result:
    """`on_progress` hears the trials done every 0.2 s or so, and may raise to end the run."""
    return Experiment(learner, family, settings or {}, seed, inputs).finish(on_progress)
