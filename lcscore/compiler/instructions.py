"""Single machine instructions that Python has no operator for, each beside its plain meaning."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types import boolean, float64, int64, none

from lcscore.compiler.lanes import WORDS, Number, are_numbers, flags, floats
from lcscore.compiler.lowering import WORD, compiled_as
from lcscore.compiler.plain import signed

SQRT_HALF = 0x3FE6A09E667F3BCD
NO = ir.IntType(1)(0)
WIDE = ir.IntType(128)
MODULUS = 2**64


def _instruction(typing: Any, emit: Callable[..., Any]) -> Any:
    return compiled_as(typing, lambda context, builder, signature, values: emit(builder, *values))


# Words are int64 throughout; these treat them as unsigned. With numba's own + - and ×, the
# optimiser may assume that nothing overflows.


@_instruction(int64(int64), lambda builder, x: builder.cttz(x, NO))
def lowest_bit(word: int) -> int:
    """Its position; 64 if there is none."""
    return ((word | MODULUS) & -(word | MODULUS)).bit_length() - 1 if word % MODULUS else 64


@_instruction(int64(int64), lambda builder, x: builder.sub(WORD(63), builder.ctlz(x, NO)))
def highest_bit(word: int) -> int:
    """Its position; -1 if there is none."""
    return (word % MODULUS).bit_length() - 1


@_instruction(int64(int64), lambda builder, x: builder.and_(x, builder.sub(x, WORD(1))))
def drop_lowest_bit(word: int) -> int:
    return signed(word & (word - 1))


@_instruction(int64(int64), lambda builder, x: builder.ctpop(x))
def count_bits(word: int) -> int:
    return (word % MODULUS).bit_count()


@_instruction(int64(int64, int64), lambda builder, x, y: builder.lshr(x, y))
def shift_right(word: int, places: int) -> int:
    return signed((word % MODULUS) >> places)


@_instruction(int64(int64, int64), lambda builder, x, y: builder.add(x, y))
def wrapping_add(x: int, y: int) -> int:
    return signed(x + y)


@_instruction(int64(int64, int64), lambda builder, x, y: builder.mul(x, y))
def wrapping_multiply(x: int, y: int) -> int:
    return signed(x * y)


def _multiply_high(builder: Any, x: Any, y: Any) -> Any:
    product = builder.mul(builder.zext(x, WIDE), builder.zext(y, WIDE))
    return builder.trunc(builder.lshr(product, WIDE(64)), WORD)


@_instruction(int64(int64, int64), _multiply_high)
def multiply_high(x: int, y: int) -> int:
    return signed((x % MODULUS) * (y % MODULUS) >> 64)


def _select(builder: Any, condition: Any, x: Any, y: Any) -> Any:
    chosen = builder.select(condition, x, y)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


def _type_select(condition: Any, x: Any, y: Any) -> Any:
    if not (condition == flags or isinstance(condition, types.Boolean)):
        return None
    test, in_lanes = flags if condition == flags else boolean, {flags, floats} & {condition, x, y}
    if all(kind == flags or isinstance(kind, types.Boolean) for kind in (x, y)):
        kind = flags if in_lanes else boolean
    elif are_numbers(x, y):
        kind = floats if in_lanes else float64 if float64 in (x, y) else int64
    else:
        return None
    return kind(test, kind, kind)


@_instruction(_type_select, _select)
def select(condition: Any, x: Any, y: Any) -> Any:
    """`x if condition else y` without a branch: for lanes, and unpredictable conditions."""
    if isinstance(condition, np.ndarray):
        return np.where(condition, x, y)
    return x if condition else y


def _type_floats(*arguments: Any) -> Any:
    kind = floats if floats in arguments else float64
    return kind(*[kind] * len(arguments)) if are_numbers(*arguments) else None


@_instruction(_type_floats, lambda b, x, y: _select(b, b.fcmp_ordered("<", x, y), x, y))
def smaller(x: Number, y: Number) -> Number:
    return select(x < y, x, y)


@_instruction(_type_floats, lambda b, x, y: _select(b, b.fcmp_ordered(">", x, y), x, y))
def larger(x: Number, y: Number) -> Number:
    return select(x > y, x, y)


def _on_float_bits(emit: Callable[..., Any]) -> Any:
    """An operation on the bits of a float, or of lanes. `emit` also gets a maker of constants."""

    def on_bits(builder: Any, x: Any) -> Any:
        words = WORDS if isinstance(x.type, ir.VectorType) else WORD
        return emit(builder, builder.bitcast(x, words), words, x.type)

    return _instruction(_type_floats, on_bits)


def _like(x: Number, result: Any) -> Number:
    return result if isinstance(x, np.ndarray) else float(result)


@_on_float_bits(lambda b, x, word, kind: b.bitcast(b.shl(b.add(x, word(1023)), word(52)), kind))
def two_to_low_bits(x: Number) -> Number:
    """2^n, where the low bits of the argument hold n."""
    return _like(x, ((np.float64(x).view(np.int64) + 1023) << 52).view(np.float64))


@_on_float_bits(
    lambda b, x, word, kind: b.sitofp(b.ashr(b.sub(x, word(SQRT_HALF)), word(52)), kind)
)
def nearest_exponent(x: Number) -> Number:
    """The n for which x / 2^n lies between √½ and √2."""
    return _like(x, ((np.float64(x).view(np.int64) - SQRT_HALF) >> 52).astype(float))


def _call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    convention, kinds = context.call_conv, signature.args[1:]
    function = builder.inttoptr(values[0], convention.get_function_type(none, kinds).as_pointer())
    status, _ = convention.call_function(builder, function, none, kinds, values[1:])
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return context.get_dummy_value()


@compiled_as(lambda *arguments: none(*arguments), _call)
def call(address: int, *arguments: Any) -> None:
    """Call a kernel that returns nothing, by its `address`."""
    raise NotImplementedError("plain Python calls the method itself")
