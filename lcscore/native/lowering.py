"""Teaches numba the fields and methods of a struct, and the items of its arrays."""

import operator
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, imputils, types
from numba.core.typing import templates
from numba.extending import NativeValue, lower_builtin, models, register_model, unbox

from lcscore.native.compiler import SCALARS, Kernel

WORD = ir.IntType(64)


class StructType(types.Type):
    def __init__(self, cls: Any) -> None:
        self.cls = cls
        super().__init__(f"{cls.__module__}.{cls.__qualname__}")


class ArrayType(types.Type):
    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"Array[{item}]")


class MethodType(types.BoundFunction):
    """`struct.method`: a call of the method's kernel with the struct first."""

    def __init__(self, this: StructType, name: str) -> None:
        self.this, self.typing_key = this, name
        self.target = getattr(this.cls, name)._numba_type_
        types.Type.__init__(self, f"{this}.{name}")

    @property
    def key(self) -> str:
        return self.name

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        plain = map(types.unliteral, arguments)  # or each constant compiles the method anew
        return self.target.get_call_type(context, (self.this, *plain), keywords).as_method()

    def get_impl_key(self, signature: Any) -> Any:
        return self.target.get_impl_key(signature)


@register_model(StructType)
@register_model(MethodType)
class PointerModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, WORD.as_pointer())


@register_model(ArrayType)
class ArrayModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        data = types.CPointer(types.int64)
        members = [("data", data), ("length", types.int64), ("width", types.int64)]
        super().__init__(manager, kind, members)


@unbox(StructType)
def _unbox(kind: Any, struct: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(struct, "_address")
    pointer = c.builder.inttoptr(c.pyapi.long_as_longlong(address), WORD.as_pointer())
    c.pyapi.decref(address)
    return NativeValue(pointer)


def _load(context: Any, builder: Any, kind: Any, pointer: Any) -> Any:
    if kind == types.boolean:
        return builder.icmp_signed("!=", builder.load(pointer), WORD(0))
    return builder.load(builder.bitcast(pointer, context.get_value_type(kind).as_pointer()))


def _store(context: Any, builder: Any, kind: Any, pointer: Any, value: Any, given: Any) -> None:
    if kind not in SCALARS.values():
        raise TypeError("a kernel assigns only numbers: Python owns all that has an address")
    value = context.cast(builder, value, given, kind)
    if kind == types.boolean:
        value = builder.zext(value, WORD)
    builder.store(value, builder.bitcast(pointer, value.type.as_pointer()))


@templates.infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        if name in struct.cls._fields:
            return struct.cls._fields[name][1]
        if isinstance(getattr(struct.cls, name, None), Kernel):
            return MethodType(struct, name)
        return None


@imputils.lower_getattr_generic(StructType)
def _get_field(context: Any, builder: Any, struct: Any, pointer: Any, name: str) -> Any:
    word, kind = struct.cls._fields[name]
    return _load(context, builder, kind, builder.gep(pointer, [WORD(word)]))


@imputils.lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    word, kind = signature.args[0].cls._fields[name]
    pointer = builder.gep(values[0], [WORD(word)])
    _store(context, builder, kind, pointer, values[1], signature.args[1])


@templates.infer_global(operator.getitem)
@templates.infer_global(operator.setitem)
@templates.infer_global(len)
class _Items(templates.AbstractTemplate):
    def generic(self, arguments: Any, keywords: Any) -> Any:
        array = arguments[0]
        if not isinstance(array, ArrayType):
            return None
        if len(arguments) == 1:
            return types.int64(array)
        if not isinstance(arguments[1], types.Integer):
            return None
        if len(arguments) == 2:
            return array.item(array, types.int64)
        return types.none(array, types.int64, array.item)


def item_pointer(context: Any, builder: Any, kind: ArrayType, value: Any, index: Any) -> Any:
    array = context.make_helper(builder, kind, value)
    if numba.config.BOUNDSCHECK:
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, array.length)):
            context.call_conv.return_user_exc(builder, IndexError, ("index out of bounds",))
    item = kind.item
    if isinstance(item, ArrayType):
        index, item = builder.mul(index, array.width), item.item
    words = item.cls._words if isinstance(item, StructType) else 1
    return builder.gep(array.data, [builder.mul(index, WORD(words))])


@lower_builtin(operator.getitem, ArrayType, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    pointer = item_pointer(context, builder, kind, *values)
    if isinstance(kind.item, StructType):
        return pointer
    if isinstance(kind.item, ArrayType):
        row = context.make_helper(builder, kind.item)
        row.data, row.length = pointer, builder.extract_value(values[0], 2)
        return row._getvalue()
    return _load(context, builder, kind.item, pointer)


@lower_builtin(operator.setitem, ArrayType, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> None:
    kind = signature.args[0]
    pointer = item_pointer(context, builder, kind, *values[:2])
    _store(context, builder, kind.item, pointer, values[2], signature.args[2])


@lower_builtin(len, ArrayType)
def _length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_value(values[0], 1)
