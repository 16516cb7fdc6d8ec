"""The saved states of unfinished runs, one file each. Losing one costs only time."""

import re
from collections.abc import Mapping
from itertools import compress

from lcscore.runs.checkpoint import Standing, standing
from sweep.plan.ids import Ids, among, from_text
from sweep.store import layout
from sweep.store.folder import TEMPORARY_NAME, Folder, is_missing

NAME = re.compile(r"([0-9a-f]{16})\.checkpoint\.npz")


def path_of(run_id: str) -> str:
    return f"{layout.CHECKPOINTS}/{run_id}.checkpoint.npz"


def saved_runs(folder: Folder) -> set[str]:
    return {found[1] for found in map(NAME.fullmatch, folder.files(layout.CHECKPOINTS)) if found}


def delete_unfinished_writes(folder: Folder) -> None:
    for name in filter(TEMPORARY_NAME.fullmatch, folder.files(layout.CHECKPOINTS)):
        folder.delete(f"{layout.CHECKPOINTS}/{name}")


def standings(folder: Folder) -> dict[str, Standing]:
    found = {}
    for run_id in sorted(saved_runs(folder)):
        try:
            with folder.open(path_of(run_id)) as file:
                found[run_id] = standing(file, run_id)
        except OSError as error:
            if not is_missing(error):  # then the run has just finished
                raise
    return {run_id: state for run_id, state in found.items() if state}


def partly_done(saved: Mapping[str, Standing], ids: Ids) -> float:
    """The saved progress of these runs, in runs: two that are half done count as one."""
    counted = compress(saved.values(), among(from_text(saved), ids))
    return sum(each.trials_done / each.trials for each in counted)
