"""Standard output: lines and plain tables, in which no value is ever cut short."""

import math
import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from sweep.wording import printable, value_text

GAP = "  "
LEAST_WRAPPED_WIDTH = 20


def show(text: str = "", style: str = "") -> None:
    Console().print(Text(printable(text), style), soft_wrap=True)


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 0, wrap_last: bool = False
) -> None:
    """The first `left` columns are text, and the others numbers.

    It is laid out here because rich's `Table` takes a second for a few thousand rows.
    """
    console, last = Console(), len(header) - 1
    table = [[*map(printable, row)] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    indent = sum(widths[:last]) + len(GAP) * last
    wraps = wrap_last and console.is_terminal
    if wraps:
        widths[last] = min(widths[last], max(console.width - indent, LEAST_WRAPPED_WIDTH))

    def padded(index: int, text: str) -> str:
        spaces = " " * (widths[index] - cell_len(text))
        return text + spaces if index < left or (wrap_last and index == last) else spaces + text

    def line(row: list[str]) -> str:
        if wraps and cell_len(row[last]) > widths[last]:
            row[last] = f"\n{' ' * indent}".join(textwrap.wrap(row[last], widths[last]))
        return GAP.join(map(padded, range(len(row)), row)).rstrip()

    show(line(table[0]), "bold")
    rule = ("─" if console.encoding.startswith("utf") else "-") * (indent + widths[last])
    print(rule, *map(line, table[1:]), sep="\n", flush=True)


def entry_text(value: object, form: str | None = None) -> str:
    """A value from a data frame, where a null is a NaN."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    if isinstance(value, float) and math.isinf(value):
        return "never"
    return value_text(value) if form is None else format(value, form)
