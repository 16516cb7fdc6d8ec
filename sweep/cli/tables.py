"""Standard output: lines and plain tables, in which no value is ever cut short."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sweep.wording import printable, value_text

UNLIMITED_WIDTH = 10_000


def show(text: str = "", style: str = "") -> None:
    Console().print(Text(printable(text), style), soft_wrap=True)


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 0, wrap_last: bool = False
) -> None:
    """The first `left` columns are text, and the others numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(header):
        wraps = wrap_last and index == len(header) - 1
        justify: Any = "left" if index < left or wraps else "right"
        table.add_column(Text(name), justify=justify, no_wrap=not wraps, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if wrap_last and Console().is_terminal else UNLIMITED_WIDTH).print(table)


def cell(value: Any, form: str | None = None) -> str:
    """A value from a data frame, where a null is a NaN."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    if isinstance(value, float) and math.isinf(value):
        return "never"
    return value_text(value) if form is None else format(value, form)
