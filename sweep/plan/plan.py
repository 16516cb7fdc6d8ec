"""The plan: every run of a study has a position, from which a worker works out the rest."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from operator import mod
from typing import Any, NamedTuple

import numpy as np

from lcscore import PluginSource, gives_reals
from lcscore.catalog import plugin_marks
from lcscore.interface import Inputs, Settings
from lcscore.learners.base import has_ellipsoids
from lcscore.problems.gym.problem import PACKAGES
from sweep.plan.ids import Ids, among, to_text

Assignment = dict[str, Any]  # one value for each of some keys
Axis = list[Assignment]  # at least one row, and all with the same keys


class Kernels(NamedTuple):
    """What decides a run's compiled code."""

    learner: str
    family: str
    on_reals: bool
    ellipsoids: bool = False

    @classmethod
    def of(cls, learner: str, family: str, on_reals: bool, settings: Settings) -> "Kernels":
        return cls(learner, family, on_reals, on_reals and has_ellipsoids(settings))


class RunSpec(NamedTuple):
    learner: str
    family: str
    settings: Assignment
    inputs: Inputs
    identity: dict[str, Any]  # the columns that a stored run has besides parameters and results

    @property
    def kernels(self) -> Kernels:
        on_reals = gives_reals(self.learner, self.family, self.settings, self.inputs)
        return Kernels.of(self.learner, self.family, on_reals, self.settings)

    @property
    def has_plugin(self) -> bool:
        return bool(plugin_marks(self.identity["core_version"]))


class InputNote(NamedTuple):
    """What the user is told of the files that a problem or a plugin read."""

    files: str
    input_digest: str | None
    lines: tuple[str, ...]


def lines_by_files(notes: Iterable[InputNote]) -> dict[str, list[str]]:
    """Each line once: many blocks and launches read the same files."""
    merged: dict[str, dict[str, None]] = {}
    for files, _, lines in notes:
        merged.setdefault(files, {}).update(dict.fromkeys(lines))
    return {files: list(lines) for files, lines in merged.items()}


def arrays_of(fixed: Assignment, axes: list[Axis]) -> dict[str, np.ndarray]:
    """Each key's values, shaped to broadcast over a block's cells: an axis is a dimension."""
    shape = [1] * len(axes)
    arrays = {key: np.full(shape, value, object) for key, value in fixed.items()}
    for dimension, axis in enumerate(axes):
        for key in axis[0]:
            values = np.array([row[key] for row in axis], object)
            arrays[key] = values.reshape([*shape[:dimension], -1, *shape[dimension + 1 :]])
    return arrays


@dataclass(frozen=True)
class Block:
    """One algorithm on one problem, over a product of axes. The seed varies fastest."""

    algorithm: str
    problem: str
    learner: str
    family: str
    core_version: str
    fixed: Assignment
    axes: list[Axis]
    seeds: Sequence[int]
    # One for each combination of the leading axes, which are those that can change an input.
    input_digests: list[str | None]
    # For a parameter that has no effect in some cells: its default, and a mask over the axes.
    idle: dict[str, tuple[Any, np.ndarray]]
    kernels: set[Kernels]
    distinct_cells: int  # where cells that differ in idle values or replicates alone count as one
    replicates: dict[str, str]  # these two are its pair's
    annotations: dict[str, str]
    read: list[InputNote]
    chosen_by: str | None = None  # the search that picked these runs, which are no fair sample

    @cached_property
    def cells(self) -> int:
        return math.prod(map(len, self.axes))

    def __len__(self) -> int:
        return self.cells * len(self.seeds)

    def describe(self) -> dict[str, Any]:
        return {
            "algorithm": self.algorithm,
            "problem": self.problem,
            "core_version": self.core_version,
            "cells": self.distinct_cells,
            "seeds": len(self.seeds),
            "axes": [{key: [row[key] for row in axis] for key in axis[0]} for axis in self.axes],
            "fixed": self.fixed,
        }

    def spec(self, position: int, run_id: str, inputs: Mapping[str, Inputs]) -> RunSpec:
        cell, replicate = divmod(position, len(self.seeds))
        digest = self.input_digests[cell * len(self.input_digests) // self.cells]
        settings, place = dict(self.fixed), []
        for axis in reversed(self.axes):
            cell, index = divmod(cell, len(axis))
            settings.update(axis[index])
            place.append(index)
        for name, (default, idle) in self.idle.items():
            if idle[tuple(map(mod, reversed(place), idle.shape))]:
                settings[name] = default
        identity = {
            "run_id": run_id,
            "algorithm": self.algorithm,
            "problem": self.problem,
            "seed": self.seeds[replicate],
            "core_version": self.core_version,
            "code": self.core_version.partition("+")[2] or None,
            "input_digest": digest,
            "chosen_by": self.chosen_by,
            **self.annotations,
        }
        return RunSpec(
            self.learner, self.family, settings, inputs[digest] if digest else {}, identity
        )


@dataclass(frozen=True)
class Runs:
    """Some runs of a plan, in 16 bytes each."""

    positions: np.ndarray
    ids: Ids

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, which: slice | np.ndarray) -> "Runs":
        return Runs(self.positions[which], self.ids[which])

    def without(self, ids: Ids) -> "Runs":
        return self[~among(self.ids, ids)]


@dataclass(frozen=True)
class Plan:
    blocks: list[Block]
    inputs: dict[str, Inputs]  # digest -> the parsed content of a run's files
    plugins: tuple[PluginSource, ...] = ()

    @cached_property
    def starts(self) -> list[int]:
        return [0, *accumulate(map(len, self.blocks))]

    @property
    def kernels(self) -> list[Kernels]:
        return sorted({kernels for block in self.blocks for kernels in block.kernels})

    @property
    def read(self) -> list[InputNote]:
        with_files = (source for source in self.plugins if source.data or len(source.files) > 1)
        of_plugins = [InputNote(source.file, None, (*source.describe(),)) for source in with_files]
        of_blocks = [note for block in self.blocks for note in block.read]
        return list(dict.fromkeys(of_plugins + of_blocks))

    @property
    def has_environments(self) -> bool:
        return any(PACKAGES in inputs for inputs in self.inputs.values())

    def followed_by(self, later: "Plan | None") -> "Plan":
        """A search's later plan, made whole with the inputs of this one."""
        return replace(later, inputs=self.inputs | later.inputs) if later else self

    def specs(self, runs: Runs) -> Iterator[RunSpec]:
        for position, run_id in zip(runs.positions.tolist(), to_text(runs.ids), strict=True):
            index = bisect_right(self.starts, position) - 1
            yield self.blocks[index].spec(position - self.starts[index], run_id, self.inputs)

    @cached_property
    def swept(self) -> list[str]:
        """The parameters that take more than one value."""
        values = values_taken(block.describe() for block in self.blocks)
        for block in self.blocks:
            for name, (default, _) in block.idle.items():
                values[name].add(default)
        return sorted(name for name, taken in values.items() if len(taken) > 1)


def values_taken(blocks: Iterable[Mapping[str, Any]]) -> dict[str, set[Any]]:
    """Each parameter's values, in blocks as `Block.describe` and a manifest give them."""
    values: dict[str, set[Any]] = {}
    for block in blocks:
        for axis in {key: [value] for key, value in block["fixed"].items()}, *block["axes"]:
            for key, taken in axis.items():
                values.setdefault(key, set()).update(taken)
    return values
