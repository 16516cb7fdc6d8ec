"""The table that a run's settings name. It is read once, until its files change."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from lcscore.errors import InputError
from lcscore.parameters import Settings

OPTIONS = ("class_column", "header", "encoding", "ignore_columns", "categorical_columns")


class FrameName(str):
    """Stands for a data frame where a path is expected."""

    def __init__(self, name: str) -> None:
        self.frame: Any = None
        self.stamp = object()  # like no other, as a frame may change between two launches


def stored_table(settings: Settings) -> bytes:
    return _table_of(settings)[0]


def what_was_read(settings: Settings) -> list[str]:
    """The rows, the class column, its classes and their shares, and what was left out."""
    return list(_table_of(settings)[1])


def _table_of(settings: Settings) -> tuple[bytes, list[str]]:
    if settings["path"] is None:
        raise InputError("this problem needs a table: add path=my_table.csv")
    paths = settings["path"], settings["test_path"]
    return _read(*paths, tuple(map(_stamp, paths)), **{key: settings[key] for key in OPTIONS})


def _source(path: str | None) -> Any:
    return path.frame if isinstance(path, FrameName) else path


def _stamp(path: str | None) -> object:
    if isinstance(path, FrameName):
        return path.stamp
    if path is None or not (file := Path(path).expanduser()).is_file():
        return None
    return file.stat().st_ino, file.stat().st_ctime_ns


@lru_cache(4)
def _read(path: str, test_path: str | None, stamps: Any, **options: Any) -> tuple[bytes, list[str]]:
    from lcscore.tables.reading import read_table  # it needs pandas, and workers do not

    for key in "ignore_columns", "categorical_columns":
        options[key] = [name.strip() for name in (options[key] or "").split(",") if name.strip()]
    table, notes = read_table(_source(path), test_source=_source(test_path), **options)
    return table.to_bytes(), table.describe() + notes
