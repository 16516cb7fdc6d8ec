"""Reads a table to learn from, or new rows to classify. Only this part needs pandas and pyarrow.

A source becomes a `Sheet` of cells (`sources`, by way of `text`, `arff` or `workbook`), and each
of its columns a `Column` of numbers, words and gaps. `roles` picks the attributes and the class,
which make the `Table`.
"""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from lcscore.errors import InputError
from lcscore.tables.reading.column import MAX_CLASSES, Column
from lcscore.tables.reading.labels import labelled, matched
from lcscore.tables.reading.roles import choose_columns, wrong_class_count
from lcscore.tables.reading.sheet import MISSING, Format, Kind, Sheet
from lcscore.tables.reading.sources import PARQUET, WORKBOOKS, Source, read_sheet, suffix_of
from lcscore.tables.spelling import listed, spell
from lcscore.tables.table import Attribute, Heading, Table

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
    with _blaming(source):
        _refuse_idle_settings(source, form)
        sheet = read_sheet(source, form)
        layout = tuple(sheet.columns)
        if len(layout) < 2:
            sheet.refuse("; ".join(["one column only", *sheet.notes, "separate columns by commas"]))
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
        parts = [[Column(sheet, name, wanted.get(name), form.missing) for name in used]]
        parts[0] = choose_columns(sheet, parts[0], class_name)
    if test_source is not None:
        with _blaming(test_source):
            parts.append(_test_columns(test_source, form, parts[0], sheet.notes))
    sheet.columns.clear()
    with _blaming(source):
        return _table(parts, layout, sheet.notes), sheet.notes


def read_rows(
    source: Source, heading: Heading, keep: Sequence[str] = (), **how_written: Any
) -> tuple[Any, pd.DataFrame]:
    """Values as in `Table.values`, and the columns to `keep` as they are written."""
    names = [attribute.name for attribute in heading.attributes]
    form = Format(**how_written, known_names=names, keeps_empty_rows=True)
    with _blaming(source):
        sheet = read_sheet(source, form)
        kept = {name: _as_written(sheet, name) for name in sheet.find(keep, "keep")}
        if not sheet.has_names:
            _name_columns(sheet, heading)
        values = np.empty((len(sheet.numbering), len(names)))
        found = sheet.find(names, "the model")
        for name, (_, labels), target in zip(found, heading.attributes, values.T, strict=True):
            markers = [gap for gap in _markers(form) if gap not in labels]
            column = Column(sheet, name, "labels" if labels else None, markers)
            target[:] = matched(column, labels) if labels else column.numbers
            if not labels and (fault := column.fault_as_numbers()):
                sheet.faults.append(fault)
            elif not labels and column.dressed:
                warnings.warn(f"column '{name}': read {column.dressed}", stacklevel=1)
        if sheet.faults:
            sheet.refuse()
    return values, pd.DataFrame(kept, range(len(values)))


@contextmanager
def _blaming(source: Source) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        name = "the data frame" if isinstance(source, pd.DataFrame) else source
        raise InputError(f"{name}: {error}") from None


def _refuse_idle_settings(source: Source, form: Format) -> None:
    suffix = suffix_of(source)
    if form.sheet is not None and suffix not in WORKBOOKS:
        raise InputError("it is no workbook, so leave out sheet")
    if form.skip_rows and suffix in (None, *PARQUET):
        raise InputError("its columns have their names already, so leave out skip_rows")


def _markers(form: Format) -> Sequence[str]:
    return MISSING if form.missing is None else form.missing


def _test_columns(
    source: Source, form: Format, models: list[Column], notes: list[str]
) -> list[Column]:
    """Each is read as its model was. The class is the last."""
    names = [column.name for column in models]
    skipped = 0 if form.header else form.skip_rows  # the names show where the table starts
    sheet = read_sheet(source, form._replace(known_names=names, skip_rows=skipped))
    columns = []
    for name, model in zip(sheet.find(names, "the table"), models, strict=True):
        wanted: Kind = model.kind if model.is_wanted or model.kind == "numbers" else None
        is_declared = model.kind in ("labels", "text") and not model.is_wanted
        markers = form.missing
        if markers is None and is_declared:
            markers = [gap for gap in MISSING if gap not in model.spellings()[1]]
        columns.append(Column(sheet, name, wanted, markers))
        if model.is_numeric and model is not models[-1]:
            sheet.faults += filter(None, [columns[-1].fault_as_numbers()])
    if not 0 < columns[-1].distinct <= MAX_CLASSES:
        sheet.faults.append(wrong_class_count(names[-1], columns[-1].distinct))
    if sheet.faults:
        sheet.refuse()
    notes += [f"the test file: {note}" for note in sheet.notes]
    return columns


def _as_written(sheet: Sheet, name: str) -> list[str | None]:
    cells = sheet.columns[name].values.to_pylist()
    return [spell(cell) if isinstance(cell, float) else cell for cell in cells]


def _name_columns(sheet: Sheet, heading: Heading) -> None:
    """Without names, only the number of columns can tell which is which."""
    attributes, layout = [name for name, _ in heading.attributes], heading.layout
    without_class = [name for name in layout if name != heading.class_name]
    by_width = {len(names): names for names in (layout, without_class, attributes)}
    names = by_width.get(len(sheet.columns), ())
    columns = dict(zip(names, sheet.columns.values(), strict=False))
    width, sheet.columns = len(sheet.columns), columns
    if heading.class_name in columns:
        classes = Column(sheet, heading.class_name, None, None)
        with warnings.catch_warnings(action="ignore"):
            is_known = ~np.isnan(matched(classes, heading.classes))
        names = names if is_known.sum() >= classes.filled / 2 else ()
    if not names:
        sheet.refuse(
            f"without names, its {width} columns cannot be told apart. Give just"
            f" these, in this order: {listed(attributes, 40)}. Or name the columns in a first line,"
            " and add header=true"
        )


def _table(parts: list[list[Column]], layout: tuple[str, ...], notes: list[str]) -> Table:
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
            ranks, categories = labelled(pieces, notes, pooled=True)
            # A label that only the rows without a class hold is no part of the table.
            held = np.unique(ranks[kept & (ranks >= 0)])
            column[:] = np.where(ranks < 0, np.nan, held.searchsorted(ranks))[kept]
            categories = tuple(categories[rank] for rank in held) or categories
        attributes.append(Attribute(pieces[0].name, categories))
        for piece in pieces:
            piece.release()
    return Table(tuple(attributes), values, target[0].name, classes, labels, test_rows, layout)


def _remarks(columns: list[tuple[Column, ...]]) -> Iterator[str]:
    """They quote no number of the table, since a results folder keeps them."""
    gaps, dressed = [], []
    for pieces in columns:
        name, counts = pieces[0].name, sum((piece.gaps for piece in pieces), Counter[str]())
        if counts:
            gaps.append(f"{name} ({', '.join(f'{n:,} × {gap}' for gap, n in counts.items())})")
        if pieces[0].is_numeric and pieces is not columns[-1]:
            dressed += [name] * any(piece.dressed for piece in pieces)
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
