"""Hydra composes one config at a time, so an axis over a lab's options makes a grid for each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from sweep.errors import InputError
from sweep.study import catalog
from sweep.study.composed import Composed, GridEntry, flatten
from sweep.study.keys import SWEPT, is_key
from sweep.study.layer import Layer, stacked
from sweep.study.presets import known_option
from sweep.study.references import substituted
from sweep.study.values import Interval, Values, check_lengths, listed, parse_names, parse_values
from sweep.wording import value_text

MAX_VARIANTS = 1000  # Hydra takes some hundredths of a second for each


def own_variants(
    config: Composed, typed: Mapping[str, Any], only: GridEntry | None = None, count: int = 1
) -> Iterator[tuple[Composed, GridEntry]]:
    """Each entry of the grid, under each combination of the lab's own groups and keys.

    An option may bring further axes, so they are taken one at a time, the command line's first.
    """
    flat = dict(flatten(config.raw))
    in_files = {key: value for key, value in flat.items() if config.configs.options(key)}
    in_files |= {key.split(SWEPT)[1]: value for key, value in flat.items() if SWEPT in key}
    axes = [(only, axis)] if (axis := _own_axis(config, typed)) else []
    for entry in () if axes else [only] if only else config.entries:
        in_entry = dict(flatten(config.under_grid(entry, resolved=False)))
        if axis := _own_axis(config, in_files | in_entry):
            axes.append((entry if entry.among > 1 else None, axis))  # an option may bring a list
        else:
            yield config, entry
    for within, (key, values) in axes:
        if count * len(values) > MAX_VARIANTS:
            raise InputError(f"your own groups and keys make over {MAX_VARIANTS:,} combinations")
        for value in values:
            yield from own_variants(config.choosing(key, value), typed, within, count * len(values))


def _own_axis(config: Composed, given: Mapping[str, Any]) -> tuple[str, list[str]] | None:
    """The first of the lab's groups and keys here that has no value yet, with its values."""
    for typed, value in given.items():
        key = typed.lstrip("+")
        options = config.configs.options(key.partition("@")[0])
        if key in (*catalog.BASE, *dict(config.chosen)) or not (options or config.is_own_key(key)):
            continue
        if isinstance(value, str) and not value.startswith("["):  # to Hydra, that is one choice
            is_span = "(" in value and not options
            value = parse_values(key, value) if is_span else parse_names(key, value, options)
        if isinstance(value, str) or not isinstance(value, Sequence | Interval):
            value = [value]
        if isinstance(value, Interval) or not 0 < len(value) <= MAX_VARIANTS:
            raise InputError(f"{key} is no parameter: it takes 1 to {MAX_VARIANTS:,} values")
        if not is_key(key) or {*map(value_text, value)} <= {*options}:  # a folder may be `budget/`
            return key, [*map(value_text, value)]
    return None


@dataclass(frozen=True)
class Variant:
    """One entry of a composed config, under the command line."""

    config: Composed
    entry: GridEntry
    top: Layer
    pinned: dict[str, Values] = field(default_factory=dict)  # one row of an axis over options

    @cached_property
    def of_entry(self) -> Layer:
        return self.config.of_entry(self.entry)

    @cached_property
    def values(self) -> dict[str, Values]:
        return stacked(self.config.fixed, self.of_entry, self.top) | self.pinned

    @property
    def zips(self) -> list[list[str]]:
        fixed, entry, top = self.config.fixed, self.of_entry, self.top
        zips = [] if "zip" in top.removed else [*fixed.zips, *entry.zips]
        return [[key for key in keys if key not in top.removed] for keys in [*zips, *top.zips]]

    def names(self, group: str) -> list[str]:
        names = listed(group, substituted(group, {group: [catalog.BASE[group]]} | self.values))
        for name in (name for name in names if not self.config.configs.is_own(group, name)):
            known_option(group, name and name.partition(catalog.AS)[0])
        return list(names)

    def split(self) -> Iterator["Variant"]:
        """Where only shipped defaults differ, algorithms and problems stay axes of one grid."""
        if len(executors := self.names("executor")) > 1:
            raise InputError(f"executor takes one value, not {len(executors)}")
        whole = replace(self, config=self.config.choosing("executor", executors[0]))
        names = [(group, name) for group in catalog.KIND for name in whole.names(group)]
        is_own = self.config.configs.is_own
        if whole.config.varies_by_pair or any(catalog.AS in n or is_own(g, n) for g, n in names):
            # The problem comes first, as it may choose the algorithm.
            for on_problem in whole._each("problem"):
                yield from on_problem._each("algorithm")
        else:
            yield whole

    def _each(self, group: str) -> Iterator["Variant"]:
        names = self.names(group)
        mates = next((keys for keys in self.zips if group in keys and len(names) > 1), [])
        axis = {
            key: listed(key, substituted(key, self.values)) for key in mates if key in self.values
        }
        axis = {key: values for key, values in axis.items() if len(values) > 1} | {group: names}
        check_lengths(axis)
        for place, name in enumerate(names):
            row: dict[str, Values] = {key: [values[place]] for key, values in axis.items()}
            config = self.config.choosing(group, name.partition(catalog.AS)[0])
            yield replace(self, config=config, pinned=self.pinned | row)
