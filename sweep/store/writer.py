"""The one writer of a results folder: it buffers results, commits them, and merges small parts."""

import math
import os
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from lcscore import PluginSource
from lcscore.interface import Inputs
from sweep.errors import InputError, SweepError
from sweep.interrupts import uninterrupted
from sweep.plan.ids import Ids, among, from_text, join_ids, to_text
from sweep.store import checkpoints, layout, records
from sweep.store.folder import Folder, LocalFolder, open_folder
from sweep.store.inputs import write_inputs, write_plugins
from sweep.store.lock import lock_for
from sweep.store.parquet import encode, ids_of
from sweep.store.parts import (
    FULL_PART_BYTES,
    Part,
    delete_part,
    new_part_name,
    paths_of,
    recover,
    set_aside,
)
from sweep.store.reader import read_part
from sweep.store.schema import conform, schema_of, schema_to_write
from sweep.wording import quantity

COMMIT_SECONDS = 3.0
COMMIT_BYTES = 64 << 20  # of results in memory
MERGE_WIDTH = 8  # this many small parts of like size are merged into one


class StoreWriter:
    """A context manager, which holds the folder's lock. Leaving it commits what is buffered."""

    def __init__(
        self,
        location: str | os.PathLike[str],
        say: Callable[[str], None],
        columns: Mapping[str, pa.Schema] | None = None,
    ) -> None:
        """For a merge, `columns` gives each table's schema in the folders that are copied."""
        self._location = os.fspath(location)
        self._columns = {table: [schema] for table, schema in (columns or {}).items()}
        self._say = say
        self._buffer: list[Mapping[str, pa.Table]] = []
        self._buffered_bytes = 0
        self._committed_at = time.monotonic()
        self._merge_is_due = True

    def __enter__(self) -> Self:
        try:
            self._folder = open_folder(self._location)
            if not layout.is_stamped(self._folder):
                layout.refuse_if_taken(self._folder)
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
        return join_ids(part.ids for part in self._parts)

    def record_launch(self, manifest: records.Manifest, ids: Ids) -> None:
        with self._writing(confirm=True):
            records.write_launch(self._folder, manifest, ids)

    def record_inputs(self, inputs: Mapping[str, Inputs], keep_table: bool) -> None:
        with self._writing(confirm=True):
            write_inputs(self._folder, inputs, keep_table)

    def record_finding(self, search: str, question: object, finding: records.Finding) -> None:
        self.commit()  # a finding must never be stored without the runs behind it
        with self._writing(confirm=True):
            records.write_finding(self._folder, search, question, finding)

    def keep_plugins(self, sources: Iterable[PluginSource]) -> None:
        with self._writing():
            write_plugins(self._folder, sources)

    def save_checkpoint(self, run_id: str, state: bytes) -> None:
        with self._writing(confirm=True):
            self._folder.write(checkpoints.path_of(run_id), state)
            self._checkpointed.add(run_id)

    def checkpoints_of(self, ids: Ids) -> dict[str, bytes]:
        found = {}
        for run_id in self._with_checkpoints(ids):
            with suppress(OSError):  # then the run starts afresh
                found[run_id] = self._folder.read(checkpoints.path_of(run_id))
        return found

    def add(
        self,
        tables: Mapping[str, pa.Table],
        size: int = 0,
        files: Mapping[str, bytes] | None = None,
    ) -> None:
        """Take all the rows of some runs, by table. They need `size` bytes of memory.

        `files` has the tables that a worker has encoded. If they have this folder's columns, the
        runs are committed at once as a part of their own. Other runs wait for the next commit.
        """
        if files:
            opened = {table: pq.ParquetFile(pa.BufferReader(file)) for table, file in files.items()}
            if all(f.schema_arrow.names == self._schemas[t].names for t, f in opened.items()):
                with self._writing():
                    self._commit([tables], files)
                return
            tables = {**tables, **{t: f.read(use_threads=False) for t, f in opened.items()}}
        self._buffer.append(tables)  # in one step, so that Ctrl-C cannot separate a run's rows
        self._buffered_bytes += size
        if self._buffered_bytes >= COMMIT_BYTES:
            self.commit()

    def take_records(self, sources: list[Folder], merge: records.Manifest, ids: Ids) -> None:
        """Write a merge's manifest, unless it repeats the last, and copy the sources' records."""
        with self._writing(confirm=True):
            latest = records.latest_launch(self._folder) or {}
            is_newest = records.last_launched([self._folder]) > records.last_launched(sources)
            if not ("merged" in latest and latest.get("planned_runs") == len(ids) and is_newest):
                records.write_launch(self._folder, merge, ids, sources)
            records.copy_records(sources, self._folder)

    def take(self, parts: list[Part]) -> None:
        """Store other folders' parts as one. A single part with our columns is just copied."""
        first, ids = parts[0], join_ids(part.ids for part in parts)
        if len(parts) == 1 and self._is_tidy(first):
            _read_whole(first)  # a damaged copy must not hide a good one in another folder
            files = {table: first.folder.read(path) for table, path in first.paths.items()}
        else:
            files = self._joined(parts)
        with self._writing():
            self._write_part(files, ids)
            self._drop_checkpoints(ids)

    def take_unfinished(self, failures: pa.Table, sources: Iterable[Folder]) -> None:
        """Copy the failures and the checkpoints of the runs that this folder lacks."""
        finished = self.run_ids()
        kept = records.without(self._failures, join_ids([finished, ids_of(failures)]))
        with self._writing():
            self._write_failures([kept, conform(records.without(failures, finished), kept.schema)])
        for source in sources:
            saved = from_text(checkpoints.saved_runs(source) - self._checkpointed)
            for run_id in to_text(saved[~among(saved, finished)]):
                with suppress(OSError):  # then the run starts afresh
                    self.save_checkpoint(run_id, source.read(checkpoints.path_of(run_id)))

    def keep_up(self) -> None:
        """Call often: it commits and merges when either is due."""
        if time.monotonic() - self._committed_at >= COMMIT_SECONDS:
            self.commit()
        if self._merge_is_due:  # a folder may have thousands of parts to look through
            self._merge_is_due = False
            if sources := parts_to_merge(self._parts):
                with self._writing():
                    self._merge(sources)

    def commit(self) -> None:
        with self._writing():
            batches, self._buffer, self._buffered_bytes = self._buffer, [], 0
            self._committed_at = time.monotonic()
            self._commit(batches, {})

    def _commit(self, batches: list[Mapping[str, pa.Table]], files: Mapping[str, bytes]) -> None:
        rows = defaultdict(list)
        for tables in batches:
            for table, piece in tables.items():
                rows[table].append(piece)
        finished, failed = (join_ids(map(ids_of, rows[table])) for table in ("runs", "failures"))
        if len(finished):
            encoded = {t: files.get(t) or encode(rows[t], s) for t, s in self._schemas.items()}
            self._write_part(encoded, finished)
            self._drop_checkpoints(finished)
        kept = records.without(self._failures, join_ids([finished, failed]))
        if len(failed) or len(kept) < len(self._failures):
            self._write_failures([kept, *(conform(f, kept.schema) for f in rows["failures"])])

    def _recover(self) -> None:
        if not layout.is_stamped(self._folder):
            layout.stamp(self._folder)
        self._parts = recover(self._folder, self._lock.confirm, self._say)
        self._schemas = {
            table: self._widened(table, *(part.schemas[table] for part in self._parts))
            for table in layout.PART_TABLES
        }
        returned = sum(len(part.ids) for part in self._parts if not part.is_in_place)
        for part in [part for part in self._parts if not self._is_tidy(part)]:
            self._merge([part])
        if returned:
            self._say(f"Took back {quantity(returned, 'run')} whose files are whole again.")
        self._recover_records()
        self._checkpointed = checkpoints.saved_runs(self._folder)
        checkpoints.delete_unfinished_writes(self._folder)
        self._drop_checkpoints(self.run_ids())

    def _widened(self, table: str, *stored: pa.Schema) -> pa.Schema:
        return schema_to_write(table, [*stored, *self._columns.get(table, ())])

    def _with_checkpoints(self, ids: Ids) -> list[str]:
        saved = from_text(list(self._checkpointed))
        return list(to_text(saved[among(saved, ids)])) if len(saved) else []

    def _drop_checkpoints(self, finished: Ids) -> None:
        for run_id in self._with_checkpoints(finished):
            self._folder.delete(checkpoints.path_of(run_id))
            self._checkpointed.remove(run_id)

    def _is_tidy(self, part: Part) -> bool:
        """Whether pandas, which knows nothing of parts, would read this one correctly."""
        has_all_columns = all(
            set(part.schemas[table].names) == set(schema.names)
            for table, schema in self._schemas.items()
        )
        return has_all_columns and part.is_in_place and not part.has_others

    def _recover_records(self) -> None:
        failures = records.read_failures(self._folder)
        found = {**records.read_manifests(self._folder), layout.FAILURES: failures}
        for path in [path for path, content in found.items() if content is None]:
            place = set_aside(self._folder, [path])
            self._say(f"{self._folder.where(path)} is damaged. Moved to {place}; no run is lost.")
        if failures is None:
            failures = schema_of("failures").empty_table()
        failures = conform(failures, self._widened("failures", failures.schema))
        self._write_failures([records.without(failures, self.run_ids())])

    def _write_part(self, files: Mapping[str, bytes], ids: Ids) -> Part:
        name, size = new_part_name(after=self._parts), sum(map(len, files.values()))
        part = Part(self._folder, name, ids, size, self._schemas, paths_of(name))
        self._lock.confirm()
        try:
            for table in reversed(layout.PART_TABLES):
                self._folder.write(part.paths[table], files[table])
        except BaseException:
            # Not on S3: an upload that seemed to fail may have arrived, and another writer may
            # already have deleted older copies of its runs.
            if isinstance(self._folder, LocalFolder):
                with suppress(OSError):  # then the next launch sets them aside
                    delete_part(part)
            raise
        self._parts.append(part)
        self._merge_is_due = True
        return part

    def _merge(self, sources: list[Part]) -> None:
        merged = self._write_part(self._joined(sources), join_ids(part.ids for part in sources))
        _read_whole(merged)  # before it becomes the only copy of these runs
        for part in sources:
            delete_part(part)
            self._parts.remove(part)

    def _joined(self, parts: list[Part]) -> dict[str, bytes]:
        """A file for each table, with the rows of all these parts and this folder's columns."""
        return {
            table: encode(chain(*(read_part(part, table, schema) for part in parts)), schema)
            for table, schema in self._schemas.items()
        }

    def _write_failures(self, pieces: list[pa.Table]) -> None:
        self._failures = pa.concat_tables(pieces).combine_chunks()
        self._lock.confirm()
        self._folder.write(layout.FAILURES, encode([self._failures], self._failures.schema))

    @contextmanager
    def _writing(self, confirm: bool = False) -> Iterator[None]:
        """Hold back Ctrl-C until the step ends, so that plain pandas can read what is left."""
        try:
            with uninterrupted():
                if confirm:
                    self._lock.confirm()
                yield
        except OSError as error:
            with suppress(OSError):
                self._lock.confirm()  # a takeover would be the real cause
            raise SweepError(
                f"cannot write to {self._location}: {_cause(error)}. What was stored is safe; "
                "once that is put right, run the same command to go on"
            ) from error


def parts_to_merge(parts: list[Part]) -> list[Part]:
    """Several parts of like size, so that a row is rewritten only a few times in all."""
    by_size = defaultdict(list)
    for part in parts:
        if part.size < FULL_PART_BYTES:
            by_size[int(math.log(FULL_PART_BYTES / part.size, MERGE_WIDTH))].append(part)
    for alike in by_size.values():
        if len(alike) >= MERGE_WIDTH:
            # Take only enough to fill a part, since the sweep waits while they are merged.
            while sum(part.size for part in alike[:-1]) >= FULL_PART_BYTES:
                alike.pop()
            return alike
    return []


def _read_whole(part: Part) -> None:
    """Raises if any page of its files is damaged."""
    for table, schema in part.schemas.items():
        deque(read_part(part, table, schema), maxlen=0)


def _cause(error: OSError) -> str:
    return error.strerror or str(error)
