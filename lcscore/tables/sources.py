"""Opens a source of any kind as a sheet."""

import zlib
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from lcscore.errors import InputError
from lcscore.tables.arff import is_arff, read_arff
from lcscore.tables.cells import Cells
from lcscore.tables.delimited import Text, read_delimited
from lcscore.tables.grid import as_batch, read_grid
from lcscore.tables.limits import MAX_WORKBOOK, batch_rows, check_size
from lcscore.tables.sheet import Batch, Sheet
from lcscore.tables.spelling import listed

Source = str | PathLike[str] | pd.DataFrame


def read_sheet(source: Source, header: bool, encoding: str) -> Sheet:
    if isinstance(source, pd.DataFrame):
        return _frame(source)
    path = Path(source).expanduser()
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError("no such file")
    if suffix in (".xls", ".ods", ".zip", ".bz2", ".xz", ".json"):
        raise InputError(f"{suffix} files are not read; save the table as CSV, xlsx or Parquet")
    try:
        if suffix in (".parquet", ".pq"):
            return _parquet(path)
        if suffix in (".xlsx", ".xlsm"):
            return _workbook(path, header)
        text = Text(path, encoding)
        return read_arff(text) if is_arff(text) else read_delimited(text, header)
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise InputError(f"not a readable {suffix} file ({error})") from None


def _frame(frame: pd.DataFrame) -> Sheet:
    """Its index is no column."""
    check_size(*frame.shape)
    arrays = [
        pa.array(cells if cells.dtype in ("float64", "int64") else cells.astype("string"))
        for _, cells in frame.items()
    ]
    columns = [
        Cells(str(name), len(frame), () if isinstance(kind, pd.CategoricalDtype) else None)
        for name, kind in frame.dtypes.items()
    ]
    table = pa.table(arrays, names=[cells.name for cells in columns])
    return Sheet.of(columns, _numbered(table.to_batches(batch_rows(len(columns)))), "row")


def _parquet(path: Path) -> Sheet:
    with pq.ParquetFile(path, pre_buffer=False, buffer_size=2**16) as file:
        rows = file.metadata.num_rows
        check_size(rows, file.metadata.num_columns)
        fields = [f for f in file.schema_arrow if not f.name.startswith("__index_level_")]
        columns = [
            Cells(f.name, rows, () if pa.types.is_dictionary(f.type) else None) for f in fields
        ]
        names = [cells.name for cells in columns]
        batches = file.iter_batches(batch_rows(len(names)), columns=names, use_threads=False)
        return Sheet.of(columns, _numbered(batches), "row")


def _numbered(batches: Iterable[pa.RecordBatch]) -> Iterator[Batch]:
    first = 1
    for batch in batches:
        yield np.arange(first, first + len(batch)), batch.columns
        first += len(batch)


def _workbook(path: Path, header: bool) -> Sheet:
    """Its first sheet."""
    if path.stat().st_size > MAX_WORKBOOK:
        raise InputError(f"the workbook is past the limit of {MAX_WORKBOOK >> 20} MiB; use CSV")
    try:
        with pd.ExcelFile(path, engine="openpyxl") as book:
            first, *others = map(str, book.sheet_names)
            frame = pd.read_excel(book, header=None, dtype=object, na_filter=False)
    except (BadZipFile, KeyError, SyntaxError, ValueError) as error:
        raise InputError(f"not a readable workbook ({error})") from None
    check_size(*frame.shape)
    try:
        batches = [] if frame.empty else [as_batch(frame.fillna("").map(str))]
        sheet = read_grid(batches, len(frame), header, "row")
    except InputError as error:
        raise InputError(f"sheet '{first}' (only the first is read): {error}") from None
    if others:
        sheet.notes.append(f"read the sheet '{first}', and left out {listed(others)}")
    return sheet
