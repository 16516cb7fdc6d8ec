"""The content of the files that a plan's cells name. A problem's files are read once per study."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import lcscore
from lcscore.interface.parameters import Inputs
from lcscore.problems.gym.problem import PACKAGES, GymProblem
from sweep.errors import InputError
from sweep.plan.ids import outline_of
from sweep.study.paths import NamedFile
from sweep.study.plugins import readings_without_files


class Reading(NamedTuple):
    contents: Inputs
    outline: dict[str, Any]  # kept, because hashing a large table takes a while
    lines: list[str]  # what to tell the user of them


class _Watched(Mapping[str, Any]):
    """Settings that note which of them are looked at."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self.consulted: dict[str, None] = {}

    def __getitem__(self, key: str) -> Any:
        self.consulted[key] = None
        return self._settings[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._settings)

    def __len__(self) -> int:
        return len(self._settings)


def located(settings: Mapping[str, Any]) -> dict[str, Any]:
    """With each file as the core wants it."""
    return {k: v.location if isinstance(v, NamedFile) else v for k, v in settings.items()}


def name_of(value: Any) -> Any:
    """With a file as the user named it."""
    return value.name if isinstance(value, NamedFile) else value


def read_once(family: str, settings: Mapping[str, Any]) -> Reading:
    """The problem's inputs. Cells share them if they agree in all that the reading looked at."""
    kind = lcscore.FAMILIES[family]
    files = [file for p in kind.parameters if isinstance(file := settings[p.name], NamedFile)]
    readings = (files[0].readings if files else readings_without_files).setdefault(family, {})
    for consulted, by_values in readings.items():
        if reading := by_values.get(tuple(settings[key] for key in consulted)):
            return reading
    watched = _Watched(located(settings))
    contents = kind.read_inputs(watched)
    if issubclass(kind, GymProblem) and PACKAGES not in contents:
        raise InputError(
            f"env={settings['env']} was registered by this program or by a plugin, so its code has"
            " no part in a run's id. Register it in a module, such as my_env.py, and name that"
            f" too: env=my_env:{settings['env'].rpartition(':')[2]}"
        )
    lines = kind.describe(watched, contents) if contents else []
    consulted, reading = tuple(watched.consulted), Reading(contents, outline_of(contents), lines)
    readings.setdefault(consulted, {})[tuple(settings[key] for key in consulted)] = reading
    return reading
