"""A frame of runs: what it must hold, and how to work on millions of them in little memory."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from lcscore import InputError
from sweep.analysis.declarations import OUTCOMES
from sweep.plan.ids import distinct

_NEEDS = {"converged_at": "trials", "target": "converged_at"}


def complete(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs, with every column that the statistics read."""
    if runs.empty:
        raise InputError("There are no finished runs to analyse.")
    runs = fair_sample(runs)
    _refuse_without_outcome(runs)
    stand_ins = {
        "algorithm": "",
        "problem": "",
        "seed": range(len(runs)),  # no two runs are paired
        "trials": np.nan,
        "trials_run": runs.get("trials", np.nan),
        # With no target to check the end against, `converged_at` is taken at its word.
        "target": -np.inf if "converged_at" in runs else np.nan,
        **dict.fromkeys(["converged_at", "mean_performance", "final_performance"], np.nan),
    }
    absent = {name: value for name, value in stand_ins.items() if name not in runs}
    return runs.assign(**absent) if absent else runs


def fair_sample(runs: pd.DataFrame) -> pd.DataFrame:
    """Without the runs that a search chose. It cuts some short, and repeats the lucky ones."""
    if "chosen_by" not in runs or runs["chosen_by"].isna().all():
        return runs
    if runs["chosen_by"].notna().all():
        raise InputError(
            f"All these runs were chosen by {runs['chosen_by'].iloc[0]}, so they are no fair "
            "sample to take statistics of. The report shows what the search found."
        )
    return runs[runs["chosen_by"].isna()].reset_index(drop=True)


def numbers(column: pd.Series) -> np.ndarray:
    try:
        return column.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"The column {column.name!r} must hold numbers: {error}.") from None


def stopped_early(runs: pd.DataFrame) -> np.ndarray:
    """For each run, whether it ended at convergence, short of its budget."""
    return numbers(runs["trials_run"]) < numbers(runs["trials"])


def _refuse_without_outcome(runs: pd.DataFrame) -> None:
    needed = {need: name for name, need in _NEEDS.items() if name in runs}
    lacking = [f"{need!r} (for {name!r})" for need, name in needed.items() if need not in runs]
    if "final_performance" not in runs and "converged_at" not in runs:
        lacking = ["an outcome: 'final_performance', or 'converged_at' with 'trials'"]
    if lacking:
        columns = ", ".join(map(str, runs.columns))
        raise InputError(f"This frame of runs lacks {' and '.join(lacking)}. It has: {columns}.")


def number_groups(frame: pd.DataFrame, columns: Iterable[str]) -> np.ndarray:
    """`frame.groupby(columns, dropna=False).ngroup()`, in the memory of one column at a time."""
    numbers, bound = np.zeros(len(frame), np.int64), 1
    for name in columns:
        codes, count = codes_of(frame[name])
        if bound * count >= 2**63:
            numbers, bound = _without_gaps(numbers, bound), len(frame)
        numbers *= count
        numbers += codes
        bound *= count
    return _without_gaps(numbers, bound)


def codes_of(column: pd.Series) -> tuple[np.ndarray, int]:
    """Small numbers in the order of the values, with null last, and a bound above them."""
    coded = column.astype("category").cat
    count = len(coded.categories) + column.hasnans
    return np.where(column.isna(), count - 1, coded.codes), count


def first_rows(group: np.ndarray) -> np.ndarray:
    """The first row of each group. Groups are numbered without gaps."""
    rows = np.full(group.max(initial=-1) + 1, len(group))
    np.minimum.at(rows, group, np.arange(len(group)))
    return rows


def constant_within(frame: pd.DataFrame, columns: list[str], group: np.ndarray) -> list[str]:
    """Those of `columns` that hold one value in each group. Groups are numbered without gaps."""
    if not columns:
        return []
    first_in_group = first_rows(group)[group]
    codes = ((name, codes_of(frame[name])[0]) for name in columns)
    return [name for name, values in codes if (values == values[first_in_group]).all()]


def differing(frame: pd.DataFrame, columns: list[str], within: list[str]) -> list[str]:
    """Those of `columns` that differ between rows which agree on `within`."""
    block = number_groups(frame, [name for name in within if name in frame])
    constant = constant_within(frame, columns, block)
    return [name for name in columns if name not in constant]


def _without_gaps(numbers: np.ndarray, bound: int) -> np.ndarray:
    if bound > len(numbers) > 0:
        return np.searchsorted(distinct(numbers), numbers)
    is_taken = np.zeros(bound, bool)
    is_taken[numbers] = True
    return numbers if is_taken.all() else (np.cumsum(is_taken) - 1)[numbers]


class _Numbers:
    def __init__(self, field: pa.Field, most_rows: int) -> None:
        self._values = np.empty(most_rows, field.type.to_pandas_dtype())

    def put(self, rows: slice, column: pa.Array) -> None:
        self._values[rows] = column.to_numpy(zero_copy_only=False)

    def finish(self, rows: int) -> np.ndarray:
        return self._values[:rows]


class _Categories:
    def __init__(self, field: pa.Field, most_rows: int) -> None:
        self._type = field.type
        self._codes: np.ndarray = np.empty(most_rows, np.int8)
        self._seen: dict[object, int] = {}

    def put(self, rows: slice, column: pa.Array) -> None:
        coded, seen = column.dictionary_encode(null_encoding="encode"), self._seen
        codes = [seen.setdefault(value, len(seen)) for value in coded.dictionary.to_pylist()]
        self._codes = self._codes.astype(np.min_scalar_type(-len(seen)), copy=False)
        self._codes[rows] = np.take(codes, coded.indices)

    def finish(self, rows: int) -> pd.Categorical:
        places, values = pd.factorize(pa.array(self._seen, self._type).to_pandas(), sort=True)
        codes = places.astype(self._codes.dtype)[self._codes[:rows]]
        return pd.Categorical.from_codes(codes, values)


def compact_frame(batches: Iterable[pa.RecordBatch], most_rows: int) -> pd.DataFrame:
    """Stored runs, with each setting as sorted categories, which take a byte or two a run."""
    columns: dict[str, _Numbers | _Categories] = {}
    rows = 0
    for batch in batches:
        columns = columns or {field.name: _room_for(field, most_rows) for field in batch.schema}
        for name, column in columns.items():
            column.put(slice(rows, rows + len(batch)), batch[name])
        rows += len(batch)
    return pd.DataFrame({name: columns.pop(name).finish(rows) for name in [*columns]}, copy=False)


def _room_for(field: pa.Field, most_rows: int) -> _Numbers | _Categories:
    is_score = field.name in {"chance", *OUTCOMES} and field.type == pa.float64()
    return (_Numbers if is_score or field.name == "seed" else _Categories)(field, most_rows)


def plain(column: pd.Series) -> pd.Series:
    """The values in place of their categories, to compute with."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    return pd.Series(column.to_numpy(), column.index, name=column.name)


def expanded(frame: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({name: plain(frame[name]) for name in frame}, copy=False)


def distinct_settings(runs: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Each combination of these columns' values once. A column that the runs lack is null."""
    present = [name for name in columns if name in runs]
    rows = np.sort(first_rows(number_groups(runs, present)))
    return expanded(runs[present].iloc[rows]).reindex(columns=columns).reset_index(drop=True)
