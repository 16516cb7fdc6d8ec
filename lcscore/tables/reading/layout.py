"""Finds the table among the rows of a text file or a sheet: its title, names, body and totals."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lcscore.errors import InputError
from lcscore.tables.reading.raw_table import HEAD, MISSING, Cells, Format, RawTable, Row
from lcscore.tables.spelling import comparable, is_number, listed, quoted

TOTALS = r"((grand )?totals?|sum|summe|somme|suma|gesamt|totale)( ?\(.*\))?:?"
MEANS = r"(mean|average|mittelwert|moyenne)( ?\(.*\))?:?"


def find_table(
    rows: Iterator[Row], row_word: str, form: Format, units: Mapping[int, str] = {}
) -> RawTable:
    """`units` has the unit of a column, counted from 1, where the source states one."""
    raw, leading, head = RawTable(form, row_word, has_names=form.header), [], []
    for row in rows:
        leading.append(row)
        if any(cells := [cell.strip() for cell in row[1]]):
            head.append((row[0], cells))
        if len(head) == HEAD:
            break
    if not head:
        raise InputError("the table has no rows")
    (number, top), *below = head = head[_find_top(raw, head) :]
    names = top if raw.has_names else [f"column{n}" for n in range(1, len(top) + 1)]
    if raw.has_names:
        if _has_row_names(top, [cells for _, cells in below]):
            names = ["", *top]
        body = _find_body(raw, head)
        leading = [row for row in leading if row[0] >= body]
    needed = max(n for n, (name, cell) in enumerate(zip_longest(names, top), 1) if name or cell)
    columns = to_columns(raw, chain(leading, rows), names, needed)
    for position, (name, values) in enumerate(zip(names, columns, strict=True), 1):
        filled = np.flatnonzero(pc.binary_length(values)).tolist() if not name else []
        if name or (filled and not raw.columns):  # the first may hold the rows' names
            raw.add(name, Cells(values, None, units.get(position)))
        elif len(filled) > len(values) / 2:
            raw.faults.append(f"{row_word} {number}: column {position} has no name; give it one")
        elif filled:
            few = f"few cells, the first in {raw.place(filled[0])}"
            raw.notes.append(f"left out column {position}: it has no name, and {few}")
    _check_for_totals(raw)
    return raw


def to_columns(
    raw: RawTable, rows: Iterable[Row], names: list[str], needed: int
) -> list[pa.ChunkedArray]:
    """Also sets `raw.row_numbers`. A row with fewer than `needed` cells is a fault."""
    width, chunks, row_numbers, last = len(names), [], [], 0
    for numbers, cells in _batches(_well_formed(raw, rows, names, needed), width):
        is_filled = np.asarray(pc.binary_length(cells)).reshape(-1, width).any(axis=1)
        kept = np.flatnonzero(is_filled | raw.form.keeps_empty_rows)
        chunks.append([cells.take(kept * width + column) for column in range(width)])
        row_numbers.append(numbers[kept])
        last = numbers[is_filled].max(initial=last)
    if not last:
        raw.refuse("the table has no rows")
    numbers = np.concatenate(row_numbers)
    raw.row_numbers = numbers[numbers <= last]  # spreadsheets leave empty rows below a table
    return [pa.chunked_array(parts)[: len(raw.row_numbers)] for parts in zip(*chunks, strict=True)]


def _batches(rows: Iterator[Row], width: int) -> Iterator[tuple[np.ndarray, pa.Array]]:
    """Row numbers, and those rows' cells end to end. Arrow holds text in far less memory."""
    while True:
        numbers, cells = [], []
        for number, row in islice(rows, max(200, 100_000 // width)):
            numbers.append(number)
            cells += row
        if not numbers:
            return
        yield np.array(numbers, np.int32), pc.utf8_trim_whitespace(pa.array(cells, pa.string()))


def _well_formed(
    raw: RawTable, rows: Iterable[Row], names: list[str], needed: int
) -> Iterator[Row]:
    """The rows with one cell for each name. Empty cells may be added or dropped at the end."""
    width, misfits, blank = len(names), 0, 0
    repeated = names if raw.has_names and not any(map(is_number, names)) else None
    for number, cells in rows:
        if blank and cells:
            raw.refuse(f"line {blank} is blank; delete it, or write ? for a missing value")
        elif len(cells) == width and cells != repeated:
            yield number, cells
        elif not "".join(cells).strip():
            if len(cells) > 1:
                yield number, [""] * width
            elif width == 1 and raw.form.keeps_empty_rows:  # it may be an empty cell
                blank = blank or number
        elif cells != repeated and len(cells) >= needed and not "".join(cells[width:]).strip():
            yield number, [*cells, *[""] * width][:width]
        elif (misfits := misfits + 1) > 3:
            raw.refuse(f"more such rows follow, from {raw.row_word} {number}")
        elif cells == repeated:
            raw.faults.append(f"{raw.row_word} {number}: the column names are repeated here")
        else:
            raw.faults.append(
                f"{raw.row_word} {number}: {len(cells):,} cell{'s' if cells[1:] else ''}, starting"
                f" with {quoted(cells[0])}, where the table has {width:,}; correct or delete it"
            )


def _find_top(raw: RawTable, head: list[Row]) -> int:
    """The table's first row in `head`. A row that contradicts the user's settings is a fault."""
    rows, word, form = [cells for _, cells in head], raw.row_word, raw.form
    filled = [sum(map(bool, cells)) for cells in rows]
    usual = sorted(filled)[len(filled) // 2]
    named = [_has_known_names(cells, form) for cells in rows[:20]] + [False] * HEAD
    top = 0
    while form.header and usual > 1 and _is_title(rows[top], rows[-1]) and rows[top + 1 :]:
        top += 1
    if form.header and any(named[top:]):
        top = named.index(True, top)
    if top:
        raw.notes.append(f"skipped the title above {word} {head[top][0]}")
    full = next((i for i in range(top, len(rows)) if filled[i] >= usual - 1), top)
    if not named[top] and full > top and form.header and _looks_like_names(rows[full:]):
        top, number = full, head[full][0]
        raw.faults.append(f"the names seem to be in {word} {number}: add skip_rows={number - 1}")
    elif (named[top] or _looks_like_names(rows[top:])) is (not form.header):
        raw.has_names = not form.header
        raw.faults.append(
            f"{word} {head[top][0]} looks like data; name the columns above it, or add header=false"
            if form.header
            else f"{word} {head[top][0]} looks like column names; leave out header=false"
        )
    return top


def _find_body(raw: RawTable, head: list[Row]) -> int:
    """The number of the first row of data. `head` starts with the names."""
    rows, form = [cells for _, cells in head], raw.form
    if not _has_second_header(rows) or any(cell in form.known_labels for cell in rows[1]):
        return head[0][0] + 1
    fault = f"{raw.row_word} {head[1][0]} looks like a second row of names"
    if form.keeps_empty_rows:
        raw.refuse(f"{fault}; correct or delete it")
    if not _has_known_names(rows[0], form):
        raw.refuse(
            f"{fault}. If they are the names, add skip_rows={head[1][0] - 1}; if they are units or"
            f" types, give class_column one of {listed(map(quoted, filter(None, rows[0])), 40)}"
        )
    # Orange's files have a third such row, with each column's role.
    has_numbers = [any(map(is_number, cells)) for cells in rows[2:]]
    body = head[3 if not has_numbers[0] and all(has_numbers[1:]) else 2][0]
    raw.notes.append(f"skipped the units or types above {raw.row_word} {body}")
    return body


def _has_known_names(cells: list[str], form: Format) -> bool:
    known = {comparable(name) for name in form.known_names if not is_number(name)}
    return bool(known) and 2 * len(known.intersection(map(comparable, cells))) > len(known)


def _is_title(cells: list[str], row: list[str]) -> bool:
    is_beside_index = len(cells) == len(row) == 2 and not cells[0]
    return sum(map(bool, cells)) == 1 and not is_beside_index


def _above_others(rows: list[list[str]]) -> Iterator[tuple[str, list[str]]]:
    """Each cell of the first row with the cells below it, leaving out missing values."""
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


def _has_second_header(rows: list[list[str]]) -> bool:
    """Whether the second row has words that the rows below lack. One alone may be a typo."""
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
    are_measured = any(is_number(cell) and not cell.isdigit() for cell in firsts)
    return len(firsts) == len(rows) and not are_measured and any(cells[-1] for cells in rows)


def _check_for_totals(raw: RawTable) -> None:
    """Spreadsheets often end in a row of sums or means, which is no example."""
    for position, (values, *_) in enumerate(raw.columns.values()):
        for row, word in enumerate(reversed(values[-4:].to_pylist()), 1):
            is_total = re.fullmatch(TOTALS if position else f"{TOTALS}|{MEANS}", comparable(word))
            is_label = word in raw.form.known_labels
            if is_total and not is_label and pc.sum(pc.equal(values, word)).as_py() == 1:
                raw.faults.append(f"{raw.place(-row)} is a row of totals; remove it")
