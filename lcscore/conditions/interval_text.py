"""Interval conditions as text, such as `0.1200:0.5000 # 3`: an interval, a wildcard, a category."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lcscore.interface import LEVELS


def bounds_as_text(lows: Any, highs: Any, is_category: Any) -> Any:
    """One ASCII string for each row of levels."""
    words = np.full(lows.shape, "#", object)
    asked = highs - lows < LEVELS
    words[asked] = interval_words(lows[asked], highs[asked], lambda level: f"{level / LEVELS:.4f}")
    labelled = asked & np.asarray(is_category, bool)
    words[labelled] = list(map(str, lows[labelled].tolist()))
    return joined_rows(words)


def interval_words(lows: Any, highs: Any, spell: Callable[[Any], str]) -> Any:
    """`low:high` for each pair. Ends repeat, so each is spelt only once."""
    ends, places = np.unique([lows, highs], return_inverse=True)
    texts = np.array([spell(end) for end in ends.tolist()], object)[places]
    return texts[0] + ":" + texts[1]


def joined_rows(words: Any) -> Any:
    return np.array([" ".join(row) for row in words.tolist()], "S")


def bounds_from_text(texts: Sequence[str]) -> tuple[Any, Any]:
    """The lowest and the highest levels that match, each by rule and attribute."""
    bounds = np.array([[_bounds(word) for word in text.split()] for text in texts], np.int64)
    return bounds[..., 0], bounds[..., 1]


def _bounds(word: str) -> tuple[int, int]:
    if word == "#":
        return 0, LEVELS
    low, colon, high = word.partition(":")
    return (round(float(low) * LEVELS), round(float(high) * LEVELS)) if colon else (int(word),) * 2
