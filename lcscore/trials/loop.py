"""A trial is one learning episode and then one greedy test episode."""

from typing import Any

from lcscore.native.compiler import inline, kernel
from lcscore.native.random import Random
from lcscore.native.structs import Array
from lcscore.policy import NO_ADVOCATE
from lcscore.problems.base import Problem
from lcscore.trials.check import PolicyCheck
from lcscore.trials.recorder import Recorder, Tally


@inline
def check_values(values: Array[float]) -> None:
    for action in range(len(values)):
        if values[action] != values[action]:
            raise ValueError("the learner gave an action the value NaN")


@inline
def play(learner: Any, problem: Problem, testing: bool, random: Random, tally: Tally) -> None:
    """One episode; in a single-step problem, one step."""
    learns = not testing or learner.learns_in_tests
    problem.begin(testing, random)
    if learns:
        learner.testing = testing
        learner.begin_episode()
    predicted, payoff, discount = 0.0, 0.0, 1.0
    for step in range(problem.max_steps):
        if step > 0:
            problem.observe(random)
        if learns:
            action = learner.act()
            if learner.is_variant and not 0 <= action < learner.actions:
                raise IndexError("the learner chose an action that the problem does not have")
        else:
            learner.evaluate(random)
            action = learner.best_action(random)
        if learner.is_variant:
            check_values(learner.values)
        if testing and step == 0 and learner.values[action] != NO_ADVOCATE:
            predicted = learner.values[action]
        problem.take_action(action, random)
        if learner.is_supervised:
            learner.label = problem.label
            if not 0 <= problem.label < learner.actions:
                raise IndexError("right_action gave an action that the problem does not have")
        if learns:
            learner.learn(problem.reward, problem.done)
        payoff += discount * problem.payoff
        discount *= learner.gamma
        tally.steps += 1
        if problem.done or problem.cut:
            break
    if learns and not problem.done and problem.shows_input_at_cut:
        problem.observe(random)
        learner.learn_from_cut()
    tally.score += problem.score
    tally.possible_score += problem.possible_score
    tally.error += abs(predicted - payoff)


@kernel
def run_trials(
    learner: Any, problem: Problem, recorder: Recorder, check: PolicyCheck, stop: int
) -> None:
    """Go on to trial `stop`, or to convergence if the run ends there."""
    while recorder.trial < stop and not recorder.finished:
        play(learner, problem, False, recorder.learning_random, recorder.learning)
        play(learner, problem, True, recorder.test_random, recorder.test)
        recorder.trial += 1
        recorder.peak = max(recorder.peak, learner.macroclassifiers)
        if recorder.trial == recorder.next_window_start:
            recorder.open_window()
        if recorder.trial == recorder.next_row:
            recorder.add_row(learner)
            if recorder.window_meets_target() and check.confirms(learner, problem, recorder.target):
                recorder.converge()
