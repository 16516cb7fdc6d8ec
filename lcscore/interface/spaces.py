"""What a problem shows a learner, what the learner may answer, and the scale of rewards."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from lcscore.compiler import inline
from lcscore.errors import InputError

MAX_BITS = 4096
MAX_ACTIONS = 256
LEVELS = 10_000  # a real number from 0 to 1 is known to four decimals
MISSING = -1
TOP_REWARD = 1000.0
MAX_REWARD = 1e100  # sums and inverses of larger ones would overflow
DIGITS: dict[object, int] = {0: 0, 1: 1, "0": 0, "1": 1}


def words_for(bits: int) -> int:
    return (bits + 63) // 64


class BitStrings(NamedTuple):
    """Inputs of `length` bits. Position i is bit i % 64 of word i // 64."""

    length: int
    distinct: int  # at most

    @classmethod
    def of_length(cls, length: int) -> "BitStrings":
        return cls(length, 2**length)

    def blank(self) -> np.ndarray:
        return np.zeros(words_for(self.length), np.int64)

    def read(self, given: str | Sequence[float]) -> np.ndarray:
        """An input, typed as '0110' or listed as numbers, as words."""
        try:
            digits = [str(DIGITS.get(bit, "?")) for bit in islice(given, self.length + 1)]
        except TypeError:
            digits = []
        if len(digits) != self.length or "?" in digits:
            raise InputError(f"{given!r}: the input must be {self.length} zeros and ones")
        number = int("".join(reversed(digits)), 2)
        return np.frombuffer(number.to_bytes(8 * words_for(self.length), "little"), np.int64)


class RealVectors(NamedTuple):
    """Inputs of numbers and categories, each given as a level from 0 to LEVELS, or as MISSING.

    A number from 0 to 1 has the level `int(number * LEVELS)`. A category's is its position.
    """

    categorical: tuple[bool, ...]  # for each attribute
    distinct: int = 2**62  # at most

    @classmethod
    def of_length(cls, length: int) -> "RealVectors":
        return cls((False,) * length)

    @property
    def length(self) -> int:
        return len(self.categorical)

    def blank(self) -> np.ndarray:
        return np.zeros(self.length, np.int64)


@inline
def level_of(number: float) -> int:
    """The small term makes it the exact inverse of `level / LEVELS`."""
    if number != number:
        return MISSING
    if not 0.0 <= number <= 1.0:
        raise ValueError("an input must be a number from 0 to 1, or NaN if it is missing")
    return int(number * LEVELS + 1e-9)


Space = BitStrings | RealVectors


class Shape(NamedTuple):
    inputs: Space
    actions: int


def check_size(owner: str, size: str, length: int, actions: int) -> None:
    """`size` is the owner's word for the length of an input."""
    if not (1 <= length <= MAX_BITS and 1 <= actions <= MAX_ACTIONS):
        raise InputError(
            f"{owner} must set `{size}`, from 1 to {MAX_BITS:,}, and `actions`, from 1 to"
            f" {MAX_ACTIONS}. They are {length:,} and {actions:,}"
        )


class Signals(NamedTuple):
    """The two arrays in which a problem shows its input."""

    input: Any  # as conditions match it: words of bits, or levels
    numbers: Any  # a float for each position, unrounded; written only for a learner that asks

    @classmethod
    def blank(cls, space: Space) -> "Signals":
        return cls(space.blank(), np.zeros(space.length))


def checked_reward(reward: Any) -> float:
    try:
        if isinstance(reward, str | bytes) or not abs(float(reward)) <= MAX_REWARD:
            raise ValueError
        return float(reward)
    except (TypeError, ValueError, ArithmeticError):
        raise InputError(
            f"reward={reward}: a reward must be a finite number, within ±{MAX_REWARD:g}"
        ) from None
