"""Frames as booktabs tables, for a paper."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lcscore import InputError
from sweep.analysis.across import AGAINST
from sweep.analysis.declarations import HIGHER_IS_BETTER, LOWER_IS_BETTER, SETTINGS
from sweep.analysis.groups import Columns, existing
from sweep.analysis.held_out import has_all_folds
from sweep.analysis.intervals import with_interval
from sweep.analysis.labels import format_value, with_symbols
from sweep.analysis.latex_text import escaped
from sweep.wording import number_text, p_value_text, significant

MOST_ROWS = 2000  # TeX runs out of memory soon after
# What a page has no room for, unless `columns` asks for it.
_DETAILS = """
    runs seeds stopped reached_rate final_specificity mean_converged_at restricted_mean auc
    test_performance mean_steps peak_macroclassifiers cpu_seconds chance outcome best_wins
    measures_disagree cells chosen_on folds_tested test_rows balanced_majority best_column
    best_column_accuracy unmatched constant_r2 constant_rmse linear_rmse swept_low swept_high
    worst_task overall_success_rate success held_out note tallies points repeats
"""
_FEW_COLUMNS = 6
_LABELS = ("cell", "first", "second", "parameter", "term")
_HEADINGS = {"ert": "ERT", "auc": "AUC", "rmse": "RMSE", "r2": "R²", "linear_r2": "linear R²"}
_HEADINGS |= {"macroclassifiers": "rules", "median_converged_at": "median trials"}
_HEADINGS |= {"p_value": "p", "p_adjusted": "adjusted p", "final_performance": "final"}
_HEADINGS |= {"index": "", "values": "other values"}
_SHARES = {*HIGHER_IS_BETTER, "chance", "majority", "share", "improvement", "worst_success_rate"}
_SHARES |= {"survival", "ecdf", "best_wins"}


@dataclass(frozen=True)
class _Entry:
    text: str
    interval: str = ""


def to_latex(
    table: pd.DataFrame,
    path: str | Path | None = None,
    *,
    columns: Columns | None = None,
    across: str | None = None,
    intervals: bool = True,
) -> str:
    """Return a `tabular` for the package booktabs, and write it to `path` if one is given.

    An estimate has its interval beneath it, and the best of each task is bold. `across` names a
    column, such as "algorithm", whose values become the columns, with a row for each task.
    """
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"to_latex takes a data frame, and not a {type(table).__name__}.")
    if len(table) > MOST_ROWS:
        raise InputError(
            f"That is {len(table):,} rows, and a table holds {MOST_ROWS:,}: use head()."
        )
    if {"task", "folds_tested"} <= {*table.columns} and not has_all_folds(table).all():
        task, algorithm = table.loc[~has_all_folds(table), ["task", "algorithm"]].iloc[0]
        raise InputError(
            f"{algorithm} lacks some folds of {task}. Finish the sweep, or leave it out."
        )
    has_labels = any(table.index.names) or table.index.dtype.kind not in "iu"
    table = table.reset_index(drop=not has_labels)
    levels = table.columns.to_frame().astype(str).to_numpy()  # several, after a pivot
    table = table.set_axis([" ".join(filter(None, name)) for name in levels], axis=1)
    if table.columns.has_duplicates:
        raise InputError("Two columns of this frame have the same name. Rename one.")
    names = None if columns is None else existing(table, columns)
    if across is None:
        grid = pd.DataFrame({name: _entries(table, name) for name in names or _usual(table)})
        headings = [_HEADINGS.get(name, _words(with_symbols(name))) for name in grid.columns]
        if "mean_rank" in table:
            headings = ["overall p" if heading == "p" else heading for heading in headings]
        if "swept_low" in table:  # most of what `safe_ranges` says holds for a whole algorithm
            shared = grid.columns.difference(["parameter", "low", "high", "values"])
            grid.loc[table.duplicated("algorithm"), shared] = None
        aligns = ["r" if table[name].dtype.kind in "iuf" else "l" for name in grid.columns]
    else:
        grid = _spread(table, existing(table, ["task", across])[1], names)
        headings = [with_symbols(format_value(name)) for name in grid.columns]
        aligns = ["l", *"r" * (len(headings) - 1)]
    lines = [
        rf"\begin{{tabular}}{{{''.join(aligns) or 'l'}}}",
        r"\toprule",
        " & ".join(map(escaped, headings)) + r" \\",
        r"\midrule",
        *(
            line
            for row in grid.to_numpy()
            for line in _lines([e or _Entry("") for e in row], intervals)
        ),
        r"\bottomrule",
        "\\end{tabular}\n",
    ]
    if path is not None:
        Path(path).write_text("\n".join(lines), encoding="ascii")
    return "\n".join(lines)


def _usual(table: pd.DataFrame) -> list[str]:
    """Without empty columns and the ends of intervals. A wide frame also loses its details."""
    ends = {end for name in table.columns for end in with_interval(name)[1:]}
    names = [name for name in table.columns if name not in ends and table[name].count()]
    if len(names) <= _FEW_COLUMNS:
        return names
    unwanted = {*_DETAILS.split(), *(name for name in names if name.startswith(AGAINST))}
    if labels := [table[name].astype(str) for name in ("task", "cell") if name in names]:
        spelt = re.findall(r"(\w+)=", " ".join(pd.concat(labels).dropna().unique()))
        # The labels tell these. An estimate may have the name of a parameter, as `accuracy` does.
        told = {*spelt, *SETTINGS, "problem"} if "cell" in names else spelt
        unwanted |= {name for name in told if f"{name}_low" not in table}
    if "cell" in names and "algorithm" in names:
        unwanted |= {"cell" if "chosen_on" in table else "algorithm"}
    if "task" in names and table["task"].nunique() == 1:
        unwanted |= {"task"}
    if "score" in names and "outcome" in names:
        unwanted -= {"outcome"}
    if "best_wins" in table:  # the verdict stands for its tests
        unwanted |= {"p_value", "p_adjusted"}
    return [name for name in names if name not in unwanted]


def _spread(table: pd.DataFrame, across: str, names: list[str] | None) -> pd.DataFrame:
    present = (name for name in ("score", "accuracy", "r2", "ert") if name in table)
    names = (
        names or [n for n in present if table[n].dtype.kind == "f" and table[n].notna().all()][:1]
    )
    if len(names) != 1:
        raise InputError("With across=, name the one column to show, as in columns='accuracy'.")
    if table.duplicated(["task", across]).any():
        raise InputError(f"With across=, a task must have one row for each {across}.")
    entries = table[["task", across]].assign(entry=_entries(table, names[0]))
    grid = entries.pivot(index="task", columns=across, values="entry")
    grid = grid.loc[table["task"].unique(), table[across].unique()]
    grid = grid.map(lambda entry: entry if isinstance(entry, _Entry) else _Entry("--"))
    tasks = pd.Series([_Entry(escaped(str(task))) for task in grid.index], grid.index, name="task")
    return pd.concat([tasks, grid], axis=1)


def _entries(table: pd.DataFrame, name: str) -> pd.Series:
    """A `score` is shown as its row's outcome would be."""
    is_score = name == "score" and "outcome" in table
    kinds = table["outcome"] if is_score else pd.Series(name, table.index)
    values = table.reindex(columns=list(with_interval(name)))
    is_estimate = f"{name}_low" in table
    shows = [_style(kind, is_estimate) for kind in kinds]
    texts = pd.Series([show(value) for show, value in zip(shows, table[name], strict=True)])
    is_best, entries = _is_best(table, name, kinds, texts), []
    for show, text, best, (_, low, high) in zip(shows, texts, is_best, values.values, strict=True):
        interval = f"[{show(low)}, {show(high)}]" if pd.notna(low) and low < high else ""
        entries.append(_Entry(rf"\textbf{{{text}}}" if best else text, interval))
    return pd.Series(entries, table.index, object)


def _is_best(table: pd.DataFrame, name: str, kinds: pd.Series, texts: pd.Series) -> pd.Series:
    """Within its task. All that print as the best does are, unless every one does."""
    signs = kinds.isin(HIGHER_IS_BETTER).astype(int) - kinds.isin(LOWER_IS_BETTER)
    if not signs.any() or table[name].dtype.kind not in "iuf" or "parameter" in table:
        return pd.Series(False, table.index)
    task = table["task"] if "task" in table else pd.Series(0, table.index)
    merit = (signs * table[name]).astype(float).fillna(-np.inf)
    of_best = texts[merit.groupby(task, dropna=False).transform("idxmax")].to_numpy()
    is_best = (texts == of_best) & (signs != 0) & np.isfinite(merit)
    return is_best & ~is_best.groupby(task, dropna=False).transform("all")


def _style(name: str, is_estimate: bool) -> Callable[[Any], str]:
    def number(value: float) -> str:
        if np.isinf(value):
            return number_text(value)
        if name in ("p_value", "p_adjusted") or name.startswith(AGAINST):
            return p_value_text(value)
        if name == "mean_rank":
            return f"{value:.2f}"
        if name in _SHARES or name.endswith("_r2"):
            return f"{value:.3f}"
        is_measured = is_estimate or name in {"low", "high", "value", *LOWER_IS_BETTER}
        if not is_measured:
            return format_value(value, 6)
        return number_text(value) if value.is_integer() else significant(value)

    def show(value: Any) -> str:
        if isinstance(value, list | tuple | np.ndarray):
            return ", ".join(escaped(str(v) if np.ndim(v) else format_value(v, 6)) for v in value)
        if pd.isna(value):
            return "--"
        if isinstance(value, float | np.floating):
            return escaped(re.sub("^-", "−", number(float(value))))
        text = format_value(value)
        return escaped(with_symbols(text) if name in _LABELS else text)

    return show


def _words(name: str) -> str:
    return name.replace("_", " ")


def _lines(row: list[_Entry], intervals: bool) -> Iterator[str]:
    if not (intervals and any(entry.interval for entry in row)):
        yield " & ".join(entry.text for entry in row) + r" \\"
        return
    yield " & ".join(entry.text for entry in row) + r" \\[-3pt]"
    small = (entry.interval and rf"{{\scriptsize {entry.interval}}}" for entry in row)
    yield " & ".join(small) + r" \\[2pt]"
