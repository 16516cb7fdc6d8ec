"""How a regression's numbers become payoffs, and a learner's predictions become answers."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from lcscore.compiler import inline
from lcscore.interface.policy import NO_ADVOCATE
from lcscore.interface.spaces import TOP_REWARD


class Target(NamedTuple):
    """Its range pays 0 to 1,000, so that `epsilon0` is the same share of any target's range."""

    low: float
    high: float
    median: float  # the best constant answer
    is_bounded: bool  # whether answers stay within the range

    @classmethod
    def of(cls, values: np.ndarray, is_bounded: bool) -> Self:
        return cls(float(values.min()), float(values.max()), float(np.median(values)), is_bounded)

    @property
    def span(self) -> float:
        return self.high - self.low or 1.0

    @property
    def limits(self) -> tuple[float, float]:
        return (self.low, self.high) if self.is_bounded else (-math.inf, math.inf)

    def answers(self, predictions: np.ndarray) -> Any:
        """The median stands in where no rule speaks."""
        values = in_units.function(predictions, self.low, self.span)  # type: ignore[attr-defined]
        return np.where(predictions == NO_ADVOCATE, self.median, values.clip(*self.limits))[()]


@inline
def in_units(payoff: float, low: float, span: float) -> float:
    return low + payoff / TOP_REWARD * span
