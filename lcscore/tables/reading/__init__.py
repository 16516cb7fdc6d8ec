"""Reads a table to learn from, or new rows to classify. Only this part needs pandas and pyarrow.

1. `sources` makes a `RawTable` of cells, with the readers `text`, `arff` and `workbook`. `layout`
   finds the names and the body among a file's rows.
2. `column` parses each column into numbers, words and gaps, and `labels` makes labels of words.
3. `roles` picks the class and the attributes, which `read_table` joins into a `Table`.

`new_rows` reads a test file, or rows to classify, in the way that the table was read.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lcscore.errors import InputError
from lcscore.interface.spaces import MAX_REWARD
from lcscore.tables.reading.column import MAX_CLASSES, ParsedColumn, find_decimal_marks
from lcscore.tables.reading.labels import encode_labels
from lcscore.tables.reading.new_rows import read_rows, read_test_columns
from lcscore.tables.reading.raw_table import Format, Kind
from lcscore.tables.reading.roles import MOST_NUMBERED_CLASSES, choose_columns, wrong_class_count
from lcscore.tables.reading.sources import Source, named_in_errors, read_raw, refuse_unused_settings
from lcscore.tables.spelling import listed, spell
from lcscore.tables.table import Attribute, Notation, Table, as_quantity

SENTINELS = (-9, -99, -999, -9999, -99999)  # numbers that often stand for a missing value


def read_table(
    source: Source,
    *,
    test_source: Source | None = None,
    class_column: str | None = None,
    value_column: str | None = None,
    ignore_columns: Sequence[str] = (),
    categorical_columns: Sequence[str] = (),
    numeric_columns: Sequence[str] = (),
    **how_written: Any,
) -> tuple[Table, list[str]]:
    """Return the table, and notes on how it was read. `how_written` are fields of `Format`."""
    if class_column and value_column:
        raise InputError("class_column and value_column both name the column to learn: give one")
    key, given = ("value_column", value_column) if value_column else ("class_column", class_column)
    form = Format(**how_written, known_names=[given] if given else [])
    with named_in_errors(source):
        refuse_unused_settings(source, form)
        raw = read_raw(source, form)
        layout = tuple(raw.columns)
        if len(layout) < 2:
            raw.refuse("it has one column only; separate columns by commas, semicolons or tabs")
        named = given or raw.declared_class
        (class_name,) = raw.find([named], key) if named else [None]
        ignored = raw.find(ignore_columns, "ignore_columns")
        labels = raw.find(categorical_columns, "categorical_columns")
        numeric = raw.find(numeric_columns, "numeric_columns")
        values = [class_name] if class_name and value_column else []
        for name in {*ignored} & {class_name, *labels, *numeric} | {*labels} & {*numeric, *values}:
            raw.refuse(f"column '{name}' is given two roles; leave it out of one setting")
        raw.notes += [f"left out column '{name}': it is in ignore_columns" for name in ignored]
        wanted: dict[str, Kind] = dict.fromkeys(labels, "labels")
        wanted |= dict.fromkeys([*numeric, *values], "numbers")
        used = [name for name in layout if name not in ignored]
        mark = find_decimal_marks(raw, [n for n in used if n not in labels])
        columns = [ParsedColumn(raw, n, wanted.get(n), form.missing, n in numeric) for n in used]
        raw.columns.clear()
        parts = [columns := choose_columns(raw, columns, class_name, bool(values))]
    units = {c.name: c.unit for c in columns[:-1] if c.unit and c.is_numeric}
    notation = Notation(layout, mark, units)
    if test_source is not None:
        parts.append(
            read_test_columns(test_source, form, columns, notation, raw.notes, bool(values))
        )
    with named_in_errors(source):
        return _table(parts, notation, raw.notes, bool(values)), raw.notes


def _table(
    parts: list[list[ParsedColumn]], notation: Notation, notes: list[str], is_regression: bool
) -> Table:
    """Joins the training file's columns to the test file's, without the rows that lack a class."""
    *inputs, target = zip(*parts, strict=True)
    notes += _remarks([*inputs, target], is_regression)
    labels, classes = (_values(target), ()) if is_regression else _classes(target, notes)
    kept = ~np.isnan(labels) if is_regression else labels >= 0
    if not kept.all():
        lacking = "value" if is_regression else "class"
        notes.append(f"left out {np.count_nonzero(~kept):,} of {len(kept):,} rows: no {lacking}")
    labels, test_rows = labels[kept], int(kept[len(target[0]) :].sum())
    if test_rows and classes:
        _check_test_classes(labels[:-test_rows], labels[-test_rows:], classes, notes)
    numbers = np.concatenate([np.asarray(piece.raw.row_numbers, np.int32) for piece in target])
    attributes, values = [], np.empty((len(labels), len(inputs)), order="F")
    for pieces, column in zip(inputs, values.T, strict=True):
        categories: tuple[str, ...] = ()
        if pieces[0].is_numeric:
            column[:] = np.concatenate([piece.numbers for piece in pieces])[kept]
        else:
            ranks, categories = encode_labels(pieces, notes, is_attribute=True)
            # A label that only the rows without a class hold is no part of the table.
            held = np.unique(ranks[kept & (ranks >= 0)])
            column[:] = np.where(ranks < 0, np.nan, held.searchsorted(ranks))[kept]
            categories = tuple(categories[rank] for rank in held) or categories
        attributes.append(Attribute(pieces[0].name, categories))
        for piece in pieces:
            piece.release()
    return Table(
        tuple(attributes),
        values,
        target[0].name,
        classes,
        labels,
        test_rows,
        notation,
        numbers[kept],
    )


def _classes(
    pieces: Sequence[ParsedColumn], notes: list[str]
) -> tuple[np.ndarray, tuple[str, ...]]:
    labels, classes = encode_labels(pieces, notes)
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(wrong_class_count(pieces[0], len(classes)))
    if pieces[0].is_numeric and len(classes) > MOST_NUMBERED_CLASSES:
        notes.append(f"each number is a class of its own. {as_quantity(pieces[0].name)}")
    return labels.astype(np.int64), classes


def _values(pieces: Sequence[ParsedColumn]) -> np.ndarray:
    values = np.concatenate([piece.numbers for piece in pieces])
    if (np.abs(values) > MAX_REWARD).any():
        raise InputError(f"the value column '{pieces[0].name}' goes beyond ±{MAX_REWARD:g}")
    return values


def _remarks(columns: list[tuple[ParsedColumn, ...]], is_regression: bool) -> Iterator[str]:
    """Notes on gaps and units. A results folder keeps them, so they quote no value of a row."""
    gaps, formatted = [], []
    for pieces in columns:
        name, counts = pieces[0].name, sum((piece.gaps for piece in pieces), Counter[str]())
        if counts:
            gaps.append(f"{name} ({', '.join(f'{n:,} × {gap}' for gap, n in counts.items())})")
        if pieces[0].is_numeric and (is_regression or pieces is not columns[-1]):
            if any(piece.is_formatted for piece in pieces):
                formatted.append(name)
            two_least = np.partition(np.append(pieces[0].numbers, np.nan), 1)[:2]
            if (least := two_least[0]) in SENTINELS and least == two_least[1]:
                setting = pieces[0].raw.missing_setting(spell(least))
                yield f"column '{name}': if {spell(least)} marks a gap, add {setting}"
    if gaps:
        yield f"read as missing, unless missing= sets other markers: {listed(gaps, 40)}"
    if formatted:
        yield f"read as numbers, without their units or separators: {listed(formatted, 40)}"


def _check_test_classes(
    training: np.ndarray, test: np.ndarray, classes: Sequence[str], notes: list[str]
) -> None:
    """A rare class may fall to the test file alone. Many such rows mean another spelling."""
    is_new = ~np.isin(test, training)
    if is_new.any():
        new = listed(f"'{classes[label]}'" for label in np.unique(test[is_new]))
        if is_new.mean() > 0.1:
            raise InputError(f"it lacks the test file's classes {new}; spell them alike in both")
        notes.append(f"only the test file has the classes {new}")
