"""The tasks of a job array, as far as some folders hold them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sweep.plan.ids import Ids
from sweep.plan.shares import Share
from sweep.store.records import Manifest, share_of


class Array(NamedTuple):
    name: str  # as `Share.array`
    study: str
    among: int
    study_runs: int
    planned: dict[int, Ids]  # of each shard that is here

    @property
    def absent(self) -> list[int]:
        return [number for number in range(1, self.among + 1) if number not in self.planned]

    @property
    def absent_runs(self) -> int:
        return self.study_runs - sum(map(len, self.planned.values()))


def arrays(
    manifests: Sequence[Manifest], plan_of: Callable[[Share, Manifest], Ids | None]
) -> Iterator[Array]:
    """Those that no later launch into the same folder has replaced, as with more seeds."""
    tasks: dict[str, dict[Share, Manifest]] = {}
    current: dict[str, tuple[str, Share]] = {}
    for launch in manifests:
        current = {
            name: each for name, each in current.items() if name not in launch.get("replaces", ())
        }
        if share := share_of(launch):
            tasks.setdefault(share.array, {})[share] = launch
            current[share.array] = launch["study"], share
    for name, (study, share) in current.items():
        plans = {task.number: plan_of(task, tasks[name][task]) for task in sorted(tasks[name])}
        planned = {number: ids for number, ids in plans.items() if ids is not None}
        yield Array(name, study, share.among, share.study_runs, planned)
