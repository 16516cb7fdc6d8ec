"""Random numbers: SplitMix64 (Steele, Lea and Flood), one stream per purpose."""

import hashlib
import math

from lcscore.native.compiler import inline, kernel
from lcscore.native.instructions import multiply_high, shift_right, wrapping_add
from lcscore.native.lanes import LANES, load_lanes, store_lanes
from lcscore.native.maths import log
from lcscore.native.structs import Array, Struct, zeros

GOLDEN = 0x9E3779B97F4A7C15 - 2**64
MIX_1 = 0xBF58476D1CE4E5B9 - 2**64
MIX_2 = 0x94D049BB133111EB - 2**64
STOCK = 64


class Random(Struct):
    state: int
    spare_normal: float  # normals come in pairs; zero when there is none

    def __init__(self, seed: int, purpose: str) -> None:
        digest = hashlib.blake2b(f"{purpose} {seed}".encode(), digest_size=8).digest()
        self.state = int.from_bytes(digest, "little", signed=True)

    @inline
    def word(self) -> int:
        self.state = z = wrapping_add(self.state, GOLDEN)
        z = (z ^ shift_right(z, 30)) * MIX_1
        z = (z ^ shift_right(z, 27)) * MIX_2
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

    @kernel
    def normal(self) -> float:
        """Marsaglia's polar method."""
        spare = self.spare_normal
        if spare != 0.0:
            self.spare_normal = 0.0
            return spare
        while True:
            x, y = 2.0 * self.uniform() - 1.0, 2.0 * self.uniform() - 1.0
            radius = x * x + y * y
            if 0.0 < radius < 1.0:
                stretch = math.sqrt(-2.0 * log(radius) / radius)
                self.spare_normal = y * stretch
                return x * stretch


class Geometric(Struct):
    """Draws the number of failures before a success. A stock of them shares the logarithms."""

    random: Random
    chance: float
    stock: Array[float]
    left: int

    def __init__(self, chance: float, random: Random) -> None:
        self.chance, self.random = chance, random
        self.stock = zeros(float, STOCK)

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
        self.left = STOCK

    @inline
    def draw(self) -> int:
        if self.left == 0:
            self.restock()
        self.left -= 1
        return int(self.stock[self.left])
