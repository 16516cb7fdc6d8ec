"""One source of settings: the command line, a config's fixed values, or an entry of its grid."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from omegaconf import MISSING

from lcscore.tables.table import FrameName
from sweep.errors import InputError
from sweep.study import catalog
from sweep.study.configs import Configs
from sweep.study.keys import canonical_key, known_keys
from sweep.study.paths import NamedFile, locate, named_from_here
from sweep.study.references import MARK, Reference, copied, interpolate
from sweep.study.values import Interval, Values, parse_names, parse_text, parse_values
from sweep.wording import value_text

SEED_KEYS = {"seed", "seeds"}  # two ways to say one thing
OF_PRESETS = "preset."  # `~algorithm.key` drops a key from a lab's options too, which this marks


@dataclass
class Layer:
    configs: Configs
    folder: Path = field(default_factory=Path.cwd)  # where the next file's name starts
    values: dict[str, Values] = field(default_factory=dict)
    zips: list[list[str]] = field(default_factory=list)
    removed: set[str] = field(default_factory=set)  # by Hydra's ~key

    def set(self, key: str, values: Values) -> None:
        if key in self.values:
            raise InputError(f"{key} is given twice. To sweep it, list its values once")
        if {key, *self.values} >= SEED_KEYS:
            raise InputError("give either seeds (how many) or seed (which ones), not both")
        if known_keys()[key].names and isinstance(values, list):
            values = [_joined(key, values)]
        if not isinstance(values, Interval) and not len(values):
            raise InputError(f"{key} has no values: give at least one")
        if isinstance(values, list):
            values = [self._read(key, value) for value in values]
        self.values[key] = values

    def set_text(self, key: str, text: str) -> None:
        if key == "zip" and text.strip():
            self.zip(text.strip().strip("[]").split(","))
        elif MARK in text or text == MISSING:
            self.set(key, [text])
        elif key in catalog.BASE and text.strip():
            options = sorted({*catalog.options(key), *self.configs.options(key)})
            self.set(key, parse_names(key, text, options))
        else:
            self.set(key, parse_text(known_keys()[key], text))

    def set_typed(self, key: str, text: str) -> None:
        """Text from the command line, whose `${...}` no file has resolved."""
        declared = known_keys()[key]
        if declared.type is str and not declared.choices and key != "zip":
            self.set(key, interpolate({key: parse_text(declared, text)})[key])
        else:
            self.set_text(key, str(interpolate({key: text})[key]))

    def set_from_file(self, key: str, value: Any) -> None:
        declared = known_keys()[key]
        items = value if isinstance(value, list) else [value]
        if key == "zip":
            return self._zip_from_file(value)
        for item in items:
            if isinstance(item, list | dict):
                raise InputError(f"{key}={item}: it must be {declared.allowed}, or a list of such")
            if declared.type is not str and re.fullmatch(r"\d+,\d+", str(item)):
                raise InputError(
                    f"'{key}: {item}' is ambiguous. Write one number as 0.25 or 10000, and "
                    f"several as [{str(item).replace(',', ', ')}]"
                )
        is_free_text = declared.type is str and not declared.choices
        if not isinstance(value, list) and (not is_free_text or value == ""):
            self.set_text(key, value_text(value))
        elif declared.type is str:
            self.set(key, [None if item is None else str(item) for item in items])
        else:
            self.set(key, [_one_value(key, value_text(item)) for item in items])

    def zip(self, keys: Iterable[str]) -> None:
        self.zips.append([canonical_key(key) for key in keys])

    def _zip_from_file(self, zipped: Any) -> None:
        """`zip` holds keys with their lists, or only their names, or a list of such sets."""
        if isinstance(zipped, dict):
            for key, value in zipped.items():
                self.set_from_file(canonical_key(key), value)
            self.zip(zipped)
        elif not isinstance(zipped, list):
            self.set_text("zip", str(zipped))
        elif all(isinstance(name, str) for name in zipped):
            self.zip(zipped)
        else:
            for group in zipped:
                self._zip_from_file(group)

    def _read(self, key: str, value: Any) -> Any:
        declared = known_keys()[key]
        if isinstance(value, FrameName) and declared.file:
            return NamedFile(str(value), value)
        if isinstance(value, str) and MARK in value:
            return Reference(tuple(value.split(MARK)), self.folder)
        if declared.file and isinstance(value, str | Path) and value != declared.default:
            is_path = isinstance(value, Path) or (key == "path" and (self.folder / value).is_dir())
            is_word = is_path and str(value).isidentifier()
            file = locate(f"./{value}" if is_word else str(value), self.folder)
            is_in_preset = self.folder not in (Path.cwd(), self.configs.study.folder)
            return named_from_here(file) if is_in_preset and isinstance(file, NamedFile) else file
        return value


def stacked(*layers: Layer) -> dict[str, Values]:
    """The values of these layers, where each beats those before it."""
    values: dict[str, Values] = {}
    for layer in layers:
        replaced = layer.removed | (SEED_KEYS if SEED_KEYS & layer.values.keys() else set())
        # An entry's `beta: ${beta}` means the study's.
        new = {k: v for k, v in layer.values.items() if not (k in values and copied(v) == k)}
        values = {key: given for key, given in values.items() if key not in replaced} | new
    return values


def _one_value(key: str, text: str) -> Any:
    values = [text] if MARK in text else parse_values(key, text)
    if isinstance(values, Interval) or len(values) != 1:
        raise InputError(f"{key}: a list holds single values; write '{key}: {text}' without it")
    return values[0]


def _joined(key: str, items: list[Any]) -> str | None:
    """One list of names, spelt so that the same names give the same run ids."""
    if items == [None]:
        return None
    text = ",".join("null" if item is None else str(item) for item in items)
    names = sorted({name.strip() for name in text.split(",")} - {""})
    return text if MARK in text else ",".join(names) or known_keys()[key].if_empty


def command_line_layer(
    configs: Configs, overrides: Sequence[str], values: Mapping[str, Any], taken: Set[str]
) -> Layer:
    """Hydra-style overrides and the keywords of `sweep.run`, but for the keys that Hydra took."""
    layer, keys = Layer(configs), [word.partition("=")[0].lstrip("+~") for word in overrides]
    for key in (key for key in taken if [*keys, *values].count(key) > 1):
        raise InputError(f"{key} is given twice. To sweep it, list its values once")
    overrides = [word for word, key in zip(overrides, keys, strict=True) if key not in taken]
    values = {key: value for key, value in values.items() if key.lstrip("+") not in taken}
    for override in overrides:
        key, equals, text = override.partition("=")
        if key.startswith("~"):
            name = canonical_key(key[1:])
            layer.removed |= {name, OF_PRESETS + name} if "." in key else {name}
        elif equals:
            layer.set_typed(canonical_key(key), text)
        else:
            raise InputError(
                f"'{override}' is no override. Write KEY=VALUE with no spaces, as in beta=0.1,0.2"
            )
    for typed, value in values.items():
        key = canonical_key(typed)
        if isinstance(value, FrameName):
            layer.set(key, [value])
        elif isinstance(value, str):
            layer.set_typed(key, value)
        elif key == "zip":
            layer.zip(value)
        elif isinstance(value, range):
            layer.set(key, value)
        else:
            layer.set(key, list(value) if isinstance(value, Iterable) else [value])
    return layer
