"""Study files: a Hydra config with fixed values at the top level and axes under `grid`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

import yaml

from lcscore.textfiles import read_text
from sweep.errors import InputError
from sweep.study.keys import canonical_key, known_keys
from sweep.study.layer import Layer
from sweep.study.paths import NamedFile
from sweep.study.plugins import named_files
from sweep.study.references import MARK, interpolate
from sweep.study.values import Interval, parse_values
from sweep.wording import value_text

SWEEPER_PARAMS = "hydra.sweeper.params."
_BY_PLACE = re.compile(r"(?<!\\)\$\{grid\.(?:\w+\.)+(\w+)\}")


class _TextLoader(yaml.SafeLoader):
    """Leaves all but null as text. YAML's guesses make 010 eight, and a column named 'no' false."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        "<": yaml.SafeLoader.yaml_implicit_resolvers["<"],
        **{start: [("tag:yaml.org,2002:null", re.compile("(null|~)$"))] for start in "n~"},
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"{key.value} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_plugins(path: Path) -> list[NamedFile]:
    """They are run first, as they add to the keys that the rest of the file may use."""
    given = _load(path).get("plugins")
    return named_files(
        given.split(",") if isinstance(given, str) else given, path.absolute().parent
    )


def read_study(path: Path) -> tuple[str, Layer, list[Layer]]:
    """The file's description, its fixed values, and the entries of its grid."""
    config = _load(path)
    try:
        description = str(config.pop("description", None) or "").strip()
        config.pop("plugins", None)
        copies = list(_copies_by_place(config))
        config = interpolate(config)
        grid = config.pop("grid", {})
        choices = _group_choices(config.pop("defaults", []))
        # A mapping, as in `executor: {workers: 2}`, adds to its group's choice.
        chosen = {k: v for k, v in choices.items() if isinstance(config.get(k, {}), dict)}
        fixed = replace(_layer(path, chosen, config), copies=copies)
        entries = grid if isinstance(grid, list) else [grid]
        if not entries or not all(isinstance(entry, dict) for entry in entries):
            raise InputError("grid must hold lines like 'beta: [0.1, 0.2]', or a list of such sets")
        return description, fixed, [_layer(path, entry) for entry in entries]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _load(path: Path) -> dict[str, Any]:
    text = read_text(str(path)).replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page
    try:
        config = yaml.load(text, _TextLoader)
        if not isinstance(config, dict):
            raise InputError(f"{path}: a study is made of lines like 'problem: mux11'")
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        tabs = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        raise InputError(f"{path}{line}: {error.problem}{tabs}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: {str(error).splitlines()[0]}") from None
    return dict(config)


def _copies_by_place(config: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each key that reads another by its place in the file, as `mu: ${grid.0.beta}`, with that."""
    if isinstance(config, dict):
        for name, value in config.items():
            yield from _copies_by_place(value, name)
    elif isinstance(config, list):
        for value in config:
            yield from _copies_by_place(value, key)
    else:
        yield from ((key, source) for source in _BY_PLACE.findall(str(config)))


def _group_choices(defaults: Any) -> dict[str, Any]:
    """Hydra's defaults list, in which `- override /problem: mux11` chooses an option."""
    choices: dict[str, Any] = {}
    for entry in defaults if isinstance(defaults, list) else [defaults]:
        if isinstance(entry, dict):
            choices |= {re.sub(r"^(override\s+)?/?", "", key): name for key, name in entry.items()}
        elif entry not in ("_self_", "config", "/config"):
            raise InputError(f"defaults: '{entry}' is not of the form '- problem: mux11'")
    return choices


def _layer(path: Path, *configs: dict[str, Any]) -> Layer:
    layer = Layer(path.absolute().parent)
    for typed, value in chain(*map(_flatten, configs)):
        if typed == "zip":
            _add_zips(layer, value)
        elif typed.lower() in ("grid", "grids", "description", "plugins"):
            raise InputError(
                f"unknown key '{typed}': grid, description and plugins are top-level keys"
            )
        elif typed.startswith(SWEEPER_PARAMS) and isinstance(value, str):
            layer.set_text(canonical_key(typed), value)
        elif typed != "hydra.mode":
            _add(layer, canonical_key(typed), value)
    return layer


def _flatten(config: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if isinstance(value, dict) and key != "zip":
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _add_zips(layer: Layer, zipped: Any) -> None:
    """`zip` holds keys with their lists, or only their names, or a list of several such sets."""
    if isinstance(zipped, dict):
        for key, value in zipped.items():
            _add(layer, canonical_key(key), value)
        layer.zip(zipped)
    elif not isinstance(zipped, list):
        layer.set_text("zip", str(zipped))
    elif all(isinstance(name, str) for name in zipped):
        layer.zip(zipped)
    else:
        for group in zipped:
            _add_zips(layer, group)


def _add(layer: Layer, key: str, value: Any) -> None:
    declared = known_keys()[key]
    items = value if isinstance(value, list) else [value]
    for item in items:
        if isinstance(item, list | dict):
            raise InputError(f"{key}={item}: {key} must be {declared.allowed}, or a list of such")
        if declared.type is not str and re.fullmatch(r"\d+,\d+", str(item)):
            raise InputError(
                f"'{key}: {item}' is ambiguous. Write one number as 0.25 or 10000, and several "
                f"as [{str(item).replace(',', ', ')}]"
            )
    is_free_text = declared.type is str and not declared.choices
    if not isinstance(value, list) and (not is_free_text or value == ""):
        layer.set_text(key, value_text(value))
    elif declared.type is str:
        layer.set(key, [None if item is None else str(item) for item in items])
    else:
        layer.set(key, [_one_value(key, value_text(item)) for item in items])


def _one_value(key: str, text: str) -> Any:
    values = [text] if MARK in text else parse_values(key, text)
    if isinstance(values, Interval) or len(values) != 1:
        raise InputError(f"{key}: a list holds single values; write '{key}: {text}' without it")
    return values[0]
