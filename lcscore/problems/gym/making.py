"""Makes an environment from the code that its runs' ids name, whatever else has been imported."""

import importlib
import runpy
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from lcscore.compiler.syntax import PLUGIN_PREFIX
from lcscore.errors import InputError, PluginError
from lcscore.plugins.importer import blamed_on_plugins, import_plugin, translated
from lcscore.plugins.inputs.isolation import Isolation
from lcscore.plugins.inputs.packages import versions_of
from lcscore.plugins.inputs.unseeded import check_source
from lcscore.plugins.source import PluginSource
from lcscore.problems.gym.options import keywords_of, strings_of

_registered: dict[str, dict[str, Any]] = {}  # what each source has registered, by its text mark
_open: dict[int, Any] = {}  # by id, as an environment need not be hashable


@dataclass(frozen=True)
class Recipe:
    """How to make an environment."""

    name: str  # `module:Name-v0`, or `Name-v0`
    options: str
    source: PluginSource | None  # None where it has neither local code nor data

    def __str__(self) -> str:
        return f"env={self.name}" + (f" with env_options='{self.options}'" if self.options else "")

    def isolation(self) -> Isolation:
        return Isolation([self.source] if self.source else [])

    def make(self, seed: int) -> Any:
        """Call it in isolation, and pass its result to `close`."""
        gymnasium = _gymnasium()
        translate = partial(translated, self.source) if self.source else str
        keywords = keywords_of(self.options, translate)
        try:
            with _own_registry(self), blamed_on_plugins():
                environment = gymnasium.make(translate(self.name), **keywords)
        except PluginError:
            raise
        except (gymnasium.error.Error, ImportError, KeyError, TypeError, ValueError) as error:
            advice = " (name:value ...)" if keywords else ""
            raise InputError(f"{self}{advice}: {error}") from None
        _open[id(environment)] = environment
        # `reset` seeds no space, nor anything unless the environment passes its seed on.
        inner = environment.unwrapped
        inner.np_random = gymnasium.utils.seeding.np_random(seed)[0]
        for offset, space in enumerate([inner.action_space, inner.observation_space], 1):
            space.seed(seed + offset)
        return environment

    @contextmanager
    def made(self, seed: int = 0) -> Iterator[Any]:
        with self.isolation().entered():
            environment = self.make(seed)
            try:
                yield environment
            finally:
                close(environment)


def find(name: str | None, options: str) -> tuple[Recipe, dict[str, str] | None]:
    """An environment as it is now, and the versions of the packages that it comes from.

    Those are None if the calling program registered it, as no other process can make it then.
    """
    if name is None:
        raise InputError("this problem needs an environment: add env=FrozenLake-v1")
    module, _, plain = name.rpartition(":")
    _gymnasium()
    if module == "__main__" or not (module or all(map(_is_stock, _specs_named(plain)))):
        return Recipe(name, options, None), None
    importlib.invalidate_caches()
    source = PluginSource.of_module(module or "gymnasium", strings_of(options))
    check_source(source)
    recipe = Recipe(name, options, source if source.files or source.data else None)
    with _own_registry(recipe):
        if module and not source.files:
            with suppress(ImportError, ValueError), recipe.isolation().entered():  # `make` tells
                importlib.import_module(module)
        providers = {provider for spec in _specs_named(plain) for provider in _providers(spec)}
    packages = dict(source.packages)
    for provider in sorted(p for p in providers if not p.startswith(PLUGIN_PREFIX)):
        if not (versions := versions_of(provider)):
            raise InputError(
                f"env={name} takes code from {provider}, which is not installed and which {module}"
                " does not name. Register the class itself, or a string such as 'module:Class'"
            )
        packages |= versions
    return recipe, packages


def close(environment: Any) -> None:
    if _open.pop(id(environment), None) is not None:
        environment.close()


def close_all() -> None:
    """For a process that is about to end in the middle of a run."""
    for environment in list(_open.values()):
        with suppress(Exception):
            close(environment)


def _gymnasium() -> Any:
    try:
        import gymnasium
    except ImportError:
        raise InputError("problem=gymnasium needs the extra: pip install gymnasium") from None
    return gymnasium


_import_once = cache(import_plugin)


@contextmanager
def _own_registry(recipe: Recipe) -> Iterator[None]:
    """Within it, Gymnasium knows only the installed environments and the recipe's own.

    Two versions of a module, and the calling program, may each register the same names.
    """
    if (source := recipe.source) is None or not source.files:
        yield
        return
    registry, own = _gymnasium().registry, _registered.setdefault(source.text_mark, {})
    before = dict(registry)
    _drop_local(registry)
    registry.update(own)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Overriding environment")
            _import_once(source, recipe.name.partition(":")[0])
            yield
    finally:
        own.update({name: spec for name, spec in registry.items() if spec is not before.get(name)})
        _drop_local(registry)
        registry.update(before)


def _drop_local(registry: dict[str, Any]) -> None:
    """What an installed package has registered stays, as it will not be imported again."""
    for name, spec in list(registry.items()):
        if not _is_stock(spec) and not _is_other_package(_providers(spec)[0].partition(".")[0]):
            del registry[name]


@cache
def _is_other_package(module: str) -> bool:
    return module != "gymnasium" and bool(versions_of(module))


def _specs_named(name: str) -> list[Any]:
    """A name without a version stands for the latest."""
    registry = _gymnasium().registry
    return [spec for key, spec in registry.items() if name in (key, key.rpartition("-v")[0])]


def _providers(spec: Any) -> list[str]:
    """The modules of its entry point and of its wrappers."""
    points = [spec.entry_point, *(wrapper.entry_point for wrapper in spec.additional_wrappers)]
    points = [point.func if isinstance(point, partial) else point for point in points]
    return [
        p.partition(":")[0] if isinstance(p, str) else getattr(p, "__module__", "") for p in points
    ]


def _is_stock(spec: Any) -> bool:
    return bool(spec == _stock_specs().get(spec.id))


@cache
def _stock_specs() -> dict[str, Any]:
    """What Gymnasium itself registers. The calling program may have added to it, or changed it."""
    gymnasium = _gymnasium()
    before = dict(gymnasium.registry)
    gymnasium.registry.clear()
    try:
        runpy.run_path(gymnasium.envs.__file__)
        stock = dict(gymnasium.registry)
    finally:
        gymnasium.registry.clear()
        gymnasium.registry.update(before)
    # Some entry points are functions of that file, and so differ each time that it runs.
    return stock | {name: before.get(name) for name, s in stock.items() if callable(s.entry_point)}
