"""Random numbers: SplitMix64 (Steele, Lea and Flood), one stream per purpose."""

import hashlib
import math
from typing import Any

import numpy as np

from lcscore.compiler.instructions import (
    multiply_high,
    shift_right,
    wrapping_add,
    wrapping_multiply,
)
from lcscore.compiler.kernels import inline, kernel
from lcscore.compiler.lanes import LANES, load_lanes, store_lanes
from lcscore.compiler.maths import log
from lcscore.compiler.structs import Array, Struct

GOLDEN = 0x9E3779B97F4A7C15 - 2**64
MIX_1 = 0xBF58476D1CE4E5B9 - 2**64
MIX_2 = 0x94D049BB133111EB - 2**64
BATCH = 64


class Random(Struct):
    state: int
    purpose: str

    def __init__(self, seed: int, purpose: str) -> None:
        self.purpose = purpose
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        digest = hashlib.blake2b(f"{self.purpose} {seed}".encode(), digest_size=8).digest()
        self.state = int.from_bytes(digest, "little", signed=True)

    @inline
    def word(self) -> int:
        self.state = z = wrapping_add(self.state, GOLDEN)
        z = wrapping_multiply(z ^ shift_right(z, 30), MIX_1)
        z = wrapping_multiply(z ^ shift_right(z, 27), MIX_2)
        return z ^ shift_right(z, 31)

    @inline
    def run_ahead_of(self, other: "Random", draws: int) -> None:
        """Go on as the other stream will after that many words."""
        self.state = wrapping_add(other.state, wrapping_multiply(draws, GOLDEN))

    @inline
    def uniform(self) -> float:
        """In [0, 1)."""
        return shift_right(self.word(), 11) * 2.0**-53

    @inline
    def below(self, limit: int) -> int:
        return multiply_high(self.word(), limit)

    @inline
    def next_below(self, limit: int) -> int:
        """What `below` will give next. It draws nothing."""
        state, drawn = self.state, self.below(limit)
        self.state = state
        return drawn

    @kernel
    def normal(self) -> float:
        """With mean 0 and standard deviation 1, by Marsaglia's polar method."""
        while True:
            x, y = 2.0 * self.uniform() - 1.0, 2.0 * self.uniform() - 1.0
            radius = x * x + y * y
            if 0.0 < radius < 1.0:
                return x * math.sqrt(-2.0 * log(radius) / radius)

    @inline
    def other_than(self, value: int, limit: int) -> int:
        """Any number below `limit` but `value`. Needs a limit of at least 2."""
        drawn = self.below(limit - 1)
        return drawn + (drawn >= value)


class Batched(Struct):
    """Draws from a distribution. They are made in batches, to take logarithms in lanes."""

    random: Random
    batch: Array[float]
    left: int

    def __init__(self, random: Random) -> None:
        self.random = random
        self.allocate(batch=BATCH)

    @inline
    def take(self: Any) -> float:
        if self.left == 0:
            self.refill()
            self.left = BATCH
        self.left -= 1
        return self.batch[self.left]


class Geometric(Batched):
    """The number of failures before a success, where each try succeeds with `chance`."""

    chance: float
    mean_gap: float

    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self.chance = -1.0  # none yet

    @kernel
    def set_chance(self, chance: float) -> None:
        self.chance, self.mean_gap = chance, 0.0
        if chance < 1e-15:
            self.mean_gap = 1e17  # as good as never, yet a draw still fits an int64
        elif chance < 1.0:
            self.mean_gap = -1.0 / log(1.0 - chance)

    @inline
    def draw(self) -> int:
        return int(self.take() * self.mean_gap)

    @kernel
    def refill(self) -> None:
        batch, random = self.batch, self.random
        for i in range(BATCH):
            batch[i] = 1.0 - random.uniform()
        for i in range(0, BATCH, LANES):
            store_lanes(batch, i, -log(load_lanes(batch, i)))


class Normal(Batched):
    @inline
    def draw(self) -> float:
        return self.take()

    @kernel
    def refill(self) -> None:
        """Marsaglia's polar method."""
        batch, random, points, half = self.batch, self.random, 0, BATCH // 2
        while points < half:
            x, y = 2.0 * random.uniform() - 1.0, 2.0 * random.uniform() - 1.0
            batch[points], batch[half + points] = x, y
            points += (x * x + y * y < 1.0) & (x != 0.0)
        for i in range(0, half, LANES):
            xs, ys = load_lanes(batch, i), load_lanes(batch, half + i)
            radii = xs * xs + ys * ys
            stretch = np.sqrt(-2.0 * log(radii) / radii)
            store_lanes(batch, i, xs * stretch)
            store_lanes(batch, half + i, ys * stretch)
