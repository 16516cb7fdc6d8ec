"""Interval conditions as text, such as `0.1200:0.5000 # 3`: an interval, a wildcard, a category."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lcscore.spaces import LEVELS


def bounds_as_text(lows: Any, highs: Any, is_category: Any) -> Any:
    """One ASCII string for each row of levels."""
    words = np.full(lows.shape, "#", object)
    asked = highs - lows < LEVELS
    levels, places = np.unique([lows[asked], highs[asked]], return_inverse=True)
    ends = np.array([f"{level / LEVELS:.4f}" for level in levels.tolist()], object)[places]
    words[asked] = ends[0] + ":" + ends[1]
    labelled = asked & np.asarray(is_category, bool)
    words[labelled] = list(map(str, lows[labelled].tolist()))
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
