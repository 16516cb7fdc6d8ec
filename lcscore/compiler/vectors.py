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
from lcscore.compiler.lowering import WORD, compiled_as

BLOCK_WORDS = 8  # one cache line
BLOCK = ir.VectorType(WORD, BLOCK_WORDS)

block = lanes.VectorType("Block", BLOCK)  # `BLOCK_WORDS` words in registers, with | & ^ + << >>
_load = lanes.load_vector(BLOCK)


def _define_operator(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(lambda _: lambda x, y: block if x == y == block else None)
    lower_builtin(symbol, block, block)(
        lambda context, builder, signature, values: getattr(builder, instruction)(*values)
    )


_define_operator(operator.or_, "or_")
_define_operator(operator.and_, "and_")
_define_operator(operator.xor, "xor")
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
