"""Results as rows of the tables. Workers do this, so that the driver only has to write them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from lcscore import Result
from lcscore.interface.raw_rows import RawRows
from sweep.execute.protocol import Packed
from sweep.plan.ids import DIGITS
from sweep.plan.plan import RunSpec
from sweep.store.parquet import Piece, encode
from sweep.store.schema import launch_schema
from sweep.store.stitching import Encoded, cut

SERIES = ("curves", "populations")
FEW_ROWS = 500  # smaller row groups would make files large and slow to read
ROWS_WORTH_COMPRESSING = 500  # compression has a cost for each column

Records = dict[tuple[str, ...], list[Any]]  # by their column names, row after row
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
        """Those that have any rows."""
        records = {t: _from_records(r, self._schemas[t]) for t, r in self._records.items() if r}
        return records | {
            t: _from_series(s, self._schemas[t]) for t, s in self._series.items() if s
        }


def pack(tables: Mapping[str, pa.Table]) -> dict[str, Packed]:
    """Curves and rules as finished Parquet, if they fill a row group. The driver pools the rest."""
    return {
        name: vars(cut(encode([rows], rows.schema)))
        if name in SERIES and len(rows) >= FEW_ROWS
        else _to_stream(rows)
        for name, rows in tables.items()
    }


def unpack(tables: Mapping[str, Packed]) -> dict[str, Piece]:
    """What is encoded stays so."""
    return {
        n: _from_stream(data) if isinstance(data, bytes) else Encoded(**data)
        for n, data in tables.items()
    }


def _to_stream(rows: pa.Table) -> bytes:
    """Arrow's wire format, which holds between versions."""
    sink = pa.BufferOutputStream()
    codec = "lz4" if len(rows) >= ROWS_WORTH_COMPRESSING else None
    options = pa.ipc.IpcWriteOptions(compression=codec, use_threads=False)
    with pa.ipc.new_stream(sink, rows.schema, options=options) as stream:
        stream.write_table(rows.combine_chunks())
    return sink.getvalue().to_pybytes()


def _from_stream(data: bytes) -> pa.Table:
    return pa.ipc.open_stream(data, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()


def _from_records(records: Records, schema: pa.Schema) -> pa.Table:
    return pa.concat_tables(
        _table({name: values[i :: len(names)] for i, name in enumerate(names)}, schema)
        for names, values in records.items()
    )


def _from_series(series: Series, schema: pa.Schema) -> pa.Table:
    alike: dict[Any, Series] = {}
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
    if isinstance(values, np.ndarray):  # asked for strings, Arrow would keep numpy's padding
        return pa.array(values, from_pandas=True).cast(kind)
    return pa.array(values, kind, from_pandas=True)
