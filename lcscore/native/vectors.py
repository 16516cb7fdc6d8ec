"""Operations on runs of words, written as LLVM vectors so that they always compile to SIMD.

All are integer operations: every CPU gives the same answer, whatever its vector width.
"""

import operator
from typing import Any

from llvmlite import ir
from numba.core.types import boolean, int64, none
from numba.extending import intrinsic, lower_builtin, type_callable

from lcscore.native.lanes import VectorType, as_word, splat, vector_pointer
from lcscore.native.lowering import WORD

BLOCK_WORDS = 8  # one cache line
NODE_WORDS = 8
BLOCK = ir.VectorType(WORD, BLOCK_WORDS)
NODE = ir.VectorType(WORD, NODE_WORDS)


block = VectorType("Block", BLOCK)  # `BLOCK_WORDS` words in registers, with | and &


def _define_operator(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(lambda _: lambda x, y: block if x == y == block else None)
    lower_builtin(symbol, block, block)(
        lambda context, builder, signature, values: getattr(builder, instruction)(*values)
    )


_define_operator(operator.or_, "or_")
_define_operator(operator.and_, "and_")


@intrinsic
def load_block(_: Any, array: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(vector_pointer(context, builder, signature, values, BLOCK), align=8)

    return block(array, int64), emit


@intrinsic
def store_block(_: Any, array: Any, start: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(
            values[2], vector_pointer(context, builder, signature, values, BLOCK), align=8
        )
        return context.get_dummy_value()

    return none(array, int64, block), emit


@intrinsic
def invert(_: Any, value: Any) -> Any:
    return block(block), lambda c, builder, s, v: builder.xor(v[0], BLOCK([-1] * BLOCK_WORDS))


@intrinsic
def any_bit(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = builder.icmp_signed("!=", values[0], BLOCK(None))
        return builder.icmp_signed("!=", as_word(builder, lanes), WORD(0))

    return boolean(block), emit


@intrinsic
def count_above(_: Any, array: Any, start: Any, limit: Any) -> Any:
    """How many of the `NODE_WORDS` words from `start` exceed `limit`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        node = builder.load(vector_pointer(context, builder, signature, values, NODE), align=8)
        above = builder.icmp_signed(">", node, splat(builder, values[2], NODE))
        return builder.ctpop(as_word(builder, above))

    return int64(array, int64, int64), emit


@intrinsic
def add_after(_: Any, array: Any, start: Any, lane: Any, amount: Any) -> Any:
    """Of the `NODE_WORDS` words from `start`, add `amount` to those past `lane`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = vector_pointer(context, builder, signature, values, NODE)
        past = builder.icmp_signed(
            ">", NODE(list(range(NODE_WORDS))), splat(builder, values[2], NODE)
        )
        step = builder.and_(builder.sext(past, NODE), splat(builder, values[3], NODE))
        builder.store(builder.add(builder.load(pointer, align=8), step), pointer, align=8)
        return context.get_dummy_value()

    return none(array, int64, int64, int64), emit
