"""What any source gives: named columns of cells. In rows of text, the names must first be found."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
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
TOTALS = r"((grand )?totals?|sum|summe|somme|suma|gesamt|totale)( ?\(.*\))?:?"
MEANS = r"(mean|average|mittelwert|moyenne)( ?\(.*\))?:?"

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
    doubts: list[str] = field(default_factory=list)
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


def sheet_of(rows: Iterator[Row], unit: str, form: Format, units: Mapping[int, str] = {}) -> Sheet:
    """`units` are those of some columns, counted from 1."""
    sheet, leading, head = Sheet(unit, has_names=form.header), [], []
    for row in rows:
        leading.append(row)
        if any(cells := [cell.strip() for cell in row[1]]):
            head.append((row[0], cells))
        if len(head) == HEAD:
            break
    if not head:
        raise InputError("the table has no rows")
    (number, top), *below = head = head[_find_top(sheet, head, form) :]
    names = top if sheet.has_names else [f"column{n}" for n in range(1, len(top) + 1)]
    if sheet.has_names and _has_row_names(top, [cells for _, cells in below]):
        names = ["", *top]
    if sheet.has_names:
        body = _find_body(sheet, head, form)
        leading = [row for row in leading if row[0] >= body]
    needed = max(n for n, (name, cell) in enumerate(zip_longest(names, top), 1) if name or cell)
    columns = collect(sheet, chain(leading, rows), names, form, needed)
    for position, (name, values) in enumerate(zip(names, columns, strict=True), 1):
        filled = np.flatnonzero(pc.binary_length(values)).tolist() if not name else []
        if name or (len(filled) and not sheet.columns):  # the first may hold the rows' names
            sheet.add(name, Cells(values, None, units.get(position)))
        elif len(filled) > len(values) / 2:
            sheet.faults.append(f"{unit} {number}: column {position} has no name; give it one")
        elif len(filled):
            few = f"few cells, the first in {sheet.place(filled[0])}"
            sheet.notes.append(f"left out column {position}: it has no name, and {few}")
    _check_for_totals(sheet)
    return sheet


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


def _find_top(sheet: Sheet, head: list[Row], form: Format) -> int:
    """Where in `head` the table starts. Where that seems unlike `form`, it says so and goes on."""
    rows, unit = [cells for _, cells in head], sheet.unit
    filled = [sum(map(bool, cells)) for cells in rows]
    usual = sorted(filled)[len(filled) // 2]
    named = [_has_known_names(cells, form) for cells in rows[:20]] + [False] * HEAD
    top = 0
    while form.header and usual > 1 and _is_title(rows[top], rows[-1]) and rows[top + 1 :]:
        top += 1
    if form.header and any(named[top:]):
        top = named.index(True, top)
    if top:
        sheet.notes.append(f"skipped the title above {unit} {head[top][0]}")
    full = next((i for i in range(top, len(rows)) if filled[i] >= usual - 1), top)
    if not named[top] and full > top and form.header and _looks_like_names(rows[full:]):
        top, number = full, head[full][0]
        sheet.faults.append(f"the names seem to be in {unit} {number}: add skip_rows={number - 1}")
    elif (named[top] or _looks_like_names(rows[top:])) is (not form.header):
        sheet.has_names = not form.header
        sheet.faults.append(
            f"{unit} {head[top][0]} looks like data; name the columns above it, or add header=false"
            if form.header
            else f"{unit} {head[top][0]} looks like column names; leave out header=false"
        )
    return top


def _find_body(sheet: Sheet, head: list[Row], form: Format) -> int:
    """The number of the first row of data. `head` starts with the names."""
    rows = [cells for _, cells in head]
    if not _is_second_heading(rows):
        return head[0][0] + 1
    fault = f"{sheet.unit} {head[1][0]} looks like a second row of names"
    if form.keeps_empty_rows:
        sheet.refuse(f"{fault}; correct or delete it")
    if not _has_known_names(rows[0], form):
        sheet.refuse(
            f"{fault}. If they are the names, add skip_rows={head[1][0] - 1}; if they are units or"
            f" types, give class_column one of {listed(map(quoted, filter(None, rows[0])), 40)}"
        )
    # Orange's files have a third, with each column's role.
    has_numbers = [any(map(is_number, cells)) for cells in rows[2:]]
    body = head[3 if not has_numbers[0] and all(has_numbers[1:]) else 2][0]
    sheet.notes.append(f"skipped the units or types above {sheet.unit} {body}")
    return body


def _has_known_names(cells: list[str], form: Format) -> bool:
    known = {fold(name) for name in form.known_names if not is_number(name)}
    return bool(known) and 2 * len(known.intersection(map(fold, cells))) > len(known)


def _is_title(cells: list[str], row: list[str]) -> bool:
    is_beside_index = len(cells) == len(row) == 2 and not cells[0]
    return sum(map(bool, cells)) == 1 and not is_beside_index


def _above_others(rows: list[list[str]]) -> Iterator[tuple[str, list[str]]]:
    """Each cell of the first row with the cells below it, all without gaps."""
    others = [row for row in rows if row != rows[0]]  # joined files repeat their names
    for cell, texts in zip(rows[0], zip_longest(*others), strict=False):
        below = [text for text in texts if text and text not in MISSING]
        if cell and cell not in MISSING and below:
            yield cell, below


def _looks_like_names(rows: list[list[str]]) -> bool | None:
    """Whether the first row differs in kind from the rows below it; None if that is unclear."""
    if len(rows[0]) > 3 and rows[0] == [str(number) for number in range(len(rows[0]))]:
        return None  # as pandas saves a frame without names
    numbers = new_words = old_words = 0
    for cell, below in _above_others(rows):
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


def _is_second_heading(rows: list[list[str]]) -> bool:
    """Whether the second row has words that the rows below lack. One alone may be a slip."""
    columns = list(_above_others(rows[1:])) if len(rows) > 4 else []
    if any(is_number(cell) for cell, _ in columns):
        return False
    above_numbers = sum(all(map(is_number, below)) for _, below in columns)
    among_labels = [cell in below for cell, below in columns if 5 * len(set(below)) < len(below)]
    are_all_new = len(among_labels) > 2 and not any(among_labels)
    return are_all_new or above_numbers > (1 if all(rows[0][1:]) else 0)


def _has_row_names(names: list[str], rows: list[list[str]]) -> bool:
    """R's `write.table` starts each row with its name, and gives that column none."""
    firsts = {cells[0] for cells in rows if len(cells) == len(names) + 1}
    return len(firsts) == len(rows) and any(cells[-1] for cells in rows)


def _check_for_totals(sheet: Sheet) -> None:
    """Spreadsheets often end in a row of sums or means, which is no example."""
    for position, (values, *_) in enumerate(sheet.columns.values()):
        for row, word in enumerate(reversed(values[-4:].to_pylist()), 1):
            is_total = re.fullmatch(TOTALS if position else f"{TOTALS}|{MEANS}", fold(word))
            if is_total and pc.sum(pc.equal(values, word)).as_py() == 1:
                sheet.faults.append(f"{sheet.place(-row)} is a row of totals; remove it")
