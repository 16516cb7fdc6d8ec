"""Runs a plugin's text as a package of its own, so that two versions never meet."""

import builtins
import importlib
import inspect
import linecache
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from lcscore.errors import InputError, PluginError
from lcscore.native import portable
from lcscore.native.compiler import compile_on_demand
from lcscore.native.syntax import PLUGIN_PREFIX, POWER, portable_tree
from lcscore.plugins.source import MAIN, PluginSource

_files: set[str] = set()  # of the plugins that have run, as tracebacks show them


def import_plugin(source: PluginSource) -> ModuleType:
    if any(_is_users(frame) for frame, _ in traceback.walk_stack(None)):
        raise InputError('a plugin that starts a sweep must do so under if __name__ == "__main__"')
    importer = _Importer(source)
    if importer.package not in sys.modules:
        sys.meta_path.insert(0, importer)
    with blamed_on_plugins():
        return importlib.import_module(f"{importer.package}.{MAIN.removesuffix('.py')}")


@contextmanager
def blamed_on_plugins() -> Iterator[None]:
    """An error that passed through a user's code is told by its last line there."""
    try:
        yield
    except PluginError:
        raise
    except (Exception, SystemExit) as error:
        frames = [
            (frame.f_code.co_filename, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename in _files  # a compiled frame tells only its file
        ]
        if isinstance(error, SyntaxError):
            frames.append((str(error.filename), error.lineno or 1))
        if not frames:
            raise
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise PluginError.at(frames[-1], cause.removesuffix(": ")) from None


def _is_users(frame: Any) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(PLUGIN_PREFIX)


class _Importer:
    """The finder and loader of one plugin's modules."""

    def __init__(self, source: PluginSource) -> None:
        self.source, self.package = source, PLUGIN_PREFIX + source.text_mark
        self.local_names = {name.partition("/")[0].removesuffix(".py") for name in source.files}

    def find_spec(self, module_name: str, *_: Any) -> ModuleSpec | None:
        package, _dot, inner = module_name.partition(".")
        if package != self.package:
            return None
        folder = inner.replace(".", "/") + "/"
        is_package = not inner or any(name.startswith(folder) for name in self.source.files)
        if is_package or self._file_of(module_name):
            return ModuleSpec(module_name, self, is_package=is_package)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def get_source(self, module_name: str) -> str:
        return self.source.files.get(self._file_of(module_name), "")

    def exec_module(self, module: ModuleType) -> None:
        if not (name := self._file_of(module.__name__)):
            return
        file, text = self.source.shown_as(name), self.source.files[name]
        linecache.cache[file] = len(text), None, text.splitlines(True), file  # for tracebacks
        _files.add(file)
        names = vars(module)
        names |= {
            "__builtins__": vars(builtins) | {"__import__": self._import},
            POWER: portable.power,
        }
        exec(compile(portable_tree(text, file), file, "exec", dont_inherit=True), names)
        for member in names.values():
            if inspect.isfunction(member) and member.__module__ == module.__name__:
                compile_on_demand(member)

    def _file_of(self, module_name: str) -> str:
        path = module_name.partition(".")[2].replace(".", "/")
        return next(
            (n for n in (f"{path}/__init__.py", f"{path}.py") if n in self.source.files), ""
        )

    def _import(
        self, name: str, scope: Any = None, local: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        first = name.partition(".")[0]
        if level == 0 and first in self.local_names:
            module = builtins.__import__(
                f"{self.package}.{name}", fromlist=fromlist or ["__name__"]
            )
            return module if fromlist else sys.modules[f"{self.package}.{first}"]
        if level == 0 and name == "math":
            return portable.MATH
        return builtins.__import__(name, scope, local, fromlist, level)
