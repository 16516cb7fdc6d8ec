"""Multiplexers: k address bits, most significant first, pick one of 2^k data bits."""

from functools import cache
from typing import Literal

from lcscore.compiler import inline
from lcscore.errors import InputError
from lcscore.interface import TOP_REWARD, Inputs, Settings, Shape, parameter
from lcscore.problems.on_bits import BooleanFunction

ADDRESS_BITS = {k + 2**k: k for k in range(1, 12)}


class Multiplexer(BooleanFunction):
    """Address bits pick the data bit that is the answer."""

    name = "multiplexer"

    variant: Literal["plain", "mirrored", "layered"] = parameter(
        "plain", "mirrored puts the data bits first; layered pays by address", structural=True
    )

    address_bits: int

    def __init__(self, settings: Settings, inputs: Inputs, seed: int) -> None:
        super().__init__(settings, inputs, seed)
        self.address_bits = ADDRESS_BITS[self.bits]

    @classmethod
    def shape(cls, settings: Settings, inputs: Inputs) -> Shape:
        bits = settings["bits"]
        if bits not in ADDRESS_BITS:
            sizes = ", ".join(map(str, ADDRESS_BITS))
            raise InputError(f"bits={bits}: a multiplexer's bits must be one of {sizes}")
        if settings["variant"] == "layered" and bits != 6:
            raise InputError(f"bits={bits}: the layered multiplexer is defined for bits=6")
        return super().shape(settings, inputs)

    @classmethod
    def optimal_rules(cls, settings: Settings) -> tuple[str, ...]:
        return _optimal_rules(ADDRESS_BITS[settings["bits"]], settings["variant"] == "mirrored")

    @inline
    def address(self, first_position: int) -> int:
        address = 0
        for position in range(first_position, first_position + self.address_bits):
            address = 2 * address + self.bit(position)
        return address

    def right_action(self) -> int:
        if self.variant == "mirrored":  # Goldberg's order: data bits, highest first, then address
            data_bits = self.bits - self.address_bits
            return self.bit(data_bits - 1 - self.address(data_bits))
        return self.bit(self.address_bits + self.address(0))

    def payoff_of(self, action: int) -> float:
        """In Wilson's layered landscape, each optimal rule has a payoff of its own."""
        if self.variant == "layered":
            return 200.0 * self.address(0) + 100.0 * self.right_action() + 300.0 * self.score
        return TOP_REWARD * self.score


@cache
def _optimal_rules(k: int, is_mirrored: bool) -> tuple[str, ...]:
    rules = []
    for address in range(2**k):
        for bit in "01":
            data = "#" * address + bit + "#" * (2**k - 1 - address)
            condition = f"{data[::-1]}{address:0{k}b}" if is_mirrored else f"{address:0{k}b}{data}"
            rules += [f"{condition}:0", f"{condition}:1"]
    return tuple(rules)
