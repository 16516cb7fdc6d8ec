"""What workers have encoded reaches the folder as it is, and reads like any other Parquet."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sweep.errors import SweepError
from sweep.execute import rows
from sweep.store import StoreReader, StoreWriter, parquet, parts, writer
from sweep.store.folder import open_folder
from sweep.store.parquet import assemble, encode
from sweep.store.stitching import Encoded, cut, stitch
from tests.sweep.store.filling import assert_holds, fill, run_id
from tests.sweep.support import assert_whole


def random_table(draw, length):
    def sparse(values):
        return pa.array(values, mask=draw.random(length) < draw.choice([0, 0.3, 1]))

    return pa.table(
        {
            "run_id": draw.integers(3, size=length).astype(str),
            "count": sparse(draw.integers(10 ** draw.integers(1, 18), size=length)),
            "share": sparse(draw.random(length)),
            "flag": sparse(draw.random(length) < 0.5),
            "text": sparse(draw.random(length).astype(str)),
        }
    )


@pytest.mark.parametrize("groups", [1, 2, 14, 15, 16, 130])
def test_a_stitched_file_is_byte_for_byte_what_arrow_writes(groups, monkeypatch):
    monkeypatch.setattr(parquet, "VALUES_PER_GROUP", 1)  # a group for each table
    draw = np.random.default_rng(groups)
    tables = [random_table(draw, int(10 ** draw.uniform(0, 3.5))) for _ in range(groups)]
    schema, middle = tables[0].schema, int(draw.integers(groups + 1))
    whole = encode(tables, schema)
    for files in ([[table] for table in tables], [tables[:middle], [], tables[middle:]]):
        assert b"".join(stitch([cut(encode(file, schema)) for file in files])) == whole


@pytest.mark.parametrize("seed", range(5))
def test_any_mix_of_pieces_gives_all_their_rows(seed):
    draw = np.random.default_rng(seed)
    tables = [random_table(draw, 20).set_column(0, "run_id", [[str(n)] * 20]) for n in range(8)]
    schema = tables[0].schema
    forms = [
        lambda table: table,
        lambda table: cut(encode([table], schema)),
        lambda table: cut(encode([table], pa.schema(list(schema)[::-1]))),
    ]
    pieces = (forms[draw.integers(3)](table) for table in tables)
    found = pq.read_table(pa.BufferReader(b"".join(assemble(pieces, schema))))
    assert found.sort_by("run_id").equals(pa.concat_tables(tables))


@pytest.fixture
def encoded(results, monkeypatch):
    """The same runs, as a worker sends large batches."""
    monkeypatch.setattr(rows, "FEW_ROWS", 1)
    pieces = [rows.unpack(rows.pack(tables)) for tables in results]
    assert isinstance(pieces[0]["curves"], Encoded)
    return pieces


def test_pages_go_through_commits_and_merges_unchanged(out, results, encoded, monkeypatch):
    monkeypatch.setattr(writer, "MERGE_WIDTH", 2)
    with StoreWriter(out, print) as store:
        for first in range(0, 20, 5):
            for pieces in encoded[first : first + 5]:
                store.add(pieces)
            store.commit()
            store.keep_up()
    assert_holds(out, results)
    folder = open_folder(out)
    assert len(folder.files("runs")) < 3
    stored = b"".join(map(folder.read, folder.tree("populations")))
    assert all(pieces["populations"].pages in stored for pieces in encoded)


def test_encoded_rows_merge_with_those_of_an_earlier_launch(tmp_path, results, encoded):
    fill(tmp_path, results[:3])
    fill(tmp_path, [pieces if n % 3 else results[n] for n, pieces in enumerate(encoded)])
    assert len(list((tmp_path / "runs").iterdir())) < 8
    assert_holds(tmp_path, results)
    assert_whole(tmp_path)


def test_encoded_rows_gain_a_column_that_only_the_folder_has(tmp_path, results, encoded):
    fill(tmp_path, results[:1])
    (path,) = (tmp_path / "curves").iterdir()
    wider = results[0]["curves"].append_column("gone", results[0]["curves"]["trial"])
    path.write_bytes(encode([wider], wider.schema))
    fill(tmp_path, encoded[1:2])
    for file in (tmp_path / "curves").iterdir():
        curves = pd.read_parquet(file)
        assert list(curves["gone"].notna()) == list(curves["run_id"] == run_id(results[0]))
    assert_whole(tmp_path)


def test_a_workers_checksums_guard_the_stored_pages(tmp_path, encoded, monkeypatch):
    monkeypatch.setattr(parts, "FULL_PART_BYTES", 0)
    with StoreWriter(tmp_path, print) as store:
        for pieces in encoded[:3]:
            store.add(pieces)
    (path,), pages = (tmp_path / "populations").iterdir(), encoded[1]["populations"].pages
    path.write_bytes(path.read_bytes().replace(pages, pages[:40] + b"?" + pages[41:]))
    with pytest.raises(SweepError, match=f"{path.name} is damaged"):
        StoreReader(tmp_path).table("populations")
