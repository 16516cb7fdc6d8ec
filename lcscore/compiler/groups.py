"""Eight structs at a time: `group(rules, slots, i, size).error` is eight errors in lanes.

Reading a field from eight places is slow. A loop that goes over the same structs several times
therefore copies them into columns, works there, and puts them back. In plain Python there is no
copy, so code must be right either way.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, imputils, types
from numba.core.typing import templates
from numba.extending import register_model

from lcscore.compiler.lanes import (
    FLOATS,
    LANES,
    WORDS,
    Number,
    VectorModel,
    VectorType,
    floats,
    shuffled,
    splat,
)
from lcscore.compiler.lowering import WORD, compiled_as, item_pointer, items_of, tagged

COPIED_FIELDS = LANES  # a struct's first, which fill a cache line. Any others stay in place
PAIR = ir.VectorType(FLOATS.element, 2)
COUNT, COLUMNS = LANES, LANES + 1  # a group's members after its pointers


class GroupType(VectorType):
    """Eight pointers, how many of them count, and where the columns are if there are any."""

    def __init__(self, struct: Any, in_columns: bool) -> None:
        self.struct, self.in_columns = struct, in_columns
        members = [*[WORD.as_pointer()] * LANES, WORD, *[FLOATS.as_pointer()] * in_columns]
        name = f"Group[{struct}{', in columns' if in_columns else ''}]"
        super().__init__(name, ir.LiteralStructType(members))

    def has_column(self, word: int) -> bool:
        return self.in_columns and word < COPIED_FIELDS


register_model(GroupType)(VectorModel)


class Group:
    """A group in plain Python."""

    def __init__(self, structs: list[Any], count: int) -> None:
        self.__dict__.update(structs=structs, count=count)

    def __getattr__(self, name: str) -> Any:
        return np.array([getattr(struct, name) for struct in self.structs])

    def __setattr__(self, name: str, values: Any) -> None:
        for struct, value in zip(self.structs, np.broadcast_to(values, LANES), strict=True):
            setattr(struct, name, value)


@templates.infer_getattr
class _Fields(templates.AttributeTemplate):
    key = GroupType

    def generic_resolve(self, kind: GroupType, name: str) -> Any:
        return floats if kind.struct.cls._hints.get(name) is float else None


def _places(builder: Any, structs: Any, word: int, item: Any) -> list[Any]:
    pointers = (builder.gep(s, [WORD(word)]) for s in cgutils.unpack_tuple(builder, structs, LANES))
    return [builder.bitcast(pointer, item.as_pointer()) for pointer in pointers]


def _load_column(builder: Any, structs: Any, word: int) -> Any:
    column = builder.gep(builder.extract_value(structs, COLUMNS), [WORD(word)])
    return tagged(builder, builder.load(column, align=8), f"column {word}")


def _store_column(builder: Any, structs: Any, word: int, values: Any) -> None:
    column = builder.gep(builder.extract_value(structs, COLUMNS), [WORD(word)])
    tagged(builder, builder.store(values, column, align=8), f"column {word}")


@imputils.lower_getattr_generic(GroupType)
def _read(context: Any, builder: Any, kind: GroupType, structs: Any, name: str) -> Any:
    word, values = kind.struct.cls._fields[name][0], FLOATS(None)
    if kind.has_column(word):
        return _load_column(builder, structs, word)
    for lane, place in enumerate(_places(builder, structs, word, FLOATS.element)):
        value = tagged(builder, builder.load(place), name)
        values = builder.insert_element(values, value, WORD(lane))
    return values


@imputils.lower_setattr_generic(GroupType)
def _write(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (kind, given), (structs, values) = signature.args, arguments
    word, values = kind.struct.cls._fields[name][0], context.cast(builder, values, given, floats)
    if kind.has_column(word):
        return _store_column(builder, structs, word, values)
    for lane, place in enumerate(_places(builder, structs, word, FLOATS.element)):
        tagged(builder, builder.store(builder.extract_element(values, WORD(lane)), place), name)


def _type_group(structs: Any, slots: Any, start: Any, size: Any, *columns: Any) -> Any:
    kind = GroupType(structs.item, bool(columns))
    return kind(structs, slots, types.int64, types.int64, *columns)


def _group(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (structs, slots, start, size, *columns), kinds, members = values, signature.args, []
    for lane in range(LANES):
        at = item_pointer(context, builder, kinds[1], slots, builder.add(start, WORD(lane)))
        slot = tagged(builder, builder.load(at), items_of(types.int64))
        members.append(item_pointer(context, builder, kinds[0], structs, slot))
    members.append(builder.sub(size, start))
    if columns:
        row = item_pointer(context, builder, kinds[4], columns[0], start)
        members.append(builder.bitcast(row, FLOATS.as_pointer()))
    return cgutils.make_anonymous_struct(builder, members)


@compiled_as(_type_group, _group)
def group(structs: Any, slots: Any, start: int, size: int, columns: Any = None) -> Any:
    """The structs at `slots[start]` and the next seven. Those from `size` on are spare.

    `columns` is a table with a row of `COPIED_FIELDS` floats for each of `slots`. With it, the
    group's fields are those that `take_out` has copied there.
    """
    return Group([structs[slots[start + lane]] for lane in range(LANES)], size - start)


def _joined(builder: Any, vectors: list[Any]) -> Any:
    if len(vectors) == 1:
        return vectors[0]
    half = len(vectors) // 2
    first, second = _joined(builder, vectors[:half]), _joined(builder, vectors[half:])
    return shuffled(builder, first, second, list(range(2 * first.type.count)))


def _take_out(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Two fields at a time, which a CPU loads straight into their place in a vector."""
    for word in range(0, COPIED_FIELDS * signature.args[0].in_columns, 2):
        pairs = [builder.load(pair, align=8) for pair in _places(builder, values[0], word, PAIR)]
        even, odd = _joined(builder, pairs[::2]), _joined(builder, pairs[1::2])
        for field in range(2):
            lanes = [LANES * (lane & 1) + (lane & -2) + field for lane in range(LANES)]
            _store_column(builder, values[0], word + field, shuffled(builder, even, odd, lanes))
    return context.get_dummy_value()


@compiled_as(lambda structs: types.none(structs), _take_out)
def take_out(structs: Any) -> None:
    """Copy a group's structs into its columns, if it has any."""


def _put_back(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    for word in range(0, COPIED_FIELDS * signature.args[0].in_columns, 2):
        first, second = (_load_column(builder, values[0], word + field) for field in range(2))
        for lane, pair in enumerate(_places(builder, values[0], word, PAIR)):
            builder.store(shuffled(builder, first, second, [lane, LANES + lane]), pair, align=8)
    return context.get_dummy_value()


@compiled_as(lambda structs: types.none(structs), _put_back)
def put_back(structs: Any) -> None:
    """Copy a group's columns, if it has any, into its structs."""


@compiled_as(lambda structs: types.int64(structs), lambda c, b, s, v: b.extract_value(v[0], COUNT))
def count_of(structs: Any) -> int:
    """From the group's first struct to the end of the list."""
    return int(structs.count)


def _unless_spare(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    count = splat(builder, builder.extract_value(values[0], COUNT), WORDS)
    return builder.select(builder.icmp_signed("<", WORDS(list(range(LANES))), count), *values[1:])


@compiled_as(lambda structs, *_: floats(structs, floats, floats), _unless_spare)
def unless_spare(structs: Any, value: Number, otherwise: float) -> Number:
    return np.where(np.arange(LANES) < structs.count, value, otherwise)
