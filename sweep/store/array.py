"""The tasks of a job array, as far as some folders hold them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sweep.plan.ids import Ids
from sweep.plan.shares import Share
from sweep.store.records import Manifest, share_of


class Array(NamedTuple):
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
    manifests: Sequence[Manifest], plan_of: Callable[[Manifest], Ids | None]
) -> Iterator[Array]:
    """One for each study whose latest launch was a shard. Those of an earlier grid do not count."""
    launches = [manifest for manifest in manifests if "merged" not in manifest]
    for study, latest in {launch["study"]: share_of(launch) for launch in launches}.items():
        if latest:
            tasks = {s.number: m for m in launches if (s := share_of(m)) and _alike(s, latest)}
            plans = {number: plan_of(tasks[number]) for number in sorted(tasks)}
            planned = {number: ids for number, ids in plans.items() if ids is not None}
            yield Array(study, latest.among, latest.study_runs, planned)


def _alike(share: Share, other: Share) -> bool:
    return share._replace(number=other.number) == other
