"""Parquet bytes in and out."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from sweep.store.schema import conform

ROWS_PER_GROUP = 1 << 17


def encode(pieces: Iterable[pa.Table], schema: pa.Schema) -> pa.Buffer:
    """One file from many pieces, with about one row group in memory at a time."""
    # Dictionaries for a curve's numbers would take three times as long, to save a fifth.
    repetitive = "algorithm" in schema.names or ["run_id"]
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(
        sink, schema, use_dictionary=repetitive, write_statistics=False, write_page_checksum=True
    ) as writer:
        for group in _row_groups(pieces):
            writer.write_table(conform(group, schema))
    return sink.getvalue()


def open_parquet(file: pa.NativeFile) -> pq.ParquetFile:
    return pq.ParquetFile(file, page_checksum_verification=True)


def decode(file: pa.NativeFile, schema: pa.Schema) -> Iterator[pa.Table]:
    """The file's row groups, with the columns of `schema`. Closes the file."""
    with file:
        parquet = open_parquet(file)
        stored = set(parquet.schema_arrow.names)
        present = [name for name in schema.names if name in stored]
        for group in range(parquet.num_row_groups):
            yield conform(parquet.read_row_group(group, present, use_threads=False), schema)


def is_damage(error: Exception) -> bool:
    """Tell a file's bad content from a failure to get at it."""
    if isinstance(error, OSError):
        return type(error) is OSError and error.errno is None and "AWS Error" not in str(error)
    return isinstance(error, ValueError | KeyError)


def _row_groups(pieces: Iterable[pa.Table]) -> Iterator[pa.Table]:
    waiting, rows = [], 0
    for piece in pieces:
        waiting.append(piece)
        rows += len(piece)
        if rows >= ROWS_PER_GROUP:
            yield pa.concat_tables(waiting)
            waiting, rows = [], 0
    if rows:
        yield pa.concat_tables(waiting)
