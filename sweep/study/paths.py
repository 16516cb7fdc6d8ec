"""Files that a study names. A results folder gets the name, and never learns the location."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class NamedFile:
    name: str  # as typed
    location: str  # absolute
    # What the plan has read from it, so that no cell and no round of a search reads it again.
    readings: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)


def locate(text: str, folder: Path, typed: str | None = None) -> NamedFile | str:
    """The file that `text` names, from `folder`. A bare word that names none may be a keyword."""
    path = folder / Path(text).expanduser()
    if text.isidentifier() and not path.is_file():
        return text
    return NamedFile(without_home(typed or text), str(path.resolve()))


def without_home(text: str) -> str:
    """Put back the `~` that a shell expands: the home folder holds the user's name."""
    home = Path.home()
    if not home.name:
        return text
    return re.sub(rf"(?<![\w./~-]){re.escape(str(home))}(?=/)", "~", text)
