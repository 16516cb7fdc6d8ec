"""Builds one block: canonical values, the content of input files, and run ids."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

import lcscore
from lcscore import Parameter
from lcscore.catalog import sources_of
from lcscore.parameters import Inputs
from lcscore.plugins.inputs.data_files import DECLARATION
from sweep.errors import InputError
from sweep.plan.axes import Axis, Row, distinct_rows, having, parse_value, restricted
from sweep.plan.derived import with_fitted_defaults
from sweep.plan.idle import Mask, idle_where, shifts_to_default
from sweep.plan.ids import Ids, distinct, parameter_term, seed_terms, term
from sweep.plan.inputs import name_of, read_structures, with_names
from sweep.plan.plan import Block
from sweep.study.catalog import Pair
from sweep.study.keys import SEED


class Effect(NamedTuple):
    """The values that a block was given for a parameter, and those that some cell uses."""

    parameter: Parameter
    given: list[Any]
    used: set[Any]


def build_block(
    pair: Pair, axes: list[Axis], seeds: Sequence[Any], inputs: dict[str, Inputs]
) -> tuple[Block, Ids, list[Effect]]:
    """A block and its ids, by position. Adds the content of its files to `inputs`."""
    declared, chosen = pair.parameters, {key for axis in axes for key in axis[0]}
    axes = [_parse_axis(axis, declared) for axis in with_fitted_defaults(pair, axes, declared)]
    _check_name_stays_true(pair, axes)
    _check_no_file_is_named(pair, axes)
    effects = _effects(pair, axes)
    used = {effect.parameter.name: effect.parameter for effect in effects if effect.used}
    axes = list(map(distinct_rows, restricted(axes, used)))
    some_run = _first_run(pair, axes)
    # The axes that can change what a run reads come first, so that cells in a row share inputs.
    swept, structural = [a for a in axes if len(a) > 1], {k for k in used if used[k].structural}
    leading = having(structural, swept)
    trailing = [axis for axis in swept if structural.isdisjoint(axis[0])]
    swept = [*leading, *trailing]
    fixed = {key: value for key, value in some_run.items() if not having([key], swept)}
    labels = {
        "algorithm": pair.algorithm,
        "problem": pair.problem,
        "learner": pair.learner,
        "family": pair.family,
        "core_version": lcscore.core_version(pair.learner, pair.family),
    }
    fitted = [key for key in used if key not in chosen]
    structures = list(read_structures(pair, some_run, leading, fitted, inputs))

    ids = np.array([sum(term(*label) for label in labels.items()) % 2**64], np.uint64)
    for axis in ([fixed], *leading):
        ids = np.add.outer(ids, _terms(axis, declared)).ravel()
    ids += np.array([structure.file_term for structure in structures], np.uint64)
    for axis in trailing:
        ids = np.add.outer(ids, _terms(axis, declared)).ravel()
    arrays, grid = _arrays(fixed, swept), ids.reshape([*map(len, swept)])
    idle = _collapse(pair, used.values(), arrays, grid)
    seeds = _parse_seeds(seeds)
    block = Block(
        **labels,
        fixed=with_names(fixed),
        axes=[list(map(with_names, axis)) for axis in swept],
        seeds=seeds,
        input_digests=[structure.input_digest for structure in structures],
        kernels={structure.kernels for structure in structures},
        idle=idle,
        replicates=pair.replicates,
        annotations=pair.annotations,
        distinct_cells=_count_cells(pair, arrays, grid),
        read=list(dict.fromkeys(filter(None, (s.note for s in structures)))),
    )
    effects = [effect for effect in effects if effect.parameter.name in chosen]
    return block, np.add.outer(ids, seed_terms(seeds)).ravel(), effects


def _first_run(pair: Pair, axes: list[Axis]) -> Row:
    return pair.defaults | {key: value for axis in axes for key, value in axis[0].items()}


def _count_cells(pair: Pair, arrays: dict[str, np.ndarray], ids: Ids) -> int:
    """The replicates of a cell have one id, once the terms that number them are taken out."""
    for name in pair.replicates:
        terms = [parameter_term(pair.parameters[name], value) for value in arrays[name].flat]
        ids = np.subtract(ids, np.array(terms, np.uint64).reshape(arrays[name].shape))
    return len(distinct(ids.ravel()))


def _arrays(fixed: Row, swept: list[Axis]) -> dict[str, np.ndarray]:
    """Each key's values, shaped to broadcast over the cells: an axis is a dimension."""
    shape = [1] * len(swept)
    arrays = {key: np.full(shape, value, object) for key, value in with_names(fixed).items()}
    for dimension, axis in enumerate(swept):
        for key in axis[0]:
            values = np.array([name_of(row[key]) for row in axis], object)
            arrays[key] = values.reshape([*shape[:dimension], -1, *shape[dimension + 1 :]])
    return arrays


def _effects(pair: Pair, axes: list[Axis]) -> list[Effect]:
    arrays, effects = _arrays(_first_run(pair, axes), [axis for axis in axes if len(axis) > 1]), []
    for key in (key for axis in axes for key in axis[0]):
        values, matters = arrays[key], ~idle_where(pair.parameters[key], pair.family, arrays)
        others = tuple(i for i in range(matters.ndim) if values.shape[i] == 1)
        used = values[np.broadcast_to(matters.any(others, keepdims=True), values.shape)]
        effects.append(Effect(pair.parameters[key], list(values.flat), set(used)))
    return effects


def _collapse(
    pair: Pair, given: Iterable[Parameter], arrays: dict[str, np.ndarray], ids: Ids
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


def _check_name_stays_true(pair: Pair, axes: list[Axis]) -> None:
    for name in pair.fixed:
        for row in (row for axis in axes if name in axis[0] for row in axis):
            if row[name] != pair.defaults[name]:
                raise InputError(
                    f"{name}={row[name]}: problem={pair.problem} has {name}={pair.defaults[name]},"
                    f" and its results go by that name. Use problem={pair.family} for another"
                )


def _check_no_file_is_named(pair: Pair, axes: list[Axis]) -> None:
    """A plugin's parameter counts by its text, unless it is declared to name a file."""
    for source in sources_of(pair.learner, pair.family, {}):
        for key, value in dict.fromkeys(i for axis in axes for row in axis for i in row.items()):
            is_text = isinstance(value, str) and not pair.parameters[key].file
            if is_text and source.reads_unknown_file(key, value):
                raise InputError(
                    f"{key}={value} names a file that {source.file} may read, and that is no input"
                    " of the run. Give the parameter file=True, and read the file in read_inputs."
                    f" Or keep it in the working folder, and list it in {DECLARATION}"
                )


def _terms(axis: Axis, declared: Mapping[str, Parameter]) -> Ids:
    keys = [declared[key] for key in axis[0] if not declared[key].file]
    totals = [sum(parameter_term(p, row[p.name]) for p in keys) % 2**64 for row in axis]
    return np.array(totals, np.uint64)


def _parse_axis(axis: Axis, declared: Mapping[str, Parameter]) -> Axis:
    return distinct_rows({k: parse_value(declared[k], v) for k, v in row.items()} for row in axis)


def _parse_seeds(seeds: Sequence[Any]) -> Sequence[int]:
    if isinstance(seeds, range):
        SEED.parse(seeds[0]), SEED.parse(seeds[-1])
        return seeds
    return list(dict.fromkeys(parse_value(SEED, seed) for seed in seeds))
