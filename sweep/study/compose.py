"""Stacks the command line on a study's configs, and checks all that needs no plan."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from lcscore import PluginSource
from sweep.errors import InputError
from sweep.study import catalog
from sweep.study.app import from_app
from sweep.study.configs import Choices, Configs
from sweep.study.files import STUDIES, File, find_study, read_file, search_folder
from sweep.study.keys import EXECUTOR_KEYS, KEEP_TABLE, SEARCH_KEYS, SEEDS, known_keys
from sweep.study.layer import Layer, command_line_layer, copied, stacked
from sweep.study.paths import NamedFile, with_frames_named
from sweep.study.plugins import activate, take_plugins
from sweep.study.presets import Config, Place, known_name
from sweep.study.references import settle, ties_in
from sweep.study.values import Interval, Values, parse_names

UNNAMED = "default"  # the name of a study that has no file


@dataclass(frozen=True)
class Grid:
    """A product of axes. `values` always has an algorithm and a problem."""

    values: dict[str, Values]
    seeds: Sequence[Any]
    zips: list[list[str]]
    samples: int | None
    own_keys: frozenset[str]  # those that it does not share with the study's other grids
    sources: frozenset[str]  # those that other keys refer to
    chosen: Choices = ()  # under which Hydra composed it
    entry: int = 0  # grids share it that come of one entry, split by algorithm and problem


@dataclass(frozen=True)
class ExecutorSettings:
    name: str
    workers: int | None = None
    time_limit: float | None = None
    checkpoint_every: float | None = None
    address: str | None = None


@dataclass(frozen=True)
class Study:
    name: str
    description: str
    grids: list[Grid]  # run as their union
    executor: ExecutorSettings
    plugin_files: tuple[NamedFile, ...] = ()
    plugins: tuple[PluginSource, ...] = ()
    keep_table: bool = False
    # For a search: each of its `SEARCH_KEYS`, and `seeds`, which is None unless it was given.
    search: dict[str, Any] = field(default_factory=dict, kw_only=True)
    configs: Configs = field(compare=False, kw_only=True)


def load_study(
    arguments: Sequence[str | DictConfig],
    values: Mapping[str, Any] | None = None,
    search: str | None = None,
) -> Study:
    """`arguments` are those of `lcs-sweep run`: a study's name or file, then overrides.

    `search` names the command, if the study is for one of those that search its intervals.
    The study's plugins are in use from here on. Callers scope that with `lcscore.using_plugins`.
    """
    values = with_frames_named(values or {})
    configs, words = open_configs(arguments, values.pop("config_dir", None) or [])
    files, words, values = take_plugins(words, values)
    typed: dict[str, Any] = {}
    for word in sorted(words, key=lambda word: not word.startswith("+")):  # it may add a group
        key, _, text = word.partition("=")
        typed[key.removeprefix("~")] = "null" if key.startswith("~") else text
    typed |= values
    first, _ = next(Config(configs).variants(typed))
    plugins = activate(first.plugins if files is None else files)
    variants = list(Config(configs).variants(typed))
    own = {key for config, _ in variants for key, _ in config.chosen}
    words = [word for word in words if word.partition("=")[0].lstrip("+~") not in own]
    values = {key: value for key, value in values.items() if key.lstrip("+") not in own}
    top, grids = command_line_layer(configs, words, values), []
    settings: list[dict[str, Any]] = []  # of the whole study, as each grid has them
    for entry, (variant, place) in enumerate(variants):
        for config, pinned in _pairs(variant, place, top, {}, ("executor", "problem", "algorithm")):
            layers = config.fixed(), config.entry(place), top
            _check_layers(config, *layers, search)
            settings.append(
                {
                    "executor": _executor(config, layers[0], top),
                    "plugin_files": tuple(config.plugins if files is None else files),
                    "keep_table": _take(KEEP_TABLE.name, place, *layers) or False,
                    "search": _take_search_keys(search, place, *layers),
                }
            )
            grids.append(replace(_grid(config, pinned, search, *layers), entry=entry))
    for key in (key for each in settings for key in each if each[key] != settings[0][key]):
        raise InputError(f"{key} holds for the whole study, so no option on an axis can change it")
    for grid in () if search else grids:
        _require_samples(grid)
    if "samples" in stacked(layers[0], top) and not any(grid.samples for grid in grids):
        raise InputError("samples needs a key to sample, as in 'beta=interval(0.05,0.5)'")
    name = configs.study.path.stem if configs.study.path else UNNAMED
    description = str(first.raw.get("description") or "").strip()
    return Study(name, description, grids, plugins=plugins, configs=configs, **settings[0])


def open_configs(
    arguments: Sequence[str | DictConfig], config_dir: Any
) -> tuple[Configs, list[str]]:
    """The study with its search path, and the other arguments."""
    typed = [config_dir] if isinstance(config_dir, str | os.PathLike) else config_dir
    folders = [search_folder(os.fspath(folder)) for folder in typed]
    if arguments and isinstance(arguments[0], DictConfig):
        return from_app(arguments[0], folders), list(map(str, arguments[1:]))
    path, words = find_study(list(map(str, arguments)), folders)
    study = read_file(path, may_be_empty=False) if path else File({}, [], Path.cwd())
    of_hydra = study.content.get("hydra")
    further = of_hydra.pop("searchpath", []) if isinstance(of_hydra, dict) else []
    for word in [word for word in words if word.lstrip("+").startswith("hydra.searchpath=")]:
        words.remove(word)
        further = [name.strip("'\"") for name in parse_names("", word.split("=", 1)[1].strip("[]"))]
    further = [further] if isinstance(further, str) else further or []
    folders += [search_folder(name, study.folder) for name in further]
    own = [study.folder] if path else []
    return Configs(
        study, [f for f in (*own, *folders) if f.resolve() != catalog.CONF] + [STUDIES]
    ), words


def _pairs(
    config: Config, place: Place, top: Layer, pinned: dict[str, Values], groups: Sequence[str]
) -> Iterator[tuple[Config, dict[str, Values]]]:
    """The config under each option of these groups, with the values that choose that option.

    Where only shipped defaults differ, algorithms and problems stay axes of one grid.
    """
    if not groups:
        yield config, pinned
        return
    layers, group = (config.fixed(), config.entry(place), top), groups[0]
    values = stacked(*layers) | pinned
    is_labs = any(set(_names(config, g, values)) - {*catalog.options(g)} for g in catalog.KIND)
    is_labs |= any(
        {*_names(config, g, values)} & {*config.configs.options(g)} for g in catalog.KIND
    )
    if group == "problem" and not (is_labs or config.varies_by_pair):
        yield config, {}
        return
    names = _names(config, group, values)
    mates = next((keys for keys in _zips(*layers) if group in keys and len(names) > 1), [])
    lists = {key: _listed(key, _settled(key, values)) for key in mates if key in values}
    lists = {key: given for key, given in lists.items() if len(given) > 1} | {group: names}
    check_lengths(lists)
    if group == "executor" and len(names) > 1:
        raise InputError(f"executor takes one value, not {len(names)}")
    for row in zip(*lists.values(), strict=True):
        now: dict[str, Values] = {key: [value] for key, value in zip(lists, row, strict=True)}
        option = now[group][0].partition(catalog.AS)[0]  # type: ignore[index]
        yield from _pairs(config.choosing(group, option), place, top, pinned | now, groups[1:])


def _names(config: Config, group: str, values: dict[str, Values]) -> list[str]:
    names = _listed(group, _settled(group, values)) if group in values else [catalog.BASE[group]]
    for name in set(names) - set(config.configs.options(group)):
        known_name(group, name and name.partition(catalog.AS)[0])
    return list(names)


def check_lengths(zipped: Mapping[str, Sequence[Any]]) -> None:
    if len({len(values) for values in zipped.values()}) > 1:
        lengths = ", ".join(f"{key} has {len(values)}" for key, values in zipped.items())
        raise InputError(f"zipped keys need equally many values, but {lengths}")


def _check_layers(
    config: Config, fixed: Layer, entry: Layer, top: Layer, search: str | None
) -> None:
    for key in (key for key in entry.values if key.startswith("executor")):
        raise InputError(f"{key} changes no result, so it cannot be under grid: move it to the top")
    overridden = top.values.keys() | top.removed
    for key, source in config.copies:
        if source in overridden and key not in overridden:
            raise InputError(
                f"{key} reads {source} by its place in the file, and so would not follow the "
                f"override. Give {key} too, or write '{key}: ${{{source}}}'"
            )
    own = {key.name for key in SEARCH_KEYS.get(search or "", ())}
    for key in {*fixed.values, *entry.values, *top.values} - top.removed - own:
        if owners := [c for c, keys in SEARCH_KEYS.items() if key in (k.name for k in keys)]:
            raise InputError(f"{key} is a key of lcs-sweep {' and '.join(owners)} only")
        if search and key in ("seed", "samples"):
            raise InputError(f"{search} chooses its own seeds and points: leave out {key}")


def _take_search_keys(search: str | None, place: Place, *layers: Layer) -> dict[str, Any]:
    defaults = (
        {key.name: key.default for key in SEARCH_KEYS[search]} | {"seeds": None} if search else {}
    )
    given = {key: _take(key, place, *layers) for key in defaults}
    return defaults | {key: value for key, value in given.items() if value is not None}


def _take(key: str, place: Place, fixed: Layer, entry: Layer, top: Layer) -> Any:
    """The value, if it has one, of a key that is no axis."""
    if key in entry.values and place.among > 1:
        raise InputError(f"{key} holds for the whole study: move it from grid to the top")
    if (given := stacked(fixed, entry, top).get(key)) is None:
        return None
    return _single(
        key, [*map(str, _listed(key, given))] if known_keys()[key].type is str else given
    )


def _require_samples(grid: Grid) -> None:
    for key, given in grid.values.items():
        if isinstance(given, Interval) and not grid.samples:
            raise InputError(f"{key} is an interval: say how many points, as in samples=64")


def _grid(config: Config, pinned: dict[str, Values], search: str | None, *layers: Layer) -> Grid:
    _, entry, top = layers
    values = stacked(*layers) | pinned
    aside = {KEEP_TABLE.name, *(key.name for keys in SEARCH_KEYS.values() for key in keys)}
    aside |= {"seeds"} if search else set()
    values = {key: given for key, given in values.items() if key not in aside}
    names = {group: _names(config, group, values) for group in catalog.KIND}
    if pinned:
        preset = config.preset({group: name for group, (name,) in names.items()}, values)
        values, names = preset | values, {group: preset[group] for group in names}
    sources = frozenset(key for given in values.values() for t in ties_in(given) for key in t.keys)
    values = {
        key: _settled(key, values) for key in values if not key.startswith("executor")
    } | names
    count = _single("seeds", values.pop("seeds", [SEEDS.default]))
    seeds = _listed("seed", values.pop("seed", range(count)))
    samples = _single("samples", values.pop("samples")) if "samples" in values else None
    sampled = [key for key, given in values.items() if isinstance(given, Interval)]
    own_keys = frozenset(entry.values.keys() & values.keys() - top.values.keys())
    zips = _zips(*layers)
    return Grid(values, seeds, zips, samples if sampled else None, own_keys, sources, config.chosen)


def _zips(fixed: Layer, entry: Layer, top: Layer) -> list[list[str]]:
    zips = [] if "zip" in top.removed else [*fixed.zips, *entry.zips]
    return [[key for key in keys if key not in top.removed] for keys in [*zips, *top.zips]]


def _settled(key: str, values: dict[str, Values]) -> Values:
    """Only a parameter may still refer to another, or to the pair: the plan resolves those."""
    parameters = {parameter.name for parameter in catalog.declarations()}
    per_cell = parameters | {"algorithm", "problem"}
    base: dict[str, Values] = {name: [value] for name, value in catalog.BASE.items()}
    base["seeds"] = [SEEDS.default]
    if "seed" in values:
        base["seeds"] = [len(_listed("seed", settle("seed", base | values)))]
    settled = settle(key, base | values)
    for tie in ties_in(settled):
        for source in tie.keys:
            if key not in parameters or source not in per_cell:
                raise InputError(f"{key}={tie}: for this, {source} must be given a single value")
    # A plain copy stays one, so that the printed study still follows an override.
    return values[key] if key in parameters and copied(values[key]) in per_cell else settled


def _executor(config: Config, fixed: Layer, top: Layer) -> ExecutorSettings:
    name, preset = config.option("executor")
    given = stacked(preset, fixed, top)
    given = {key: _settled(key, given) for key in given if key.startswith("executor.")}
    defaults, settings = catalog.shipped("executor")[name], {}
    for key in (parameter.name for parameter in EXECUTOR_KEYS):
        short = key.removeprefix("executor.")
        if short in defaults:
            settings[short] = _single(key, given.get(key, [defaults[short]]))
        elif key in (top.values if "executor" in top.values else given) or (
            key in preset.values and config.choices["executor"] != name
        ):
            raise InputError(f"{key} does not apply to executor={name}: add executor=ray")
    return ExecutorSettings(name, **settings)


def _listed(key: str, values: Values) -> Sequence[Any]:
    if isinstance(values, Interval):
        raise InputError(f"{key} cannot be sampled from an interval: list its values")
    return values


def _single(key: str, values: Values) -> Any:
    listed = _listed(key, values)
    if len(listed) != 1:
        hint = ". To name seeds, write seed=7,8 or 'seed=range(30,60)'" if key == "seeds" else ""
        raise InputError(f"{key} takes one value, not {len(listed):,}{hint}")
    return known_keys()[key].parse(listed[0])
