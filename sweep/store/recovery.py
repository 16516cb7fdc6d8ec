"""Clears the tables of whatever does not count, however the last writer ended. It loses nothing."""

import secrets
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from sweep.store import layout
from sweep.store.folder import TEMPORARY_NAME, Folder, is_hidden
from sweep.store.shards import SHARD_NAME, Shard, Surveyor
from sweep.wording import quantity, some_of


def recover(folder: Folder, confirm: Callable[[], None], say: Callable[[str], None]) -> list[Shard]:
    """Leave only the shards that count, and return them. `confirm` checks the folder's lock."""
    present = [path for table in (*layout.SHARD_TABLES, "failures") for path in folder.tree(table)]
    survey = Surveyor(folder).survey()
    confirm()  # or what we saw may be another writer's work in hand
    for shard in survey.replaced:
        delete_shard(shard)
    counted = {path for shard in survey.live + survey.replaced for path in shard.paths.values()}
    whole = {shard.name for shard in survey.live + survey.replaced}
    broken, orphans, strays = [], [], []
    for path in sorted(set(present) - counted - {layout.FAILURES}):
        name = path.rpartition("/")[2]
        if TEMPORARY_NAME.fullmatch(name):
            folder.delete(path)
        elif is_hidden(path):
            continue
        elif name in survey.unusable:
            broken.append(path)
        elif SHARD_NAME.fullmatch(name) and name not in whole:
            orphans.append(path)
        else:
            strays.append(path)
    if broken:
        say(
            f"{some_of(list(survey.unusable.values()))}. What is left of "
            f"{quantity(len(survey.unusable), 'part')} is kept in {set_aside(folder, broken)}, "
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
    return survey.live


def set_aside(folder: Folder, paths: Iterable[str]) -> str:
    """Move files to a new subfolder, where they can replace nothing, and say where."""
    place = f"{layout.SET_ASIDE}/{datetime.now(UTC):%Y%m%dT%H%M%S}-{secrets.token_hex(4)}"
    for path in paths:
        folder.move(path, f"{place}/{path}")
    return folder.where(place)


def delete_shard(shard: Shard) -> None:
    """Only for a shard whose runs are all in shards with later names."""
    for table in layout.SHARD_TABLES:
        shard.folder.delete(shard.paths[table])
