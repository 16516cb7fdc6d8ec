"""Which rows a stored condition matches. A bit counts as an attribute with the values 0 and 1."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from lcscore.tables import bounds
from lcscore.tables.examples import Coding

PAIRS_AT_ONCE = 2**21  # of a rule and a row
GAP = -1


class Conditions:
    """It compares a value's rank among all the rules' bounds, which is faster than the value."""

    def __init__(self, rules: Mapping[str, Any], coding: Coding) -> None:
        self._bits = coding.bits
        if coding.bits:
            symbols = symbols_of(rules["condition"], coding.bits.length)
            lows, highs = (
                np.where(symbols == b"1", 0, -np.inf),
                np.where(symbols == b"0", 0, np.inf),
            )
        else:
            lows, highs = bounds.from_text(rules["bounds"], len(coding.heading.attributes))
        self._asks = (np.isfinite(lows) | np.isfinite(highs) | (lows == highs)).T
        self._cuts = [np.unique(ends) for ends in np.concatenate([lows, highs]).T]
        self._lows, self._highs = self._ranks(lows), self._ranks(highs)

    def ranks(self, values: Any) -> Any:
        """Of rows like those of `Table.values`: by attribute and row."""
        return self._ranks(self._bits.flags(values) if self._bits else values)

    def matches(self, ranks: Any, rules: Any) -> Iterator[tuple[slice, Any]]:
        """For one slice of the rows after another: whether they match, by rule and row."""
        step = 1 + PAIRS_AT_ONCE // (1 + len(rules))
        for start in range(0, ranks.shape[1], step):
            part = ranks[:, start : start + step]
            found = np.ones((len(rules), part.shape[1]), bool)
            for attribute, column in enumerate(part):
                asking = np.flatnonzero(self._asks[attribute, rules])
                low, high = (
                    ends[attribute, rules[asking], None] for ends in (self._lows, self._highs)
                )
                found[asking] &= ((low < column) & (column <= high)) | (column == GAP)
            yield slice(start, start + step), found

    def _ranks(self, values: Any) -> Any:
        pairs = zip(self._cuts, values.T, strict=True)
        ranks = [np.where(np.isnan(each), GAP, cuts.searchsorted(each)) for cuts, each in pairs]
        return np.array(ranks, np.int16)


def symbols_of(conditions: Sequence[str], bits: int) -> Any:
    """By rule and bit."""
    return np.frombuffer("".join(conditions).encode(), "S1").reshape(len(conditions), bits)
