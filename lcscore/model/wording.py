"""Rules as sentences in the table's units: `petal width ≤ 0.8 and colour is red → setosa`."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np

from lcscore.model.matching import bounds_of
from lcscore.rewards import TOP_REWARD
from lcscore.spaces import LEVELS
from lcscore.tables.encodings import AsBits, AsLevels
from lcscore.tables.examples import Examples
from lcscore.tables.spelling import spell

IMPOSSIBLE = "no row"


def in_words(rules: Mapping[str, Any], examples: Examples) -> list[str]:
    """A rule that predicts less than half the reward speaks against its class."""
    encoding, classes = examples.encoding, examples.table.classes
    lows, highs = bounds_of(list(rules["condition"]), encoding)
    if isinstance(encoding, AsBits):
        conditions = _of_bits(encoding, lows, highs)
    else:
        conditions = _of_intervals(encoding, lows, highs)
    payoffs = rules.get("prediction", np.full(len(lows), TOP_REWARD))
    return [
        f"{_joined(terms)} → {'not ' * bool(payoff < TOP_REWARD / 2)}{classes[int(action)]}"
        for terms, action, payoff in zip(conditions, rules["action"], payoffs, strict=True)
    ]


def _joined(terms: list[str]) -> str:
    return IMPOSSIBLE if IMPOSSIBLE in terms else " and ".join(filter(None, terms)) or "any row"


def _of_intervals(encoding: AsLevels, lows: Any, highs: Any) -> Iterator[list[str]]:
    known: list[Any] = [scale and scale.levels(scale.values) for scale in encoding.scales]

    @cache
    def term(attribute: int, low: int, high: int) -> str:
        name, categories = encoding.table.attributes[attribute]
        if (scale := encoding.scales[attribute]) is None:
            return f"{name} is {categories[low]}"
        first, stop = np.searchsorted(known[attribute], [low, high + 1])
        if first == len(scale.values) or stop == 0:
            return f"{name} is missing"  # no number has such a level
        values, least, most = scale.values, None, None
        whole = scale.is_whole and first < stop
        if first:
            least = _rounded(scale.number(low), values[first], values[first - 1], whole)
        if stop < len(values):
            most = _rounded(scale.number(high + 0.5), values[stop - 1], values[stop], whole)
        return _range(name, least, most, includes_least=True)

    for low, high in zip(lows.tolist(), highs.tolist(), strict=True):
        yield [term(i, low[i], high[i]) for i in range(len(low)) if high[i] - low[i] < LEVELS]


def _rounded(bound: float, inside: float, outside: float, whole: bool) -> float:
    """In the fewest digits that still part two neighbouring training values."""
    candidates = [float(f"{bound:.{digits}g}") for digits in range(3, 18)]
    if whole:
        candidates.insert(0, np.ceil(bound) if inside > outside else np.floor(bound))
    return next((c for c in candidates if outside < c <= inside or inside <= c < outside), inside)


def _of_bits(encoding: AsBits, lows: Any, highs: Any) -> Iterator[list[str]]:
    columns, start = [], 0
    for attribute, (name, categories) in enumerate(encoding.table.attributes):
        marks = encoding.marks[attribute]
        cases = np.arange(len(categories), dtype=float) if categories else np.append(marks, np.inf)
        flags, own = encoding.flags(attribute, cases), slice(start, start + len(marks))
        start = own.stop
        fits = [((lows[:, own] <= f) & (f <= highs[:, own])).all(axis=1) for f in flags]
        kinds, kind_of_rule = np.unique(np.transpose(fits), axis=0, return_inverse=True)
        terms = [_among(name, categories, marks, kind) for kind in kinds]
        columns.append([terms[kind] for kind in kind_of_rule.ravel()])
    return map(list, zip(*columns, strict=True))


def _among(name: str, categories: tuple[str, ...], thresholds: Any, fits: Any) -> str:
    """`fits` says which of an attribute's categories, or bins, match."""
    if fits.all() or not fits.any():
        return "" if fits.any() else IMPOSSIBLE
    if not categories:
        first, last = np.flatnonzero(fits)[[0, -1]]
        most = thresholds[last] if last < len(thresholds) else None
        return _range(name, thresholds[first - 1] if first else None, most, includes_least=False)
    inside, outside = np.array(categories)[fits], np.array(categories)[~fits]
    if len(inside) <= len(outside):
        return f"{name} is {' or '.join(inside)}"
    return f"{name} is {'neither' if len(outside) > 1 else 'not'} {' nor '.join(outside)}"


def _range(name: str, least: float | None, most: float | None, includes_least: bool) -> str:
    if least is None:
        return "" if most is None else f"{name} ≤ {spell(most)}"
    if most is None:
        return f"{name} {'≥' if includes_least else '>'} {spell(least)}"
    if least == most:
        return f"{name} = {spell(least)}"
    return f"{spell(least)} {'≤' if includes_least else '<'} {name} ≤ {spell(most)}"
