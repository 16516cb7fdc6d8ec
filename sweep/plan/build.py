"""Turns a study into a plan, and refuses any value, pair or size that could not run."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from sweep.errors import InputError
from sweep.plan.axes import Axis, axes_of
from sweep.plan.blocks import build_block
from sweep.plan.ids import join_ids
from sweep.plan.plan import Plan, Runs
from sweep.study import catalog
from sweep.study.catalog import Pair
from sweep.study.compose import Grid, Study
from sweep.study.keys import MAX_RUNS

GROUPS = {"algorithm", "problem"}


def build_plan(study: Study) -> tuple[Plan, Runs]:
    """The plan, and each of its distinct runs once, in the order in which to do them.

    That order is seed by seed, and within a seed by id, which is as good as random. A sweep cut
    short is then balanced, and the cost of the runs so far foretells that of the rest.
    """
    parts = [(grid, pair, axes) for grid in study.grids for pair, axes in _split_by_pair(grid)]
    _check_keys(study, [(grid, pair) for grid, pair, _ in parts])
    _check_size(sum(len(grid.seeds) * math.prod(map(_length, axes)) for grid, _, axes in parts))
    inputs: dict[str, dict[str, str]] = {}
    built = [build_block(pair, axes, grid.seeds, inputs) for grid, pair, axes in parts]
    blocks = [block for block, _ in built]
    ids, positions = np.unique(join_ids(ids for _, ids in built), return_index=True)
    replicates = np.concatenate([np.tile(np.arange(len(b.seeds)), b.cells) for b in blocks])
    order = np.argsort(replicates[positions], kind="stable")
    return Plan(blocks, inputs), Runs(positions, ids)[order]


def _split_by_pair(grid: Grid) -> Iterator[tuple[Pair, list[Axis]]]:
    """Each pair, with its axes. An axis that it lacks collapses."""
    axes = axes_of(grid)
    choosing = [axis for axis in axes if GROUPS & axis.keys()]
    others = [axis for axis in axes if not GROUPS & axis.keys()]
    for rows in product(*map(_rows, choosing)):
        chosen = {key: value for row in rows for key, value in row.items()}
        pair = catalog.pair(chosen["algorithm"], chosen["problem"])
        single: list[Axis] = [{key: [value]} for key, value in chosen.items()]
        kept = [{k: v for k, v in axis.items() if k in pair.parameters} for axis in single + others]
        yield pair, [axis for axis in kept if axis]


def _check_keys(study: Study, parts: list[tuple[Grid, Pair]]) -> None:
    for grid in study.grids:
        for key in sorted(grid.values.keys() - GROUPS):
            pairs = [pair for other, pair in parts if other is grid or key not in grid.own_keys]
            if not any(key in pair.parameters for pair in pairs):
                kinds = catalog.parameters_by_kind()
                owners = [kind for kind in kinds if key in (p.name for p in kinds[kind])]
                algorithms = ", ".join(sorted({pair.algorithm for pair in pairs}))
                problems = ", ".join(sorted({pair.problem for pair in pairs}))
                raise InputError(
                    f"{key} is no parameter of {algorithms} on {problems}; it belongs to "
                    f"{', '.join(owners)}"
                )


def _check_size(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(
            f"the grid has {runs:,} runs, and the limit is {MAX_RUNS:,}. Sample it instead, as in "
            "'beta=interval(0.05,0.5)' samples=1024"
        )


def _length(axis: Axis) -> int:
    return len(next(iter(axis.values())))


def _rows(axis: Axis) -> list[dict[str, Any]]:
    return [dict(zip(axis, row, strict=True)) for row in zip(*axis.values(), strict=True)]
