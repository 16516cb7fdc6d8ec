"""Reads the labels of a data frame whose columns are all attributes, as scikit-learn gives one."""

from collections.abc import Mapping

import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from lcscore.tables.reading.column import ParsedColumn
from lcscore.tables.reading.labels import encode_labels
from lcscore.tables.reading.new_rows import read_rows
from lcscore.tables.reading.raw_table import Format
from lcscore.tables.reading.sources import read_raw
from lcscore.tables.table import Attribute, Heading, Notation

Labels = Mapping[int, tuple[str, ...]]  # by the position of their column


def labels_in(frame: pd.DataFrame) -> Labels:
    found = {}
    for position, kind in enumerate(frame.dtypes):
        if is_bool_dtype(kind) or not is_numeric_dtype(kind):
            raw = read_raw(frame.iloc[:, [position]], Format())
            column = ParsedColumn(raw, next(iter(raw.columns)), None, None)
            if not column.is_numeric and (labels := encode_labels([column], [], True)[1]):
                found[position] = labels
    return found


def with_positions(frame: pd.DataFrame, labels: Labels) -> pd.DataFrame:
    """A copy in which each label is replaced by its position, and a gap by NaN."""
    numbers = frame.copy(deep=False)
    for position, known in labels.items():
        column = frame.iloc[:, [position]]
        heading = Heading((Attribute(str(*column), known),), "", (), (), 0, 0, Notation())
        numbers.isetitem(position, read_rows(column, heading)[0][:, 0])
    return numbers
