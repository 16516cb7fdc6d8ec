"""Finds the files that a user's code reads: those that it declares, and those that it names.

A file's key is its path within the copy of the folder that runs read (see `copies`).
"""

import ast
import glob
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lcscore.errors import InputError, PluginError
from lcscore.plugins.inputs.flow import Flow, walk
from lcscore.plugins.inputs.packages import is_installed
from lcscore.textfiles import MAX_FILE_BYTES

DECLARATION = "DATA_FILES"
ELSEWHERE = "__elsewhere__"  # in a copy, holds what is named by an absolute path, `~` or `..`
LISTING = {"listdir", "scandir", "iterdir", "walk"}
GLOBBING = {"glob", "iglob", "rglob"}


class Module(NamedTuple):
    name: str  # its path, as `import` would find it
    shown: str  # in messages
    path: Path
    tree: ast.Module


class DataFile(NamedTuple):
    shown: str
    path: Path


def how_to_declare(name: str) -> str:
    return f'Declare it, or its folder, in the Python file: {DECLARATION} = ["{name}"]'


def leaves_folder(path: str) -> bool:
    return os.path.normpath(path).startswith(("/", "~", "../")) or path == ".."


def key_elsewhere(path: str | PurePosixPath) -> str:
    """The key of a file outside the folder. A hash hides where it lay, as results are shared."""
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
        self._modules, self._options, self._packages = modules, options, tuple(packages)
        self._flow = cache(partial(Flow, [module.tree for module in modules]))  # seldom needed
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
        """By their keys."""
        found: dict[str, DataFile] = {}
        for text, place in self._declared():
            found |= self._files_declared(text, place)
        strings = list(self._strings())
        for _ in range(2):  # a string may name a folder, as in Path("data") / "maps" / "small.txt"
            self._starts |= dict.fromkeys(self._subfolders({text for text, *_ in strings}))
        for string in strings:
            found = dict(self._files_named(*string)) | found
        if not any(getattr(node, "id", None) == DECLARATION for _, node in self._nodes):
            self._refuse_computed_names({file.path for file in found.values()})
        return dict(sorted(found.items()))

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
            each = (self._files_declared(name, place) for name, _ in self._matching(text))
            return {key: file for files in each for key, file in files.items()}
        for key, path in self._candidates(text):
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
        """In a copy that lacks such a file, code that looks for it would go on in silence."""
        known = found | {module.path for module in self._modules}
        for module, node in self._nodes:
            if not (pattern := _pattern_of(node)):
                continue
            unknown = next((fit for fit in self._matching(pattern) if fit.path not in known), None)
            # No unknown call is assumed to read here, since it may as well write a numbered file.
            if unknown and self._flow(packages=()).may_read(node):
                what, name = unknown.shown, os.path.dirname(unknown.shown) or pattern
                if pattern == "*":  # which folder it lists is not known
                    what, name = "files", "FOLDER"
                raise PluginError.at(
                    (module.shown, node.lineno),  # type: ignore[attr-defined]
                    f"it may read {what} by a computed name. {how_to_declare(name)}",
                )

    def _matching(self, pattern: str) -> Iterator[DataFile]:
        for folder, above in self._starts:
            for name in sorted(glob.glob(pattern, root_dir=folder, recursive=True)):
                if os.path.isfile(folder / name):
                    yield DataFile(str(above / name), folder / name)

    def _strings(self) -> Iterator[tuple[str, str, ast.AST | str]]:
        """Each string of the code and its options, its place, and where its flow starts."""
        for module, node in self._nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value, f"{module.shown}, line {node.lineno}", node
        for key, texts in self._options.items():
            yield from ((text, f"the option {key}", key) for text in texts)

    def _subfolders(self, texts: set[str]) -> list[tuple[Path, PurePosixPath]]:
        candidates = (pair for text in sorted(texts) for pair in self._candidates(text))
        return [
            (path, PurePosixPath(key))
            for key, path in candidates
            if os.path.isdir(path) and not key.startswith(ELSEWHERE)
        ]

    def _files_named(
        self, text: str, place: str, start: ast.AST | str
    ) -> Iterator[tuple[str, DataFile]]:
        for key, path in reversed(list(self._candidates(text))):  # so that the first one wins
            # A folder elsewhere has no copy, so nothing would show that a file in it was read.
            is_far_folder = text.startswith(("/", "~")) and text.strip("/").count("/") > 0
            exists = os.path.isfile(path) or (is_far_folder and os.path.isdir(path))
            if not exists or is_installed(path) or not self._flow(self._packages).may_read(start):
                continue
            if not any(path.resolve().is_relative_to(folder) for folder in self._allowed):
                raise PluginError(
                    f"{place}: {text} lies outside the working folder and the code's own,"
                    f" and the results would keep a copy. {how_to_declare(text)}"
                )
            if path.is_file():
                yield key, DataFile(text if key.startswith(ELSEWHERE) else key, path)

    def _candidates(self, text: str) -> Iterator[tuple[str, Path]]:
        """Each key and path that a string may stand for."""
        if not text.strip("/") or "\n" in text or "\0" in text:
            return
        if os.path.isabs(whole := os.path.expanduser(text)):
            yield key_elsewhere(text), Path(whole)
        for folder, above in self._starts:
            name = text.lstrip("/")  # as in HERE + "/map.txt"
            key = os.path.normpath(above / name)
            yield key_elsewhere(text) if leaves_folder(key) else key, folder / name


def _pattern_of(node: ast.AST) -> str | None:
    """The glob pattern of a computed name or a listing: f"level{n}.txt" gives level*.txt."""
    match node:
        case ast.Call(ast.Attribute(attr=called) | ast.Name(called)) if called in LISTING:
            return "*"
        case ast.Call(ast.Attribute(attr=called) | ast.Name(called), [given, *_]) if (
            called in GLOBBING
        ):
            return ("**/" if called == "rglob" else "") + _relative(_starred(given))
        case ast.JoinedStr() | ast.BinOp() | ast.Call(ast.Attribute(attr="format")):
            pattern = _relative(_starred(node))
            name = pattern.rpartition("/")[2]
            return pattern if "*" in pattern and name.strip("*") else None
    return None


def _starred(node: ast.AST) -> str:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(map(_starred, parts))
        case ast.BinOp(left, ast.Add(), right):
            return _starred(left) + _starred(right)
        case ast.BinOp(ast.Constant(str(text)), ast.Mod()):
            return re.sub(r"%(\(\w+\))?[-\d.]*\w", "*", text)
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "format")):
            return re.sub(r"\{.*?\}", "*", text)
    return "*"


def _relative(text: str) -> str:
    """A computed start, as in f"{HERE}/map.txt", is taken to be one of the code's folders."""
    return re.sub(r"\*+", "*", text).removeprefix("*/").lstrip("/") or "*"
