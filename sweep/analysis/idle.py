"""Runs that differ only in a parameter that has no effect in them are of one cell."""

import numpy as np
import pandas as pd

from sweep.analysis.frame import plain
from sweep.plan.idle import idle_rows


def without_idle_values(runs: pd.DataFrame) -> pd.DataFrame:
    """Where a swept parameter is idle it becomes null, as for an algorithm that lacks it.

    If the other runs agree on one value, it takes that instead, and so sets no cell apart.
    """
    columns: dict[str, pd.Series] = {}
    for pair, parameter, rows, idle in idle_rows(runs):
        column = plain(columns.get(parameter.name, runs[parameter.name]))
        used = column.iloc[rows[~idle]].unique()
        value = None if len(used) > 1 else used[0] if len(used) else pair.defaults[parameter.name]
        replaced = np.zeros(len(runs), bool)
        replaced[rows[idle]] = True
        columns[parameter.name] = column.mask(replaced, np.nan if value is None else value)
    return runs.assign(**columns)
