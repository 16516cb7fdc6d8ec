"""Turns a study into a plan, and refuses any value, pair or size that could not run."""

import math
import warnings
from collections.abc import Iterator
from itertools import chain

import numpy as np

from lcscore.parameters import Inputs
from sweep.errors import InputError
from sweep.plan.axes import Axis, axes_of, combinations, having, with_replicates
from sweep.plan.blocks import Effect, build_block
from sweep.plan.derived import axes_for
from sweep.plan.ids import join_ids
from sweep.plan.plan import Plan, Runs
from sweep.study import catalog
from sweep.study.catalog import Pair
from sweep.study.compose import Grid, Study
from sweep.study.keys import MAX_RUNS
from sweep.wording import value_text

GROUPS = {"algorithm", "problem"}
VALUES_NAMED = 5


def build_plan(study: Study) -> tuple[Plan, Runs]:
    """The plan, and each of its distinct runs once, in the order in which to do them.

    That order is seed by seed, and within a seed by id, which is as good as random. A sweep cut
    short is then balanced, and the cost of the runs so far foretells that of the rest.
    """
    parts = [(grid, pair, axes) for grid in study.grids for pair, axes in _split_by_pair(grid)]
    _check_keys(study, [(grid, pair) for grid, pair, _ in parts])
    _check_size(sum(len(grid.seeds) * math.prod(map(len, axes)) for grid, _, axes in parts))
    inputs: dict[str, Inputs] = {}
    built = [build_block(pair, axes, grid.seeds, inputs) for grid, pair, axes in parts]
    _warn_of_no_effect(study, [effects for _, _, effects in built])
    blocks = [block for block, _, _ in built]
    ids, positions = np.unique(join_ids(ids for _, ids, _ in built), return_index=True)
    replicates = np.concatenate([np.tile(np.arange(len(b.seeds)), b.cells) for b in blocks])
    order = np.argsort(replicates[positions], kind="stable")
    return Plan(blocks, inputs, study.plugins), Runs(positions, ids)[order]


def _split_by_pair(grid: Grid) -> Iterator[tuple[Pair, list[Axis]]]:
    """Each algorithm on each problem, with the axes of the parameters that the two have."""
    axes = axes_of(grid)
    others = [axis for axis in axes if GROUPS.isdisjoint(axis[0])]
    for chosen in combinations(having(GROUPS, axes)):
        pair = catalog.pair(chosen["algorithm"], chosen["problem"])
        chosen |= {"algorithm": pair.algorithm, "problem": pair.problem}
        yield pair, with_replicates(axes_for(pair, chosen, others), pair)


def _check_keys(study: Study, parts: list[tuple[Grid, Pair]]) -> None:
    for grid in study.grids:
        for key in sorted(grid.values.keys() - GROUPS):
            pairs = [
                pair
                for other, pair in parts
                if other.entry == grid.entry or key not in grid.own_keys
            ]
            if not any(key in pair.parameters for pair in pairs):
                kinds = catalog.parameters_by_kind()
                owners = [kind for kind in kinds if key in (p.name for p in kinds[kind])]
                algorithms = ", ".join(sorted({pair.algorithm for pair in pairs}))
                problems = ", ".join(sorted({pair.problem for pair in pairs}))
                raise InputError(
                    f"{key} is no parameter of {algorithms} on {problems}; it belongs to "
                    f"{', '.join(owners)}. Choose with algorithm= or problem="
                )


def _warn_of_no_effect(study: Study, effects: list[list[Effect]]) -> None:
    """Name the given values that are idle in every cell, unless another key refers to them."""
    sources = {key for grid in study.grids for key in grid.sources}
    by_name: dict[str, list[Effect]] = {}
    for effect in chain(*effects):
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


def _check_size(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(
            f"the grid has {runs:,} runs, and the limit is {MAX_RUNS:,}. Sample it instead, as in "
            "'beta=interval(0.05,0.5)' samples=1024"
        )
