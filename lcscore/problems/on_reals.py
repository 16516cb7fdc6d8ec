"""Functions of real numbers that are uniform from 0 to 1."""

from typing import ClassVar

from lcscore.errors import InputError
from lcscore.native.compiler import inline
from lcscore.native.random import Random
from lcscore.native.structs import Array
from lcscore.parameters import Inputs, Settings, adapted, parameter
from lcscore.problems.classification import Classification
from lcscore.problems.multiplexer import ADDRESS_BITS
from lcscore.spaces import LEVELS, MAX_ACTIONS, MAX_BITS, RealVectors, Shape

CHECKED_INPUTS = 4096
DIMENSIONS = parameter(6, "numbers in the input", 1, MAX_BITS, structural=True)


class RealFunction(Classification):
    """A subclass gives `right_action`."""

    real_inputs = True
    actions: ClassVar[int] = 2
    # Bounds only approach a threshold, so some inputs stay wrong.
    defaults = {"target": 0.95, "p_wildcard": 0.0}  # noqa: RUF012

    dimensions: int = DIMENSIONS
    input: Array[int]

    @classmethod
    def shape(cls, settings: Settings, inputs: Inputs) -> Shape:
        if not 2 <= cls.actions <= MAX_ACTIONS:
            raise InputError(f"{cls.name} must set `actions`, from 2 to {MAX_ACTIONS}")
        return Shape(RealVectors.of_length(settings["dimensions"]), cls.actions)

    @classmethod
    def chance(cls, settings: Settings, inputs: Inputs) -> float | None:
        return 1 / cls.actions

    @inline
    def value(self, position: int) -> float:
        """Of the input, at least 0 and below 1; the first is position 0."""
        return self.input[position] / LEVELS

    @inline
    def draw_input(self, testing: bool, random: Random) -> None:
        for position in range(self.dimensions):
            self.input[position] = random.below(LEVELS)

    @inline
    def cases(self) -> int:
        return CHECKED_INPUTS

    @inline
    def show_case(self, case: int, random: Random) -> None:
        self.draw_input(True, random)


class RealMultiplexer(RealFunction):
    """The multiplexer, with each number from 0.5 up read as a 1 (Wilson, 2000)."""

    name = "real_multiplexer"

    address_bits: int

    def set_up(self) -> None:
        self.address_bits = ADDRESS_BITS[self.dimensions]

    @classmethod
    def shape(cls, settings: Settings, inputs: Inputs) -> Shape:
        if (dimensions := settings["dimensions"]) not in ADDRESS_BITS:
            sizes = ", ".join(map(str, ADDRESS_BITS))
            raise InputError(f"dimensions={dimensions}: a multiplexer's must be one of {sizes}")
        return super().shape(settings, inputs)

    @inline
    def bit(self, position: int) -> int:
        return int(self.input[position] >= LEVELS // 2)

    def right_action(self) -> int:
        address = 0
        for position in range(self.address_bits):
            address = 2 * address + self.bit(position)
        return self.bit(self.address_bits + address)


class Checkerboard(RealFunction):
    """The colour of the cell of a checkerboard in which a point lies (Stone and Bull, 2003)."""

    name = "checkerboard"

    dimensions: int = adapted(DIMENSIONS, default=3, high=16)
    divisions: int = parameter(3, "cells along each dimension", 2, 100, structural=True)

    @classmethod
    def chance(cls, settings: Settings, inputs: Inputs) -> float | None:
        cells = settings["divisions"] ** settings["dimensions"]
        return float((cells + 1) // 2 / cells)

    def right_action(self) -> int:
        cell_sum = 0
        for position in range(self.dimensions):
            cell_sum += self.input[position] * self.divisions // LEVELS
        return cell_sum & 1
