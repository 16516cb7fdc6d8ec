"""A config as Hydra has composed it, read into layers of checked values."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from omegaconf import MISSING

from sweep.errors import InputError
from sweep.study import catalog
from sweep.study.configs import EXTENDS, Choices, Configs
from sweep.study.files import File
from sweep.study.keys import HARMLESS, SWEPT, canonical_key, is_key, is_like_a_key
from sweep.study.layer import Layer, stacked
from sweep.study.paths import NamedFile
from sweep.study.plugins import named_files
from sweep.study.references import interpolate

TOP_LEVEL = ("grid", "description", "plugins")
_BY_PLACE = re.compile(r"(?<!\\)\$\{grid\.(?:\w+\.)+(\w+)\}")
_OF_AN_OPTION = re.compile(
    rf"(algorithm|problem|executor)\.({EXTENDS}|description|learner|family|fixed|defaults_for)\b"
)
_REFERRED_TO = re.compile(r"\$\{(?:oc\.\w+:)?\s*\.*(\w+)")


class Entry(NamedTuple):
    """A place in the list under `grid`."""

    number: int
    among: int


class Composed:
    def __init__(self, configs: Configs, chosen: Choices = ()) -> None:
        self.configs, self.chosen, self._tree = configs, chosen, configs.compose(chosen)
        self.raw, self._files = self._tree.config, self._tree.files
        self.choices = self._tree.runtime["choices"]
        # A lab may add keys that others refer to, and groups that hold none of our keys. Anything
        # else would be a typing error, or lack its `# @package _global_`.
        referred_to = set(_REFERRED_TO.findall(repr(self.raw))) - {"oc", "hydra", *TOP_LEVEL}
        groups = (
            g for g in self.choices.keys() - catalog.BASE if isinstance(self.raw.get(g), dict)
        )
        apart = {g for g in groups if not any(is_like_a_key(k) for k, _ in flatten(self.raw[g]))}
        self._own_keys = {key for key in referred_to if not is_key(key)} | apart - {"hydra"}

    def choosing(self, key: str, value: str) -> "Composed":
        is_so = key in catalog.BASE and self.choices.get(key) == value
        return self if is_so else Composed(self.configs, (*self.chosen, (key, value)))

    def is_own_key(self, key: str) -> bool:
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
        is_labs = any(self.configs.is_labs(g, self.choices.get(g)) for g in catalog.KIND)
        return bool(sets or reads or is_labs or self._tree.is_conditional)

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
        config = self.raw | nodes | texts | {"hydra": {"runtime": self._tree.runtime}}
        return interpolate(config, unless_used={"hydra", *self._own_keys})

    @cached_property
    def fixed(self) -> Layer:
        """The defaults list's choices, then each global file's values, then its sweeper's."""
        for group in (group for group, option in self.choices.items() if option == MISSING):
            options = ", ".join([*self.configs.options(group), *catalog.options(group)])
            raise InputError(f"the defaults list leaves {group} open: give {group}=, of {options}")
        flat = dict(flatten({k: v for k, v in self.resolved.items() if k not in TOP_LEVEL}))
        flat = {key: value for key, value in flat.items() if not _OF_AN_OPTION.match(key)}
        layers = [
            Layer(self.configs, values={g: [o] for g in catalog.BASE if (o := self.choices.get(g))})
        ]
        for is_swept, turn in product((False, True), range(-1, len(self._tree.order))):
            own = (k for k in flat if (SWEPT in k) == is_swept and self._turn(k) == turn)
            # An option's values are weaker than the study's: see `presets`.
            layers.append(self.layer({k: flat[k] for k in own if turn >= 0 or not _in_group(k)}))
        zips = [keys for layer in layers for keys in layer.zips]
        return Layer(self.configs, values=stacked(*layers), zips=zips)

    def of_option(self, group: str) -> Layer:
        """The values that the lab's files in this group give."""
        flat = dict(flatten({group: self.resolved.get(group, {})}))
        own = (key for key in flat if self._turn(key) < 0 and not _OF_AN_OPTION.match(key))
        return self.layer({key: flat[key] for key in own})

    def of_entry(self, entry: Entry) -> Layer:
        """Without the axes that a later file's `hydra.sweeper.params` replaces."""
        swept = {
            key.split(SWEPT)[1].lstrip("+"): self._turn(key) for key in self._files if SWEPT in key
        }
        given = self.under_grid(entry).items()
        return self.layer(
            {k: v for k, v in given if swept.get(k, -1) <= self._turn(f"grid.{k}")}, "grid."
        )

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
        layer = Layer(self.configs)
        for typed, value in flatten(config):
            key, file = typed.rpartition(SWEPT)[2].lstrip("+"), self._file_of(prefix + typed)
            is_shipped = not file and _in_group(prefix + typed)
            if is_shipped or self._is_taken(key, file) or HARMLESS.match(key):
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

    def _is_taken(self, key: str, file: File | None) -> bool:
        """By Hydra. A group may have the name of a key, which its options then set."""
        option = dict(self.chosen).get(key)
        if option is None or key in catalog.BASE:
            return self.is_own_key(key)
        return not (is_key(key) and file and file.folder.name == key)

    def _turn(self, key: str) -> int:
        """The place of its file among the global ones, or else -1."""
        file = self._file_of(key)
        return next((turn for turn, each in enumerate(self._tree.order) if each is file), -1)

    def _file_of(self, key: str) -> File | None:
        """It may lie within a list or a reference, or hold others, as `zip` does."""
        if key in self._files:
            return self._files[key]
        for at, file in self._files.items():
            if key.startswith(f"{at}.") or at.startswith(f"{key}."):
                return file
        return None


def flatten(
    config: dict[str, Any], prefix: str = "", whole: str | None = "zip"
) -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if isinstance(value, dict) and key != whole:
            yield from flatten(value, f"{prefix}{key}.", whole)
        else:
            yield f"{prefix}{key}", value


def _in_group(key: str) -> bool:
    return "." in key and key.partition(".")[0] in catalog.BASE


def _entries(config: dict[str, Any]) -> list[dict[str, Any]]:
    grid = config.get("grid", {})
    entries = grid if isinstance(grid, list) else [grid]
    if not entries or not all(isinstance(entry, dict) for entry in entries):
        raise InputError("grid must hold lines like 'beta: [0.1, 0.2]', or a list of such sets")
    return entries
