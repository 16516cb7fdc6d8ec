"""Gives each column its role: the class, an attribute, or none."""

from collections.abc import Sequence

from lcscore.errors import InputError
from lcscore.tables.class_column import find_class
from lcscore.tables.column import Column
from lcscore.tables.identifiers import is_identifier, may_be_serial_numbers
from lcscore.tables.sheet import Sheet
from lcscore.tables.spelling import listed


def choose_columns(
    sheet: Sheet, class_column: str | None, ignore: Sequence[str], categorical: Sequence[str]
) -> list[Column]:
    """The attributes, and last the class. What is left out goes into the sheet's notes."""
    if len(sheet.columns) < 2:
        advice = ["one column only", *sheet.notes, "separate columns by commas, ; or tabs"]
        raise InputError("; ".join(advice))
    name = sheet.declared_class if class_column is None else class_column
    chosen = [] if name is None else sheet.select([name], "class_column")
    ignored = sheet.select([ignore] if isinstance(ignore, str) else ignore, "ignore_columns")
    categorical = [categorical] if isinstance(categorical, str) else categorical
    wanted = chosen + sheet.select(categorical, "categorical_columns")
    if both := [column.name for column in wanted if column in ignored]:
        raise InputError(f"'{both[0]}' is in ignore_columns, but is the class or categorical too")
    kept = []
    for column in sheet.columns:
        column.is_declared |= column in wanted and column not in chosen
        if reason := _why_left_out(column, sheet, ignored, wanted):
            called = f"column '{column.name}'" if column.name else "the first column, unnamed"
            sheet.notes.append(f"left out {called}: {reason}")
        else:
            kept.append(column)
    if len(kept) < 2:
        raise InputError(f"no column is left to learn from; {listed(sheet.notes)}")
    unfit = [column for column in sheet.columns if column not in kept and column not in ignored]
    target = chosen[0] if chosen else find_class(kept, unfit)
    return [*(column for column in kept if column is not target), target]


def _why_left_out(
    column: Column, sheet: Sheet, ignored: list[Column], wanted: list[Column]
) -> str | None:
    if column in ignored:
        return "it is in ignore_columns"
    if column in wanted and column.filled:
        return None
    if not column.filled:
        return "it is empty"
    column.check_is_not_dressed()
    if is_identifier(column):
        return "identifiers or row numbers" if column.is_numeric else "identifiers or free text"
    if not sheet.has_names and may_be_serial_numbers(column):
        raise InputError(
            f"'{column.name}' may hold identifiers; if so, add ignore_columns={column.name},"
            " and if not, give the columns names"
        )
    return None
