"""What a plan's cells read, and whether they can run on it. Each file is read once per study."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import lcscore
from lcscore import RealVectors
from lcscore.catalog import checked_shape, learner_inputs
from lcscore.interface import Inputs, Settings
from lcscore.problems.gym.problem import PACKAGES, GymProblem
from sweep.errors import InputError
from sweep.plan.axes import combinations
from sweep.plan.ids import digest_of, outline_of, parameter_term, term
from sweep.plan.plan import Assignment, Axis, InputNote, Kernels
from sweep.study.catalog import Pair
from sweep.study.paths import NamedFile, located, name_of
from sweep.study.plugins import readings_without_files
from sweep.wording import setting


class Reading(NamedTuple):
    contents: Inputs
    outline: dict[str, Any]  # kept, because hashing a large table takes a while
    lines: list[str]  # what to tell the user of them


class _Watched(Mapping[str, Any]):
    """Settings that note which of them are looked at."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.consulted: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        self.consulted[key] = self._settings[key]
        return self.consulted[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._settings)

    def __len__(self) -> int:
        return len(self._settings)


def read_once(family: str, settings: Settings) -> Reading:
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


class Structure(NamedTuple):
    """What follows from one combination of the structural parameters' values."""

    input_digest: str | None
    file_term: int  # what its file parameters add to an id
    kernels: Kernels
    note: InputNote | None


def read_structures(
    pair: Pair, some_run: Assignment, axes: list[Axis], fitted: list[str], inputs: dict[str, Inputs]
) -> Iterator[Structure]:
    """One for each combination of the axes. Adds the content of their files to `inputs`."""
    digests: dict[tuple[Any, ...], str | None] = {(): None}  # a long file of rules is hashed once
    for row in combinations(axes):
        named = some_run | row
        reading, settings = read_once(pair.family, named), located(named)
        try:
            of_learner = learner_inputs(pair.learner, pair.family, settings, reading.contents)
            contents = {**reading.contents, **of_learner}
            shape = checked_shape(pair.learner, pair.family, settings, contents)
        except InputError as error:
            if getattr(file := named.get("path"), "is_one_of_many", False):
                raise InputError(f"{name_of(file)}: {error}") from None
            raise
        on_reals = isinstance(shape.inputs, RealVectors)
        kernels = Kernels.of(pair.learner, pair.family, on_reals, settings)
        if (key := tuple(contents.items())) not in digests:
            digests[key] = digest_of({**reading.outline, **of_learner})
        if digest := digests[key]:
            inputs[digest] = contents
        note = _note(pair, named, reading, digest, fitted)
        yield Structure(digest, _file_term(pair, settings, contents, digest), kernels, note)


def _file_term(pair: Pair, settings: Assignment, contents: Inputs, digest: str | None) -> int:
    """A file counts by its content. A parameter that names none counts by its value."""
    unread = (p for p in pair.parameters.values() if p.file and p.name not in contents)
    total = sum(parameter_term(p, settings[p.name]) for p in unread)
    return (total + term("inputs", digest) if digest else total) % 2**64


def _note(
    pair: Pair, settings: Assignment, reading: Reading, digest: str | None, fitted: list[str]
) -> InputNote | None:
    if not reading.lines:
        return None
    read = (p.name for p in pair.parameters.values() if p.name in reading.contents)
    files = " and ".join(str(name_of(settings[name])) for name in read)
    defaults = " ".join(setting(name, settings[name]) for name in fitted)
    more = [f"defaults fitted for {pair.algorithm}: {defaults}"] if fitted else []
    return InputNote(files, digest, (*reading.lines, *more))
