"""Finds the files that a user's code reads: those that it declares, and those that it names.

Each gets a key, which is its path in a copy of the folder. Runs read that copy; see `copies`.
"""

import ast
import glob
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lcscore.errors import InputError, PluginError
from lcscore.plugins.inputs.flow import Flow, walk
from lcscore.plugins.inputs.packages import is_installed
from lcscore.plugins.inputs.patterns import ANY_FILE, pattern_of
from lcscore.textfiles import MAX_FILE_BYTES

DECLARATION = "DATA_FILES"
ELSEWHERE = "__elsewhere__"  # in a copy, holds what is named by an absolute path, `~` or `..`


class Module(NamedTuple):
    name: str  # its path, as `import` would find it
    shown: str
    path: Path
    tree: ast.Module


class _Mention(NamedTuple):
    text: str
    place: str
    may_be_read: Callable[[], bool]


class DataFile(NamedTuple):
    shown: str
    path: Path


def how_to_declare(name: str) -> str:
    return f'Declare it, or its folder, in the Python file: {DECLARATION} = ["{name}"]'


def leaves_folder(path: str) -> bool:
    return os.path.normpath(path).startswith(("/", "~", "../")) or path == ".."


def key_elsewhere(path: str | PurePosixPath) -> str:
    """It does not tell where the file lay."""
    path = PurePosixPath(os.path.normpath(path))
    digest = hashlib.sha256(os.fsencode(path)).hexdigest()[:8]
    return f"{ELSEWHERE}/{digest}/{path.name.replace('..', '_') or '_'}"


def contents(files: Mapping[str, DataFile]) -> dict[str, bytes]:
    sizes = {file: file.path.stat().st_size for file in files.values()}
    if sum(sizes.values()) > MAX_FILE_BYTES:
        raise InputError(
            f"{max(sizes, key=sizes.__getitem__).shown}: the files that a plugin or an environment"
            f" reads may have {MAX_FILE_BYTES >> 20} MiB in all. Put larger ones in a package"
        )
    try:
        return {key: file.path.read_bytes() for key, file in files.items()}
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None


class DataFinder:
    def __init__(
        self, modules: list[Module], options: Mapping[str, list[str]], packages: Iterable[str]
    ) -> None:
        """`options` has the strings that the code is given under each name."""
        self._modules, self._options, self._packages = modules, options, packages
        self._nodes = [(module, node) for module in modules for node in walk(module.tree)]
        # The folders that a relative name may start from, each with its key.
        beside = [
            (module.path.parents[depth], folder)
            for module in modules
            for depth, folder in enumerate(PurePosixPath(module.name).parents)
        ]
        working = [(Path.cwd(), PurePosixPath())]
        names = {getattr(node, "id", None) or getattr(node, "attr", "") for _, node in self._nodes}
        looks_beside = not names.isdisjoint({"__file__", "__package__"})
        self._starts = dict.fromkeys(beside + working if looks_beside else working + beside)
        self._allowed = [folder.resolve() for folder, _ in self._starts]

    def files(self) -> dict[str, DataFile]:
        found: dict[str, DataFile] = {}
        for text, place in self._declared():
            found |= self._files_declared(text, place)
        mentions = list(self._mentions())
        for _ in range(2):  # as in Path("data") / "maps" / "small.txt"
            self._starts |= dict.fromkeys(self._subfolders({m.text for m in mentions}))
        for mention in mentions:
            found = dict(self._files_mentioned(mention)) | found
        if not any(getattr(node, "id", None) == DECLARATION for _, node in self._nodes):
            self._refuse_computed_names({file.path for file in found.values()})
        return dict(sorted(found.items()))

    @cached_property
    def _flow(self) -> Flow:
        return Flow((module.tree for module in self._modules), self._packages)

    @cached_property
    def _plain_flow(self) -> Flow:
        """It takes no unknown call to read, since a package may as well write a numbered file."""
        return Flow((module.tree for module in self._modules), packages=())

    def _declared(self) -> Iterator[tuple[str, tuple[str, int]]]:
        for module, node in self._nodes:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node in module.tree.body:
                target = node.targets[0] if isinstance(node, ast.Assign) else node.target
                if getattr(target, "id", None) != DECLARATION:
                    continue
                place = module.shown, node.lineno
                for item in getattr(node.value, "elts", [node.value]):
                    if not (isinstance(item, ast.Constant) and isinstance(item.value, str)):
                        raise PluginError.at(place, f"{DECLARATION} must list plain strings")
                    yield item.value, place

    def _files_declared(self, text: str, place: tuple[str, int]) -> dict[str, DataFile]:
        if "*" in text and leaves_folder(text):
            raise PluginError.at(place, f"{text} lies elsewhere: list its folder, not a pattern")
        if "*" in text:
            each = (self._files_declared(name, place) for name, _ in self._fitting(text))
            return {key: file for files in each for key, file in files.items()}
        for key, path in self._readings(text):
            if os.path.exists(path):
                self._allowed.append(path.resolve())
                inside = [file.relative_to(path) for file in path.rglob("*") if file.is_file()]
                names = [n for n in inside if not any(p.startswith((".", "__")) for p in n.parts)]
                return {
                    str(PurePosixPath(key, name)): DataFile(str(Path(text, name)), path / name)
                    for name in (names if path.is_dir() else [Path()])
                }
        raise PluginError.at(place, f"{DECLARATION} names {text}, which does not exist")

    def _refuse_computed_names(self, found: set[Path]) -> None:
        """Code that looks whether a file exists would not miss it in a copy, but go on without."""
        known = found | {module.path for module in self._modules}
        for module, node in self._nodes:
            if not (pattern := pattern_of(node)):
                continue
            unknown = next((fit for fit in self._fitting(pattern) if fit.path not in known), None)
            if unknown and self._plain_flow.may_read(node):
                what, name = unknown.shown, os.path.dirname(unknown.shown) or pattern
                if pattern == ANY_FILE:  # which folder it lists is not known
                    what, name = "files", "FOLDER"
                raise PluginError.at(
                    (module.shown, node.lineno),  # type: ignore[attr-defined]
                    f"it may read {what} by a computed name. {how_to_declare(name)}",
                )

    def _fitting(self, pattern: str) -> Iterator[DataFile]:
        for folder, above in self._starts:
            for name in sorted(glob.glob(pattern, root_dir=folder, recursive=True)):
                if os.path.isfile(folder / name):
                    yield DataFile(str(above / name), folder / name)

    def _mentions(self) -> Iterator[_Mention]:
        for module, node in self._nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                place = f"{module.shown}, line {node.lineno}"
                yield _Mention(node.value, place, partial(self._may_read, node))
        for key, texts in self._options.items():
            may_be_read = partial(self._may_read, key)
            yield from (_Mention(text, f"the option {key}", may_be_read) for text in texts)

    def _may_read(self, what: ast.AST | str) -> bool:
        flow = self._flow
        return flow.may_read_setting(what) if isinstance(what, str) else flow.may_read(what)

    def _subfolders(self, texts: set[str]) -> list[tuple[Path, PurePosixPath]]:
        readings = (reading for text in sorted(texts) for reading in self._readings(text))
        return [
            (path, PurePosixPath(key))
            for key, path in readings
            if os.path.isdir(path) and not key.startswith(ELSEWHERE)
        ]

    def _files_mentioned(self, mention: _Mention) -> Iterator[tuple[str, DataFile]]:
        text = mention.text
        for key, path in reversed(list(self._readings(text))):  # so that the first one wins
            # A folder elsewhere has no copy, so nothing would show that a file in it was read.
            is_far_folder = text.startswith(("/", "~")) and text.strip("/").count("/") > 0
            exists = os.path.isfile(path) or (is_far_folder and os.path.isdir(path))
            if not exists or is_installed(path) or not mention.may_be_read():
                continue
            if not any(path.resolve().is_relative_to(folder) for folder in self._allowed):
                raise PluginError(
                    f"{mention.place}: {text} lies outside the working folder and the code's own,"
                    f" and the results would keep a copy. {how_to_declare(text)}"
                )
            if path.is_file():
                yield key, DataFile(text if key.startswith(ELSEWHERE) else key, path)

    def _readings(self, text: str) -> Iterator[tuple[str, Path]]:
        """Each key and path that a string may stand for."""
        if not text.strip("/") or "\n" in text or "\0" in text:
            return
        if os.path.isabs(whole := os.path.expanduser(text)):
            yield key_elsewhere(text), Path(whole)
        for folder, above in self._starts:
            name = text.lstrip("/")  # as in HERE + "/map.txt"
            key = os.path.normpath(above / name)
            yield key_elsewhere(text) if leaves_folder(key) else key, folder / name
