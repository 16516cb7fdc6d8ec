"""Makes a plugin's learners and problems usable by name."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lcscore.catalog import FAMILIES, LEARNERS
from lcscore.compiler import is_users
from lcscore.errors import PluginError
from lcscore.interface import Component
from lcscore.learners.base import Learner
from lcscore.plugins.checks import check_class
from lcscore.plugins.importer import import_plugin
from lcscore.plugins.inputs.unseeded import check_source
from lcscore.plugins.short_cuts import fit
from lcscore.plugins.source import PluginSource


def load_plugin(path: str | os.PathLike[str]) -> list[str]:
    """Add a file's learners and problems to `LEARNERS` and `FAMILIES`, and return their names.

    After an edit, load the file again.
    """
    return _register(PluginSource.read(path), may_replace=True)


def use_plugins(sources: Sequence[PluginSource]) -> None:
    """From now on, know the built-in learners and problems and these plugins', and no others."""
    entries: dict[str, Any]
    for entries in (LEARNERS, FAMILIES):
        for name in [name for name, cls in entries.items() if is_users(cls)]:
            del entries[name]
    for source in sources:
        _register(source, may_replace=False)


@contextmanager
def using_plugins(sources: Sequence[PluginSource]) -> Iterator[None]:
    """As `use_plugins`, for a while."""
    learners, families = dict(LEARNERS), dict(FAMILIES)
    try:
        use_plugins(sources)
        yield
    finally:
        LEARNERS.clear()
        LEARNERS.update(learners)
        FAMILIES.clear()
        FAMILIES.update(families)


def _register(source: PluginSource, may_replace: bool) -> list[str]:
    check_source(source)
    members = vars(import_plugin(source)).values()
    classes: list[Any] = [c for c in members if isinstance(c, type) and issubclass(c, Component)]
    classes = list(filter(is_users, dict.fromkeys(classes)))
    for cls in classes:
        if "name" not in vars(cls) and not any(cls in other.__mro__[1:] for other in classes):
            raise PluginError.at(
                cls.defined_at, f'{cls.__name__} needs a line like name = "my_idea"'
            )
    named = [cls for cls in classes if "name" in vars(cls)]
    if not named:
        cause = f"{source.file} defines no subclass of a learner or a problem of lcscore"
        if "gymnasium" in source.packages:
            cause += f". An environment needs no plugins=, but env={Path(source.file).stem}:NAME-v0"
        raise PluginError(cause)
    known: dict[str, Any] = LEARNERS | FAMILIES
    if may_replace:
        names = {cls.name for cls in named}
        known = {name: cls for name, cls in known.items() if not (is_users(cls) and name in names)}
    for cls in named:
        if not re.fullmatch(r"[A-Za-z]\w*", str(cls.name), re.ASCII):
            raise PluginError.at(cls.defined_at, "a name is made of letters, digits and _")
        if known.setdefault(cls.name, cls) is not cls:
            raise PluginError.at(cls.defined_at, f"the name {cls.name} is taken: choose another")
        check_class(cls, source, known.values())
        for owner in filter(is_users, cls.__mro__):  # a class may share its base's compiled code
            if issubclass(owner, Learner):
                fit(owner)
    for cls in named:
        cls.code_mark, cls._source = source.mark, source
        entries: dict[str, Any] = LEARNERS if issubclass(cls, Learner) else FAMILIES
        entries[cls.name] = cls
    return [cls.name for cls in named]
