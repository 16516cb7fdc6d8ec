"""Turns results into rows of the tables. Workers do this, to spare the driver."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from lcscore import Result
from lcscore.interface import Columns, RawRows
from sweep.plan.ids import DIGITS
from sweep.plan.plan import RunSpec
from sweep.store.parquet import encode
from sweep.store.parts import FULL_PART_BYTES
from sweep.store.schema import launch_schema

SERIES = ("curves", "populations")
BYTES_WORTH_ENCODING = 3 * FULL_PART_BYTES  # Parquet takes a third of the room, or less
ROWS_WORTH_COMPRESSING = 500  # for fewer, the fixed cost of each column outweighs the gain

# For each set of column names, the values of all its rows in one flat list.
Records = dict[tuple[str, ...], list[Any]]
Series = list[tuple[str, RawRows]]  # with the id of each run


class Rows:
    """The rows of some runs, for all four tables."""

    def __init__(self) -> None:
        self._records: dict[str, Records] = {"runs": {}, "failures": {}}
        self._series: dict[str, Series] = {table: [] for table in SERIES}
        self.size = 0  # bytes, roughly
        self._schemas = {table: launch_schema(table) for table in (*self._records, *self._series)}
        self._row_bytes = {t: 8 * len(schema) + DIGITS for t, schema in self._schemas.items()}

    def add(self, spec: RunSpec, result: Result, cpu_seconds: float | None = None) -> None:
        outcome = {**result.summary, "total_cpu_seconds": cpu_seconds}
        self._add_record("runs", {**spec.settings, **spec.identity, **outcome})
        self.size += self._row_bytes["runs"]
        for table, rows in ("curves", result.raw_curve), ("populations", result.raw_population):
            if rows:
                self._series[table].append((spec.identity["run_id"], rows))
                self.size += rows.text_bytes + self._row_bytes[table] * rows.length

    def add_failure(self, spec: RunSpec, error: str, cpu_seconds: float | None = None) -> None:
        outcome = {"total_cpu_seconds": cpu_seconds, "error": error}
        self._add_record("failures", {**spec.settings, **spec.identity, **outcome})

    def _add_record(self, table: str, record: Mapping[str, Any]) -> None:
        self._records[table].setdefault(tuple(record), []).extend(record.values())

    def tables(self) -> dict[str, pa.Table]:
        """The tables that have any rows."""
        records = {t: _from_records(r, self._schemas[t]) for t, r in self._records.items() if r}
        return records | {
            t: _from_series(s, self._schemas[t]) for t, s in self._series.items() if s
        }


def pack(tables: Mapping[str, pa.Table]) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """A batch's tables for the driver: some as Arrow streams, and the others as Parquet files.

    Curves and rules that fill a part by themselves become files, which the driver stores without
    decoding them. The driver pools everything else with other batches, and encodes it.
    """
    series = {name: tables[name] for name in SERIES if name in tables}
    files = {}
    if sum(rows.nbytes for rows in series.values()) >= BYTES_WORTH_ENCODING:
        files = {name: encode([rows], rows.schema) for name, rows in series.items()}
    if sum(map(len, files.values())) < FULL_PART_BYTES:  # the driver would have to merge them
        files = {}
    return {name: _to_stream(rows) for name, rows in tables.items() if name not in files}, files


def unpack(streams: Mapping[str, bytes]) -> dict[str, pa.Table]:
    options = pa.ipc.IpcReadOptions(use_threads=False)
    return {
        name: pa.ipc.open_stream(data, options=options).read_all() for name, data in streams.items()
    }


def _to_stream(rows: pa.Table) -> bytes:
    """Arrow's wire format, which a driver with another version of pyarrow can read too."""
    sink = pa.BufferOutputStream()
    codec = "lz4" if len(rows) >= ROWS_WORTH_COMPRESSING else None
    options = pa.ipc.IpcWriteOptions(compression=codec, use_threads=False)
    with pa.ipc.new_stream(sink, rows.schema, options=options) as stream:
        stream.write_table(rows.combine_chunks())
    return sink.getvalue().to_pybytes()


def _from_records(records: Records, schema: pa.Schema) -> pa.Table:
    return pa.concat_tables(
        _table({name: values[i :: len(names)] for i, name in enumerate(names)}, schema)
        for names, values in records.items()
    )


def _from_series(series: Series, schema: pa.Schema) -> pa.Table:
    alike: dict[Callable[..., Columns], Series] = {}
    for run in series:
        alike.setdefault(run[1].split, []).append(run)
    tables = []
    for split, runs in alike.items():
        columns = split([raw.content for _, raw in runs])
        ids = pa.array([run_id for run_id, _ in runs])
        owners = np.repeat(np.arange(len(runs)), [raw.length for _, raw in runs])
        tables.append(_table(columns | {"run_id": ids.take(owners)}, schema))
    return pa.concat_tables(tables)


def _table(columns: Mapping[str, Any], schema: pa.Schema) -> pa.Table:
    """NaN becomes null, as does a column that is not given."""
    if undeclared := columns.keys() - schema.names:
        raise ValueError(f"{min(undeclared)} is no declared column, and would be lost")
    arrays = [
        _array(columns[field.name], field.type)
        if field.name in columns
        else pa.nulls(len(columns["run_id"]), field.type)
        for field in schema
    ]
    return pa.Table.from_arrays(arrays, schema=schema)


def _array(values: Any, kind: pa.DataType) -> pa.Array:
    if pa.types.is_list(kind):  # a row of numbers for each rule
        starts = np.arange(len(values) + 1) * values.shape[1]
        return pa.ListArray.from_arrays(starts, values.ravel(), kind)
    if isinstance(values, np.ndarray):  # asked for strings, Arrow would keep numpy's padding
        return pa.array(values, from_pandas=True).cast(kind)
    return pa.array(values, kind, from_pandas=True)
