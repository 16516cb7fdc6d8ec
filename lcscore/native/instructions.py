"""Single machine instructions that Python has no operator for. For use inside kernels."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core.types import boolean, float64, int64, none
from numba.extending import intrinsic

from lcscore.native.lowering import WORD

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


# Words are int64 throughout; these treat them as unsigned.
lowest_bit = _unary(int64(int64), lambda builder, x: builder.cttz(x, NO))
count_bits = _unary(int64(int64), lambda builder, x: builder.ctpop(x))
shift_right = _binary(int64(int64, int64), lambda builder, x, y: builder.lshr(x, y))
wrapping_add = _binary(int64(int64, int64), lambda builder, x, y: builder.add(x, y))
multiply_high = _binary(int64(int64, int64), _multiply_high)
drop_lowest_bit = _unary(int64(int64), lambda b, x: b.and_(x, b.sub(x, WORD(1))))

bits_of_float = _unary(int64(float64), lambda builder, x: builder.bitcast(x, WORD))
float_of_bits = _unary(float64(int64), lambda builder, x: builder.bitcast(x, ir.DoubleType()))

# As `min` and `max`, without their handling of NaN.
smaller = _binary(
    float64(float64, float64), lambda b, x, y: _select(b, b.fcmp_ordered("<", x, y), x, y)
)
larger = _binary(
    float64(float64, float64), lambda b, x, y: _select(b, b.fcmp_ordered(">", x, y), x, y)
)


@intrinsic
def _select_intrinsic(_: Any, condition: Any, x: Any, y: Any) -> Any:
    kind = float64 if float64 in (x, y) else int64
    return kind(boolean, kind, kind), lambda c, builder, s, values: _select(builder, *values)


@intrinsic
def _call_intrinsic(_: Any, address: Any, struct: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function = ir.FunctionType(ir.VoidType(), [values[1].type])
        builder.call(builder.inttoptr(values[0], function.as_pointer()), [values[1]])
        return context.get_dummy_value()

    return none(int64, struct), emit


# `x if condition else y` without a branch, for conditions that the CPU cannot guess.
select: Any = _select_intrinsic
# Calls the C function at an address with a struct.
call: Any = _call_intrinsic
