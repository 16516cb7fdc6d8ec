"""Gymnasium's observations as a learner's inputs."""

import math
from typing import Any

import numpy as np

from lcscore.compiler import Array, Struct, inline, kernel
from lcscore.conditions.bits import pack
from lcscore.interface.spaces import LEVELS, MAX_BITS, MISSING, BitStrings, RealVectors

UNBOUNDED = 1e30  # some environments give the largest float for infinity
WIDE = 20  # bounds so many times wider than the numbers that occur say too little about them

Scale = tuple[float, float] | None  # a number's centre and spread, unless its bounds will do


def inputs_for(space: Any) -> BitStrings | RealVectors | None:
    """None for a space that no learner can take."""
    from gymnasium.spaces import Box, MultiBinary

    if isinstance(space, Box | MultiBinary):
        length = math.prod(space.shape)
        kind = RealVectors if isinstance(space, Box) else BitStrings
        return kind.of_length(length) if 1 <= length <= MAX_BITS else None
    parts = _discrete_parts(space)
    bits = sum(map(_width, parts))
    return BitStrings(bits, math.prod(map(len, parts))) if 1 <= bits <= MAX_BITS else None


class AsBits:
    """Each Discrete part is written in binary."""

    def __init__(self, space: Any) -> None:
        self.parts = [(part, _width(part)) for part in _discrete_parts(space)]

    def __call__(self, observation: Any) -> np.ndarray:
        bits = np.ravel(observation)
        if self.parts:
            digits = ""
            for value, (part, width) in zip(bits.tolist(), self.parts, strict=True):
                if int(value) not in part:
                    raise ValueError(f"the environment gave {value}, outside its {part}")
                digits += f"{int(value) - part.start:0{width}b}"
            bits = np.fromiter(digits, np.uint8)
        return pack([bits])[0]


def scales_of(space: Any, observations: list[Any]) -> list[Scale]:
    """For each number of a Box, judged by a sample of observations."""
    lows, highs = _bounds(space)
    sample = np.array([np.ravel(seen) for seen in observations], float).reshape(-1, len(lows))
    return list(map(_scale, sample.T, (highs - lows).tolist()))


def _scale(numbers: np.ndarray, width: float) -> Scale:
    numbers = numbers[np.abs(numbers) < UNBOUNDED]
    middle = float(np.median(numbers)) if len(numbers) else 0.0
    distances = np.abs(numbers - middle)[numbers != middle]
    varies = len(distances) > 0
    if width <= WIDE * (np.ptp(numbers) if varies else 1.0):
        return None
    # Round figures, so that the sample's last digits, which a CPU may decide, change no run's id.
    spread = 4.0 ** round(math.log(np.quantile(distances, 0.8), 4)) if varies else 1.0
    return round(middle / spread) * spread, spread


class Axis(Struct):
    """How one number of a Box is scaled."""

    low: float
    high: float
    centre: float
    spread: float
    squashing: float  # 1 or 0
    slope: float  # of a linear part, which keeps apart the numbers that the sample did not reach

    @inline
    def share_of(self, number: float) -> float:
        start, stop = self.squashed(self.low), self.squashed(self.high)
        within = self.squashed(min(max(number, self.low), self.high))
        return (within - start) / (stop - start if stop > start else 1.0)

    @inline
    def squashed(self, number: float) -> float:
        z = (number - self.centre) / self.spread
        return z / (1.0 + self.squashing * abs(z)) + self.slope * z


class AsLevels(Struct):
    """A Box's bounds become 0 and 1. A number that has a scale is first squashed: z / (1 + |z|)."""

    axes: Array[Axis]
    numbers: Array[float]  # of the last observation
    levels: Array[int]

    def __init__(self, space: Any, scales: list[Scale]) -> None:
        self.allocate(axes=len(scales), numbers=len(scales), levels=len(scales))
        axes: Any = np.asarray(self.axes)
        axes["low"], axes["high"] = lows, highs = _bounds(space)
        axes["centre"], axes["spread"] = np.array([scale or (0.0, 1.0) for scale in scales]).T
        axes["squashing"] = is_squashed = np.array([scale is not None for scale in scales])
        is_usable = is_squashed & (highs - lows < LEVELS * axes["spread"])
        axes["slope"] = is_usable * 2 * axes["spread"] / np.where(is_usable, highs - lows, 1.0)

    def __call__(self, observation: Any) -> np.ndarray:
        """Until the next call, `numbers` holds the same input unrounded, from 0 to 1."""
        self.numbers[:] = np.asarray(observation).ravel()
        self.scale()
        return np.asarray(self.levels)

    def shares(self, observation: Any) -> np.ndarray:
        self(observation)
        return np.array(self.numbers)

    @kernel
    def scale(self) -> None:
        for i in range(len(self.axes)):
            self.levels[i] = MISSING
            if self.numbers[i] == self.numbers[i]:
                self.numbers[i] = self.axes[i].share_of(self.numbers[i])
                self.levels[i] = int(self.numbers[i] * LEVELS)


def _bounds(space: Any) -> tuple[np.ndarray, np.ndarray]:
    low, high = (np.ravel(end).astype(float) for end in (space.low, space.high))
    return low.clip(-UNBOUNDED, UNBOUNDED), high.clip(-UNBOUNDED, UNBOUNDED)


def _discrete_parts(space: Any) -> list[range]:
    """The values of each part. Empty unless all parts are discrete."""
    from gymnasium.spaces import Discrete, MultiDiscrete, Tuple

    if isinstance(space, MultiDiscrete):
        pairs = zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True)
        return [range(start, start + count) for start, count in pairs]
    parts: Any = space.spaces if isinstance(space, Tuple) else (space,)
    if all(isinstance(part, Discrete) for part in parts):
        return [range(int(part.start), int(part.start) + int(part.n)) for part in parts]
    return []


def _width(part: range) -> int:
    return max(1, (len(part) - 1).bit_length())
