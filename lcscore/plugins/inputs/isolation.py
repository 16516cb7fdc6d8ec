"""The surroundings in which a user's Python runs: its own files, and its own random numbers."""

import random
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager
from typing import Any

import numpy as np

from lcscore.plugins.inputs import copies, guard, plain_names
from lcscore.plugins.source import PluginSource


def seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)


class Isolation:
    """For one run, or one import. The calling program finds its generators as it left them."""

    def __init__(self, sources: Sequence[PluginSource], seed: int = 0) -> None:
        self._folder = copies.working_folder(sources)
        self._seed = seed
        self._generators: tuple[Any, Any] | None = None
        # To swap the generators takes as long as to build a run. No sources: a stock environment.
        self._may_draw = not sources or any(source.may_draw for source in sources)
        self._is_entered = False
        # A stored source is run only to compare its numbers, and an old one lacks its files.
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
                    stack.enter_context(plain_names.lent(self._names))
                if self._folder:
                    stack.enter_context(chdir(self._folder))
            yield

    @contextmanager
    def _own_generators(self) -> Iterator[None]:
        callers = _global_states()
        if self._generators:
            _set_global_states(self._generators)
        else:
            seed_global_generators(self._seed)
        try:
            yield
        finally:
            self._generators = _global_states()
            _set_global_states(callers)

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


def _global_states() -> tuple[Any, Any]:
    return random.getstate(), np.random.get_state(legacy=False)


def _set_global_states(states: tuple[Any, Any]) -> None:
    random.setstate(states[0])
    np.random.set_state(states[1])
