"""Tabular Q-learning (Watkins, 1989): the baseline that generalises nothing."""

from typing import Any, ClassVar

import numpy as np

from lcscore.compiler import Array, Random, formula, inline, kernel
from lcscore.conditions.bits import copy_items, first_positions, swap_items
from lcscore.errors import InputError
from lcscore.interface import Columns, Inputs, Settings, Shape
from lcscore.interface.policy import OWN_CHOICE, Exploration
from lcscore.learners import base
from lcscore.learners.base import Learner, Rule
from lcscore.learners.xcs import XCS
from lcscore.population.slots import NOWHERE

MAX_ENTRIES = 2**21


class QEntry(Rule):
    prediction: float


class QLearning(Learner):
    """Tabular Q-learning.

    An entry is a fully specific rule; an input's entries lie side by side.
    """

    name = "q_learning"
    predicts_payoff = True
    generalises_inputs = False

    beta: float = base.BETA
    gamma: float = base.GAMMA
    exploration: Exploration = base.EXPLORATION
    exploration_rate: float = base.EXPLORATION_RATE
    initial_prediction: float = base.INITIAL_PREDICTION

    rules: Array[QEntry]
    entry: int  # of the last action, until its payoff is known
    entry_values: Array[float]  # its input as numbers, if the learner reads those
    reward: float
    imposed_action: int = OWN_CHOICE

    @inline
    def begin_episode(self) -> None:
        self.entry = NOWHERE

    @kernel
    def act(self) -> int:
        first = self.look_up()
        if first == NOWHERE:
            first = self.add_entries()
        action = self.choose_action()
        if self.entry != NOWHERE:
            self.update(self.reward + self.gamma * self.best_value())
        self.entry = first + action
        if self.reads_numbers:
            copy_items(self.entry_values, self.input_values)
        return action

    # It selects actions as XCS does.
    choose_action: ClassVar[Any] = XCS.choose_action
    explore: ClassVar[Any] = XCS.explore

    @inline
    def learn(self, reward: float, done: bool) -> None:
        self.reward = reward
        if done:
            self.update(reward)

    @inline
    def learn_from_cut(self) -> None:
        self.look_up()
        self.update(self.reward + self.gamma * self.best_value())

    @inline
    def update(self, payoff: float) -> None:
        """Meanwhile the formula sees the input of the entry."""
        rule = self.rules[self.entry]
        if self.reads_numbers:
            swap_items(self.entry_values, self.input_values)
        rule.prediction = self.new_prediction(rule, payoff)
        if self.reads_numbers:
            swap_items(self.entry_values, self.input_values)

    @formula()
    def new_prediction(self, rule: QEntry, payoff: float) -> float:
        """Q ← Q + β (P − Q)."""
        return rule.prediction + self.beta * (payoff - rule.prediction)

    @inline
    def evaluate(self, random: Random) -> None:
        self.look_up()

    # The table.

    @kernel
    def look_up(self) -> int:
        """Fill `values`, and return the input's first entry or NOWHERE."""
        conditions = self.conditions
        key = conditions.of[self.capacity]
        for w in range(len(key)):
            key[w].care, key[w].value = (
                first_positions(conditions.bits - 64 * w),
                conditions.input[w],
            )
        first = conditions.find(key, 0)
        for action in range(self.actions):
            if first == NOWHERE:
                self.values[action] = self.initial_prediction
            else:
                self.values[action] = self.rules[first + action].prediction
        return first

    @inline
    def add_entries(self) -> int:
        conditions, first = self.conditions, self.conditions.top
        if first == self.capacity:
            raise ValueError("the problem gave more distinct inputs than its shape allows")
        for action in range(self.actions):  # entries are looked up, so no match index is kept
            conditions.link(first + action, conditions.of[self.capacity], action)
            self.rules[first + action].prediction = self.initial_prediction
            if self.is_variant:
                conditions.toggle_membership(first + action)  # for `population`
        self.macroclassifiers = self.microclassifiers = conditions.top
        return first

    @inline
    def mean_specificity(self) -> float:
        return 1.0

    # Before and after a run.

    def __init__(self, shape: Shape, settings: Settings, inputs: Inputs, seed: int) -> None:
        super().__init__(shape, settings, inputs, seed)
        self.make_room(shape.inputs, settings, shape.inputs.distinct * shape.actions, drafts=1)
        self.allocate(entry_values=shape.inputs.length if self.reads_numbers else 0)
        for name, value in self.class_of("rules").starting_values.items():
            np.asarray(self.rules)[name] = value

    @classmethod
    def check(cls, shape: Shape, settings: Settings, inputs: Inputs) -> None:
        if shape.inputs.distinct * shape.actions > MAX_ENTRIES:
            raise InputError(
                f"q_learning keeps an entry for each input and action, and {shape.inputs.length}"
                f" bits with {shape.actions} actions are past its limit of {MAX_ENTRIES:,} entries"
            )

    def rule_columns(self) -> tuple[np.ndarray, Columns]:
        slots = np.arange(self.conditions.top)
        prediction = np.asarray(self.rules)["prediction"][slots]
        columns = {"prediction": prediction, "numerosity": np.ones_like(slots)}
        return slots, columns | self.own_rule_columns(slots)
