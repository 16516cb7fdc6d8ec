"""Tells the user's own modules from installed packages, of which only the version counts."""

import importlib.util
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from lcscore.errors import InputError

OURS = {"lcscore", "sweep"}
_OPENING_IN_PYTHON = {"gymnasium", "numba", "numpy"}
_STANDARD_LIBRARY = Path(os.__file__).resolve().parent


def is_installed(path: Path) -> bool:
    """Whether it lies among Python's own modules or the installed packages."""
    path = path.resolve()
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return in_packages or path.is_relative_to(_STANDARD_LIBRARY)


def folder_of(module: str) -> Path | None:
    """Where `import` would find a top-level module. Nothing is imported."""
    with suppress(ImportError, ValueError):
        if spec := importlib.util.find_spec(module):
            place = next(iter(spec.submodule_search_locations or []), spec.origin)
            return Path(place).parent if place and os.path.exists(place) else None
    return None


def versions_in(folder: Path, module: str) -> dict[str, str]:
    """The distributions that put a top-level module there, which an editable one does not."""
    installed, versions = is_installed(folder), {}
    for distribution in metadata.distributions(path=[str(folder)]):
        if record := distribution.read_text("RECORD"):
            provides = any(f"\n{module}{end}" in f"\n{record}" for end in "/.")
        else:  # a system's package manager keeps its own list of files
            listed = (distribution.read_text("top_level.txt") or "").split()
            provides = installed and module in (*listed, distribution.name.replace("-", "_"))
        if provides:
            versions[distribution.name] = distribution.version
    return versions


def versions_of(module: str) -> dict[str, str]:
    """Empty for the standard library, for our packages and for the user's own modules."""
    top = module.partition(".")[0]
    if top in OURS or top in sys.stdlib_module_names or not (folder := folder_of(top)):
        return {}
    return versions_in(folder, top)


def may_open_in_c(packages: Iterable[str]) -> bool:
    """Whether one of them may open a file without Python's seeing it."""
    return not _OPENING_IN_PYTHON.issuperset(packages)


def require(packages: Mapping[str, str], user: str) -> None:
    """Refuse to go on with other versions than those that the runs' ids name."""
    for name, version in packages.items():
        try:
            found = metadata.version(name)
        except metadata.PackageNotFoundError:
            found = None
        if found != version:
            here = f"version {found} is installed" if found else "it is not installed"
            raise InputError(f"{user} needs {name}=={version}, but {here}")
