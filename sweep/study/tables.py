"""Many tables in one study: a `path` that is a folder or a glob, and settings `per_table`."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from typing import Any

from sweep.errors import InputError
from sweep.study import catalog
from sweep.study.layer import Layer, stacked
from sweep.study.paths import NamedFile, short_name
from sweep.study.values import Values, listed
from sweep.wording import some_of

PER_TABLE = "per_table"
_TABLE = re.compile(
    r".*\.(csv|tsv|tab|txt|dat|data|arff|xlsx|xlsm|parquet|pq|gz|bz2|xz|zip)", re.IGNORECASE
)
# Hidden files, Excel's locks, and what describes a table.
_NO_TABLE = re.compile(r"(\.|~\$).*|(readme|licen[cs]e)(\.txt)?|.*\.(md|names|ya?ml)", re.I)
_WILDCARD = re.compile(r"[*?[]")


def is_on_tables(problems: Iterable[str]) -> bool:
    """Another problem's `path` may be a folder in its own right."""
    options = (catalog.options("problem")[name.partition(catalog.AS)[0]] for name in problems)
    return any(option["family"] == "table" for option in options)


def by_table(paths: Values, per_table: Mapping[str, Layer]) -> Iterator[dict[str, Values]]:
    """For each set of files that have the same settings, those settings and their `path`."""
    files = [file for path in listed("path", paths) for file in _files_of(path)]
    given = (layer.values.get("test_path", ()) for layer in per_table.values())
    for_tests = [file for values in given for file in listed("test_path", values)]
    tested = {file.location for file in for_tests if isinstance(file, NamedFile)}
    alike: dict[tuple[str, ...], list[Any]] = {}
    for file in files:
        if len(files) == 1 or getattr(file, "location", None) not in tested:
            alike.setdefault(tuple(n for n in per_table if _names(n, file)), []).append(file)
    for names, own in alike.items():
        yield stacked(*(per_table[name] for name in names)) | {"path": own}


def refuse_unused(names: Iterable[str], files: list[Any]) -> None:
    for name in names:
        if not any(_names(name, file) for file in files):
            known = [PurePath(file.name).name for file in files if isinstance(file, NamedFile)]
            hint = f"path has {some_of(known, 20)}" if known else "there is no path"
            raise InputError(f"'{name}' under {PER_TABLE} names no table: {hint}")


def _names(pattern: str, file: Any) -> bool:
    """By the file's name, with or without its folders or its suffix. It may hold wildcards."""
    if not isinstance(file, NamedFile):
        return False
    names = file.name, PurePath(file.name).name, short_name(file.name)
    return any(name == pattern or fnmatchcase(name, pattern) for name in names)


def _files_of(path: Any) -> list[Any]:
    if not isinstance(path, NamedFile) or Path(path.location).is_file():
        return [path]
    typed, folder = PurePath(path.name), Path(path.location)
    if folder.is_dir():
        found = _tables_in(folder, path.name)
    elif wild := [i for i, part in enumerate(typed.parts) if _WILDCARD.search(part)]:
        depth = len(typed.parts) - wild[0]
        pattern = str(PurePath(*typed.parts[-depth:]))
        typed, folder = typed.parents[depth - 1], folder.parents[depth - 1]
        found = [f for f in folder.glob(pattern) if f.is_file() and not _NO_TABLE.fullmatch(f.name)]
    else:
        return [path]  # the reader says what is wrong with it
    if not found:
        raise InputError(f"path={path.name} holds no table")
    return [
        NamedFile(str(typed / file.relative_to(folder)), str(file), len(found) > 1)
        for file in sorted(found)
    ]


def _tables_in(folder: Path, name: str) -> list[Path]:
    files = sorted(f for f in folder.iterdir() if f.is_file() and not _NO_TABLE.fullmatch(f.name))
    if others := [file.name for file in files if not _TABLE.fullmatch(file.name)]:
        warnings.warn(
            f"these files in {name} have no table's suffix, and are left out: {some_of(others)}. "
            f"To read them too, give path={PurePath(name, '*')}",
            stacklevel=1,
        )
    return [file for file in files if file.name not in others]
