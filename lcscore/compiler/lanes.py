"""Eight floats side by side, for the CPU's vector instructions.

Arithmetic on lanes reads as it does on floats, and rounds the same. There are eight on every
CPU, and they are summed in a fixed order, so results do not depend on the vector width.
In plain Python, lanes are numpy arrays.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing import templates
from numba.extending import lower_builtin, lower_cast, models, register_model

from lcscore.compiler.lowering import WORD, compiled_as, item_pointer, items_of, tagged

Number = Any  # a float, or lanes of them

LANES = 8
FLOATS = ir.VectorType(ir.DoubleType(), LANES)
FLAGS = ir.VectorType(ir.IntType(1), LANES)
WORDS = ir.VectorType(WORD, LANES)


class VectorType(types.Type):
    def __init__(self, name: str, llvm_type: Any, scalars: Any = ()) -> None:
        self.llvm_type, self.scalars = llvm_type, scalars
        super().__init__(name)

    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, self.scalars) else None


floats = VectorType("Floats", FLOATS, (types.Integer, types.Float, types.Boolean))
flags = VectorType("Flags", FLAGS, types.Boolean)


@register_model(VectorType)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, kind.llvm_type)


def splat(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), value, WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def shuffled(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    """These lanes of the two vectors, counted through both."""
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def as_word(builder: Any, lanes: Any) -> Any:
    """A bit for each lane of a comparison."""
    return builder.zext(builder.bitcast(lanes, ir.IntType(lanes.type.count)), WORD)


def are_numbers(*kinds: Any) -> bool:
    return all(kind == floats or isinstance(kind, floats.scalars) for kind in kinds)


@lower_cast(types.Number, VectorType)
@lower_cast(types.Boolean, VectorType)
def _spread(context: Any, builder: Any, given: Any, wanted: Any, value: Any) -> Any:
    scalar = types.boolean if wanted == flags else types.float64
    return splat(builder, context.cast(builder, value, given, scalar), wanted.llvm_type)


def _define(symbols: list[Any], result: Any, emit: Any, arity: int = 2) -> None:
    class Typing(templates.AbstractTemplate):
        def generic(self, arguments: Any, keywords: Any) -> Any:
            fits = floats in arguments and are_numbers(*arguments)
            return result(*[floats] * arity) if fits else None

    for symbol in symbols:
        templates.infer_global(symbol)(type(symbol.__name__, (Typing,), {}))
        lower_builtin(symbol, *[floats] * arity)(lambda c, builder, s, v: emit(builder, *v))


def _llvm(name: str) -> Any:
    kind = ir.FunctionType(FLOATS, [FLOATS])
    return lambda b, x: b.call(cgutils.get_or_insert_function(b.module, kind, name), [x])


_define([operator.add, operator.iadd], floats, lambda builder, x, y: builder.fadd(x, y))
_define([operator.sub, operator.isub], floats, lambda builder, x, y: builder.fsub(x, y))
_define([operator.mul, operator.imul], floats, lambda builder, x, y: builder.fmul(x, y))
_define([operator.truediv], floats, lambda builder, x, y: builder.fdiv(x, y))
_define([operator.lt], flags, lambda builder, x, y: builder.fcmp_ordered("<", x, y))
_define([operator.le], flags, lambda builder, x, y: builder.fcmp_ordered("<=", x, y))
_define([operator.gt], flags, lambda builder, x, y: builder.fcmp_ordered(">", x, y))
_define([operator.ge], flags, lambda builder, x, y: builder.fcmp_ordered(">=", x, y))
_define([operator.eq], flags, lambda builder, x, y: builder.fcmp_ordered("==", x, y))
_define([operator.ne], flags, lambda builder, x, y: builder.fcmp_unordered("!=", x, y))
_define([operator.neg], floats, lambda builder, x: builder.fneg(x), arity=1)
_define([abs], floats, _llvm("llvm.fabs.v8f64"), arity=1)
_define([math.sqrt, np.sqrt], floats, _llvm("llvm.sqrt.v8f64"), arity=1)


class PlainLanes(np.ndarray):
    """As with floats, `+=` makes a new value, and leaves other names for the old one alone."""

    __iadd__: Any = np.ndarray.__add__
    __isub__: Any = np.ndarray.__sub__
    __imul__: Any = np.ndarray.__mul__


def vector_pointer(context: Any, builder: Any, signature: Any, values: Any, vector: Any) -> Any:
    """For an instruction whose first arguments are an array and an index."""
    last = builder.add(values[1], WORD(vector.count - 1))
    item_pointer(context, builder, signature.args[0], values[0], last)  # for the bounds check
    pointer = item_pointer(context, builder, signature.args[0], values[0], values[1])
    return builder.bitcast(pointer, vector.as_pointer())


def load_vector(vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = vector_pointer(context, builder, signature, values, vector)
        return tagged(builder, builder.load(pointer, align=8), items_of(signature.args[0].item))

    return emit


def store_vector(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointer = vector_pointer(context, builder, signature, values, values[2].type)
    tagged(builder, builder.store(values[2], pointer, align=8), items_of(signature.args[0].item))
    return context.get_dummy_value()


@compiled_as(lambda array, _: floats(array, types.int64), load_vector(FLOATS))
def load_lanes(array: Any, start: int) -> Number:
    return array[start : start + LANES].copy()


@compiled_as(lambda array, *_: types.none(array, types.int64, floats), store_vector)
def store_lanes(array: Any, start: int, value: Number) -> None:
    array[start : start + LANES] = value


@compiled_as(floats(floats), lambda c, builder, s, values: values[0])
def spread(value: Number) -> Number:
    """A number in every lane."""
    return np.full(LANES, value, float).view(PlainLanes)


def lanes_where(relation: Callable[[int, int], bool], context: Any, builder: Any, lane: Any) -> Any:
    """All bits set in each lane i for which `relation(i, lane)` holds. A table is quickest."""
    masks = [WORDS([-relation(i, other) for i in range(LANES)]) for other in range(LANES)]
    name, table = f"lanes {relation.__name__}", ir.Constant.literal_array(masks)
    place = [WORD(0), builder.and_(lane, WORD(LANES - 1))]
    return builder.load(
        builder.gep(context.insert_unique_const(builder.module, name, table), place)
    )


def _in_lane(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    bits = builder.bitcast(splat(builder, values[1], FLOATS), WORDS)
    chosen = lanes_where(operator.eq, context, builder, values[0])
    return builder.bitcast(builder.and_(bits, chosen), FLOATS)


@compiled_as(floats(types.int64, types.float64), _in_lane)
def in_lane(lane: int, value: float) -> Number:
    """A number in one lane, and zero in the others."""
    return np.where(np.arange(LANES) == lane, value, 0.0)


def _swap(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return shuffled(builder, values[0], values[0], [lane ^ 4 for lane in range(LANES)])


@compiled_as(floats(floats), _swap)
def swap_halves(value: Number) -> Number:
    return np.roll(value, LANES // 2)


def _lower_half(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return shuffled(builder, values[0], FLOATS(None), [0, 1, 2, 3, *[LANES] * 4])


@compiled_as(floats(floats), _lower_half)
def lower_half(value: Number) -> Number:
    """Zero in the upper four lanes. A CPU whose vectors hold four is then spared their work."""
    return np.where(np.arange(LANES) < LANES // 2, value, 0.0)


def _unpack(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    lanes = [builder.extract_element(values[0], WORD(lane)) for lane in range(LANES)]
    return cgutils.pack_array(builder, lanes)


@compiled_as(types.UniTuple(types.float64, LANES)(floats), _unpack)
def unpack_lanes(value: Number) -> Any:
    return value.tolist()


@compiled_as(types.int64(flags), lambda c, builder, s, values: as_word(builder, values[0]))
def true_lanes(comparison: Any) -> int:
    """A bit for each lane in which a comparison holds."""
    return sum(1 << lane for lane in range(LANES) if comparison[lane])
