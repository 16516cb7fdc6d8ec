"""Supplied rules: Goldberg's two sets for the mirrored multiplexer, or the user's file."""

import re

from lcscore.errors import InputError
from lcscore.learners.base import MAX_POPULATION
from lcscore.textfiles import numbered_lines, read_text

RANDOM = "random"
NAMED = {
    "perfect": "###000:0 ###100:1 ##0#01:0 ##1#01:1 #0##10:0 #1##10:1 0###11:0 1###11:1"
    " ######:0 ######:1",
    "hierarchy": "###000:0 ##0#01:0 #0##10:0 0###11:0 ######:1 0###11:1 ######:0",
}


def read_rules(name: str, bits: int, outcome: str, outcome_is: str) -> str:
    if name in NAMED:
        lines = [(f"rules={name} (made for mux6_mirrored)", rule) for rule in NAMED[name].split()]
    else:
        lines = [(f"{name}, line {n}", line) for n, line in numbered_lines(read_text(name))]
    if not 1 <= len(lines) <= MAX_POPULATION:
        raise InputError(f"{name}: the file must hold 1 to {MAX_POPULATION:,} rules, one a line")
    return parse_rules(lines, bits, outcome, outcome_is)


def parse_rules(lines: list[tuple[str, str]], bits: int, outcome: str, outcome_is: str) -> str:
    """From (place, rule) pairs to `condition:outcome` words. `outcome` is a pattern."""
    for place, rule in lines:
        parts = re.fullmatch(r"([01#]+):(.+)", rule)
        if not parts:
            raise InputError(f"{place}: '{rule}' is no rule; write 0, 1 and #, a colon, the action")
        if len(parts[1]) != bits:
            raise InputError(
                f"{place}: the condition {parts[1]} has {len(parts[1])} symbols, but this learner"
                f" needs {bits} on this problem"
            )
        if not re.fullmatch(outcome, parts[2]):
            raise InputError(f"{place}: '{parts[2]}' must be {outcome_is}")
    return " ".join(rule for _, rule in lines)


def split_rules(rules: str) -> tuple[list[str], list[str]]:
    pairs = [rule.split(":") for rule in rules.split()]
    return [condition for condition, _ in pairs], [outcome for _, outcome in pairs]
