"""Stacks the command line on a study file, and checks all that needs no pair of its own."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lcscore import PluginSource
from sweep.errors import InputError
from sweep.study import catalog
from sweep.study.files import read_plugins, read_study
from sweep.study.keys import EXECUTOR_KEYS, KEEP_TABLE, SEARCH_KEYS, known_keys
from sweep.study.layer import Layer, command_line_layer
from sweep.study.paths import NamedFile
from sweep.study.plugins import activate, take_plugins
from sweep.study.references import settle, ties_in
from sweep.study.values import Interval, Values

SUFFIXES = (".yaml", ".yml")
UNNAMED = "default"  # the name of a study that has no file
SEED_KEYS = {"seed", "seeds"}  # two ways to say one thing


@dataclass(frozen=True)
class Grid:
    """A product of axes. `values` always has an algorithm and a problem."""

    values: dict[str, Values]
    seeds: Sequence[Any]
    zips: list[list[str]]
    samples: int | None
    own_keys: frozenset[str]  # those that it does not share with the study's other grids
    sources: frozenset[str]  # those that other keys refer to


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


def load_study(
    arguments: Sequence[str], values: Mapping[str, Any] | None = None, search: str | None = None
) -> Study:
    """`arguments` are those of `lcs-sweep run`: a study's name or file, then overrides.

    `search` names the command, if the study is for one of those that search its intervals.
    The study's plugins are in use from here on. Callers scope that with `lcscore.using_plugins`.
    """
    path, overrides = _find_file(list(arguments))
    files, overrides, values = take_plugins(overrides, values or {})
    files = read_plugins(path) if path and files is None else files or []
    plugins = activate(files)
    top = command_line_layer(overrides, values)
    empty = Layer(Path.cwd())
    description, fixed, entries = read_study(path) if path else ("", empty, [empty])
    for key in (key for entry in entries for key in entry.values if key.startswith("executor")):
        raise InputError(f"{key} changes no result, so it cannot be under grid: move it to the top")
    _refuse_stale_copies(fixed, top)
    steering = _take_search_keys(search, fixed, entries, top)
    keep_table = _take(KEEP_TABLE.name, fixed, entries, top) or False
    grids = [_grid(fixed, entry, top) for entry in entries]
    for grid in () if search else grids:
        _require_samples(grid)
    if "samples" in fixed.values | top.values and not any(grid.samples for grid in grids):
        raise InputError("samples needs a key to sample, as in 'beta=interval(0.05,0.5)'")
    name = path.stem if path else UNNAMED
    executor = _executor(fixed, top)
    return Study(
        name, description, grids, executor, tuple(files), plugins, keep_table, search=steering
    )


def _refuse_stale_copies(fixed: Layer, top: Layer) -> None:
    overridden = top.values.keys() | top.removed
    for key, source in fixed.copies:
        if source in overridden and key not in overridden:
            raise InputError(
                f"{key} reads {source} by its place in the file, and so would not follow the "
                f"override. Give {key} too, or write '{key}: ${{{source}}}'"
            )


def _take_search_keys(
    search: str | None, fixed: Layer, entries: list[Layer], top: Layer
) -> dict[str, Any]:
    own = {key.name: key.default for key in SEARCH_KEYS[search]} if search else {}
    for layer in (fixed, *entries, top):
        for key in layer.values.keys() - top.removed - own.keys():
            if owners := [c for c, keys in SEARCH_KEYS.items() if key in (k.name for k in keys)]:
                raise InputError(f"{key} is a key of lcs-sweep {' and '.join(owners)} only")
            if search and key in ("seed", "samples"):
                raise InputError(f"{search} chooses its own seeds and points: leave out {key}")
    defaults: dict[str, Any] = own | {"seeds": None} if search else {}
    given = {key: _take(key, fixed, entries, top) for key in defaults}
    return defaults | {key: value for key, value in given.items() if value is not None}


def _take(key: str, fixed: Layer, entries: list[Layer], top: Layer) -> Any:
    """Removes a key that is no axis from the layers. Returns its value, if it has one."""
    if any(key in entry.values for entry in entries[len(entries) == 1 :]):
        raise InputError(f"{key} holds for the whole study: move it from grid to the top")
    found = None
    for layer in (fixed, *entries, top):
        if key in layer.values and (layer is top or key not in top.removed):
            given = _listed(key, layer.values.pop(key))
            found = _single(key, [*map(str, given)] if known_keys()[key].type is str else given)
    return found


def _require_samples(grid: Grid) -> None:
    for key, given in grid.values.items():
        if isinstance(given, Interval) and not grid.samples:
            raise InputError(f"{key} is an interval: say how many points, as in samples=64")


def _find_file(arguments: list[str]) -> tuple[Path | None, list[str]]:
    shipped = {name: catalog.path("study", name) for name in catalog.options("study")}
    for argument in arguments:
        key, equals, name = argument.lstrip("+").partition("=")
        rest = [other for other in arguments if other is not argument]
        if equals and key == "study":
            return _shipped(name, shipped), rest
        is_override = key in known_keys() or key.startswith("~") or (equals and "/" not in key)
        if argument.lower().endswith(SUFFIXES) and (Path(argument).is_file() or not is_override):
            return Path(argument).expanduser(), rest
    if not arguments or "=" in arguments[0] or arguments[0].startswith("~"):
        return None, arguments
    name, *rest = arguments
    beside = next(filter(Path.is_file, (Path(name + suffix) for suffix in SUFFIXES)), None)
    if beside and name in shipped:
        raise InputError(
            f"'{name}' is both a file here and a shipped study. Say {beside} for the file, or "
            f"study={name} for the shipped one"
        )
    return beside or _shipped(name, shipped), rest


def _shipped(name: str, shipped: dict[str, Path]) -> Path:
    if name not in shipped:
        close = difflib.get_close_matches(name, shipped, n=1)
        hint = f"Did you mean {close[0]}?" if close else "`lcs-sweep list` shows them."
        raise InputError(f"'{name}' is no .yaml file and no shipped study. {hint}")
    return shipped[name]


def _grid(fixed: Layer, entry: Layer, top: Layer) -> Grid:
    values: dict[str, Values] = {}
    for layer in (fixed, entry, top):
        replaced = layer.removed | (SEED_KEYS if SEED_KEYS & layer.values.keys() else set())
        # An entry's `beta: ${beta}` means the study's.
        new = {k: v for k, v in layer.values.items() if not (k in values and _copies(v) == k)}
        values = {key: given for key, given in values.items() if key not in replaced} | new
    sources = frozenset(key for given in values.values() for t in ties_in(given) for key in t.keys)
    values = {key: _settled(key, values) for key in values if not key.startswith("executor")}
    for group in ("algorithm", "problem"):
        names = _listed(group, values.get(group, [catalog.base()[group]]))
        values[group] = [_chosen(group, name) for name in names]
    count = _single("seeds", values.pop("seeds", [catalog.base()["seeds"]]))
    seeds = _listed("seed", values.pop("seed", range(count)))
    samples = _single("samples", values.pop("samples")) if "samples" in values else None
    sampled = [key for key, given in values.items() if isinstance(given, Interval)]
    zips = [] if "zip" in top.removed else [*fixed.zips, *entry.zips]
    zips = [[key for key in keys if key not in top.removed] for keys in [*zips, *top.zips]]
    own_keys = frozenset(entry.values.keys() & values.keys() - top.values.keys())
    return Grid(values, seeds, zips, samples if sampled else None, own_keys, sources)


def _chosen(group: str, name: Any) -> str:
    try:
        return str(known_keys()[group].parse(name))
    except InputError as error:
        raise InputError(f"{error}. For one of your own, add plugins=FILE.py") from None


def _settled(key: str, values: dict[str, Values]) -> Values:
    """Only a parameter may still refer to another, or to the pair: the plan resolves those."""
    parameters = {parameter.name for parameter in catalog.declarations()}
    per_cell = parameters | {"algorithm", "problem"}
    base: dict[str, Values] = {name: [value] for name, value in catalog.base().items()}
    if "seed" in values:
        base["seeds"] = [len(_listed("seed", settle("seed", base | values)))]
    settled = settle(key, base | values)
    for tie in ties_in(settled):
        for source in tie.keys:
            if key not in parameters or source not in per_cell:
                raise InputError(f"{key}={tie}: for this, {source} must be given a single value")
    # A plain copy stays one, so that the printed study still follows an override.
    return values[key] if key in parameters and _copies(values[key]) in per_cell else settled


def _copies(values: Values) -> str | None:
    ties = ties_in(values)
    return ties[0].copies if ties and values == ties[:1] else None


def _executor(fixed: Layer, top: Layer) -> ExecutorSettings:
    given = {key: value for key, value in fixed.values.items() if key not in top.removed}
    given |= top.values
    given = {key: _settled(key, given) for key in given if key.startswith("executor")}
    name = _single("executor", given.get("executor", [catalog.base()["executor"]]))
    defaults = catalog.option("executor", name)
    settings = {}
    for key in (parameter.name for parameter in EXECUTOR_KEYS):
        short = key.removeprefix("executor.")
        if short in defaults:
            settings[short] = _single(key, given.get(key, [defaults[short]]))
        elif key in (top.values if "executor" in top.values else given):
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
