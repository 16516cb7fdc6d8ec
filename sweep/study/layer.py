"""One source of settings: the command line, a file's fixed values, or an entry of its grid."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sweep.errors import InputError
from sweep.study.keys import canonical_key, known_keys
from sweep.study.values import Interval, Values, parse_names, parse_values


@dataclass
class Layer:
    folder: Path  # where a relative file name starts
    values: dict[str, Values] = field(default_factory=dict)
    zips: list[list[str]] = field(default_factory=list)
    removed: set[str] = field(default_factory=set)  # by Hydra's ~key

    def set(self, key: str, values: Values) -> None:
        if key in self.values:
            raise InputError(f"{key} is given twice. To sweep it, list its values once")
        if {key, *self.values} >= {"seed", "seeds"}:
            raise InputError("give either seeds (how many) or seed (which ones), not both")
        if not isinstance(values, Interval) and not len(values):
            raise InputError(f"{key} has no values: give at least one")
        if known_keys()[key].file and not isinstance(values, Interval):
            values = [self._locate(value, known_keys()[key].default) for value in values]
        self.values[key] = values

    def set_text(self, key: str, text: str) -> None:
        declared = known_keys()[key]
        if not text.strip():
            raise InputError(f"{key} has no value: it must be {declared.allowed}")
        if key == "zip":
            self.zip(text.strip().strip("[]").split(","))
        elif declared.type is str:
            self.set(key, parse_names(key, text, declared.choices))
        else:
            self.set(key, parse_values(key, text))

    def zip(self, keys: Iterable[str]) -> None:
        self.zips.append([canonical_key(key) for key in keys])

    def _locate(self, value: Any, default: Any) -> Any:
        """A file's absolute path. A bare word that names no file may be a keyword."""
        if not isinstance(value, str | Path) or value == default:
            return value
        path = self.folder / Path(value).expanduser()
        is_keyword = isinstance(value, str) and value.isidentifier() and not path.is_file()
        return value if is_keyword else str(path.resolve())


def command_line_layer(overrides: Sequence[str], values: Mapping[str, Any]) -> Layer:
    """Hydra-style overrides, and the keyword arguments of `sweep.run`."""
    layer = Layer(Path.cwd())
    for override in overrides:
        key, equals, text = override.partition("=")
        if key.startswith("~"):
            layer.removed.add(canonical_key(key[1:]))
        elif equals:
            layer.set_text(canonical_key(key), text)
        else:
            raise InputError(
                f"'{override}' is no override. Write KEY=VALUE with no spaces, as in beta=0.1,0.2"
            )
    for typed, value in values.items():
        key = canonical_key(typed)
        if isinstance(value, str):
            layer.set_text(key, value)
        elif key == "zip":
            layer.zip(value)
        elif isinstance(value, range):
            layer.set(key, value)
        else:
            layer.set(key, list(value) if isinstance(value, Iterable) else [value])
    return layer
