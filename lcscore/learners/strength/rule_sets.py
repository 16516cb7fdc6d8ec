"""Supplied rules: Goldberg's two sets for the mirrored multiplexer, or the user's file."""

import re
from functools import lru_cache
from typing import NamedTuple

from lcscore.errors import InputError
from lcscore.learners.genetic import MAX_POPULATION
from lcscore.parameters import Inputs
from lcscore.textfiles import numbered_lines, read_text

RANDOM = "random"
NAMED = {
    "perfect": "###000:0 ###100:1 ##0#01:0 ##1#01:1 #0##10:0 #1##10:1 0###11:0 1###11:1"
    " ######:0 ######:1",
    "hierarchy": "###000:0 ##0#01:0 #0##10:0 0###11:0 ######:1 0###11:1 ######:0",
}


class RuleFormat(NamedTuple):
    """Rules are `condition:outcome` words."""

    bits: int
    outcome: str  # a pattern
    outcome_is: str  # in words

    def read(self, name: str) -> Inputs:
        if name == RANDOM:
            return {}
        if name in NAMED:
            lines = [
                (f"rules={name} (made for mux6_mirrored)", rule) for rule in NAMED[name].split()
            ]
        else:
            lines = [(f"{name}, line {n}", line) for n, line in numbered_lines(read_text(name))]
        if not 1 <= len(lines) <= MAX_POPULATION:
            raise InputError(
                f"{name}: the file must hold 1 to {MAX_POPULATION:,} rules, one a line"
            )
        for place, rule in lines:
            self.parse(place, rule)
        return {"rules": " ".join(rule for _, rule in lines)}

    def parse(self, place: str, rule: str) -> tuple[str, str]:
        parts = re.fullmatch(r"([01#]+):(.+)", str(rule))
        if not parts:
            raise InputError(f"{place}: '{rule}' is no rule; write 0, 1 and #, a colon, the action")
        if len(parts[1]) != self.bits:
            raise InputError(
                f"{place}: the condition {parts[1]} has {len(parts[1])} symbols, but this learner"
                f" needs {self.bits} on this problem"
            )
        if not re.fullmatch(self.outcome, parts[2]):
            raise InputError(f"{place}: '{parts[2]}' must be {self.outcome_is}")
        return parts[1], parts[2]

    @lru_cache(4)  # noqa: B019
    def split(self, rules: str) -> tuple[list[str], list[str]]:
        """Conditions and outcomes. They are checked again, as kernels check no index."""
        pairs = [self.parse(f"rule {n}", rule) for n, rule in enumerate(rules.split(), 1)]
        return [condition for condition, _ in pairs], [outcome for _, outcome in pairs]
