"""Reads more rows in the way that a table was read: rows to classify, or the table's test file."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lcscore.tables.reading.column import ParsedColumn, find_decimal_marks
from lcscore.tables.reading.labels import match_labels
from lcscore.tables.reading.raw_table import MISSING, Cells, Format, RawTable
from lcscore.tables.reading.sources import Source, named_in_errors, read_raw
from lcscore.tables.spelling import listed, spell
from lcscore.tables.table import Heading, Notation


def read_rows(
    source: Source, heading: Heading, keep: Sequence[str] = (), **how_written: Any
) -> tuple[np.ndarray, pd.DataFrame]:
    """Return values like `Table.values`, and the columns named in `keep` as they are written."""
    names = [attribute.name for attribute in heading.attributes]
    known = {label for _, labels in heading.attributes for label in labels}
    form = Format(**how_written, known_names=names, known_labels=known, keeps_empty_rows=True)
    notation = heading.notation
    with named_in_errors(source):
        raw = read_raw(source, form)
        raw.notes.clear()  # only those on the units of columns are worth a warning
        kept = {name: _as_written(raw.columns[name]) for name in raw.find(keep, "keep")}
        if not raw.has_names:
            _name_columns(raw, heading)
        found = list(zip(raw.find(names, "the model"), heading.attributes, strict=True))
        numeric = [name for name, attribute in found if not attribute.categories]
        find_decimal_marks(raw, numeric, notation.decimal_mark)
        values = np.empty((len(raw.row_numbers), len(names)))
        for (name, (own_name, labels)), target in zip(found, values.T, strict=True):
            if labels:
                column = ParsedColumn(raw, name, "labels", _markers(form, labels))
                target[:] = match_labels(column, labels)
            else:
                target[:] = _numbers(raw, name, notation.units.get(own_name)).numbers
        if raw.faults:
            raw.refuse()
    for note in raw.notes:
        warnings.warn(note, stacklevel=1)
    return values, pd.DataFrame(kept, range(len(values)))


def read_test_columns(
    source: Source,
    form: Format,
    training: list[ParsedColumn],
    notation: Notation,
    notes: list[str],
    is_regression: bool,
) -> list[ParsedColumn]:
    """Read each column as it was read in the training file. The class is the last."""
    names = [column.name for column in training]
    skipped = 0 if form.header else form.skip_rows  # the names show where the table starts
    with named_in_errors(source):
        classes = None if is_regression else training[-1]
        labels = {c: c.spellings()[1] for c in training if not c.is_numeric or c is classes}
        words = {text for known, texts in labels.items() if not known.is_numeric for text in texts}
        form = form._replace(known_names=names, known_labels=words, skip_rows=skipped)
        raw = read_raw(source, form)
        found = dict(zip(raw.find(names, "the table"), training, strict=True))
        numeric = [name for name, known in found.items() if known.is_numeric]
        find_decimal_marks(raw, numeric, notation.decimal_mark)
        columns = []
        for name, known in found.items():
            if known in labels:
                columns.append(ParsedColumn(raw, name, None, _markers(form, labels[known])))
            else:
                columns.append(_numbers(raw, name, known.unit))
        if not columns[-1].filled:
            raw.faults.append(
                f"its {'class' if classes else 'value'} column '{names[-1]}' is empty"
            )
        if raw.faults:
            raw.refuse()
    notes += [f"the test file: {note}" for note in raw.notes]
    return columns


def _markers(form: Format, labels: Sequence[str]) -> list[str]:
    """The markers of gaps, less any that the training table had as a label."""
    return [gap for gap in (MISSING if form.missing is None else form.missing) if gap not in labels]


def _numbers(raw: RawTable, name: str, unit: str | None) -> ParsedColumn:
    """Read a numeric column, and compare its unit with `unit`, which the training table had."""
    column = ParsedColumn(raw, name, "numbers", raw.form.missing, any_unit=unit is not None)
    if fault := column.fault_as_numbers():
        raw.faults.append(fault)
    elif column.unit and unit and column.unit != unit:
        raw.faults.append(f"column '{name}' is in {column.unit}, but the table's was in {unit}")
    elif column.unit and not unit:
        raw.notes.append(f"column '{name}': {column.unit} is dropped, and the table had none")
    elif unit == "%" and not column.unit and not (np.abs(column.numbers) > 1).any():
        raw.notes.append(f"column '{name}' may hold fractions, but 0.5 is read as 0.5%")
    return column


def _as_written(cells: Cells) -> list[str | None]:
    return [
        cell if cell is None else spell(cell) if isinstance(cell, float) else str(cell)
        for cell in cells.values.to_pylist()
    ]


def _name_columns(raw: RawTable, heading: Heading) -> None:
    """Without names, only the number of columns and the classes can tell which is which."""
    attributes, layout = [name for name, _ in heading.attributes], heading.notation.layout
    cells, class_name = list(raw.columns.values()), heading.class_name

    def fits(names: Sequence[str]) -> bool:
        if len(names) != len(cells) or class_name not in names or not heading.classes:
            return len(names) == len(cells)
        alone = replace(raw, columns={"": cells[names.index(class_name)]})
        classes = ParsedColumn(alone, "", None, None)
        with warnings.catch_warnings(action="ignore"):
            return np.isfinite(match_labels(classes, heading.classes)).sum() >= classes.filled / 2

    without_class = [name for name in layout if name != class_name]
    used = [name for name in layout if name == class_name or name in attributes]
    fitting = {(*names,) for names in (layout, without_class, used, attributes) if fits(names)}
    if len(fitting) != 1:
        raw.refuse(
            f"without names, its {len(cells)} columns cannot be told apart. Give just these, in"
            f" this order: {listed(attributes, 40)}. Or name the columns in a first line, and add"
            " header=true"
        )
    raw.columns = dict(zip(*fitting, cells, strict=True))
