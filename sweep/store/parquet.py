"""Encodes and decodes the tables' Parquet files, and tells when one is damaged."""

import base64
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from sweep.plan.ids import Ids, from_text
from sweep.store.legacy import with_neutral_values
from sweep.store.schema import conform, widest_schema

VALUES_PER_GROUP = 1 << 21  # 16 MB, however many the columns
ROWS_CHECKED_AT_ONCE = 4096


def encode(pieces: Iterable[pa.Table], schema: pa.Schema) -> bytes:
    """One file with the rows of all these tables. About one row group is in memory at a time."""
    # Most columns of runs repeat a few values, which suits dictionary encoding. For curves and
    # rules it would take three times as long, and save only a fifth of the space.
    repetitive = "algorithm" in schema.names or ["run_id"]
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(
        sink,
        schema,
        data_page_version="1.0",  # fastparquet cannot read Arrow's pages of version 2
        use_dictionary=repetitive,
        write_statistics=False,
        write_page_checksum=True,
    ) as writer:
        for group in _row_groups(conform(piece, schema) for piece in pieces):
            writer.write_table(group)
    return sink.getvalue().to_pybytes()


def open_parquet(file: pa.NativeFile, table: str) -> pq.ParquetFile:
    """Raises if the footer is damaged. It has no checksum, but states some facts twice."""
    parquet = pq.ParquetFile(file, page_checksum_verification=True)
    footer, schema = parquet.metadata, parquet.schema_arrow
    second_copy = (footer.metadata or {}).get(b"ARROW:schema")
    if second_copy and pa.ipc.read_schema(pa.py_buffer(base64.b64decode(second_copy))) != schema:
        raise ValueError("the footer has two schemas")
    if footer.num_rows != sum(footer.row_group(g).num_rows for g in range(footer.num_row_groups)):
        raise ValueError("the footer has two row counts")
    schema.field("run_id")  # raises if it is absent
    widest_schema(table, [schema])  # raises if a column has another type than ours
    return parquet


def verify(parquet: pq.ParquetFile) -> None:
    """Read every page, which raises if one is damaged."""
    for group in range(parquet.num_row_groups):
        batches = parquet.iter_batches(ROWS_CHECKED_AT_ONCE, [group], use_threads=False)
        _check_count(parquet, group, sum(map(len, batches)))


def decode(file: pa.NativeFile, table: str, schema: pa.Schema) -> Iterator[pa.Table]:
    """The file's row groups, with the columns of `schema`. Closes the file."""
    with file:
        parquet = open_parquet(file, table)
        stored = set(parquet.schema_arrow.names)
        present = [name for name in schema.names if name in stored]
        for group in range(parquet.num_row_groups):
            rows = parquet.read_row_group(group, present, use_threads=False)
            _check_count(parquet, group, len(rows))
            yield with_neutral_values(conform(rows, schema), stored)


def ids_of(rows: pa.Table) -> Ids:
    return from_text(rows["run_id"].to_pylist())


def is_damage(error: Exception) -> bool:
    """Whether a file's content is at fault, and not the disk, the network or a permission."""
    if isinstance(error, OSError):
        return type(error) is OSError and error.errno is None and "AWS Error" not in str(error)
    return isinstance(error, ValueError | KeyError | TypeError | NotImplementedError)


def _check_count(parquet: pq.ParquetFile, group: int, rows: int) -> None:
    if rows != parquet.metadata.row_group(group).num_rows:
        raise ValueError("rows are missing")


def _row_groups(pieces: Iterable[pa.Table]) -> Iterator[pa.Table]:
    waiting, rows = [], 0
    for piece in pieces:
        waiting.append(piece)
        rows += len(piece)
        if rows * piece.num_columns >= VALUES_PER_GROUP:
            yield pa.concat_tables(waiting)
            waiting, rows = [], 0
    if rows:
        yield pa.concat_tables(waiting)
