"""Four structs at a time: `four(rules, slots, i, size).error` is four errors in one SIMD register.

Arithmetic on lanes reads as it does on floats, and rounds the same. There are four on every
CPU, and they are summed in a fixed order, so results do not depend on the vector width.
In plain Python, lanes are numpy arrays.
"""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, imputils, types
from numba.core.typing import templates
from numba.extending import lower_builtin, lower_cast, models, register_model

from lcscore.native.lowering import WORD, compiled_as, item_pointer, items_of, tagged

Number = Any  # a float, or lanes of them

LANES = 4
FLOATS = ir.VectorType(ir.DoubleType(), LANES)
FLAGS = ir.VectorType(ir.IntType(1), LANES)
WORDS = ir.VectorType(WORD, LANES)


class VectorType(types.Type):
    def __init__(self, name: str, llvm_type: Any, scalars: Any = ()) -> None:
        self.llvm_type, self.scalars = llvm_type, scalars
        super().__init__(name)

    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, self.scalars) else None


class FourType(VectorType):
    """Four pointers, and how many of them count."""

    def __init__(self, struct: Any) -> None:
        self.struct = struct
        members = ir.LiteralStructType([WORD.as_pointer()] * LANES + [WORD])
        super().__init__(f"Four[{struct}]", members)


floats = VectorType("Floats", FLOATS, (types.Integer, types.Float, types.Boolean))
flags = VectorType("Flags", FLAGS, types.Boolean)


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
_define([abs], floats, _llvm("llvm.fabs.v4f64"), arity=1)
_define([math.sqrt, np.sqrt], floats, _llvm("llvm.sqrt.v4f64"), arity=1)


class PlainLanes(np.ndarray):
    """As with floats, `+=` makes a new value, and leaves other names for the old one alone."""

    __iadd__: Any = np.ndarray.__add__
    __isub__: Any = np.ndarray.__sub__
    __imul__: Any = np.ndarray.__mul__


class Four:
    """What `four` gives in plain Python."""

    def __init__(self, structs: list[Any], count: int) -> None:
        self.__dict__.update(structs=structs, count=count)

    def __getattr__(self, name: str) -> Any:
        return np.array([getattr(struct, name) for struct in self.structs])

    def __setattr__(self, name: str, values: Any) -> None:
        for struct, value in zip(self.structs, values, strict=True):
            setattr(struct, name, value)


@templates.infer_getattr
class _Fields(templates.AttributeTemplate):
    key = FourType

    def generic_resolve(self, four: FourType, name: str) -> Any:
        return floats if four.struct.cls._hints.get(name) is float else None


def _field_pointers(builder: Any, four: FourType, structs: Any, name: str) -> list[Any]:
    word = WORD(four.struct.cls._fields[name][0])
    pointers = (builder.gep(s, [word]) for s in cgutils.unpack_tuple(builder, structs, LANES))
    return [builder.bitcast(pointer, FLOATS.element.as_pointer()) for pointer in pointers]


@imputils.lower_getattr_generic(FourType)
def _gather(context: Any, builder: Any, four: FourType, structs: Any, name: str) -> Any:
    values = FLOATS(None)
    for lane, pointer in enumerate(_field_pointers(builder, four, structs, name)):
        value = tagged(builder, builder.load(pointer), name)
        values = builder.insert_element(values, value, WORD(lane))
    return values


@imputils.lower_setattr_generic(FourType)
def _scatter(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    for lane, pointer in enumerate(_field_pointers(builder, signature.args[0], values[0], name)):
        value = builder.extract_element(values[1], WORD(lane))
        tagged(builder, builder.store(value, pointer), name)


def _four(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    structs, slots, start, size = values
    pointers = []
    for lane in range(LANES):
        at = item_pointer(
            context, builder, signature.args[1], slots, builder.add(start, WORD(lane))
        )
        slot = tagged(builder, builder.load(at), items_of(types.int64))
        pointers.append(item_pointer(context, builder, signature.args[0], structs, slot))
    return cgutils.make_anonymous_struct(builder, [*pointers, builder.sub(size, start)])


@compiled_as(lambda a, slots, *_: FourType(a.item)(a, slots, types.int64, types.int64), _four)
def four(structs: Any, slots: Any, start: int, size: int) -> Any:
    """The structs at `slots[start]` and the next three. Those from `size` on are spare."""
    return Four([structs[slots[start + lane]] for lane in range(LANES)], size - start)


def _unless_spare(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    count = splat(builder, builder.extract_value(values[0], LANES), WORDS)
    return builder.select(builder.icmp_signed("<", WORDS(list(range(LANES))), count), *values[1:])


@compiled_as(lambda structs, *_: floats(structs, floats, floats), _unless_spare)
def unless_spare(structs: Any, value: Number, otherwise: float) -> Number:
    return np.where(np.arange(LANES) < structs.count, value, otherwise)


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
