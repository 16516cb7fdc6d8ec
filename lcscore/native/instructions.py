"""Single machine instructions that Python has no operator for. For use inside kernels."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core.types import boolean, float64, int64, none
from numba.extending import intrinsic

from lcscore.native.lanes import LANES, flags, floats
from lcscore.native.lowering import WORD

SQRT_HALF = 0x3FE6A09E667F3BCD
NO = ir.IntType(1)(0)
WIDE = ir.IntType(128)


def _unary(signature: Any, emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, x: (signature, lambda c, builder, s, v: emit(builder, *v)))


def _binary(signature: Any, emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, x, y: (signature, lambda c, builder, s, v: emit(builder, *v)))


def _multiply_high(builder: Any, x: Any, y: Any) -> Any:
    product = builder.mul(builder.zext(x, WIDE), builder.zext(y, WIDE))
    return builder.trunc(builder.lshr(product, WIDE(64)), WORD)


def _select(builder: Any, condition: Any, x: Any, y: Any) -> Any:
    chosen = builder.select(condition, x, y)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


# Words are int64 throughout; these treat them as unsigned. With numba's own + - and ×, the
# optimiser may assume that nothing overflows.
lowest_bit = _unary(int64(int64), lambda builder, x: builder.cttz(x, NO))
count_bits = _unary(int64(int64), lambda builder, x: builder.ctpop(x))
shift_right = _binary(int64(int64, int64), lambda builder, x, y: builder.lshr(x, y))
wrapping_add = _binary(int64(int64, int64), lambda builder, x, y: builder.add(x, y))
wrapping_multiply = _binary(int64(int64, int64), lambda builder, x, y: builder.mul(x, y))
multiply_high = _binary(int64(int64, int64), _multiply_high)
drop_lowest_bit = _unary(int64(int64), lambda b, x: b.and_(x, b.sub(x, WORD(1))))

bits_of_float = _unary(int64(float64), lambda builder, x: builder.bitcast(x, WORD))


def _on_floats(emit: Callable[..., Any]) -> Any:
    """An operation on two floats, or on lanes if either is."""

    def define(_: Any, x: Any, y: Any) -> Any:
        kind = floats if floats in (x, y) else float64
        return kind(kind, kind), lambda c, builder, s, values: emit(builder, *values)

    return intrinsic(define)


# As `min` and `max`, without their handling of NaN.
smaller = _on_floats(lambda b, x, y: _select(b, b.fcmp_ordered("<", x, y), x, y))
larger = _on_floats(lambda b, x, y: _select(b, b.fcmp_ordered(">", x, y), x, y))


@intrinsic
def select(_: Any, condition: Any, x: Any, y: Any) -> Any:
    """`x if condition else y` without a branch, for conditions that the CPU cannot guess."""
    kind = floats if condition == flags or floats in (x, y) else int64
    kind = float64 if kind == int64 and float64 in (x, y) else kind
    signature = kind(flags if condition == flags else boolean, kind, kind)
    return signature, lambda c, builder, s, values: _select(builder, *values)


def _on_float_bits(emit: Callable[..., Any]) -> Any:
    """An operation on the bits of a float, or of lanes. `emit` also gets a maker of constants."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = values[0].type
        words = ir.VectorType(WORD, LANES) if signature.return_type == floats else WORD
        return emit(builder, builder.bitcast(values[0], words), words, kind)

    return intrinsic(lambda _, x: (x(x), generate))


# 2^n, where the low bits of the argument hold n.
two_to_low_bits = _on_float_bits(
    lambda b, bits, word, kind: b.bitcast(b.shl(b.add(bits, word(1023)), word(52)), kind)
)
# The n for which x / 2^n lies between √½ and √2.
nearest_exponent = _on_float_bits(
    lambda b, bits, word, kind: b.sitofp(b.ashr(b.sub(bits, word(SQRT_HALF)), word(52)), kind)
)


@intrinsic
def call(_: Any, address: Any, struct: Any) -> Any:
    """Call the C function at an address with a struct."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function = ir.FunctionType(ir.VoidType(), [values[1].type])
        builder.call(builder.inttoptr(values[0], function.as_pointer()), [values[1]])
        return context.get_dummy_value()

    return none(int64, struct), emit
