"""Stacks the command line on a study's configs, and checks all that needs no plan."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from omegaconf import DictConfig

from lcscore import PluginSource
from sweep.errors import InputError
from sweep.study import catalog
from sweep.study.app import from_app
from sweep.study.composed import Composed
from sweep.study.configs import Choices, Configs
from sweep.study.files import open_study, search_folder
from sweep.study.keys import EXECUTOR_KEYS, KEEP_TABLE, SEARCH_KEYS, SEARCH_NAMES, SEEDS, known_keys
from sweep.study.layer import OF_PRESETS, command_line_layer, stacked
from sweep.study.paths import NamedFile, with_frames_named
from sweep.study.plugins import activate, take_plugins
from sweep.study.presets import preset_of, values_of_pair
from sweep.study.references import references_in, substituted
from sweep.study.tables import PER_TABLE, by_table, is_on_tables, refuse_unused
from sweep.study.values import Interval, Values, listed
from sweep.study.variants import Variant, own_variants

UNNAMED = "default"  # the name of a study that has no file
PathName = str | os.PathLike[str]


@dataclass(frozen=True)
class Grid:
    """A product of axes. `values` always has an algorithm and a problem."""

    values: dict[str, Values]
    seeds: Sequence[Any]
    zips: list[list[str]]
    samples: int | None
    own_keys: frozenset[str]  # those that it does not share with the study's other grids
    sources: frozenset[str]  # those that other keys refer to
    chosen: Choices  # under which Hydra composed it
    entry: int  # grids share it if one entry of the study was split by options or tables

    @property
    def intervals(self) -> dict[str, Interval]:
        return {key: span for key, span in self.values.items() if isinstance(span, Interval)}

    def names(self, group: str) -> list[str]:
        """Its algorithms, or its problems."""
        return list(listed(group, self.values[group]))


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
    plugin_files: tuple[NamedFile, ...]
    plugins: tuple[PluginSource, ...]
    keep_table: bool
    # For a search: each of its `SEARCH_KEYS`, and `seeds`, which is None unless it was given.
    search: dict[str, Any]
    configs: Configs = field(compare=False)


def load_study(
    arguments: Sequence[str | DictConfig],
    values: Mapping[str, Any] | None = None,
    search: str | None = None,
) -> Study:
    """`arguments` are those of `lcs-sweep run`: a study's name or file, then overrides.

    `search` names the command, if the study is for one of those that search its intervals.
    The study's plugins are in use from here on. Callers scope that with `lcscore.using_plugins`.
    """
    values = dict(values or {})
    configs, words = open_configs(arguments, values.pop("config_dir", None) or [])
    files, words, values = take_plugins(words, values)
    values = with_frames_named(values)
    typed = _by_key(words) | values
    root = Composed(configs)
    for group in ("problem", "algorithm"):  # either may bring a group that the command chooses from
        if isinstance(name := typed.get(group), str) and configs.is_own(group, name):
            root = root.choosing(group, name)
    # Plugins come first, as they add to the keys that the configs may use.
    first, _ = next(own_variants(root, typed))
    plugins = activate(first.plugins if files is None else files)
    composed = list(own_variants(Composed(configs, root.chosen), typed))
    taken = {key for config, _ in composed for key, _ in config.chosen} - catalog.BASE.keys()
    top = command_line_layer(configs, words, values, taken)
    variants = [(n, v) for n, each in enumerate(composed) for v in Variant(*each, top).split()]
    settings, *others = [_of_whole_study(variant, search, files) for _, variant in variants]
    for key in (key for other in others for key in other if other[key] != settings[key]):
        raise InputError(f"{key} holds for the whole study, so no option on an axis can change it")
    grids = [grid for entry, variant in variants for grid in _grids(variant, entry, search)]
    if "path" not in top.values:  # a command may pick out some of the study's tables
        paths = [path for grid in grids for path in listed("path", grid.values.get("path", ()))]
        refuse_unused(first.per_table, paths)
    if "samples" in stacked(first.fixed, top) and not any(grid.samples for grid in grids):
        raise InputError("samples needs a key to sample, as in 'beta=interval(0.05,0.5)'")
    name = configs.study.path.stem if configs.study.path else UNNAMED
    description = str(first.raw.get("description") or "").strip()
    return Study(name, description, grids, plugins=plugins, configs=configs, **settings)


def open_configs(
    arguments: Sequence[str | DictConfig], config_dir: PathName | Sequence[PathName]
) -> tuple[Configs, list[str]]:
    """The study with its search path, and the other arguments."""
    typed = [config_dir] if isinstance(config_dir, str | os.PathLike) else config_dir
    folders = [search_folder(os.fspath(folder)) for folder in typed]
    if arguments and isinstance(arguments[0], DictConfig):
        return from_app(arguments[0], folders), list(map(str, arguments[1:]))
    study, folders, words = open_study(list(map(str, arguments)), folders)
    return Configs(study, folders), words


def _by_key(words: Sequence[str]) -> dict[str, Any]:
    """Those with a plus come first, as they may add the group that a later one chooses from."""
    ordered = (word.partition("=") for word in sorted(words, key=lambda word: word[:1] != "+"))
    return {key.lstrip("~"): "null" if key[:1] == "~" else text for key, _, text in ordered}


def _of_whole_study(
    variant: Variant, search: str | None, plugins: list[NamedFile] | None
) -> dict[str, Any]:
    """The fields of `Study` that are no axes."""
    steering = {key.name: key.default for key in SEARCH_KEYS.get(search or "", ())}
    for key in sorted(variant.values.keys() - steering.keys()):
        if owners := [c for c, keys in SEARCH_KEYS.items() if key in (k.name for k in keys)]:
            raise InputError(f"{key} is a key of lcs-sweep {' and '.join(owners)} only")
        if search and key in ("seed", "samples"):
            raise InputError(f"{search} chooses its own seeds and points: leave out {key}")
    steering |= {"seeds": None} if search else {}
    return {
        "executor": _executor(variant),
        "plugin_files": tuple(variant.config.plugins if plugins is None else plugins),
        "keep_table": _take(variant, KEEP_TABLE.name, False),
        "search": {key: _take(variant, key, default) for key, default in steering.items()},
    }


def _take(variant: Variant, key: str, default: Any) -> Any:
    if key in variant.of_entry.values and variant.entry.among > 1:
        raise InputError(f"{key} holds for the whole study: move it from grid to the top")
    if key not in variant.values:
        return default
    given = listed(key, variant.values[key])
    return _single(key, [*map(str, given)] if known_keys()[key].type is str else given)


def _executor(variant: Variant) -> ExecutorSettings:
    name, preset = preset_of(variant.config, "executor")
    for key in (key for key in variant.of_entry.values if key.startswith("executor")):
        raise InputError(f"{key} changes no result, so it cannot be under grid: move it to the top")
    given = stacked(preset, variant.config.fixed, variant.top)
    defaults, settings = catalog.shipped("executor")[name], {}
    # `executor=local` may set aside the address of a study that is written for a cluster.
    is_replaced = "executor" in variant.top.values and variant.config.choices["executor"] == name
    for key in (parameter.name for parameter in EXECUTOR_KEYS):
        short = key.removeprefix("executor.")
        if short in defaults:
            settings[short] = _single(key, substituted(key, {key: [defaults[short]]} | given))
        elif key in (variant.top.values if is_replaced else given):
            raise InputError(f"{key} does not apply to executor={name}: add executor=ray")
    return ExecutorSettings(name, **settings)


def _grids(variant: Variant, entry: int, search: str | None) -> Iterator[Grid]:
    """One, unless some tables have settings of their own."""
    _refuse_stale_references(variant)
    aside = {KEEP_TABLE.name, *SEARCH_NAMES}
    aside |= {"seeds"} if search else set()
    values = {key: given for key, given in variant.values.items() if key not in aside}
    names: dict[str, Any] = {group: variant.names(group) for group in catalog.KIND}
    if variant.pinned:
        preset = values_of_pair(variant.config, {g: name for g, (name,) in names.items()}, values)
        dropped = variant.top.removed
        preset = {key: given for key, given in preset.items() if OF_PRESETS + key not in dropped}
        values, names = preset | values, {group: preset[group] for group in names}
    if "path" not in values or not is_on_tables(names["problem"]):
        yield _grid(variant, entry, search, values, names)
        return
    tables = list(by_table(substituted("path", values), variant.config.per_table))
    if len(tables) > 1 and any("path" in keys for keys in variant.zips):
        raise InputError(f"zip and {PER_TABLE} both give tables their own settings: use one")
    typed = {*variant.top.values, *variant.top.removed} - {"path"}
    for own in tables:
        own = {key: given for key, given in own.items() if key not in typed}
        yield _grid(variant, entry, search, values | own, names)


def _grid(
    variant: Variant,
    entry: int,
    search: str | None,
    values: dict[str, Values],
    names: dict[str, Any],
) -> Grid:
    sources = frozenset(
        key for given in values.values() for t in references_in(given) for key in t.keys
    )
    values = {key: substituted(key, values) for key in values if not key.startswith("executor")}
    count = _single("seeds", values.pop("seeds", [SEEDS.default]))
    seeds = listed("seed", values.pop("seed", range(count)))
    samples = _single("samples", values.pop("samples")) if "samples" in values else None
    sampled = [key for key, given in values.items() if isinstance(given, Interval)]
    if sampled and not (samples or search):
        raise InputError(f"{sampled[0]} is an interval: say how many points, as in samples=64")
    own = frozenset(variant.of_entry.values.keys() & values.keys() - variant.top.values.keys())
    samples, chosen = samples if sampled else None, variant.config.chosen
    return Grid(values | names, seeds, variant.zips, samples, own, sources, chosen, entry)


def _refuse_stale_references(variant: Variant) -> None:
    overridden = variant.top.values.keys() | variant.top.removed
    for key, source in variant.config.references_by_place():
        if source in overridden and key not in overridden:
            raise InputError(
                f"{key} reads {source} by its place in the file, and so would not follow the "
                f"override. Give {key} too, or write '{key}: ${{{source}}}'"
            )


def _single(key: str, values: Values) -> Any:
    if len(given := listed(key, values)) != 1:
        hint = ". To name seeds, write seed=7,8 or 'seed=range(30,60)'" if key == "seeds" else ""
        raise InputError(f"{key} takes one value, not {len(given):,}{hint}")
    return known_keys()[key].parse(given[0])
