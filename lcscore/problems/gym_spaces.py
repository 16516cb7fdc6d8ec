"""Gymnasium's observations as a learner's inputs."""

import math
from typing import Any

import numpy as np

from lcscore.rules.bits import pack
from lcscore.spaces import LEVELS, MAX_BITS, MISSING, BitStrings, RealVectors

UNBOUNDED = 1e30  # some environments give the largest float for infinity


def inputs_for(space: Any) -> BitStrings | RealVectors | None:
    """None for a space that no learner can take."""
    from gymnasium.spaces import Box, Discrete, MultiBinary

    if isinstance(space, Box | MultiBinary):
        length = math.prod(space.shape)
        kind = RealVectors if isinstance(space, Box) else BitStrings
        return kind.of_length(length) if 1 <= length <= MAX_BITS else None
    if all(isinstance(part, Discrete) for part in _parts(space)):
        bits = sum(map(_width, _parts(space)))
        states = math.prod(int(part.n) for part in _parts(space))
        return BitStrings(bits, states) if 1 <= bits <= MAX_BITS else None
    return None


class AsBits:
    """Each Discrete part is written in binary."""

    def __init__(self, space: Any) -> None:
        self.parts = () if space.shape else _parts(space)

    def __call__(self, observation: Any) -> Any:
        bits = np.ravel(observation)
        if self.parts:
            digits = ""
            for value, part in zip(bits.tolist(), self.parts, strict=True):
                if not 0 <= (number := int(value - part.start)) < part.n:
                    raise ValueError(f"the environment gave {value}, outside its {part}")
                digits += f"{number:0{_width(part)}b}"
            bits = np.fromiter(digits, np.uint8)
        return pack([bits])[0]


class AsLevels:
    """A Box's bounds become 0 and 1. A number that lacks one is first squashed to x / (1 + |x|)."""

    def __init__(self, space: Any) -> None:
        lows, highs = (np.ravel(end).astype(float) for end in (space.low, space.high))
        self.is_open = (lows < -UNBOUNDED) | (highs > UNBOUNDED)
        self.lows, self.highs = self._squashed(lows), self._squashed(highs)
        self.widths = np.where(self.highs > self.lows, self.highs - self.lows, 1.0)

    def __call__(self, observation: Any) -> Any:
        numbers = np.minimum(
            np.maximum(self._squashed(np.ravel(observation)), self.lows), self.highs
        )
        levels = (numbers - self.lows) / self.widths * LEVELS
        return np.where(np.isnan(levels), MISSING, levels)

    def _squashed(self, numbers: Any) -> Any:
        numbers = np.minimum(np.maximum(numbers, -UNBOUNDED, dtype=float), UNBOUNDED)
        return numbers / (1.0 + self.is_open * np.abs(numbers))


def _parts(space: Any) -> tuple[Any, ...]:
    from gymnasium.spaces import Tuple

    return space.spaces if isinstance(space, Tuple) else (space,)


def _width(part: Any) -> int:
    return max(1, (int(part.n) - 1).bit_length())
