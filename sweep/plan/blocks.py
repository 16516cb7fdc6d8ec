"""Builds one block: canonical values, the content of input files, and run ids."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

import lcscore
from lcscore import Parameter
from lcscore.catalog import sources_of
from lcscore.interface.parameters import Inputs
from lcscore.plugins.inputs.data_files import DECLARATION
from sweep.errors import InputError
from sweep.plan.axes import Axis, parse_value
from sweep.plan.fitted import with_fitted_defaults
from sweep.plan.idle import Mask, idle_where, shifts_to_default
from sweep.plan.ids import Ids, distinct, parameter_term, seed_terms, term
from sweep.plan.inputs import name_of
from sweep.plan.plan import Block
from sweep.plan.structures import read_structures
from sweep.study import catalog
from sweep.study.catalog import Pair
from sweep.study.keys import SEED

Row = dict[str, Any]


class Effect(NamedTuple):
    """The values that a block was given for a parameter, and those that some cell uses."""

    parameter: Parameter
    given: list[Any]
    used: set[Any]


def build_block(
    pair: Pair, axes: list[Axis], seeds: Sequence[Any], inputs: dict[str, Inputs]
) -> tuple[Block, Ids, list[Effect]]:
    """A block and its ids, by position. Adds the content of its files to `inputs`."""
    declared = pair.parameters
    chosen = {key for axis in axes for key in axis}
    parsed = [_parse_axis(axis, declared) for axis in with_fitted_defaults(pair, axes, declared)]
    _check_name_stays_true(pair, parsed)
    _check_no_file_is_named(pair, parsed)
    effects = _effects(pair, parsed)
    unused = {effect.parameter.name for effect in effects if not effect.used}
    parsed = [_without(unused, rows) for rows in parsed]
    fixed = pair.defaults | {k: v for rows in parsed if len(rows) == 1 for k, v in rows[0].items()}
    swept = [rows for rows in parsed if len(rows) > 1]
    leading = [rows for rows in swept if any(declared[key].structural for key in rows[0])]
    trailing = [rows for rows in swept if not any(declared[key].structural for key in rows[0])]
    swept = [*leading, *trailing]
    fixed = {k: v for k, v in fixed.items() if not any(k in rows[0] for rows in swept)}
    labels = {
        "algorithm": pair.algorithm,
        "problem": pair.problem,
        "learner": pair.learner,
        "family": pair.family,
        "core_version": lcscore.core_version(pair.learner, pair.family),
    }
    some_run = fixed | {k: v for rows in swept for k, v in rows[0].items()}
    fitted = [key for rows in parsed for key in rows[0] if key not in chosen]
    structures = list(read_structures(pair, some_run, leading, fitted, inputs))

    ids = np.array([sum(term(*label) for label in labels.items()) % 2**64], np.uint64)
    for rows in ([fixed], *leading):
        ids = np.add.outer(ids, _terms(rows, declared)).ravel()
    ids += np.array([structure.file_term for structure in structures], np.uint64)
    for rows in trailing:
        ids = np.add.outer(ids, _terms(rows, declared)).ravel()
    given = [effect.parameter for effect in effects if effect.used]
    arrays, grid = _arrays(fixed, swept), ids.reshape([*map(len, swept)])
    idle = _collapse(pair, given, arrays, grid)
    seeds = _parse_seeds(seeds)
    block = Block(
        **labels,
        fixed=_named(fixed),
        axes=[list(map(_named, rows)) for rows in swept],
        seeds=seeds,
        input_digests=[structure.input_digest for structure in structures],
        kernels={structure.kernels for structure in structures},
        idle=idle,
        roles=_roles(pair) | pair.bases,
        distinct_cells=_count_cells(pair, arrays, grid),
        read=list(dict.fromkeys(filter(None, (s.account for s in structures)))),
    )
    effects = [effect for effect in effects if effect.parameter.name in chosen]
    return block, np.add.outer(ids, seed_terms(seeds)).ravel(), effects


def _count_cells(pair: Pair, arrays: dict[str, np.ndarray], ids: Ids) -> int:
    """Folds are replicates of a cell, as seeds are."""
    if (folds := arrays.get("fold")) is not None and folds.size > 1:
        terms = [parameter_term(pair.parameters["fold"], fold) for fold in folds.flat]
        ids = ids - np.array(terms, np.uint64).reshape(folds.shape)
    return len(distinct(ids.ravel()))


def _roles(pair: Pair) -> dict[str, str]:
    learner, family = lcscore.LEARNERS[pair.learner], lcscore.FAMILIES[pair.family]
    own = [part for part in (learner, family) if part in catalog.plugin_classes()]
    roles = {
        "task_columns": [parameter.name for parameter in family.parameters if family in own],
        "result_columns": [name for part in own for name in lcscore.own_columns(part)["runs"]],
    }
    return {role: " ".join(names) for role, names in roles.items() if names}


def _arrays(fixed: Row, swept: list[list[Row]]) -> dict[str, np.ndarray]:
    """Each key's values, shaped to broadcast over the cells: an axis is a dimension."""
    shape = [1] * len(swept)
    arrays = {key: np.full(shape, value, object) for key, value in _named(fixed).items()}
    for dimension, rows in enumerate(swept):
        for key in rows[0]:
            values = np.array([name_of(row[key]) for row in rows], object)
            arrays[key] = values.reshape([*shape[:dimension], -1, *shape[dimension + 1 :]])
    return arrays


def _effects(pair: Pair, parsed: list[list[Row]]) -> list[Effect]:
    fixed = pair.defaults | {k: v for rows in parsed for k, v in rows[0].items()}
    arrays, effects = _arrays(fixed, [rows for rows in parsed if len(rows) > 1]), []
    for key in (key for rows in parsed for key in rows[0]):
        values, matters = arrays[key], ~idle_where(pair.parameters[key], pair.family, arrays)
        others = tuple(
            dimension for dimension in range(matters.ndim) if values.shape[dimension] == 1
        )
        used = values[np.broadcast_to(matters.any(others, keepdims=True), values.shape)]
        effects.append(Effect(pair.parameters[key], list(values.flat), set(used)))
    return effects


def _collapse(
    pair: Pair, given: list[Parameter], arrays: dict[str, np.ndarray], ids: Ids
) -> dict[str, tuple[Any, Mask]]:
    """Change the ids of the cells in which a parameter is idle to those under its default."""
    collapsed = {}
    for parameter in given:
        if (idle := idle_where(parameter, pair.family, arrays)).any():
            values = arrays[parameter.name]
            shifts = shifts_to_default(pair, parameter, values.flat).reshape(values.shape)
            np.add(ids, shifts, out=ids, where=idle)
            collapsed[parameter.name] = pair.defaults[parameter.name], idle
    return collapsed


def _without(keys: set[str], rows: list[Row]) -> list[Row]:
    if not keys & rows[0].keys():
        return rows
    remaining = dict.fromkeys(tuple(i for i in row.items() if i[0] not in keys) for row in rows)
    return list(map(dict, remaining))


def _named(row: Row) -> Row:
    return {key: name_of(value) for key, value in row.items()}


def _check_name_stays_true(pair: Pair, parsed: list[list[Row]]) -> None:
    for name in pair.fixed:
        for row in (row for rows in parsed if name in rows[0] for row in rows):
            if row[name] != pair.defaults[name]:
                raise InputError(
                    f"{name}={row[name]}: problem={pair.problem} has {name}={pair.defaults[name]},"
                    f" and its results go by that name. Use problem={pair.family} for another"
                )


def _check_no_file_is_named(pair: Pair, parsed: list[list[Row]]) -> None:
    """A plugin's parameter counts by its text, unless it is declared to name a file."""
    for source in sources_of(pair.learner, pair.family, {}):
        for key, value in dict.fromkeys(i for rows in parsed for row in rows for i in row.items()):
            is_text = isinstance(value, str) and not pair.parameters[key].file
            if is_text and source.reads_unknown_file(key, value):
                raise InputError(
                    f"{key}={value} names a file that {source.file} may read, and that is no input"
                    " of the run. Give the parameter file=True, and read the file in read_inputs."
                    f" Or keep it in the working folder, and list it in {DECLARATION}"
                )


def _terms(rows: list[Row], declared: Mapping[str, Parameter]) -> Ids:
    keys = [declared[key] for key in rows[0] if not declared[key].file]
    totals = [sum(parameter_term(p, row[p.name]) for p in keys) % 2**64 for row in rows]
    return np.array(totals, np.uint64)


def _parse_axis(axis: Axis, declared: Mapping[str, Parameter]) -> list[Row]:
    columns = [
        [parse_value(declared[key], value) for value in values] for key, values in axis.items()
    ]
    rows = dict.fromkeys(zip(*columns, strict=True))
    return [dict(zip(axis, row, strict=True)) for row in rows]


def _parse_seeds(seeds: Sequence[Any]) -> Sequence[int]:
    if isinstance(seeds, range):
        SEED.parse(seeds[0]), SEED.parse(seeds[-1])
        return seeds
    return list(dict.fromkeys(parse_value(SEED, seed) for seed in seeds))
