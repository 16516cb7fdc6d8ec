"""exp and log from + - × ÷ alone. The C library's versions round differently on different CPUs."""

from lcscore.native.compiler import inline
from lcscore.native.instructions import bits_of_float, float_of_bits, larger

# ln 2 in two parts; the first times any exponent is exact.
LN2_HIGH = 6.93147180369123816490e-01
LN2_LOW = 1.90821492927058770002e-10
LOG2_E = 1.4426950408889634
ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
SQRT_HALF_BITS = 0x3FE6A09E667F3BCD


@inline
def exp(x: float) -> float:
    """For x ≤ 700; below -700 it stays at e^-700."""
    x = larger(x, -700.0)
    rounded = x * LOG2_E + ROUNDER
    twos = rounded - ROUNDER
    r = x - twos * LN2_HIGH - twos * LN2_LOW
    r2 = r * r
    # The (6, 6) Padé approximant.
    even = 665280.0 + r2 * (75600.0 + r2 * (840.0 + r2))
    odd = r * (332640.0 + r2 * (10080.0 + r2 * 42.0))
    return (even + odd) / (even - odd) * float_of_bits((bits_of_float(rounded) + 1023) << 52)


@inline
def log(x: float) -> float:
    """For x ≥ 1e-300."""
    twos = (bits_of_float(x) - SQRT_HALF_BITS) >> 52
    mantissa = float_of_bits(bits_of_float(x) - (twos << 52))
    s = (mantissa - 1.0) / (mantissa + 1.0)
    z = s * s
    w = z * z
    # The series of 2 atanh(s), in two halves that the CPU works on side by side.
    even = 2.0 + w * (2 / 5 + w * (2 / 9 + w * (2 / 13 + w * (2 / 17))))
    odd = 2 / 3 + w * (2 / 7 + w * (2 / 11 + w * (2 / 15 + w * (2 / 19))))
    return twos * LN2_HIGH + (twos * LN2_LOW + s * (even + z * odd))
