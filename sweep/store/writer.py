"""The one writer of a results folder: it buffers results, commits them, and merges small shards."""

import json
import math
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any, Self

import pyarrow as pa

from sweep.errors import InputError, SweepError
from sweep.interrupts import uninterrupted
from sweep.plan.ids import Ids, from_text, join_ids
from sweep.store import layout
from sweep.store.folder import open_folder
from sweep.store.lock import lock_for
from sweep.store.parquet import decode, encode, is_damage
from sweep.store.reader import read_failures, without
from sweep.store.recovery import add_columns, recover, set_aside
from sweep.store.schema import conform, widest_schema
from sweep.store.shards import Shard, new_shard_name

COMMIT_SECONDS = 3.0
COMMIT_BYTES = 64 << 20  # of results in memory
# On disk. A full shard is never merged, so a driver with much to write writes each row once.
FULL_SHARD_BYTES = 4 << 20
MERGE_WIDTH = 8


class StoreWriter:
    """A context manager, which holds the folder's lock. Leaving it commits what is buffered."""

    def __init__(self, location: str | os.PathLike[str], say: Callable[[str], None]) -> None:
        self._location = os.fspath(location)
        self._say = say
        self._buffer: list[Mapping[str, pa.Table]] = []
        self._buffered_bytes = 0
        self._committed_at = time.monotonic()

    def __enter__(self) -> Self:
        try:
            self._folder = open_folder(self._location)
            self._check_folder()
            self._lock = lock_for(self._folder)
            self._lock.acquire(self._say)
        except OSError as error:
            raise InputError(f"cannot write to {self._location}: {_cause(error)}") from None
        try:
            with self._writing():
                self._recover()
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.commit()
        finally:
            self._lock.release()

    def run_ids(self) -> Ids:
        return join_ids(shard.ids for shard in self._shards)

    def record_launch(
        self, manifest: Mapping[str, Any], ids: Ids, inputs: Mapping[str, Mapping[str, str]]
    ) -> None:
        name = f"{layout.MANIFESTS}/{datetime.now(UTC):%Y%m%dT%H%M%S.%f}Z.json"
        with self._writing():
            for digest, contents in inputs.items():
                self._folder.write(f"{layout.INPUTS}/{digest}.json", json.dumps(contents).encode())
            self._folder.write(layout.LATEST_PLAN, ids.astype("<u8").tobytes())
            self._folder.write(name, json.dumps(manifest, indent=1).encode())

    def add(self, tables: Mapping[str, pa.Table], size: int = 0) -> None:
        """Buffer all the rows of some runs, by table. They take `size` bytes of memory."""
        self._buffer.append(tables)  # in one step, so that Ctrl-C cannot part a run's rows
        self._buffered_bytes += size
        if self._buffered_bytes >= COMMIT_BYTES:
            self.commit()

    def keep_up(self) -> None:
        """Call often: it commits and merges when either is due."""
        if time.monotonic() - self._committed_at >= COMMIT_SECONDS:
            self.commit()
        if sources := shards_to_merge(self._shards):
            with self._writing():
                self._merge(sources)

    def commit(self) -> None:
        with self._writing():
            buffer = defaultdict(list)
            for tables in self._buffer:
                for table, rows in tables.items():
                    buffer[table].append(rows)
            self._buffer, self._buffered_bytes = [], 0
            self._committed_at = time.monotonic()
            finished, failed = _ids(buffer["runs"]), _ids(buffer["failures"])
            if len(finished):
                self._write_shard(buffer, finished)
            kept = without(self._failures, join_ids([finished, failed]))
            if len(failed) or len(kept) < len(self._failures):
                self._write_failures([kept, *(conform(f, kept.schema) for f in buffer["failures"])])

    def _check_folder(self) -> None:
        if layout.is_stamped(self._folder):
            return
        for table in (*layout.SHARD_TABLES, "failures", layout.MANIFESTS):
            if self._folder.files(table) and not layout.is_stamped(self._folder):
                raise InputError(
                    f"{self._location} has a folder '{table}' but no {layout.STAMP}, so it is no "
                    "results folder. Choose another --out"
                )

    def _recover(self) -> None:
        if not layout.is_stamped(self._folder):
            layout.stamp(self._folder)
        self._shards = recover(self._folder, self._say)
        self._schemas = {
            table: widest_schema(table, (shard.schemas[table] for shard in self._shards))
            for table in layout.SHARD_TABLES
        }
        for shard in self._shards:
            add_columns(self._folder, shard, self._schemas)
        self._write_failures([read_failures(self._folder, self.run_ids())])

    def _write_shard(self, pieces: Mapping[str, Iterable[pa.Table]], ids: Ids) -> None:
        files = {table: encode(pieces[table], schema) for table, schema in self._schemas.items()}
        name = new_shard_name()
        self._lock.confirm()
        try:
            for table in reversed(layout.SHARD_TABLES):
                self._folder.write(f"{table}/{name}", files[table])
        except BaseException:
            with suppress(OSError):  # then the next launch removes them
                self._delete_shard(name)
            raise
        self._shards.append(Shard(name, ids, sum(map(len, files.values())), self._schemas))

    def _delete_shard(self, name: str) -> None:
        for table in layout.SHARD_TABLES:
            self._folder.delete(f"{table}/{name}")

    def _merge(self, sources: list[Shard]) -> None:
        pieces = {table: self._rows(table, sources) for table in layout.SHARD_TABLES}
        self._write_shard(pieces, join_ids(shard.ids for shard in sources))
        for shard in sources:
            self._delete_shard(shard.name)
            self._shards.remove(shard)

    def _rows(self, table: str, shards: list[Shard]) -> Iterator[pa.Table]:
        for shard in shards:
            path = f"{table}/{shard.name}"
            try:
                yield from decode(self._folder.hold(path), self._schemas[table])
            except Exception as error:
                if not is_damage(error):
                    raise
                set_aside(self._folder, shard.name)
                raise SweepError(
                    f"{self._folder.where(path)} is damaged, and was set aside. Run the same "
                    "command again to redo its runs"
                ) from error

    def _write_failures(self, pieces: list[pa.Table]) -> None:
        self._failures = pa.concat_tables(pieces).combine_chunks()
        self._lock.confirm()
        self._folder.write(layout.FAILURES, encode([self._failures], self._failures.schema))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Ctrl-C waits for a step to end, so that it leaves tables that plain pandas can read."""
        try:
            with uninterrupted():
                yield
        except OSError as error:
            raise SweepError(
                f"cannot write to {self._location}: {_cause(error)}. What was stored is safe; "
                "once that is put right, run the same command to go on"
            ) from error


def shards_to_merge(shards: list[Shard]) -> list[Shard]:
    """Several shards of like size, so that a row is rewritten only a few times in all."""
    by_size = defaultdict(list)
    for shard in shards:
        if shard.size < FULL_SHARD_BYTES:
            by_size[int(math.log(FULL_SHARD_BYTES / shard.size, MERGE_WIDTH))].append(shard)
    for alike in by_size.values():
        if len(alike) >= MERGE_WIDTH:
            # No more than fills a shard: the sweep waits while they are merged.
            while sum(shard.size for shard in alike[:-1]) >= FULL_SHARD_BYTES:
                alike.pop()
            return alike
    return []


def _ids(pieces: list[pa.Table]) -> Ids:
    return join_ids(from_text(rows["run_id"].to_pylist()) for rows in pieces)


def _cause(error: OSError) -> str:
    return error.strerror or str(error)
