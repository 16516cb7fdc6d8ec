"""Functions from + - × ÷ alone: the C library's round differently on different CPUs."""

from typing import Any, cast

from lcscore.compiler.instructions import larger, nearest_exponent, select, smaller, two_to_low_bits
from lcscore.compiler.kernels import Function, Kernel, inline
from lcscore.compiler.lanes import Number, lower_half, swap_halves, unpack_lanes

# ln 2 in two parts; the first times any exponent is exact.
LN2_HIGH = 6.93147180369123816490e-01
LN2_LOW = 1.90821492927058770002e-10
LOG2_E = 1.4426950408889634
TWO_PI = 6.283185307179586
ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits


class Arithmetic(Kernel):
    """A function that takes floats and lanes alike. Python computes it for itself, to the bit."""

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


def arithmetic(function: Function) -> Function:
    return cast(Function, Arithmetic(function))


@arithmetic
def exp(x: Number) -> Number:
    """For x ≤ 700; below -700 it stays at e^-700."""
    bounded = larger(x, -700.0)
    rounded = bounded * LOG2_E + ROUNDER
    twos = rounded - ROUNDER
    r = bounded - twos * LN2_HIGH - twos * LN2_LOW
    r2 = r * r
    # The (6, 6) Padé approximant.
    even = 665280.0 + r2 * (75600.0 + r2 * (840.0 + r2))
    odd = r * (332640.0 + r2 * (10080.0 + r2 * 42.0))
    return (even + odd) / (even - odd) * two_to_low_bits(rounded)


@arithmetic
def log(x: Number) -> Number:
    """For x ≥ 1e-300."""
    twos = nearest_exponent(x)
    mantissa = x * two_to_low_bits(ROUNDER - twos)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    z = s * s
    w = z * z
    # The series of 2 atanh(s), in two halves that the CPU works on side by side.
    even = 2.0 + w * (2 / 5 + w * (2 / 9 + w * (2 / 13 + w * (2 / 17))))
    odd = 2 / 3 + w * (2 / 7 + w * (2 / 11 + w * (2 / 15 + w * (2 / 19))))
    return twos * LN2_HIGH + (twos * LN2_LOW + s * (even + z * odd))


@arithmetic
def sine_of_turns(turns: float) -> float:
    """sin 2πx, for |x| up to a million."""
    near = turns - (turns + ROUNDER - ROUNDER)  # within half a turn of zero
    x = TWO_PI * larger(smaller(near, 0.5 - near), -0.5 - near)  # within a quarter
    x2, series = x * x, 1.0
    for k in range(20, 0, -2):  # Taylor's, from its last term
        series = 1.0 - series * x2 * (1.0 / (k * (k + 1)))
    return x * series


@arithmetic
def whole_power(base: Number, exponent: int) -> Number:
    """For an exponent of at least 0."""
    result = select(base == base, 1.0, 1.0)  # one, in as many lanes as the base has
    while exponent:
        if exponent & 1:
            result = result * base
        base = base * base
        exponent >>= 1
    return result


@arithmetic
def power(base: Number, exponent: float) -> Number:
    """For a base from 1e-300 to 1, and an exponent from 0 to 1,000."""
    if exponent == int(exponent):
        return whole_power(base, int(exponent))
    return exp(exponent * log(base))


@inline
def added(sums: Number, values: Number) -> Number:
    """Each of the lower four lanes sums every fourth value. Results depend on this order."""
    return lower_half(sums + values + swap_halves(values))


@inline
def total_of(sums: Number) -> float:
    """Of all that was `added`."""
    lanes = unpack_lanes(sums)
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3])


@inline
def lane_min(values: Number) -> float:
    lanes = unpack_lanes(smaller(values, swap_halves(values)))
    return smaller(smaller(lanes[0], lanes[2]), smaller(lanes[1], lanes[3]))


@inline
def lane_max(values: Number) -> float:
    lanes = unpack_lanes(larger(values, swap_halves(values)))
    return larger(larger(lanes[0], lanes[2]), larger(lanes[1], lanes[3]))
