"""Structs: classes whose annotated fields lie in one block of memory.

A kernel holds a struct as a bare pointer, so it passes one in a register, counts no references
and allocates nothing. Python owns the memory, and sees the arrays as numpy arrays.
"""

import ctypes
from functools import cache
from typing import Any, ClassVar, Protocol, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from lcscore.native.lowering import ArrayType, StructType, numba_type

Item = TypeVar("Item")
CACHE_LINE = 64


class Array(Protocol[Item]):
    """A field of ints, floats or structs; `Array[Array[int]]` is a table. No negative indices."""

    def __getitem__(self, index: Any, /) -> Item: ...
    def __setitem__(self, index: Any, value: Item, /) -> None: ...
    def __len__(self) -> int: ...


class Struct:
    """Fields are int, float, bool, another struct or an `Array`; all start at zero."""

    _numba_type_: ClassVar[StructType]
    _fields: ClassVar[dict[str, tuple[int, Any]]] = {}
    _words: ClassVar[int] = 0

    def __init_subclass__(cls) -> None:
        cls._numba_type_ = StructType(cls)
        cls._fields, cls._words = {}, 0
        for name, hint in get_type_hints(cls).items():
            if get_origin(hint) is not ClassVar:
                kind = _field_type(hint)
                cls._fields[name] = cls._words, kind
                setattr(cls, name, _field(name, cls._words, hint))
                cls._words += 3 if isinstance(kind, ArrayType) else 1

    def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
        self = super().__new__(cls)
        memory = bytearray(8 * cls._words)
        self.__dict__.update(
            _ints=memoryview(memory).cast("q"),
            _floats=memoryview(memory).cast("d"),
            _address=ctypes.addressof(ctypes.c_char.from_buffer(memory)),
        )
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


def zeros(item: type, *shape: int) -> Any:
    """An array for a field, starting on a cache line."""
    dtype = dtype_of(item)
    size = dtype.itemsize * shape[0] * (shape[1] if len(shape) > 1 else 1)
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(memory.data)) % CACHE_LINE
    return np.ndarray(shape, dtype, memory.data, start)


def _field_type(hint: Any) -> Any:
    if get_origin(hint) is Array:
        return ArrayType(_field_type(get_args(hint)[0]))
    return numba_type(hint)


def _field(name: str, word: int, hint: Any) -> property:
    if hint in (int, bool, float):
        view = "_floats" if hint is float else "_ints"
        return property(
            lambda self: hint(self.__dict__[view][word]),
            lambda self, value: self.__dict__[view].__setitem__(word, value),
        )
    item, dimensions = hint, 0
    while get_origin(item) is Array:
        item, dimensions = get_args(item)[0], dimensions + 1

    def point_to(self: Any, value: Any) -> None:
        if dimensions:
            if (value.dtype, value.ndim, value.flags.c_contiguous) != (dtype, dimensions, True):
                raise TypeError(f"{name} must be a contiguous {hint}")
            self._ints[word] = value.ctypes.data
            self._ints[word + 1], self._ints[word + 2] = value.shape[0], value.shape[-1]
        else:
            self._ints[word] = value._address
        self.__dict__[name] = value  # keeps the memory alive

    dtype = dtype_of(item) if dimensions else None
    return property(lambda self: self.__dict__.get(name), point_to)
