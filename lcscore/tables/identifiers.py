"""Columns that tell rows apart and describe nothing. In a sorted file they give the class away."""

import re

import numpy as np

from lcscore.tables.column import Column
from lcscore.tables.limits import MAX_CATEGORIES
from lcscore.tables.spelling import words_of

# Each pattern is matched against a name's words.
ALWAYS = r"id|uuid|guid|unnamed \d+|row ?(id|names?|num|number|no|index)"
IF_MANY = r".* (id|uuid|guid)|id .*|.*identifier|instance ?id"
IF_ALL_DIFFER = (
    r"index|idx|row|key|no|nr|num|number|serial|instance|record|sample|case|subject|patient|obs"
    r"|.* (no|nr|num|number|code|key)|(patient|customer|user|subject|sample|record|case|person)id"
)


def is_identifier(column: Column) -> bool:
    name = " ".join(words_of(column.name))
    nearly_all_differ = column.distinct > max(2, 0.9 * column.filled)
    if not column.name or re.fullmatch(ALWAYS, name):
        return column.is_whole or not column.is_numeric
    if column.is_numeric and not column.is_whole:
        return False
    if re.fullmatch(IF_MANY, name) and (column.distinct > 20 or nearly_all_differ):
        return True  # a few values, as of region_id, are codes for categories
    if re.fullmatch(IF_ALL_DIFFER, name) and nearly_all_differ:
        return True
    if not column.is_numeric:
        many = column.distinct > max(MAX_CATEGORIES, column.filled / 2)
        return many or column.distinct == len(column) > 2
    return _counts_rows(column)


def may_be_serial_numbers(column: Column) -> bool:
    """Only a name could tell these from a measurement."""
    if not (column.is_numeric and column.is_whole):
        return False
    return column.distinct > max(20, 0.9 * column.filled) and np.nanmin(column.numbers) >= 10_000


def _counts_rows(column: Column) -> bool:
    """Whole numbers that all differ and leave few gaps, as measurements hardly ever do."""
    numbers, rows = column.numbers, len(column)
    if not column.distinct == column.number_count == rows >= 8:
        return False
    span = numbers.max() - numbers.min() + 1
    is_dense = span == rows or (rows >= 30 and span <= 2 * rows)
    return bool(is_dense and (numbers.min() in (0, 1) or (np.diff(numbers) > 0).all()))
