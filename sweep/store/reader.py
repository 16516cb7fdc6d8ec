"""Reads a results folder rightly at any moment, and changes nothing in its tables."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lcscore import PluginSource
from lcscore.checkpoint import Standing
from sweep.errors import InputError, SweepError
from sweep.plan.ids import Ids, among, from_text, is_id, join_ids, to_text
from sweep.store import checkpoints, layout, records
from sweep.store.folder import Folder, is_missing, open_folder
from sweep.store.lock import lock_for
from sweep.store.neutral import with_neutral_values
from sweep.store.pages import check_page_is_ours, write_page
from sweep.store.parquet import decode, is_damage
from sweep.store.plugins import read_plugin
from sweep.store.schema import COSTS, schema_of, widest_schema
from sweep.store.shards import Shard, Surveyor
from sweep.wording import some_of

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
            if "://" not in self.location and not os.path.exists(os.path.expanduser(location)):
                raise InputError(f"{self.location} is no results folder: it does not exist")
            raise InputError(f"{self.location} is no results folder: it has no {layout.STAMP}")
        self._surveyor = Surveyor(self._folder)

    @staticmethod
    def exists(location: str) -> bool:
        """False where a sweep could start a results folder. Any other place is refused."""
        try:
            folder = open_folder(location)
            if layout.is_stamped(folder):
                return True
            layout.refuse_if_taken(folder)
        except OSError as error:
            raise InputError(f"cannot read {location}: {error}") from None
        return False

    def runs(self) -> pd.DataFrame:
        """Every finished run, sorted by its settings and then by seed."""
        rows = self.table("runs")
        rows = with_neutral_values(rows, rows.column_names)  # a plugin's runs may lie in many files
        settings = [n for n in schema_of("failures").names[1:-1] if n not in ("seed", *COSTS)]
        results = {*schema_of("runs").names, *_words(rows, "result_columns")}
        settings += [name for name in rows.column_names if name not in results]  # plugins'
        varying = [name for name in settings if len(pc.unique(rows[name])) > 1]
        return rows.sort_by([(name, "ascending") for name in [*varying, "seed"]]).to_pandas()

    def failures(self) -> pd.DataFrame:
        """The failed runs that have not finished since."""
        rows = records.read_failures(self._folder)
        if rows is None:
            records.warn_of_damage(self._folder, layout.FAILURES, "no failed run is listed")
            rows = schema_of("failures").empty_table()
        return records.without(rows, self.run_ids()).to_pandas()

    def run_ids(self) -> Ids:
        return join_ids(shard.ids for shard in self._shards())

    def columns(self, table: str) -> list[str]:
        return self._schema(table, None, self._shards()).names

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
                        ids = shard.ids[chosen]
                        for group in read_shard(self._folder, shard, table, schema, ids):
                            yield from (batch for batch in group.to_batches() if len(batch))
                except OSError as error:
                    if not is_missing(error):  # else it was merged into one newer than our list
                        raise
                    unread.append(shard.ids[chosen])
            wanted, shards = join_ids(unread), self._shards() if unread else []

    def manifests(self) -> list[dict[str, Any]]:
        """One for each launch, oldest first."""
        found = records.read_manifests(self._folder)
        for path, manifest in found.items():
            if manifest is None:
                records.warn_of_damage(self._folder, path, "that launch is not listed")
        return [manifest for manifest in found.values() if manifest]

    def latest_launch(self) -> dict[str, Any] | None:
        """Its manifest, unless that is damaged."""
        return next(reversed(records.read_manifests(self._folder).values()), None)

    def findings(self, search: str) -> list[dict[str, Any]]:
        """What each search by this command has found, oldest first."""
        return records.read_findings(self._folder, search)

    def planned_ids(self) -> Ids:
        """The runs that the latest launch set out to have. Empty if that is unknown."""
        ids = records.read_plan(self._folder, self.latest_launch())
        # A launch that is just starting has written its plan, but not yet its manifest.
        if ids is None and not self.is_being_written():
            records.warn_of_damage(self._folder, layout.LATEST_PLAN, "what remains is unknown")
        return join_ids([]) if ids is None else ids

    def outline(self, digest: str) -> dict[str, Any]:
        """As `inputs`, with bytes by their hash."""
        return records.read_outline(self._folder, digest)

    def inputs(
        self, digest: str, read_again: Callable[[], Mapping[str, Any]] | None = None
    ) -> dict[str, Any]:
        """The parsed content of the files that the runs with this `input_digest` read.

        A table that the folder does not keep comes from `read_again`, or else is its `Heading`.
        """
        return records.read_inputs(self._folder, digest, read_again)

    def plugin(self, mark: str) -> PluginSource:
        """Its text. Nothing is run."""
        return read_plugin(self._folder, mark)

    def standings(self) -> dict[str, Standing]:
        """How far each unfinished run had come when it was last saved."""
        return checkpoints.standings(self._folder)

    def is_being_written(self) -> bool:
        return lock_for(self._folder).is_held()

    def check_file_is_ours(self, name: str) -> None:
        """Refuse now, before any work, what `write_file` would refuse."""
        check_page_is_ours(self._folder, name)

    def write_file(self, name: str, data: bytes) -> str:
        """Put an HTML page or a YAML study beside the tables, and say where."""
        write_page(self._folder, name, data)
        return self._folder.where(name)

    def _shards(self) -> list[Shard]:
        survey = self._surveyor.survey()
        if survey.unusable:
            warnings.warn(
                f"{some_of(list(survey.unusable.values()))}. The runs stored there are left out. "
                "Put back a good copy, or launch the sweep that made them again",
                stacklevel=1,
            )
        return survey.live

    def _schema(self, table: str, columns: Sequence[str] | None, shards: list[Shard]) -> pa.Schema:
        schema = widest_schema(table, (shard.schemas[table] for shard in shards))
        for name in columns or ():
            if name not in schema.names:
                raise InputError(f"{table} has no column {name}: it has {', '.join(schema.names)}")
        return schema if columns is None else pa.schema(map(schema.field, columns))


def read_shard(
    folder: Folder, shard: Shard, table: str, schema: pa.Schema, ids: Ids
) -> Iterator[pa.Table]:
    """The rows of some of the runs that count in a shard."""
    try:
        file = folder.hold(shard.paths[table])
        if len(ids) == len(shard.ids) and not shard.repeats:
            yield from decode(file, table, schema)
            return
        keep = pa.array(to_text(ids))
        with_ids = pa.unify_schemas([schema, pa.schema({"run_id": pa.string()})])
        for group in decode(file, table, with_ids):
            yield group.filter(pc.is_in(group["run_id"], keep)).select(schema.names)
    except Exception as error:
        if not is_damage(error):
            raise
        raise SweepError(
            f"{folder.where(shard.paths[table])} is damaged. Put back a good copy, or move it out "
            "of the folder: its runs then count as missing, and their sweep can do them again"
        ) from None


def _words(rows: pa.Table, column: str) -> list[str]:
    texts = pc.unique(rows[column]).drop_null().to_pylist() if column in rows.column_names else []
    return " ".join(texts).split()


def _as_ids(run_ids: Iterable[str] | Ids) -> Ids:
    if isinstance(run_ids, np.ndarray) and run_ids.dtype == np.uint64:
        return run_ids
    return from_text(filter(is_id, map(str, run_ids)))
