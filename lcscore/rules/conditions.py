"""Conditions over {0, 1, #}, as bit masks. Position i is bit i % 64 of word i // 64."""

from lcscore.native.compiler import inline, kernel
from lcscore.native.instructions import count_bits
from lcscore.native.random import Random
from lcscore.native.structs import Array, Struct


class Word(Struct):
    care: int  # the positions that are not #
    value: int  # their bits; zero under a #


Condition = Array[Word]
Bits = Array[int]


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
