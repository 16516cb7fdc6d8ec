"""A table as every source gives it: named columns of cells that are not yet interpreted."""

import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, NoReturn

import numpy as np
import pyarrow as pa

from lcscore.errors import InputError
from lcscore.tables.spelling import comparable, listed, tidy

MAX_BYTES = 512 * 2**20  # of text or of a workbook, unpacked
MAX_CELLS = 40_000_000
MAX_COLUMNS = 5_000
HEAD = 100  # so many of the first rows are examined to find a source's layout
FAULTS_SHOWN = 20
MISSING = ("?", ".", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null")

Row = tuple[int, list[str]]  # its number in the source, and its cells
Kind = Literal["numbers", "labels", "text"] | None  # "text" is labels whose values are not listed


class Format(NamedTuple):
    """How a source is written, as far as the user has said or an earlier table has shown."""

    header: bool = True
    encoding: str = "utf-8"
    skip_rows: int = 0
    sheet: str | None = None
    usual_sheet: str | None = None  # read if `sheet` is None and the workbook has it
    missing: Sequence[str] | None = None
    decimal_mark: str | None = None
    known_names: Sequence[str] = ()  # columns that it must have, which reveal the row of names
    known_labels: Collection[str] = ()  # a row that has one of these is data
    keeps_empty_rows: bool = False  # so that predictions line up with the rows


class Cells(NamedTuple):
    values: pa.ChunkedArray  # text, or numbers
    declared: Kind = None  # where the source states a type
    unit: str | None = None  # where the source states a unit


@dataclass
class RawTable:
    """Reading goes on after a fault where it can, so that one message lists them all."""

    form: Format
    row_word: str  # "line" or "row", for messages
    columns: dict[str, Cells] = field(default_factory=dict)
    row_numbers: Sequence[int] | np.ndarray = ()  # as the source counts them
    has_names: bool = True
    decimal_marks: set[str] = field(default_factory=set)  # "point", "comma", both or neither
    markers: set[str] = field(default_factory=set)  # of missing values, as met so far
    prefix: str = ""  # of an error's message; it names a workbook's sheet
    null: str = "null"  # what the source calls a missing value
    declared_class: str | None = None
    notes: list[str] = field(default_factory=list)  # tell the user how it was read
    faults: list[str] = field(default_factory=list)

    def add(self, name: str, cells: Cells) -> None:
        unique, repeats = tidy(name), 0
        while unique in self.columns:
            unique = f"{tidy(name)}.{(repeats := repeats + 1)}"  # as pandas numbers them
        if repeats:
            self.notes.append(f"the name '{name}' is repeated, so one column is called '{unique}'")
        self.columns[unique] = cells

    def place(self, row: int) -> str:
        return f"{self.row_word} {self.row_numbers[row]}"

    def find(self, names: Iterable[str], asked_by: str) -> list[str]:
        """For each name, the column of exactly that name, or else the only one that looks alike."""

        def key(name: str) -> str:
            return comparable(name.replace(",", ""))  # a setting's list cannot hold a comma

        uses = Counter(map(key, self.columns))
        alike = {key(name): name for name in self.columns if uses[key(name)] == 1}
        found = [(name, name if name in self.columns else alike.get(key(name))) for name in names]
        if lacking := [f"'{name}'" for name, column in found if column is None]:
            present = listed(self.columns, 40)
            self.refuse(f"{asked_by} needs {listed(lacking)}, but the columns are {present}")
        return [column for _, column in found if column is not None]

    def missing_setting(self, marker: str) -> str:
        """`missing=` replaces the usual markers, so advice to add one must repeat the others."""
        return setting("missing", *sorted({*self.markers, *(self.form.missing or ()), marker}))

    def refuse(self, *more: str) -> NoReturn:
        faults = [*self.faults, *more]
        if len(faults) == 1:
            raise InputError(self.prefix + faults[0])
        title = f"{self.prefix}{len(faults):,} things to settle:"
        raise InputError("\n- ".join([title, *faults[:FAULTS_SHOWN]]))


def check_size(rows: int, columns: int, blame: str = "the table is") -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{blame} past the limit of {MAX_COLUMNS:,} columns")
    if rows * columns > MAX_CELLS:
        raise InputError(f"{blame} past the limit of {MAX_CELLS:,} cells")


def setting(key: str, *items: str) -> str:
    """`key=items`, quoted so that it can be typed in a shell."""
    return f"{key}={shlex.quote(','.join(item.replace(',', '') for item in items))}"
