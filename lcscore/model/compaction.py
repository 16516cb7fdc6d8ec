"""Finds few rules that still do the job, by halving as QuickXplain does (Junker, 2004)."""

from collections.abc import Callable
from typing import Any

import numpy as np


def few_of(rules: Any, totals_of: Callable[[Any], Any], suffice: Callable[[Any], bool]) -> Any:
    """Some of `rules`, which come best first, whose totals `suffice` as those of all do."""

    def needed(candidates: Any, beside: Any) -> Any:
        if suffice(beside):
            return candidates[:0]
        if len(candidates) <= 1:
            return candidates
        better, worse = np.array_split(candidates, 2)
        worse = needed(worse, beside + totals_of(better))
        return np.concatenate([needed(better, beside + totals_of(worse)), worse])

    # A rule may have been needed only to outvote one that went later.
    while len(fewer := needed(rules, totals_of(rules[:0]))) < len(rules):
        rules = fewer
    return rules
