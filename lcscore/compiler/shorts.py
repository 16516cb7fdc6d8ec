"""A word also serves as four shorts, of 16 bits each, and so a block as 32."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core.types import int64, none

from lcscore.compiler import lanes
from lcscore.compiler.kernels import inline
from lcscore.compiler.lowering import WORD, compiled_as, item_pointer, items_of, tagged
from lcscore.compiler.vectors import BLOCK, BLOCK_WORDS, block

SHORTS_PER_WORD = 4
BLOCK_SHORTS = SHORTS_PER_WORD * BLOCK_WORDS
SHORT = ir.IntType(16)
SHORTS = ir.VectorType(SHORT, BLOCK_SHORTS)


def _pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array, position = values[:2]
    last_word = builder.ashr(position, WORD(2))
    item_pointer(context, builder, signature.args[0], array, last_word)  # for the bounds check
    first = builder.bitcast(builder.extract_value(array, 0), SHORT.as_pointer())
    return builder.gep(first, [position])


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    load = builder.load(_pointer(context, builder, signature, values))
    return builder.sext(tagged(builder, load, items_of(signature.args[0].item)), WORD)


@compiled_as(lambda array, _: int64(array, int64), _load)
def load_short(array: Any, position: int) -> int:
    return int(np.asarray(array).view(np.int16)[position])


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointer = _pointer(context, builder, signature, values)
    store = builder.store(builder.trunc(values[2], SHORT), pointer)
    tagged(builder, store, items_of(signature.args[0].item))
    return context.get_dummy_value()


@compiled_as(lambda array, *_: none(array, int64, int64), _store)
def store_short(array: Any, position: int, value: int) -> None:
    np.asarray(array).view(np.int16)[position] = value


def _splat(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.bitcast(lanes.splat(builder, builder.trunc(values[0], SHORT), SHORTS), BLOCK)


@compiled_as(block(int64), _splat)
def shorts_of(value: int) -> Any:
    return np.full(BLOCK_SHORTS, value, np.int16).view(np.int64)


def _subtract(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.bitcast(builder.sub(*(builder.bitcast(v, SHORTS) for v in values)), BLOCK)


@compiled_as(block(block, block), _subtract)
def subtract_shorts(first: Any, second: Any) -> Any:
    return (np.asarray(first).view(np.int16) - np.asarray(second).view(np.int16)).view(np.int64)


def _compared_with_zero(relation: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shorts = builder.bitcast(values[0], SHORTS)
        return lanes.as_word(builder, builder.icmp_signed(relation, shorts, SHORTS(None)))

    return compiled_as(int64(block), emit)


def _as_word(flags: np.ndarray) -> int:
    return int(np.packbits(flags, bitorder="little").view("<u4")[0])


@_compared_with_zero("<")
def short_signs(words: Any) -> int:
    """Bit i says whether short i is negative."""
    return _as_word(np.asarray(words).view(np.int16) < 0)


@_compared_with_zero("!=")
def nonzero_shorts(words: Any) -> int:
    return _as_word(np.asarray(words).view(np.int16) != 0)


@inline
def misses(low: int, high: int, lows: Any, highs: Any) -> Any:
    """For 32 intervals, a short that is negative where it has no point from `low` to `high`."""
    return subtract_shorts(shorts_of(high), lows) | subtract_shorts(highs, shorts_of(low))
