"""Boolean problems that count or add bits: parity, majority, count-ones and carry."""

from collections.abc import Callable
from functools import cache
from typing import Any

from lcscore.errors import InputError
from lcscore.native.compiler import inline
from lcscore.native.instructions import count_bits
from lcscore.parameters import Inputs, Parameter, Settings
from lcscore.problems.base import MAX_BITS, REWARD_NOISE, Family, Shape, coin_toss
from lcscore.problems.environment import Environment, function_environment
from lcscore.problems.multiplexer import BITS
from lcscore.rules.conditions import bit_at, first_positions

RELEVANT_BITS = Parameter(
    "relevant_bits", int, 3, "how many leading bits decide the answer", 1, MAX_BITS, structural=True
)
MAX_OPTIMAL_BITS = 14  # beyond, no population is near the optimal set's 2^(k+1) rules


@inline
def relevant_ones(problem: Environment) -> int:
    ones = 0
    for w in range(len(problem.input)):
        ones += count_bits(problem.input[w] & first_positions(problem.relevant_bits - 64 * w))
    return ones


def parity(problem: Environment) -> None:
    problem.expect(relevant_ones(problem) & 1)


def majority(problem: Environment) -> None:
    problem.expect(int(2 * relevant_ones(problem) > problem.relevant_bits))


def carry(problem: Environment) -> None:
    """The most significant position at which the halves agree decides."""
    half, answer = problem.bits // 2, 0
    for position in range(half):
        if bit_at(problem.input, position) == bit_at(problem.input, half + position):
            answer = bit_at(problem.input, position)
            break
    problem.expect(answer)


@cache
def parity_rules(bits: int, k: int) -> tuple[str, ...]:
    prefixes = range(2**k if k <= MAX_OPTIMAL_BITS else 0)
    return tuple(f"{p:0{k}b}{'#' * (bits - k)}:{action}" for p in prefixes for action in (0, 1))


def family(
    summary: str,
    judge: Callable[[Environment], None],
    size: Parameter,
    must_be: str = "",
    **options: Any,
) -> Family:
    """`size` is the parameter that counts the deciding bits; it `must_be` odd, even or either."""

    def shape(settings: Settings, inputs: Inputs) -> Shape:
        bits, count = settings["bits"], settings[size.name]
        if count > bits:
            raise InputError(f"{size.name}={count}: it must be at most bits, which is {bits}")
        if must_be and must_be != ("even", "odd")[count % 2]:
            raise InputError(f"{size.name}={count}: it must be {must_be} for this problem")
        return Shape(bits, 2, 2**bits)

    def environment(settings: Settings, inputs: Inputs, seed: int) -> Environment:
        bits, count = settings["bits"], settings[size.name]
        return function_environment(judge, bits, count)

    parameters = tuple(dict.fromkeys((BITS, size, REWARD_NOISE)))
    return Family(summary, parameters, 1, shape, environment, chance=coin_toss, **options)


PARITY = family(
    "parity of the leading bits",
    parity,
    RELEVANT_BITS,
    optimal_rules=lambda settings: parity_rules(settings["bits"], settings["relevant_bits"]),
)
MAJORITY = family("whether more than half of all bits are ones", majority, BITS)
COUNT_ONES = family("majority of the leading bits", majority, RELEVANT_BITS, "odd")
CARRY = family("whether adding the input's two halves carries", carry, BITS, "even")
