"""Asks a restored learner about many inputs, in compiled loops around its own `evaluate`."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from lcscore.catalog import LEARNERS
from lcscore.compiler import Array, Random, Struct, inline, kernel
from lcscore.conditions.base import ANY_ACTION
from lcscore.conditions.bits import copy_items, unpack
from lcscore.interface import NO_ADVOCATE, Settings, Shape
from lcscore.learners.auction import AuctionLearner
from lcscore.learners.base import Learner
from lcscore.model.restoring import Rules, restored
from lcscore.population.slots import NOWHERE, SlotList

NO_ACTION = -2  # the action of a slot that holds a further copy of a rule, or only fills a gap


class Batch(Struct):
    """Inputs as a problem shows them, and room for what a kernel finds out."""

    inputs: Array[Array[int]]
    numbers: Array[Array[float]]  # the same unrounded, for a learner that reads those
    random: Random
    values: Array[Array[float]]  # by input and action
    strengths: Array[float]  # of each input's winner
    # Of each input.
    labels: Array[int]
    weights: Array[float]
    leaders: Array[Array[int]]
    match_counts: Array[Array[int]]  # of all rules, and of those with its label
    # Of each slot.
    actions: Array[int]
    ranks: Array[int]
    matched: Array[Array[float]]  # the weight of all its inputs, and of those with its action

    def __init__(self, inputs: np.ndarray) -> None:
        self.inputs, self.random = np.ascontiguousarray(inputs), Random(0, "model")

    @inline
    def evaluate(self, learner: Learner, row: int) -> None:
        """Holland's equal bids are ranked by chance, which must not depend on the other inputs."""
        self.random.state = 0
        copy_items(learner.conditions.input, self.inputs[row])
        if learner.reads_numbers:
            copy_items(learner.input_values, self.numbers[row])
        learner.evaluate(self.random)

    @kernel
    def note_values(self, learner: Learner) -> None:
        for row in range(len(self.inputs)):
            self.evaluate(learner, row)
            copy_items(self.values[row], learner.values)

    @kernel
    def note_winners(self, learner: AuctionLearner) -> None:
        for row in range(len(self.inputs)):
            self.evaluate(learner, row)
            learner.conditions.collect(ANY_ACTION, learner.everyone, learner.rules)
            for rule in learner.members(learner.everyone):
                if learner.bid(rule) == learner.best_value():
                    self.strengths[row] = learner.strength(rule)

    @inline
    def match_set(self, learner: Learner, row: int) -> SlotList:
        if learner.computes_predictions:  # where none of XCSF's rules matches, the nearest do
            self.evaluate(learner, row)
        else:
            learner.conditions.match(self.inputs[row], False)
        learner.conditions.collect(ANY_ACTION, learner.everyone, self.actions)
        return learner.everyone

    @kernel
    def note_matched(self, learner: Learner) -> None:
        for row in range(len(self.inputs)):
            found, weight = self.match_set(learner, row), self.weights[row]
            for i in range(found.size):
                slot = found.slots[i]
                self.matched[slot][0] += weight
                self.matched[slot][1] += weight * (self.actions[slot] == self.labels[row])

    @kernel
    def note_leaders(self, learner: Learner) -> None:
        for row in range(len(self.inputs)):
            found, label = self.match_set(learner, row), self.labels[row]
            for i in range(found.size):
                rank, action = self.ranks[found.slots[i]], self.actions[found.slots[i]]
                self.match_counts[row][0] += action != NO_ACTION
                if action == label or label == ANY_ACTION:
                    self.match_counts[row][1] += 1
                    _insert(self.leaders[row], rank)


@inline
def _insert(least: Array[int], value: int) -> None:
    """Into a sorted list of fixed length, which loses its greatest."""
    if value < least[len(least) - 1]:
        for place in range(len(least)):
            least[place], value = min(least[place], value), max(least[place], value)


class Evaluator:
    def __init__(
        self,
        learner: str,
        shape: Shape,
        settings: Settings,
        rules: Rules,
        levels: Sequence[np.ndarray] = (),
    ) -> None:
        self._actions, self._is_empty = shape.actions, not len(rules["condition"])
        self._length, self._reads_numbers = shape.inputs.length, LEARNERS[learner].reads_numbers
        self._lock = threading.Lock()  # a learner has room for one input, and kernels free the GIL
        self._rule_actions, self._slots = rules.get("action"), np.arange(0)
        if not self._is_empty:
            self._learner, self._slots = restored(learner, shape, settings, rules, levels)

    def values(self, inputs: np.ndarray, numbers: np.ndarray | None = None) -> np.ndarray:
        """By input and action. XCSF also needs the `numbers`, unless the inputs are bits."""
        batch = self._batch(inputs, numbers)
        batch.values = values = np.full((len(inputs), self._actions), NO_ADVOCATE)
        self._run(batch.note_values)
        return values

    def strengths(self, inputs: np.ndarray) -> np.ndarray:
        """For each input, that of an auction's winner, or else the best action's value."""
        if self._is_empty or not isinstance(self._learner, AuctionLearner):
            return self.values(inputs).max(axis=1)
        batch = Batch(inputs)
        batch.strengths = strengths = np.full(len(inputs), NO_ADVOCATE)
        self._run(batch.note_winners)
        return strengths

    def matched(self, inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each rule, the weight of the inputs that it matches, and of those with its action."""
        batch = self._labelled(inputs, None, labels)
        batch.weights = np.ascontiguousarray(weights, float)
        batch.matched = matched = np.zeros((len(batch.actions), 2))
        self._run(batch.note_matched)
        return matched[self._slots].T

    def leaders(
        self,
        inputs: np.ndarray,
        numbers: np.ndarray | None,
        labels: np.ndarray,
        order: np.ndarray,
        count: int,
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each input, the first few matching rules of `order` whose action is its label.

        They are padded with NOWHERE. Beside them is the number of all matching rules, and of those
        with that action. A label may be ANY_ACTION.
        """
        batch = self._labelled(inputs, numbers, labels)
        batch.ranks = ranks = np.full(len(batch.actions), len(order))
        ranks[self._slots[order]] = np.arange(len(order))
        batch.leaders = leaders = np.full((len(inputs), count), len(order))
        batch.match_counts = counts = np.zeros((len(inputs), 2), np.int64)
        self._run(batch.note_leaders)
        return np.append(order, NOWHERE)[leaders], counts

    def _batch(self, inputs: np.ndarray, numbers: np.ndarray | None) -> Batch:
        batch = Batch(inputs)
        if self._reads_numbers:
            numbers = unpack(inputs, self._length) if numbers is None else numbers
            batch.numbers = np.ascontiguousarray(numbers, float)
        return batch

    def _labelled(self, inputs: np.ndarray, numbers: Any, labels: np.ndarray) -> Batch:
        """It is not for `holland`, whose rules match messages."""
        batch = self._batch(inputs, numbers)
        batch.labels = labels.astype(np.int64)
        slots = 1 if self._is_empty else self._learner.capacity
        batch.actions = actions = np.full(slots, NO_ACTION)
        actions[self._slots] = self._rule_actions
        return batch

    def _run(self, method: Any) -> None:
        if not self._is_empty:
            with self._lock:
                method(self._learner)
