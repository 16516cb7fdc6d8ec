"""Where compiled code is kept on disk."""

import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, codegen


@cache
def cache_folder() -> Path:
    """Keyed by all the sources, because numba does not notice a changed callee."""
    build = sys.version, numba.__version__, numba.config.BOUNDSCHECK, numba.config.CPU_NAME
    digest = hashlib.sha256(
        repr((build, numba.config.CPU_FEATURES, codegen.get_host_cpu_features())).encode()
    )
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    root = Path(os.environ.get("LCS_SWEEP_CACHE") or user_cache / "lcs-sweep")
    return root / digest.hexdigest()[:16]


def disk_cache(function: Callable[..., Any], name: str) -> Any:
    """A numba cache for one signature of a function, wherever the function's source lies.

    Signatures get a `name` each, since processes that add different ones to the same index at
    the same moment can swap their files.
    """

    class Locator(caching.UserProvidedCacheLocator):
        @classmethod
        def from_function(cls, function: Any, file: str) -> Any:
            return cls(function, file)

        def get_cache_path(self) -> str:
            return str(cache_folder() / name)

    class Implementation(caching.CompileResultCacheImpl):
        _locator_classes = (Locator,)

    class Cache(caching.FunctionCache):
        _impl_class = Implementation

    return Cache(function)
