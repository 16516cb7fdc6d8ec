"""A run by a release that lacked a parameter was made at that parameter's neutral value.

Its file has no such column or, if that release added the run to a newer folder, a null in it.
"""

from collections.abc import Collection
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

import lcscore
from lcscore import Parameter
from sweep.study import catalog


def with_neutral_values(rows: pa.Table, stored: Collection[str]) -> pa.Table:
    """Fill those nulls. `stored` are the columns of the file, in which a null may be a value."""
    for (group, name), parameter in _later_parameters().items():
        if not {group, name} <= set(rows.column_names) or (parameter.nullable and name in stored):
            continue
        if (column := rows[name]).null_count:
            options = rows[group]
            if f"{group}_base" in rows.column_names:
                options = pc.coalesce(rows[f"{group}_base"], options)
            # What a plugin declares is unknown here, but its other runs may show it.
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


@cache
def _later_parameters() -> dict[tuple[str, str], Parameter]:
    """By the column that tells whether a run has the parameter, and by name."""
    with lcscore.using_plugins([]):
        kinds: dict[str, Any] = {"algorithm": lcscore.LEARNERS, "problem": lcscore.FAMILIES}
        return {
            (group, parameter.name): parameter
            for group, classes in kinds.items()
            for kind in classes.values()
            for parameter in (*kind.parameters, *lcscore.RUN_PARAMETERS)
            if parameter.neutral is not None and parameter.is_neutral(parameter.neutral)
        }


@cache
def _declared_by(group: str, option: str) -> set[str]:
    own: tuple[Parameter, ...] = ()
    if config := catalog.shipped(group).get(option):
        own = catalog.parameters_by_kind()[config[catalog.KIND[group]]]
    return {parameter.name for parameter in (*own, *lcscore.RUN_PARAMETERS)}
