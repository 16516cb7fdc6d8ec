"""Compiled code on disk. The cache is disposable: what cannot be read or written is compiled."""

import hashlib
import os
import pickle
import secrets
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, codegen, compiler, serialize

from lcscore.compiler.syntax import is_users
from lcscore.stamp import code_digest

CHECKSUM_BYTES = 32


@cache
def cache_folder() -> Path:
    """Keyed by all of lcscore's code, because numba does not notice a changed callee."""
    cpu = numba.config.CPU_NAME, numba.config.CPU_FEATURES, codegen.get_host_cpu_features()
    build = sys.version, numba.__version__, numba.config.BOUNDSCHECK, cpu, code_digest()
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    root = Path(os.environ.get("LCS_SWEEP_CACHE") or Path(user_cache, "lcs-sweep"))
    return root / hashlib.sha256(repr(build).encode()).hexdigest()[:16]


@cache
def constants_of(package: str) -> str:
    """A plugin's constants are compiled in, and its text does not tell those read from a file."""
    modules = [m for name, m in sorted(sys.modules.items()) if name.partition(".")[0] == package]
    values = [value for module in modules for value in vars(module).values()]
    classes = [value for value in values if isinstance(value, type) and is_users(value)]
    values += [value for cls in classes for value in vars(cls).values()]
    return hashlib.sha256(repr(list(map(_content, values))).encode()).hexdigest()


def _content(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(_content, value))
    if isinstance(value, str) and os.path.isabs(value):  # such as __file__, which moves
        return None
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    return value if isinstance(value, int | float | str | np.number) else None


class CacheFile(caching.NullCache):
    """One signature of one function. A checksum keeps damaged machine code from being run."""

    def __init__(self, name: str) -> None:
        self.path = cache_folder() / hashlib.sha256(name.encode()).hexdigest()[:24]

    def read(self) -> bytes | None:
        try:
            content = self.path.read_bytes()
        except OSError:
            return None
        checksum, code = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
        return code if hashlib.sha256(code).digest() == checksum else None

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (code := self.read()) is None:
            return None
        context.refresh()
        return compiler.CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses hold in this process alone
            return
        code = serialize.dumps(compiled._reduce())
        unfinished = self.path.with_suffix(f".{secrets.token_hex(4)}")
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            try:
                unfinished.write_bytes(hashlib.sha256(code).digest() + code)
                unfinished.replace(self.path)
            finally:
                unfinished.unlink(missing_ok=True)
