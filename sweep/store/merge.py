"""`lcs-sweep merge`: copies several folders into one. If it is killed, it can be run again."""

import os
from collections.abc import Callable, Iterator, Sequence

from sweep.errors import InputError
from sweep.plan.ids import Ids, among, distinct, join_ids
from sweep.store import layout, records
from sweep.store.folder import is_missing, open_folder
from sweep.store.parts import FULL_PART_BYTES, Part
from sweep.store.reader import StoreReader
from sweep.store.writer import StoreWriter


def merge(
    locations: Sequence[str],
    out: str,
    manifest: records.Manifest,
    say: Callable[[str], None],
    count: Callable[[int, int], None],
) -> int:
    """Returns how many runs were new to `out`. Progress is reported as `count(copied, total)`."""
    sources = StoreReader(*_without(out, locations))
    # The runs are listed before the columns, as a running sweep may add runs that need more.
    wanted = sources.run_ids()
    columns = {table: sources.schema(table) for table in (*layout.PART_TABLES, "failures")}
    with StoreWriter(out, say, columns) as store:
        # Records first, so that no run is without its inputs and `status` knows what remains.
        planned = distinct(join_ids([*sources.whole_plans(), *StoreReader(out).whole_plans()]))
        latest = (sources.manifests() or [{}])[-1]
        record = {key: latest.get(key, "") for key in ("study", "description")} | manifest
        store.take_records(
            sources.folders, record | {"planned_runs": len(planned), "merged": True}, planned
        )
        wanted = wanted[~among(wanted, store.run_ids())]
        _copy_runs(sources, store, wanted, count)
        store.take_unfinished(sources.failed_rows(), sources.folders)
    return len(wanted)


def _copy_runs(
    sources: StoreReader, store: StoreWriter, wanted: Ids, count: Callable[[int, int], None]
) -> None:
    done = 0
    while parts := sources.parts(wanted[~among(wanted, store.run_ids())]):
        for group in _grouped(parts):
            try:
                store.take(group)
            except OSError as error:
                if not is_missing(error):  # else a running sweep has moved them: look again
                    raise
                break
            done += sum(len(part.ids) for part in group)
            count(done, len(wanted))


def _grouped(parts: list[Part]) -> Iterator[list[Part]]:
    """Each full part alone, and the small ones in groups that fill one."""
    group: list[Part] = []
    for part in parts:
        if part.size >= FULL_PART_BYTES:
            yield [part]
            continue
        group.append(part)
        if sum(each.size for each in group) >= FULL_PART_BYTES:
            yield group
            group = []
    if group:
        yield group


def _without(out: str, locations: Sequence[str]) -> list[str]:
    """Leave `out` out of the sources, as when `results/*` is merged into `results/all` again."""
    others = [each for each in locations if _address(each) != _address(out)]
    if len(others) < len(locations):
        launches = records.read_manifests(open_folder(out)).values()
        is_merged = any("merged" in (launch or ()) for launch in launches)
        if not others or (launches and not is_merged):
            raise InputError(f"a merge changes none of its folders, so --out cannot be {out}")
    return others


def _address(location: str) -> str:
    is_local = "://" not in location
    return os.path.realpath(os.path.expanduser(location)) if is_local else location.rstrip("/")
