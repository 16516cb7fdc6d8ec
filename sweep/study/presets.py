"""A lab's own algorithm, problem or executor is a shipped one or a plugin, with some values."""

from collections.abc import Collection, Mapping
from typing import Any

from sweep.errors import InputError
from sweep.study import catalog
from sweep.study.catalog import AS, KIND
from sweep.study.composed import Composed
from sweep.study.configs import EXTENDS
from sweep.study.keys import known_keys
from sweep.study.layer import Layer, stacked
from sweep.study.values import Values


def preset_of(config: Composed, group: str) -> tuple[str, Layer]:
    """The option that the chosen one extends, and the values that the lab adds."""
    node = config.resolved.get(group, {})
    base, kind = node.get(EXTENDS), node.get(KIND.get(group))
    if kind and catalog.options(group).get(base, {}).get(KIND[group]) != kind:
        base = catalog.general_option(group, kind) or kind
    if base is None and group in KIND:
        raise InputError(
            f"{group}/{config.choices[group]} must extend another {group}, as with "
            f"'defaults: [{catalog.BASE[group]}]', or name its {KIND[group]}"
        )
    return known_option(group, base or catalog.BASE[group]), config.of_option(group)


def values_of_pair(
    config: Composed, names: Mapping[str, str], given: Collection[str]
) -> dict[str, Values]:
    """What the chosen algorithm and problem bring, and their names as `catalog.pair` takes them.

    A problem's values are defaults for any algorithm, so an algorithm's own beat them.
    """
    bases, layers, spelt = {}, {}, dict[str, Values]()
    for group, name in names.items():
        if config.choices.get(group) != name.partition(AS)[0]:
            raise InputError(f"algorithm={names['algorithm']} cannot override the {group}")
        bases[group], layers[group] = preset_of(config, group)
        is_own = config.configs.is_own(group, name)
        spelt[group] = [
            f"{bases[group]}{AS}{name}" if is_own else name if AS in name else bases[group]
        ]
    pair, problem = catalog.pair(bases["algorithm"], bases["problem"]), config.resolved["problem"]
    for group, layer in layers.items():
        for key in sorted(layer.values.keys() & _parameters(group) - pair.parameters.keys()):
            raise InputError(f"{key} is no parameter of {group}={names[group]}")
    if config.configs.is_own("problem", names["problem"]):
        for key in (key for key in problem.get("fixed") or () if key in given):
            raise InputError(f"problem={names['problem']} has {key} among its fixed keys")
    by_algorithm = _defaults_for(config, problem.get("defaults_for") or {})
    inherited = [catalog.stock_algorithm(pair.learner), pair.algorithm]
    own = [] if names["algorithm"] in inherited else [names["algorithm"]]
    below = [by_algorithm[name] for name in inherited if name in by_algorithm]
    above = [by_algorithm[name] for name in own if name in by_algorithm]
    values = stacked(layers["problem"], *below, layers["algorithm"], *above)
    return {key: value for key, value in values.items() if key in pair.parameters} | spelt


def known_option(group: str, name: str | None) -> str:
    try:
        return str(known_keys()[group].parse(name))
    except InputError as error:
        advice = "For one of your own, add --config-dir DIR or plugins=FILE.py"
        raise InputError(f"{error}. {advice}") from None


def _parameters(group: str) -> set[str]:
    kinds = {option[KIND[group]] for option in catalog.options(group).values()}
    return {parameter.name for kind in kinds for parameter in catalog.parameters_by_kind()[kind]}


def _defaults_for(config: Composed, given: Mapping[str, Any]) -> dict[str | None, Layer]:
    known = {*catalog.options("algorithm"), *config.configs.options("algorithm")}
    for name in given:
        if name not in known or not isinstance(given[name], dict):
            problem = config.choices["problem"]
            raise InputError(
                f"problem/{problem}: {name} under defaults_for is no algorithm with values"
            )
    return {name: config.layer(given[name], f"problem.defaults_for.{name}.") for name in given}
