"""What a run's final rules would do with any input."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lcscore.conditions.bits import unpack
from lcscore.conditions.ellipsoid_text import ellipses, genes_from_text
from lcscore.conditions.interval_text import bounds_from_text
from lcscore.errors import InputError
from lcscore.interface import LEVELS, RealVectors, Settings, Shape
from lcscore.learners.base import has_ellipsoids
from lcscore.model import inputs
from lcscore.model.evaluator import Evaluator
from lcscore.model.restoring import Rules, check_rules
from lcscore.problems.gym.spaces import AsBits, AsLevels, inputs_for
from lcscore.problems.gym.survey import Survey
from lcscore.problems.register import as_input, memory_bits
from lcscore.tables import bounds

UNREADABLE = (*bounds.COLUMNS, "top_strengths")  # stored only so that a model can be made


class Policy:
    """The rules of one run, which answer by their learner's own code."""

    def __init__(
        self, learner: str, settings: Settings, shape: Shape, population: Mapping[str, Any]
    ) -> None:
        self.learner, self.settings, self.shape = learner, settings, shape
        self.population = {name: _array(column) for name, column in population.items()}
        check_rules(learner, shape.actions, self.population)

    def __len__(self) -> int:
        return len(self.population["condition"])

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} rules of {self.learner}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_evaluator"}

    def values(self, rows: Any) -> np.ndarray:
        """Each action's prediction, vote, bid or strength; -inf where no rule speaks for it.

        One input, such as '010011' or [0.2, 0.7], gives one row. A list of them gives a table.
        """
        shown, numbers, is_single = inputs.read(rows, self.shape.inputs)
        values = self._evaluator.values(shown, numbers)
        return values[0] if is_single else values

    def predict(self, rows: Any) -> Any:
        """The best action for one input, or for each. Of several that tie, it is the lowest."""
        return self.values(rows).argmax(axis=-1)

    def rules(self) -> pd.DataFrame:
        """The stored columns, after each rule in words if the problem has words for it."""
        columns = {name: c for name, c in self.population.items() if name not in UNREADABLE}
        if (weights := columns.pop("weights", None)) is not None:
            columns |= {f"weights_{k}": column for k, column in enumerate(weights.T)}
        words = self._in_words()
        return pd.DataFrame(columns if words is None else {"rule": words, **columns})

    @property
    def has_ellipsoids(self) -> bool:
        return has_ellipsoids(self.settings) and isinstance(self.shape.inputs, RealVectors)

    @property
    def input_names(self) -> list[str]:
        return [f"input {position}" for position in range(self.shape.inputs.length)]

    @property
    def action_names(self) -> list[str]:
        return [f"action {action}" for action in range(self.shape.actions)]

    def intervals(self) -> tuple[np.ndarray, np.ndarray]:
        """On real inputs, the lower and the upper bounds, each by rule and input."""
        levels = self._levels()
        return levels[..., 0] / LEVELS, levels[..., 1] / LEVELS

    def outlines(self, rules: np.ndarray) -> np.ndarray:
        """On one or two real inputs, the edge of each of these rules, by rule, point and input."""
        if self.has_ellipsoids:
            return ellipses(self._genes()[rules])
        if self.shape.inputs.length == 1:
            return np.stack(self.intervals(), axis=1)[rules]
        (left, bottom), (right, top) = (ends[rules].T for ends in self.intervals())
        return np.transpose([[left, right, right, left], [bottom, bottom, top, top]])

    def _in_words(self) -> list[str] | None:
        return None

    def _levels(self) -> np.ndarray:
        """By rule, input and end."""
        if not isinstance(self.shape.inputs, RealVectors):
            raise InputError("these rules have no intervals: their inputs are bits")
        if self.has_ellipsoids:
            raise InputError("these rules have no intervals: their conditions are ellipsoids")
        try:
            levels = np.stack(bounds_from_text(self.population["condition"].tolist()), axis=-1)
            return levels.reshape(len(self), self.shape.inputs.length, 2)
        except (ValueError, OverflowError):
            raise InputError("the stored rules do not fit the problem's inputs") from None

    def _genes(self) -> np.ndarray:
        if self.has_ellipsoids:
            return genes_from_text(self.population["condition"].tolist(), self.shape.inputs.length)
        return self._levels().reshape(len(self), -1)

    def _restored(self, rules: Rules) -> Evaluator:
        if isinstance(self.shape.inputs, RealVectors):
            rules = {**rules, "condition": self._genes()}
        return Evaluator(self.learner, self.shape, self.settings, rules)

    @cached_property
    def _evaluator(self) -> Evaluator:
        return self._restored(self.population)


class GymPolicy(Policy):
    def __init__(
        self,
        learner: str,
        settings: Settings,
        shape: Shape,
        population: Mapping[str, Any],
        survey: Survey,
    ) -> None:
        super().__init__(learner, settings, shape, population)
        self.survey = survey

    def encode(self, observation: Any, space: Any, register: int = 0) -> np.ndarray:
        """An observation as the input that the run saw for it, with this in any `register`.

        The caller gives the `observation_space`, as to make the environment would run its code.
        """
        if inputs_for(space) != self.survey.shape.inputs:
            raise InputError(f"{space} is not the observation space of {self.settings['env']}")
        if self.survey.scales:
            return AsLevels(space, self.survey.scales).shares(observation)
        bits = memory_bits(self.settings)
        if register not in range(2**bits):
            raise InputError(f"register={register}: the run had memory_bits={bits}")
        seen = unpack(AsBits(space)(observation)[None], self.survey.length)[0]
        return np.array([*seen, *map(int, as_input(register, bits))], seen.dtype)


def _array(column: Any) -> np.ndarray:
    """A column from a result or from a frame, in one form."""
    array = np.ma.filled(column * 1.0, np.nan) if np.ma.isMA(column) else np.asarray(column)
    if array.dtype == object and len(array) and isinstance(array[0], np.ndarray | tuple):
        return np.array(array.tolist())
    if array.dtype.kind == "S":
        return np.array([text.decode() for text in array.tolist()], object)
    # numpy's own text pads every rule to the longest, at four bytes a character.
    return array.astype(object) if array.dtype.kind == "U" else array
