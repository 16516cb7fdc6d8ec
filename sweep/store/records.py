"""The records of launches, job arrays, searches and failures. Damage to them loses no run."""

import hashlib
import json
import re
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sweep.plan.ids import Ids, among
from sweep.plan.shares import MAX_SHARES, Share
from sweep.store import inputs, layout
from sweep.store.folder import TEMPORARY_NAME, Folder, is_missing
from sweep.store.legacy import with_neutral_values
from sweep.store.parquet import ids_of, is_damage, open_parquet, verify
from sweep.store.schema import conform, schema_of, widest_schema
from sweep.wording import map_texts, without_credentials

Manifest = dict[str, Any]  # the record of a launch
Finding = dict[str, Any]  # what a search found

_MANIFEST_NAME = re.compile(r"\d{8}T\d{6}\.\d{6}Z(-\d+)?\.json")
_FINDING_NAME = re.compile(r"(\w+)-[0-9a-f]{16}\.json")
_MANIFEST_FIELDS = {"study": str, "command": str, "started": str, "versions": dict}
_PLAN_CHECKSUM = "planned_ids_crc32"


class JobArray(NamedTuple):
    """The shards of one study, as far as some folders hold them."""

    name: str  # as `Share.array`
    study: str
    among: int  # how many shards it has in all
    study_runs: int
    planned: dict[int, Ids]  # by the number of each shard that is here

    @property
    def absent(self) -> list[int]:
        return [number for number in range(1, self.among + 1) if number not in self.planned]

    @property
    def absent_runs(self) -> int:
        return self.study_runs - sum(map(len, self.planned.values()))


def write_launch(
    folder: Folder, manifest: Manifest, ids: Ids, sources: Iterable[Folder] = ()
) -> None:
    """Write the planned ids and then the manifest.

    Its name sorts after every manifest in `folder` and `sources`, even if this clock is behind.
    """
    plan = ids.astype("<u8").tobytes()
    if share := share_of(manifest):
        folder.write(plan_path(share), plan)
    folder.write(layout.LATEST_PLAN, plan)
    record = {**manifest, _PLAN_CHECKSUM: zlib.crc32(plan)}
    text = json.dumps(map_texts(without_credentials, record), indent=1)
    now = max(datetime.now(UTC), last_launched([folder, *sources]) + timedelta.resolution)
    task = f"-{share.number}" if share else ""  # the tasks of an array start together
    folder.write(f"{layout.MANIFESTS}/{now:%Y%m%dT%H%M%S.%f}Z{task}.json", text.encode())


def last_launched(folders: Iterable[Folder]) -> datetime:
    names = (name for folder in folders for name in _manifest_names(folder))
    last = max(names, default="19700101T000000Z")
    return datetime.fromisoformat(last[: last.index("Z") + 1])


def share_of(manifest: Manifest) -> Share | None:
    return Share(**manifest["shard"]) if "shard" in manifest else None


def plan_path(share: Share) -> str:
    return f"{layout.MANIFESTS}/shard-{share.number:d}-of-{share.array}.bin"


def job_arrays(
    manifests: Sequence[Manifest], plan_of: Callable[[Share, Manifest], Ids | None]
) -> Iterator[JobArray]:
    """The arrays that no later launch has replaced, as one with more seeds would."""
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
        yield JobArray(name, study, share.among, share.study_runs, planned)


def copy_records(sources: Iterable[Folder], folder: Folder) -> None:
    """Copy the manifests, inputs and plugins that `folder` lacks, and any newer findings."""
    places = layout.INPUTS, layout.PLUGINS, layout.MANIFESTS
    held = {path for place in places for path in folder.tree(place)}
    for source in sources:
        for path in sorted(p for place in places for p in source.tree(place)):
            name = path.rpartition("/")[2]
            is_finding = path.startswith(layout.MANIFESTS) and _FINDING_NAME.fullmatch(name)
            is_known = path == layout.LATEST_PLAN or (path in held and not is_finding)
            if is_known or TEMPORARY_NAME.fullmatch(name):
                continue
            data = source.read(path)
            ours = folder.read(path) if path in held else b""
            if is_finding and _written(data) <= _written(ours):
                continue
            if not _is_intact(source, path, data):  # another source may have a good copy
                warnings.warn(f"{source.where(path)} is damaged, and is left out", stacklevel=1)
                continue
            folder.write(path, data)
            held.add(path)


def _written(finding: bytes) -> str:
    with suppress(ValueError, KeyError, TypeError):
        return str(json.loads(finding)["written"])
    return ""


def _is_intact(folder: Folder, path: str, data: bytes) -> bool:
    place, name = path.split("/")[:2]
    if place != layout.MANIFESTS:
        return inputs.is_intact(folder, path, data)
    return not _MANIFEST_NAME.fullmatch(name) or _parse_manifest(data) is not None


def read_manifests(folder: Folder) -> dict[str, Manifest | None]:
    """All manifests by path, oldest first. None stands for one that is damaged."""
    paths = [f"{layout.MANIFESTS}/{name}" for name in _manifest_names(folder)]
    return {path: _parse_manifest(folder.read(path)) for path in paths}


def latest_launch(folder: Folder) -> Manifest | None:
    names = _manifest_names(folder)
    return _parse_manifest(folder.read(f"{layout.MANIFESTS}/{names[-1]}")) if names else None


def _manifest_names(folder: Folder) -> list[str]:
    return sorted(filter(_MANIFEST_NAME.fullmatch, folder.files(layout.MANIFESTS)))


def write_finding(folder: Folder, search: str, question: object, finding: Finding) -> None:
    """Record what a search found. It replaces an earlier answer to the same question."""
    key = hashlib.sha256(json.dumps(question, sort_keys=True).encode()).hexdigest()[:16]
    record = {**finding, "written": datetime.now(UTC).isoformat()}
    text = json.dumps(map_texts(without_credentials, record))
    folder.write(f"{layout.MANIFESTS}/{search}-{key}.json", text.encode())


def read_findings(folder: Folder, search: str) -> dict[str, Finding]:
    """What the searches of this kind have found, by the time at which each was written."""
    findings = {}
    for name in folder.files(layout.MANIFESTS):
        if (found := _FINDING_NAME.fullmatch(name)) and found[1] == search:
            path = f"{layout.MANIFESTS}/{name}"
            try:
                finding = json.loads(folder.read(path))
                findings[str(finding["written"])] = finding
            except (ValueError, KeyError, TypeError):
                warnings.warn(
                    f"{folder.where(path)} is damaged. The same {search} command writes it again, "
                    "and redoes no run",
                    stacklevel=1,
                )
    return findings


def read_plan(
    folder: Folder, launch: Manifest | None, path: str = layout.LATEST_PLAN
) -> Ids | None:
    """The ids that a launch planned, or None if they are not what its manifest says."""
    try:
        plan = folder.read(path)
    except FileNotFoundError:
        plan = b""
    found = {"planned_runs": len(plan) / 8, _PLAN_CHECKSUM: zlib.crc32(plan)}
    if len(plan) % 8 or any((launch or {}).get(key, found[key]) != found[key] for key in found):
        return None
    return np.frombuffer(plan, "<u8")


def read_failures(folder: Folder) -> pa.Table | None:
    """None if the table is damaged."""
    try:
        with folder.hold(layout.FAILURES) as file:
            parquet = open_parquet(file, "failures")
            verify(parquet)
            rows = parquet.read()
    except Exception as error:
        if is_missing(error):
            return schema_of("failures").empty_table()
        if is_damage(error):
            return None
        raise
    schema = widest_schema("failures", [rows.schema])
    return with_neutral_values(conform(rows, schema), rows.column_names)


def without(rows: pa.Table, ids: Ids) -> pa.Table:
    if not len(rows):
        return rows
    return rows.filter(~among(ids_of(rows), ids))


def warn_of_damage(folder: Folder, path: str, loss: str) -> None:
    warnings.warn(
        f"{folder.where(path)} is damaged, so {loss}. No result is lost, and the next launch "
        "clears this up",
        stacklevel=1,
    )


def _parse_manifest(data: bytes) -> Manifest | None:
    try:
        manifest = json.loads(data)
        sound = all(isinstance(manifest[key], kind) for key, kind in _MANIFEST_FIELDS.items())
        sound &= isinstance(manifest.get("replaces", []), list)
        if share := share_of(manifest):
            sound &= bool(plan_path(share)) and type(share.study_runs) is int
            sound &= 1 <= share.number <= share.among <= MAX_SHARES
    except (ValueError, KeyError, TypeError):
        return None
    return map_texts(without_credentials, manifest) if sound else None
