"""XCS's cycle: match, cover, predict, act, update, discover."""

from typing import Any

import numpy as np

from lcscore.errors import InputError
from lcscore.learners.base import NO_ADVOCATE, LearnerKind
from lcscore.learners.exploration import Explorer
from lcscore.learners.xcs import parameters
from lcscore.learners.xcs.action_set import ActionSet
from lcscore.learners.xcs.discovery import ga_is_due, run_ga, subsume_action_set
from lcscore.learners.xcs.parameters import FROZEN, UPDATE_AND_GA
from lcscore.learners.xcs.population import Population
from lcscore.learners.xcs.update import update
from lcscore.native.compiler import inline, kernel
from lcscore.native.instructions import select
from lcscore.native.maths import log
from lcscore.native.random import Geometric, Random
from lcscore.native.structs import Array, zeros
from lcscore.parameters import Inputs, Settings
from lcscore.problems.base import Shape
from lcscore.rules.conditions import Condition, cover, words_for
from lcscore.rules.genetics import Mutator
from lcscore.rules.rulebook import ANY_ACTION, SlotList

INITIAL_FITNESS = 0.01


class XCS(Explorer):
    rules: Population
    mutator: Mutator
    tournament_gaps: Geometric
    match_set: SlotList
    weights: Array[float]  # per action, behind `values`
    children: Array[Condition]
    # The action sets of this step and the previous one take turns.
    even_set: ActionSet
    odd_set: ActionSet
    step: int  # within the episode
    trial: int
    time: float  # learning steps so far

    beta: float
    epsilon0: float
    alpha: float
    log_alpha: float
    theta: float
    nu: float
    p_wildcard: float
    ga: bool
    accuracy: int
    accuracy_power: float
    ga_timing: int
    selection: int
    crossover: int
    mutation: int
    mutate_after_crossover: bool
    ga_subsumption: bool
    action_set_subsumption: bool
    subsumption_experience: float
    mam: bool
    fitness_weighting: bool
    gradient_descent: bool
    condense_after: int
    test_episodes: int

    def __init__(self, shape: Shape, settings: Settings, inputs: Inputs, seed: int) -> None:
        super().__init__(shape, seed)
        self.condense_after = 2**62
        self.configure(parameters.XCS, settings)
        self.learns_in_tests = self.test_episodes != FROZEN
        self.rules = Population(shape, settings)
        self.mutator = Mutator(settings["mu"], self.random)
        self.tournament_gaps = Geometric(settings["tournament_size"], self.random)
        capacity = len(self.rules.rule)
        self.match_set = SlotList(capacity)
        self.even_set = ActionSet(shape.bits, capacity)
        self.odd_set = ActionSet(shape.bits, capacity)
        self.weights = zeros(shape.actions)
        self.children = zeros(2, words_for(shape.bits))

    @kernel
    def start(self) -> None:
        self.log_alpha = log(self.alpha)
        self.mutator.start()

    @inline
    def begin_episode(self) -> None:
        self.step = 0
        self.trial += not self.testing
        if self.rules.is_sparse():
            self.rules.compact()

    @inline
    def evaluate(self, random: Random) -> None:
        self.rules.match(self.input, False)
        self.predict()

    @kernel
    def predict(self) -> None:
        """Per action, the fitness-weighted mean prediction of the match set."""
        population, values, weights = self.rules, self.values, self.weights
        population.collect(ANY_ACTION, self.match_set)
        for action in range(self.actions):
            values[action] = weights[action] = 0.0
        rules, slots = population.rule, self.match_set.slots
        weighted = self.fitness_weighting
        for i in range(self.match_set.size):
            rule = rules[slots[i]]
            action = rule.action
            weight = rule.fitness if weighted else rule.numerosity
            values[action] += rule.prediction * weight
            weights[action] += weight
        for action in range(self.actions):
            mean = values[action] / weights[action]
            values[action] = select(weights[action] > 0.0, mean, NO_ADVOCATE)

    @inline
    def match_and_cover(self) -> None:
        """Deletion may take an action's last rule, so covering repeats until none is missing."""
        while True:
            self.rules.match(self.input, False)
            covered = 0
            while covered < self.actions and self.rules.is_advocated(covered):
                covered += 1
            if covered == self.actions:
                return
            self.cover(covered)

    @kernel
    def cover(self, action: int) -> None:
        condition = self.children[0]
        cover(condition, self.input, self.rules.bits, self.p_wildcard, self.random)
        self.rules.insert(
            condition, action, self.initial_prediction, 0.0, INITIAL_FITNESS, 1.0, self.time
        )
        self.rules.delete_excess(self.random)

    @inline
    def action_set(self, step: int) -> ActionSet:
        return self.odd_set if step & 1 else self.even_set

    @kernel
    def act(self) -> int:
        self.time += not self.testing
        self.match_and_cover()
        if self.step > 0 or not self.acts_blindly():
            self.predict()
        action = self.choose_action()
        self.action_set(self.step).form(self.rules, action, self.input)
        if self.step > 0:
            previous = self.action_set(self.step - 1)
            self.reinforce(previous, previous.reward + self.gamma * self.best_value())
        return action

    @inline
    def learn(self, reward: float, done: bool) -> None:
        action_set = self.action_set(self.step)
        action_set.reward = reward
        if done:
            self.reinforce(action_set, reward)
        self.step += 1
        self.macroclassifiers = self.rules.top - self.rules.free.size
        self.microclassifiers = self.rules.copies

    @kernel
    def reinforce(self, action_set: ActionSet, payoff: float) -> None:
        if self.step > 0:
            action_set.drop_deleted(self.rules)
            if action_set.size == 0:
                return
        update(self, action_set, payoff)
        if self.action_set_subsumption:
            subsume_action_set(self, action_set)
        may_discover = self.ga and (not self.testing or self.test_episodes == UPDATE_AND_GA)
        if may_discover and ga_is_due(self, action_set):
            run_ga(self, action_set)

    def rule_columns(self) -> tuple[Any, dict[str, Any]]:
        rules: Any = self.rules.rule[: self.rules.top]
        slots = np.flatnonzero(rules["numerosity"])
        rules = rules[slots]
        measures = ("prediction", "error", "fitness", "action_set_size")
        counts = {name: rules[name].astype(np.int64) for name in ("numerosity", "experience")}
        return slots, {name: rules[name] for name in measures} | counts


def check(shape: Shape, settings: Settings, inputs: Inputs) -> None:
    if settings["population_size"] < shape.actions:
        raise InputError(
            f"population_size={settings['population_size']}: XCS keeps a rule for each action,"
            f" so population_size must be at least {shape.actions} on this problem"
        )


DEFAULT = LearnerKind(
    "XCS with exponential accuracy, a GA that runs by chance, and free mutation",
    XCS,
    parameters.XCS,
    version=1,
    check=check,
    predicts_payoff=True,
)
BUTZ_WILSON = LearnerKind(
    "XCS as Butz and Wilson describe it, and as most libraries implement it",
    XCS,
    parameters.BUTZ_WILSON,
    version=1,
    check=check,
    predicts_payoff=True,
)
