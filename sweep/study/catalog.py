"""The shipped configs under conf/, composed by Hydra, and what the plugins in use add."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, wraps
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar, cast

import yaml

import lcscore
from lcscore import Parameter
from lcscore.native.syntax import is_users

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
# A wheel carries conf/ inside the package; a checkout keeps it beside.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


@dataclass(frozen=True)
class Pair:
    """An algorithm on a problem."""

    algorithm: str
    problem: str
    learner: str
    family: str
    parameters: dict[str, Parameter]
    defaults: dict[str, Any]
    fixed: list[str]  # parameters that the problem's name stands for


def plugin_classes() -> tuple[Any, ...]:
    return tuple(filter(is_users, chain(lcscore.LEARNERS.values(), lcscore.FAMILIES.values())))


def cached_per_plugins(function: Function) -> Function:
    """As `cache`, for an answer that depends on the plugins in use."""
    cached = cache(lambda plugins, *arguments: function(*arguments))
    return cast(Function, wraps(function)(lambda *arguments: cached(plugin_classes(), *arguments)))


def shipped(group: str) -> list[str]:
    return sorted(file.stem for file in (CONF / group).glob("*.yaml"))


def options(group: str) -> list[str]:
    return [*shipped(group), *_plugin_options(group)]


def _plugin_options(group: str) -> dict[str, dict[str, Any]]:
    """What each would say, if it had a file under conf/."""
    if group == "algorithm":
        return {name: {"learner": name} for name, c in lcscore.LEARNERS.items() if is_users(c)}
    families = lcscore.FAMILIES.items() if group == "problem" else ()
    return {name: {"family": name, "description": c.summary} for name, c in families if is_users(c)}


def path(group: str, name: str) -> Path:
    return CONF / group / f"{name}.yaml"


def peek(group: str, name: str) -> dict[str, Any]:
    """An option's own file, for listings: composing each would take seconds."""
    return _plugin_options(group).get(name) or yaml.safe_load(path(group, name).read_bytes())


def parameters_by_kind() -> dict[str, tuple[Parameter, ...]]:
    """Those of each learner and of each problem family."""
    of_learners = {name: learner.parameters for name, learner in lcscore.LEARNERS.items()}
    return of_learners | {name: family.parameters for name, family in lcscore.FAMILIES.items()}


@cached_per_plugins
def declarations() -> tuple[Parameter, ...]:
    """Every parameter of every learner and problem family. A name may come more than once."""
    return (*chain(*parameters_by_kind().values()), *lcscore.RUN_PARAMETERS)


@cached_per_plugins
def pair(algorithm: str, problem: str) -> Pair:
    of_algorithm, of_problem = option("algorithm", algorithm), option("problem", problem)
    learner, family = of_algorithm["learner"], of_problem["family"]
    parameters = lcscore.parameters_of(learner, family)
    # A variant gets the settings of the learner that it extends, so that the two can be compared.
    kind, by_algorithm = lcscore.LEARNERS[learner], of_problem.get("defaults_for", {})
    lineage = [algorithm, *(vars(base).get("name") for base in kind.__mro__)]
    stock = next((name for name in lineage if name in shipped("algorithm")), None)
    given = of_algorithm | of_problem | by_algorithm.get(stock, {}) | kind.own_defaults
    defaults = {
        name: parameter.parse(given[name]) if name in given else parameter.default
        for name, parameter in parameters.items()
    }
    return Pair(
        algorithm, problem, learner, family, parameters, defaults, of_problem.get("fixed", [])
    )


def base() -> dict[str, Any]:
    """The default option of each group, and the other top-level values."""
    config = _compose()
    return {"seeds": config["seeds"], **config["choices"]}


def option(group: str, name: str) -> dict[str, Any]:
    if name in _plugin_options(group):
        return peek(group, name)
    if name not in shipped(group):  # it may come from a stranger's folder, and Hydra would obey it
        raise lcscore.InputError(f"this release of lcs-sweep has no {group} {name!r}")
    return (_compose() if base()[group] == name else _compose(f"{group}={name}"))[group]


@cache
def _compose(*overrides: str) -> dict[str, Any]:
    # Imported here because workers and readers of results need no Hydra.
    from hydra import compose, initialize_config_dir
    from hydra.core.global_hydra import GlobalHydra
    from omegaconf import OmegaConf

    callers_hydra, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
    try:
        with initialize_config_dir(str(CONF), version_base="1.3"):
            config = compose("config", list(overrides), return_hydra_config=True)
    finally:
        GlobalHydra.instance().hydra = callers_hydra
    groups = ("algorithm", "problem", "executor")
    return {
        "seeds": config.seeds,
        "choices": {group: config.hydra.runtime.choices[group] for group in groups},
        **{group: OmegaConf.to_container(config[group], resolve=True) for group in groups},
    }
