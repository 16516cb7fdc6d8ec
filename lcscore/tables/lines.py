"""Divides lines into cells: quickly by pyarrow while they are regular, and from there by pandas."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice, repeat

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from lcscore.errors import InputError
from lcscore.tables.grid import as_batch
from lcscore.tables.limits import batch_rows
from lcscore.tables.sheet import Batch


def divide(lines: Iterator[str], separator: str, width: int, first: int = 1) -> Iterator[Batch]:
    """`width` is the most cells that a line should have, and `first` the number of the first."""
    while block := list(islice(lines, batch_rows(width))):
        arrays = _regular(block, separator, width)
        if arrays is None:
            yield from _irregular(chain(block, lines), separator, width, first)
            return
        yield np.arange(first, first + len(block)), arrays
        first += len(block)


def _regular(block: list[str], separator: str, width: int) -> list[pa.Array] | None:
    """None, unless each line holds `width` cells and closes its quotes, with no space around."""
    text = "".join(block)
    if ' "' in text or any(line.count('"') % 2 for line in block):
        return None
    names = [str(position) for position in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            io.BytesIO(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    return [cells.combine_chunks() for cells in table.columns] if len(table) == len(block) else None


def _irregular(lines: Iterator[str], separator: str, width: int, first: int) -> Iterator[Batch]:
    padded_quote = re.compile(f'" +(?=[{separator}\n]|$)')
    unpadded = (padded_quote.sub('"', line) if '" ' in line else line for line in lines)
    try:
        for frame in pd.read_csv(
            _File(chain(repeat("\n", first - 1), unpadded)),  # to count as the file does
            engine="python",  # the C engine cannot tell a short row from empty cells
            sep=separator,
            names=range(width + 1),  # a row may end in a separator
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            chunksize=batch_rows(width),
        ):
            yield as_batch(frame)
    except (pd.errors.ParserError, csv.Error) as error:
        raise InputError(f"a row has too many cells, or a stray quote ({error})") from None


class _File(io.TextIOBase):
    """Lines, in the form that pandas reads."""

    def __init__(self, lines: Iterator[str]) -> None:
        self.lines = lines

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        return next(self.lines, "")
