"""What tuning may vary, and the tasks that it must serve. A setting is a point in a unit cube."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

import lcscore
from sweep.analysis.tuning import BALANCED
from sweep.errors import InputError
from sweep.plan.axes import axes_of, combinations, distinct_rows, parse_value
from sweep.plan.idle import idle_where
from sweep.plan.plan import Assignment
from sweep.search.session import Request, plan_cell
from sweep.study import catalog
from sweep.study.catalog import Pair
from sweep.study.compose import Grid, Study
from sweep.study.keys import known_keys
from sweep.study.paths import name_of
from sweep.study.references import references_in
from sweep.study.values import Interval
from sweep.wording import some_of, value_text

WIDE_SPAN = 8  # a declared span whose ends differ by this factor is searched in the logarithm
STEPS = 200  # values are rounded to so few digits as tell this many apart
NEAR_A_BOUND = 0.02
MOST_TASKS = MOST_OPTIONS = 100
OPTIONS_SHOWN = 8
MARGIN = 0.25  # a default that lies further outside the cube is placed this far out


@dataclass(frozen=True)
class Continuous:
    """An interval. It takes one coordinate."""

    key: str
    span: Interval
    width = 1

    @property
    def keys(self) -> list[str]:
        return [self.key]

    def __str__(self) -> str:
        low, high = map(value_text, (self.span.low, self.span.high))
        return f"{low} to {high}{', by the logarithm' if self.span.log else ''}"

    def draw(self, random: np.random.Generator, count: int) -> np.ndarray:
        return random.random((count, 1))

    def perturb(self, random: np.random.Generator, at: np.ndarray, by: np.ndarray) -> np.ndarray:
        return (at + by * random.standard_normal(at.shape)).clip(0, 1)

    def values(self, at: np.ndarray) -> Assignment:
        low, high, share = self.span.low, self.span.high, float(at[0])
        value = low * (high / low) ** share if self.span.log else low + (high - low) * share
        step = (value * math.log(high / low) if self.span.log else high - low) / STEPS
        value = min(max(round(value, -math.floor(math.log10(step))), low), high)
        return {self.key: round(value) if known_keys()[self.key].type is int else float(value)}

    def place(self, values: Assignment) -> list[float]:
        value, low, high = values.get(self.key), self.span.low, self.span.high
        if value is None or (self.span.log and value <= 0):
            return [-MARGIN]
        warp = math.log if self.span.log else float
        share = (warp(value) - warp(low)) / (warp(high) - warp(low))
        return [min(max(share, -MARGIN), 1 + MARGIN)]


@dataclass(frozen=True)
class Ordinal(Continuous):
    """A list of numbers, whose order tells the model which are alike."""

    levels: list[float]

    def __str__(self) -> str:
        return some_of([*map(value_text, self.levels)], OPTIONS_SHOWN)

    def values(self, at: np.ndarray) -> Assignment:
        return {self.key: self.levels[round(at[0] * (len(self.levels) - 1))]}

    def place(self, values: Assignment) -> list[float]:
        value, shares = values.get(self.key), np.linspace(0, 1, len(self.levels))
        return [
            -MARGIN if value is None else np.interp(value, self.levels, shares, -MARGIN, 1 + MARGIN)
        ]


@dataclass(frozen=True)
class Categorical:
    """Any other list, or zipped lists. It takes a coordinate for each option."""

    options: list[Assignment]

    @property
    def keys(self) -> list[str]:
        return list(self.options[0])

    @property
    def width(self) -> int:
        return len(self.options)

    def __str__(self) -> str:
        rows = (map(value_text, map(name_of, option.values())) for option in self.options)
        return some_of([*map(", ".join, rows)], OPTIONS_SHOWN)

    def draw(self, random: np.random.Generator, count: int) -> np.ndarray:
        return np.eye(self.width)[random.integers(self.width, size=count)] / 2

    def perturb(self, random: np.random.Generator, at: np.ndarray, by: np.ndarray) -> np.ndarray:
        return np.where(random.random(by.shape) < 2 * by, self.draw(random, len(at)), at)

    def values(self, at: np.ndarray) -> Assignment:
        return self.options[int(at.argmax())]

    def place(self, values: Assignment) -> list[float]:
        return [all(values.get(k) == v for k, v in option.items()) / 2 for option in self.options]


@dataclass(frozen=True)
class Space:
    dimensions: list[Continuous | Categorical]
    tasks: list[Assignment]  # each names an algorithm and a problem, and holds all that is fixed

    @property
    def keys(self) -> list[str]:
        return [key for dimension in self.dimensions for key in dimension.keys]

    def draw(self, random: np.random.Generator, count: int) -> np.ndarray:
        return np.hstack([dimension.draw(random, count) for dimension in self.dimensions])

    def around(self, random: np.random.Generator, points: np.ndarray) -> np.ndarray:
        """A neighbour of each, near or far, which differs in some dimensions or in most."""
        reach = random.choice([0.05, 0.1, 0.2, 0.4], (len(points), 1))
        share = random.uniform(0.2, 1, reach.shape)
        moved = [
            dimension.perturb(random, at, reach * (random.random(reach.shape) < share))
            for dimension, at in self._split(points)
        ]
        return np.hstack(moved)

    def values(self, point: np.ndarray) -> Assignment:
        return {k: v for each, at in self._split(point) for k, v in each.values(at).items()}

    def place(self, values: Assignment) -> np.ndarray:
        """What `values` leaves out is at its default on the first task."""
        values = self._defaults | values
        return np.concatenate([dimension.place(values) for dimension in self.dimensions])

    def bounds_met(self, values: Assignment) -> dict[str, str]:
        """The keys whose value is at an end of their interval, and which end."""
        numeric = [each for each in self.dimensions if isinstance(each, Continuous)]
        shares = {each.key: each.place(values)[0] for each in numeric if each.key in values}
        ends = {key: share for key, share in shares.items() if min(share, 1 - share) < NEAR_A_BOUND}
        return {key: "upper" if share > 0.5 else "lower" for key, share in ends.items()}

    @cached_property
    def _defaults(self) -> Assignment:
        return full_settings(self.tasks[0])

    def _split(self, points: np.ndarray) -> list[tuple[Continuous | Categorical, np.ndarray]]:
        ends = np.cumsum([dimension.width for dimension in self.dimensions])
        return list(zip(self.dimensions, np.split(points, ends[:-1], axis=-1), strict=True))


def pair_of_task(task: Assignment) -> Pair:
    return catalog.pair(task["algorithm"], task["problem"])


def full_settings(values: Assignment) -> Assignment:
    """Every parameter, as a run would have it. Raises `InputError` if it could not run."""
    return plan_cell(Request(values, [0]), {})[0].fixed


def with_a_space(study: Study) -> Study:
    """The study or, if it leaves nothing to search, with the spans that its learner declares."""
    algorithms = {name for grid in study.grids for name in grid.names("algorithm")}
    if len(algorithms) > 1 or len({grid.entry for grid in study.grids}) > 1:
        raise InputError(
            "tune takes one algorithm and one grid. Tune each into a folder of its own"
        )
    if (space := space_of(*study.grids)).dimensions:
        return study
    task = space.tasks[0]
    pair = pair_of_task(task)
    settings, spans = full_settings(task), {}
    for parameter in lcscore.LEARNERS[pair.learner].parameters:
        is_free = parameter.span and not any(parameter.name in each for each in space.tasks)
        if is_free and not idle_where(parameter, pair.family, settings):
            spans[parameter.name] = _declared_values(parameter, settings[parameter.name])
    if study.search["aim"] == BALANCED and pair.family == "table" and "oversampling" not in task:
        spans["oversampling"] = Interval(0, 1, False)
    if not spans:
        raise InputError(
            f"{pair.algorithm} has no main parameter left to tune. Name some, as in "
            "'beta=interval(0.05,0.5)'"
        )
    return with_values(study, spans)


def with_values(study: Study, values: Assignment) -> Study:
    return replace(study, grids=[replace(g, values=g.values | values) for g in study.grids])


def space_of(*grids: Grid) -> Space:
    """A lab's own problems come as a grid each."""
    first, *others = spaces = list(map(_space_of, grids))
    if any(other.dimensions != first.dimensions for other in others):
        raise InputError("tune searches one space, but these problems list different values")
    return Space(first.dimensions, [task for space in spaces for task in space.tasks])


def _space_of(grid: Grid) -> Space:
    """A list of a learner's values is a choice. Any other list, as of problems, makes tasks."""
    for key in grid.intervals.keys() & {p.name for p in lcscore.RUN_PARAMETERS}:
        raise InputError(f"{key} says how runs are judged, so it cannot be tuned: give one value")
    dimensions: list[Continuous | Categorical] = [
        Continuous(*i) for i in sorted(grid.intervals.items())
    ]
    pair = catalog.pair(grid.names("algorithm")[0], grid.names("problem")[0])
    own = {parameter.name for parameter in lcscore.LEARNERS[pair.learner].parameters}
    shared = []
    for rows in map(distinct_rows, sorted(axes_of(grid), key=lambda axis: min(axis[0]))):
        if len(rows) > 1 and rows[0].keys() <= own:
            dimensions.append(_listed(rows, pair))
        else:
            shared.append(rows)
    if (count := math.prod(map(len, shared))) > MOST_TASKS:
        raise InputError(
            f"the lists of problems and of their settings make {count:,} tasks, and tune serves "
            f"at most {MOST_TASKS} at once"
        )
    return Space(dimensions, list(combinations(shared)))


def _listed(rows: list[Assignment], pair: Pair) -> Ordinal | Categorical:
    key, *others = rows[0]
    if references_in([value for row in rows for value in row.values()]):
        raise InputError(f"{key}: the choices that tune takes cannot refer to other keys")
    rows = [{k: parse_value(pair.parameters[k], v) for k, v in row.items()} for row in rows]
    levels = {row[key] for row in rows}
    if not others and len(levels) > 2 and all(type(level) in (int, float) for level in levels):
        return Ordinal(key, Interval(min(levels), max(levels), log=False), sorted(levels))
    if len(rows) > MOST_OPTIONS:
        raise InputError(f"{key} has {len(rows):,} choices, and tune takes at most {MOST_OPTIONS}")
    return Categorical(rows)


def _declared_values(
    parameter: lcscore.Parameter, default: float | None
) -> Interval | list[str | bool]:
    if not isinstance(parameter.span, tuple):
        return list(parameter.choices or (False, True))
    low, high = parameter.span
    log = low > 0 and high / low >= WIDE_SPAN
    if default is not None and (default > 0 or not log):  # as a large problem's population
        low, high = min(low, default), max(high, default)
    return Interval(low, high, log)
