"""Tabular Q-learning: the baseline that generalises nothing."""

from typing import Any

import numpy as np

from lcscore.errors import InputError
from lcscore.learners import base, exploration
from lcscore.learners.base import LearnerKind
from lcscore.learners.exploration import Explorer
from lcscore.native.compiler import inline, kernel
from lcscore.native.random import Random
from lcscore.native.structs import Array, zeros
from lcscore.parameters import Inputs, Settings
from lcscore.problems.base import Shape
from lcscore.rules.conditions import Condition, first_positions, words_for
from lcscore.rules.table import NOWHERE, RuleTable

MAX_ENTRIES = 2**21
PARAMETERS = (base.BETA, base.GAMMA, *exploration.PARAMETERS)


class QLearning(Explorer):
    """An entry is a fully specific rule; an input's entries lie side by side."""

    beta: float
    table: Array[float]
    key: Condition
    entry: int  # of the last action, until its payoff is known
    reward: float

    def __init__(self, shape: Shape, settings: Settings, inputs: Inputs, seed: int) -> None:
        super().__init__(shape, seed)
        self.configure(PARAMETERS, settings)
        self.rules = RuleTable(shape.bits, shape.distinct_inputs * shape.actions)
        self.table = zeros(shape.distinct_inputs * shape.actions)
        self.key = zeros(words_for(shape.bits))

    @kernel
    def start(self) -> None:
        for w in range(len(self.key)):
            self.key[w].care = first_positions(self.rules.bits - 64 * w)

    @inline
    def begin_episode(self) -> None:
        self.entry = NOWHERE

    @kernel
    def look_up(self) -> int:
        """Fill `values`, and return the input's first entry or NOWHERE."""
        for w in range(len(self.key)):
            self.key[w].value = self.input[w]
        first = self.rules.find(self.key, 0)
        for action in range(self.actions):
            known = first != NOWHERE
            self.values[action] = self.table[first + action] if known else self.initial_prediction
        return first

    @inline
    def evaluate(self, random: Random) -> None:
        self.look_up()

    @kernel
    def act(self) -> int:
        first = self.look_up()
        if first == NOWHERE:
            first = self.rules.top
            for action in range(self.actions):
                self.rules.link(first + action, self.key, action)
                self.table[first + action] = self.initial_prediction
            self.macroclassifiers = self.microclassifiers = self.rules.top
        action = self.choose_action()
        if self.entry != NOWHERE:
            self.update(self.reward + self.gamma * self.best_value())
        self.entry = first + action
        return action

    @inline
    def learn(self, reward: float, done: bool) -> None:
        self.reward = reward
        if done:
            self.update(reward)

    @inline
    def update(self, payoff: float) -> None:
        self.table[self.entry] += self.beta * (payoff - self.table[self.entry])

    def rule_columns(self) -> tuple[Any, dict[str, Any]]:
        slots = np.arange(self.rules.top)
        return slots, {"prediction": self.table[slots], "numerosity": np.ones_like(slots)}


def check(shape: Shape, settings: Settings, inputs: Inputs) -> None:
    if shape.distinct_inputs * shape.actions > MAX_ENTRIES:
        raise InputError(
            f"q_learning keeps an entry for each input and action, and {shape.bits} bits with"
            f" {shape.actions} actions are past its limit of {MAX_ENTRIES:,} entries"
        )


KIND = LearnerKind(
    "tabular Q-learning",
    QLearning,
    PARAMETERS,
    version=1,
    check=check,
    predicts_payoff=True,
    generalises_inputs=False,
)
