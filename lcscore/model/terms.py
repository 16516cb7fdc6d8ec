"""A condition as a list of terms, each of which bounds one input from one side, or fixes it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lcscore.conditions.interval_text import bounds_as_text, levels_of, words_in
from lcscore.interface.spaces import LEVELS, MISSING, BitStrings, Space


class Term(NamedTuple):
    position: int
    low: int  # a level, or a bit
    high: int

    def is_met_by(self, inputs: np.ndarray) -> np.ndarray:
        column = inputs[:, self.position]
        return (self.low <= column) & (column <= self.high) | (column == MISSING)


def terms_of(condition: str, space: Space) -> list[Term]:
    if isinstance(space, BitStrings):
        return [Term(i, int(bit), int(bit)) for i, bit in enumerate(condition) if bit != "#"]
    words, terms = words_in([condition], space.length), []
    for i, low, high in zip(words.attributes.tolist(), *levels_of(words).tolist(), strict=True):
        sides = [(low, high)] if space.categorical[i] else [(low, LEVELS), (0, high)]
        terms += [Term(i, *side) for side in sides if side != (0, LEVELS)]
    return terms


def condition_of(terms: Sequence[Term], space: Space) -> str:
    lows, highs = np.zeros(space.length, int), np.full(space.length, LEVELS)
    for i, low, high in terms:
        lows[i], highs[i] = max(lows[i], low), min(highs[i], high)
    if isinstance(space, BitStrings):
        return "".join(np.where(lows == highs, lows.astype(str), "#"))
    return str(bounds_as_text(lows[None], highs[None], space.categorical)[0].decode())
