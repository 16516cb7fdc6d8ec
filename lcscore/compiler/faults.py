"""What a plugin's compiled code owes its author: the line of a fault, and loops that can be ended.

Compiled code keeps no traceback. So the first function of a plugin that an error passes through
writes its file and line into one word of the process, where Python finds it.
"""

import ctypes
import os
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils

from lcscore.errors import PluginError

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
