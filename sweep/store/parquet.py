"""Parquet bytes in and out."""

import base64
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

from sweep.plan.ids import Ids, from_text
from sweep.store.neutral import with_neutral_values
from sweep.store.schema import conform, widest_schema
from sweep.store.stitching import Encoded, cut, stitch

VALUES_PER_GROUP = 1 << 21  # 16 MB, however many the columns
ROWS_CHECKED_AT_ONCE = 4096

Piece: TypeAlias = pa.Table | Encoded  # all the rows that some runs have in one table


def assemble(pieces: Iterable[Piece], schema: pa.Schema) -> list[bytes]:
    """The parts of one file. What is encoded with these very columns goes in as it is."""
    ready: list[Encoded] = []
    frame = _frame_of(schema)

    def others() -> Iterator[pa.Table]:
        for piece in pieces:
            if isinstance(piece, Encoded) and piece.frame == frame:
                ready.append(piece)
            else:
                yield rows_of(piece)

    rest = encode(others(), schema)  # which fills `ready`
    if not ready:
        return [rest]
    return stitch(ready if rest == _empty_file(schema) else [*ready, cut(rest)])


def rows_of(piece: Piece) -> pa.Table:
    if isinstance(piece, pa.Table):
        return piece
    file = pa.BufferReader(b"".join(stitch([piece])))
    return pq.ParquetFile(file, page_checksum_verification=True).read(use_threads=False)


def encode(pieces: Iterable[pa.Table], schema: pa.Schema) -> bytes:
    """One file from many pieces, with about one row group in memory at a time."""
    # Dictionaries for a curve's numbers would take three times as long, to save a fifth.
    repetitive = "algorithm" in schema.names or ["run_id"]
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(
        sink,
        schema,
        data_page_version="1.0",  # fastparquet cannot read Arrow's pages of version 2
        use_dictionary=repetitive,
        write_statistics=False,
        write_page_checksum=True,
        write_page_index=False,
    ) as writer:
        for group in _row_groups(conform(piece, schema) for piece in pieces):
            writer.write_table(group)
    return sink.getvalue().to_pybytes()


def open_parquet(file: pa.NativeFile, table: str) -> pq.ParquetFile:
    """Checksums cover the pages. The footer has none, so it is checked against itself."""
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
    """Tell a file's bad content from a failure to get at it."""
    if isinstance(error, OSError):
        return type(error) is OSError and error.errno is None and "AWS Error" not in str(error)
    return isinstance(error, ValueError | KeyError | TypeError | NotImplementedError)


@cache
def _empty_file(schema: pa.Schema) -> bytes:
    return encode([], schema)


@cache
def _frame_of(schema: pa.Schema) -> tuple[bytes, ...]:
    return cut(_empty_file(schema)).frame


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
