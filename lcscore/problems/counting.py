"""Boolean problems that count or add bits: parity, majority, count-ones and carry."""

import math
from functools import cache

from lcscore.compiler import inline
from lcscore.compiler.instructions import count_bits
from lcscore.conditions.bits import Bits, first_positions
from lcscore.errors import InputError
from lcscore.interface import MAX_BITS, Inputs, Settings, Shape, parameter
from lcscore.problems.on_bits import BooleanFunction

MAX_OPTIMAL_BITS = 14  # beyond, no population is near the optimal set's 2^(k+1) rules


@inline
def leading_ones(bits: Bits, count: int) -> int:
    """How many of the first `count` bits are ones."""
    ones = 0
    for w in range(len(bits)):
        ones += count_bits(bits[w] & first_positions(count - 64 * w))
    return ones


class OfLeadingBits(BooleanFunction):
    relevant_bits: int = parameter(
        3, "how many leading bits decide the answer", 1, MAX_BITS, structural=True
    )

    @classmethod
    def shape(cls, settings: Settings, inputs: Inputs) -> Shape:
        bits, count = settings["bits"], settings["relevant_bits"]
        if count > bits:
            raise InputError(f"relevant_bits={count}: it must be at most bits, which is {bits}")
        return super().shape(settings, inputs)


class Parity(OfLeadingBits):
    """Parity of the leading bits."""

    name = "parity"

    @classmethod
    def optimal_rules(cls, settings: Settings) -> tuple[str, ...]:
        return _parity_rules(settings["bits"], settings["relevant_bits"])

    def right_action(self) -> int:
        return leading_ones(self.input, self.relevant_bits) & 1


@cache
def _parity_rules(bits: int, k: int) -> tuple[str, ...]:
    prefixes = range(2**k if k <= MAX_OPTIMAL_BITS else 0)
    return tuple(f"{p:0{k}b}{'#' * (bits - k)}:{action}" for p in prefixes for action in (0, 1))


class Majority(BooleanFunction):
    """Whether more than half of all bits are ones."""

    name = "majority"

    @classmethod
    def chance(cls, settings: Settings, inputs: Inputs) -> float:
        """Of always answering 0, which is also right where half of the bits are ones."""
        bits = settings["bits"]
        ties = 0 if bits % 2 else math.comb(bits, bits // 2)
        return float(0.5 + ties / 2 ** (bits + 1))

    def right_action(self) -> int:
        return int(2 * leading_ones(self.input, self.bits) > self.bits)


class CountOnes(OfLeadingBits):
    """Majority of the leading bits."""

    name = "count_ones"

    @classmethod
    def shape(cls, settings: Settings, inputs: Inputs) -> Shape:
        shape = super().shape(settings, inputs)
        if (count := settings["relevant_bits"]) % 2 == 0:
            raise InputError(f"relevant_bits={count}: it must be odd for this problem")
        return shape

    def right_action(self) -> int:
        return int(2 * leading_ones(self.input, self.relevant_bits) > self.relevant_bits)


class Carry(BooleanFunction):
    """Whether adding the input's two halves carries."""

    name = "carry"

    @classmethod
    def chance(cls, settings: Settings, inputs: Inputs) -> float:
        """Of always answering 0, which is also right where the halves agree nowhere."""
        return float(0.5 + 0.5 ** (settings["bits"] // 2 + 1))

    @classmethod
    def shape(cls, settings: Settings, inputs: Inputs) -> Shape:
        if settings["bits"] % 2:
            raise InputError(f"bits={settings['bits']}: it must be even for this problem")
        return super().shape(settings, inputs)

    def right_action(self) -> int:
        """The most significant position at which the halves agree decides."""
        half = self.bits // 2
        for position in range(half):
            if self.bit(position) == self.bit(half + position):
                return self.bit(position)
        return 0
