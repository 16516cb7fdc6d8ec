"""What a folder keeps of what its runs read: input files, and the code of plugins and environments.

That code is only ever read as text here, and never run.
"""

import hashlib
import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from lcscore import PluginSource
from lcscore.interface import Inputs
from lcscore.plugins.inputs.data_files import leaves_folder
from lcscore.plugins.source import MAIN, sources_among
from lcscore.tables.table import SIGNATURE, Heading, ReadTable, heading_of
from sweep.errors import InputError
from sweep.plan.ids import digest_of, outline_of
from sweep.store import layout
from sweep.store.folder import Folder

BYTES, HEADING = ".bin", ".heading.json"
CONTENTS = "__contents__.json"  # absent where a plugin has nothing but code


class ContentChangedError(Exception):
    """A file that was read again does not give what the runs read."""


def write_inputs(folder: Folder, inputs: Mapping[str, Inputs], keep_table: bool) -> None:
    """Each digest gets a JSON outline. Binary content goes into a file named by its hash."""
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
            if keep_table or not is_table or folder.is_file(path):  # then replace any damage
                folder.write(path, part)
        folder.write(f"{layout.INPUTS}/{digest}.json", json.dumps(outline).encode())


def read_outline(folder: Folder, digest: str) -> dict[str, Any]:
    with _reading(folder, path := f"{layout.INPUTS}/{digest}.json"):
        if not digest.isalnum() or digest_of(outline := json.loads(folder.read(path))) != digest:
            raise ValueError
    return outline


def read_inputs(
    folder: Folder, digest: str, read_again: Callable[[], Inputs] | None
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
            if folder.is_file(heading):  # a table may be stored without one
                contents[name] = ReadTable(contents[name])
                contents[name].heading = _read_heading(folder, heading)
        elif read_again:
            contents[name] = read_again().get(name)
            if outline_of(contents)[name] != outline:
                raise ContentChangedError
        else:
            contents[name] = _read_heading(folder, heading)
    return contents


def write_plugins(folder: Folder, sources: Iterable[PluginSource]) -> None:
    for source in sources:
        files = {name: text.encode() for name, text in source.files.items()} | source.data
        if source.data or source.packages:
            listed = {"code": [*source.files], "data": [*source.data], "packages": source.packages}
            files[CONTENTS] = json.dumps(listed, indent=1).encode()
        for name, content in files.items():
            folder.write(f"{layout.PLUGINS}/{source.mark}/{name}", content)


def read_plugin(folder: Folder, mark: str) -> PluginSource:
    place = f"{layout.PLUGINS}/{mark}"
    try:
        # Only listed files are read, so that a stranger's folder cannot point at another file.
        paths = (
            {p.removeprefix(f"{place}/"): p for p in folder.tree(place)} if mark.isalnum() else {}
        )
        listed: dict[str, Any] = {"code": [name for name in paths if name.endswith(".py")]}
        if CONTENTS in paths:
            listed = json.loads(folder.read(paths[CONTENTS]))
        files = {name: folder.read(paths[name]).decode() for name in listed["code"]}
        data = {name: folder.read(paths[name]) for name in listed.get("data", [])}
        source = PluginSource(f"{place}/{MAIN}", files, data, dict(listed.get("packages", {})))
        if source.mark == mark and not any(map(leaves_folder, [*files, *data])):
            return source
    except (FileNotFoundError, SyntaxError, ValueError, KeyError, TypeError):
        pass
    raise InputError(
        f"{folder.where(place)} is missing or has been changed. Launching the same sweep with the "
        "same code writes it again, and redoes no run"
    )


def is_intact(folder: Folder, path: str, data: bytes) -> bool:
    """Whether a file under INPUTS or PLUGINS agrees with its digest or checksum."""
    place, name = path.split("/")[:2]
    try:
        if place == layout.PLUGINS:
            read_plugin(folder, name)
        elif name.endswith(BYTES):
            return name == hashlib.sha256(data).hexdigest() + BYTES
        elif name.endswith(HEADING):
            _read_heading(folder, path)
        else:
            read_outline(folder, name.removesuffix(".json"))
    except InputError:
        return False
    return True


def _hashed_path(outline: Mapping[str, str], suffix: str) -> str:
    # The hash is parsed as a number, so that a stranger's folder cannot point at another file.
    return f"{layout.INPUTS}/{int(outline['sha256'], 16):064x}{suffix}"


def _checksum(fields: object) -> int:
    return zlib.crc32(json.dumps(fields).encode())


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
