"""A config as Hydra has composed it, read into layers of checked values.

From the weakest to the strongest, a study's values come from the lab's options (`of_option`), the
top level of its files (`fixed`), an entry of its grid (`of_entry`), and the command line.
"""

import re
from collections.abc import Iterator
from functools import cached_property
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
from sweep.study.tables import PER_TABLE

TOP_LEVEL = ("grid", "description", "plugins", PER_TABLE)
_BY_PLACE = re.compile(r"(?<!\\)\$\{grid\.(?:\w+\.)+(\w+)\}")  # as in ${grid.0.beta}
_DESCRIBES_OPTION = re.compile(
    rf"(algorithm|problem|executor)\.({EXTENDS}|description|learner|family|fixed|defaults_for)\b"
)
_REFERRED_TO = re.compile(r"\$\{(?:oc\.\w+:)?\s*\.*(\w+)")
_NOT_GLOBAL = -1  # the place, in the order of merging, of a file that is an option or is shipped


class GridEntry(NamedTuple):
    """A place in the list under `grid`."""

    number: int
    among: int


class Composed:
    """A study's configs under some choices of options."""

    def __init__(self, configs: Configs, chosen: Choices = ()) -> None:
        self.configs, self.chosen = configs, chosen
        self._hydra = configs.compose(chosen)
        self.raw, self._files = self._hydra.config, self._hydra.files
        self.choices = self._hydra.runtime["choices"]  # the option in force for each group

    def choosing(self, key: str, value: str) -> "Composed":
        is_chosen = key in catalog.BASE and self.choices.get(key) == value
        return self if is_chosen else Composed(self.configs, (*self.chosen, (key, value)))

    @cached_property
    def own_keys(self) -> set[str]:
        """What a lab may add: keys that others refer to, and groups that set none of our keys.

        Any other unknown key is a typing error, or its file lacks `# @package _global_`.
        """
        referred_to = set(_REFERRED_TO.findall(repr(self.raw))) - {"oc", *TOP_LEVEL}
        own = {key for key in referred_to if not is_key(key)}
        for group in self.choices.keys() - catalog.BASE:
            node = self.raw.get(group)
            if isinstance(node, dict) and not any(is_like_a_key(key) for key, _ in flatten(node)):
                own.add(group)
        return own - {"hydra"}

    def is_own_key(self, key: str) -> bool:
        return key.partition(".")[0] in self.own_keys

    @property
    def plugins(self) -> list[NamedFile]:
        given, file = self.raw.get("plugins"), self._files.get("plugins", self.configs.study)
        return named_files(given.split(",") if isinstance(given, str) else given, file.folder)

    @property
    def varies_by_pair(self) -> bool:
        """Whether another algorithm or problem could change what the lab's files give."""
        sets = any(key.startswith(("algorithm.", "problem.")) for key in self._files)
        reads = re.search(r"\$\{(algorithm|problem)\.", repr(self.raw))
        is_own = any(self.configs.is_own(g, self.choices.get(g)) for g in catalog.KIND)
        return bool(sets or reads or is_own or self._hydra.is_conditional)

    def references_by_place(self) -> Iterator[tuple[str, str]]:
        """For each line like `mu: ${grid.0.beta}`, the names `mu` and `beta`."""
        for config in (self.raw | {"grid": None}, *_entries(self.raw)):
            for key, value in flatten(config, whole=None):
                for source in _BY_PLACE.findall(str(value)):
                    yield key.rpartition(".")[2], source

    @cached_property
    def resolved(self) -> dict[str, Any]:
        """The config with its `${...}` resolved, except those that name our keys."""
        # Descriptions stay text, and the plugins have been read already.
        nodes = {g: self.raw[g] | {"description": None} for g in catalog.BASE if g in self.raw}
        config = self.raw | nodes | {"description": None, "plugins": None}
        config["hydra"] = {"runtime": self._hydra.runtime}
        return interpolate(config, unless_used={"hydra", *self.own_keys})

    @cached_property
    def fixed(self) -> Layer:
        """The chosen options, then each global file's values, then each one's sweeper params."""
        for group in (group for group, option in self.choices.items() if option == MISSING):
            options = ", ".join([*self.configs.options(group), *catalog.options(group)])
            raise InputError(f"the defaults list leaves {group} open: give {group}=, of {options}")
        by_source: dict[tuple[bool, int], dict[str, Any]] = {}
        for key, value in flatten({k: v for k, v in self.resolved.items() if k not in TOP_LEVEL}):
            if not (_DESCRIBES_OPTION.match(key) or self._is_of_option(key)):
                by_source.setdefault((SWEPT in key, self._place(key)), {})[key] = value
        chosen = Layer(self.configs)
        chosen.values = {g: [self.choices[g]] for g in catalog.BASE if self.choices.get(g)}
        layers = [chosen, *(self.layer(by_source[source]) for source in sorted(by_source))]
        zips = [keys for layer in layers for keys in layer.zips]
        return Layer(self.configs, values=stacked(*layers), zips=zips)

    def of_option(self, group: str) -> Layer:
        """The values that the lab's files in this group give."""
        flat = dict(flatten({group: self.resolved.get(group, {})}))
        own = (key for key in flat if self._is_of_option(key) and not _DESCRIBES_OPTION.match(key))
        return self.layer({key: flat[key] for key in own})

    def of_entry(self, entry: GridEntry) -> Layer:
        """The entry's axes, except those that a later file's `hydra.sweeper.params` replaces."""
        swept = {k.split(SWEPT)[1].lstrip("+"): self._place(k) for k in self._files if SWEPT in k}
        axes = self.under_grid(entry)
        kept = (key for key in axes if swept.get(key, _NOT_GLOBAL) <= self._place(f"grid.{key}"))
        return self.layer({key: axes[key] for key in kept}, "grid.")

    @cached_property
    def per_table(self) -> dict[str, Layer]:
        given = self.resolved.get(PER_TABLE) or {}
        if not isinstance(given, dict) or not all(isinstance(v, dict) for v in given.values()):
            raise InputError(f"{PER_TABLE} must hold lines like 'wine.data: {{header: false}}'")
        layers = {name: self.layer(own, f"{PER_TABLE}.{name}.") for name, own in given.items()}
        settable = {parameter.name for parameter in catalog.declarations()} - {"path"}
        for name, layer in layers.items():
            for key in [*layer.values.keys() - settable, *["zip"] * len(layer.zips)]:
                raise InputError(f"{key} cannot be set for {name} alone: move it to the top")
        return layers

    @property
    def entries(self) -> list[GridEntry]:
        count = len(_entries(self.raw))
        return [GridEntry(number, count) for number in range(count)]

    def under_grid(self, entry: GridEntry, resolved: bool = True) -> dict[str, Any]:
        if len(entries := _entries(self.resolved if resolved else self.raw)) != entry.among:
            raise InputError("an option that an entry of grid chooses cannot replace that grid")
        return entries[entry.number]

    def layer(self, config: dict[str, Any], prefix: str = "") -> Layer:
        """The values that the lab's files gave to the mapping that lies at `prefix`."""
        layer = Layer(self.configs)
        for typed, value in flatten(config):
            key, file = typed.rpartition(SWEPT)[2].lstrip("+"), self._file_of(prefix + typed)
            is_shipped = not file and _in_group(prefix + typed)
            if is_shipped or self._is_for_hydra(key, file) or HARMLESS.match(key):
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

    def _is_for_hydra(self, key: str, file: File | None) -> bool:
        """Whether it is one of the lab's own keys or groups, which served only to compose."""
        if key in catalog.BASE or key not in dict(self.chosen):
            return self.is_own_key(key)
        # A group may have the name of one of our keys, which its options then set.
        return not (is_key(key) and file and file.folder.name == key)

    def _is_of_option(self, key: str) -> bool:
        return _in_group(key) and self._place(key) == _NOT_GLOBAL

    def _place(self, key: str) -> int:
        """Where the file that gave this key comes in the order of merging."""
        file, order = self._file_of(key), self._hydra.order
        return next((place for place, each in enumerate(order) if each is file), _NOT_GLOBAL)

    def _file_of(self, key: str) -> File | None:
        """The lab's file that gave this key, or a list around it, or a key within it."""
        related = (at for at in self._files if key.startswith(f"{at}.") or at.startswith(f"{key}."))
        return self._files.get(key) or self._files.get(next(related, key))


def flatten(
    config: dict[str, Any], prefix: str = "", whole: str | None = "zip"
) -> Iterator[tuple[str, Any]]:
    """Each value under its dotted key. A mapping under the key `whole` stays one value."""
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
