"""What lies where in a results folder, and how our files are told from a user's own."""

import hashlib
import json

from sweep.errors import InputError
from sweep.store.folder import Folder
from sweep.store.legacy import REPORT_WITHOUT_CHECKSUM

FORMAT = 1

PART_TABLES = ("runs", "curves", "populations")
FAILURES = "failures/failures.parquet"
MANIFESTS = "manifests"
LATEST_PLAN = "manifests/latest-run-ids.bin"  # little-endian 64-bit numbers
INPUTS = "inputs"
PLUGINS = "plugins"
CHECKPOINTS = "checkpoints"
SET_ASIDE = "set-aside"
EXPORTS = "report-tables"  # the report's CSV files that are too large to embed
STAMP = "lcs-sweep.json"  # says which format the folder is in

# A report or a study that we write ends in a comment with a checksum of the rest.
_COMMENTS = {"html": (b"\n<!-- lcs-sweep ", b" -->\n"), "yaml": (b"\n# lcs-sweep ", b"\n")}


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
        # The stamp is read last, as another sweep may just be creating this folder.
        if (folder.is_file(name) or folder.tree(name)) and not is_stamped(folder):
            raise InputError(
                f"{folder.location} has '{name}' but no {STAMP}, so it is no results folder. "
                f'Choose another --out or, if it is one, put {{"format": {FORMAT}}} in {STAMP}'
            )


def stamp(folder: Folder) -> None:
    folder.write(STAMP, json.dumps({"format": FORMAT}).encode() + b"\n")


def write_document(folder: Folder, name: str, content: bytes) -> None:
    refuse_if_edited(folder, name)
    folder.write(name, _with_checksum(name, content))


def export_name(name: str, content: bytes) -> str:
    """A CSV file cannot hold a comment, so its checksum goes into its name."""
    return f"{EXPORTS}/{hashlib.sha256(content).hexdigest()[:12]}-{name}"


def write_exports(folder: Folder, files: dict[str, bytes]) -> None:
    """They replace an earlier report's, except any that the user has edited."""
    present = folder.tree(EXPORTS).keys()
    for path in present - files.keys():
        if path == export_name(path.removeprefix(EXPORTS).partition("-")[2], folder.read(path)):
            folder.delete(path)
    for path in files.keys() - present:
        folder.write(path, files[path])


def refuse_if_edited(folder: Folder, name: str) -> None:
    """A report or a study may be replaced only if it is still as we wrote it."""
    try:
        present = folder.read(name)
    except FileNotFoundError:
        return
    body = present.rpartition(_COMMENTS[name.rpartition(".")[2]][0])[0]
    is_ours = present == _with_checksum(name, body) or REPORT_WITHOUT_CHECKSUM.fullmatch(present)
    if present and not is_ours:
        raise InputError(
            f"{folder.where(name)} was not written by lcs-sweep, or has been changed since. "
            "Rename or delete it, and try again"
        )


def _with_checksum(name: str, content: bytes) -> bytes:
    opening, closing = _COMMENTS[name.rpartition(".")[2]]
    return content + opening + hashlib.sha256(content).hexdigest()[:16].encode() + closing
