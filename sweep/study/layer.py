"""One source of settings: the command line, a file's fixed values, or an entry of its grid."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lcscore.tables.table import FrameName
from sweep.errors import InputError
from sweep.study.keys import canonical_key, known_keys
from sweep.study.paths import NamedFile, locate, with_frames_named
from sweep.study.references import MARK, Tie, interpolate
from sweep.study.values import Interval, Values, parse_text


@dataclass
class Layer:
    folder: Path  # where a relative file name starts
    values: dict[str, Values] = field(default_factory=dict)
    zips: list[list[str]] = field(default_factory=list)
    removed: set[str] = field(default_factory=set)  # by Hydra's ~key
    copies: list[tuple[str, str]] = field(default_factory=list)  # made as the file was read

    def set(self, key: str, values: Values) -> None:
        if key in self.values:
            raise InputError(f"{key} is given twice. To sweep it, list its values once")
        if {key, *self.values} >= {"seed", "seeds"}:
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
        else:
            self.set(key, [text] if MARK in text else parse_text(key, text, known_keys()[key]))

    def set_typed(self, key: str, text: str) -> None:
        """Text from the command line, whose `${...}` no file has resolved."""
        declared = known_keys()[key]
        if declared.type is str and not declared.choices and key != "zip":
            self.set(key, interpolate({key: parse_text(key, text, declared)})[key])
        else:
            self.set_text(key, str(interpolate({key: text})[key]))

    def zip(self, keys: Iterable[str]) -> None:
        self.zips.append([canonical_key(key) for key in keys])

    def _read(self, key: str, value: Any) -> Any:
        declared = known_keys()[key]
        if isinstance(value, FrameName) and declared.file:
            return NamedFile(str(value), value)
        if isinstance(value, str) and MARK in value:
            return Tie(tuple(value.split(MARK)), self.folder)
        if declared.file and isinstance(value, str | Path) and value != declared.default:
            is_word = isinstance(value, Path) and str(value).isidentifier()
            return locate(f"./{value}" if is_word else str(value), self.folder)
        return value


def _joined(key: str, items: list[Any]) -> str | None:
    """One list of names, spelt so that the same names give the same run ids."""
    if items == [None]:
        return None
    text = ",".join("null" if item is None else str(item) for item in items)
    names = sorted({name.strip() for name in text.split(",")} - {""})
    none = "" if key == "missing" else None  # no marker at all is not the default
    return text if MARK in text else ",".join(names) or none


def command_line_layer(overrides: Sequence[str], values: Mapping[str, Any]) -> Layer:
    """Hydra-style overrides, and the keyword arguments of `sweep.run`."""
    layer = Layer(Path.cwd())
    for override in overrides:
        key, equals, text = override.partition("=")
        if key.startswith("~"):
            layer.removed.add(canonical_key(key[1:]))
        elif equals:
            layer.set_typed(canonical_key(key), text)
        else:
            raise InputError(
                f"'{override}' is no override. Write KEY=VALUE with no spaces, as in beta=0.1,0.2"
            )
    for typed, value in with_frames_named(values).items():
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
