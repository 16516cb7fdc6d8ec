"""Reads results folders, even while a sweep writes to them. It never changes their tables."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lcscore import PluginSource
from lcscore.interface import Inputs
from lcscore.runs.checkpoint import Standing
from sweep.errors import InputError, SweepError
from sweep.plan.ids import Ids, among, distinct, from_text, is_id, join_ids, to_text
from sweep.plan.shares import Share
from sweep.store import checkpoints, inputs, layout, records
from sweep.store.folder import Folder, is_hidden, is_missing, open_folder
from sweep.store.legacy import (
    FOR_SPECIFICITY,
    SPECIFICITY,
    with_final_specificity,
    with_neutral_values,
)
from sweep.store.lock import lock_for
from sweep.store.parquet import decode, ids_of, is_damage
from sweep.store.parts import Part, Scanner, deduplicate
from sweep.store.schema import COSTS, common_schema, conform, schema_of
from sweep.wording import quantity, some_of

if TYPE_CHECKING:
    import pandas as pd

    from sweep.study.catalog import Record


Found = TypeVar("Found")


class StoreReader:
    """One folder, or several read as one. A run that several hold counts once."""

    def __init__(self, *locations: str | os.PathLike[str]) -> None:
        named = list(dict.fromkeys(os.fspath(location) for location in locations))
        self.folders = [f for each in named if (f := _open(each, among_others=len(named) > 1))]
        if not self.folders:
            raise InputError(f"there is no results folder among [{some_of(named)}]")
        self.location = self.folders[0].location
        self._scanners = list(map(Scanner, self.folders))

    def each(self) -> Iterator[StoreReader]:
        """A reader for each folder. They share this one's scans, so no file is checked twice."""
        for folder, scanner in zip(self.folders, self._scanners, strict=True):
            one = copy(self)
            one.folders, one.location, one._scanners = [folder], folder.location, [scanner]
            yield one

    def describe(self, name: Callable[[str], str] = str) -> str:
        others = len(self.folders) - 1
        return name(self.location) + (f" and {quantity(others, 'more folder')}" if others else "")

    @staticmethod
    def exists(location: str) -> bool:
        """Whether a results folder is there. Raises if none is and none could be started."""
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
        # Once more over all files, since only a plugin's other runs show which parameters it has.
        rows = with_neutral_values(rows, rows.column_names)
        settings = [n for n in schema_of("failures").names[1:-1] if n not in ("seed", *COSTS)]
        results = {*schema_of("runs").names, *_words(rows, "result_columns")}
        settings += [name for name in rows.column_names if name not in results]  # of plugins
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
        return join_ids(part.ids for part in self.parts())

    def columns(self, table: str) -> list[str]:
        return self.schema(table).names

    def schema(self, table: str) -> pa.Schema:
        if table == "failures":
            return self.failed_rows().schema
        return self._schema(table, None, self.parts())

    def table(
        self,
        table: str,
        columns: Sequence[str] | None = None,
        run_ids: Iterable[str] | Ids | None = None,
    ) -> pa.Table:
        batches = list(self.batches(table, columns, run_ids))
        if not batches:
            return self._schema(table, columns, self.parts()).empty_table()
        return pa.Table.from_batches(batches)

    def batches(
        self,
        table: str,
        columns: Sequence[str] | None = None,
        run_ids: Iterable[str] | Ids | None = None,
    ) -> Iterator[pa.RecordBatch]:
        """The rows of each committed run, once. A run's rows are together and in order."""
        parts = self.parts()
        schema = self._schema(table, columns, parts)
        parts = parts if run_ids is None else _narrowed(parts, _as_ids(run_ids))
        while parts:
            unread = []
            for part in parts:
                try:
                    for group in read_part(part, table, schema):
                        yield from (batch for batch in group.to_batches() if len(batch))
                except OSError as error:
                    if not is_missing(error):
                        raise
                    unread.append(part.ids)  # it has been merged away since we listed it
            parts = self.parts(join_ids(unread)) if unread else []

    def parts(self, run_ids: Ids | None = None) -> list[Part]:
        """The parts that count. Given `run_ids`, each is narrowed to what it holds of them."""
        scans = [scanner.scan() for scanner in self._scanners]
        if faults := [fault for scan in scans for fault in scan.unusable.values()]:
            warnings.warn(
                f"{some_of(faults)}. The runs stored there are left out. "
                "Put back a good copy, or launch the sweep that made them again",
                stacklevel=1,
            )
        live = sorted((s for scan in scans for s in scan.live), key=lambda s: s.name)
        live = deduplicate(live).live if len(scans) > 1 else live
        return live if run_ids is None else _narrowed(live, run_ids)

    def manifests(self) -> list[records.Manifest]:
        """One for each launch and each merge, oldest first."""
        found = {}
        for folder in self.folders:
            for path, manifest in records.read_manifests(folder).items():
                if manifest is None:
                    records.warn_of_damage(folder, path, "that launch is not listed")
                else:
                    found[path] = manifest
        return [found[path] for path in sorted(found)]

    def latest_launch(self) -> records.Manifest | None:
        """The first folder's latest manifest, unless that is damaged."""
        return records.latest_launch(self.folders[0])

    def findings(self, search: str) -> list[records.Finding]:
        """What each search by this command has found, oldest first."""
        found = {k: v for f in self.folders for k, v in records.read_findings(f, search).items()}
        return [found[written] for written in sorted(found)]

    def planned_ids(self, arrays: list[records.JobArray] | None = None) -> Ids:
        """The runs that were planned by the latest launch into each folder, or by its array."""
        arrays = self.arrays() if arrays is None else arrays
        plans = [ids for array in arrays for ids in array.planned.values()]
        plans += self.whole_plans()
        return plans[0] if len(plans) == 1 else distinct(join_ids(plans))

    def whole_plans(self) -> list[Ids]:
        """The ids that each folder's latest launch planned, unless that launch was a shard."""
        return [
            one.latest_plan() for one in self.each() if "shard" not in (one.latest_launch() or ())
        ]

    def latest_plan(self) -> Ids:
        """The ids that `latest_launch` planned, or none if they are unknown."""
        ids = records.read_plan(self.folders[0], self.latest_launch())
        # A launch that is just starting has written its plan, but not yet its manifest.
        if ids is None and not self.is_being_written():
            records.warn_of_damage(self.folders[0], layout.LATEST_PLAN, "what remains is unknown")
        return join_ids([]) if ids is None else ids

    def written_at(self) -> float:
        """When a run was last stored or saved."""
        files = (f.files(place) for f in self.folders for place in ("runs", layout.CHECKPOINTS))
        return max((file.mtime_ns / 1e9 for found in files for file in found.values()), default=0)

    def arrays(self, manifests: list[records.Manifest] | None = None) -> list[records.JobArray]:
        held = {
            f"{layout.MANIFESTS}/{n}": f for f in self.folders for n in f.files(layout.MANIFESTS)
        }

        def plan_of(share: Share, launch: records.Manifest) -> Ids | None:
            path = records.plan_path(share)
            return records.read_plan(held[path], launch, path) if path in held else None

        return list(records.job_arrays(manifests or self.manifests(), plan_of))

    def outline(self, digest: str) -> dict[str, Any]:
        """Like `inputs`, but with a hash in place of any binary content."""
        return self._from_any(lambda folder: inputs.read_outline(folder, digest))

    def inputs(self, digest: str, read_again: Callable[[], Inputs] | None = None) -> dict[str, Any]:
        """The parsed content of the files that the runs with this `input_digest` read.

        A table that the folder does not keep comes from `read_again`, or else is its `Heading`.
        """
        return self._from_any(lambda folder: inputs.read_inputs(folder, digest, read_again))

    def inputs_of(self, run: Record) -> Inputs:
        """Those of one stored run, which may have read no file."""
        digest = run["input_digest"]
        return self.inputs(digest) if isinstance(digest, str) else {}

    def plugin(self, mark: str) -> PluginSource:
        """The stored source of the plugin with this code hash. Nothing is run."""
        return self._from_any(lambda folder: inputs.read_plugin(folder, mark))

    def standings(self) -> dict[str, Standing]:
        """How far each unfinished run had come when it was last saved."""
        return {k: v for folder in self.folders for k, v in checkpoints.standings(folder).items()}

    def is_being_written(self) -> bool:
        return any(lock_for(folder).is_held() for folder in self.folders)

    def check_file_is_ours(self, name: str) -> None:
        """Refuse now, before any work, what `write_file` would refuse."""
        layout.refuse_if_edited(self.folders[0], name)

    def write_file(self, name: str, data: bytes) -> str:
        """Put an HTML page or a YAML study into the first folder, and return its address."""
        layout.write_document(self.folders[0], name, data)
        return self.folders[0].where(name)

    def write_exports(self, files: dict[str, bytes]) -> None:
        layout.write_exports(self.folders[0], files)

    def _from_any(self, read: Callable[[Folder], Found]) -> Found:
        for folder in self.folders[:-1]:
            with suppress(InputError):
                return read(folder)
        return read(self.folders[-1])

    def _schema(self, table: str, columns: Sequence[str] | None, parts: list[Part]) -> pa.Schema:
        schema = common_schema(table, (part.schemas[table] for part in parts))
        for name in columns or ():
            if name not in schema.names:
                raise InputError(f"{table} has no column {name}: it has {', '.join(schema.names)}")
        return schema if columns is None else pa.schema(map(schema.field, columns))


def read_part(part: Part, table: str, schema: pa.Schema) -> Iterator[pa.Table]:
    """One table's rows for the runs that count in this part, a row group at a time."""
    if table != "runs" or SPECIFICITY not in schema.names:
        yield from _read_as_stored(part, table, schema)
        return

    def read(other: str, columns: list[str]) -> Iterator[pa.Table]:
        return _read_as_stored(part, other, pa.schema(map(schema_of(other).field, columns)))

    wider = pa.unify_schemas([schema, pa.schema(map(schema_of(table).field, FOR_SPECIFICITY))])
    for runs in _read_as_stored(part, table, wider):
        try:
            runs = with_final_specificity(runs, read)
        except (SweepError, OSError) as error:
            # Runs still open if their curves or rules are damaged, or have just been merged away.
            if isinstance(error, OSError) and not is_missing(error):
                raise
        yield runs.select(schema.names)


def _read_as_stored(part: Part, table: str, schema: pa.Schema) -> Iterator[pa.Table]:
    try:
        file = part.folder.hold(part.paths[table])
        if not part.has_others:
            yield from decode(file, table, schema)
            return
        keep = pa.array(to_text(part.ids))
        with_ids = pa.unify_schemas([schema, pa.schema({"run_id": pa.string()})])
        for group in decode(file, table, with_ids):
            yield group.filter(pc.is_in(group["run_id"], keep)).select(schema.names)
    except Exception as error:
        if not is_damage(error):
            raise
        raise SweepError(
            f"{part.folder.where(part.paths[table])} is damaged. Put back a good copy, or move "
            "it out of the folder: its runs then count as missing, and their sweep redoes them"
        ) from None


def _open(location: str, among_others: bool) -> Folder | None:
    try:
        folder = open_folder(location)
        if layout.is_stamped(folder):
            return folder
        if "://" not in location and not os.path.exists(os.path.expanduser(location)):
            raise InputError(f"{location} is no results folder: it does not exist")
        # A shell pattern may also match a job's log, or the folder of a job that died at once.
        if among_others and (os.path.isfile(location) or all(map(is_hidden, folder.tree("")))):
            warnings.warn(f"{location} holds no results, and is passed over", stacklevel=1)
            return None
    except OSError as error:
        raise InputError(f"cannot read {location}: {error}") from None
    raise InputError(f"{location} is no results folder: it has no {layout.STAMP}")


def _narrowed(parts: list[Part], ids: Ids) -> list[Part]:
    found = among(join_ids(part.ids for part in parts), ids)
    ends = np.cumsum([len(part.ids) for part in parts], dtype=int)
    return [
        part if chosen.all() else replace(part, ids=part.ids[chosen], has_others=True)
        for part, chosen in zip(parts, np.split(found, ends[:-1]), strict=False)
        if chosen.any()
    ]


def _words(rows: pa.Table, column: str) -> list[str]:
    texts = pc.unique(rows[column]).drop_null().to_pylist() if column in rows.column_names else []
    return " ".join(texts).split()


def _as_ids(run_ids: Iterable[str] | Ids) -> Ids:
    if isinstance(run_ids, np.ndarray) and run_ids.dtype == np.uint64:
        return run_ids
    return from_text(filter(is_id, map(str, run_ids)))
