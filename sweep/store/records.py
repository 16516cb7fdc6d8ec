"""What lies beside the parts: launches, inputs and failures. Damage here costs no run."""

import hashlib
import json
import re
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from lcscore.plugins.source import sources_among
from lcscore.tables.table import SIGNATURE, Heading, ReadTable, heading_of
from sweep.errors import InputError
from sweep.plan.ids import Ids, among, digest_of, outline_of
from sweep.plan.shares import MAX_SHARES, Share
from sweep.store import layout
from sweep.store.folder import TEMPORARY_NAME, Folder, is_missing
from sweep.store.neutral import with_neutral_values
from sweep.store.parquet import ids_of, is_damage, open_parquet, verify
from sweep.store.plugins import read_plugin, write_plugins
from sweep.store.schema import conform, schema_of, widest_schema
from sweep.wording import without_credentials

Manifest = dict[str, Any]

_MANIFEST_NAME = re.compile(r"\d{8}T\d{6}\.\d{6}Z(-\d+)?\.json")
_FINDING_NAME = re.compile(r"(\w+)-[0-9a-f]{16}\.json")
_MANIFEST_FIELDS = {"study": str, "command": str, "started": str, "versions": dict}
_PLAN_CHECKSUM = "planned_ids_crc32"
BYTES, HEADING = ".bin", ".heading.json"


class OtherContent(Exception):
    """A file that was read again does not give what the runs read."""


def write_launch(
    folder: Folder, manifest: Mapping[str, Any], ids: Ids, sources: Iterable[Folder] = ()
) -> None:
    """Its name sorts after those of the folder and of its sources, whatever their clocks said."""
    plan = ids.astype("<u8").tobytes()
    if share := share_of(manifest):
        folder.write(plan_path(share), plan)
    folder.write(layout.LATEST_PLAN, plan)
    text = json.dumps(_censored({**manifest, _PLAN_CHECKSUM: zlib.crc32(plan)}), indent=1)
    now = max(datetime.now(UTC), last_launched([folder, *sources]) + timedelta.resolution)
    task = f"-{share.number}" if share else ""  # the tasks of an array start together
    folder.write(f"{layout.MANIFESTS}/{now:%Y%m%dT%H%M%S.%f}Z{task}.json", text.encode())


def last_launched(folders: Iterable[Folder]) -> datetime:
    names = (name for folder in folders for name in _manifest_names(folder))
    last = max(names, default="19700101T000000Z")
    return datetime.fromisoformat(last[: last.index("Z") + 1])


def share_of(manifest: Mapping[str, Any]) -> Share | None:
    return Share(**manifest["shard"]) if "shard" in manifest else None


def plan_path(share: Share) -> str:
    return f"{layout.MANIFESTS}/shard-{share.number:d}-of-{share.array}.bin"


def copy_records(sources: Iterable[Folder], folder: Folder) -> None:
    """The launches, findings, inputs and plugins that it lacks."""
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
            if is_finding and _written(data) <= (
                _written(folder.read(path)) if path in held else ""
            ):
                continue
            if not _is_sound(source, path, data):  # another source may have a good copy
                warnings.warn(f"{source.where(path)} is damaged, and is left out", stacklevel=1)
                continue
            folder.write(path, data)
            held.add(path)


def _written(finding: bytes) -> str:
    with suppress(ValueError, KeyError, TypeError):
        return str(json.loads(finding)["written"])
    return ""


def _is_sound(folder: Folder, path: str, data: bytes) -> bool:
    place, name = path.split("/")[:2]
    try:
        if place == layout.PLUGINS:
            read_plugin(folder, name)
        elif place == layout.MANIFESTS:
            return not _MANIFEST_NAME.fullmatch(name) or _parse_manifest(data) is not None
        elif name.endswith(BYTES):
            return name == hashlib.sha256(data).hexdigest() + BYTES
        elif name.endswith(HEADING):
            _read_heading(folder, path)
        else:
            read_outline(folder, name.removesuffix(".json"))
    except InputError:
        return False
    return True


def write_inputs(folder: Folder, inputs: Mapping[str, Mapping[str, Any]], keep_table: bool) -> None:
    """Bytes lie in files of their own, named by their hash, which the outline gives."""
    for digest, contents in inputs.items():
        outline = outline_of(contents)
        write_plugins(folder, sources_among(contents))
        for name, part in contents.items():
            if not isinstance(part, bytes):
                continue
            if is_table := part.startswith(SIGNATURE):
                heading = heading_of(part)
                text = json.dumps({"heading": heading, "crc32": _checksum(heading)})
                folder.write(_hashed_path(outline[name], HEADING), text.encode())
            path = _hashed_path(outline[name], BYTES)
            if keep_table or not is_table or folder.is_file(path):  # it may be damaged
                folder.write(path, part)
        folder.write(f"{layout.INPUTS}/{digest}.json", json.dumps(outline).encode())


def _hashed_path(outline: Mapping[str, str], suffix: str) -> str:
    # By way of a number, so that a stranger's folder can name no other file.
    return f"{layout.INPUTS}/{int(outline['sha256'], 16):064x}{suffix}"


def _checksum(fields: Any) -> int:
    return zlib.crc32(json.dumps(fields).encode())


def read_manifests(folder: Folder) -> dict[str, Manifest | None]:
    """By path, oldest first. None stands for one that is damaged."""
    paths = [f"{layout.MANIFESTS}/{name}" for name in _manifest_names(folder)]
    return {path: _parse_manifest(folder.read(path)) for path in paths}


def latest_launch(folder: Folder) -> Manifest | None:
    names = _manifest_names(folder)
    return _parse_manifest(folder.read(f"{layout.MANIFESTS}/{names[-1]}")) if names else None


def _manifest_names(folder: Folder) -> list[str]:
    return sorted(filter(_MANIFEST_NAME.fullmatch, folder.files(layout.MANIFESTS)))


def write_finding(folder: Folder, search: str, question: Any, finding: Mapping[str, Any]) -> None:
    """What a search found. It replaces an earlier answer to the same question."""
    key = hashlib.sha256(json.dumps(question, sort_keys=True).encode()).hexdigest()[:16]
    text = json.dumps(_censored({**finding, "written": datetime.now(UTC).isoformat()}))
    folder.write(f"{layout.MANIFESTS}/{search}-{key}.json", text.encode())


def read_findings(folder: Folder, search: str) -> dict[str, dict[str, Any]]:
    """By the time of writing."""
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


def read_outline(folder: Folder, digest: str) -> dict[str, Any]:
    with _reading(folder, path := f"{layout.INPUTS}/{digest}.json"):
        if not digest.isalnum() or digest_of(outline := json.loads(folder.read(path))) != digest:
            raise ValueError
    return outline


def read_inputs(
    folder: Folder, digest: str, read_again: Callable[[], Mapping[str, Any]] | None
) -> dict[str, Any]:
    contents = read_outline(folder, digest)
    for name, outline in contents.items():
        if isinstance(outline, str):
            continue
        with _reading(folder, f"{layout.INPUTS}/{digest}.json"):
            path = _hashed_path(outline, BYTES)
        heading = _hashed_path(outline, HEADING)
        if folder.is_file(path):
            with _reading(folder, path):
                contents[name] = folder.read(path)
                if outline_of(contents)[name] != outline:
                    raise ValueError
            if folder.is_file(heading):  # which an older folder lacks
                contents[name] = ReadTable(contents[name])
                contents[name].heading = _read_heading(folder, heading)
        elif read_again:
            contents[name] = read_again().get(name)
            if outline_of(contents)[name] != outline:
                raise OtherContent
        else:
            contents[name] = _read_heading(folder, heading)
    return contents


def _read_heading(folder: Folder, path: str) -> Heading:
    with _reading(folder, path):
        stored = json.loads(folder.read(path))
        if _checksum(stored["heading"]) != stored["crc32"]:
            raise ValueError
        return Heading.from_fields(*stored["heading"])


@contextmanager
def _reading(folder: Folder, path: str) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, ValueError, AttributeError, KeyError, TypeError):
        raise InputError(
            f"{folder.where(path)} is missing or damaged. Launching the same sweep with the same "
            "input file writes it again, and redoes no run"
        ) from None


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
    return _censored(manifest) if sound else None


def _censored(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _censored(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_censored(item) for item in value]
    return without_credentials(value) if isinstance(value, str) else value
