"""Models that answer with a number, in the target's units."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lcscore.interface import RealVectors, Settings, Shape
from lcscore.interface.targets import Target
from lcscore.model.policy import Policy
from lcscore.model.table import TableModel
from lcscore.model.table_wording import function_in_words


class RegressionModel(TableModel):
    """The rules of one run on a table's `value_column`.

    Its answers stay within the training rows' range. Where no rule matches, the nearest rules
    answer or, with `nearest_copies=0`, the training rows' median does.
    """

    def winners(self, values: np.ndarray) -> np.ndarray:
        assert self.coding.target
        return np.asarray(self.coding.target.answers(values[:, 0]))


class FunctionModel(Policy):
    """The rules of one run on a function, whose inputs are from 0 to 1."""

    def __init__(
        self,
        learner: str,
        settings: Settings,
        inputs: int,
        target: Target,
        population: Mapping[str, Any],
    ) -> None:
        super().__init__(learner, settings, Shape(RealVectors.of_length(inputs), 1), population)
        self.target = target

    def predict(self, rows: Any) -> Any:
        """The function's value at one input, such as [0.2, 0.7], or at each of a list.

        For a function of one number, an input may be just that number.
        """
        if self.shape.inputs.length == 1 and np.ndim(rows) < 2:
            rows = np.expand_dims(rows, -1)
        return self.target.answers(self.values(rows)[..., 0])

    @property
    def input_names(self) -> list[str]:
        return [f"x{position + 1}" for position in range(self.shape.inputs.length)]

    def _in_words(self) -> list[str]:
        return function_in_words(self.population, self.shape.inputs.length, self.target)
