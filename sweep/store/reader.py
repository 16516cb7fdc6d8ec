"""Reads results folders rightly at any moment, and changes nothing in their tables."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lcscore import PluginSource
from lcscore.checkpoint import Standing
from sweep.errors import InputError, SweepError
from sweep.plan.ids import Ids, among, distinct, from_text, is_id, join_ids, to_text
from sweep.plan.shares import Share
from sweep.store import checkpoints, layout, records
from sweep.store.array import Array, arrays
from sweep.store.folder import Folder, is_hidden, is_missing, open_folder
from sweep.store.lock import lock_for
from sweep.store.neutral import with_neutral_values
from sweep.store.pages import check_page_is_ours, write_page
from sweep.store.parquet import decode, ids_of, is_damage
from sweep.store.plugins import read_plugin
from sweep.store.schema import COSTS, common_schema, conform, schema_of
from sweep.store.shards import Shard, Surveyor, settle_overlaps
from sweep.wording import quantity, some_of

if TYPE_CHECKING:
    import pandas as pd


Found = TypeVar("Found")


class StoreReader:
    """Several folders read as one, in which a run counts once. A report goes to the first."""

    def __init__(self, *locations: str | os.PathLike[str]) -> None:
        named = list(dict.fromkeys(os.fspath(location) for location in locations))
        self.folders = [f for each in named if (f := _open(each, among_others=len(named) > 1))]
        if not self.folders:
            raise InputError(f"there is no results folder among [{some_of(named)}]")
        self.location = self.folders[0].location
        self._surveyors = list(map(Surveyor, self.folders))

    def each(self) -> Iterator[StoreReader]:
        """A reader of each folder, which knows what this one has read."""
        for folder, surveyor in zip(self.folders, self._surveyors, strict=True):
            one = copy(self)
            one.folders, one.location, one._surveyors = [folder], folder.location, [surveyor]
            yield one

    def describe(self, name: Callable[[str], str] = str) -> str:
        others = len(self.folders) - 1
        return name(self.location) + (f" and {quantity(others, 'more folder')}" if others else "")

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
        return self.failed_rows().to_pandas()

    def failed_rows(self) -> pa.Table:
        """The failed runs that have not finished since, each once."""
        found = [schema_of("failures").empty_table()]
        for folder in self.folders:
            if (rows := records.read_failures(folder)) is None:
                records.warn_of_damage(folder, layout.FAILURES, "no failed run is listed")
            else:
                found.append(rows)
        schema = common_schema("failures", (rows.schema for rows in found))
        rows = pa.concat_tables(conform(each, schema) for each in found)
        rows = rows.take(np.sort(np.unique(ids_of(rows), return_index=True)[1]))
        return records.without(rows, self.run_ids()) if len(rows) else rows

    def run_ids(self) -> Ids:
        return join_ids(shard.ids for shard in self.shards())

    def columns(self, table: str) -> list[str]:
        return self.schema(table).names

    def schema(self, table: str) -> pa.Schema:
        if table == "failures":
            return self.failed_rows().schema
        return self._schema(table, None, self.shards())

    def table(
        self,
        table: str,
        columns: Sequence[str] | None = None,
        run_ids: Iterable[str] | Ids | None = None,
    ) -> pa.Table:
        batches = list(self.batches(table, columns, run_ids))
        if not batches:
            return self._schema(table, columns, self.shards()).empty_table()
        return pa.Table.from_batches(batches)

    def batches(
        self,
        table: str,
        columns: Sequence[str] | None = None,
        run_ids: Iterable[str] | Ids | None = None,
    ) -> Iterator[pa.RecordBatch]:
        """The rows of each committed run once, contiguous and in order."""
        shards = self.shards()
        schema = self._schema(table, columns, shards)
        shards = shards if run_ids is None else _narrowed(shards, _as_ids(run_ids))
        while shards:
            unread = []
            for shard in shards:
                try:
                    for group in read_shard(shard, table, schema):
                        yield from (batch for batch in group.to_batches() if len(batch))
                except OSError as error:
                    if not is_missing(error):  # else it was merged into one newer than our list
                        raise
                    unread.append(shard.ids)
            shards = self.shards(join_ids(unread)) if unread else []

    def shards(self, run_ids: Ids | None = None) -> list[Shard]:
        """Those that count, or what they hold of these runs."""
        surveys = [surveyor.survey() for surveyor in self._surveyors]
        if faults := [fault for survey in surveys for fault in survey.unusable.values()]:
            warnings.warn(
                f"{some_of(faults)}. The runs stored there are left out. "
                "Put back a good copy, or launch the sweep that made them again",
                stacklevel=1,
            )
        live = sorted((s for survey in surveys for s in survey.live), key=lambda s: s.name)
        live = settle_overlaps(live).live if len(surveys) > 1 else live
        return live if run_ids is None else _narrowed(live, run_ids)

    def manifests(self) -> list[dict[str, Any]]:
        """One for each launch and each merge, oldest first."""
        found = {}
        for folder in self.folders:
            for path, manifest in records.read_manifests(folder).items():
                if manifest is None:
                    records.warn_of_damage(folder, path, "that launch is not listed")
                else:
                    found[path] = manifest
        return [found[path] for path in sorted(found)]

    def latest_launch(self) -> dict[str, Any] | None:
        """The first folder's latest manifest, unless that is damaged."""
        return records.latest_launch(self.folders[0])

    def findings(self, search: str) -> list[dict[str, Any]]:
        """What each search by this command has found, oldest first."""
        found = {k: v for f in self.folders for k, v in records.read_findings(f, search).items()}
        return [found[written] for written in sorted(found)]

    def planned_ids(self, arrays: list[Array] | None = None) -> Ids:
        """The runs that the latest launch into each folder, or its job array, set out to have."""
        arrays = self.arrays() if arrays is None else arrays
        plans = [ids for array in arrays for ids in array.planned.values()]
        plans += self.whole_plans()
        return plans[0] if len(plans) == 1 else distinct(join_ids(plans))

    def whole_plans(self) -> list[Ids]:
        """Those of the latest launches that were no shards."""
        return [
            one.latest_plan() for one in self.each() if "shard" not in (one.latest_launch() or ())
        ]

    def latest_plan(self) -> Ids:
        """Those of `latest_launch` alone. Empty if they are unknown."""
        ids = records.read_plan(self.folders[0], self.latest_launch())
        # A launch that is just starting has written its plan, but not yet its manifest.
        if ids is None and not self.is_being_written():
            records.warn_of_damage(self.folders[0], layout.LATEST_PLAN, "what remains is unknown")
        return join_ids([]) if ids is None else ids

    def written_at(self) -> float:
        """When a run was last stored or saved."""
        files = (f.files(place) for f in self.folders for place in ("runs", layout.CHECKPOINTS))
        return max((file.mtime_ns / 1e9 for found in files for file in found.values()), default=0)

    def arrays(self, manifests: list[records.Manifest] | None = None) -> list[Array]:
        held = {
            f"{layout.MANIFESTS}/{n}": f for f in self.folders for n in f.files(layout.MANIFESTS)
        }

        def plan_of(share: Share, launch: records.Manifest) -> Ids | None:
            path = records.plan_path(share)
            return records.read_plan(held[path], launch, path) if path in held else None

        return list(arrays(manifests or self.manifests(), plan_of))

    def outline(self, digest: str) -> dict[str, Any]:
        """As `inputs`, with bytes by their hash."""
        return self._from_any(lambda folder: records.read_outline(folder, digest))

    def inputs(
        self, digest: str, read_again: Callable[[], Mapping[str, Any]] | None = None
    ) -> dict[str, Any]:
        """The parsed content of the files that the runs with this `input_digest` read.

        A table that the folder does not keep comes from `read_again`, or else is its `Heading`.
        """
        return self._from_any(lambda folder: records.read_inputs(folder, digest, read_again))

    def plugin(self, mark: str) -> PluginSource:
        """Its text. Nothing is run."""
        return self._from_any(lambda folder: read_plugin(folder, mark))

    def standings(self) -> dict[str, Standing]:
        """How far each unfinished run had come when it was last saved."""
        return {k: v for folder in self.folders for k, v in checkpoints.standings(folder).items()}

    def is_being_written(self) -> bool:
        return any(lock_for(folder).is_held() for folder in self.folders)

    def check_file_is_ours(self, name: str) -> None:
        """Refuse now, before any work, what `write_file` would refuse."""
        check_page_is_ours(self.folders[0], name)

    def write_file(self, name: str, data: bytes) -> str:
        """Put an HTML page or a YAML study beside the tables, and say where."""
        write_page(self.folders[0], name, data)
        return self.folders[0].where(name)

    def _from_any(self, read: Callable[[Folder], Found]) -> Found:
        for folder in self.folders[:-1]:
            with suppress(InputError):
                return read(folder)
        return read(self.folders[-1])

    def _schema(self, table: str, columns: Sequence[str] | None, shards: list[Shard]) -> pa.Schema:
        schema = common_schema(table, (shard.schemas[table] for shard in shards))
        for name in columns or ():
            if name not in schema.names:
                raise InputError(f"{table} has no column {name}: it has {', '.join(schema.names)}")
        return schema if columns is None else pa.schema(map(schema.field, columns))


def read_shard(shard: Shard, table: str, schema: pa.Schema) -> Iterator[pa.Table]:
    """The rows of the runs that count in it."""
    try:
        file = shard.folder.hold(shard.paths[table])
        if not shard.repeats:
            yield from decode(file, table, schema)
            return
        keep = pa.array(to_text(shard.ids))
        with_ids = pa.unify_schemas([schema, pa.schema({"run_id": pa.string()})])
        for group in decode(file, table, with_ids):
            yield group.filter(pc.is_in(group["run_id"], keep)).select(schema.names)
    except Exception as error:
        if not is_damage(error):
            raise
        raise SweepError(
            f"{shard.folder.where(shard.paths[table])} is damaged. Put back a good copy, or move "
            "it out of the folder: its runs then count as missing, and their sweep redoes them"
        ) from None


def _open(location: str, among_others: bool) -> Folder | None:
    try:
        folder = open_folder(location)
        if layout.is_stamped(folder):
            return folder
        if "://" not in location and not os.path.exists(os.path.expanduser(location)):
            raise InputError(f"{location} is no results folder: it does not exist")
        # A pattern may take in a job's log, or the folder of a task that was killed at once.
        if among_others and (os.path.isfile(location) or all(map(is_hidden, folder.tree("")))):
            warnings.warn(f"{location} holds no results, and is passed over", stacklevel=1)
            return None
    except OSError as error:
        raise InputError(f"cannot read {location}: {error}") from None
    raise InputError(f"{location} is no results folder: it has no {layout.STAMP}")


def _narrowed(shards: list[Shard], ids: Ids) -> list[Shard]:
    found = among(join_ids(shard.ids for shard in shards), ids)
    ends = np.cumsum([len(shard.ids) for shard in shards], dtype=int)
    return [
        shard if chosen.all() else replace(shard, ids=shard.ids[chosen], repeats=True)
        for shard, chosen in zip(shards, np.split(found, ends[:-1]), strict=False)
        if chosen.any()
    ]


def _words(rows: pa.Table, column: str) -> list[str]:
    texts = pc.unique(rows[column]).drop_null().to_pylist() if column in rows.column_names else []
    return " ".join(texts).split()


def _as_ids(run_ids: Iterable[str] | Ids) -> Ids:
    if isinstance(run_ids, np.ndarray) and run_ids.dtype == np.uint64:
        return run_ids
    return from_text(filter(is_id, map(str, run_ids)))
