"""Vectors and matrices, eight numbers at a time. Zeros pad each vector and row to whole lanes.

Sums are taken in a fixed order, so every CPU rounds them alike.
"""

from lcscore.compiler.kernels import inline
from lcscore.compiler.lanes import LANES, load_lanes, spread, store_lanes, swap_halves
from lcscore.compiler.maths import total_of
from lcscore.compiler.structs import Array

Vector = Array[float]
Matrix = Array[Vector]


def padded(length: int) -> int:
    return -(-length // LANES) * LANES


@inline
def dot(x: Vector, y: Vector) -> float:
    sums, i = load_lanes(x, 0) * load_lanes(y, 0), LANES
    while i < len(x):
        sums += load_lanes(x, i) * load_lanes(y, i)
        i += LANES
    return total_of(sums + swap_halves(sums))


@inline
def add_multiple(target: Vector, factor: float, x: Vector) -> None:
    """target += factor x."""
    for i in range(0, len(x), LANES):
        store_lanes(target, i, load_lanes(target, i) + factor * load_lanes(x, i))


@inline
def multiply(product: Vector, matrix: Matrix, x: Vector) -> None:
    """product = matrix x, for a symmetric matrix."""
    for i in range(0, len(x), LANES):
        sums = spread(0.0)
        for row in range(len(matrix)):
            sums += x[row] * load_lanes(matrix[row], i)
        store_lanes(product, i, sums)


@inline
def add_outer_product(matrix: Matrix, factor: float, x: Vector) -> None:
    """matrix += factor x xᵀ."""
    for i in range(0, len(x), LANES):
        scaled = factor * load_lanes(x, i)
        for row in range(len(matrix)):
            store_lanes(matrix[row], i, load_lanes(matrix[row], i) + x[row] * scaled)


@inline
def fill(x: Vector, value: float) -> None:
    for i in range(0, len(x), LANES):
        store_lanes(x, i, value)


@inline
def set_diagonal(matrix: Matrix, value: float) -> None:
    """matrix = value I."""
    for row in range(len(matrix)):
        fill(matrix[row], 0.0)
        matrix[row][row] = value
