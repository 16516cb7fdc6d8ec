"""The surroundings in which a user's Python runs: its own files, modules and random numbers."""

import random
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager
from typing import Any

import numpy as np

from lcscore.plugins.inputs import copies, guard
from lcscore.plugins.source import PluginSource

GeneratorStates = tuple[Any, Any]  # of `random` and of `numpy.random`
_plain_names: dict[str, str] = {}  # those in force, by each module's full name


def seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)


class Isolation:
    """For one run, or one import. The calling program finds its generators as it left them."""

    def __init__(self, sources: Sequence[PluginSource], seed: int = 0) -> None:
        self._folder = copies.working_folder(sources)
        self._seed = seed
        self._generators: GeneratorStates | None = None
        # Swapping generators takes as long as building a run. A stock environment has no source.
        self._may_draw = not sources or any(source.may_draw for source in sources)
        self._is_entered = False
        # A source from a results folder is only rerun, and an old one was stored without its data.
        is_guarded = any(source.origin and source.files for source in sources)
        self._guard = guard.Guard(sources) if is_guarded else None
        self._names = {k: name for source in sources for k, name in source.plain_names.items()}

    @contextmanager
    def entered(self) -> Iterator[None]:
        with ExitStack() as stack:
            if not self._is_entered:
                self._is_entered = True
                stack.callback(setattr, self, "_is_entered", False)
                if self._may_draw:
                    stack.enter_context(self._own_generators())
                stack.enter_context(self._guarded())
                if self._names:
                    stack.enter_context(_under_plain_names(self._names))
                if self._folder:
                    stack.enter_context(chdir(self._folder))
            yield

    @contextmanager
    def _own_generators(self) -> Iterator[None]:
        callers = _swap_generators(self._generators)
        if not self._generators:
            seed_global_generators(self._seed)
        try:
            yield
        finally:
            self._generators = _swap_generators(callers)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        token = guard.active.set(self._guard)
        try:
            yield
        except Exception as error:
            if not (self._guard and self._guard.explains(error, bool(self._folder))):
                raise
        finally:
            guard.active.reset(token)
        if self._guard and self._guard.refusal:
            raise self._guard.refusal


def _swap_generators(states: GeneratorStates | None) -> GeneratorStates:
    previous = random.getstate(), np.random.get_state(legacy=False)
    if states:
        random.setstate(states[0])
        np.random.set_state(states[1])
    return previous


@contextmanager
def _under_plain_names(names: dict[str, str]) -> Iterator[None]:
    """pickle and `importlib.resources` seek a user's module by the name that Python would give."""
    outer = dict(_plain_names)
    callers = {plain: sys.modules.pop(plain) for plain in names.values() if plain in sys.modules}
    _plain_names.update(names)
    add_plain_names(_plain_names)
    try:
        yield
    finally:
        for plain in names.values():
            sys.modules.pop(plain, None)
        sys.modules.update(callers)
        _plain_names.clear()
        _plain_names.update(outer)
        add_plain_names(outer)


def add_plain_names(full_names: Iterable[str]) -> None:
    """Enter those of these modules that are imported in `sys.modules` by their plain names too."""
    for name in full_names:
        if name in sys.modules and name in _plain_names:
            sys.modules[_plain_names[name]] = sys.modules[name]
