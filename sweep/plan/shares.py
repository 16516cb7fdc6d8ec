"""`--shard 3/8`: the share of a study's runs that one task of a job array does.

A run's share follows from that run alone, so more seeds or values move none. A cell deals its
replicates out in rounds, one to each share, and so every share gets as much of each cost. Each
round starts at a hash of the cell, which spreads the rounds that are not full.
"""

import re
from typing import NamedTuple

import numpy as np

import lcscore
from sweep.errors import InputError
from sweep.plan.ids import Ids, mixed, parameter_terms, seed_terms
from sweep.plan.plan import Block, Plan, Runs, arrays_of

MAX_SHARES = 100_000


class Share(NamedTuple):
    number: int  # from 1
    among: int
    study_runs: int
    study_ids: str  # their sum, by which the tasks of one study know each other

    @property
    def array(self) -> str:
        return f"{self.among:d}-{int(self.study_ids, 16):016x}"


def take_share(text: str, plan: Plan, runs: Runs) -> tuple[Share, Runs]:
    found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", str(text), re.ASCII)
    number, among = map(int, found.groups()) if found else (0, 0)
    if not 1 <= number <= among <= MAX_SHARES:
        raise InputError(
            f"--shard {text}: write I/N, as in 3/8. I is counted from 1 to N, as by sbatch "
            f"--array=1-8, and N is at most {MAX_SHARES:,}"
        )
    share = Share(number, among, len(runs), f"{runs.ids.sum():016x}")
    order = np.argsort(runs.positions)
    ends = np.searchsorted(runs.positions[order], plan.starts[1:-1])
    is_ours = np.zeros(len(runs), bool)
    for block, start, own in zip(plan.blocks, plan.starts, np.split(order, ends), strict=False):
        is_ours[own] = _dealt(block, runs.positions[own] - start, runs.ids[own], among) == number
    return share, runs[is_ours]


def _dealt(block: Block, positions: np.ndarray, ids: Ids, among: int) -> np.ndarray:
    cell, place = np.divmod(positions, len(block.seeds))
    replicate = np.fromiter(block.seeds, np.uint64)[place]
    ids = ids - seed_terms(block.seeds)[place]
    declared = lcscore.parameters_of(block.learner, block.family)
    arrays = arrays_of(block.fixed, block.axes)

    def of_runs(values: np.ndarray) -> np.ndarray:
        whole = np.where(values, values, 0).astype(np.uint64)  # null counts as 0
        return np.broadcast_to(whole, [*map(len, block.axes)]).ravel()[cell]

    for name, count in block.replicates.items():  # these are dealt out together with the seeds
        ids = ids - of_runs(parameter_terms(declared[name], arrays[name]))
        many = of_runs(arrays.get(count, np.array(1))).clip(1)
        replicate = replicate * many + of_runs(arrays[name])
    dealt_before, turn = np.divmod(replicate, np.uint64(among))
    return (mixed(ids + dealt_before) % among + turn) % among + 1
