"""Reads a results folder rightly at any moment, and changes nothing in its tables."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sweep.errors import InputError
from sweep.plan.ids import Ids, among, from_text, is_id, join_ids, to_text
from sweep.store import layout
from sweep.store.folder import Folder, is_missing, open_folder
from sweep.store.lock import lock_for
from sweep.store.parquet import decode, is_damage, open_parquet
from sweep.store.schema import conform, schema_of, widest_schema
from sweep.store.shards import Shard, Surveyor

if TYPE_CHECKING:
    import pandas as pd


class StoreReader:
    def __init__(self, location: str | os.PathLike[str]) -> None:
        self.location = os.fspath(location)
        try:
            self._folder = open_folder(location)
            stamped = layout.is_stamped(self._folder)
        except OSError as error:
            raise InputError(f"cannot read {self.location}: {error}") from None
        if not stamped:
            raise InputError(f"{self.location} is no results folder: it has no {layout.STAMP}")
        self._surveyor = Surveyor(self._folder)

    @staticmethod
    def exists(location: str) -> bool:
        return layout.is_stamped(open_folder(location))

    def runs(self) -> pd.DataFrame:
        """Every finished run, sorted by its settings and then by seed."""
        rows = self.table("runs")
        settings = [n for n in schema_of("failures").names[1:-1] if n != "seed"]
        varying = [name for name in settings if len(pc.unique(rows[name])) > 1]
        return rows.sort_by([(name, "ascending") for name in [*varying, "seed"]]).to_pandas()

    def failures(self) -> pd.DataFrame:
        return read_failures(self._folder, self.run_ids()).to_pandas()

    def run_ids(self) -> Ids:
        return join_ids(shard.ids for shard in self._shards())

    def table(
        self,
        table: str,
        columns: Sequence[str] | None = None,
        run_ids: Iterable[str] | Ids | None = None,
    ) -> pa.Table:
        batches = list(self.batches(table, columns, run_ids))
        if not batches:
            return self._schema(table, columns, self._shards()).empty_table()
        return pa.Table.from_batches(batches)

    def batches(
        self,
        table: str,
        columns: Sequence[str] | None = None,
        run_ids: Iterable[str] | Ids | None = None,
    ) -> Iterator[pa.RecordBatch]:
        """The rows of each committed run once, contiguous and in order."""
        shards = self._shards()
        schema = self._schema(table, columns, shards)
        wanted = join_ids(shard.ids for shard in shards) if run_ids is None else _as_ids(run_ids)
        while shards:
            found = among(join_ids(shard.ids for shard in shards), wanted)
            ends = np.cumsum([len(shard.ids) for shard in shards])
            unread = []
            for shard, chosen in zip(shards, np.split(found, ends[:-1]), strict=True):
                try:
                    if chosen.any():
                        yield from self._read(table, shard, shard.ids[chosen], schema)
                except OSError as error:
                    if not is_missing(error):  # else it was merged into one newer than our list
                        raise
                    unread.append(shard.ids[chosen])
            wanted, shards = join_ids(unread), self._shards() if unread else []

    def manifests(self) -> list[dict[str, Any]]:
        """One for each launch, oldest first."""
        names = sorted(n for n in self._folder.files(layout.MANIFESTS) if n.endswith(".json"))
        return [json.loads(self._folder.read(f"{layout.MANIFESTS}/{name}")) for name in names]

    def planned_ids(self) -> Ids:
        """The runs that the latest launch set out to have."""
        try:
            return np.frombuffer(self._folder.read(layout.LATEST_PLAN), "<u8")
        except FileNotFoundError:
            return join_ids([])

    def inputs(self, digest: str) -> dict[str, str]:
        """The parsed content of the files that the runs with this `input_digest` read."""
        return json.loads(self._folder.read(f"{layout.INPUTS}/{digest}.json"))

    def is_being_written(self) -> bool:
        return lock_for(self._folder).is_held()

    def write_file(self, name: str, data: bytes) -> str:
        """Put a file such as a report beside the tables, and say where."""
        self._folder.write(name, data)
        return self._folder.where(name)

    def _shards(self) -> list[Shard]:
        survey = self._surveyor.survey()
        for reason in survey.unusable.values():
            warnings.warn(f"{reason}. Its runs are left out; run the sweep again", stacklevel=1)
        return survey.live

    def _schema(self, table: str, columns: Sequence[str] | None, shards: list[Shard]) -> pa.Schema:
        schema = widest_schema(table, (shard.schemas[table] for shard in shards))
        for name in columns or ():
            if name not in schema.names:
                raise InputError(f"{table} has no column {name}: it has {', '.join(schema.names)}")
        return schema if columns is None else pa.schema(map(schema.field, columns))

    def _read(
        self, table: str, shard: Shard, ids: Ids, schema: pa.Schema
    ) -> Iterator[pa.RecordBatch]:
        file = self._folder.hold(f"{table}/{shard.name}")
        if len(ids) == len(shard.ids):
            groups = decode(file, schema)
        else:
            keep = pa.array(to_text(ids))
            with_ids = pa.unify_schemas([schema, pa.schema({"run_id": pa.string()})])
            groups = (
                group.filter(pc.is_in(group["run_id"], keep)).select(schema.names)
                for group in decode(file, with_ids)
            )
        for group in groups:
            yield from (batch for batch in group.to_batches() if len(batch))


def read_failures(folder: Folder, finished: Ids) -> pa.Table:
    """The failed runs that have not finished since. Losing this table loses no result."""
    try:
        with folder.hold(layout.FAILURES) as file:
            rows = open_parquet(file).read()
    except Exception as error:
        if not (is_missing(error) or is_damage(error)):
            raise
        rows = schema_of("failures").empty_table()
    return without(conform(rows, widest_schema("failures", [rows.schema])), finished)


def without(rows: pa.Table, ids: Ids) -> pa.Table:
    if not len(rows):
        return rows
    return rows.filter(~among(from_text(rows["run_id"].to_pylist()), ids))


def _as_ids(run_ids: Iterable[str] | Ids) -> Ids:
    if isinstance(run_ids, np.ndarray) and run_ids.dtype == np.uint64:
        return run_ids
    return from_text(filter(is_id, map(str, run_ids)))
