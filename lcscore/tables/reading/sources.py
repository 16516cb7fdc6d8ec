"""Opens a source of any kind. Text has files of its own; here are workbooks and typed sources."""

import codecs
import lzma
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lcscore.errors import InputError
from lcscore.tables.reading.numerals import decimal_marks
from lcscore.tables.reading.sheet import MAX_BYTES, Cells, Format, Row, Sheet, check_size, sheet_of
from lcscore.tables.reading.text import read_text
from lcscore.tables.spelling import listed

Source = str | PathLike[str] | pd.DataFrame

MAX_WORKBOOK = 32 * 2**20
WORKBOOKS, PARQUET = (".xlsx", ".xlsm"), (".parquet", ".pq")
DAMAGE = OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException


def read_sheet(source: Source, form: Format) -> Sheet:
    sheet = _opened(source, form)
    texts = [cells[:1000] for cells, _ in sheet.columns.values() if cells.type == pa.string()]
    head = pa.chunked_array([part for cells in texts for part in cells.chunks], pa.string())
    shown = {form.decimal_mark} if form.decimal_mark else decimal_marks(pc.unique(head))
    sheet.decimal_marks = shown or sheet.decimal_marks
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
        return _workbook(path, form) if suffix in WORKBOOKS else read_text(path, form)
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
        return Cells(values.cast(pa.float64(), safe=False), "numbers")
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):  # by its digits: 0.1 stays 0.1
        return Cells(values.cast(pa.string()).cast(pa.float64()), "numbers")
    stored = kind.value_type if pa.types.is_dictionary(kind) else kind
    if pa.types.is_temporal(stored) or isinstance(stored, pa.BaseExtensionType):
        values = pa.table({"": values.to_pandas().astype("string")})[0]  # as pandas writes them
    texts = pc.utf8_trim_whitespace(values.cast(pa.string()))
    return Cells(texts, "labels" if pa.types.is_dictionary(kind) else "text")


def _workbook(path: Path, form: Format) -> Sheet:
    import openpyxl  # which takes a while

    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    if path.stat().st_size > MAX_WORKBOOK or unpacked > MAX_BYTES:
        raise InputError(
            f"the workbook is past the limit of {MAX_WORKBOOK >> 20} MiB, or of"
            f" {MAX_BYTES >> 20} MiB unpacked; save the table as CSV"
        )

    def opened(values: bool) -> Any:
        return closing(openpyxl.load_workbook(path, read_only=True, data_only=values))

    try:
        with (
            warnings.catch_warnings(action="ignore"),  # of what would be lost if it were saved
            opened(values=False) as book,
            opened(values=True) as computed,
        ):
            name, others = _chosen_sheet(book, form)
            try:
                sheet = sheet_of(_rows(book[name], computed[name], form.skip_rows), "row", form)
            except InputError as error:
                raise InputError(f"sheet '{name}'{others}: {error}") from None
    except InputError:
        raise
    except (KeyError, IndexError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"not a readable workbook ({error})") from None
    if others:
        sheet.notes.insert(0, f"read the sheet '{name}'{others}")
        sheet.origin = f"sheet '{name}'{others}: "
    return sheet


def _chosen_sheet(book: Any, form: Format) -> tuple[str, str]:
    """Its name, and what to say of the others."""
    names = [page.title for page in book.worksheets]
    visible = [page.title for page in book.worksheets if page.sheet_state == "visible"] or names
    choices = {str(number): name for number, name in enumerate(visible, 1)}
    choices |= {name.casefold(): name for name in names}
    usual = choices.get((form.usual_sheet or "").casefold(), visible[0])
    name = usual if form.sheet is None else choices.get(form.sheet.casefold())
    if name is None:
        raise InputError(f"it has no sheet '{form.sheet}'; give sheet= one of {listed(names)}")
    others = [other for other in names if other != name]
    return name, f" (sheet= chooses another: {listed(others)})" if others else ""


def _rows(page: Any, computed: Any, skipped: int) -> Iterator[Row]:
    """`computed` has the formulas' values. It is read only as far as there are formulas."""
    page.reset_dimensions(), computed.reset_dimensions()  # many programs state them wrongly
    results, width = enumerate(computed.iter_rows(), 1), 2
    for number, cells in enumerate(page.iter_rows(), 1):
        if any(cell.data_type == "f" for cell in cells):
            values = next(row for row_number, row in results if row_number == number)
            for cell, value in zip(cells, values, strict=True):
                if cell.data_type == "f" and value.value is None and value.data_type == "n":
                    raise InputError(
                        f"cell {cell.coordinate} has a formula but no value; open the workbook in"
                        " a spreadsheet program, and save it again"
                    )
            cells = values
        texts = ["" if c.value is None or c.data_type == "e" else str(c.value) for c in cells]
        while texts and not texts[-1]:
            texts.pop()
        if texts:
            width = max(width, len(texts))
            check_size(
                number - 1, width, f"cell {cells[len(texts) - 1].coordinate} takes the table"
            )
        if number > skipped:
            yield number, texts + [""] * (width - len(texts))
