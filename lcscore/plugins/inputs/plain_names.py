"""Lends a user's modules their plain names, by which pickle and `importlib.resources` seek them.

Otherwise they lie in a package that is named after their version, so that two versions never meet.
"""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType

_lent: dict[str, str] = {}  # each plain name, by the module's full one


@contextmanager
def lent(names: Mapping[str, str]) -> Iterator[None]:
    outer = dict(_lent)
    callers = {plain: sys.modules.pop(plain) for plain in names.values() if plain in sys.modules}
    _lend(outer | dict(names))
    try:
        yield
    finally:
        for plain in names.values():
            sys.modules.pop(plain, None)
        sys.modules.update(callers)
        _lend(outer)


def _lend(names: Mapping[str, str]) -> None:
    _lent.clear()
    _lent.update(names)
    for name in filter(sys.modules.__contains__, names):
        offer(sys.modules[name])


def offer(module: ModuleType) -> None:
    """Give it its plain name, if that is on loan."""
    if plain := _lent.get(module.__name__):
        sys.modules[plain] = module
