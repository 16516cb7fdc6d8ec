"""Files that a study names. A results folder gets the name, and never learns the location."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePath
from typing import Any

from lcscore.interface import Settings
from lcscore.tables.table import FrameName

FRAME = "<data frame"  # how the stored name of one starts


@dataclass(frozen=True)
class NamedFile:
    name: str  # as typed
    location: str  # absolute
    is_one_of_many: bool = field(default=False, compare=False)  # found in a folder, or by a glob
    # What the plan has read from it, so that no cell and no round of a search reads it again.
    readings: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)


def located(settings: Settings) -> dict[str, Any]:
    """The settings with the location of each file, which is what lcscore takes."""
    return {k: v.location if isinstance(v, NamedFile) else v for k, v in settings.items()}


def name_of(value: Any) -> Any:
    """The value or, for a file, the name that the user gave."""
    return value.name if isinstance(value, NamedFile) else value


def short_name(path: str) -> str:
    """A table's name: that of its file, without the suffixes of its format and compression."""
    return re.sub(r"(?<=.)\.[a-z]\w*(\.(gz|bz2|xz|zip))?$", "", PurePath(path).name, flags=re.I)


def with_names(settings: Settings) -> dict[str, Any]:
    return {key: name_of(value) for key, value in settings.items()}


def locate(text: str, folder: Path, typed: str | None = None) -> NamedFile | str:
    """The file that `text` names, from `folder`. A bare word that names none may be a keyword."""
    path = folder / Path(text).expanduser()
    if text.isidentifier() and not path.is_file():
        return text
    return NamedFile(without_home(typed or text), str(path.resolve()))


def named_from_here(file: NamedFile) -> NamedFile:
    """Named from the working folder, for a later command to find. No name may reveal a home."""
    shared = Path(os.path.commonpath([file.location, Path.cwd()]))
    if file.name.startswith(("/", "~")) or shared in Path.home().parents:
        return file
    name = os.path.relpath(file.location)
    return NamedFile(f"./{name}" if name.isidentifier() else name, file.location)


def with_frames_named(values: Mapping[str, Any]) -> dict[str, Any]:
    """Keywords, with a name in place of each data frame, whose content no message may quote."""
    numbers = count(1)

    def named(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(map(named, value))
        if not hasattr(value, "columns"):  # this spares the import of pandas
            return value
        number = next(numbers)
        name = FrameName(f"{FRAME} {number}>" if number > 1 else f"{FRAME}>")
        name.frame = value
        return name

    return {key: named(value) for key, value in values.items()}


def without_home(text: str) -> str:
    """Put back the `~` that a shell expands: the home folder holds the user's name."""
    home = Path.home()
    if not home.name:
        return text
    return re.sub(rf"(?<![\w./~-]){re.escape(str(home))}(?=/)", "~", text)
