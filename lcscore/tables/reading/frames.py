"""Reads the labels of a data frame whose columns are all attributes, as scikit-learn gives one."""

import warnings
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from lcscore.tables.reading.column import ParsedColumn
from lcscore.tables.reading.labels import RARE, encode_labels
from lcscore.tables.reading.new_rows import read_rows
from lcscore.tables.reading.raw_table import Format
from lcscore.tables.reading.sources import read_raw
from lcscore.tables.table import Attribute, Heading, Notation

Labels = Mapping[int, tuple[str, ...]]  # by the position of their column


def labels_in(frame: pd.DataFrame) -> Labels:
    found: dict[int, tuple[str, ...]] = {}
    for position in _not_plainly_numeric(frame):
        raw = read_raw(frame.iloc[:, [position]], Format())
        column = ParsedColumn(raw, next(iter(raw.columns)), None, None)
        if not column.is_numeric:
            ranks, labels = encode_labels([column], [], is_attribute=True)
            if RARE in labels and np.mean(ranks == labels.index(RARE)) > 0.5:
                warnings.warn(
                    f"column '{column.name}' is read as labels, and most are too rare to learn"
                    " from. If it holds dates or measurements, convert it to numbers",
                    stacklevel=1,
                )
            found |= {position: labels} if labels else {}
    return found


def as_numbers(frame: pd.DataFrame, labels: Labels) -> pd.DataFrame:
    """A copy in which each label is replaced by its position, and a gap by NaN."""
    numbers = frame.copy(deep=False)
    for position in sorted({*labels, *_not_plainly_numeric(frame)}):
        column = frame.iloc[:, [position]]
        attribute = Attribute(str(*column), labels.get(position, ()))
        heading = Heading((attribute,), "", (), (), 0, 0, Notation())
        numbers.isetitem(position, read_rows(column, heading)[0][:, 0])
    return numbers


def blanked(frame: pd.DataFrame, positions: Iterable[int]) -> pd.DataFrame:
    """A copy with only gaps in these columns, so that nothing of them is read or kept."""
    copy = frame.copy(deep=False)
    for position in positions:
        copy.isetitem(position, np.full(len(frame), np.nan))
    return copy


def _not_plainly_numeric(frame: pd.DataFrame) -> list[int]:
    kinds = enumerate(frame.dtypes)
    return [i for i, kind in kinds if is_bool_dtype(kind) or not is_numeric_dtype(kind)]
