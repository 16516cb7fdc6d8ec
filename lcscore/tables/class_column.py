"""Finds the class when the user has not named it. In doubt it asks."""

from lcscore.errors import InputError
from lcscore.tables.column import Column
from lcscore.tables.limits import MAX_CLASSES
from lcscore.tables.spelling import listed, words_of

# The less sure a name is, the more it needs a customary place as well.
ANYWHERE = {"class", "classes", "class label", "label", "labels", "target", "phenotype"}
FIRST_OR_LAST = {"diagnosis", "outcome", "species", "survived"}
LAST = {"y", "type", "category", "result", "decision", "class attribute"}


def find_class(columns: list[Column], unfit: list[Column]) -> Column:
    """`unfit` are the columns that were left out as empty, or as identifiers."""
    first, last = columns[0], columns[-1]
    names = {column: _name(column) for column in columns}
    if names[last] == "class":
        return last
    named = [column for column in columns if names[column] in ANYWHERE]
    named = named or [column for column in unfit if _name(column) in ANYWHERE]
    named += [column for column in (first, last) if names[column] in FIRST_OR_LAST]
    is_coordinate = names[last] == "y" and "x" in names.values()
    is_settled = is_coordinate or "class" in names.values()
    if names[last] in LAST and _could_be_class(last) and not is_settled:
        named.append(last)
    if len(named) == 1:
        return named[0]
    candidates = [column for column in dict.fromkeys([last, *columns]) if _could_be_class(column)]
    if not named and [c for c in candidates if _is_as_likely(c, first, last)] == [last]:
        return last
    if not (candidates := named or candidates):
        raise InputError(
            f"no column looks like a class: the last, '{last.name}', has {last.distinct:,}"
            " different values; name the right one with class_column"
        )
    candidates.sort(key=lambda column: (column not in (first, last), column.distinct))
    described = (f"'{column.name}' ({column.distinct} values)" for column in candidates)
    raise InputError(f"name the column to learn with class_column; it could be {listed(described)}")


def _name(column: Column) -> str:
    return " ".join(words_of(column.name))


def _could_be_class(column: Column) -> bool:
    if column.is_numeric and not column.is_whole:
        return False
    most = 30 if column.is_numeric else MAX_CLASSES
    return 2 <= column.distinct <= min(most, max(2, column.filled / 2))


def _is_as_likely(column: Column, first: Column, last: Column) -> bool:
    if column.distinct <= last.distinct or _name(column) in FIRST_OR_LAST:
        return True
    if column.is_numeric:
        return column is first and column.distinct <= 10
    return column is first or last.is_numeric
