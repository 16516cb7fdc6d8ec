"""Operations on runs of words, written as LLVM vectors so that they always compile to SIMD.

All are integer operations: every CPU gives the same answer, whatever its vector width.
"""

import operator
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.core.types import boolean, int64, none
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from lcscore.native.lowering import WORD, item_pointer

BLOCK_WORDS = 8  # one cache line
NODE_WORDS = 16
BLOCK = ir.VectorType(WORD, BLOCK_WORDS)
NODE = ir.VectorType(WORD, NODE_WORDS)


class BlockType(types.Type):
    """`BLOCK_WORDS` words in registers, with `|` and `&`."""


block = BlockType("Block")


@register_model(BlockType)
class BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, BLOCK)


def _define_operator(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(lambda _: lambda x, y: block if x == y == block else None)
    lower_builtin(symbol, BlockType, BlockType)(
        lambda context, builder, signature, values: getattr(builder, instruction)(*values)
    )


_define_operator(operator.or_, "or_")
_define_operator(operator.and_, "and_")


def _pointer(context: Any, builder: Any, signature: Any, values: Any, vector: Any) -> Any:
    pointer = item_pointer(context, builder, signature.args[0], values[0], values[1])
    return builder.bitcast(pointer, vector.as_pointer())


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(NODE(None), value, WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), NODE_WORDS)(None))


def _lanes_as_word(builder: Any, lanes: Any) -> Any:
    return builder.zext(builder.bitcast(lanes, ir.IntType(lanes.type.count)), WORD)


@intrinsic
def load_block(_: Any, array: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, values, BLOCK), align=8)

    return block(array, int64), emit


@intrinsic
def store_block(_: Any, array: Any, start: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _pointer(context, builder, signature, values, BLOCK), align=8)
        return context.get_dummy_value()

    return none(array, int64, block), emit


@intrinsic
def invert(_: Any, value: Any) -> Any:
    return block(block), lambda c, builder, s, v: builder.xor(v[0], BLOCK([-1] * BLOCK_WORDS))


@intrinsic
def any_bit(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = builder.icmp_signed("!=", values[0], BLOCK(None))
        return builder.icmp_signed("!=", _lanes_as_word(builder, lanes), WORD(0))

    return boolean(block), emit


@intrinsic
def count_above(_: Any, array: Any, start: Any, limit: Any) -> Any:
    """How many of the `NODE_WORDS` words from `start` exceed `limit`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        node = builder.load(_pointer(context, builder, signature, values, NODE), align=8)
        above = builder.icmp_signed(">", node, _spread(builder, values[2]))
        return builder.ctpop(_lanes_as_word(builder, above))

    return int64(array, int64, int64), emit


@intrinsic
def add_after(_: Any, array: Any, start: Any, lane: Any, amount: Any) -> Any:
    """Of the `NODE_WORDS` words from `start`, add `amount` to those past `lane`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _pointer(context, builder, signature, values, NODE)
        past = builder.icmp_signed(">", NODE(list(range(NODE_WORDS))), _spread(builder, values[2]))
        step = builder.and_(builder.sext(past, NODE), _spread(builder, values[3]))
        builder.store(builder.add(builder.load(pointer, align=8), step), pointer, align=8)
        return context.get_dummy_value()

    return none(array, int64, int64, int64), emit
