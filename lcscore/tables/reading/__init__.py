"""Reads a table to learn from, or new rows to classify. Only this part needs pandas and pyarrow.

A source becomes a `Sheet` of cells (`sources`, by way of `text`, `workbook` and `layout`, or
`arff`), and each of its columns a `Column` of numbers, words and gaps. `roles` picks the attributes
and the class, which make the `Table`. `new_rows` reads a second source in the same way.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lcscore.errors import InputError
from lcscore.tables.reading.column import MAX_CLASSES, Column, find_decimal_marks
from lcscore.tables.reading.labels import labelled
from lcscore.tables.reading.new_rows import read_rows, read_test_columns
from lcscore.tables.reading.roles import choose_columns, wrong_class_count
from lcscore.tables.reading.sheet import Format
from lcscore.tables.reading.sources import (
    PARQUET,
    WORKBOOKS,
    Source,
    blaming,
    read_sheet,
    suffix_of,
)
from lcscore.tables.spelling import listed, spell
from lcscore.tables.table import Attribute, Notation, Table

__all__ = ["read_rows", "read_table"]

SENTINELS = (-9, -99, -999, -9999, -99999)


def read_table(
    source: Source,
    *,
    test_source: Source | None = None,
    class_column: str | None = None,
    ignore_columns: Sequence[str] = (),
    categorical_columns: Sequence[str] = (),
    numeric_columns: Sequence[str] = (),
    **how_written: Any,
) -> tuple[Table, list[str]]:
    """The table, and notes on how it was read. A test file decides no column's role."""
    form = Format(**how_written, known_names=[class_column] if class_column else [])
    with blaming(source):
        _refuse_idle_settings(source, form)
        sheet = read_sheet(source, form)
        layout = tuple(sheet.columns)
        if len(layout) < 2:
            sheet.refuse("it has one column only; separate columns by commas, semicolons or tabs")
        named = class_column or sheet.declared_class
        (class_name,) = sheet.find([named], "class_column") if named else [None]
        ignored = sheet.find(ignore_columns, "ignore_columns")
        kinds = dict.fromkeys(sheet.find(categorical_columns, "categorical_columns"), "labels")
        numeric = sheet.find(numeric_columns, "numeric_columns")
        for name in {*ignored} & {class_name, *kinds, *numeric} | kinds.keys() & numeric:
            sheet.refuse(f"column '{name}' is given two roles; leave it out of one setting")
        sheet.notes += [f"left out column '{name}': it is in ignore_columns" for name in ignored]
        wanted: dict[str, Any] = kinds | dict.fromkeys(numeric, "numbers")
        used = [name for name in layout if name not in ignored]
        mark = find_decimal_marks(sheet, [n for n in used if n not in kinds], form.decimal_mark)
        columns = [Column(sheet, n, wanted.get(n), form.missing, n in numeric) for n in used]
        sheet.columns.clear()
        parts = [columns := choose_columns(sheet, columns, class_name)]
    units = {c.name: c.unit for c in columns[:-1] if c.unit and c.is_numeric}
    notation = Notation(layout, mark, units)
    if test_source is not None:
        parts.append(read_test_columns(test_source, form, columns, notation, sheet.notes))
    with blaming(source):
        return _table(parts, notation, sheet.notes), sheet.notes


def _refuse_idle_settings(source: Source, form: Format) -> None:
    suffix = suffix_of(source)
    if form.sheet is not None and suffix not in WORKBOOKS:
        raise InputError("it is no workbook, so leave out sheet")
    if form.skip_rows and suffix in (None, *PARQUET):
        raise InputError("its columns have their names already, so leave out skip_rows")


def _table(parts: list[list[Column]], notation: Notation, notes: list[str]) -> Table:
    """Joins the training file's columns to the test file's, without the rows that lack a class."""
    *inputs, target = zip(*parts, strict=True)
    notes += _remarks([*inputs, target])
    labels, classes = labelled(target, notes)
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(wrong_class_count(target[0].name, len(classes)))
    kept = labels >= 0
    if not kept.all():
        notes.append(f"left out {np.count_nonzero(~kept):,} of {len(kept):,} rows: no class")
    labels, test_rows = labels[kept].astype(np.int64), int(kept[len(target[0]) :].sum())
    if test_rows:
        _check_test_classes(labels[:-test_rows], labels[-test_rows:], classes, notes)
    attributes, values = [], np.empty((len(labels), len(inputs)), order="F")
    for pieces, column in zip(inputs, values.T, strict=True):
        categories: tuple[str, ...] = ()
        if pieces[0].is_numeric:
            column[:] = np.concatenate([piece.numbers for piece in pieces])[kept]
        else:
            ranks, categories = labelled(pieces, notes, is_attribute=True)
            # A label that only the rows without a class hold is no part of the table.
            held = np.unique(ranks[kept & (ranks >= 0)])
            column[:] = np.where(ranks < 0, np.nan, held.searchsorted(ranks))[kept]
            categories = tuple(categories[rank] for rank in held) or categories
        attributes.append(Attribute(pieces[0].name, categories))
        for piece in pieces:
            piece.release()
    return Table(tuple(attributes), values, target[0].name, classes, labels, test_rows, notation)


def _remarks(columns: list[tuple[Column, ...]]) -> Iterator[str]:
    """They quote no number of the table, since a results folder keeps them."""
    gaps, dressed = [], []
    for pieces in columns:
        name, counts = pieces[0].name, sum((piece.gaps for piece in pieces), Counter[str]())
        if counts:
            gaps.append(f"{name} ({', '.join(f'{n:,} × {gap}' for gap, n in counts.items())})")
        if pieces[0].is_numeric and pieces is not columns[-1]:
            dressed += [name] * any(piece.is_dressed for piece in pieces)
            two_least = np.partition(np.append(pieces[0].numbers, np.nan), 1)[:2]
            if (least := two_least[0]) in SENTINELS and least == two_least[1]:
                setting = pieces[0].missing_with(spell(least))
                yield f"column '{name}': if {spell(least)} marks a gap, add {setting}"
    if gaps:
        yield f"read as missing, unless missing= sets other markers: {listed(gaps, 40)}"
    if dressed:
        yield f"read as numbers, without their units or separators: {listed(dressed, 40)}"


def _check_test_classes(training: Any, test: Any, classes: Sequence[str], notes: list[str]) -> None:
    """A rare class may fall to the test file alone. Many such rows mean another spelling."""
    is_new = ~np.isin(test, training)
    if is_new.any():
        new = listed(f"'{classes[label]}'" for label in np.unique(test[is_new]))
        if is_new.mean() > 0.1:
            raise InputError(f"it lacks the test file's classes {new}; spell them alike in both")
        notes.append(f"only the test file has the classes {new}")
