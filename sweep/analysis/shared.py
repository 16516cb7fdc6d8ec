"""Matches cells across tasks, where a swept parameter may have no effect on some of them."""

from typing import Literal

import pandas as pd

from sweep.analysis.declarations import LOWER_IS_BETTER, pair_of
from sweep.analysis.groups import swept_by_algorithm
from sweep.plan.idle import idle_where


def unused(cells: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """For each of an algorithm's rows, whether its whole `task` ignores each of these parameters.

    A multiplexer ignores `gamma`, for example, and has the default whatever was swept.
    """
    found = {}
    for task, part in cells.groupby("task", sort=False):
        first, found[task] = part.iloc[0], dict(part[names].isna().all())
        if (pair := pair_of(first)) is None:
            continue
        for name in pair.parameters.keys() & names:
            deciders = [key for key in pair.parameters[name].deciders if key in pair.parameters]
            given = part.reindex(columns=[name, *deciders]).drop_duplicates().to_dict("records")
            known = [{str(k): v for k, v in row.items() if pd.notna(v)} for row in given]
            settings = (pair.defaults | row for row in known)
            is_idle = all(idle_where(pair.parameters[name], pair.family, s) for s in settings)
            found[task][name] |= is_idle and part[name].nunique() == 1
    return pd.DataFrame(found).T.reindex(cells["task"], columns=names).set_axis(cells.index)


def matched(cells: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """An algorithm's rows, each repeated for the values that were swept but that it ignores."""
    is_unused = unused(cells, names)
    whole = cells.loc[~is_unused.any(axis=1), names].drop_duplicates()
    if whole.empty or not is_unused.any(axis=None):
        return cells
    parts = []
    for _, part in cells.groupby("task", sort=False):
        ignored = [name for name in names if is_unused.at[part.index[0], name]]
        how: Literal["inner", "cross"] = "cross" if ignored == names else "inner"
        parts.append(part.drop(columns=ignored).merge(whole, how) if ignored else part)
    return pd.concat(parts, ignore_index=True)[cells.columns]


def on_worst_task(table: pd.DataFrame, value: str) -> dict[str, pd.DataFrame]:
    """For each algorithm of a summary, its swept parameters and each cell's worst `value`."""
    settings = [str(name) for name in table.loc[:, "rank":"runs"].columns[1:-1]]
    worst = "max" if value in LOWER_IS_BETTER else "min"
    return {
        algorithm: matched(table[table["algorithm"] == algorithm], names)
        .groupby(names, dropna=False, as_index=False)[[value]]
        .agg(worst)
        for algorithm, names in swept_by_algorithm(table, settings).items()
        if names
    }
