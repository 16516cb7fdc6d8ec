"""Functions of real numbers that are uniform from 0 to 1."""

from typing import ClassVar

from lcscore.compiler import Array, Random, inline
from lcscore.errors import InputError
from lcscore.interface import Inputs, Settings, adapted, parameter
from lcscore.interface.spaces import LEVELS, MAX_BITS, RealVectors, Shape, check_size, level_of
from lcscore.problems.classification import Classification
from lcscore.problems.multiplexer import ADDRESS_BITS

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
        dimensions, actions = cls.size_of("dimensions", settings), cls.size_of("actions", settings)
        check_size(cls.name, "dimensions", dimensions, actions)
        return Shape(RealVectors.of_length(dimensions), actions)

    @inline
    def value(self, position: int) -> float:
        """Of the input, from 0 to 1; the first is position 0."""
        level, unrounded = self.input[position], self.input_values[position]
        return unrounded if level_of(unrounded) == level else level / LEVELS

    @inline
    def set_value(self, position: int, number: float) -> None:
        """Conditions see four decimals of it, and `value` and a learner's formulas see them all."""
        self.input[position], self.input_values[position] = level_of(number), number

    def write_numbers(self) -> None:
        for position in range(self.dimensions):
            self.input_values[position] = self.value(position)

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
        if (dimensions := cls.size_of("dimensions", settings)) not in ADDRESS_BITS:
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
        cells = settings["divisions"] ** cls.size_of("dimensions", settings)
        return float((cells + 1) // 2 / cells)

    def right_action(self) -> int:
        cell_sum = 0
        for position in range(self.dimensions):
            cell_sum += self.input[position] * self.divisions // LEVELS
        return cell_sum & 1
