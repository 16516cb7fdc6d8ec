"""Structs: classes whose annotated fields lie in one block of memory.

A kernel holds a struct as a bare pointer, so it passes one in a register, counts no references
and allocates nothing. Python owns the memory, and sees the arrays as numpy arrays.
"""

import ctypes
import math
import struct
from functools import cache
from typing import Any, ClassVar, Protocol, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from lcscore.native.compiler import SCALARS
from lcscore.native.lowering import ArrayType, StructType

Item = TypeVar("Item")
CACHE_LINE = 64
POINTER = struct.Struct("3q")


class Array(Protocol[Item]):
    """A field of ints, floats or structs; `Array[Array[int]]` is a table. No negative indices."""

    def __getitem__(self, index: Any, /) -> Item: ...
    def __setitem__(self, index: Any, value: Item, /) -> None: ...
    def __len__(self) -> int: ...


class Zeros:
    def __init__(self, *shape: int) -> None:
        self.shape = shape


# Assigned to an array field, `zeros(...)` allocates it, from the start of a cache line.
zeros: Any = Zeros


class Struct:
    """Fields are int, float, bool, another struct or an `Array`; all start at zero."""

    _numba_type_: ClassVar[StructType]
    _fields: ClassVar[dict[str, tuple[int, Any]]] = {}  # name -> first word, numba type
    _words: ClassVar[int] = 0
    _memory_type: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        cls._numba_type_ = StructType(cls)
        cls._fields, cls._words = {}, 0
        for name, hint in get_type_hints(cls).items():
            if get_origin(hint) is ClassVar:
                continue
            cls._fields[name] = cls._words, _field_type(hint)
            is_array = get_origin(hint) is Array
            field = (
                _array_field if is_array else _number_field if hint in SCALARS else _struct_field
            )
            setattr(cls, name, field(name, cls._words, hint))
            cls._words += 3 if is_array else 1  # an array is its address, length and width
        cls._memory_type = ctypes.c_int64 * cls._words

    def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
        self: Any = object.__new__(cls)
        self._memory = cls._memory_type()
        self._address = ctypes.addressof(self._memory)
        self._owned = {}  # what the pointers lead to, which must stay alive
        return self

    def __getstate__(self) -> dict[str, Any]:
        """By field, so that a copy gets pointers of its own."""
        return {name: getattr(self, name) for name in self._fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            if value is not None:
                setattr(self, name, value)


@cache
def dtype_of(item: type) -> np.dtype[Any]:
    if issubclass(item, Struct):
        hints = get_type_hints(item)
        return np.dtype([(name, dtype_of(hints[name])) for name in item._fields])
    return np.dtype(np.float64 if item is float else np.int64)


def _field_type(hint: Any) -> Any:
    if get_origin(hint) is Array:
        return ArrayType(_field_type(get_args(hint)[0]))
    return SCALARS.get(hint) or hint._numba_type_


def _number_field(name: str, word: int, hint: Any) -> property:
    code = struct.Struct("d" if hint is float else "q")
    return property(
        lambda self: hint(code.unpack_from(self._memory, 8 * word)[0]),
        lambda self, value: code.pack_into(self._memory, 8 * word, value),
    )


def _struct_field(name: str, word: int, hint: Any) -> property:
    def point_to(self: Any, value: Any) -> None:
        self._memory[word], self._owned[name] = value._address, value

    return property(lambda self: self._owned.get(name), point_to)


def _array_field(name: str, word: int, hint: Any) -> property:
    item, dimensions = hint, 0
    while get_origin(item) is Array:
        item, dimensions = get_args(item)[0], dimensions + 1
    dtype = dtype_of(item)

    def point_to(self: Any, value: Any) -> None:
        shape = value.shape
        if type(value) is Zeros:
            memory = np.zeros(dtype.itemsize * math.prod(shape) + CACHE_LINE, np.uint8).data
            address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
            start = -address % CACHE_LINE
            # Most arrays are never seen from Python, so their numpy view waits until one is.
            address, value = address + start, (shape, dtype, memory, start)
        elif value.dtype == dtype and value.flags.c_contiguous:
            address = value.ctypes.data
        else:
            address = 0
        if not address or len(shape) != dimensions:
            raise TypeError(f"{name} must be a contiguous {hint}")
        POINTER.pack_into(self._memory, 8 * word, address, shape[0], shape[-1])
        self._owned[name] = value

    def view(self: Any) -> Any:
        if type(self._owned.get(name)) is tuple:
            self._owned[name] = np.ndarray(*self._owned[name])
        return self._owned.get(name)

    return property(view, point_to)
