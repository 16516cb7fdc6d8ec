"""What any source gives: named columns of cells, and what there is to say of them."""

import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, NamedTuple, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lcscore.errors import InputError
from lcscore.tables.spelling import fold, is_number, listed, quoted, tidy

MAX_BYTES = 512 * 2**20  # of text or of a workbook, unpacked
MAX_CELLS = 40_000_000
MAX_COLUMNS = 5_000
HEAD = 100  # rows that show how a source is laid out
FAULTS_SHOWN = 20
MISSING = ("?", ".", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null")

Row = tuple[int, list[str]]  # its number in the source, and its cells
Kind = Literal["numbers", "labels", "text"] | None  # text is labels that no one has listed


class Format(NamedTuple):
    """How a source is written, as far as the user has said."""

    header: bool = True
    encoding: str = "utf-8"
    skip_rows: int = 0
    sheet: str | None = None
    usual_sheet: str | None = None  # without `sheet`, it is taken if the workbook has it
    missing: Sequence[str] | None = None
    decimal_mark: str | None = None
    known_names: Sequence[str] = ()  # of columns that it must have
    known_labels: Collection[str] = ()  # which show a row to be data
    keeps_empty_rows: bool = False  # so that answers line up with the rows


class Cells(NamedTuple):
    values: pa.ChunkedArray  # text, or numbers
    declared: Kind = None  # by the source
    unit: str | None = None  # likewise


@dataclass
class Sheet:
    unit: str  # what the source calls a row
    columns: dict[str, Cells] = field(default_factory=dict)
    numbering: Sequence[int] | np.ndarray = ()  # of the rows, as the source counts them
    has_names: bool = True
    decimal_marks: set[str] = field(default_factory=set)  # those that it seems to use
    markers: set[str] = field(default_factory=set)  # of gaps, as far as they have been met
    origin: str = ""  # what a message must say of where in the source it lies
    null: str = "null"  # what the source calls a gap
    declared_class: str | None = None
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # of new rows, which have no notes
    faults: list[str] = field(default_factory=list)  # reading goes on, to name them all at once

    def add(self, name: str, cells: Cells) -> None:
        unique, repeats = tidy(name), 0
        while unique in self.columns:
            unique = f"{tidy(name)}.{(repeats := repeats + 1)}"  # as pandas has it
        if repeats:
            self.notes.append(f"the name '{name}' is repeated, so one column is called '{unique}'")
        self.columns[unique] = cells

    def place(self, row: int) -> str:
        return f"{self.unit} {self.numbering[row]}"

    def find(self, names: Iterable[str], asked_by: str) -> list[str]:
        """Each column of that very name, or else the only one whose name looks like it."""

        def key(name: str) -> str:
            return fold(name.replace(",", ""))  # a setting's list cannot hold a comma

        uses = Counter(map(key, self.columns))
        alike = {key(name): name for name in self.columns if uses[key(name)] == 1}
        found = [(name, name if name in self.columns else alike.get(key(name))) for name in names]
        if lacking := [f"'{name}'" for name, column in found if column is None]:
            present = listed(self.columns, 40)
            self.refuse(f"{asked_by} needs {listed(lacking)}, but the columns are {present}")
        return [column for _, column in found if column is not None]

    def refuse(self, *more: str) -> NoReturn:
        faults = [*self.faults, *more]
        if len(faults) == 1:
            raise InputError(self.origin + faults[0])
        heading = f"{self.origin}{len(faults):,} things to settle:"
        raise InputError("\n- ".join([heading, *faults[:FAULTS_SHOWN]]))


def check_size(rows: int, columns: int, blame: str = "the table is") -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{blame} past the limit of {MAX_COLUMNS:,} columns")
    if rows * columns > MAX_CELLS:
        raise InputError(f"{blame} past the limit of {MAX_CELLS:,} cells")


def setting(key: str, *items: str) -> str:
    """As it can be typed in a shell."""
    return f"{key}={shlex.quote(','.join(item.replace(',', '') for item in items))}"


def collect(
    sheet: Sheet, rows: Iterable[Row], names: list[str], form: Format, needed: int
) -> list[pa.ChunkedArray]:
    """Each row must have the `needed` cells. Only empty ones may follow the last name."""
    width, chunks, numbering, last = len(names), [], [], 0
    for numbers, cells in _batches(_fitting(sheet, rows, names, needed, form), width):
        is_filled = np.asarray(pc.binary_length(cells)).reshape(-1, width).any(axis=1)
        kept = np.flatnonzero(is_filled | form.keeps_empty_rows)
        chunks.append([cells.take(kept * width + column) for column in range(width)])
        numbering.append(numbers[kept])
        last = numbers[is_filled].max(initial=last)
    if not last:
        sheet.refuse("the table has no rows")
    numbers = np.concatenate(numbering)
    sheet.numbering = numbers[numbers <= last]  # spreadsheets leave empty rows below a table
    return [pa.chunked_array(parts)[: len(sheet.numbering)] for parts in zip(*chunks, strict=True)]


def _batches(rows: Iterator[Row], width: int) -> Iterator[tuple[np.ndarray, pa.Array]]:
    """Some rows' numbers, and their cells end to end: Arrow's text is far smaller than Python's."""
    while True:
        numbers, cells = [], []
        for number, row in islice(rows, max(200, 100_000 // width)):
            numbers.append(number)
            cells += row
        if not numbers:
            return
        yield np.array(numbers, np.int32), pc.utf8_trim_whitespace(pa.array(cells, pa.string()))


def _fitting(
    sheet: Sheet, rows: Iterable[Row], names: list[str], needed: int, form: Format
) -> Iterator[Row]:
    width, misfits, blank = len(names), 0, 0
    repeated = names if sheet.has_names and not any(map(is_number, names)) else None
    for number, cells in rows:
        if blank and cells:
            sheet.refuse(f"line {blank} is blank; delete it, or write ? for a missing value")
        elif len(cells) == width and cells != repeated:
            yield number, cells
        elif not "".join(cells).strip():
            if len(cells) > 1:
                yield number, [""] * width
            elif width == 1 and form.keeps_empty_rows:  # it may be an empty cell
                blank = blank or number
        elif cells != repeated and len(cells) >= needed and not "".join(cells[width:]).strip():
            yield number, [*cells, *[""] * width][:width]
        elif (misfits := misfits + 1) > 3:
            sheet.refuse(f"more such rows follow, from {sheet.unit} {number}")
        elif cells == repeated:
            sheet.faults.append(f"{sheet.unit} {number}: the column names are repeated here")
        else:
            sheet.faults.append(
                f"{sheet.unit} {number}: {len(cells):,} cell{'s' if cells[1:] else ''}, starting"
                f" with {quoted(cells[0])}, where the table has {width:,}; correct or delete it"
            )
