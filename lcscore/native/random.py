"""Random numbers: SplitMix64 (Steele, Lea and Flood), one stream per purpose."""

import hashlib
from typing import Any

from lcscore.native.compiler import inline, kernel
from lcscore.native.instructions import multiply_high, shift_right, wrapping_add, wrapping_multiply
from lcscore.native.lanes import LANES, load_lanes, square_root, store_lanes
from lcscore.native.maths import log
from lcscore.native.structs import Array, Struct, zeros

GOLDEN = 0x9E3779B97F4A7C15 - 2**64
MIX_1 = 0xBF58476D1CE4E5B9 - 2**64
MIX_2 = 0x94D049BB133111EB - 2**64
STOCK = 64


class Random(Struct):
    state: int

    def __init__(self, seed: int, purpose: str) -> None:
        digest = hashlib.blake2b(f"{purpose} {seed}".encode(), digest_size=8).digest()
        self.state = int.from_bytes(digest, "little", signed=True)

    @inline
    def word(self) -> int:
        self.state = z = wrapping_add(self.state, GOLDEN)
        z = wrapping_multiply(z ^ shift_right(z, 30), MIX_1)
        z = wrapping_multiply(z ^ shift_right(z, 27), MIX_2)
        return z ^ shift_right(z, 31)

    @inline
    def uniform(self) -> float:
        """In [0, 1)."""
        return shift_right(self.word(), 11) * 2.0**-53

    @inline
    def below(self, limit: int) -> int:
        return multiply_high(self.word(), limit)

    @inline
    def other_than(self, value: int, limit: int) -> int:
        """Any number below `limit` but `value`. Needs a limit of at least 2."""
        drawn = self.below(limit - 1)
        return drawn + (drawn >= value)


class Stock(Struct):
    """Draws from a distribution. They are made in batches, to take logarithms in lanes."""

    random: Random
    stock: Array[float]
    left: int

    def __init__(self, random: Random) -> None:
        self.random, self.stock = random, zeros(STOCK)

    @inline
    def draw(self: Any) -> float:
        if self.left == 0:
            self.restock()
            self.left = STOCK
        self.left -= 1
        return self.stock[self.left]


class Geometric(Stock):
    """The whole part of a draw is the number of failures before a success."""

    chance: float

    def __init__(self, chance: float, random: Random) -> None:
        super().__init__(random)
        self.chance = chance

    @kernel
    def restock(self) -> None:
        mean_gap = 0.0
        if self.chance < 1e-15:
            mean_gap = 1e17  # as good as never, and still an integer
        elif self.chance < 1.0:
            mean_gap = -1.0 / log(1.0 - self.chance)
        stock, random = self.stock, self.random
        for i in range(STOCK):
            stock[i] = 1.0 - random.uniform()
        for i in range(0, STOCK, LANES):
            store_lanes(stock, i, log(load_lanes(stock, i)) * -mean_gap)


class Normal(Stock):
    @kernel
    def restock(self) -> None:
        """Marsaglia's polar method."""
        stock, random, points, half = self.stock, self.random, 0, STOCK // 2
        while points < half:
            x, y = 2.0 * random.uniform() - 1.0, 2.0 * random.uniform() - 1.0
            stock[points], stock[half + points] = x, y
            points += (x * x + y * y < 1.0) & (x != 0.0)
        for i in range(0, half, LANES):
            xs, ys = load_lanes(stock, i), load_lanes(stock, half + i)
            radii = xs * xs + ys * ys
            stretch = square_root(-2.0 * log(radii) / radii)
            store_lanes(stock, i, xs * stretch)
            store_lanes(stock, half + i, ys * stretch)
