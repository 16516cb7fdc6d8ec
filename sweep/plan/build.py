"""Turns a study into a plan, and refuses any value, pair or size that could not run."""

import math
import warnings
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

import lcscore
from lcscore import Parameter
from lcscore.catalog import sources_of
from lcscore.interface import Inputs
from lcscore.plugins.importer import blamed_on_plugins
from lcscore.plugins.inputs.data_files import DECLARATION
from sweep.errors import InputError
from sweep.plan.axes import distinct_rows, having, parse_value, restricted
from sweep.plan.derived import split_by_pair, with_fitted_defaults
from sweep.plan.idle import collapse, idle_where
from sweep.plan.ids import Ids, distinct, join_ids, parameter_terms, row_terms, seed_terms, term
from sweep.plan.inputs import read_once, read_structures
from sweep.plan.plan import Assignment, Axis, Block, Plan, Runs, arrays_of
from sweep.study import catalog
from sweep.study.catalog import Pair
from sweep.study.compose import Grid, Study
from sweep.study.keys import MAX_RUNS, SEED
from sweep.study.paths import NamedFile, with_names
from sweep.study.tables import PER_TABLE
from sweep.wording import listed, value_text

VALUES_NAMED = 5


class Effect(NamedTuple):
    """The values that a block was given for a parameter, and those that some cell uses."""

    parameter: Parameter
    given: list[Any]
    used: set[Any]


@blamed_on_plugins()  # their class methods run here
def build_plan(study: Study) -> tuple[Plan, Runs]:
    """The plan, and each of its distinct runs once, in the order in which to do them.

    That order is seed by seed, and within a seed by id, which is as good as random. A sweep cut
    short is then balanced, and the cost of the runs so far foretells that of the rest.
    """
    parts = [(grid, pair, axes) for grid in study.grids for pair, axes in split_by_pair(grid)]
    _check_keys(study, [(grid, pair) for grid, pair, _ in parts])
    count = sum(len(grid.seeds) * math.prod(map(len, axes)) for grid, _, axes in parts)
    if count > MAX_RUNS:
        raise InputError(
            f"the grid has {count:,} runs, and the limit is {MAX_RUNS:,}. Sample it instead, as in "
            "'beta=interval(0.05,0.5)' samples=1024"
        )
    _check_tables([(pair, axes) for _, pair, axes in parts])
    inputs: dict[str, Inputs] = {}
    built = [build_block(pair, axes, grid.seeds, inputs) for grid, pair, axes in parts]
    _warn_of_no_effect(study, [effect for _, _, effects in built for effect in effects])
    blocks = [block for block, _, _ in built]
    ids, positions = np.unique(join_ids(ids for _, ids, _ in built), return_index=True)
    replicates = np.concatenate([np.tile(np.arange(len(b.seeds)), b.cells) for b in blocks])
    order = np.argsort(replicates[positions], kind="stable")
    return Plan(blocks, inputs, study.plugins), Runs(positions, ids)[order]


def _check_keys(study: Study, parts: list[tuple[Grid, Pair]]) -> None:
    for grid in study.grids:
        for key in sorted(grid.values.keys() - catalog.KIND.keys()):
            is_shared = key not in grid.own_keys
            pairs = [pair for other, pair in parts if is_shared or other.entry == grid.entry]
            if not any(key in pair.parameters for pair in pairs):
                kinds = catalog.parameters_by_kind()
                owners = [kind for kind in kinds if key in (p.name for p in kinds[kind])]
                algorithms = ", ".join(sorted({pair.algorithm for pair in pairs}))
                problems = ", ".join(sorted({pair.problem for pair in pairs}))
                raise InputError(
                    f"{key} is no parameter of {algorithms} on {problems}; it belongs to "
                    f"{', '.join(owners)}. Choose with algorithm= or problem="
                )


def _check_tables(parts: list[tuple[Pair, list[Axis]]]) -> None:
    """Where a folder holds many, one message lists the faults of them all."""
    faults: dict[NamedFile, str] = {}
    names: dict[str, set[str]] = {}  # by content
    for pair, axes in parts:
        for row in chain(*having(["path"], axes)):
            if not getattr(file := row["path"], "is_one_of_many", False) or file in faults:
                continue
            (settings,) = _parse_axis([_first_run(pair, axes) | row], pair.parameters)
            try:
                content = str(read_once(pair.family, settings).outline)
                names.setdefault(content, set()).add(file.name)
            except InputError as error:
                faults[file] = str(error)
    for alike in (sorted(alike) for alike in names.values() if len(alike) > 1):
        warnings.warn(f"{listed(alike)} hold the same table, and are one task", stacklevel=1)
    if faults:
        example = f"{PER_TABLE}: {{{PurePath(next(iter(faults)).name).name}: {{KEY: VALUE}}}}"
        advice = f"A setting for one table alone goes into a study file, as in '{example}'"
        raise InputError("\n".join([*faults.values(), advice]))


def _warn_of_no_effect(study: Study, effects: list[Effect]) -> None:
    """Name the given values that are idle in every cell, unless another key refers to them."""
    sources = {key for grid in study.grids for key in grid.sources}
    by_name: dict[str, list[Effect]] = {}
    for effect in effects:
        by_name.setdefault(effect.parameter.name, []).append(effect)
    for name, alike in by_name.items():
        used = {value for effect in alike for value in effect.used}
        idle = list(dict.fromkeys(v for effect in alike for v in effect.given if v not in used))
        if idle and name not in sources:
            shown = ",".join(map(value_text, idle[:VALUES_NAMED]))
            more = ",..." if len(idle) > VALUES_NAMED else ""
            deciders = dict.fromkeys(key for effect in alike for key in effect.parameter.deciders)
            causes = ", ".join(deciders).replace("multi_step", "whether the problem is multi-step")
            warnings.warn(
                f"{name}={shown}{more} has no effect in any cell, so the default stands in for it. "
                f"Its effect depends on {causes}",
                stacklevel=1,
            )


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
        ids = np.add.outer(ids, row_terms(axis, declared)).ravel()
    ids += np.array([structure.file_term for structure in structures], np.uint64)
    for axis in trailing:
        ids = np.add.outer(ids, row_terms(axis, declared)).ravel()
    fixed, swept = with_names(fixed), [[*map(with_names, axis)] for axis in swept]
    arrays, grid = arrays_of(fixed, swept), ids.reshape([*map(len, swept)])
    idle = collapse(pair, used.values(), arrays, grid)
    seeds = _parse_seeds(seeds)
    block = Block(
        **labels,
        fixed=fixed,
        axes=swept,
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


def _first_run(pair: Pair, axes: list[Axis]) -> Assignment:
    return pair.defaults | {key: value for axis in axes for key, value in axis[0].items()}


def _count_cells(pair: Pair, arrays: dict[str, np.ndarray], ids: Ids) -> int:
    """The replicates of a cell have one id, once the terms that number them are taken out."""
    for name in pair.replicates:
        ids = np.subtract(ids, parameter_terms(pair.parameters[name], arrays[name]))
    return len(distinct(ids.ravel()))


def _effects(pair: Pair, axes: list[Axis]) -> list[Effect]:
    swept = [[*map(with_names, axis)] for axis in axes if len(axis) > 1]
    arrays, effects = arrays_of(with_names(_first_run(pair, axes)), swept), []
    for key in (key for axis in axes for key in axis[0]):
        values, matters = arrays[key], ~idle_where(pair.parameters[key], pair.family, arrays)
        others = tuple(i for i in range(matters.ndim) if values.shape[i] == 1)
        used = values[np.broadcast_to(matters.any(others, keepdims=True), values.shape)]
        effects.append(Effect(pair.parameters[key], list(values.flat), set(used)))
    return effects


def _check_name_stays_true(pair: Pair, axes: list[Axis]) -> None:
    for name in pair.fixed:
        for row in chain(*having([name], axes)):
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


def _parse_axis(axis: Axis, declared: Mapping[str, Parameter]) -> Axis:
    return distinct_rows({k: parse_value(declared[k], v) for k, v in row.items()} for row in axis)


def _parse_seeds(seeds: Sequence[Any]) -> Sequence[int]:
    if isinstance(seeds, range):
        SEED.parse(seeds[0]), SEED.parse(seeds[-1])
        return seeds
    return list(dict.fromkeys(parse_value(SEED, seed) for seed in seeds))
