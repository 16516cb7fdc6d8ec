"""Hands a source to the reader for its format. Parquet and data frames are read here."""

import codecs
import lzma
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lcscore.errors import InputError
from lcscore.tables.reading.raw_table import Cells, Format, RawTable, check_size
from lcscore.tables.reading.text import read_text_table
from lcscore.tables.reading.workbook import read_workbook

Source = str | PathLike[str] | pd.DataFrame
Values: TypeAlias = pd.Series | pa.ChunkedArray

WORKBOOKS, PARQUET = (".xlsx", ".xlsm"), (".parquet", ".pq")
DAMAGE = OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException


@contextmanager
def named_in_errors(source: Source) -> Iterator[None]:
    """Start the message of any `InputError` with the source's name."""
    if not isinstance(source, str | PathLike | pd.DataFrame):
        raise InputError(
            f"rows come as a file's path or a data frame, not as {type(source).__name__}"
        )
    try:
        yield
    except InputError as error:
        name = "the data frame" if isinstance(source, pd.DataFrame) else source
        raise InputError(f"{name}: {error}") from None


def refuse_unused_settings(source: Source, form: Format) -> None:
    suffix = None if isinstance(source, pd.DataFrame) else Path(source).suffix.lower()
    if form.sheet is not None and suffix not in WORKBOOKS:
        raise InputError("it is no workbook, so leave out sheet")
    if form.skip_rows and suffix in (None, *PARQUET):
        raise InputError("its columns have their names already, so leave out skip_rows")


def read_raw(source: Source, form: Format) -> RawTable:
    if isinstance(source, pd.DataFrame):
        check_size(*source.shape)
        return _typed(((str(name), cells) for name, cells in source.items()), len(source), form)
    path, suffix = Path(source).expanduser(), Path(source).suffix.lower()
    if not path.is_file():
        raise InputError("no such file")
    if suffix in (".xls", ".ods", ".json", ".sav", ".dta", ".rds", ".rda", ".7z", ".rar", ".tar"):
        raise InputError(f"{suffix} files are not read; save the table as CSV, xlsx or Parquet")
    try:
        codecs.lookup(form.encoding)
    except LookupError:
        raise InputError(f"encoding={form.encoding} is not known; try cp1252 or utf-16") from None
    try:
        if suffix in PARQUET:
            return _parquet(path, form)
        return read_workbook(path, form) if suffix in WORKBOOKS else read_text_table(path, form)
    except (*DAMAGE, RuntimeError) as error:  # zipfile raises that for a password
        raise InputError(f"not a readable {suffix} file ({error})") from None


def _parquet(path: Path, form: Format) -> RawTable:
    with pq.ParquetFile(path) as file:
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        columns = ((name, file.read([name], use_threads=False)[0]) for name in names)
        return _typed(columns, file.metadata.num_rows, form)


def _typed(columns: Iterable[tuple[str, Values]], rows: int, form: Format) -> RawTable:
    raw = RawTable(form, "row", row_numbers=range(1, rows + 1))
    if not rows:
        raise InputError("the table has no rows")
    for name, values in columns:
        try:
            raw.add(name, _cells(values))
        except pa.ArrowException:
            raise InputError(f"column '{name}' holds neither numbers nor labels") from None
    return raw


def _cells(values: Values) -> Cells:
    if isinstance(values, pd.Series):
        categories = getattr(values.dtype, "categories", None)
        if isinstance(categories, pd.IntervalIndex | pd.PeriodIndex):  # as from `pd.cut`
            values = values.cat.rename_categories(str)
        try:
            values = pa.table({"": values})[0]
        except (pa.ArrowException, OverflowError):  # mixed types are read as a CSV would be
            return Cells(pa.table({"": values.astype("string").str.strip()})[0].cast(pa.string()))
    kind = values.type
    if pa.types.is_integer(kind) or pa.types.is_float64(kind) or pa.types.is_null(kind):
        return Cells(values, "numbers")
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):  # via text, so 0.1 stays 0.1
        return Cells(values.cast(pa.string()).cast(pa.float64()), "numbers")
    stored = kind.value_type if pa.types.is_dictionary(kind) else kind
    if pa.types.is_temporal(stored) or isinstance(stored, pa.BaseExtensionType):
        values = pa.table({"": values.to_pandas().astype("string")})[0]  # as pandas writes them
    texts = pc.utf8_trim_whitespace(values.cast(pa.string()))
    return Cells(texts, "labels" if pa.types.is_dictionary(kind) else "text")
