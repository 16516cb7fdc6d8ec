"""Whole items of an array of structs: copying one, finding its index, and walking a selection."""

import ctypes
from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, imputils, types
from numba.core.typing import signature as typed
from numba.extending import lower_builtin, models, register_model

from lcscore.compiler import lowering
from lcscore.compiler.kernels import checks_bounds
from lcscore.compiler.lowering import WORD, compiled_as, item_pointer
from lcscore.compiler.structs import Array, Item

SLOTS = lowering.ArrayType(types.int64)


def _copy(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array, target, source = values
    cgutils.raw_memmove(
        builder, target, source, lowering.words_per_item(builder, signature.args[0], array), 8
    )
    return context.get_dummy_value()


@compiled_as(lambda a, *items: types.none(a, *items) if set(items) == {a.item} else None, _copy)
def copy_item(array: Any, target: Any, source: Any) -> None:
    """Every field, so that none that a variant adds is left behind."""
    ctypes.memmove(ctypes.addressof(target), ctypes.addressof(source), array.itemsize)


def _move(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    target, source = (builder.inttoptr(address, cgutils.voidptr_t) for address in values[:2])
    cgutils.raw_memmove(builder, target, source, values[2], 1)
    return context.get_dummy_value()


@compiled_as(types.none(types.int64, types.int64, types.int64), _move)
def move_bytes(target: int, source: int, count: int) -> None:
    """From one address to another."""
    ctypes.memmove(target, source, count)


def _index(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    first, item = (
        builder.ptrtoint(p, WORD) for p in (builder.extract_value(values[0], 0), values[1])
    )
    size = builder.mul(lowering.words_per_item(builder, signature.args[0], values[0]), WORD(8))
    return builder.udiv(builder.sub(item, first), size)


@compiled_as(lambda array, item: types.int64(array, item) if array.item == item else None, _index)
def index_of(array: Any, item: Any) -> int:
    return int((ctypes.addressof(item) - array.address) // array.itemsize)


def _is_guarded_row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if not checks_bounds.get():
        return cgutils.false_bit
    table, count, row = values
    end = item_pointer(context, builder, signature.args[0], table, count)
    first, start = builder.extract_value(table, 0), builder.extract_value(row, 0)
    return builder.and_(
        builder.icmp_unsigned("<=", first, start), builder.icmp_unsigned("<", start, end)
    )


@compiled_as(lambda table, _, row: types.boolean(table, types.int64, row), _is_guarded_row)
def is_guarded_row(table: Any, count: int, row: Any) -> bool:
    """Whether it is one of the table's first rows. Code that checks no index never finds it so."""
    return bool(table.address <= row.ctypes.data < table.address + count * table.strides[0])


class WalkType(types.SimpleIteratorType):
    def __init__(self, array: lowering.ArrayType) -> None:
        self.array = array
        super().__init__(f"Walk[{array.item}]", array.item)


class SelectionType(types.SimpleIterableType):
    def __init__(self, array: lowering.ArrayType) -> None:
        self.array = array
        super().__init__(f"Selection[{array.item}]", WalkType(array))


@register_model(SelectionType)
class SelectionModel(models.StructModel):
    def __init__(self, manager: Any, kind: SelectionType) -> None:
        members = [("array", kind.array), ("slots", SLOTS), ("size", types.int64)]
        super().__init__(manager, kind, members)


@register_model(WalkType)
class WalkModel(models.StructModel):
    def __init__(self, manager: Any, kind: WalkType) -> None:
        position = types.EphemeralPointer(types.int64)
        members = [("selection", SelectionType(kind.array)), ("position", position)]
        super().__init__(manager, kind, members)


def _select(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    selection = context.make_helper(builder, signature.return_type)
    selection.array, selection.slots, selection.size = values
    return selection._getvalue()


@compiled_as(lambda array, *_: typed(SelectionType(array), array, SLOTS, types.int64), _select)
def items_at(array: Array[Item], slots: Array[int], size: int) -> Iterable[Item]:
    """The items at the first `size` of `slots`, for a `for` loop."""
    return [array[slots[i]] for i in range(size)]


@lower_builtin("getiter", SelectionType)
def _start(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    walk = context.make_helper(builder, signature.return_type)
    walk.selection, walk.position = values[0], cgutils.alloca_once_value(builder, WORD(0))
    return walk._getvalue()


@lower_builtin("iternext", WalkType)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _advance(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    kind = signature.args[0]
    walk = context.make_helper(builder, kind, values[0])
    selection = context.make_helper(builder, SelectionType(kind.array), walk.selection)
    position = builder.load(walk.position)
    result.set_valid(has_more := builder.icmp_signed("<", position, selection.size))
    with builder.if_then(has_more):
        slot = lowering.item_at(context, builder, SLOTS, selection.slots, position)
        result.yield_(lowering.item_at(context, builder, kind.array, selection.array, slot))
        builder.store(builder.add(position, WORD(1)), walk.position)


def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    item = item_pointer(context, builder, signature.args[0], *values)
    option = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [item.type, option, option, option])
    prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(prefetch, [item, option(0), option(3), option(1)])  # to read, and to keep
    return context.get_dummy_value()


@compiled_as(lambda array, _: types.none(array, types.int64), _prefetch)
def prefetch(array: Any, index: int) -> None:
    """Have the CPU fetch an item from memory, and go on without waiting for it."""
