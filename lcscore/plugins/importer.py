"""Imports a `PluginSource` from its text, into a package of its own for each version."""

import ast
import builtins
import importlib
import inspect
import linecache
import random
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from lcscore.compiler import portable
from lcscore.compiler.kernels import compile_on_demand
from lcscore.compiler.syntax import POWER, is_users_frame, portable_tree
from lcscore.errors import InputError, PluginError
from lcscore.plugins.inputs.copies import module_path, relocated
from lcscore.plugins.inputs.isolation import Isolation, add_plain_names
from lcscore.plugins.inputs.packages import require
from lcscore.plugins.inputs.unseeded import NEW_SEED, seed_generators
from lcscore.plugins.source import ENTRY_POINT, MAIN, PluginSource

_files: set[str] = set()  # of the plugins that have run, as tracebacks show them


def import_plugin(source: PluginSource, module: str = MAIN.removesuffix(".py")) -> ModuleType:
    if any(is_users_frame(frame) for frame, _ in traceback.walk_stack(None)):
        raise InputError('a plugin that starts a sweep must do so under if __name__ == "__main__"')
    require(source.packages, source.file or module)
    package = source.package
    if package not in sys.modules:
        sys.meta_path.insert(0, _Importer(source))
    try:
        with blamed_on_plugins(), Isolation([source]).entered():
            return importlib.import_module(f"{package}.{module}")
    except InputError:  # forget its modules, or one that caught a refusal would pass next time
        for name in [name for name in sys.modules if name.startswith(package)]:
            del sys.modules[name]
        raise


def translated(source: PluginSource, text: str) -> str:
    """Redirect a string that names one of the source's entry points or data files."""
    found = MAIN not in source.files and ENTRY_POINT.fullmatch(text)
    if found and found[1].partition(".")[0] in source.top_modules:
        return f"{source.package}.{text}"
    return relocated(source, text)


@contextmanager
def blamed_on_plugins() -> Iterator[None]:
    """Turn an error that passed through a user's code into one that names its last line there."""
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


class _Importer(Loader):
    """The finder and loader of one source's modules."""

    def __init__(self, source: PluginSource) -> None:
        self.source, self.package = source, source.package
        self.is_compiled = MAIN in source.files  # an environment stays plain Python

    def find_spec(self, module_name: str, *_: Any) -> ModuleSpec | None:
        package, _dot, inner = module_name.partition(".")
        if package != self.package:
            return None
        folder = inner.replace(".", "/") + "/"
        is_package = not inner or any(name.startswith(folder) for name in self.source.files)
        if is_package or self._file_of(module_name):
            return ModuleSpec(module_name, self, is_package=is_package)
        return None

    def get_source(self, module_name: str) -> str:
        return self.source.files.get(self._file_of(module_name), "")

    def get_resource_reader(self, module_name: str) -> SimpleNamespace:
        """For `importlib.resources`."""
        folder = module_path(self.source, self._file_of(module_name)).parent
        return SimpleNamespace(files=lambda: folder)

    def get_data(self, path: str) -> bytes:
        """For `pkgutil`."""
        return Path(path).read_bytes()

    def exec_module(self, module: ModuleType) -> None:
        add_plain_names([module.__name__])
        if not (name := self._file_of(module.__name__)):
            return
        file, text = self.source.shown_as(name), self.source.files[name]
        linecache.cache[file] = len(text), None, text.splitlines(True), file  # for tracebacks
        _files.add(file)
        names = vars(module)
        names |= {
            "__builtins__": vars(builtins) | {"__import__": self._import},
            "__file__": str(module_path(self.source, name)),
            POWER: portable.power,
            NEW_SEED: lambda: random.getrandbits(32),
        }
        if self.is_compiled:
            tree = portable_tree(text, file)
        else:
            tree = seed_generators(ast.parse(text, file))
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                node.value = translated(self.source, node.value)
        exec(compile(tree, file, "exec", dont_inherit=True), names)
        for member in names.values() if self.is_compiled else ():
            if inspect.isfunction(member) and member.__module__ == module.__name__:
                compile_on_demand(member)

    def _file_of(self, module_name: str) -> str:
        path = module_name.partition(".")[2].replace(".", "/")
        files = (f"{path}/__init__.py", f"{path}.py")
        return next((file for file in files if file in self.source.files), "")

    def _import(
        self, name: str, scope: Any = None, local: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        """The modules' `__import__`, which finds the user's other modules in the same package."""
        first = name.partition(".")[0]
        if level == 0 and first in self.source.top_modules:
            full_name = f"{self.package}.{name}"
            module = builtins.__import__(full_name, fromlist=fromlist or ["__name__"])
            return module if fromlist else sys.modules[f"{self.package}.{first}"]
        if level == 0 and name == "math" and self.is_compiled:
            return portable.MATH
        return builtins.__import__(name, scope, local, fromlist, level)
