"""Reads a sheet of an Excel workbook. openpyxl's books, sheets and cells are typed as `Any`."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from lcscore.errors import InputError
from lcscore.tables.reading.layout import find_table
from lcscore.tables.reading.raw_table import HEAD, MAX_BYTES, Format, RawTable, Row, check_size
from lcscore.tables.spelling import listed

MAX_WORKBOOK = 32 * 2**20
SLOW_CELLS = 1_000_000  # so many take several seconds to read


def read_workbook(path: Path, form: Format) -> RawTable:
    if (cells := _count_cells(path)) > SLOW_CELLS:
        warnings.warn(f"reading {cells:,} cells of a workbook; CSV is much faster", stacklevel=1)
    prefix = ""
    units: dict[int, str] = {}
    try:
        # openpyxl warns of what would be lost if it saved the workbook.
        with warnings.catch_warnings(action="ignore"), _opened(path, values=False) as book:
            name, others = _chosen_sheet(book, form)
            prefix = f"sheet '{name}'{others}: "
            raw = find_table(_rows(path, book[name], form.skip_rows, units), "row", form, units)
    except InputError as error:
        raise InputError(f"{prefix}{error}") from None
    except (KeyError, IndexError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"not a readable workbook ({error})") from None
    if others:
        raw.notes.insert(0, f"read the sheet '{name}'; sheet= chooses another")
        raw.prefix = prefix
    return raw


def _count_cells(path: Path) -> int:
    """Count the cells' tags, to refuse a workbook that is past a limit before it is parsed."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        if path.stat().st_size > MAX_WORKBOOK or unpacked > MAX_BYTES:
            raise InputError(
                f"the workbook is past the limit of {MAX_WORKBOOK >> 20} MiB, or of"
                f" {MAX_BYTES >> 20} MiB unpacked; save the table as CSV"
            )
        sheets = [name for name in archive.namelist() if "worksheets/" in name]
        cells = sum(archive.read(name).count(b"<c") for name in sheets)
    check_size(cells, 1, "the workbook is")
    return cells


def _opened(path: Path, values: bool) -> Any:
    """openpyxl gives either a workbook's formulas or their saved values, never both."""
    import openpyxl  # slow to import

    return closing(openpyxl.load_workbook(path, read_only=True, data_only=values))


def _chosen_sheet(book: Any, form: Format) -> tuple[str, str]:
    """The sheet's name, and a hint for messages that names the other sheets."""
    names = [sheet.title for sheet in book.worksheets]
    visible = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"] or names
    choices = {str(number): name for number, name in enumerate(visible, 1)}
    choices |= {name.casefold(): name for name in names}
    usual = choices.get((form.usual_sheet or "").casefold(), visible[0])
    name = usual if form.sheet is None else choices.get(str(form.sheet).casefold())
    if name is None:
        raise InputError(f"it has no sheet '{form.sheet}'; give sheet= one of {listed(names)}")
    others = [other for other in names if other != name]
    return name, f" (sheet= chooses another: {listed(others)})" if others else ""


def _rows(path: Path, sheet: Any, skipped: int, units: dict[int, str]) -> Iterator[Row]:
    """The rows as text. Columns that show 0.5 as 50% are entered in `units` on the way."""
    saved, width, last = _saved_values(path, sheet.title), 2, skipped
    for number, cells in _numbered(sheet):
        if any(cell.data_type == "f" for cell in cells):
            values = next(row for row_number, row in saved if row_number == number)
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
        if texts and number > skipped:
            for cell in cells[: len(texts)] if number <= skipped + HEAD else ():
                if isinstance(cell.value, int | float) and "%" in cell.number_format:
                    units[cell.column] = "fractions that are shown as %"
            width, farthest = max(width, len(texts)), cells[len(texts) - 1].coordinate
            check_size(number - 1, width, f"cell {farthest} takes the table")
            yield from ((empty, [""] * width) for empty in range(last + 1, number))
            yield (last := number), texts + [""] * (width - len(texts))


def _saved_values(path: Path, name: str) -> Iterator[tuple[int, Any]]:
    """The rows with their formulas' values. This is lazy, so it stops at the last formula."""
    with _opened(path, values=True) as book:
        yield from _numbered(book[name])


def _numbered(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # many programs state them wrongly
    return ((number, cells) for number, cells in enumerate(sheet.iter_rows(), 1) if cells)
