"""Operations on runs of words, written as LLVM vectors so that they always compile to SIMD.

All are integer operations: every CPU gives the same answer, whatever its vector width.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core.types import int64, none
from numba.extending import lower_builtin, type_callable

from lcscore.compiler import lanes
from lcscore.compiler.lowering import WORD, compiled_as, item_pointer, items_of, tagged

BLOCK_WORDS = 8  # one cache line
BLOCK = ir.VectorType(WORD, BLOCK_WORDS)
SHORTS = ir.VectorType(ir.IntType(16), 4 * BLOCK_WORDS)

block = lanes.VectorType("Block", BLOCK)  # `BLOCK_WORDS` words in registers, with | & + << and >>
_load = lanes.load_vector(BLOCK)


def _define_operator(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(lambda _: lambda x, y: block if x == y == block else None)
    lower_builtin(symbol, block, block)(
        lambda context, builder, signature, values: getattr(builder, instruction)(*values)
    )


_define_operator(operator.or_, "or_")
_define_operator(operator.and_, "and_")
_define_operator(operator.add, "add")
_define_operator(operator.lshift, "shl")
_define_operator(operator.rshift, "ashr")


@compiled_as(block(int64), lambda c, builder, s, values: lanes.splat(builder, values[0], BLOCK))
def block_of(word: int) -> Any:
    return np.full(BLOCK_WORDS, word, np.int64)


@compiled_as(block(), lambda *_: BLOCK(list(range(BLOCK_WORDS))))
def word_numbers() -> Any:
    return np.arange(BLOCK_WORDS)


@compiled_as(lambda array, _: block(array, int64), _load)
def load_block(array: Any, start: int) -> Any:
    return array[start : start + BLOCK_WORDS].copy()


@compiled_as(lambda array, *_: none(array, int64, block), lanes.store_vector)
def store_block(array: Any, start: int, words: Any) -> None:
    array[start : start + BLOCK_WORDS] = words


@compiled_as(block(block), lambda c, builder, s, v: builder.xor(v[0], BLOCK([-1] * BLOCK_WORDS)))
def invert(words: Any) -> Any:
    return ~words


def _nonzero_words(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return lanes.as_word(builder, builder.icmp_signed("!=", values[0], BLOCK(None)))


@compiled_as(int64(block), _nonzero_words)
def nonzero_words(words: Any) -> int:
    """Bit i says whether word i has any bit set."""
    return int(np.packbits(np.asarray(words) != 0, bitorder="little")[0])


def _add_after(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    past = lanes.lanes_where(operator.gt, context, builder, values[2])
    step = builder.and_(past, lanes.splat(builder, values[3], BLOCK))
    words = builder.add(_load(context, builder, signature, values), step)
    return lanes.store_vector(context, builder, signature, [*values[:2], words])


@compiled_as(lambda array, *_: none(array, int64, int64, int64), _add_after)
def add_after(array: Any, start: int, lane: int, amount: int) -> None:
    """In the block at `start`, add `amount` to the words past `lane`."""
    array[start + lane + 1 : start + BLOCK_WORDS] += amount


# A word also serves as four shorts, of 16 bits each, and so a block as 32.


def _store_short(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    word = item_pointer(context, builder, signature.args[0], values[0], values[1])
    pointer = builder.gep(builder.bitcast(word, SHORTS.element.as_pointer()), [values[2]])
    store = builder.store(builder.trunc(values[3], SHORTS.element), pointer)
    tagged(builder, store, items_of(signature.args[0].item))
    return context.get_dummy_value()


@compiled_as(lambda array, *_: none(array, int64, int64, int64), _store_short)
def store_short(array: Any, word: int, short: int, value: int) -> None:
    np.asarray(array)[word : word + 1].view(np.int16)[short] = value


def _shorts_outside(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    value = lanes.splat(builder, builder.trunc(values[0], SHORTS.element), SHORTS)
    lows, highs = (builder.bitcast(words, SHORTS) for words in values[1:])
    return builder.bitcast(builder.or_(builder.sub(value, lows), builder.sub(highs, value)), BLOCK)


@compiled_as(block(int64, block, block), _shorts_outside)
def shorts_outside(value: int, lows: Any, highs: Any) -> Any:
    """Shorts that are negative where the value lies outside its bounds. None may be negative."""
    lows, highs = np.asarray(lows).view(np.int16), np.asarray(highs).view(np.int16)
    return ((value - lows) | (highs - value)).view(np.int64)


def _short_signs(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    negative = builder.icmp_signed("<", builder.bitcast(values[0], SHORTS), SHORTS(None))
    return lanes.as_word(builder, negative)


@compiled_as(int64(block), _short_signs)
def short_signs(words: Any) -> int:
    """Bit i says whether short i is negative."""
    return int(np.packbits(np.asarray(words).view(np.int16) < 0, bitorder="little").view("<u4")[0])
