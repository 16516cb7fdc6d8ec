"""The trial loop, and the check of the greedy policy.

A trial is one learning episode and then one greedy test episode. The `player` is the learner
itself or, for some plugins, a frozen view of it; see frozen.py.
"""

import math

from lcscore.compiler import Random, Struct, inline, kernel
from lcscore.interface import NO_ADVOCATE
from lcscore.learners.base import Learner
from lcscore.plugins.guards import check_action
from lcscore.problems.base import Problem
from lcscore.runs.frozen import Snapshot
from lcscore.runs.recorder import Recorder, Tally


@kernel
def run_trials(
    learner: Learner,
    player: Learner,
    problem: Problem,
    recorder: Recorder,
    check: "PolicyCheck",
    stop: int,
) -> None:
    """Go on to trial `stop`, or to convergence if the run ends there."""
    while recorder.trial < stop and not recorder.finished:
        problem.trial = recorder.trial
        play(learner, problem, False, True, recorder.learning_random, recorder.learning)
        if recorder.only_trains:
            recorder.trial += 1
            recorder.finished = recorder.trial == recorder.trials
            continue
        if player.is_frozen and not learner.learns_in_tests:
            check.play_greedily(player, problem, recorder.test_random, recorder.test)
        else:
            learns = learner.learns_in_tests
            play(learner, problem, True, learns, recorder.test_random, recorder.test)
        recorder.trial += 1
        recorder.peak = max(recorder.peak, learner.macroclassifiers)
        if recorder.trial == recorder.next_window_start:
            recorder.open_window()
        if recorder.trial == recorder.next_row:
            recorder.add_row(learner)
            if recorder.window_meets_target() and check.confirms(player, problem, recorder.target):
                recorder.converge()


@inline
def play(
    learner: Learner, problem: Problem, testing: bool, learns: bool, random: Random, tally: Tally
) -> None:
    """One episode; in a single-step problem, one step. Unless it `learns`, the learner is only
    asked for its values."""
    problem.begin(testing, random)
    if learns:
        learner.testing = testing
        learner.begin_episode()
    predicted, payoff, discount = 0.0, 0.0, 1.0
    for step in range(problem.max_steps):
        if step > 0:
            problem.look(random)
        show_input(learner, problem)
        random_state = learner.random.state
        if learns:
            action = learner.act()
        else:
            learner.evaluate(random)
            action = learner.best_action(random)
        performed = answer(learner, problem, action, random_state)
        if testing and step == 0 and learner.values[action] != NO_ADVOCATE:
            predicted = learner.values[action]
        problem.take_action(performed, random)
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
        problem.look(random)
        show_input(learner, problem)
        learner.learn_from_cut()
    tally.score += problem.score
    tally.possible_score += problem.possible_score
    tally.error += abs(predicted - payoff)


@inline
def show_input(learner: Learner, problem: Problem) -> None:
    """Most learners read the problem's own array, and need nothing more."""
    if learner.reads_numbers:
        problem.write_numbers()
    if learner.translates:
        learner.perceive()


@inline
def answer(learner: Learner, problem: Problem, action: int, random_state: int) -> int:
    """The problem's action for the learner's. `random_state` is the learner's from before it chose.

    A problem may judge by `values`, which are mostly the learner's own. If a plugin chooses or
    translates, only its action gets a value, unless chance chose that from among the best.
    """
    if learner.is_variant:
        check_action(learner, action)
    if not (learner.translates or learner.has_own_policy):
        return action
    value = learner.values[action]
    is_toss = learner.random.state != random_state and value == learner.best_value()
    performed = learner.perform(action)
    if not 0 <= performed < len(problem.values):
        raise IndexError("perform gave an action that the problem does not have")
    keeps_ties = is_toss and not learner.translates
    for other in range(len(problem.values)):
        problem.values[other] = learner.values[other] if keeps_ties else NO_ADVOCATE
    problem.values[performed] = value if is_toss or value != NO_ADVOCATE else 0.0
    return performed


class PolicyCheck(Struct):
    """It changes nothing in the learner."""

    random: Random
    first_state: int  # every check draws the same cases, so none depends on an earlier one
    tally: Tally
    snapshot: Snapshot

    def __init__(self, seed: int, player: Learner) -> None:
        self.random, self.tally = Random(seed, "check"), Tally()
        self.first_state = self.random.state
        if player.is_frozen:
            self.snapshot = Snapshot(player)

    def performance(self, player: Learner, problem: Problem) -> float:
        self.confirms(player, problem, -math.inf)
        return problem.expected

    @kernel
    def confirms(self, player: Learner, problem: Problem, target: float) -> bool:
        """It may give up as soon as `target` is out of reach."""
        self.random.state = self.first_state
        problem.is_checking, problem.case, problem.needed = True, 0, target
        # A plugin's memory, or its dice, may give a maze's cell more than one answer.
        if problem.has_cases and not (player.is_frozen and problem.max_steps > 1):
            self.answer_cases(player, problem)
        else:
            self.play_episodes(player, problem)
        return problem.certain >= target

    @inline
    def answer_cases(self, player: Learner, problem: Problem) -> None:
        problem.next_case(self.random)
        while problem.is_checking:
            if player.is_frozen:
                self.freeze(player, self.random)
                player.begin_episode()
                show_input(player, problem)
                random_state = player.random.state
                answer(player, problem, player.act(), random_state)
                self.thaw(player)
            else:
                show_input(player, problem)
                player.evaluate(self.random)
            problem.case += 1
            problem.next_case(self.random)

    @inline
    def play_episodes(self, player: Learner, problem: Problem) -> None:
        self.tally.score, self.tally.possible_score = 0.0, 0
        while problem.case < problem.check_episodes:
            self.play_greedily(player, problem, self.random, self.tally)
            problem.case += 1
        problem.expected = problem.certain = self.tally.score / self.tally.possible_score
        problem.is_checking = False

    @inline
    def play_greedily(
        self, player: Learner, problem: Problem, random: Random, tally: Tally
    ) -> None:
        self.freeze(player, random)
        play(player, problem, True, player.is_frozen, random, tally)
        self.thaw(player)

    @inline
    def freeze(self, player: Learner, random: Random) -> None:
        """Until `thaw`, a frozen player's random numbers follow from `random`."""
        if player.is_frozen:
            self.snapshot.take()
            player.testing, player.random.state = True, random.word()

    @inline
    def thaw(self, player: Learner) -> None:
        if player.is_frozen:
            self.snapshot.restore()
