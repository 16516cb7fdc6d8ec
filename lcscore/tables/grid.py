"""Rows of text, from a delimited file or a workbook: the names on top, and the rows below."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lcscore.errors import InputError
from lcscore.tables.cells import Cells
from lcscore.tables.sheet import NO_TITLE, Batch, Sheet
from lcscore.tables.spelling import MISSING, fold, is_number


def read_grid(
    batches: Iterable[Batch],
    most_rows: int,
    header: bool,
    unit: str,
    point_may_group: bool = False,
) -> Sheet:
    """Cells are null past the end of a row."""
    batches = without_blank_rows(batches)
    numbers, arrays = next(batches, ([], []))
    if not arrays:
        raise InputError("the table has no rows")
    top = [array[0].as_py() for array in arrays if array[0].is_valid]
    if len(numbers) > 1 and _looks_like_names(top, arrays) is (not header):
        raise InputError(
            f"{unit} {numbers[0]} looks like data; name the columns above it, or add header=false"
            if header
            else f"{unit} {numbers[0]} looks like column names; leave out header=false"
        )
    names = top if header else [f"column{n}" for n in range(1, len(top) + 1)]
    first: Batch = numbers[header:], [array[header:] for array in arrays]
    rows = fitted(chain([first], batches), top if header else names, unit)
    sheet = Sheet.of([Cells(name, most_rows, None, point_may_group) for name in names], rows, unit)
    sheet.has_names = header
    _check_for_totals(sheet)
    return sheet


def as_batch(frame: pd.DataFrame) -> Batch:
    """Of a frame of texts whose index counts from 0."""
    arrays = [pa.array(cells, pa.string(), from_pandas=True) for cells in frame.to_numpy(object).T]
    return frame.index.to_numpy() + 1, arrays


def without_blank_rows(batches: Iterable[Batch]) -> Iterator[Batch]:
    for numbers, padded in batches:
        arrays = [pc.utf8_trim_whitespace(array) for array in padded]
        filled = (_lengths(arrays) > 0).any(axis=0)
        if filled.any():
            yield numbers[filled], [array.filter(filled) for array in arrays]


def fitted(batches: Iterable[Batch], names: list[str], unit: str) -> Iterator[Batch]:
    """Each row must have a cell for each name. Only empty cells may follow."""
    needed = max(position for position, name in enumerate(names, 1) if name)
    for numbers, arrays in batches:
        lengths = _lengths(arrays)
        misfits = (lengths[needed - 1] < 0) | (lengths[len(names) :] > 0).any(axis=0)
        if misfits.any():
            row = misfits.argmax()
            raise InputError(
                f"{unit} {numbers[row]}: {(lengths[:, row] >= 0).sum()} cells, but the table"
                f" starts with {len(names)} columns; {NO_TITLE}"
            )
        for row in pc.indices_nonzero(pc.equal(arrays[needed - 1], names[needed - 1])).to_pylist():
            cells = [array[row].as_py() for array in arrays[:needed]]
            if cells == names[:needed] and not any(map(is_number, names)):
                raise InputError(f"{unit} {numbers[row]}: the column names are repeated here")
        yield numbers, arrays[: len(names)]


def _lengths(arrays: Iterable[pa.Array]) -> np.ndarray:
    return np.array([pc.binary_length(array).fill_null(-1).to_numpy() for array in arrays])


def _looks_like_names(top: list[str], arrays: Sequence[pa.Array]) -> bool | None:
    """Whether the top row differs in kind from the rows below it; None if that is unclear."""
    if len(top) > 3 and top == [str(number) for number in range(len(top))]:
        return None  # as pandas saves a frame without names
    rows = zip(*(array.to_pylist() for array in arrays[: len(top)]), strict=True)
    others = [row for row in rows if list(row) != top]  # joined files repeat their names
    numbers = new_words = old_words = 0
    for cell, texts in zip(top, zip(*others, strict=True), strict=False):
        below = [text for text in texts if text and text not in MISSING]
        if cell in MISSING or not below:
            continue
        if is_number(cell):
            numbers += 1
        elif cell in below:
            old_words += 1
        elif all(map(is_number, below)):
            return True if len(below) > 10 or not numbers else None
        elif len(set(below)) < 0.9 * len(below):  # among identifiers, any word is new
            new_words += 1
    if old_words > new_words or (numbers and not new_words):
        return False
    return True if new_words > 1 and not numbers + old_words else None


def _check_for_totals(sheet: Sheet) -> None:
    """Spreadsheets often end in a row of sums, which is no example."""
    for column in sheet.columns:
        word = None if column.words is None else column.words[-1].as_py()
        is_total = word and fold(word).rstrip(":") in ("total", "totals", "grand total", "sum")
        if is_total and pc.sum(pc.equal(column.words, word)).as_py() == 1:
            raise InputError(f"{column.place(len(column) - 1)} is a row of totals; remove it")
