"""A composed study as plain data, which is itself a valid study file."""

from collections import Counter
from dataclasses import asdict, replace
from itertools import product, starmap
from typing import Any

import yaml

from sweep.study import catalog
from sweep.study.compose import Grid, Study
from sweep.study.keys import known_keys
from sweep.study.paths import NamedFile, without_home
from sweep.study.references import Reference, escape
from sweep.study.values import DecimalRange, Interval, Spaced, Values


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        """Double quotes alone keep every character, as an escape."""
        style = None if data.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(study: Study) -> str:
    """A file of the same runs, wherever on this machine it is saved."""
    config = as_config(study, locations=True)
    text = yaml.dump(config, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
    return text.replace("\N{NO-BREAK SPACE}", r"\_")  # a bare one is read as a space


def as_config(study: Study, locations: bool = False) -> dict[str, Any]:
    """Files go by their names as typed, or else by their `locations`."""
    executor = asdict(study.executor)
    entries = Counter(grid.entry for grid in study.grids)
    parts = [_applicable(grid) if entries[grid.entry] > 1 else grid for grid in study.grids]
    grids = [_grid(grid, locations) for grid in parts]
    # An entry's own keys must apply to it. Those that entries share need only apply to one.
    shared: dict[str, Any] = {}
    for grid, config in zip(parts, grids, strict=True):
        for key in (k for k in grid.values if parts[1:] and all(k in g.values for g in parts)):
            if key not in grid.own_keys and shared.setdefault(key, config[key]) == config[key]:
                del config[key]
    plugins = [_plain("plugins", file, locations) for file in study.plugin_files]
    return {
        **({"description": study.description} if study.description else {}),
        **({"plugins": plugins} if plugins else {}),
        **({"keep_table": True} if study.keep_table else {}),
        "executor": executor.pop("name"),
        **{
            f"executor.{key}": _values(f"executor.{key}", [value], locations)
            for key, value in executor.items()
            if value is not None
        },
        **shared,
        "grid": grids if len(grids) > 1 else grids[0],
    }


def _applicable(grid: Grid) -> Grid:
    """A part of an entry becomes an entry itself, so it drops the keys of the other parts."""
    pairs = starmap(catalog.pair, product(*map(grid.names, catalog.KIND)))
    keys = {*catalog.KIND, *(key for pair in pairs for key in pair.parameters)}
    values = {key: given for key, given in grid.values.items() if key in keys}
    return replace(grid, values=values, zips=[[k for k in z if k in keys] for z in grid.zips])


def _grid(grid: Grid, locations: bool) -> dict[str, Any]:
    config = {key: _values(key, values, locations) for key, values in grid.values.items()}
    if grid.zips:
        config["zip"] = grid.zips
    if grid.samples:
        config["samples"] = grid.samples
    return config | {"seed": _values("seed", grid.seeds, locations)}


def _values(key: str, values: Values, locations: bool) -> Any:
    if isinstance(values, Interval):
        interval = f"interval({values.low}, {values.high})"
        return f"tag(log, {interval})" if values.log else interval
    if isinstance(values, range | DecimalRange):
        return f"range({values.start}, {values.stop}, {values.step})"
    plain = [_plain(key, value, locations) for value in values]
    return plain if len(plain) > 1 or plain == [""] else plain[0]


def _plain(key: str, value: Any, locations: bool) -> Any:
    if isinstance(value, Spaced):
        return round(value) if known_keys()[key].type is int else float(value)
    if isinstance(value, NamedFile):
        return escape(value.location) if locations else value.name
    if isinstance(value, Reference):
        is_file = known_keys()[key].file and not value.copies
        return str(_anchored(value)) if is_file and locations else without_home(str(value))
    if isinstance(value, str):
        return escape(str(value))
    return value.item() if hasattr(value, "item") else value  # numpy's scalars


def _anchored(reference: Reference) -> Reference:
    start, *rest = reference.with_environment().parts
    start = start if start.startswith(("/", "~")) else f"{reference.folder}/{start}"
    return replace(reference, parts=(start, *rest))
