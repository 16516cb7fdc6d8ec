"""`plugins=`: the files of a user's own learners and problems. They come before any other key."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import lcscore
from lcscore import Parameter, PluginError, PluginSource
from lcscore.catalog import class_given
from sweep.errors import InputError
from sweep.study import catalog
from sweep.study.keys import SEARCH_NAMES
from sweep.study.paths import NamedFile, without_home
from sweep.study.references import interpolate
from sweep.study.values import parse_text

PLUGINS = Parameter("plugins", str, None, "Python files with learners or problems of your own")
# Keys of a study, and columns of the results or of their analysis.
RESERVED = {
    *(*catalog.BASE, *SEARCH_NAMES, "plugins", "seed", "seeds", "samples", "zip", "grid"),
    *("description", "out", "config_dir", "shard", "keep_table"),
    *("run_id", "core_version", "code", "input_digest", "error", "chosen_by"),
    *(*catalog.ROLES, *catalog.BASE_COLUMNS, "criterion", "task", "cell", "rank", "runs", "group"),
}
# What problems that name no file have read, for the study in use. See `NamedFile.readings`.
readings_without_files: dict[str, Any] = {}


def take_plugins(
    overrides: Sequence[str], values: Mapping[str, Any]
) -> tuple[list[NamedFile] | None, list[str], dict[str, Any]]:
    """The plugins that a command names, if it speaks of them, and the rest of the command."""
    rest, values, given = [], dict(values), []
    for value in values.values():
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, type):
                raise class_given(item)
    for word in overrides:
        key, _, text = word.lstrip("+").partition("=")
        if key in ("plugins", "~plugins"):
            given.append(parse_text(PLUGINS, text) if key == "plugins" else [])
        else:
            rest.append(word)
    if (value := values.pop("plugins", None)) is not None:
        given.append(parse_text(PLUGINS, value) if isinstance(value, str) else value)
    if len(given) > 1:
        raise InputError("plugins is given twice. List the files once, as in plugins=a.py,b.py")
    return named_files(given[0], Path.cwd()) if given else None, rest, values


def named_files(given: Any, folder: Path) -> list[NamedFile]:
    names = list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(name, str | os.PathLike | None) for name in names):
        raise InputError("plugins must be the path of a Python file, or a list of such")
    typed = [os.fspath(name).strip() for name in names if name]
    resolved = interpolate({"plugins": typed})["plugins"]
    return [
        NamedFile(without_home(name), str((folder / Path(path).expanduser()).resolve()))
        for name, path in zip(typed, resolved, strict=True)
    ]


def activate(files: Iterable[NamedFile]) -> tuple[PluginSource, ...]:
    """Run the files, so that their learners and problems are known, and no other plugin's."""
    readings_without_files.clear()
    distinct = {file.location: file.name for file in files}
    sources = tuple(PluginSource.read(location, name) for location, name in distinct.items())
    lcscore.use_plugins(sources)
    for cls in catalog.plugin_classes():
        columns = {*(p.name for p in cls.parameters), *lcscore.own_columns(cls)["runs"]}
        for name in sorted(columns & RESERVED | {cls.name} & {*catalog.shipped("problem")}):
            raise PluginError.at(cls.defined_at, f"the name {name} is taken: choose another")
        counts = {p.name for p in cls.parameters if p.type is int}
        for p in cls.parameters:
            if p.replicate_of and not {p.name, p.replicate_of} <= counts:
                need = f"{p.name} and {p.replicate_of} must both be parameters of type int"
                raise PluginError.at(cls.defined_at, f"for replicate_of, {need}")
    return sources
