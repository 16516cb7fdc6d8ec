"""The columns of each table, which follow from lcscore's declarations."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import pyarrow as pa

import lcscore
from sweep.study import catalog

RunRow = dict[str, Any]  # of the table `runs` or `failures`

ARROW_TYPES = {int: pa.int64(), float: pa.float64(), bool: pa.bool_(), str: pa.string()}
IDENTITY = {
    "run_id": str,
    "algorithm": str,
    "problem": str,
    "seed": int,
    "core_version": str,
    "code": str,
    "input_digest": str,
    "chosen_by": str,
    "algorithm_base": str,
    "problem_base": str,
}
# What the worker measures around a run, whether it finishes or fails.
COSTS = {
    "total_cpu_seconds": lcscore.Column(
        float, "CPU time with set-up and checks, if a search chose the run"
    )
}


@cache
def schema_of(table: str) -> pa.Schema:
    """The built-in columns. All algorithms share them, as pandas goes by a table's first file."""
    with lcscore.using_plugins([]):
        parameters = _types({p.name: p for p in catalog.declarations()})
    identity = {name: ARROW_TYPES[kind] for name, kind in IDENTITY.items()}
    columns = {
        "runs": identity | parameters | _types(lcscore.SUMMARY_COLUMNS | COSTS),
        "curves": {"run_id": pa.string()} | _types(lcscore.CURVE_COLUMNS),
        "populations": {"run_id": pa.string()} | _types(lcscore.POPULATION_COLUMNS),
        "failures": identity | parameters | _types(COSTS) | {"error": pa.string()},
    }
    return pa.schema(columns[table])


@catalog.cached_per_plugins
def launch_schema(table: str) -> pa.Schema:
    """The built-in columns, and those that the plugins in use add."""
    columns: dict[str, pa.DataType] = {}
    for cls in catalog.plugin_classes():
        if table in ("runs", "failures"):
            roles = ["task_columns", "result_columns", *catalog.column_roles([cls])]
            columns |= dict.fromkeys(roles, pa.string())
            columns |= _types({p.name: p for p in cls.parameters})
        columns |= _types(lcscore.own_columns(cls).get(table, {}))
    return widest_schema(table, [pa.schema(columns)])


def schema_to_write(table: str, stored: Iterable[pa.Schema]) -> pa.Schema:
    """The columns of a folder, and those of this launch."""
    held = common_schema(table, stored)
    for field in launch_schema(table):
        if field.name in held.names and held.field(field.name).type != field.type:
            raise lcscore.InputError(
                f"{field.name} is of type {held.field(field.name).type} in this folder's "
                f"{table}, and {field.type} in the plugin. Give it that type or another name, or "
                "choose another --out"
            )
    return pa.unify_schemas([held, launch_schema(table)])


def widest_schema(table: str, stored: Iterable[pa.Schema]) -> pa.Schema:
    """This release's columns, then any that only another release or a plugin wrote.

    A plugin may have used a name before a release took it, so a stored column keeps its type.
    """
    stored = list(stored)
    held = {f.name: f for schema in stored for f in schema if not pa.types.is_null(f.type)}
    ours = pa.schema(held.get(field.name, field) for field in schema_of(table))
    return pa.unify_schemas([ours, *stored])


def common_schema(table: str, stored: Iterable[pa.Schema]) -> pa.Schema:
    """Like `widest_schema`, but a conflict of types between folders is the user's error."""
    try:
        return widest_schema(table, stored)
    except (pa.ArrowTypeError, pa.ArrowInvalid) as error:
        raise lcscore.InputError(
            f"these folders cannot be joined, as their plugins disagree on a column: {error}"
        ) from None


def conform(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """Give these rows the columns of `schema`, with nulls in any that they lack."""
    if rows.schema == schema:
        return rows
    columns = dict(zip(rows.column_names, rows.columns, strict=True))
    nulls = {f.name: pa.nulls(len(rows), f.type) for f in schema if f.name not in columns}
    return pa.Table.from_pydict(columns | nulls, schema=schema)


def _types(declared: Mapping[str, lcscore.Parameter | lcscore.Column]) -> dict[str, pa.DataType]:
    types = {name: ARROW_TYPES[declaration.type] for name, declaration in declared.items()}
    lists = (name for name, d in declared.items() if isinstance(d, lcscore.Column) and d.is_list)
    return types | {name: pa.list_(types[name]) for name in lists}
