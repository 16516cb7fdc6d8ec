"""Strings of bits in words. Position i is bit i % 64 of word i // 64."""

from typing import Any

import numpy as np

from lcscore.compiler import Array, Random, inline, long_loop
from lcscore.interface.spaces import words_for

Bits = Array[int]


@inline
def bit_at(bits: Bits, position: int) -> int:
    return (bits[position >> 6] >> (position & 63)) & 1


@inline
def first_positions(count: int) -> int:
    """A word with its first `count` bits set; any count will do."""
    return -1 if count >= 64 else ~(-1 << max(count, 0))


@long_loop
def copy_items(target: Array[Any], source: Array[Any]) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@inline
def swap_items(one: Array[Any], other: Array[Any]) -> None:
    for i in range(len(one)):
        one[i], other[i] = other[i], one[i]


@inline
def write_bit(bits: Bits, position: int, value: bool) -> None:
    if bit_at(bits, position) != value:
        bits[position >> 6] ^= 1 << (position & 63)


@inline
def draw_bits(target: Bits, bits: int, random: Random) -> None:
    for w in range(len(target)):
        target[w] = random.word() & first_positions(bits - 64 * w)


def pack(flags: Any) -> Any:
    """Rows of zeros and ones as rows of words."""
    rows, bits = np.shape(flags)
    padded = np.zeros((rows, 64 * words_for(bits)), np.uint8)
    padded[:, :bits] = flags
    return np.packbits(padded, axis=1, bitorder="little").view(np.int64)


def unpack(words: Any, bits: int) -> Any:
    as_bytes = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(as_bytes, axis=1, count=bits, bitorder="little")
