"""Asks a restored learner about many inputs, in compiled loops around its own `evaluate`."""

import threading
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


class Batch(Struct):
    """Inputs as a problem shows them, and room for what a kernel finds out."""

    inputs: Array[Array[int]]
    numbers: Array[Array[float]]  # the same unrounded, for a learner that reads those
    random: Random
    values: Array[Array[float]]  # by input and action
    strengths: Array[float]  # of each input's winner
    labels: Array[int]  # of each input
    matches: Array[Array[int]]  # by slot and label
    match_set_sizes: Array[int]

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

    @kernel
    def note_matches(self, learner: Learner) -> None:
        found = learner.everyone
        for row in range(len(self.inputs)):
            learner.conditions.match(self.inputs[row], False)
            learner.conditions.collect(ANY_ACTION, found, learner.rules)
            self.match_set_sizes[row] = found.size
            for i in range(found.size):
                self.matches[found.slots[i]][self.labels[row]] += 1


class Evaluator:
    def __init__(self, learner: str, shape: Shape, settings: Settings, rules: Rules) -> None:
        self._actions, self._is_empty = shape.actions, not len(rules["condition"])
        self._length, self._reads_numbers = shape.inputs.length, LEARNERS[learner].reads_numbers
        self._lock = threading.Lock()  # a learner has room for one input, and kernels free the GIL
        if not self._is_empty:
            self._learner, self._slots = restored(learner, shape, settings, rules)

    def values(self, inputs: np.ndarray, numbers: np.ndarray | None = None) -> np.ndarray:
        """By input and action. XCSF also needs the `numbers`, unless the inputs are bits."""
        batch = Batch(inputs)
        if self._reads_numbers:
            numbers = unpack(inputs, self._length) if numbers is None else numbers
            batch.numbers = np.ascontiguousarray(numbers, float)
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

    def matches(self, inputs: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many inputs of each label each rule matches, and how many rules match each input.

        It is not for `holland`, whose rules match messages.
        """
        batch = Batch(inputs)
        batch.labels = labels.astype(np.int64)
        batch.allocate(matches=(self._learner.capacity, self._actions), match_set_sizes=len(inputs))
        self._run(batch.note_matches)
        return np.asarray(batch.matches)[self._slots], np.asarray(batch.match_set_sizes)

    def _run(self, method: Any) -> None:
        if not self._is_empty:
            with self._lock:
                method(self._learner)
