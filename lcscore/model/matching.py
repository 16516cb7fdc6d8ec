"""Which rows a stored condition matches. A bit counts as an attribute with the levels 0 and 1."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lcscore.rules.bits import unpack
from lcscore.rules.interval_text import bounds_from_text
from lcscore.spaces import LEVELS, MISSING
from lcscore.tables.encodings import AsBits, AsLevels

Encoding = AsBits | AsLevels


def levels_of(values: Any, encoding: Encoding) -> Any:
    inputs = encoding.encode(values)
    is_packed = isinstance(encoding, AsBits)
    return (unpack(inputs, encoding.space.length) if is_packed else inputs).astype(np.int16)


def bounds_of(conditions: Sequence[str], encoding: Encoding) -> tuple[Any, Any]:
    """The lowest and the highest levels that match, each by rule and attribute."""
    lows: Any
    if not conditions:
        lows = highs = np.zeros((0, encoding.space.length))
    elif isinstance(encoding, AsBits):
        symbols = np.frombuffer("".join(conditions).encode(), "S1").reshape(len(conditions), -1)
        lows, highs = symbols == b"1", np.where(symbols == b"0", 0, LEVELS)
    else:
        lows, highs = bounds_from_text(conditions)
    if lows.shape[1] != encoding.space.length:
        raise ValueError("the conditions do not fit the table")
    return lows.astype(np.int16), highs.astype(np.int16)


def matches(levels: Any, lows: Any, highs: Any) -> Any:
    """By rule and row."""
    found = np.ones((len(lows), len(levels)), bool)
    for column, low, high in zip(np.ascontiguousarray(levels.T), lows.T, highs.T, strict=True):
        asking = np.flatnonzero(high - low < LEVELS)
        is_within = (low[asking, None] <= column) & (column <= high[asking, None])
        found[asking] &= is_within | (column == MISSING)
    return found
