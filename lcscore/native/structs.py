"""Structs: classes whose annotated fields lie in one block of memory.

A kernel holds a struct as a bare pointer, so it passes one in a register, counts no references
and allocates nothing. Python owns the memory, and sees the arrays as numpy arrays.
"""

import ctypes
import math
import struct
from collections.abc import Callable
from functools import cache, lru_cache
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Protocol,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

from lcscore.native.compiler import SCALARS
from lcscore.native.lowering import ArrayType, StructType

Item = TypeVar("Item")
CACHE_LINE = 64
LAZY_BYTES = 1 << 16  # from this size, an array's pages are touched only when a run uses them
ADDRESS, POINTER = struct.Struct("q"), struct.Struct("3q")


class Array(Protocol[Item]):
    """A field of ints, floats or structs; `Array[Array[int]]` is a table. No negative indices."""

    def __getitem__(self, index: Any, /) -> Item: ...
    def __setitem__(self, index: Any, value: Item, /) -> None: ...
    def __len__(self) -> int: ...


def zeros(*shape: int) -> Any:
    """Assigned to an array field, this allocates it, from the start of a cache line."""
    return shape


if TYPE_CHECKING:  # the stubs of ctypes allow any attribute, which would hide a misspelt field
    CStruct = object
    CStructType = type
else:
    CStruct, CStructType = ctypes.Structure, type(ctypes.Structure)


class _Layout(CStructType):
    """Gives each annotated field its words. Numbers are plain ctypes fields, which are quick."""

    def __init__(cls: Any, *arguments: Any) -> None:
        super().__init__(*arguments)
        inherited = getattr(cls, "_fields", {})
        cls._numba_type_ = StructType(cls)
        cls._fields, cls._words = {}, 0
        c_fields: list[tuple[str, Any]] = []
        for name, hint in get_type_hints(cls).items():
            if get_origin(hint) is ClassVar:
                continue
            is_array = get_origin(hint) is Array
            words = 3 if is_array else 1  # an array is its address, length and width
            if hint not in SCALARS:
                field = _array_field if is_array else _struct_field
                setattr(cls, name, field(name, cls._words, hint))
            if name not in inherited:
                c_fields += _c_fields(name, hint, words)
            cls._fields[name] = cls._words, _field_type(hint)
            cls._words += words
        cls._fields_ = c_fields


def _c_fields(name: str, hint: Any, words: int) -> list[tuple[str, Any]]:
    if hint is bool:
        return [(name, ctypes.c_bool), (f"{name} padding", ctypes.c_char * 7)]
    if hint in SCALARS:
        return [(name, ctypes.c_double if hint is float else ctypes.c_int64)]
    return [(f"{name} pointer", ctypes.c_int64 * words)]


class Struct(CStruct, metaclass=_Layout):
    """Fields are int, float, bool, another struct or an `Array`; all start at zero.

    What its pointers lead to stays alive in its `__dict__`.
    """

    _numba_type_: ClassVar[StructType]
    _fields: ClassVar[dict[str, tuple[int, Any]]]  # name -> first word, numba type
    _words: ClassVar[int]
    _address = property(ctypes.addressof)

    def __reduce__(self) -> tuple[Any, ...]:
        """By field, so that a copy gets pointers of its own."""
        return _blank, (type(self),), {name: getattr(self, name) for name in self._fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            if value is not None:
                setattr(self, name, value)


def _blank(cls: type[Struct]) -> Struct:
    return cls.__new__(cls)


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


def _struct_field(name: str, word: int, hint: Any) -> property:
    def point_to(self: Any, value: Any) -> None:
        ADDRESS.pack_into(self, 8 * word, ctypes.addressof(value))
        self.__dict__[name] = value

    return property(lambda self: self.__dict__.get(name), point_to)


def _array_field(name: str, word: int, hint: Any) -> property:
    item, dimensions = hint, 0
    while get_origin(item) is Array:
        item, dimensions = get_args(item)[0], dimensions + 1
    dtype = dtype_of(item)

    def point_to(self: Any, value: Any) -> None:
        if type(value) is tuple:
            memory = _allocator(value, dtype.itemsize)()
            address = ctypes.addressof(memory)
            start = -address % CACHE_LINE
            # Most arrays are never seen from Python, so their numpy view waits until one is.
            shape, address, value = value, address + start, (value, dtype, memory, start)
        else:
            shape = value.shape
            address = value.dtype == dtype and value.flags.c_contiguous and value.ctypes.data
        if not address or len(shape) != dimensions:
            raise TypeError(f"{name} must be a contiguous {hint}")
        POINTER.pack_into(self, 8 * word, address, shape[0], shape[-1])
        self.__dict__[name] = value

    def view(self: Any) -> Any:
        if type(value := self.__dict__.get(name)) is tuple:
            value = self.__dict__[name] = np.ndarray(*value)
        return value

    return property(view, point_to)


@lru_cache(256)
def _allocator(shape: tuple[int, ...], item_bytes: int) -> Callable[[], Any]:
    size = item_bytes * math.prod(shape) + CACHE_LINE
    block = ctypes.c_char * size
    return block if size < LAZY_BYTES else lambda: block.from_buffer(np.zeros(size, np.uint8).data)
