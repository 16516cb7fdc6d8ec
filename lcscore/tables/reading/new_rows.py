"""Reads a second source as a table was read: new rows for a model, or the table's test file."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lcscore.tables.reading.column import Column, find_decimal_marks
from lcscore.tables.reading.labels import matched
from lcscore.tables.reading.sheet import MISSING, Cells, Format, Sheet
from lcscore.tables.reading.sources import Source, blaming, read_sheet
from lcscore.tables.spelling import listed, spell
from lcscore.tables.table import Heading, Notation


def read_rows(
    source: Source, heading: Heading, keep: Sequence[str] = (), **how_written: Any
) -> tuple[Any, pd.DataFrame]:
    """Values as in `Table.values`, and the columns to `keep` as they are written."""
    names = [attribute.name for attribute in heading.attributes]
    known = {label for _, labels in heading.attributes for label in labels}
    form = Format(**how_written, known_names=names, known_labels=known, keeps_empty_rows=True)
    notation = heading.notation
    with blaming(source):
        sheet = read_sheet(source, form)
        kept = {name: _as_written(sheet.columns[name]) for name in sheet.find(keep, "keep")}
        if not sheet.has_names:
            _name_columns(sheet, heading)
        found = list(zip(sheet.find(names, "the model"), heading.attributes, strict=True))
        numeric = [name for name, attribute in found if not attribute.categories]
        find_decimal_marks(sheet, numeric, form.decimal_mark, notation.decimal_mark)
        values = np.empty((len(sheet.numbering), len(names)))
        for (name, (own_name, labels)), target in zip(found, values.T, strict=True):
            if labels:
                target[:] = matched(Column(sheet, name, "labels", _markers(form, labels)), labels)
            else:
                target[:] = _numbers(sheet, name, notation.units.get(own_name), form).numbers
        if sheet.faults:
            sheet.refuse()
    for doubt in sheet.doubts:
        warnings.warn(doubt, stacklevel=1)
    return values, pd.DataFrame(kept, range(len(values)))


def read_test_columns(
    source: Source, form: Format, models: list[Column], notation: Notation, notes: list[str]
) -> list[Column]:
    """Each is read as its model was. The class is the last."""
    names = [column.name for column in models]
    skipped = 0 if form.header else form.skip_rows  # the names show where the table starts
    with blaming(source):
        labels = {m: m.spellings()[1] for m in models if not m.is_numeric or m is models[-1]}
        known = {text for model, texts in labels.items() if not model.is_numeric for text in texts}
        form = form._replace(known_names=names, known_labels=known, skip_rows=skipped)
        sheet = read_sheet(source, form)
        found = dict(zip(sheet.find(names, "the table"), models, strict=True))
        numeric = [name for name, model in found.items() if model.is_numeric]
        find_decimal_marks(sheet, numeric, form.decimal_mark, notation.decimal_mark)
        columns = []
        for name, model in found.items():
            if model in labels:
                columns.append(Column(sheet, name, None, _markers(form, labels[model])))
            else:
                columns.append(_numbers(sheet, name, model.unit, form))
        if not columns[-1].filled:
            sheet.faults.append(f"its class column '{names[-1]}' is empty")
        if sheet.faults:
            sheet.refuse()
    notes += [f"the test file: {note}" for note in sheet.notes + sheet.doubts]
    return columns


def _markers(form: Format, labels: Sequence[str]) -> list[str]:
    """What the table has as a label is no gap here either."""
    return [gap for gap in (MISSING if form.missing is None else form.missing) if gap not in labels]


def _numbers(sheet: Sheet, name: str, unit: str | None, form: Format) -> Column:
    """`unit` is the one in which the table had them."""
    column = Column(sheet, name, "numbers", form.missing, any_unit=unit is not None)
    if fault := column.fault_as_numbers():
        sheet.faults.append(fault)
    elif column.unit and unit and column.unit != unit:
        sheet.faults.append(f"column '{name}' is in {column.unit}, but the table's was in {unit}")
    elif column.unit and not unit:
        sheet.doubts.append(f"column '{name}': {column.unit} is dropped, and the table had none")
    elif unit == "%" and not column.unit and not (np.abs(column.numbers) > 1).any():
        sheet.doubts.append(f"column '{name}' may hold fractions, but 0.5 is read as 0.5%")
    return column


def _as_written(cells: Cells) -> list[str | None]:
    return [
        cell if cell is None else spell(cell) if isinstance(cell, float) else str(cell)
        for cell in cells.values.to_pylist()
    ]


def _name_columns(sheet: Sheet, heading: Heading) -> None:
    """Without names, only the number of columns and the classes can tell which is which."""
    attributes, layout = [name for name, _ in heading.attributes], heading.notation.layout
    cells, class_name = list(sheet.columns.values()), heading.class_name

    def fits(names: Sequence[str]) -> bool:
        if len(names) != len(cells) or class_name not in names:
            return len(names) == len(cells)
        alone = replace(sheet, columns={"": cells[names.index(class_name)]})
        classes = Column(alone, "", None, None)
        with warnings.catch_warnings(action="ignore"):
            return np.isfinite(matched(classes, heading.classes)).sum() >= classes.filled / 2

    without_class = [name for name in layout if name != class_name]
    used = [name for name in layout if name == class_name or name in attributes]
    fitting = {(*names,) for names in (layout, without_class, used, attributes) if fits(names)}
    if len(fitting) != 1:
        sheet.refuse(
            f"without names, its {len(cells)} columns cannot be told apart. Give just these, in"
            f" this order: {listed(attributes, 40)}. Or name the columns in a first line, and add"
            " header=true"
        )
    sheet.columns = dict(zip(*fitting, cells, strict=True))
