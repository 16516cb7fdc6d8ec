"""Conditions over {0, 1, #}, as bit masks. Position i is bit i % 64 of word i // 64."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lcscore.errors import InputError
from lcscore.native.compiler import inline, kernel
from lcscore.native.instructions import count_bits
from lcscore.native.random import Random
from lcscore.native.structs import Array, Struct, dtype_of


class Word(Struct):
    care: int  # the positions that are not #
    value: int  # their bits; zero under a #


Condition = Array[Word]
Bits = Array[int]
DIGITS: dict[object, str] = {0: "0", 1: "1", "0": "0", "1": "1"}


def words_for(bits: int) -> int:
    return (bits + 63) // 64


@inline
def bit_at(bits: Bits, position: int) -> int:
    return (bits[position >> 6] >> (position & 63)) & 1


@inline
def first_positions(count: int) -> int:
    """A word with its first `count` bits set; any count will do."""
    return -1 if count >= 64 else ~(-1 << max(count, 0))


@inline
def copy_bits(target: Bits, source: Bits) -> None:
    for w in range(len(target)):
        target[w] = source[w]


@inline
def draw_bits(target: Bits, bits: int, random: Random) -> None:
    for w in range(len(target)):
        target[w] = random.word() & first_positions(bits - 64 * w)


@inline
def copy_condition(target: Condition, source: Condition) -> None:
    for w in range(len(target)):
        target[w].care = source[w].care
        target[w].value = source[w].value


@inline
def matches(condition: Condition, input: Bits) -> bool:
    wrong = 0
    for w in range(len(condition)):
        wrong |= (input[w] ^ condition[w].value) & condition[w].care
    return wrong == 0


@inline
def same(first: Condition, second: Condition) -> bool:
    differing = 0
    for w in range(len(first)):
        differing |= (first[w].care ^ second[w].care) | (first[w].value ^ second[w].value)
    return differing == 0


@inline
def includes(general: Condition, specific: Condition) -> bool:
    """Whether `general` matches every input that `specific` does."""
    missed = 0
    for w in range(len(general)):
        missed |= general[w].care & (~specific[w].care | (general[w].value ^ specific[w].value))
    return missed == 0


@inline
def specificity(condition: Condition) -> int:
    count = 0
    for w in range(len(condition)):
        count += count_bits(condition[w].care)
    return count


@inline
def distance(first: Condition, second: Condition) -> int:
    count = 0
    for w in range(len(first)):
        count += count_bits((first[w].care ^ second[w].care) | (first[w].value ^ second[w].value))
    return count


@kernel
def cover(condition: Condition, input: Bits, bits: int, p_wildcard: float, random: Random) -> None:
    """Make `condition` a random one that matches `input`."""
    for w in range(len(condition)):
        care = 0
        for position in range(min(64, bits - 64 * w)):
            care |= (random.uniform() >= p_wildcard) << position
        condition[w].care = care
        condition[w].value = input[w] & care


def pack(flags: Any) -> Any:
    """Rows of zeros and ones as rows of words."""
    rows, bits = np.shape(flags)
    padded = np.zeros((rows, 64 * words_for(bits)), np.uint8)
    padded[:, :bits] = flags
    return np.packbits(padded, axis=1, bitorder="little").view(np.int64)


def read_bits(given: str | Sequence[int], bits: int) -> Any:
    """An input, typed as '0110' or listed as numbers, as words."""
    digits = [DIGITS.get(bit, "?") for bit in given]
    if len(digits) != bits or "?" in digits:
        raise InputError(f"{given!r}: the input must be {bits} zeros and ones")
    number = int("".join(reversed(digits)), 2)
    return np.frombuffer(number.to_bytes(8 * words_for(bits), "little"), np.int64)


def unpack(words: Any, bits: int) -> Any:
    as_bytes = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(as_bytes, axis=1, count=bits, bitorder="little")


def from_text(texts: Sequence[str], bits: int) -> Any:
    symbols = np.frombuffer("".join(texts).encode(), np.uint8).reshape(len(texts), bits)
    conditions = np.zeros((len(texts), words_for(bits)), dtype_of(Word))
    conditions["care"], conditions["value"] = pack(symbols != ord("#")), pack(symbols == ord("1"))
    return conditions


def to_text(conditions: Any, bits: int) -> Any:
    """One ASCII string per condition."""
    kinds = unpack(conditions["care"], bits) + unpack(conditions["value"], bits)
    return np.frombuffer(b"#01", np.uint8)[kinds].view(f"S{bits}").ravel()
