"""What a composed config says: its fixed values, its grid, and the values of a lab's options."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from omegaconf import MISSING

from sweep.errors import InputError
from sweep.study import catalog
from sweep.study.catalog import AS, KIND
from sweep.study.configs import EXTENDS, Choices, Configs
from sweep.study.keys import HARMLESS, canonical_key, is_key, known_keys
from sweep.study.layer import Layer, stacked
from sweep.study.paths import NamedFile
from sweep.study.plugins import named_files
from sweep.study.references import interpolate
from sweep.study.values import Interval, parse_names, parse_values
from sweep.wording import value_text

SWEPT = "hydra.sweeper.params."
TOP_LEVEL = ("grid", "description", "plugins")
OF_OPTIONS = ("description", "learner", "family", "fixed", "defaults_for")
_BY_PLACE = re.compile(r"(?<!\\)\$\{grid\.(?:\w+\.)+(\w+)\}")


class Place(NamedTuple):
    """One entry of a grid's list."""

    index: int = 0  # type: ignore[assignment]
    among: int = 1


class Config:
    """What Hydra composes under some choices."""

    def __init__(self, configs: Configs, chosen: Choices = ()) -> None:
        self.configs, self.chosen = configs, chosen
        self.raw, self._files, self._runtime, self._is_conditional = configs.compose(chosen)
        self.choices = self._runtime["choices"]
        read = set(re.findall(r"\$\{(?:oc\.\w+:)?\s*\.*(\w+)", repr(self.raw)))
        # Keys of the lab's own, which are there for others to refer to.
        self._helpers = {key for key in read - {"oc", "hydra", *TOP_LEVEL} if not is_key(key)}

    def choosing(self, key: str, value: str) -> "Config":
        is_so = self.choices.get(key) == value
        return (
            self
            if is_so and key in catalog.BASE
            else Config(self.configs, (*self.chosen, (key, value)))
        )

    def variants(
        self, typed: Mapping[str, Any], place: Place | None = None
    ) -> Iterator[tuple["Config", Place]]:
        """Each entry of the grid, under each combination of the lab's own groups and keys."""
        if axis := self._own_axis(typed):
            for value in axis[1]:
                yield from self.choosing(axis[0], value).variants(typed, place)
            return
        entries, flat = _entries(self.raw), dict(_flatten(self.raw))
        given = {key: value for key, value in flat.items() if self.configs.options(key)}
        given |= {key.split(SWEPT)[1]: value for key, value in flat.items() if SWEPT in key}
        for each in [place] if place else [Place(i, len(entries)) for i in range(len(entries))]:
            if not (axis := self._own_axis(given | dict(_flatten(_entry(self.raw, each))))):
                yield self, each
            for value in axis[1] if axis else ():
                within = each if each.among > 1 else None
                yield from self.choosing(axis[0], value).variants(typed, within)  # type: ignore[index]

    @property
    def plugins(self) -> list[NamedFile]:
        given, file = self.raw.get("plugins"), self._files.get("plugins", self.configs.study)
        return named_files(given.split(",") if isinstance(given, str) else given, file.folder)

    @property
    def varies_by_pair(self) -> bool:
        """Whether another algorithm or problem could change more than the shipped defaults."""
        sets = any(key.startswith(("algorithm.", "problem.")) for key in self._files)
        reads = re.search(r"\$\{(algorithm|problem)\.", repr(self.raw))
        is_labs = any(self.choices.get(group) in self.configs.options(group) for group in KIND)
        return bool(sets or reads or is_labs or self._is_conditional)

    @property
    def copies(self) -> Iterator[tuple[str, str]]:
        """Each key that reads another by its place, as `mu: ${grid.0.beta}` does, with that."""
        for config in (self.raw | {"grid": None}, *_entries(self.raw)):
            for key, value in _flatten(config, inside_zip=True):
                for source in _BY_PLACE.findall(str(value)):
                    yield key.rpartition(".")[2], source

    def fixed(self) -> Layer:
        for group in (group for group, option in self.choices.items() if option == MISSING):
            options = ", ".join([*self.configs.options(group), *catalog.options(group)])
            raise InputError(f"the defaults list leaves {group} open: give {group}=, of {options}")
        aside = {*TOP_LEVEL, *catalog.BASE, "hydra"}
        flat = dict(_flatten({k: v for k, v in self._resolved.items() if k not in aside}))
        swept = {key: flat.pop(key) for key in list(flat) if SWEPT in key}
        chosen = {group: [self.choices[group]] for group in catalog.BASE if self.choices.get(group)}
        layers = Layer(self.configs, values=dict(chosen)), self._layer(flat), self._layer(swept)
        zips = [keys for layer in layers for keys in layer.zips]
        return Layer(self.configs, values=stacked(*layers), zips=zips)

    def entry(self, place: Place) -> Layer:
        return self._layer(_entry(self._resolved, place), "grid.")

    def option(self, group: str) -> tuple[str, Layer]:
        """The shipped option or the plugin that the chosen one extends, and what the lab adds."""
        node = self._resolved.get(group, {})
        base, kind = node.get(EXTENDS), node.get(KIND.get(group))
        if kind and catalog.options(group).get(base, {}).get(KIND[group]) != kind:
            base = catalog.general_option(group, kind) or kind
        if base is None and group in KIND:
            raise InputError(
                f"{group}/{self.choices[group]} must extend another {group}, as with "
                f"'defaults: [{catalog.BASE[group]}]', or name its {KIND[group]}"
            )
        own = {key: value for key, value in node.items() if key not in OF_OPTIONS}
        return known_name(group, base or catalog.BASE[group]), self._layer(
            {group: own}, only_own=True
        )

    def preset(self, names: Mapping[str, str], given: Mapping[str, Any]) -> dict[str, Any]:
        """The values that the chosen algorithm and problem bring, their names among them."""
        (algorithm, of_algorithm), (problem, of_problem) = map(self.option, KIND)
        pair, node = catalog.pair(algorithm, problem), self._resolved["problem"]
        for group, layer in ("algorithm", of_algorithm), ("problem", of_problem):
            kinds = {c[KIND[group]] for c in catalog.options(group).values()}
            others = {p.name for kind in kinds for p in catalog.parameters_by_kind()[kind]}
            for key in sorted(layer.values.keys() & others - pair.parameters.keys()):
                raise InputError(f"{key} is no parameter of {group}={names[group]}")

        known = {*catalog.options("algorithm"), *self.configs.options("algorithm")}
        for name in sorted(node.get("defaults_for", {}).keys() - known):
            raise InputError(f"problem={names['problem']} has defaults_for {name}, no algorithm")

        def defaults_for(name: str | None) -> Layer:
            values = node.get("defaults_for", {}).get(name, {})
            return self._layer(values, f"problem.defaults_for.{name}.", only_own=True)

        lineage = dict.fromkeys([catalog.stock_algorithm(pair.learner), algorithm])
        own_name = [defaults_for(names["algorithm"])] * (names["algorithm"] not in lineage)
        values = stacked(of_problem, *map(defaults_for, lineage), of_algorithm, *own_name)
        values = {key: value for key, value in values.items() if key in pair.parameters}
        for group, base in ("algorithm", algorithm), ("problem", problem):
            name = names[group]
            is_labs = name in self.configs.options(group)
            values[group] = [name if AS in name else f"{base}{AS}{name}" if is_labs else base]
        for key in (
            node.get("fixed", ()) if names["problem"] in self.configs.options("problem") else ()
        ):
            if key in given:
                raise InputError(f"problem={names['problem']} has {key} among its fixed keys")
        return values

    @cached_property
    def _resolved(self) -> dict[str, Any]:
        config = {key: value for key, value in self.raw.items() if key != "description"}
        config |= {g: config[g] | {"description": None} for g in catalog.BASE if g in config}
        return interpolate(config | {"plugins": None, "hydra": {"runtime": self._runtime}})

    def _own_axis(self, given: Mapping[str, Any]) -> tuple[str, list[str]] | None:
        for typed, value in given.items():
            key, options = (
                typed.lstrip("+"),
                self.configs.options(typed.lstrip("+").partition("@")[0]),
            )
            is_helper = key.partition(".")[0] in self._helpers
            if key in catalog.BASE or key in dict(self.chosen) or not (options or is_helper):
                continue
            if isinstance(value, str) and not value.startswith("["):
                is_span = is_helper and "(" in value
                value = parse_values(key, value) if is_span else parse_names(key, value, options)
            if isinstance(value, Interval) or value == []:
                raise InputError(f"{key} is no parameter, so it takes a list of values")
            values = [
                *map(value_text, value if isinstance(value, list | tuple | range) else [value])
            ]
            if not is_key(key) or set(values) <= set(options):
                return key, values
        return None

    def _layer(self, config: dict[str, Any], prefix: str = "", only_own: bool = False) -> Layer:
        layer = Layer(self.configs)
        for typed, value in _flatten(config):
            place, key = prefix + typed, typed.rpartition(SWEPT)[2].lstrip("+")
            found = (
                f
                for at, f in self._files.items()
                if at in (place, prefix[:-1]) or at.startswith(f"{place}.")
            )
            file = next(found, None)
            is_labs = (
                key in dict(self.chosen).keys() - catalog.BASE
                or key.partition(".")[0] in self._helpers
            )
            if is_labs or HARMLESS.match(key) or (only_own and not file):
                continue
            file = file or self.configs.study
            layer.folder = file.folder
            try:
                if key.lower() in (*TOP_LEVEL, "grids"):
                    raise InputError(
                        f"unknown key '{key}': {', '.join(TOP_LEVEL)} are top-level keys"
                    )
                if SWEPT in typed and isinstance(value, str):
                    layer.set_text(canonical_key(key), value)
                else:
                    layer.set_from_file(canonical_key(key), value)
            except InputError as error:
                raise InputError(f"{file.path or 'the config'}: {error}") from None
        return layer


def known_name(group: str, name: Any) -> str:
    try:
        return str(known_keys()[group].parse(name))
    except InputError as error:
        advice = "For one of your own, add --config-dir DIR or plugins=FILE.py"
        raise InputError(f"{error}. {advice}") from None


def _entries(config: dict[str, Any]) -> list[dict[str, Any]]:
    grid = config.get("grid", {})
    entries = grid if isinstance(grid, list) else [grid]
    if not entries or not all(isinstance(entry, dict) for entry in entries):
        raise InputError("grid must hold lines like 'beta: [0.1, 0.2]', or a list of such sets")
    return entries


def _entry(config: dict[str, Any], place: Place) -> dict[str, Any]:
    if len(entries := _entries(config)) != place.among:
        raise InputError("an option that an entry of grid chooses cannot replace that grid")
    return entries[place.index]


def _flatten(
    config: dict[str, Any], prefix: str = "", inside_zip: bool = False
) -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if isinstance(value, dict) and (inside_zip or key != "zip"):
            yield from _flatten(value, f"{prefix}{key}.", inside_zip)
        else:
            yield f"{prefix}{key}", value
