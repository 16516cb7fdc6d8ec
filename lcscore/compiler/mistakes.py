"""Tells a plugin's author the file, line and cause of a mistake, at compile time or in a run.

Compiled code keeps no traceback. So the first function of a plugin that an error passes through
writes its file and line into one word of the process, where Python finds it.
"""

import ctypes
import dis
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils
from numba.core.errors import NumbaError, TypingError

from lcscore.compiler.syntax import is_users
from lcscore.errors import PluginError

# What numba says, innermost cause first, and what that means to someone who wrote Python.
MEANINGS = {
    r"\[cause\] (.*)": "{}",
    r"NameError: (name '.*' is not defined)": "{}",
    r"Untyped global name 'breakpoint'": "breakpoint() needs NUMBA_DISABLE_JIT=1",
    r"Untyped global name '(.*?)'": "compiled code cannot use '{}'",
    r"Unknown attribute '(.*?)' of type Module\(<module 'lcscore'": (
        "compiled code cannot use lcscore.{}: reach an inherited method with super()"
    ),
    r"Unknown attribute '(.*?)' of type Module\(<module '(.*?)'": "compiled code has no {1}.{0}",
    r"yield in a closure": "compiled code has no generators: write a for loop, or a [list]",
    r"length_of_iterator": "a [list] cannot be made from a loop over rules: write a for loop",
    r"(?s)(getiter|>>> (?!len|getitem|setitem)\w+\().*Array\[": (
        "an Array has only len and indices: loop over range(len(array))"
    ),
    r"compiler re-entrant": "a compiled method cannot call itself: write a loop",
    r"Cannot cast (.*?) to (\w+)": "{} cannot be stored as {}",
    r"Unknown attribute '(.*?)' of type (.*)": "compiled code knows no '{}' of {}",
    r"(too many positional arguments|missing a required argument.*|got an unexpected .*)": "{}",
    r"Cannot unify (.*?) and (.*?) for '([^.']*)": "'{2}' is {0} on one path and {1} on another",
    r"(?s)No implementation of function .*?>>> (.*?)\n": "compiled code cannot do {}",
    r"Use of unsupported opcode \((.*?)\)": "compiled code has no such statement ({})",
}


def refusal(cause: str) -> NumbaError:
    """For typing rules to raise. Its text is found again in whatever numba wraps it in."""
    return TypingError(f"[cause] {cause}")


def mistake_in(function: Any, error: Exception) -> PluginError:
    """`function` is a user's, and did not compile."""
    code, text = function.__code__, _plain(error)
    lines = re.findall(rf'{re.escape(code.co_filename)}(?:", line | \(|:)(\d+)', text)
    line = int(lines[0]) if lines else code.co_firstlineno
    if undefined := re.search(r"name '(\w+)' is not defined", text):  # numba names only the `def`
        uses = (step for step in dis.get_instructions(code) if step.argval == undefined[1])
        line = next((step.positions.lineno or line for step in uses if step.positions), line)
    return PluginError.at((code.co_filename, line), _cause(text))


@contextmanager
def explained(plugin_classes: Sequence[type]) -> Iterator[None]:
    """What fails in our own code, when compiled for a user's class, is put down to that class."""
    try:
        yield
    except NumbaError as error:
        if not plugin_classes:
            raise
        cls: Any = next(filter(is_users, plugin_classes[0].__mro__))
        cause = f"{cls.__name__} does not fit what it extends: {_cause(_plain(error))}"
        raise PluginError.at(cls.defined_at, cause) from None


def _plain(error: Exception) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", str(error))


def _cause(text: str) -> str:
    for pattern, meaning in MEANINGS.items():
        if found := re.search(pattern, text):
            cause = meaning.format(*found.groups())
            break
    else:
        lines = (line.strip() for line in text.splitlines())
        cause = next((x for x in lines if x and not x.startswith("Failed in")), "does not compile")
    cause = cause.partition(". Raised from")[0]
    return re.sub(r"\b(lcscore|lcs_plugin_\w+)(\.\w+)*\.|(?<=int|oat)64", "", cause)


PLACE = "lcscore_place_of_fault"
ROUNDS_PER_POLL = 1 << 14  # of a loop; to look for signals takes as long as a hundred short ones
STATUS = ir.IntType(32)

_place = ctypes.c_char_p()
binding.add_symbol(PLACE, ctypes.addressof(_place))


def note_place(context: Any, builder: Any) -> None:
    """Emit code that notes the present line, unless a function that it called has noted one."""
    module, source = builder.module, getattr(builder, "source", None)
    if source is None:  # a helper that numba has written itself
        return
    text = os.fsencode(f"{source.filename}, line {source.line}\0")
    word = module.globals.get(PLACE) or ir.GlobalVariable(module, cgutils.voidptr_t, PLACE)
    noted, here = builder.load(word), context.insert_const_bytes(module, text)
    builder.store(builder.select(cgutils.is_null(builder, noted), here, noted), word)


def with_place(error: BaseException) -> BaseException:
    """What to raise for an error that has come out of compiled code."""
    noted, _place.value = _place.value, None
    if noted is None or isinstance(error, PluginError):
        return error
    if not isinstance(error, Exception):  # Ctrl-C stays what it is
        error.add_note(f"It was in {os.fsdecode(noted)}.")
        return error
    return PluginError(f"{os.fsdecode(noted)}: {type(error).__name__}: {error}".removesuffix(": "))


def poll_signals(context: Any, builder: Any) -> None:
    """Emit code for the end of a loop's round. Python's signal handlers then run, and may raise."""
    rounds = cgutils.alloca_once(builder, STATUS, zfill=False, name="rounds")
    with builder.goto_entry_block():
        builder.store(STATUS(0), rounds)
    builder.store(count := builder.add(builder.load(rounds), STATUS(1)), rounds)
    is_due = cgutils.is_null(builder, builder.and_(count, STATUS(ROUNDS_PER_POLL - 1)))
    with cgutils.if_unlikely(builder, is_due):
        python = context.get_python_api(builder)
        kind = ir.FunctionType(STATUS, [])
        check = cgutils.get_or_insert_function(builder.module, kind, "PyErr_CheckSignals")
        lock = python.gil_ensure()
        status = builder.call(check, [])
        python.gil_release(lock)
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, status)):
            context.call_conv.return_exc(builder)
