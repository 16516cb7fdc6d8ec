"""What any source gives: named columns, of which none is yet the class."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pyarrow as pa

from lcscore.errors import InputError
from lcscore.tables.cells import Cells
from lcscore.tables.column import Column
from lcscore.tables.spelling import fold, listed, tidy

Batch = tuple[Any, Sequence[pa.Array]]  # the rows' numbers in the source, and an array a column

NO_TITLE = "the column names must come first, with no title above"


@dataclass
class Sheet:
    columns: list[Column]
    declared_class: str | None = None
    has_names: bool = True
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, columns: list[Cells], batches: Iterable[Batch], unit: str) -> Self:
        """`unit` is what the source calls a row."""
        numbering = []
        for numbers, arrays in batches:
            numbering.append(numbers.astype(np.int32))
            for cells, array in zip(columns, arrays, strict=True):
                try:
                    cells.add(array)
                except pa.ArrowException:
                    raise InputError(f"column '{cells.name}' holds {array.type} values") from None
        if not columns or not columns[0].rows:
            raise InputError("the table has no rows")
        pa.default_memory_pool().release_unused()
        places = np.concatenate(numbering)
        named: dict[str, Column] = {}
        for position, cells in enumerate(columns, 1):
            column = Column.of(cells, lambda row: f"{unit} {places[row]}")
            column.name = tidy(column.name)
            if not column.name and not column.filled:
                continue  # spreadsheets leave empty columns behind
            if not column.name and named:
                raise InputError(f"column {position} has no name; {NO_TITLE}")
            if column.name in named:
                raise InputError(f"column {position} repeats the name '{column.name}'")
            named[column.name] = column
        return cls(list(named.values()))

    def find(self, name: str) -> Column | None:
        """The column of this very name, or else the only one whose name looks like it."""
        if exact := [column for column in self.columns if column.name == name]:
            return exact[0]
        alike = [column for column in self.columns if fold(column.name) == fold(name)]
        return alike[0] if len(alike) == 1 else None

    def select(self, names: Iterable[str], asked_by: str) -> list[Column]:
        found = [(name, self.find(str(name))) for name in names]
        if lacking := [f"'{name}'" for name, column in found if column is None]:
            raise InputError(
                f"{asked_by} needs {listed(lacking)}, but the columns are"
                f" {listed((column.name for column in self.columns), 40)}"
            )
        return [column for _, column in found if column is not None]
