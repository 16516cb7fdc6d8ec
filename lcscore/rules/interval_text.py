"""Interval conditions as text, such as `0.1200:0.5000 # 3`: an interval, a wildcard, a category."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lcscore.spaces import LEVELS


def bounds_as_text(lows: Any, highs: Any, is_category: Any) -> Any:
    """One ASCII string for each row of levels."""
    words = np.full(lows.shape, "#", object)
    for rule, attribute in np.argwhere(highs - lows < LEVELS).tolist():
        low, high = int(lows[rule, attribute]), int(highs[rule, attribute])
        interval = f"{low / LEVELS:.4f}:{high / LEVELS:.4f}"
        words[rule, attribute] = str(low) if is_category[attribute] else interval
    return np.array([" ".join(row) for row in words], "S")


def bounds_from_text(texts: Sequence[str]) -> tuple[Any, Any]:
    """The lowest and the highest levels that match, each by rule and attribute."""
    bounds = np.array([[_bounds(word) for word in text.split()] for text in texts], np.int64)
    return bounds[..., 0], bounds[..., 1]


def _bounds(word: str) -> tuple[int, int]:
    if word == "#":
        return 0, LEVELS
    low, colon, high = word.partition(":")
    return (round(float(low) * LEVELS), round(float(high) * LEVELS)) if colon else (int(word),) * 2
