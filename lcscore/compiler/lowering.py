"""Teaches numba the fields and methods of a struct, and the items of its arrays."""

import difflib
import inspect
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

from llvmlite import ir
from numba.core import cgutils, imputils, types
from numba.core.typing import templates
from numba.extending import NativeValue, lower_builtin, models, register_model, unbox

from lcscore.compiler.kernels import SCALARS, Function, Kernel, checks_bounds
from lcscore.compiler.mistakes import refusal
from lcscore.compiler.syntax import SUPER, is_users, method_of

WORD = ir.IntType(64)

_struct_types: dict[str, "StructType"] = {}


class StructType(types.Type):
    def __init__(self, cls: Any) -> None:
        self.cls = cls
        super().__init__(f"{cls.__module__}.{cls.__qualname__}")
        _struct_types[self.name] = self

    def __reduce__(self) -> tuple[Any, ...]:
        """By name, as the cache must also hold classes that cannot be imported."""
        return _struct_type, (self.name,)


def _struct_type(name: str) -> StructType:
    return _struct_types[name]


class ArrayType(types.Type):
    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"Array[{item}]")


class ChoiceType(types.Type):
    """A field that holds one of a few words. Kernels compare it with them by name."""

    def __init__(self, choices: tuple[str, ...]) -> None:
        self.choices = choices
        super().__init__(f"Choice{list(choices)}")


class MethodType(types.BoundFunction):
    """`struct.method`: a call of the method's kernel with the struct first."""

    def __init__(self, this: StructType, name: str, kernel: Kernel) -> None:
        self.this, self.typing_key, self.kernel = this, name, kernel
        types.Type.__init__(self, f"{this}.{name}{', checked' if checks_bounds.get() else ''}")

    @property
    def key(self) -> str:
        return self.name

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        plain = (self.this, *map(types.unliteral, arguments))  # or each constant compiles anew
        return self._target(plain).get_call_type(context, plain, keywords).as_method()

    def get_impl_key(self, signature: Any) -> Any:
        *arguments, last = signature.args  # numba has folded a `*rest` into the last
        is_folded = isinstance(last, types.StarArgTuple | types.StarArgUniTuple)
        return self._target((*arguments, *(last if is_folded else [last]))).get_impl_key(signature)

    def _target(self, arguments: tuple[Any, ...]) -> Any:
        return self.kernel.chosen_for(arguments)._numba_type_


@register_model(StructType)
@register_model(MethodType)
class PointerModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, WORD.as_pointer())


@register_model(ChoiceType)
class ChoiceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, WORD)


@register_model(ArrayType)
class ArrayModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        data = types.CPointer(types.int64)
        members = [("data", data), ("length", types.int64), ("width", types.int64)]
        super().__init__(manager, kind, members)


@unbox(StructType)
def _unbox(kind: Any, struct: Any, c: Any) -> Any:
    """Its memory stays where it is, so the view of it need not be kept."""
    view = c.pyapi.alloca_buffer()
    c.pyapi.get_buffer(struct, view)
    pointer = c.builder.load(c.builder.bitcast(view, WORD.as_pointer().as_pointer()))
    c.pyapi.release_buffer(view)
    return NativeValue(pointer)


def compiled_as(typing: Any, emit: Callable[..., Any]) -> Callable[[Function], Function]:
    """Give a Python function machine code of its own, which must compute the same.

    `typing` is a signature, or a function from argument types to one. `emit` is given numba's
    context, the builder, the signature and the values.
    """

    def define(function: Function) -> Function:
        class Typing(templates.AbstractTemplate):
            key = staticmethod(function)

            def generic(self, arguments: Any, keywords: Any) -> Any:
                return typing if isinstance(typing, templates.Signature) else typing(*arguments)

        templates.infer_global(function, types.Function(Typing))
        lower_builtin(function, types.VarArg(types.Any))(emit)
        return function

    return define


def tagged(builder: Any, access: Any, place: str) -> Any:
    """Tell LLVM that places of different names never overlap, so it keeps them in registers."""
    metadata = builder.module.add_metadata
    kind = metadata([place, metadata(["lcscore"]), WORD(0)])
    access.set_metadata("tbaa", metadata([kind, kind, WORD(0)]))
    return access


def _load(context: Any, builder: Any, kind: Any, pointer: Any, place: str) -> Any:
    if isinstance(kind, ArrayType):
        array = context.make_helper(builder, kind)
        array.data = _load(context, builder, types.CPointer(types.int64), pointer, place)
        array.length = _load(context, builder, types.int64, builder.gep(pointer, [WORD(1)]), place)
        array.width = _load(context, builder, types.int64, builder.gep(pointer, [WORD(2)]), place)
        return array._getvalue()
    if kind == types.boolean:
        word = _load(context, builder, types.int64, pointer, place)
        return builder.icmp_signed("!=", word, WORD(0))
    typed = builder.bitcast(pointer, context.get_value_type(kind).as_pointer())
    return tagged(builder, builder.load(typed), place)


def _store(
    context: Any, builder: Any, kind: Any, pointer: Any, value: Any, given: Any, place: str
) -> None:
    if kind not in SCALARS.values() or not isinstance(given, types.Number | types.Boolean):
        raise refusal(f"compiled code assigns only numbers, not {given} to {place}")
    if kind == types.int64 and isinstance(given, types.Float):
        raise refusal(f"{place} holds whole numbers, and would cut a float short")
    value = context.cast(builder, value, given, kind)
    if kind == types.boolean:
        value = builder.zext(value, WORD)
    tagged(builder, builder.store(value, builder.bitcast(pointer, value.type.as_pointer())), place)


_kernel_of = cache(Kernel)


@templates.infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        cls = struct.cls
        if name in cls._fields:
            return cls._fields[name][1]
        member = method_of(cls, name)
        if type(member) in SCALARS:
            return SCALARS[type(member)]
        if inspect.isfunction(member):
            member = _kernel_of(member)
        if isinstance(member, Kernel):
            return MethodType(struct, name, member)
        raise refusal(_why_unknown(cls, name.partition(SUPER)[0], member))


def _why_unknown(cls: Any, name: str, member: Any) -> str:
    if member is not None:
        kind = type(member).__name__
        return f"{name} is a {kind}, but compiled code sees only numbers, fields and plain methods"
    known = [*cls._fields, *(n for n in dir(cls) if isinstance(method_of(cls, n), Kernel))]
    if close := difflib.get_close_matches(name, known, 1, 0.75):
        advice = f"did you mean '{close[0]}'?"
    elif cls._holds_its_arrays and not is_users(cls):
        advice = "add it in a subclass, and name that in the learner as `rules: Array[MyRule]`"
    elif is_users(cls):
        advice = f"declare it in the class, as in `{name}: float`"
    else:
        advice = f"it has {', '.join(known)}"
    return f"{cls.__name__} has no field or method '{name}': {advice}"


@imputils.lower_getattr_generic(StructType)
def _get_field(context: Any, builder: Any, struct: Any, pointer: Any, name: str) -> Any:
    if name not in struct.cls._fields:
        constant = method_of(struct.cls, name)
        return context.get_constant(SCALARS[type(constant)], constant)
    word, kind = struct.cls._fields[name]
    value = _load(context, builder, kind, builder.gep(pointer, [WORD(word)]), name)
    if name in struct.cls._inner_arrays:  # in place of an address, it has its first word's number
        start = builder.ptrtoint(builder.extract_value(value, 0), WORD)
        return builder.insert_value(value, builder.gep(pointer, [start]), 0)
    return value


@imputils.lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    fields = signature.args[0].cls._fields
    if name not in fields:
        raise refusal(f"{name} is a constant. To change it, declare it as in `{name}: float = 0`")
    word, kind = fields[name]
    pointer = builder.gep(values[0], [WORD(word)])
    _store(context, builder, kind, pointer, values[1], signature.args[1], name)


@templates.infer_global(operator.eq)
@templates.infer_global(operator.ne)
class _Comparisons(templates.AbstractTemplate):
    prefer_literal = True

    def generic(self, arguments: Any, keywords: Any) -> Any:
        choice, word = arguments
        if not isinstance(choice, ChoiceType) or not isinstance(word, types.StringLiteral):
            return None
        if word.literal_value not in choice.choices:
            raise refusal(f"'{word.literal_value}' is none of {', '.join(choice.choices)}")
        return types.boolean(choice, word)


def _compare(relation: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choice, word = signature.args
        position = WORD(choice.choices.index(word.literal_value))
        return builder.icmp_signed(relation, values[0], position)

    return emit


lower_builtin(operator.eq, ChoiceType, types.StringLiteral)(_compare("=="))
lower_builtin(operator.ne, ChoiceType, types.StringLiteral)(_compare("!="))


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
        if not isinstance(arguments[1], types.Integer | types.Boolean):
            raise refusal(f"an index must be a whole number, not {arguments[1]}")
        if len(arguments) == 2:
            return array.item(array, types.int64)
        return types.none(array, types.int64, arguments[2])


def item_pointer(context: Any, builder: Any, kind: ArrayType, value: Any, index: Any) -> Any:
    data, length, width = cgutils.unpack_tuple(builder, value, 3)
    if checks_bounds.get():
        inside, outside = builder.append_basic_block(), _refusal_block(context, builder)
        builder.cbranch(builder.icmp_unsigned("<", index, length), inside, outside).set_weights(
            [999, 1]
        )
        builder.position_at_end(inside)
    if isinstance(kind.item, ArrayType):
        index, kind = builder.mul(index, width), kind.item
    return builder.gep(data, [builder.mul(index, words_per_item(builder, kind, value))])


def words_per_item(builder: Any, kind: ArrayType, array: Any) -> Any:
    if not isinstance(kind.item, StructType):
        return WORD(1)
    cls = kind.item.cls
    return builder.extract_value(array, 2) if cls._inner_arrays else WORD(cls._words)


def _refusal_block(context: Any, builder: Any) -> Any:
    """The block that raises IndexError: one per line of a plugin, one per function of ours."""
    _, is_ours, file = builder.source.filename.rpartition("/lcscore/")
    message, line = "an index is out of range", 0 if is_ours else builder.source.line
    if is_ours:
        message += f" in lcscore/{file}, on a value that a variant gave"
    blocks = vars(builder.function).setdefault("refusals", {})
    if line not in blocks:
        blocks[line] = builder.append_basic_block()
        with builder.goto_block(blocks[line]):
            context.call_conv.return_user_exc(builder, IndexError, (message,))
    return blocks[line]


def items_of(kind: Any) -> str:
    return f"an array of {kind}"


def item_at(context: Any, builder: Any, kind: ArrayType, value: Any, index: Any) -> Any:
    pointer = item_pointer(context, builder, kind, value, index)
    if isinstance(kind.item, StructType):
        return pointer
    if isinstance(kind.item, ArrayType):
        row = context.make_helper(builder, kind.item)
        row.data, row.length = pointer, builder.extract_value(value, 2)
        return row._getvalue()
    return _load(context, builder, kind.item, pointer, items_of(kind.item))


@lower_builtin(operator.getitem, ArrayType, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return item_at(context, builder, signature.args[0], *values)


@lower_builtin(operator.setitem, ArrayType, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> None:
    kind, _, given = signature.args
    pointer = item_pointer(context, builder, kind, *values[:2])
    _store(context, builder, kind.item, pointer, values[2], given, items_of(kind.item))


@lower_builtin(len, ArrayType)
def _length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_value(values[0], 1)
