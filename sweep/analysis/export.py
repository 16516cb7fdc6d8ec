"""Tables as CSV that is safe to open in a spreadsheet."""

import re
from pathlib import Path

import pandas as pd

_FORMULA = re.compile(r" *[=+@\t\r\n-]")
_HARMLESS = re.compile(r" *([=@]|[+/ -]+|[+-][0-9.,]+([eE][+-]?[0-9]+|%)?)")  # signs, or a number


def to_csv(table: pd.DataFrame, path: str | Path | None = None) -> str:
    """Return the table as CSV, and write it to `path` if one is given.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    safe = table.rename(columns=_as_text)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        cells = safe[name].to_numpy(object)
        texts = {cell: _as_text(cell) for cell in {each for each in cells if isinstance(each, str)}}
        safe[name] = pd.Series(
            [texts[c] if isinstance(c, str) else c for c in cells], safe.index, object
        )
    text = safe.to_csv(index=False, lineterminator="\r\n")
    if path is not None:
        Path(path).write_text(text, encoding="utf-8-sig", newline="")
    return text


def _as_text(value: object) -> object:
    is_formula = isinstance(value, str) and _FORMULA.match(value) and not _HARMLESS.fullmatch(value)
    return f"'{value}" if is_formula else value
