"""Four structs at a time: `four(rules, slots, i).error` is four errors in one SIMD register.

Arithmetic on lanes reads as it does on floats, and rounds the same. There are four on every
CPU, and they are summed in a fixed order, so results do not depend on the vector width.
"""

import operator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, imputils, types
from numba.core.typing import templates
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model

from lcscore.native.lowering import WORD, item_pointer

LANES = 4
FLOATS = ir.VectorType(ir.DoubleType(), LANES)
FLAGS = ir.VectorType(ir.IntType(1), LANES)


class VectorType(types.Type):
    def __init__(self, name: str, llvm_type: Any) -> None:
        self.llvm_type = llvm_type
        super().__init__(name)


class FourType(VectorType):
    def __init__(self, struct: Any) -> None:
        self.struct = struct
        super().__init__(f"Four[{struct}]", ir.ArrayType(WORD.as_pointer(), LANES))


floats, flags = VectorType("Floats", FLOATS), VectorType("Flags", FLAGS)


@register_model(VectorType)
@register_model(FourType)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, kind.llvm_type)


def splat(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), value, WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def as_word(builder: Any, lanes: Any) -> Any:
    """A bit for each lane of a comparison."""
    return builder.zext(builder.bitcast(lanes, ir.IntType(lanes.type.count)), WORD)


@lower_cast(types.Number, VectorType)
def _spread(context: Any, builder: Any, given: Any, wanted: Any, value: Any) -> Any:
    return splat(builder, context.cast(builder, value, given, types.float64), FLOATS)


def _define(symbols: list[Any], result: Any, emit: Any) -> None:
    class Typing(templates.AbstractTemplate):
        def generic(self, arguments: Any, keywords: Any) -> Any:
            return result(floats, floats) if floats in arguments else None

    for symbol in symbols:
        templates.infer_global(symbol)(type(symbol.__name__, (Typing,), {}))
        lower_builtin(symbol, floats, floats)(lambda c, builder, s, values: emit(builder, *values))


_define([operator.add, operator.iadd], floats, lambda builder, x, y: builder.fadd(x, y))
_define([operator.sub, operator.isub], floats, lambda builder, x, y: builder.fsub(x, y))
_define([operator.mul, operator.imul], floats, lambda builder, x, y: builder.fmul(x, y))
_define([operator.truediv], floats, lambda builder, x, y: builder.fdiv(x, y))
_define([operator.lt], flags, lambda builder, x, y: builder.fcmp_ordered("<", x, y))
_define([operator.gt], flags, lambda builder, x, y: builder.fcmp_ordered(">", x, y))


@templates.infer_getattr
class _Fields(templates.AttributeTemplate):
    key = FourType

    def generic_resolve(self, four: FourType, name: str) -> Any:
        return floats if four.struct.cls._fields[name][1] == types.float64 else None


def _field_pointers(builder: Any, four: FourType, structs: Any, name: str) -> list[Any]:
    word = WORD(four.struct.cls._fields[name][0])
    pointers = (builder.gep(struct, [word]) for struct in cgutils.unpack_tuple(builder, structs))
    return [builder.bitcast(pointer, FLOATS.element.as_pointer()) for pointer in pointers]


@imputils.lower_getattr_generic(FourType)
def _gather(context: Any, builder: Any, four: FourType, structs: Any, name: str) -> Any:
    values = FLOATS(None)
    for lane, pointer in enumerate(_field_pointers(builder, four, structs, name)):
        values = builder.insert_element(values, builder.load(pointer), WORD(lane))
    return values


@imputils.lower_setattr_generic(FourType)
def _scatter(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    for lane, pointer in enumerate(_field_pointers(builder, signature.args[0], values[0], name)):
        builder.store(builder.extract_element(values[1], WORD(lane)), pointer)


@intrinsic
def four(_: Any, structs: Any, slots: Any, start: Any) -> Any:
    """The structs at `slots[start]` and the next three."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = []
        for lane in range(LANES):
            index = builder.add(values[2], WORD(lane))
            slot = builder.load(item_pointer(context, builder, slots, values[1], index))
            pointers.append(item_pointer(context, builder, structs, values[0], slot))
        return cgutils.pack_array(builder, pointers)

    return FourType(structs.item)(structs, slots, types.int64), emit


def vector_pointer(context: Any, builder: Any, signature: Any, values: Any, vector: Any) -> Any:
    """For an intrinsic whose first arguments are an array and an index."""
    last = builder.add(values[1], WORD(vector.count - 1))
    item_pointer(context, builder, signature.args[0], values[0], last)  # for the bounds check
    pointer = item_pointer(context, builder, signature.args[0], values[0], values[1])
    return builder.bitcast(pointer, vector.as_pointer())


@intrinsic
def load_lanes(_: Any, array: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(vector_pointer(context, builder, signature, values, FLOATS), align=8)

    return floats(array, types.int64), emit


@intrinsic
def store_lanes(_: Any, array: Any, start: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], vector_pointer(context, builder, signature, values, FLOATS), 8)
        return context.get_dummy_value()

    return types.none(array, types.int64, floats), emit


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """A number in every lane."""
    return floats(floats), lambda c, builder, s, values: values[0]


@intrinsic
def unpack_lanes(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = [builder.extract_element(values[0], WORD(lane)) for lane in range(LANES)]
        return cgutils.pack_array(builder, lanes)

    return types.UniTuple(types.float64, LANES)(floats), emit


@intrinsic
def square_root(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(FLOATS, [FLOATS])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.sqrt.v4f64"), values
        )

    return floats(floats), emit


@intrinsic
def true_lanes(_: Any, value: Any) -> Any:
    """A bit for each lane in which a comparison holds."""
    return types.int64(flags), lambda c, builder, s, values: as_word(builder, values[0])
