"""What lies where in a results folder, and the stamp that says which format it is."""

import json

from sweep.errors import InputError
from sweep.store.folder import Folder

FORMAT = 1

PART_TABLES = ("runs", "curves", "populations")
FAILURES = "failures/failures.parquet"
MANIFESTS = "manifests"
LATEST_PLAN = "manifests/latest-run-ids.bin"  # little-endian 64-bit numbers
INPUTS = "inputs"
PLUGINS = "plugins"
CHECKPOINTS = "checkpoints"
SET_ASIDE = "set-aside"
STAMP = "lcs-sweep.json"


def is_stamped(folder: Folder) -> bool:
    """Whether this is a results folder. One that this release cannot read is refused."""
    try:
        version = json.loads(folder.read(STAMP))["format"]
        newer = version > FORMAT
    except (FileNotFoundError, NotADirectoryError):
        return False
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f'{folder.where(STAMP)} is damaged. This release writes {{"format": {FORMAT}}} there'
        ) from None
    if newer:
        raise InputError(
            f"{folder.location} is in results format {version}, and this release of lcs-sweep "
            f"reads up to format {FORMAT}. Upgrade lcs-sweep; the folder was not touched"
        )
    return True


def refuse_if_taken(folder: Folder) -> None:
    """A folder becomes ours only if nothing lies under the names that we write."""
    for name in (*PART_TABLES, "failures", MANIFESTS, INPUTS, SET_ASIDE):
        # The stamp is read last, as another sweep may be starting here.
        if (folder.is_file(name) or folder.tree(name)) and not is_stamped(folder):
            raise InputError(
                f"{folder.location} has '{name}' but no {STAMP}, so it is no results folder. "
                f'Choose another --out or, if it is one, put {{"format": {FORMAT}}} in {STAMP}'
            )


def stamp(folder: Folder) -> None:
    folder.write(STAMP, json.dumps({"format": FORMAT}).encode() + b"\n")
