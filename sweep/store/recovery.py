"""Tidies a folder before a launch, however the last writer ended. No run is lost by this."""

import secrets
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from sweep.store import layout
from sweep.store.folder import TEMPORARY_NAME, Folder, is_hidden
from sweep.store.parts import PART_NAME, Part, Scanner
from sweep.wording import quantity, some_of


def recover(folder: Folder, confirm: Callable[[], None], say: Callable[[str], None]) -> list[Part]:
    """Leave only the parts that count, and return them. `confirm` checks the folder's lock."""
    present = [path for table in (*layout.PART_TABLES, "failures") for path in folder.tree(table)]
    scan = Scanner(folder).scan()
    confirm()  # without the lock, an incomplete part might be one that is just being written
    for part in scan.replaced:
        delete_part(part)
    counted = {path for part in scan.live + scan.replaced for path in part.paths.values()}
    whole = {part.name for part in scan.live + scan.replaced}
    broken, orphans, strays = [], [], []
    for path in sorted(set(present) - counted - {layout.FAILURES}):
        name = path.rpartition("/")[2]
        if TEMPORARY_NAME.fullmatch(name):
            folder.delete(path)
        elif is_hidden(path):
            continue
        elif name in scan.unusable:
            broken.append(path)
        elif PART_NAME.fullmatch(name) and name not in whole:
            orphans.append(path)
        else:
            strays.append(path)
    if broken:
        say(
            f"{some_of(list(scan.unusable.values()))}. What is left of "
            f"{quantity(len(scan.unusable), 'part')} is kept in {set_aside(folder, broken)}, "
            "and is taken back if good copies return. Until then those runs count as missing."
        )
    if orphans:
        say(
            f"No file in {folder.where('runs')} goes with {some_of(orphans)}: a sweep was killed "
            f"while writing, or files were moved. Kept in {set_aside(folder, orphans)}, to be "
            "taken back if the missing files return."
        )
    if strays:
        say(
            f"Moved {some_of(strays)} to {set_aside(folder, strays)}: a file that is no part of a "
            "table would spoil reading it."
        )
    return scan.live


def set_aside(folder: Folder, paths: Iterable[str]) -> str:
    """Move files to a new subfolder, where they overwrite nothing, and return its address."""
    place = f"{layout.SET_ASIDE}/{datetime.now(UTC):%Y%m%dT%H%M%S}-{secrets.token_hex(4)}"
    for path in paths:
        folder.move(path, f"{place}/{path}")
    return folder.where(place)


def delete_part(part: Part) -> None:
    """Only for a part whose runs are all in parts with later names."""
    for table in layout.PART_TABLES:
        part.folder.delete(part.paths[table])
