"""Multiplexers: k address bits, most significant first, pick one of 2^k data bits."""

from functools import cache

from lcscore.errors import InputError
from lcscore.native.compiler import inline
from lcscore.parameters import Inputs, Parameter, Settings
from lcscore.problems.base import MAX_BITS, REWARD_NOISE, Family, Shape, coin_toss
from lcscore.problems.environment import Environment, function_environment
from lcscore.rules.conditions import bit_at

ADDRESS_BITS = {k + 2**k: k for k in range(1, 12)}
BITS = Parameter("bits", int, 6, "length of the input", 1, MAX_BITS, structural=True)


@inline
def address_of(problem: Environment) -> int:
    address, word = 0, problem.input[0]
    for position in range(problem.relevant_bits):
        address = 2 * address + ((word >> position) & 1)
    return address


def plain(problem: Environment) -> None:
    problem.expect(bit_at(problem.input, problem.relevant_bits + address_of(problem)))


def mirrored(problem: Environment) -> None:
    """Goldberg's order: the data bits, highest first, and then the address."""
    data_bits, address = problem.bits - problem.relevant_bits, 0
    for position in range(data_bits, problem.bits):
        address = 2 * address + bit_at(problem.input, position)
    problem.expect(bit_at(problem.input, data_bits - 1 - address))


def layered(problem: Environment) -> None:
    """Wilson's payoff landscape, in which each optimal rule has a payoff of its own."""
    address = address_of(problem)
    bit = bit_at(problem.input, problem.relevant_bits + address)
    problem.expect(bit)
    problem.payoff = 200.0 * address + 100.0 * bit + 300.0 * problem.score


VARIANTS = {judge.__name__: judge for judge in (plain, mirrored, layered)}


def shape(settings: Settings, inputs: Inputs) -> Shape:
    bits = settings["bits"]
    if bits not in ADDRESS_BITS:
        sizes = ", ".join(map(str, ADDRESS_BITS))
        raise InputError(f"bits={bits}: a multiplexer's bits must be one of {sizes}")
    if settings["variant"] == "layered" and bits != 6:
        raise InputError(f"bits={bits}: the layered multiplexer is defined for bits=6")
    return Shape(bits, 2, 2**bits)


def environment(settings: Settings, inputs: Inputs, seed: int) -> Environment:
    judge, bits = VARIANTS[settings["variant"]], settings["bits"]
    return function_environment(judge, bits, ADDRESS_BITS[bits])


@cache
def optimal_rules(k: int, is_mirrored: bool) -> tuple[str, ...]:
    rules = []
    for address in range(2**k):
        for bit in "01":
            data = "#" * address + bit + "#" * (2**k - 1 - address)
            condition = f"{data[::-1]}{address:0{k}b}" if is_mirrored else f"{address:0{k}b}{data}"
            rules += [f"{condition}:0", f"{condition}:1"]
    return tuple(rules)


MULTIPLEXER = Family(
    "address bits pick the data bit that is the answer",
    (
        BITS,
        Parameter(
            "variant",
            str,
            "plain",
            "mirrored puts the data bits first; layered pays by address",
            choices=tuple(VARIANTS),
            structural=True,
        ),
        REWARD_NOISE,
    ),
    version=1,
    shape=shape,
    environment=environment,
    chance=coin_toss,
    optimal_rules=lambda s: optimal_rules(ADDRESS_BITS[s["bits"]], s["variant"] == "mirrored"),
)
