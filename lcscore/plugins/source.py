"""Reads a plugin or an environment, without running it, with all that decides what it does.

That is the text of its local modules, the files that it reads, and its packages' versions.
"""

import ast
import hashlib
import importlib.util
import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from lcscore.compiler.syntax import PLUGIN_PREFIX
from lcscore.errors import InputError, PluginError
from lcscore.plugins.inputs.data_files import DataFile, DataFinder, Module, contents
from lcscore.plugins.inputs.flow import Flow, walk
from lcscore.plugins.inputs.packages import OURS, folder_of, is_installed, versions_in, versions_of
from lcscore.stamp import MARK_DIGITS, digest_of_code, digest_of_text
from lcscore.textfiles import existing_file

MAIN = "__plugin__.py"  # whatever the file is called, so that renaming it changes no run id
ENTRY_POINT = re.compile(r"([A-Za-z_][\w.]*):[\w./-]*")  # Gymnasium's `module:Name`


@dataclass(frozen=True)
class Origin:
    """Where a source was read. It is no part of an id, and a results folder does not learn it."""

    working_folder: Path
    modules: dict[str, Path]
    data: list[DataFile]


@dataclass(frozen=True)
class PluginSource:
    file: str  # as it was typed; empty for an environment
    files: dict[str, str]  # by their paths, as `import` would find them
    data: dict[str, bytes] = field(default_factory=dict)  # by their paths in a copy of the folder
    packages: dict[str, str] = field(default_factory=dict)  # the version of each
    origin: Origin | None = None  # None if it comes from a results folder

    @classmethod
    def read(cls, path: str | os.PathLike[str], typed: str | None = None) -> "PluginSource":
        file = typed or os.fspath(path)
        if Path(path).suffix != ".py":
            raise InputError(f"plugins={file}: a plugin is a Python file, such as my_ideas.py")
        reader, main = _Reader(file), existing_file(os.fspath(path)).absolute()
        reader.folders.insert(0, main.parent)
        reader.add(MAIN, main)
        return reader.source({})

    @classmethod
    def of_module(cls, name: str, options: Mapping[str, list[str]]) -> "PluginSource":
        """Read an environment. `options` has the strings that it is given under each name."""
        reader, parts = _Reader(""), tuple(name.split("."))
        if folder_of(parts[0]) is None:
            reader.folders.append(Path.cwd())
        for length in range(1, len(parts) + 1):
            reader.add_module(parts[:length])
        reader.imported |= {"gymnasium", parts[0]}
        return reader.source(options)

    def __hash__(self) -> int:
        return hash(self.text_mark)

    @cached_property
    def mark(self) -> str:
        """The hash in its runs' ids: of its code, data and packages, but not of its comments."""
        return digest_of_code(self.files | self._beside_code)[:MARK_DIGITS]

    @cached_property
    def text_mark(self) -> str:
        """A hash of its exact text and name. Sources that agree in it can share their modules."""
        named = {"": self.file}
        if self.origin and any("__file__" in text for text in self.files.values()):
            named["__file__"] = repr(self.origin)
        return digest_of_text(self.files | self._beside_code | named)[: 2 * MARK_DIGITS]

    @cached_property
    def data_digests(self) -> dict[str, str]:
        return {key: hashlib.sha256(content).hexdigest() for key, content in self.data.items()}

    @cached_property
    def top_modules(self) -> set[str]:
        return {name.partition("/")[0].removesuffix(".py") for name in self.files}

    @cached_property
    def package(self) -> str:
        """The name of the package into which its modules are imported."""
        return PLUGIN_PREFIX + self.text_mark

    @cached_property
    def plain_names(self) -> dict[str, str]:
        """What plain Python would call each module and package, by its name in `package`."""
        paths = (PurePosixPath(name.removesuffix(".py")) for name in self.files if name != MAIN)
        return {
            ".".join((self.package, *part.parts)): ".".join(part.parts)
            for path in paths
            for part in (path, *path.parents[:-1])
            if part.name != "__init__" and path.parts[0] not in sys.stdlib_module_names
        }

    @cached_property
    def may_draw(self) -> bool:
        """Whether it can reach the global generators of `random` and `numpy.random`."""
        imports = (_imported(walk(ast.parse(text)), (), False) for text in self.files.values())
        return bool(self.packages) or any(("random",) in modules for modules in imports)

    @property
    def _beside_code(self) -> dict[str, str]:
        parts = {"data": self.data_digests, "packages": self.packages}
        return {name: json.dumps(part, sort_keys=True) for name, part in parts.items() if part}

    def shown_as(self, name: str) -> str:
        return _shown(self.file, name)

    def reads_unknown_file(self, setting: str, value: str) -> bool:
        """Whether a parameter's value names a file that the code may read, but does not hold."""
        if not os.path.isfile(os.path.expanduser(value)) or os.path.normpath(value) in self.data:
            return False
        flow = Flow(list(map(ast.parse, self.files.values())), self.packages)
        return bool(flow.uses_of_setting(setting)) and flow.may_read(setting)

    def describe(self) -> list[str]:
        """Tell the user what a results folder will keep of it, since folders are passed on."""
        modules = [self.shown_as(name) for name in self.files if name != MAIN]
        data = [file.shown for file in self.origin.data] if self.origin else []
        parts = {
            "modules, of which the results keep a copy": modules,
            "data files, of which the results keep a copy": data,
            "packages": [f"{name} {version}" for name, version in sorted(self.packages.items())],
        }
        return [f"{title}: {', '.join(names)}" for title, names in parts.items() if names]


def sources_among(inputs: Mapping[str, object]) -> list[PluginSource]:
    """An environment's source is one of its runs' inputs."""
    return [part for part in inputs.values() if isinstance(part, PluginSource)]


def _shown(file: str, name: str) -> str:
    return file if name == MAIN else str(Path(file).parent / name)


class _Reader:
    """Collects the user's local modules, by following the imports from one of them."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.folders = [path.absolute() for path in map(Path, sys.path) if not is_installed(path)]
        self.imported: set[str] = set()  # top-level names
        self._texts: dict[str, str] = {}
        self._modules: list[Module] = []
        self._local_folders = cache(self._find_local_folders)

    def source(self, options: Mapping[str, list[str]]) -> PluginSource:
        local = PluginSource(self.file, self._texts).top_modules
        packages = {k: v for name in self.imported - local for k, v in versions_of(name).items()}
        data = DataFinder(self._modules, options, packages).files()
        paths = {module.name: module.path for module in self._modules}
        origin = Origin(Path.cwd(), paths, list(data.values()))
        return PluginSource(self.file, self._texts, contents(data), packages, origin)

    def add(self, name: str, path: Path) -> None:
        shown = _shown(self.file, name)
        try:
            self._texts[name] = importlib.util.decode_source(path.read_bytes())
            tree = ast.parse(self._texts[name], shown)
        except SyntaxError as error:
            raise PluginError.at((shown, error.lineno or 1), error.msg) from None
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", "the file is not UTF-8 text; save it as UTF-8")
            raise InputError(f"{shown}: {cause}") from None
        self._modules.append(Module(name, shown, path, tree))
        package = PurePosixPath(name).parent.parts
        self.imported |= {parts[0] for parts in _imported(walk(tree), package, not self.file)}
        for parts in _imported(ast.walk(tree), package, not self.file):
            self.add_module(parts)

    def add_module(self, parts: tuple[str, ...]) -> None:
        """Add the module of this dotted name, if it is local."""
        for name in (f"{'/'.join(parts)}/__init__.py", f"{'/'.join(parts)}.py"):
            paths = (folder / name for folder in self._local_folders(parts[0]))
            if name not in self._texts and (path := next(filter(os.path.isfile, paths), None)):
                self.add(name, path)

    def _find_local_folders(self, top: str) -> list[Path]:
        """An editable install may lie outside `sys.path`, and `pip --target` installs into it."""
        folder = folder_of(top)
        editable = [folder] if folder and not is_installed(folder) else []
        is_local = top not in OURS and not any(versions_in(f, top) for f in editable)
        return [*self.folders, *editable] if is_local else []


def _imported(
    nodes: Iterator[ast.AST], package: tuple[str, ...], with_entry_points: bool
) -> Iterator[tuple[str, ...]]:
    """Every module that the statements may import, with the packages above it."""
    for node in nodes:
        match node:
            case ast.Import(names):
                modules = [tuple(alias.name.split(".")) for alias in names]
            case ast.ImportFrom(module, names, level):
                start = package[: len(package) + 1 - level] if level else ()
                above = (*start, *(module.split(".") if module else ()))
                modules = [(*above, alias.name) for alias in names]
            case ast.Constant(str(text)) if with_entry_points and ENTRY_POINT.fullmatch(text):
                modules = [tuple(text.partition(":")[0].split("."))]
            case _:
                continue
        yield from (parts[:length] for parts in modules for length in range(1, len(parts) + 1))
