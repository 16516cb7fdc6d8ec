"""Kernels: functions that numba compiles on first use and caches on disk."""

from collections.abc import Callable
from functools import cache, cached_property
from types import MethodType
from typing import Any, TypeVar, cast

import numba
from numba.core import ccallback, types

from lcscore.native.cache import disk_cache
from lcscore.native.linking import Part, Whole, pipeline_for

Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: results must not depend on the CPU. Kernels guard their own divisions.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
SCALARS = {bool: types.boolean, int: types.int64, float: types.float64}


class Kernel:
    """A function or method that other kernels, and Python, can call."""

    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        self.function = function
        self.inline = inline
        self.entries: dict[tuple[type, ...], Callable[..., Any]] = {}
        self.dispatchers: list[Any] = []
        self.__doc__ = function.__doc__

    @cached_property
    def dispatcher(self) -> Any:
        options = OPTIONS | {"forceinline": self.inline, "no_cpython_wrapper": True}
        return numba.njit(**options, pipeline_class=pipeline_for(Part))(self.function)

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self.dispatcher)

    def __get__(self, instance: object, owner: type) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, *arguments: Any) -> Any:
        classes = tuple(map(type, arguments))
        if classes not in self.entries:
            self.load(*classes)
        return self.entries[classes](*arguments)

    def load(self, *classes: type) -> None:
        """Make the kernel callable from Python with arguments of these classes.

        Given an object that compiled code cannot hold, such as a Gymnasium environment,
        the same source runs as Python, and the kernels that it calls stay compiled.
        """
        signature = tuple(SCALARS.get(c) or getattr(c, "_numba_type_", None) for c in classes)
        if None in signature:
            self.entries[classes] = self.function
            return
        options = OPTIONS | {"forceinline": False, "nogil": True}
        dispatcher = numba.njit(**options, pipeline_class=pipeline_for(Whole))(self.function)
        name = "-".join([self.function.__qualname__, *(c.__name__ for c in classes)])
        dispatcher._cache = disk_cache(self.function, name)
        self.dispatchers.append(dispatcher)  # it owns the code
        self.entries[classes] = dispatcher.compile(signature)


def kernel(function: Function) -> Function:
    return cast(Function, Kernel(function, inline=False))


def inline(function: Function) -> Function:
    """A kernel that is always compiled into its callers."""
    return cast(Function, Kernel(function, inline=True))


@cache
def c_function(function: Callable[[Any], None], struct: Any) -> Any:
    """Compile a function of one struct, so that kernels can `call` its `address`."""
    signature = (struct._numba_type_,), types.void
    compiled = ccallback.CFunc(function, signature, {}, {"error_model": "numpy"})
    compiled._cache = disk_cache(function, f"{function.__module__}.{function.__name__}")
    compiled.compile()
    return compiled
