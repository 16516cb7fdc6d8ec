"""Kernels: functions that numba compiles on first use and caches on disk."""

import gc
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from types import MethodType
from typing import Any, TypeVar, cast

import numba
from numba.core import codegen, types

from lcscore.compiler.cache import CacheFile, constants_of
from lcscore.compiler.mistakes import explained, with_place
from lcscore.compiler.pipeline import pipeline_for
from lcscore.compiler.syntax import PLUGIN_PREFIX, is_users, with_super_resolved

Function = TypeVar("Function", bound=Callable[..., Any])

PLAIN_PYTHON = bool(numba.config.DISABLE_JIT)  # set by NUMBA_DISABLE_JIT=1
# No fastmath: results must not depend on the CPU. Kernels guard their own divisions.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
SCALARS = {bool: types.boolean, int: types.int64, float: types.float64}

# Whether what is being compiled checks its indices. All that serves a plugin's class does.
checks_bounds = ContextVar("checks_bounds", default=bool(numba.config.BOUNDSCHECK))


class Kernel:
    """A function or method that other kernels, and Python, can call."""

    def __init__(self, function: Callable[..., Any], inline: bool = True) -> None:
        self.function = function
        self.inline = inline
        self.checks_division = is_users(function)  # by zero, as Python does
        self.__doc__ = function.__doc__
        self._parts: dict[bool, Any] = {}
        self._wholes: dict[tuple[Any, ...], Any] = {}
        self._entries: dict[tuple[type, ...], Callable[..., Any]] = {}

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            return self
        return MethodType(self.function if PLAIN_PYTHON else self, instance)

    def __call__(self, *arguments: Any) -> Any:
        classes = tuple(map(type, arguments))
        if classes not in self._entries:
            self.load(*classes)
        try:
            return self._entries[classes](*arguments)
        except BaseException as error:
            if (placed := with_place(error)) is error:
                raise
            raise placed from error

    @property
    def _numba_type_(self) -> Any:
        """What other kernels call."""
        checked = checks_bounds.get()
        if checked not in self._parts:
            self._parts[checked] = self._dispatcher(is_entry=False)
        return types.Dispatcher(self._parts[checked])

    def chosen_for(self, argument_types: tuple[Any, ...]) -> "Kernel":
        """The kernel that serves a method call with these numba types."""
        return self

    def overridden_by(self, function: Callable[..., Any]) -> "Kernel":
        """A subclass's plain `def` is compiled as the method that it replaces is."""
        return Kernel(function, self.inline)

    def bound(self, *arguments: Any, then: tuple[type, ...]) -> Callable[..., Any]:
        """With its first arguments given, and the classes of the rest. It is the quickest call."""
        classes = (*map(type, arguments), *then)
        if any(getattr(each, "is_variant", False) for each in classes):  # its errors need a place
            return partial(self, *arguments)
        self.load(*classes)
        return partial(self._entries[classes], *arguments)

    def address(self, *classes: type) -> int:
        """Of the machine code for these arguments, which other kernels can `call`."""
        compiled = self._whole(classes)
        return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))

    def is_cached(self, *classes: type) -> bool:
        signature = _signature(classes)
        return signature in self._wholes or self._cache_file(signature).read() is not None

    def load(self, *classes: type) -> None:
        """Make the kernel callable from Python with arguments of these classes.

        Given what compiled code cannot hold, such as a Gymnasium environment, the same source
        runs as Python, and the kernels that it calls stay compiled.
        """
        is_python = PLAIN_PYTHON or None in _signature(classes)
        self._entries[classes] = self.function if is_python else self._whole(classes).entry_point

    def _whole(self, classes: tuple[type, ...]) -> Any:
        signature = _signature(classes)
        if signature not in self._wholes:
            plugin_classes = [c for c in classes if getattr(c, "is_variant", False)]
            with (
                _checking_bounds(bool(plugin_classes)),
                explained(plugin_classes),
                _no_collection(),
            ):
                dispatcher = self._dispatcher(is_entry=True)
                dispatcher._cache = self._cache_file(signature)
                dispatcher.compile(signature)
            self._wholes[signature] = dispatcher  # it owns the code
        return self._wholes[signature].overloads[signature]

    def _cache_file(self, signature: tuple[Any, ...]) -> CacheFile:
        name = f"{self.function.__module__}.{self.function.__qualname__}{signature}"
        packages = dict.fromkeys(re.findall(rf"{PLUGIN_PREFIX}\w+", name))
        return CacheFile(name + "".join(map(constants_of, packages)))

    def _dispatcher(self, is_entry: bool) -> Any:
        options = OPTIONS | {"boundscheck": checks_bounds.get()}
        if is_entry:
            options["nogil"] = True
        else:
            options |= {"forceinline": self.inline, "no_cpython_wrapper": True}
        if self.checks_division:
            options["error_model"] = "python"
        compiler = numba.njit(**options, pipeline_class=pipeline_for(is_entry))
        return compiler(with_super_resolved(self.function))


def cpu_has(feature: str) -> bool:
    """Whether kernels are compiled for a CPU with this feature, as LLVM names it."""
    chosen = numba.config.CPU_FEATURES
    features = codegen.get_host_cpu_features() if chosen is None else chosen
    return not PLAIN_PYTHON and f"+{feature}" in features.split(",")


def kernel(function: Function) -> Function:
    return cast(Function, Kernel(function, inline=False))


def inline(function: Function) -> Function:
    """A kernel that is always compiled into its callers."""
    return cast(Function, Kernel(function))


def long_loop(function: Function) -> Function:
    """An `inline` kernel whose loop may run long enough to gain from vector instructions."""
    vars(function)["is_long"] = True
    return inline(function)


def compile_on_demand(function: Callable[..., Any]) -> None:
    """Let a plugin's kernels call one of its plain functions."""
    if not PLAIN_PYTHON:
        with _checking_bounds(True):
            owner = Kernel(function)  # a numba type refers to its code only weakly
            vars(function).update(_kernel=owner, _numba_type_=owner._numba_type_)


def _signature(classes: tuple[type, ...]) -> tuple[Any, ...]:
    return tuple(SCALARS.get(c) or getattr(c, "_numba_type_", None) for c in classes)


@contextmanager
def _no_collection() -> Iterator[None]:
    """numba keeps nearly all that it makes, so looking for garbage meanwhile only takes time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def _checking_bounds(wanted: bool) -> Iterator[None]:
    token = checks_bounds.set(wanted or bool(numba.config.BOUNDSCHECK))
    try:
        yield
    finally:
        checks_bounds.reset(token)
