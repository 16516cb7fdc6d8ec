"""Carries an agent's observation from Python into its learner, in few and cheap calls."""

import struct
from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np

from lcscore.compiler import Array, Struct, inline, kernel
from lcscore.compiler.instructions import shift_right, wrapping_multiply
from lcscore.conditions.bits import copy_items
from lcscore.interface.spaces import DIGITS, LEVELS, MISSING, BitStrings, RealVectors, Signals
from lcscore.learners.base import Learner

REFUSED = -1  # in place of an action
NO_DIGIT = 2
LETTERS = bytes(DIGITS.get(chr(letter), NO_DIGIT) for letter in range(256))
LOW_BITS = 0x0101010101010101  # of each byte
GATHER = 0x0102040810204080  # a product with it has those bits in its top byte
UNORDERED = dict, set, frozenset  # a loop over one gives its keys
UNFIT = TypeError, ValueError, OverflowError, struct.error


class Observer(Struct):
    """A subclass has a field `given`, and gives `fits`, `show` and `writer`.

    The writer puts an observation into `given`, or raises one of `UNFIT`.
    """

    input: Array[int]
    numbers: Array[float]

    @kernel
    def act(self: Any, learner: Learner, begins_episode: bool) -> int:
        if not self.fits():
            return REFUSED
        self.show(learner)
        if begins_episode:
            learner.begin_episode()
        action = learner.act()
        return learner.perform(action) if learner.translates else action


class BitObserver(Observer):
    given: Array[int]  # a byte for each bit

    def __init__(self, space: BitStrings, signals: Signals) -> None:
        (self.input, self.numbers), self.expected = signals, f"{space.length} zeros and ones"
        self.allocate(given=-(-space.length // 8))

    def writer(self) -> Callable[[Any], None]:
        length = len(self.numbers)
        digits = np.asarray(self.given).data.cast("B")[:length]

        def write(bits: Any) -> None:
            if type(bits) is np.ndarray:
                bits = bits.tolist()
            if type(bits) is str:
                digits[:] = bits.encode().translate(LETTERS)
                return
            if type(bits) is list:
                try:
                    digits[:] = bytearray(bits)
                    return
                except TypeError:
                    pass
            if isinstance(bits, UNORDERED):
                raise TypeError
            digits[:] = bytes([DIGITS.get(bit, NO_DIGIT) for bit in islice(bits, length + 1)])

        return write

    @inline
    def fits(self) -> bool:
        others = 0
        for w in range(len(self.given)):
            others |= self.given[w] & ~LOW_BITS
        return others == 0

    @inline
    def show(self, learner: Learner) -> None:
        for w in range(len(self.input)):
            self.input[w] = 0
        for w in range(len(self.given)):
            eight = shift_right(wrapping_multiply(self.given[w], GATHER), 56)
            self.input[w >> 3] |= eight << 8 * (w & 7)
        if learner.reads_numbers:
            for i in range(len(self.numbers)):
                self.numbers[i] = self.input[i >> 6] >> (i & 63) & 1
        if learner.translates:
            learner.perceive()


class LevelObserver(Observer):
    given: Array[float]
    is_category: Array[int]

    def __init__(self, space: RealVectors, signals: Signals) -> None:
        self.input, self.numbers = signals
        self.given, self.is_category = np.zeros(space.length), np.array(space.categorical, int)
        self.expected = (
            f"{space.length} numbers, each from 0 to 1, or a category's position, or NaN if it is"
            " missing"
        )

    def writer(self) -> Callable[[Any], None]:
        """For a short list, `struct` is several times quicker than numpy."""
        given = np.asarray(self.given)
        pack, memory = struct.Struct(f"{len(given)}d").pack, given.data.cast("B")

        def write(numbers: Any) -> None:
            if len(numbers) != len(given) or isinstance(numbers, UNORDERED):
                raise ValueError
            if type(numbers) is np.ndarray and numbers.ndim == 1:
                given[:] = numbers
            else:
                memory[:] = pack(*numbers)

        return write

    @inline
    def fits(self) -> bool:
        fits = True
        for i in range(len(self.given)):
            level = self.given[i] * (1 if self.is_category[i] else LEVELS)
            is_level = 0 <= level < LEVELS + 1 and (level == int(level) or not self.is_category[i])
            fits &= is_level or level != level
        return fits

    @inline
    def show(self, learner: Learner) -> None:
        copy_items(self.numbers, self.given)
        for i in range(len(self.given)):
            level = self.given[i] * (1 if self.is_category[i] else LEVELS)
            self.input[i] = int(level) if level == level else MISSING
        if learner.translates:
            learner.perceive()
