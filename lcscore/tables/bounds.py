"""Restates conditions on quantiles in the table's units, so that a model can do without the table.

Like a condition, the columns `bounds` and `rounded_bounds` have a word for each attribute: `#`, a
category's position, or `low:high`. In `bounds` a number matches if low < number ≤ high, exactly as
it did in the run. `rounded_bounds` are for people to read, and match the same training rows.
"""

from collections.abc import Sequence

import numpy as np

from lcscore.conditions.interval_text import (
    Words,
    interval_words,
    levels_of,
    with_wildcards,
    words_in,
)
from lcscore.tables.encodings import Scale

COLUMNS = ("bounds", "rounded_bounds")


def in_units(conditions: Sequence[str], scales: Sequence[Scale | None]) -> dict[str, np.ndarray]:
    words = words_in(conditions, len(scales))
    levels, texts = levels_of(words), np.empty((len(COLUMNS), len(words.rules)), object)
    for scale, own in zip(scales, words.by_attribute(len(scales)), strict=True):
        lows, highs = levels[:, own]
        if (words.is_interval[own] != bool(scale)).any():
            raise ValueError("the conditions do not fit the table")
        if not scale:
            texts[:, own] = list(map(str, lows.tolist()))
        elif len(own):
            below, last = np.split(_greatest_below(scale, np.concatenate([lows, highs + 1])), 2)
            rounded = _rounded_ends(scale, lows, highs)
            texts[:, own] = interval_words(below, last, repr), interval_words(*rounded, repr)
    places = (len(conditions), len(scales)), words.rules, words.attributes
    return {name: with_wildcards(*places, each) for name, each in zip(COLUMNS, texts, strict=True)}


def words_of(texts: Sequence[str], attributes: int) -> Words:
    """Category c becomes c - ½ to c."""
    words = words_in(texts, attributes)
    return words._replace(lows=words.lows - 0.5 * ~words.is_interval)


def from_text(texts: Sequence[str], attributes: int) -> tuple[np.ndarray, np.ndarray]:
    """The lows and the highs, by rule and attribute."""
    words, shape = words_of(texts, attributes), (len(texts), attributes)
    lows, highs, places = np.full(shape, -np.inf), np.full(shape, np.inf), words[:2]
    lows[places], highs[places] = words.lows, words.highs
    return lows, highs


def _greatest_below(scale: Scale, levels: np.ndarray) -> np.ndarray:
    """For each level, the greatest float whose own level is lower, found by bisection."""
    levels, places = np.unique(levels, return_inverse=True)
    least, most = scale.levels(scale.values[[0, -1]])
    cuts = np.where(levels <= least, -np.inf, np.inf)
    inner = (least < levels) & (levels <= most)
    # `numbers` is off by far less than 1e-9 levels, so these two bracket the answer.
    below = np.nextafter(scale.numbers(levels[inner] - 1e-9), -np.inf)
    above = np.nextafter(scale.numbers(levels[inner] + 1e-9), np.inf)
    while ((below < (middle := below / 2 + above / 2)) & (middle < above)).any():
        reaches = scale.levels(middle) >= levels[inner]
        below, above = np.where(reaches, below, middle), np.where(reaches, middle, above)
    cuts[inner] = below
    return cuts[places]


def _rounded_ends(
    scale: Scale, lows: np.ndarray, highs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each interval's least and greatest number. An end beyond the training values is infinite."""
    values = np.concatenate([[-np.inf], scale.values, [np.inf]])
    first, stop = 1 + np.searchsorted(scale.levels(scale.values), [lows, highs + 1])
    whole = scale.is_whole & (first < stop)
    least = _rounded_up(scale.numbers(lows), values[first - 1], values[first], whole)
    most = -_rounded_up(-scale.numbers(highs + 0.5), -values[stop], -values[stop - 1], whole)
    return least, most + 0.0


def _rounded_up(
    bounds: np.ndarray, outside: np.ndarray, inside: np.ndarray, whole: np.ndarray
) -> np.ndarray:
    """Round each bound to the fewest digits, from three up, with `outside` < it ≤ `inside`."""
    found = np.where(np.isinf(outside), outside, inside)
    is_left = np.isfinite(outside) & np.isfinite(inside)
    exponents = np.floor(np.log10(np.abs(bounds), where=bounds != 0, out=np.zeros(len(bounds))))
    candidates = np.where(whole, np.ceil(bounds), np.nan)
    for digits in range(3, 17):
        fits = is_left & (outside < candidates) & (candidates <= inside)
        found[fits], is_left = candidates[fits], is_left & ~fits
        if not is_left.any():
            break
        decimals = np.clip(digits - 1 - exponents, -300, 300)
        up, down = 10.0 ** np.maximum(decimals, 0), 10.0 ** np.maximum(-decimals, 0)
        candidates = np.round(bounds * up / down) * down / up
    return found
