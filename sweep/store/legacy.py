"""What lets a folder of an earlier release open and grow as if this release had written it.

- A parameter that was added later has a neutral value, at which the older runs were made.
- Release 0.1.1 let a parameter count towards a run's id even where it has no effect.
- Release 0.1.1 split a table's rows anew for each seed, and broke ties between classes by chance.
- Release 0.1.1 put no checksum at the end of a report.
- Some results of table runs, and some entries of a tuning's finding, were added later.
- Up to release 0.7.0, `runs` had no `final_specificity`. A run's curve or rules may tell it.
- Up to release 0.8.0, a plugin could have the name `xcsf`.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import lcscore
from lcscore import Learner, Parameter, Problem
from lcscore.catalog import plugin_marks
from sweep.plan.idle import deciding_columns, idle_rows, shifts_to_default
from sweep.plan.ids import Ids, among, from_text, join_ids
from sweep.study import catalog

if TYPE_CHECKING:
    import pandas as pd

    from sweep.store.reader import StoreReader
    from sweep.store.records import Finding

REPORT_WITHOUT_CHECKSUM = re.compile(
    '<!doctype html>\n<html lang="en"><head>(<meta [^>]*>){3}<title>[^<]* · lcs-sweep</title>'
    "<style>.*</script></body></html>".encode(),
    re.DOTALL,
)
SPLIT_ANEW = (
    "These table runs are of an earlier release, in which each seed split the rows anew. One "
    "run's test rows were another's validation rows, so they give no held-out score. Launch the "
    "sweep again for one."
)
GIVES_NO_MODEL = (
    "was stored by release 0.1.1 or earlier, which broke ties by chance, so no model can give its "
    "score. Launch it again to get one."
)
LACKS_SURVEY = (
    "was stored by release 0.3.1 or earlier, which kept no record of an environment's inputs. "
    "Launch it again to get a model."
)
LATER_TABLE_COLUMNS = ["best_column", "best_column_accuracy", "test_copies"]
SPECIFICITY = "final_specificity"
FOR_SPECIFICITY = ["run_id", "core_version", "save_curves", "save_population"]

# Reads some columns of a table, in the part that holds the runs in question.
ReadPart = Callable[[str, list[str]], Iterable[pa.Table]]


def with_neutral_values(rows: pa.Table, stored: Collection[str]) -> pa.Table:
    """Give the runs of a release that lacked a parameter its neutral value, in place of null.

    `stored` names the columns that the file has. In these, the null of a parameter that may be
    null is a real value, and stays.
    """
    for (group, name), parameter in _later_parameters().items():
        if not {group, name} <= set(rows.column_names) or (parameter.nullable and name in stored):
            continue
        if (column := rows[name]).null_count:
            options = rows[group]
            if f"{group}_base" in rows.column_names:
                options = pc.coalesce(rows[f"{group}_base"], options)
            # A plugin is not run to learn its parameters. It has this one if any of its runs do.
            shown = pc.unique(options.filter(column.is_valid())).to_pylist()
            owners = [
                option
                for option in pc.unique(options).to_pylist()
                if option in shown or name in _declared_by(group, option)
            ]
            is_owned = pc.is_in(options, pa.array(owners, pa.string()))
            filled = pc.if_else(is_owned, column.fill_null(parameter.neutral), column)
            rows = rows.set_column(rows.column_names.index(name), name, filled)
    return rows


def stored_value(parameter: Parameter, value: object) -> object:
    """The same for one value. It serves a plugin's run too, once its parameters are known."""
    return parameter.neutral if value is None and parameter.is_neutral(parameter.neutral) else value


def with_final_specificity(runs: pa.Table, read: ReadPart) -> pa.Table:
    """Fill in the values that follow exactly from what was stored. It reads `FOR_SPECIFICITY`."""
    for recover in _specificity_from_curves, _specificity_from_rules:
        if runs[SPECIFICITY].null_count:
            found = recover(runs.filter(runs[SPECIFICITY].is_null()), read)
            values = pa.array(map(found.get, runs["run_id"].to_pylist()), pa.float64())
            filled = pc.coalesce(runs[SPECIFICITY], values)
            runs = runs.set_column(runs.column_names.index(SPECIFICITY), SPECIFICITY, filled)
    return runs


def as_stored(ids: Ids, store: StoreReader, candidates: Ids) -> Ids:
    """These ids, each replaced by that of the stored candidate that is the same run, if any is."""
    columns = ["run_id", *deciding_columns(p.name for p in catalog.declarations())]
    frames = (batch.to_pandas() for batch in store.batches("runs", columns, candidates))
    found = [(_current_ids(frame), from_text(frame["run_id"].tolist())) for frame in frames]
    current, first = np.unique(join_ids(new for new, _ in found), return_index=True)
    stored = join_ids(old for _, old in found)[first]
    ids, is_stored = ids.copy(), among(ids, current)
    ids[is_stored] = stored[np.searchsorted(current, ids[is_stored])]
    return ids


def distinct_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """Of the runs that differ only in parameters that have no effect, keep the first."""
    if not any(True for _ in idle_rows(runs)):
        return runs
    first = np.unique(_current_ids(runs), return_index=True)[1]
    return runs.iloc[np.sort(first)].reset_index(drop=True)


def was_split_anew(runs: pd.DataFrame) -> bool:
    """Whether some runs have a test score from before splits were fixed."""
    tested = runs.reindex(columns=["test_performance", "confusion", "test_errors"]).notna()
    return bool((tested["test_performance"] & ~tested["confusion"] & ~tested["test_errors"]).any())


def has_fixed_split(run: catalog.Record) -> bool:
    """Whether a table run's rows were split as this release splits them."""
    import pandas as pd  # slow to import, and workers need none

    return pd.notna(run.get("split_seed"))


def has_xcsfs_parameters(run: catalog.Record) -> bool:
    """Whether a run of `xcsf` is of the built-in learner, and not of an older plugin."""
    import pandas as pd  # slow to import, and workers need none

    return pd.notna(run.get("nearest_copies"))


def with_later_entries(tuning: Finding) -> Finding:
    return {"rejected": {}, "limits": {}, "over_limits": 0, "replaced": 0, **tuning}


def _specificity_from_curves(runs: pa.Table, read: ReadPart) -> dict[str, float | None]:
    """A curve's last row is the run's end. Before 0.2.0, curves had no specificity."""
    if not pc.any(runs["save_curves"]).as_py():
        return {}
    ends = (
        rows.group_by("run_id", use_threads=False).aggregate([("specificity", "last")])
        for rows in read("curves", ["run_id", "specificity"])
    )
    return {end["run_id"]: end["specificity_last"] for some in ends for end in some.to_pylist()}


def _specificity_from_rules(runs: pa.Table, read: ReadPart) -> dict[str, float]:
    """Only from bits: intervals are stored rounded, and a plugin may count in its own way."""
    saved = runs.filter(runs["save_population"]).select(["run_id", "core_version"]).to_pylist()
    if not (ids := [run["run_id"] for run in saved if not plugin_marks(run["core_version"])]):
        return {}
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
    for rows in read("populations", ["run_id", "condition", "numerosity"]):
        rules = rows.to_pandas().set_index("run_id")
        text = rules["condition"].str
        # A single symbol may be the number of a table's category.
        length = text.len().where(text.fullmatch("[01#]{2,}"))
        counts = rules.assign(specified=length - text.count("#"), all=length)[["specified", "all"]]
        sums = counts.mul(rules["numerosity"], axis=0).groupby("run_id").sum(skipna=False)
        for run_id, pair in zip(sums.index, sums.to_numpy(), strict=True):
            totals[run_id] += pair
    return {run: totals[run][0] / totals[run][1] for run in ids if totals[run][1] > 0}


def _current_ids(runs: pd.DataFrame) -> Ids:
    """The ids that this release gives these runs: as if each idle parameter had its default."""
    ids = from_text(runs["run_id"].tolist())
    for pair, parameter, rows, idle in idle_rows(runs):
        codes, values = runs[parameter.name].iloc[rows[idle]].factorize()
        stored = [*map(parameter.type, values.tolist()), None]  # a null has the code -1
        ids[rows[idle]] += shifts_to_default(pair, parameter, stored)[codes]
    return ids


@cache
def _later_parameters() -> dict[tuple[str, str], Parameter]:
    """The parameters that have a neutral value, by "algorithm" or "problem" and by name."""
    with lcscore.using_plugins([]):
        kinds: dict[str, list[type[Learner | Problem]]] = {
            "algorithm": [*lcscore.LEARNERS.values()],
            "problem": [*lcscore.FAMILIES.values()],
        }
        return {
            (group, parameter.name): parameter
            for group, classes in kinds.items()
            for kind in classes
            for parameter in (*kind.parameters, *lcscore.RUN_PARAMETERS)
            if parameter.neutral is not None and parameter.is_neutral(parameter.neutral)
        }


@cache
def _declared_by(group: str, option: str) -> set[str]:
    own: tuple[Parameter, ...] = ()
    if config := catalog.shipped(group).get(option):
        own = catalog.parameters_by_kind()[config[catalog.KIND[group]]]
    return {parameter.name for parameter in (*own, *lcscore.RUN_PARAMETERS)}
