"""The least value of one parameter at which runs converge, for each setting of the others."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import sweep
from lcscore import using_plugins
from sweep.analysis.survival import convergence_times
from sweep.errors import InputError
from sweep.launch import Argument, Location, read_call
from sweep.plan.axes import axes_of
from sweep.plan.plan import Assignment
from sweep.progress import SearchDisplay
from sweep.search.bisection import Bisection, Span
from sweep.search.session import Request, Search, open_search, plan_cell, series_of
from sweep.store.records import Finding
from sweep.study.compose import Grid, Study
from sweep.study.keys import known_keys
from sweep.study.values import Spaced
from sweep.wording import quantity

MOST_SERIES = 10_000
_SIDE_BY_SIDE = 64  # series; each holds a megabyte while it is searched


class Series(NamedTuple):
    values: Assignment
    parameter: str
    span: Span

    def at(self, value: float, seeds: Sequence[int]) -> Request:
        return Request(self.values | {self.parameter: value}, seeds)


@using_plugins([])  # those of the study stay in use until it returns
def bisect(
    *arguments: Argument,
    out: Location = None,
    quiet: bool = False,
    **values: Any,
) -> sweep.Results:
    """Find thresholds, and return the folder. Its `thresholds()` has a row for each series.

    The arguments are those of `sweep.run`, with one interval:

        sweep.bisect("problem=mux6,mux11", population_size="interval(20,2000)", success=0.9)
    """
    study, location, call = read_call("bisect", arguments, values, out)
    find_thresholds(study, location, call, SearchDisplay(quiet))
    return sweep.load(location)


def find_thresholds(
    study: Study, location: str, command_line: str, display: SearchDisplay
) -> list[str]:
    """Store the findings. Returns the run by which each series is known."""
    series = distinct_series(study)
    with open_search("bisect", study, location, command_line, display) as search:
        display.say(f"{study.name}: {quantity(len(series), 'threshold')} into {location}")
        if study.search["seeds"]:
            display.say("seeds has no effect here: precision and max_runs decide how many are run.")
        findings: list[Finding] = []
        for first in range(0, len(series), _SIDE_BY_SIDE):
            some = series[first : first + _SIDE_BY_SIDE]
            findings += _side_by_side(search, some, first, len(series))
        search.conclude({"series": findings})
    return [finding["run_id"] for finding in findings]


def _side_by_side(search: Search, series: list[Series], done: int, total: int) -> list[Finding]:
    """Each round holds the next runs of all these series, to keep the workers busy."""
    steering = [search.study.search[key] for key in ("success", "precision", "max_runs")]
    bisections = [Bisection(each.span, *steering) for each in series]
    findings: list[Finding] = [{"parameter": each.parameter} for each in series]
    while any(wanted := [bisection.next_values() for bisection in bisections]):
        requests = [
            each.at(value, [seed])
            for each, bisection, values in zip(series, bisections, wanted, strict=True)
            for value, seed in zip(values, _next_seeds(search, bisection, len(values)), strict=True)
        ]
        runs, start = search.run(requests), 0
        for bisection, values, finding in zip(bisections, wanted, findings, strict=True):
            if values:
                own, start = runs.iloc[start : start + len(values)], start + len(values)
                bisection.record(values, (convergence_times(own)[1] == 1).tolist())
                finding.setdefault("run_id", own["run_id"].iloc[0])
        found = done + sum(not bisection.locating for bisection in bisections)
        search.display.share = (done + sum(bisection.progress for bisection in bisections)) / total
        search.display.note = f"{found:,} of {quantity(total, 'threshold')} found"
    return [known | b.finding() for known, b in zip(findings, bisections, strict=True)]


def _next_seeds(search: Search, bisection: Bisection, count: int) -> range:
    """Each run of a series has a seed of its own, since the curve takes them as independent."""
    used = len(bisection.outcomes if bisection.locating else bisection.at_top)
    return search.seeds(used, used + count, fresh=not bisection.locating)


def distinct_series(study: Study) -> list[Series]:
    """Refuses any that could not be searched. An axis that an algorithm lacks collapses."""
    count = sum(math.prod(map(len, axes_of(grid))) for grid in study.grids)
    if count > MOST_SERIES:
        raise InputError(f"that is {count:,} thresholds to find, and the limit is {MOST_SERIES:,}")
    distinct: dict[tuple[int, ...], Series] = {}
    for grid in study.grids:
        parameter, span = _searched(grid)
        for series in (Series(values, parameter, span) for values in series_of(grid)):
            (block, low), (_, high) = (plan_cell(series.at(end, [0]), {}) for end in span[:2])
            pair = f"{block.algorithm} on {block.problem}"
            if low[0] == high[0]:
                raise InputError(f"{parameter} has no effect in {pair}, so it has no threshold")
            if block.fixed["target"] is None:
                raise InputError(f"{pair} has no target, so no run can converge: give target=")
            distinct.setdefault((low[0], high[0]), series)
    return list(distinct.values())


def at_middle(grid: Grid) -> Grid:
    parameter, span = _searched(grid)
    middle = math.sqrt(span.low * span.high) if span.low > 0 else (span.low + span.high) / 2
    return replace(grid, values=grid.values | {parameter: [Spaced(middle)]})


def _searched(grid: Grid) -> tuple[str, Span]:
    intervals = grid.intervals
    if len(intervals) != 1:
        given = f", and this study has {', '.join(intervals)}" if intervals else ""
        raise InputError(
            "bisect searches exactly one interval, as in 'population_size=interval(20,2000)'"
            + given
        )
    ((parameter, interval),) = intervals.items()
    if known_keys()[parameter].type is not int:
        return parameter, Span(interval.low, interval.high, whole=False)
    return parameter, Span(round(interval.low), round(interval.high), whole=True)
