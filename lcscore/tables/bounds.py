"""Conditions on quantiles, restated in the table's units, so that a model needs no row.

Both columns have a word for each attribute, as the condition has: `#`, a category's position, or
`low:high`. In `bounds` a number matches if low < number ≤ high, exactly as it did in the run.
`rounded_bounds` are for reading, and part the training rows in the same way.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lcscore.conditions.interval_text import interval_words, joined_rows
from lcscore.interface.spaces import LEVELS
from lcscore.tables.encodings import Scale

COLUMNS = ("bounds", "rounded_bounds")


def in_units(conditions: Sequence[str], scales: Sequence[Scale | None]) -> dict[str, Any]:
    exact = _words(conditions, len(scales))
    rounded = exact.copy()
    for attribute, scale in enumerate(scales):
        asking = np.flatnonzero(exact[:, attribute] != "#")
        if scale and len(asking):
            lows, highs = (_pairs(exact[asking, attribute]) * LEVELS).round().astype(int).T
            cuts = _cuts(scale, lows), _cuts(scale, highs + 1)
            exact[asking, attribute] = interval_words(*cuts, repr)
            rounded[asking, attribute] = interval_words(*_rounded_ends(scale, lows, highs), repr)
    return dict(zip(COLUMNS, map(joined_rows, (exact, rounded)), strict=True))


def from_text(texts: Sequence[str], attributes: int) -> tuple[Any, Any]:
    """Lows and highs, by rule and attribute. A category c lies between c - ½ and c."""
    words = _words(texts, attributes)
    bounds = np.full((*words.shape, 2), [-np.inf, np.inf])
    asked = words != "#"
    bounds[asked] = _pairs([w if ":" in w else f"{int(w) - 0.5}:{w}" for w in words[asked]])
    return bounds[..., 0], bounds[..., 1]


def _words(texts: Sequence[str], attributes: int) -> Any:
    words = np.array(" ".join(texts).split(), object)
    if len(words) != len(texts) * attributes:
        raise ValueError("the conditions do not fit the table")
    return words.reshape(len(texts), attributes)


def _pairs(words: Any) -> Any:
    return np.array(" ".join(words).replace(":", " ").split(), float).reshape(len(words), 2)


def _cuts(scale: Scale, levels: Any) -> Any:
    """The greatest number below each level, to the last bit, by bisection."""
    levels, places = np.unique(levels, return_inverse=True)
    least, most = scale.levels(scale.values[[0, -1]])
    cuts = np.where(levels <= least, -np.inf, np.inf)
    inner = (least < levels) & (levels <= most)
    # The inverse is off by far less than this.
    below = np.nextafter(scale.numbers(levels[inner] - 1e-9), -np.inf)
    above = np.nextafter(scale.numbers(levels[inner] + 1e-9), np.inf)
    while ((below < (middle := below / 2 + above / 2)) & (middle < above)).any():
        reaches = scale.levels(middle) >= levels[inner]
        below, above = np.where(reaches, below, middle), np.where(reaches, middle, above)
    cuts[inner] = below
    return cuts[places]


def _rounded_ends(scale: Scale, lows: Any, highs: Any) -> tuple[Any, Any]:
    """The least and the most that match. An end beyond all training values is infinite."""
    values = np.concatenate([[-np.inf], scale.values, [np.inf]])
    first, stop = 1 + np.searchsorted(scale.levels(scale.values), [lows, highs + 1])
    whole = scale.is_whole & (first < stop)
    least = _rounded_up(scale.numbers(lows), values[first - 1], values[first], whole)
    most = -_rounded_up(-scale.numbers(highs + 0.5), -values[stop], -values[stop - 1], whole)
    return least, most + 0.0


def _rounded_up(bounds: Any, outside: Any, inside: Any, whole: Any) -> Any:
    """In the fewest digits, from three up, that still part two neighbouring training values."""
    found = np.where(np.isinf(outside), outside, inside)
    is_open = np.isfinite(outside) & np.isfinite(inside)
    exponents = np.floor(np.log10(np.abs(bounds), where=bounds != 0, out=np.zeros(len(bounds))))
    candidates = np.where(whole, np.ceil(bounds), np.nan)
    for digits in range(3, 17):
        fits = is_open & (outside < candidates) & (candidates <= inside)
        found[fits], is_open = candidates[fits], is_open & ~fits
        if not is_open.any():
            break
        decimals = np.clip(digits - 1 - exponents, -300, 300)
        up, down = 10.0 ** np.maximum(decimals, 0), 10.0 ** np.maximum(-decimals, 0)
        candidates = np.round(bounds * up / down) * down / up
    return found
