"""A plugin as text: its file and the local modules that it imports. Reading it runs nothing."""

import ast
import importlib.util
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from lcscore.errors import InputError, PluginError
from lcscore.stamp import MARK_DIGITS, digest_of_code, digest_of_text
from lcscore.textfiles import existing_file

MAIN = "__plugin__.py"  # whatever the file is called, so that renaming it changes no run id
OURS = {"lcscore", "sweep"}


@dataclass(frozen=True)
class PluginSource:
    file: str  # as it was typed
    files: dict[str, str]  # by their paths, as `import` would find them

    @classmethod
    def read(cls, path: str | os.PathLike[str], typed: str | None = None) -> "PluginSource":
        source = cls(typed or os.fspath(path), {})
        if Path(path).suffix != ".py":
            raise InputError(
                f"plugins={source.file}: a plugin is a Python file, such as my_ideas.py"
            )
        main = existing_file(os.fspath(path))
        source._add(MAIN, main, [main.parent, *filter(_is_local, map(Path, sys.path))])
        return source

    @cached_property
    def mark(self) -> str:
        """Names its code. Comments, docstrings and layout have no part in it."""
        return digest_of_code(self.files)[:MARK_DIGITS]

    @cached_property
    def text_mark(self) -> str:
        return digest_of_text({**self.files, "": self.file})[: 2 * MARK_DIGITS]

    def shown_as(self, name: str) -> str:
        return self.file if name == MAIN else str(Path(self.file).parent / name)

    def _add(self, name: str, path: Path, folders: list[Path]) -> None:
        try:
            self.files[name] = importlib.util.decode_source(path.read_bytes())
            tree = ast.parse(self.files[name], self.shown_as(name))
        except SyntaxError as error:
            raise PluginError.at((self.shown_as(name), error.lineno or 1), error.msg) from None
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", "the file is not UTF-8 text; save it as UTF-8")
            raise InputError(f"{self.shown_as(name)}: {cause}") from None
        for parts in _imported(tree, PurePosixPath(name).parent.parts):
            for candidate in (f"{'/'.join(parts)}/__init__.py", f"{'/'.join(parts)}.py"):
                found = next((f / candidate for f in folders if (f / candidate).is_file()), None)
                if found and candidate not in self.files and parts[0] not in OURS:
                    self._add(candidate, found, folders)


def _imported(tree: ast.Module, package: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Every module that the statements may import, with the packages above it."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                modules = [tuple(alias.name.split(".")) for alias in names]
            case ast.ImportFrom(module, names, level):
                start = package[: len(package) + 1 - level] if level else ()
                above = (*start, *(module.split(".") if module else ()))
                modules = [(*above, alias.name) for alias in names]
            case _:
                continue
        yield from (parts[:length] for parts in modules for length in range(1, len(parts) + 1))


def _is_local(folder: Path) -> bool:
    """Whether it holds the user's modules, and not Python's or installed packages."""
    folder = folder.resolve()
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(folder.parts)
    return not (is_installed or folder.is_relative_to(Path(os.__file__).resolve().parent))
