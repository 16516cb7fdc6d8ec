"""Opens a source of any kind. Parquet and data frames are read here, as their types say."""

import codecs
import lzma
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lcscore.errors import InputError
from lcscore.tables.reading.sheet import Cells, Format, Sheet, check_size
from lcscore.tables.reading.text import read_text
from lcscore.tables.reading.workbook import read_workbook

Source = str | PathLike[str] | pd.DataFrame

WORKBOOKS, PARQUET = (".xlsx", ".xlsm"), (".parquet", ".pq")
DAMAGE = OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException


@contextmanager
def blaming(source: Source) -> Iterator[None]:
    if not isinstance(source, str | PathLike | pd.DataFrame):
        raise InputError(
            f"rows come as a file's path or a data frame, not as {type(source).__name__}"
        )
    try:
        yield
    except InputError as error:
        name = "the data frame" if isinstance(source, pd.DataFrame) else source
        raise InputError(f"{name}: {error}") from None


def read_sheet(source: Source, form: Format) -> Sheet:
    sheet = _opened(source, form)
    sheet.markers.update(form.missing or ())
    return sheet


def _opened(source: Source, form: Format) -> Sheet:
    if isinstance(source, pd.DataFrame):
        check_size(*source.shape)
        return _typed(((str(name), cells) for name, cells in source.items()), len(source))
    path, suffix = Path(source).expanduser(), suffix_of(source)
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
            return _parquet(path)
        return read_workbook(path, form) if suffix in WORKBOOKS else read_text(path, form)
    except (*DAMAGE, RuntimeError) as error:  # the last is zipfile's, for a password
        raise InputError(f"not a readable {suffix} file ({error})") from None


def suffix_of(source: Source) -> str | None:
    return None if isinstance(source, pd.DataFrame) else Path(source).suffix.lower()


def _parquet(path: Path) -> Sheet:
    with pq.ParquetFile(path) as file:
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        columns = ((name, file.read([name], use_threads=False)[0]) for name in names)
        return _typed(columns, file.metadata.num_rows)


def _typed(columns: Iterable[tuple[str, Any]], rows: int) -> Sheet:
    sheet = Sheet("row", numbering=range(1, rows + 1))
    if not rows:
        raise InputError("the table has no rows")
    for name, values in columns:
        try:
            sheet.add(name, _cells(values))
        except pa.ArrowException:
            raise InputError(f"column '{name}' holds neither numbers nor labels") from None
    return sheet


def _cells(values: Any) -> Cells:
    if isinstance(values, pd.Series):
        try:
            values = pa.table({"": values})[0]
        except (pa.ArrowException, OverflowError):  # objects of several types declare none
            return Cells(pa.table({"": values.astype("string").str.strip()})[0].cast(pa.string()))
    kind = values.type
    if pa.types.is_integer(kind) or pa.types.is_float64(kind) or pa.types.is_null(kind):
        return Cells(values, "numbers")
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):  # by its digits: 0.1 stays 0.1
        return Cells(values.cast(pa.string()).cast(pa.float64()), "numbers")
    stored = kind.value_type if pa.types.is_dictionary(kind) else kind
    if pa.types.is_temporal(stored) or isinstance(stored, pa.BaseExtensionType):
        values = pa.table({"": values.to_pandas().astype("string")})[0]  # as pandas writes them
    texts = pc.utf8_trim_whitespace(values.cast(pa.string()))
    return Cells(texts, "labels" if pa.types.is_dictionary(kind) else "text")
