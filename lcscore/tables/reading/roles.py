"""Decides which column is the class, and which to leave out. In doubt, it refuses the table."""

import re
from collections.abc import Collection

import numpy as np

from lcscore.tables.reading.column import MAX_CLASSES, ParsedColumn
from lcscore.tables.reading.labels import MAX_LABELS, encode_labels
from lcscore.tables.reading.raw_table import RawTable, setting
from lcscore.tables.spelling import comparable, listed, quoted
from lcscore.tables.table import as_quantity

MOST_NUMBERED_CLASSES = 30  # more different numbers are likely to be a quantity

# Customary names of the class column, by where in the table the column must stand.
ANYWHERE = {"class", "classes", "class label", "label", "labels", "target", "phenotype"}
FIRST_OR_LAST = {"diagnosis", "outcome", "species", "survived"}
LAST = {"y", "type", "category", "result", "decision", "class attribute"}

# Customary names of identifiers, by what the column's values must show as well.
ALWAYS = r"id|uuid|guid|unnamed \d+|row ?(id|names?|num|number|no|index)"
IF_MANY = r".* (id|uuid|guid)|id .*|.*identifier|.*identification (number|no|code).*|instance ?id"
IF_ALL_DIFFER = (
    r"index|idx|row|key|no|nr|num|number|serial|instance|record|sample|case|subject|patient|obs"
    r"|.* (no|nr|num|number|code|key)|(patient|customer|user|subject|sample|record|case|person)id"
)
OF_PEOPLE = r"((first|last|full|sur|patient|customer|user) ?)?name|patient|subject|participant|mrn"
IF_IT_COUNTS = r"|1|n|i|s ?n|s[lr]?no|seq|u[di]{2}|ind|observation|entry|.+ index|\w+id"


def choose_columns(
    raw: RawTable, columns: list[ParsedColumn], class_name: str | None, is_regression: bool
) -> list[ParsedColumn]:
    """Return the attributes, followed by the class. What is left out is told in `raw.notes`."""
    target = next((column for column in columns if column.name == class_name), None)
    reasons = {column: _why_unfit(column, column is target) for column in columns}
    fit = [column for column in columns if not reasons[column]]
    if target is None and len(fit) > 1:
        may_be_class = [column for column in fit if not _fills_a_range(column)] or fit
        target = _find_class(raw, may_be_class, [c for c in columns if reasons[c]])
    attributes = [column for column in fit if column is not target]
    has_classes = target and not (is_regression or target.has_many_values)
    classes = encode_labels([target], [])[0] if target and has_classes else None
    for column in attributes:
        if fault := _fault(column, classes):
            raw.faults.append(fault)
        elif target and is_regression and _restates(column, target):
            raw.notes.append(
                f"column '{column.name}' alone gives the value; if it is known only once the value"
                " is, name it in ignore_columns"
            )
        elif target and classes is not None and _determines_class(column, classes):
            if column.distinct == target.distinct and attributes[1:] and not column.type_is_given:
                reasons[column] = "it only renames the class"
            elif not column.is_numeric:
                raw.notes.append(
                    f"column '{column.name}' alone settles the class; if it is known only once the"
                    " class is, name it in ignore_columns"
                )
    for column in filter(reasons.get, columns):
        called = f"column '{column.name}'" if column.name else "the first column, unnamed"
        raw.notes.append(f"left out {called}: {reasons[column]}")
        has_repeats = 1 < column.distinct < 0.9 * column.filled
        if re.fullmatch(f"{ALWAYS}|{IF_MANY}|{OF_PEOPLE}", _words(column)) and has_repeats:
            raw.notes.append(
                f"rows that share a value of '{column.name}' can fall on both sides of a split. If"
                " they are alike, as one patient's visits are, the held-out score flatters: put"
                " all the rows of some values in a test_path"
            )
    attributes = [column for column in attributes if not reasons[column]]
    if len(fit) < 2 or not attributes:
        unfit = (note for note in raw.notes if note.startswith("left out"))
        raw.refuse(f"no column is left to learn from; {listed(unfit)}")
    if target and is_regression:
        empty = f"the value column '{target.name}' is empty"
        advice = ". If the column holds classes, name it as class_column instead"
        raw.faults += filter(None, [target.fault_as_numbers(advice) if target.filled else empty])
    elif target and not 0 < target.distinct <= MAX_CLASSES:
        raw.faults.append(wrong_class_count(target, target.distinct))
    if target and (row := _repeats_its_name(target)) is not None:
        raw.faults.append(f"{raw.place(row)}: the column names are repeated here")
    if raw.faults or target is None:
        raw.refuse()
    return [*attributes, target]


def wrong_class_count(column: ParsedColumn, count: int) -> str:
    return (
        f"the class column '{column.name}' has {count:,} different values, but must have 2 to"
        f" {MAX_CLASSES}; name the right one with class_column"
    ) + (f". {as_quantity(column.name)}" if column.is_numeric and count > 2 else "")


def _restates(column: ParsedColumn, target: ParsedColumn) -> bool:
    """Whether the two rise or fall together in every row, as one quantity in two units does."""
    if not column.is_numeric or min(column.distinct, target.distinct) <= 10:
        return False
    known = ~np.isnan(column.numbers) & ~np.isnan(target.numbers)
    one, other = column.numbers[known][:1000], target.numbers[known][:1000]
    steps = np.diff(other[np.argsort(one, kind="stable")])
    return bool(np.count_nonzero(steps) > 10 and ((steps >= 0).all() or (steps <= 0).all()))


def _repeats_its_name(target: ParsedColumn) -> int | None:
    """The only row that holds the column's name. Several would be a class, as in `spam`."""
    if target.kind or not 2 < target.distinct <= MAX_CLASSES:
        return None
    positions, texts = target.spellings()
    own = [i for i, text in enumerate(texts) if comparable(text) == comparable(target.name)]
    rows = np.flatnonzero(np.isin(positions, own))
    return int(rows[0]) if len(rows) == 1 else None


def _words(column: ParsedColumn) -> str:
    """PatientID and patient_id both give "patient id"."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", column.name)
    return " ".join(re.findall(r"[^\W_]+", comparable(spaced)))


def _why_unfit(column: ParsedColumn, is_class: bool) -> str | None:
    if not column.filled:
        return "it is empty"
    if is_class or column.type_is_given or not _is_identifier(column):
        return None
    if not column.name:
        return "the rows' names"
    if column.is_numeric:
        return "identifiers or row numbers (numeric_columns keeps it)"
    return "identifiers or free text (categorical_columns keeps it)"


def _is_identifier(column: ParsedColumn) -> bool:
    """Identifiers only tell rows apart, and in a file sorted by class they give the class away."""
    if column.is_numeric and not column.is_whole:
        return False
    name, nearly_all_differ = _words(column), column.distinct > max(2, 0.9 * column.filled)
    if not column.name or re.fullmatch(ALWAYS, name):
        return True
    if re.fullmatch(f"{IF_MANY}|{OF_PEOPLE}", name) and (column.distinct > 20 or nearly_all_differ):
        return True  # a few values, as of region_id, are codes for categories
    if re.fullmatch(IF_ALL_DIFFER, name) and nearly_all_differ:
        return True
    if not column.is_numeric:
        many = column.distinct > max(MAX_LABELS, column.filled / 2)
        many |= nearly_all_differ and column.distinct > 10
        return (many or column.distinct == len(column) > 2) and not column.may_be_measurements
    is_counter = not column.raw.has_names or column.name == "X" or re.fullmatch(IF_IT_COUNTS, name)
    return bool(is_counter and _fills_a_range(column) and (np.diff(column.numbers) > 0).all())


def _fills_a_range(column: ParsedColumn) -> bool:
    """Whole numbers that all differ and leave few gaps, as measurements hardly ever do."""
    numbers, rows = column.numbers, len(column)
    if not (column.is_numeric and column.is_whole and column.distinct == rows >= 8):
        return False
    span = numbers.max() - numbers.min() + 1
    is_dense = span == rows or (rows >= 30 and span <= 2 * rows)
    return bool(is_dense and (numbers.min() in (0, 1) or (np.diff(numbers) > 0).all()))


def _fault(column: ParsedColumn, classes: np.ndarray | None) -> str | None:
    name, numeric = column.name, setting("numeric_columns", column.name)
    if column.may_be_measurements:
        advice = f"add {numeric} if they are, or {setting('categorical_columns', name)} if not"
        if column.kind == "text":
            return f"column '{name}' has the type of text, but its cells may be numbers; {advice}"
        row, word = column.first_word()
        cause = f"{quoted(word)} is no plain number, but these may be numbers in one unit"
        return column.at(row, f"{cause}; {advice}")
    if not column.is_numeric:
        return None
    if not column.type_is_given and _may_be_record_numbers(column, classes):
        return (
            f"column '{name}' may hold record numbers, which can give the class away: if so, add"
            f" {setting('ignore_columns', name)}; if it is a measurement, add {numeric}"
        )
    return column.fault_as_numbers(", or name the column in categorical_columns or ignore_columns")


def _may_be_record_numbers(column: ParsedColumn, classes: np.ndarray | None) -> bool:
    if not column.is_whole or column.is_formatted or column.word_count:
        return False
    if _fills_a_range(column):
        return True
    if column.distinct <= 20 or column.distinct < column.filled / 2:
        return False
    numbers = column.numbers[~np.isnan(column.numbers)]
    least, most, steps = numbers.min(), numbers.max(), np.diff(numbers)
    all_differ, is_long = column.distinct > 0.9 * len(numbers), least >= 10**4
    is_sorted = max(np.mean(steps >= 0), np.mean(steps <= 0)) >= 0.95
    # Measurements in this range would have at least so many equal pairs, by chance.
    pairs = len(numbers) ** 2 / 2 / (most - least + 1)
    avoid_repeats = all_differ and pairs > 7 + 4 * (len(numbers) - column.distinct)
    if all_differ and (
        (avoid_repeats and least in (0, 1))
        or (is_long and (is_sorted or not column.raw.has_names))
        or (is_sorted and np.median(np.abs(steps)) == 1)
        or (least >= 10**5 and len(f"{least:.0f}") == len(f"{most:.0f}"))
    ):
        return True
    return (is_sorted or avoid_repeats) and (classes is None or _sorts_by_class(column, classes))


def _sorts_by_class(column: ParsedColumn, classes: np.ndarray) -> bool:
    """Whether, sorted by this column, neighbours share a class far more often than by chance."""
    by_chance = np.sum(np.square(np.bincount(classes + 1) / len(classes)))
    ordered = classes[np.argsort(column.numbers, kind="stable")]
    return bool(np.mean(np.diff(ordered) == 0) > (1 + by_chance) / 2)


def _determines_class(column: ParsedColumn, classes: np.ndarray) -> bool:
    """Whether each of its values goes with one class, in so many rows that this is no chance."""
    if column.has_many_values or column.distinct < 2 or column.filled < 0.9 * len(column):
        return False
    values = column.spellings()[0].astype(np.int64)
    known = (values >= 0) & (classes >= 0)
    pairs = np.unique(values[known] * 2**16 + classes[known])
    is_function = len(pairs) == len(np.unique(pairs >> 16))
    others = known.sum() - np.bincount(classes[known], minlength=1).max()
    return bool(is_function and known.sum() >= max(10, 3 * len(pairs)) and others >= 3)


def _find_class(
    raw: RawTable, columns: list[ParsedColumn], unfit: Collection[ParsedColumn]
) -> ParsedColumn | None:
    """`unfit` are the columns that were left out as empty, or as identifiers."""
    first, last = columns[0], columns[-1]
    names = {column: _words(column) for column in columns}
    if names[last] == "class":
        return last
    named = [column for column in columns if names[column] in ANYWHERE]
    named = named or [column for column in unfit if _words(column) in ANYWHERE]
    named += [column for column in dict.fromkeys([first, last]) if names[column] in FIRST_OR_LAST]
    is_coordinate = names[last] == "y" and "x" in names.values()
    is_ruled_out = is_coordinate or "class" in names.values()
    if names[last] in LAST and _could_be_class(last) and not is_ruled_out:
        named.append(last)
    if len(named) == 1:
        return named[0]
    candidates = [column for column in dict.fromkeys([last, *columns]) if _could_be_class(column)]
    if not named and [c for c in candidates if _is_as_likely(c, first, last)] == [last]:
        return last
    if len(candidates := named or candidates) == 1:
        raw.notes.append(
            f"took '{candidates[0].name}' as the class, since no other column could be one"
        )
        return candidates[0]
    candidates.sort(key=lambda column: (column not in (first, last), column.distinct))
    described = (f"'{column.name}' ({column.distinct} values)" for column in candidates)
    raw.faults.append(
        f"name the column to learn with class_column; it could be {listed(described, 30)}"
        + (f". {as_quantity(last.name)}" if _is_quantity(last) else "")
        if candidates
        else f"no column looks like a class: the last, '{last.name}', has {last.distinct:,}"
        " different values; name the right one with class_column"
        + (f". {as_quantity(last.name)}" if last.is_numeric else "")
    )
    return None


def _is_quantity(column: ParsedColumn) -> bool:
    return column.is_numeric and column.distinct > 2 and not _could_be_class(column)


def _could_be_class(column: ParsedColumn) -> bool:
    if column.is_numeric and not column.is_whole:
        return False
    most = MOST_NUMBERED_CLASSES if column.is_numeric else MAX_CLASSES
    return 2 <= column.distinct <= min(most, max(2, column.filled / 2))


def _is_as_likely(column: ParsedColumn, first: ParsedColumn, last: ParsedColumn) -> bool:
    """Whether it is as likely to be the class as the last column is."""
    if column.distinct <= last.distinct or _words(column) in FIRST_OR_LAST:
        return True
    if column.is_numeric:
        return column is first and column.distinct <= 10
    return column is first or last.is_numeric
