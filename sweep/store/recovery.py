"""Brings a folder back to whole, plain-readable tables, however its last writer ended."""

from collections.abc import Callable

import pyarrow as pa

from sweep.store import layout
from sweep.store.folder import TEMPORARY_PREFIX, Folder
from sweep.store.parquet import decode, encode
from sweep.store.shards import SHARD_NAME, Shard, Surveyor


def recover(folder: Folder, say: Callable[[str], None]) -> list[Shard]:
    """Leave only the shards that count, and return them. Needs the folder's lock."""
    survey = Surveyor(folder).survey()
    for name, reason in survey.unusable.items():
        set_aside(folder, name)
        say(f"{reason}. Moved to {folder.where(layout.SET_ASIDE)}; its runs will be redone.")
    live = {shard.name for shard in survey.live}
    for table in (*layout.SHARD_TABLES, "failures"):
        for name in sorted(folder.files(table).keys() - live):
            path = f"{table}/{name}"
            if SHARD_NAME.fullmatch(name) or name.startswith(TEMPORARY_PREFIX):
                folder.delete(path)  # never committed, or merged into a live shard
            elif not name.startswith((".", "_")) and path != layout.FAILURES:
                folder.move(path, f"{layout.SET_ASIDE}/{path}")
                say(
                    f"{folder.where(path)} is no part of the table, and would spoil reading it. "
                    f"Moved to {folder.where(layout.SET_ASIDE)}."
                )
    return survey.live


def set_aside(folder: Folder, shard_name: str) -> None:
    for table in layout.SHARD_TABLES:
        if shard_name in folder.files(table):
            folder.move(f"{table}/{shard_name}", f"{layout.SET_ASIDE}/{table}/{shard_name}")


def add_columns(folder: Folder, shard: Shard, schemas: dict[str, pa.Schema]) -> None:
    """Rewrite the files of a shard that was stored before some column existed."""
    for table, schema in schemas.items():
        if set(shard.schemas[table].names) != set(schema.names):
            path = f"{table}/{shard.name}"
            folder.write(path, encode(decode(folder.hold(path), schema), schema))
