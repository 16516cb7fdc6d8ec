"""The source of the plugins and environments that made a folder's runs. It is never run here."""

import json
from collections.abc import Iterable
from typing import Any

from lcscore import PluginSource
from lcscore.plugins.inputs.data_files import leaves_folder
from lcscore.plugins.source import MAIN
from sweep.errors import InputError
from sweep.store import layout
from sweep.store.folder import Folder

CONTENTS = "__contents__.json"  # absent where a source has nothing but code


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
        # Only what the listing finds is read, so that a stranger's folder can name no other file.
        paths = (
            {p.removeprefix(f"{place}/"): p for p in folder.tree(place)} if mark.isalnum() else {}
        )
        listed: Any = {"code": [name for name in paths if name.endswith(".py")]}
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
