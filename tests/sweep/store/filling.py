"""Filling a folder with given runs, and checking what it holds."""

from pathlib import Path

import pyarrow as pa

from sweep.plan.ids import to_text
from sweep.store import StoreReader, StoreWriter
from sweep.store.parquet import encode
from tests.sweep.support import TABLES


def run_id(tables):
    return tables["runs"]["run_id"][0].as_py()


def fill(out, results, say=print):
    """Store those of the runs that are missing, one to a part."""
    with StoreWriter(out, say) as store:
        present = set(to_text(store.run_ids()))
        for tables in results:
            if run_id(tables) not in present:
                store.add(tables)
                store.commit()
                store.keep_up()


def add_as_large(store, results):
    """Add these runs as a worker sends a large batch, and return its files."""
    tables = {table: pa.concat_tables(run[table] for run in results) for table in results[0]}
    runs = tables.pop("runs")
    files = {table: encode([rows], rows.schema) for table, rows in tables.items()}
    store.add({"runs": runs}, files=files)
    return files


def assert_holds(out, results):
    for table in TABLES:
        found = StoreReader(out).table(table)
        expected = pa.concat_tables([found[:0], *(tables[table] for tables in results)])
        assert found.sort_by("run_id").equals(expected.sort_by("run_id"))


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
