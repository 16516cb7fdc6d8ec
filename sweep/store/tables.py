"""Gets the rows of a user's table. Unless told to keep them, a folder has only its heading."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from lcscore import Problem
from lcscore.interface import Inputs, Settings
from lcscore.tables.table import FrameName
from sweep.errors import InputError
from sweep.store.inputs import ContentChangedError
from sweep.store.reader import StoreReader
from sweep.study.paths import FRAME, with_frames_named

_STUDY_FILE = r"""[^\s'"]+\.ya?ml"""


class TableFiles(NamedTuple):
    """Files or data frames, in place of those that a run names. `path` may be their folder."""

    path: Any = None
    test_path: Any = None


def whole_inputs(
    store: StoreReader,
    digest: str,
    family: type[Problem],
    settings: Settings,
    files: TableFiles,
    from_file: bool = False,
) -> dict[str, Any]:
    """A run's inputs with all their rows. A file that is read again must match the digest.

    `from_file` reads the table again even if the folder keeps its rows.
    """
    given = with_frames_named({k: v for k, v in files._asdict().items() if v is not None})
    folder = given.get("path") or _folder_of_study(store, settings.get("path"))
    if folder and not isinstance(folder, FrameName) and Path(folder).is_dir():
        keys = ["path", *({"test_path"} - given.keys())]
        given |= {key: _within(Path(folder), settings[key]) for key in keys if settings[key]}
    named = {**settings, **{k: v if isinstance(v, FrameName) else str(v) for k, v in given.items()}}
    need = "the table's file" if from_file else "the table's rows, which the folder does not keep"
    advice = (
        f"This needs {need}. Give the table as it was, or its folder,"
        f" with --table FILE{' --test-table FILE' if named.get('test_path') else ''} (in Python,"
        f" table={', test_table=' if named.get('test_path') else ''})"
    )

    @cache
    def read_again() -> Inputs:
        if any(str(named.get(key)).startswith(FRAME) for key in files._fields if key not in given):
            raise InputError(f"the run read a data frame. {advice}")
        try:
            return family.read_inputs(named)
        except InputError as error:
            raise InputError(f"{error}. {advice}") from None

    with suppress(ContentChangedError):
        inputs = store.inputs(digest, read_again)
        if not from_file:
            return inputs
        if read_again()["path"] == inputs["path"]:
            return inputs | {"path": read_again()["path"]}
    raise InputError(f"{named['path']} is not the table that the run read. {advice}")


def _folder_of_study(store: StoreReader, path: Any) -> Path | None:
    """A study's paths start at its own folder, which a launch's command may show."""
    if not isinstance(path, str) or Path(path).expanduser().is_file():
        return None
    commands = " ".join(manifest["command"] for manifest in store.manifests())
    folders = (Path(file).expanduser().parent for file in re.findall(_STUDY_FILE, commands))
    return next((folder for folder in folders if (folder / path).is_file()), None)


def _within(folder: Path, name: str) -> Path:
    """The file that has as much of this path's end as any in the folder."""
    parts = PurePath(name).relative_to(PurePath(name).anchor).parts
    places = [folder.joinpath(*parts[start:]) for start in range(len(parts))]
    return next(filter(Path.is_file, places), places[-1])
