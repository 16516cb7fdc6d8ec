"""The names of values, cells and tasks."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from sweep.analysis.frame import differing, plain
from sweep.study.paths import short_name
from sweep.wording import value_text

_SYMBOLS = {
    **{"alpha": "α", "beta": "β", "gamma": "γ", "theta": "θ", "mu": "μ", "nu": "ν"},
    **{"epsilon0": "ε₀", "population_size": "N"},
}
_NAME = re.compile(rf"(?<![^\s(])({'|'.join(_SYMBOLS)})(?![^\s=,)])")  # not within a value


def with_symbols(label: str) -> str:
    return _NAME.sub(lambda name: _SYMBOLS[name[0]], label)


def format_value(value: Any, digits: int | None = 15) -> str:
    """`value_text` for a value from a frame, which has its own types for numbers and for null."""
    item = value.item() if isinstance(value, np.generic) else value
    return value_text(None if pd.isna(item) else item, digits)


def value_names(column: pd.Series) -> dict[Any, str]:
    """Short names for the values of a column, and long ones where short ones would clash."""
    values = [
        v.item() if isinstance(v, np.generic) else v for v in column.dropna().unique().tolist()
    ]
    for digits in (4, 8, 17):
        by_name: dict[str, object] = {}
        if all(by_name.setdefault(value_text(value, digits), value) is value for value in values):
            return {value: name for name, value in by_name.items()}
    return {value: format_value(value, digits) for value in values}


def labels_of(keys: pd.DataFrame, columns: list[str], otherwise: str) -> list[str]:
    words = []
    for name in columns:
        prefix = "" if name in ("problem", "algorithm", "criterion") else f"{name}="
        names = value_names(keys[name])
        words.append([prefix + names[v] if v in names else "" for v in keys[name].tolist()])
    labels = [" ".join(filter(None, row)) for row in zip(*words, strict=True)]
    return [label or otherwise for label in labels] or [otherwise] * len(keys)


def task_labels(keys: pd.DataFrame, columns: list[str], tables: pd.Series | None) -> list[str]:
    """A table's file stands for its problem, and for the settings that come with the file."""
    if tables is None:
        return labels_of(keys, columns, "all problems")
    problem, names = plain(keys["problem"]), tables.map(_table_names(tables)).astype("str")
    own = (problem + " " + names).where(problem != "table", names).fillna(problem)
    keys, is_table = keys.assign(problem=own), names.notna().to_numpy()
    telling = ["problem", "criterion", *differing(keys[is_table], columns, ["problem"])]
    of_tables = labels_of(keys, [name for name in columns if name in telling], "")
    return np.where(is_table, of_tables, labels_of(keys, columns, "")).tolist()


def _table_names(paths: pd.Series) -> dict[str, str]:
    """Short ones, except where two files would have the same."""
    short = {path: short_name(path) for path in paths.dropna().unique()}
    uses = Counter(short.values())
    return {path: name if uses[name] == 1 else path for path, name in short.items()}
