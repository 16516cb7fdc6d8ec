"""Reads a CSV or Parquet table into columns of numbers or of category labels."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from lcscore.errors import InputError
from lcscore.textfiles import existing_file, read_text

Column = list[float] | list[str]
Line = tuple[str, list[str]]  # where it is, and its cells

MAX_CELLS = 20_000_000
SEPARATORS = "\t;,|"
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "?"}
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}")
GROUPED = re.compile(r"[+-]?\d{1,3}([ ,.']\d{3})+([.,]\d+)?")


def tidy(text: str) -> str:
    """Spellings that look alike become one."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def read_table(path: str) -> dict[str, Column]:
    is_parquet = Path(path).suffix.lower() in (".parquet", ".pq")
    text = "" if is_parquet else read_text(path)
    separator = _separator(text)
    lines = [
        (place, [tidy(cell) for cell in cells])
        for place, cells in (
            _parquet_lines(path) if is_parquet else _csv_lines(path, text, separator)
        )
        if is_parquet or any(cell.strip() for cell in cells)
    ]
    if len(lines) < 2:
        raise InputError(f"{path}: the table needs a line of column names, and rows below it")
    (header_place, names), rows = lines[0], lines[1:]
    for place, cells in rows:
        if cells == names and not is_parquet and not any(map(NUMBER.fullmatch, names)):
            raise InputError(f"{path}, {place}: the column names are repeated here")
        if any(cells[len(names) :]) or len(cells) < len([name for name in names if name]):
            raise InputError(
                f"{path}, {place}: {len(cells)} cells, but the first line ({header_place}) names"
                f" {len(names)} columns; the column names must come first, with no title above"
            )
    if not is_parquet and _looks_like_data(names, [cells for _, cells in rows]):
        raise InputError(f"{path}, {header_place}: this looks like data; name the columns above it")
    columns: dict[str, Column] = {}
    for position, name in enumerate(names):
        cells = [row[position] if position < len(row) else "" for _, row in rows]
        if not name and not any(cells):
            continue  # spreadsheets leave empty columns behind
        if not name or name in columns:
            fault = (
                f"repeats the name '{name}'"
                if name
                else "has no name (a row index, or is this line a title?)"
            )
            raise InputError(f"{path}, {header_place}: column {position + 1} {fault}")
        columns[name] = _column(path, name, cells, [place for place, _ in rows], separator)
    return columns


def _looks_like_data(names: list[str], rows: list[list[str]]) -> bool:
    """Whether each name is a number, or comes again in its own column."""
    return all(
        _number(name) is not None or any(row[i : i + 1] == [name] for row in rows)
        for i, name in enumerate(names)
        if name
    )


def _separator(text: str) -> str:
    """From the first line that has any: a title has none, and a row may hold decimal commas."""
    lines = re.sub(r'"[^"]*"', "", text[:100_000]).split("\n")
    first = next((line for line in lines if set(line) & set(SEPARATORS)), ",")
    return max(SEPARATORS, key=first.count)


def _csv_lines(path: str, text: str, separator: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield f"line {reader.line_num}", cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None


def _parquet_lines(path: str) -> Iterator[Line]:
    import pyarrow  # only here: lcscore itself needs numpy and numba alone
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(existing_file(path))
        if file.metadata.num_rows * file.metadata.num_columns > MAX_CELLS:
            raise InputError(f"{path}: the table is past the limit of {MAX_CELLS:,} cells")
        table = file.read()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path}: not a readable Parquet file ({error})") from None
    table = table.drop_columns([n for n in table.column_names if n.startswith("__index_level_")])
    yield "the header", table.column_names
    for number, row in enumerate(zip(*(c.to_pylist() for c in table.columns), strict=True), 1):
        yield f"row {number}", ["" if cell is None else str(cell) for cell in row]


def _number(cell: str) -> float | None:
    cell = cell.replace(",", ".").replace("−", "-")
    return float(cell) if NUMBER.fullmatch(cell) and math.isfinite(float(cell)) else None


def _column(path: str, name: str, cells: list[str], places: list[str], separator: str) -> Column:
    def fault(cell: str, text: str) -> InputError:
        return InputError(f"{path}, {places[cells.index(cell)]}, column '{name}': {text}")

    numbers = {cell: _number(cell) for cell in cells}
    if "" in numbers:
        raise fault("", "the cell is empty; fill it or remove the row")
    if not _is_numeric(cells, numbers):
        if odd := [cell for cell in cells if GROUPED.fullmatch(cell)]:
            raise fault(odd[0], f"write '{odd[0]}' without a thousands separator")
        return cells
    if words := [cell for cell, number in numbers.items() if number is None]:
        problem = "a missing value" if words[0] in MISSING else "no plain number"
        raise fault(words[0], f"'{words[0]}' is {problem}, in a column of numbers")
    commas, points = ([cell for cell in numbers if mark in cell] for mark in ",.")
    # Those who separate by semicolons also write 1.250 for 1250.
    marked = commas or (points if separator == ";" else [])
    if marked and ((commas and points) or all(map(THOUSANDS_OR_DECIMALS.fullmatch, marked))):
        raise fault(marked[0], f"in '{marked[0]}' the mark may mean thousands or decimals")
    return [numbers[cell] or 0.0 for cell in cells]


def _is_numeric(cells: list[str], numbers: dict[str, float | None]) -> bool:
    """Only a few small whole numbers can be labels among words, as in 2, 3, 4 and 5more."""
    values = [number for number in numbers.values() if number is not None]
    count = sum(numbers[cell] is not None for cell in cells)
    words = sum(numbers[cell] is None and cell not in MISSING for cell in cells)
    like_labels = len(values) <= 5 and all(value % 1 == 0 for value in values)
    return count > (10 if like_labels else 1) * words
