"""Structs: classes whose annotated fields lie in one block of memory.

A kernel holds a struct as a bare pointer, so it passes one in a register, counts no references
and allocates nothing. Python owns the memory, and sees the arrays as numpy arrays.
"""

import ctypes
import inspect
import math
import struct
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Literal,
    Protocol,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

from lcscore.compiler.kernels import PLAIN_PYTHON, SCALARS, Kernel
from lcscore.compiler.lowering import ArrayType, ChoiceType, StructType
from lcscore.compiler.plain import PlainArray
from lcscore.compiler.syntax import is_users, is_users_frame, stock_class

Item = TypeVar("Item", covariant=True)
CACHE_LINE = 64
HEADER = " header"  # ends numpy's name for the three words of an inner array
LAZY_BYTES = 1 << 16  # from this size, an array's pages are touched only when a run uses them
ONE_WORD, THREE_WORDS = struct.Struct("q"), struct.Struct("3q")


class Array(Protocol[Item]):
    """A field of ints, floats or structs; `Array[Array[int]]` is a table. No negative indices."""

    def __getitem__(self, index: Any, /) -> Item: ...
    def __setitem__(self, index: Any, value: Any, /) -> None: ...
    def __len__(self) -> int: ...


if TYPE_CHECKING:  # the stubs of ctypes allow any attribute, which would hide a misspelt field
    CStruct = object
    CStructType = type
else:
    CStruct, CStructType = ctypes.Structure, type(ctypes.Structure)


class _Layout(CStructType):
    """Gives each annotated field its words. Numbers are plain ctypes fields, which are quick."""

    def __init__(cls: Any, *arguments: Any) -> None:
        super().__init__(*arguments)
        base = cls.__base__
        hints = {n: h for n, h in get_type_hints(cls).items() if _is_field(h)}
        cls._hints = {name: hints[name] for name in (*getattr(base, "_fields", ()), *hints)}
        _take_starting_values(cls)
        _lay_out(cls)
        if cls.is_compiled:
            _compile_overrides(cls)
        if not cls.is_compiled:
            cls._numba_type_ = None
        elif _adds_nothing(cls):
            cls._numba_type_ = base._numba_type_  # so a preset shares its compiled code
        else:
            cls._numba_type_ = StructType(cls)
            cls.is_variant = any(map(is_users, cls.__mro__))


def _is_field(hint: Any) -> bool:
    """Text is no field: it stays an attribute, for Python alone."""
    return get_origin(hint) is not ClassVar and hint is not str and str not in get_args(hint)


def _take_starting_values(cls: Any) -> None:
    given = {name: vars(cls)[name] for name in cls._hints if name in vars(cls)}
    inherited = [getattr(base, "starting_values", {}) for base in reversed(cls.__bases__)]
    cls.starting_values = {k: v for values in (*inherited, given) for k, v in values.items()}
    for name in given:
        delattr(cls, name)  # it would hide the field


def _lay_out(cls: Any) -> None:
    """A subclass may narrow the type of a field that points somewhere: its size stays the same."""
    inherited = getattr(cls.__base__, "_fields", {})
    cls._fields, cls._words = {}, 0
    arrays = (name for name, hint in cls._hints.items() if get_origin(hint) is Array)
    cls._inner_arrays = tuple(arrays) if cls._holds_its_arrays else ()
    c_fields: list[tuple[str, Any]] = []
    for name, hint in cls._hints.items():
        kind = _field_type(name, hint)
        if hint not in SCALARS:
            field = {ArrayType: _array_field, ChoiceType: _choice_field}.get(type(kind), _pointer)
            field = _inner_array_field if name in cls._inner_arrays else field
            setattr(cls, name, field(name, cls._words, hint))
        words = 3 if isinstance(kind, ArrayType) else 1  # its place, length and width
        if name not in inherited:
            c_fields += _c_fields(name, hint, words)
        elif kind != inherited[name][1] and inherited[name][1] in SCALARS.values():
            raise TypeError(f"{name} is taken: {cls.__base__.__name__} has a field of that name")
        cls._fields[name] = cls._words, kind
        cls._words += words
    cls._fields_ = c_fields


def _c_fields(name: str, hint: Any, words: int) -> list[tuple[str, Any]]:
    if hint is bool:
        return [(name, ctypes.c_bool), (f"{name} padding", ctypes.c_char * 7)]
    if hint in SCALARS:
        return [(name, ctypes.c_double if hint is float else ctypes.c_int64)]
    return [(f"{name} words", ctypes.c_int64 * words)]


def _compile_overrides(cls: Any) -> None:
    for name, member in list(vars(cls).items()):
        replaced = next((vars(c)[name] for c in cls.__mro__[1:] if name in vars(c)), None)
        if inspect.isfunction(member) and isinstance(replaced, Kernel):
            setattr(cls, name, replaced.overridden_by(member))


def _adds_nothing(cls: Any) -> bool:
    own = [member for name, member in vars(cls).items() if not name.startswith("_")]
    has_code = any(isinstance(m, Kernel | int | float) or inspect.isfunction(m) for m in own)
    same_fields = cls._hints == getattr(cls.__base__, "_hints", None)
    return len(cls.__bases__) == 1 and same_fields and not has_code


class Struct(CStruct, metaclass=_Layout):
    """Fields are int, float, bool, a `Literal` of words, another struct or an `Array`.

    They start at zero. A subclass's plain method that replaces a kernel is compiled as it was.
    What the pointers lead to stays alive in `__dict__`.
    """

    is_compiled: ClassVar[bool] = True  # if not, its methods run as Python
    is_variant: ClassVar[bool]  # whether a plugin has a part in its code
    starting_values: ClassVar[dict[str, Any]]  # given in the class, for its owner to assign
    # An item of an array cannot point elsewhere, or its copies would share what it points to.
    _holds_its_arrays: ClassVar[bool] = False
    _inner_arrays: ClassVar[tuple[str, ...]]  # see `with_inner_arrays`
    _numba_type_: ClassVar[StructType]
    _hints: ClassVar[dict[str, Any]]
    _fields: ClassVar[dict[str, tuple[int, Any]]]  # name -> first word, numba type
    _words: ClassVar[int]
    _address = property(ctypes.addressof)

    def allocate(self, **shapes: int | tuple[int, int]) -> None:
        """Give array fields their lengths. They hold zeros, from the start of a cache line."""
        for name, shape in shapes.items():
            setattr(self, name, shape if type(shape) is tuple else (shape,))

    @classmethod
    @cache
    def class_of(cls, name: str) -> Any:
        """The struct that a field points to, or that an array field holds."""
        return _innermost(cls._hints[name])[0]

    @classmethod
    def guard_for(cls, field: str, caller: type) -> Any:
        """A kernel `(caller, struct, value)` that refuses what a plugin may not assign, or None."""
        return None

    @classmethod
    def stock_hint(cls, field: str) -> Any:
        """The type of a field, unless a plugin has added it."""
        return stock_class(cls)._hints.get(field)

    if PLAIN_PYTHON:

        def __setattr__(self, name: str, value: Any) -> None:
            """Guards a plugin's assignments, as its compiled code does."""
            frame = sys._getframe(1)
            if is_users_frame(frame):
                caller = next(iter(frame.f_locals.values()), self)
                if guard := self.guard_for(name, type(caller)):
                    guard(caller, self, value)
            super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        """By field, so that a copy gets pointers of its own."""
        names = dict.fromkeys([*self._fields, *self.__dict__])
        return blank, (type(self),), {name: getattr(self, name) for name in names}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            if value is not None:
                setattr(self, name, value)


def blank(cls: type[Struct]) -> Any:
    return cls.__new__(cls)


def reachable(**roots: Struct) -> Iterator[tuple[str, Struct]]:
    """These structs and all that they point to, each once, with the fields that lead there."""
    waiting, seen = list(roots.items())[::-1], set()
    while waiting:
        path, part = waiting.pop()
        if id(part) not in seen:
            seen.add(id(part))
            yield path, part
            fields = vars(part).items()
            waiting += [(f"{path}.{name}", v) for name, v in fields if isinstance(v, Struct)]


def memory_of(**roots: Struct) -> list[memoryview]:
    """All that kernels can change through these structs. The first block is the first's own."""
    blocks: list[Any] = []
    for _, part in reachable(**roots):
        fields = (getattr(part, name) for name in vars(part))
        arrays = (np.asarray(field) for field in fields if isinstance(field, np.ndarray))
        blocks += part, *(array for array in arrays if array.flags.writeable)
    return [np.frombuffer(block, np.uint8).data for block in blocks]


@cache
def dtype_of(item: type) -> np.dtype[Any]:
    if not issubclass(item, Struct):
        return np.dtype(np.float64 if item is float else np.int64)
    fields: list[tuple[Any, ...]] = []
    for name, hint in item._hints.items():
        if hint in SCALARS:
            fields.append((name, dtype_of(hint)))
        elif name in item._inner_arrays and item.class_of(name) in (int, float):
            fields.append((name + HEADER, np.int64, 3))
        else:
            raise TypeError(
                f"{item.__name__}.{name} must be an int, a float, a bool or an Array of numbers"
            )
    return np.dtype(fields, metadata={"struct": item})


def with_inner_arrays(items: np.ndarray, shapes: Mapping[str, Any]) -> np.ndarray:
    """A copy of an array of structs, in which these array fields have these shapes.

    An item's arrays follow its fields. Each field tells where its array starts within the item,
    so an item is copied, moved and saved as one block.
    """
    old: Any = items.dtype
    item, tails = old.metadata["struct"], []
    for name, given in shapes.items():
        if name not in item._inner_arrays or name in old.names:
            raise TypeError(f"{name} must be an Array field of {item.__name__}, allocated once")
        kind, dimensions = _innermost(item._hints[name])
        if len(shape := np.atleast_1d(given)) != dimensions:
            raise TypeError(f"{name} has {dimensions} dimensions, and needs a length for each")
        tails.append((name, dtype_of(kind), tuple(shape)))
    fields = [(name, old[name]) for name in old.names]
    new: Any = np.dtype([*fields, *tails], metadata={"struct": item})
    memory = _allocator((len(items),), new.itemsize)()
    grown = np.ndarray(len(items), new, memory, -ctypes.addressof(memory) % CACHE_LINE)
    grown[list(old.names)] = items
    for name in shapes:
        grown[name + HEADER] = header_of(new, name)
    return grown


def header_of(dtype: Any, name: str) -> tuple[int, int, int]:
    """An inner array's first word, length and width."""
    array, offset = dtype.fields[name]
    return offset // 8, array.shape[0], array.shape[-1]


def _field_type(name: str, hint: Any) -> Any:
    if get_origin(hint) is Array:
        return ArrayType(_field_type(name, get_args(hint)[0]))
    if get_origin(hint) is Literal:
        return ChoiceType(get_args(hint))
    if hint not in SCALARS and not isinstance(hint, _Layout):
        raise TypeError(f"{name} must be an int, a float, a bool or an lcscore.Array of such")
    return SCALARS.get(hint) or hint._numba_type_


def _innermost(hint: Any) -> tuple[Any, int]:
    dimensions = 0
    while get_origin(hint) is Array:
        hint, dimensions = get_args(hint)[0], dimensions + 1
    return hint, dimensions


def _choice_field(name: str, word: int, hint: Any) -> property:
    choices = get_args(hint)
    return property(
        lambda self: choices[ONE_WORD.unpack_from(self, 8 * word)[0]],
        lambda self, value: ONE_WORD.pack_into(self, 8 * word, choices.index(value)),
    )


def _pointer(name: str, word: int, hint: Any) -> property:
    def point_to(self: Any, value: Any) -> None:
        if not isinstance(value, hint):
            raise TypeError(f"{name} must be a {hint.__name__}")
        ONE_WORD.pack_into(self, 8 * word, ctypes.addressof(value))
        self.__dict__[name] = value

    return property(lambda self: self.__dict__.get(name), point_to)


def _array_field(name: str, word: int, hint: Any) -> property:
    item, dimensions = _innermost(hint)
    dtype = dtype_of(item)

    def point_to(self: Any, value: Any) -> None:
        if type(value) is tuple:
            memory = _allocator(value, dtype.itemsize)()
            address = ctypes.addressof(memory)
            start = -address % CACHE_LINE
            # Most arrays are never seen from Python, so their numpy view waits until one is.
            shape, address, value = value, address + start, (value, dtype, memory, start)
        else:
            fits = isinstance(value, np.ndarray) and _holds(value.dtype, item)
            shape, address = (
                np.shape(value),
                fits and value.flags.c_contiguous and value.ctypes.data,
            )
        if not address or len(shape) != dimensions:
            raise TypeError(
                f"{name} must be a contiguous {dimensions}-dimensional array of {dtype}"
            )
        # An item with inner arrays is as wide as they make it.
        item_words = (value[1] if type(value) is tuple else value.dtype).itemsize // 8
        width = item_words if getattr(item, "_inner_arrays", ()) else shape[-1]
        THREE_WORDS.pack_into(self, 8 * word, address, shape[0], width)
        self.__dict__[name] = value

    def view(self: Any) -> Any:
        if type(value := self.__dict__.get(name)) is tuple:
            value = self.__dict__[name] = np.ndarray(*value)
        if PLAIN_PYTHON and type(value) is np.ndarray:
            value = self.__dict__[name] = value.view(PlainArray)
        return value

    return property(view, point_to)


def _holds(dtype: np.dtype[Any], item: type) -> bool:
    return dtype == dtype_of(item) or dtype.metadata == {"struct": item}


def _inner_array_field(name: str, word: int, hint: Any) -> property:
    item, dimensions = _innermost(hint)

    def view(self: Struct) -> PlainArray:
        start, *shape = THREE_WORDS.unpack_from(self, 8 * word)  # type: ignore[arg-type]
        block = ctypes.c_int64 * math.prod(shape[:dimensions])
        memory = memoryview(block.from_address(self._address + 8 * start))
        return PlainArray(shape[:dimensions], dtype_of(item), memory)

    return property(view)


@lru_cache(256)
def _allocator(shape: tuple[int, ...], item_bytes: int) -> Callable[[], Any]:
    size = item_bytes * math.prod(shape) + CACHE_LINE
    block = ctypes.c_char * size
    return block if size < LAZY_BYTES else lambda: block.from_buffer(np.zeros(size, np.uint8).data)
