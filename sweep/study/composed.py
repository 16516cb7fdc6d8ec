"""A config as Hydra has composed it, read into layers of checked values."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from omegaconf import MISSING

from sweep.errors import InputError
from sweep.study import catalog
from sweep.study.configs import Choices, Configs
from sweep.study.files import File
from sweep.study.keys import HARMLESS, SWEPT, canonical_key, is_key
from sweep.study.layer import Layer, stacked
from sweep.study.paths import NamedFile
from sweep.study.plugins import named_files
from sweep.study.references import interpolate

TOP_LEVEL = ("grid", "description", "plugins")
_BY_PLACE = re.compile(r"(?<!\\)\$\{grid\.(?:\w+\.)+(\w+)\}")
_REFERRED_TO = re.compile(r"\$\{(?:oc\.\w+:)?\s*\.*(\w+)")


class Entry(NamedTuple):
    """A place in the list under `grid`."""

    number: int
    among: int


class Composed:
    def __init__(self, configs: Configs, chosen: Choices = ()) -> None:
        self.configs, self.chosen = configs, chosen
        self.raw, self._files, self._runtime, self._is_conditional = configs.compose(chosen)
        self.choices = self._runtime["choices"]
        referred_to = set(_REFERRED_TO.findall(repr(self.raw))) - {"oc", "hydra", *TOP_LEVEL}
        self._own_keys = {key for key in referred_to if not is_key(key)}

    def choosing(self, key: str, value: str) -> "Composed":
        is_so = key in catalog.BASE and self.choices.get(key) == value
        return self if is_so else Composed(self.configs, (*self.chosen, (key, value)))

    def is_own_key(self, key: str) -> bool:
        """A lab may add any key that another refers to. Any other would be a typing error."""
        return key.partition(".")[0] in self._own_keys

    @property
    def plugins(self) -> list[NamedFile]:
        given, file = self.raw.get("plugins"), self._files.get("plugins", self.configs.study)
        return named_files(given.split(",") if isinstance(given, str) else given, file.folder)

    @property
    def varies_by_pair(self) -> bool:
        """Whether it says anything of its own about the chosen algorithm or problem."""
        sets = any(key.startswith(("algorithm.", "problem.")) for key in self._files)
        reads = re.search(r"\$\{(algorithm|problem)\.", repr(self.raw))
        is_labs = any(self.choices.get(g) in self.configs.options(g) for g in catalog.KIND)
        return bool(sets or reads or is_labs or self._is_conditional)

    @property
    def copies(self) -> Iterator[tuple[str, str]]:
        """Each key that reads another by its place, as `mu: ${grid.0.beta}` does, with that."""
        for config in (self.raw | {"grid": None}, *_entries(self.raw)):
            for key, value in flatten(config, whole=None):
                for source in _BY_PLACE.findall(str(value)):
                    yield key.rpartition(".")[2], source

    @cached_property
    def resolved(self) -> dict[str, Any]:
        nodes = {g: self.raw[g] | {"description": None} for g in catalog.BASE if g in self.raw}
        texts = {"description": None, "plugins": None}
        return interpolate(self.raw | nodes | texts | {"hydra": {"runtime": self._runtime}})

    @cached_property
    def fixed(self) -> Layer:
        """The defaults list's choices, under the top level, under `hydra.sweeper.params`."""
        for group in (group for group, option in self.choices.items() if option == MISSING):
            options = ", ".join([*self.configs.options(group), *catalog.options(group)])
            raise InputError(f"the defaults list leaves {group} open: give {group}=, of {options}")
        aside = {*TOP_LEVEL, *catalog.BASE, "hydra"}
        flat = dict(flatten({k: v for k, v in self.resolved.items() if k not in aside}))
        swept = {key: flat.pop(key) for key in list(flat) if SWEPT in key}
        chosen: Any = {g: [self.choices[g]] for g in catalog.BASE if self.choices.get(g)}
        layers = Layer(self.configs, values=chosen), self.layer(flat), self.layer(swept)
        zips = [keys for layer in layers for keys in layer.zips]
        return Layer(self.configs, values=stacked(*layers), zips=zips)

    @property
    def entries(self) -> list[Entry]:
        count = len(_entries(self.raw))
        return [Entry(number, count) for number in range(count)]

    def under_grid(self, entry: Entry, resolved: bool = True) -> dict[str, Any]:
        if len(entries := _entries(self.resolved if resolved else self.raw)) != entry.among:
            raise InputError("an option that an entry of grid chooses cannot replace that grid")
        return entries[entry.number]

    def layer(self, config: dict[str, Any], prefix: str = "") -> Layer:
        """What the lab's files gave of a mapping that lies at `prefix`."""
        layer, chosen = Layer(self.configs), dict(self.chosen).keys() - catalog.BASE
        for typed, value in flatten(config):
            key, file = typed.rpartition(SWEPT)[2].lstrip("+"), self._file_of(prefix + typed)
            is_shipped = not file and (prefix + typed).partition(".")[0] in catalog.BASE
            if is_shipped or key in chosen or self.is_own_key(key) or HARMLESS.match(key):
                continue
            file = file or self.configs.study
            layer.folder = file.folder
            try:
                if key.lower() in (*TOP_LEVEL, "grids"):
                    raise InputError(f"'{key}': {', '.join(TOP_LEVEL)} are top-level keys")
                if SWEPT in typed and isinstance(value, str):
                    layer.set_text(canonical_key(key), value)
                else:
                    layer.set_from_file(canonical_key(key), value)
            except InputError as error:
                raise InputError(f"{file.path or 'the config'}: {error}") from None
        return layer

    def _file_of(self, key: str) -> File | None:
        """It may lie within a list or a reference, or hold others, as `zip` does."""
        near = (
            at for at in self._files if f"{key}.".startswith(f"{at}.") or at.startswith(f"{key}.")
        )
        return self._files.get(key) or self._files.get(next(near, ""))


def flatten(
    config: dict[str, Any], prefix: str = "", whole: str | None = "zip"
) -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if isinstance(value, dict) and key != whole:
            yield from flatten(value, f"{prefix}{key}.", whole)
        else:
            yield f"{prefix}{key}", value


def _entries(config: dict[str, Any]) -> list[dict[str, Any]]:
    grid = config.get("grid", {})
    entries = grid if isinstance(grid, list) else [grid]
    if not entries or not all(isinstance(entry, dict) for entry in entries):
        raise InputError("grid must hold lines like 'beta: [0.1, 0.2]', or a list of such sets")
    return entries
