"""An audit hook that refuses any file that a user's code opens, unless its runs' ids cover it."""

import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any

from lcscore.compiler.syntax import is_users_frame
from lcscore.errors import PluginError
from lcscore.plugins.inputs import copies
from lcscore.plugins.inputs.data_files import how_to_declare
from lcscore.plugins.inputs.packages import is_installed, versions_in
from lcscore.plugins.source import PluginSource
from lcscore.stamp import PACKAGE

WRITING = os.O_WRONLY | os.O_TRUNC | os.O_EXCL | os.O_APPEND
IMPORTING = ("importlib._bootstrap", "_frozen_importlib", "zipimport")
READING_SOURCE = ("linecache", "lcscore.compiler", "numba")  # for tracebacks, and to compile
# Where libraries keep files of their own, beside their packages.
LIBRARY_FOLDERS = (
    *("/proc", "/sys", "/etc", "/usr/lib", "/usr/share", "/var/cache"),
    *(f"{sys.prefix}/lib", f"{sys.prefix}/share", "~/.cache", "~/.config"),
)
OUR_FOLDERS = PACKAGE.resolve(), PACKAGE.resolve().with_name("sweep")

active: ContextVar["Guard | None"] = ContextVar("guard", default=None)


class UnknownInputError(PluginError):
    """A user's code has opened a file that no run id covers."""


class Guard:
    def __init__(self, sources: Sequence[PluginSource]) -> None:
        _install_hook()
        self.refusal: PluginError | None = None  # kept, since the code may catch it
        self._inputs = {key for source in sources for key in source.data}  # their paths in a copy
        origins = [s.origin for s in sources if s.origin and copies.forced_place == "original"]
        self._originals = {file.path.resolve() for origin in origins for file in origin.data}
        self._written: set[Path] = set()

    def check(self, name: str, flags: int, frame: FrameType | None) -> None:
        callers = []  # the modules between the user's line and the opening, innermost first
        while frame and not is_users_frame(frame):
            callers.append(str(frame.f_globals.get("__name__")))
            frame = frame.f_back
        if frame is None or any(caller.startswith(READING_SOURCE) for caller in callers):
            return
        path = Path(os.path.abspath(name))
        if any(caller.startswith(IMPORTING) for caller in callers):
            cause = _unknown_module(path, callers)
        elif flags & WRITING:
            cause = self._note_writing(path, flags)
        else:
            cause = self._unknown_file(path, by_library=bool(callers))
        if cause:
            self.refusal = UnknownInputError.at((frame.f_code.co_filename, frame.f_lineno), cause)
            raise self.refusal

    def explains(self, error: BaseException, is_in_copy: bool) -> bool:
        """Whether `refusal` should replace this error. A file that a copy lacks also makes one."""
        if isinstance(error, PluginError) and error.__context__:
            error = error.__context__
        frames = traceback.walk_tb(error.__traceback__)
        places = [(f.f_code.co_filename, line) for f, line in frames if is_users_frame(f)]
        if not self.refusal and is_in_copy and places and isinstance(error, FileNotFoundError):
            cause = f"a file is missing, or is no input of the run ({error}). "
            for copy in copies.originals:
                cause = cause.replace(f"{copy}/", "")
            self.refusal = UnknownInputError.at(places[-1], cause + how_to_declare("NAME"))
        return self.refusal is not None

    def _is_input(self, key: str | None, path: Path) -> bool:
        """`resolve` is slow, and only needed where a run is forced into the original folder."""
        return key in self._inputs or (bool(self._originals) and path.resolve() in self._originals)

    def _note_writing(self, path: Path, flags: int) -> str | None:
        key, original = _in_copy(path)
        if self._is_input(key, path):
            return f"{key or path.name} is an input, as the code may read it, and must not change"
        if flags & (os.O_TRUNC | os.O_EXCL) or not os.path.exists(original or path):
            self._written.add(path)
        if original:  # a log belongs in the user's folder
            with suppress(OSError):
                if path.parent.is_dir():
                    original.parent.mkdir(parents=True, exist_ok=True)
                if original.parent.is_dir() and not flags & os.O_EXCL:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.symlink_to(original)
        return None

    def _unknown_file(self, path: Path, by_library: bool) -> str | None:
        key, original = _in_copy(path)
        if self._is_input(key, path) or path in self._written or _is_in_package(path):
            return None
        if path.match("/dev/*random"):
            return f"{path} ignores the run's seed"
        if not (os.path.isfile(path) or (original and os.path.isfile(original))):
            return None
        if key is None and path.is_relative_to(Path.cwd()):
            key = str(path.relative_to(Path.cwd()))
        folders = map(os.path.expanduser, LIBRARY_FOLDERS)
        if key is None and by_library and any(map(path.is_relative_to, folders)):
            return None
        advice = how_to_declare(key or str(path)) + ("" if key else ", and open it by that string")
        return f"it reads {key or path}, which is no input of the run. {advice}"


def _unknown_module(path: Path, callers: list[str]) -> str | None:
    importer = next((c for c in callers if not c.startswith((*IMPORTING, "importlib"))), None)
    is_users = importer in (None, "lcscore.plugins.importer", "gymnasium.envs.registration")
    if path.suffix == ".pyc":
        with suppress(ValueError):
            path = Path(source_from_cache(path))
    if is_users and path.suffix == ".py" and not _is_in_package(path):
        return (
            f"it imports {path.name} by a string or through a change to sys.path, which cannot be"
            " followed. Use an import statement, and keep it beside this module or on PYTHONPATH"
        )
    return None


def _is_in_package(path: Path) -> bool:
    """In one of ours, or in one that is installed, if only by `pip --target`."""
    return (
        is_installed(path)
        or any(map(path.resolve().is_relative_to, OUR_FOLDERS))
        or any(versions_in(f.parent, f.name.partition(".")[0]) for f in (path, *path.parents[:-1]))
    )


def _in_copy(path: Path) -> tuple[str | None, Path | None]:
    """A file's path within a copy, and the file that it stands for."""
    for copy, original in copies.originals.items():
        if path.is_relative_to(copy):
            key = path.relative_to(copy)
            return str(key), original / key if original and original.is_dir() else None
    return None, None


@cache
def _install_hook() -> None:
    """Python cannot remove a hook, so this one is added only once a user's code runs."""
    sys.addaudithook(_on_audit_event)


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("open", "sqlite3.connect") and (guard := active.get()):
        name, flags = arguments[0], arguments[2] if event == "open" else os.O_RDONLY
        if isinstance(name, str | bytes | os.PathLike):
            name = os.fsdecode(name)
            if event != "open" and name.startswith("file:"):
                name = name.removeprefix("file:").partition("?")[0]
            guard.check(name, flags, sys._getframe(1))
