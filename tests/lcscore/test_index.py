"""The match index and the hash table give what a scan gives, while rules come and go."""

import numpy as np
import pytest

from lcscore.conditions.base import ANY_ACTION
from lcscore.conditions.ternary import Ternary, from_text
from lcscore.interface.spaces import BitStrings
from lcscore.population.slots import NOWHERE, SlotList
from tests.lcscore.support import Probe


@Probe
def put(conditions, slot, draft, action):
    """Unless the rule is there already. Returns where it was."""
    found = conditions.find(conditions.of[draft], action)
    if found == NOWHERE:
        if conditions.is_in_use(slot):
            conditions.remove(slot)
        conditions.add(slot, conditions.of[draft], action)
    return found


@Probe
def match(conditions, action, found):
    conditions.match(conditions.input, False)
    conditions.collect(action, found, conditions.entries)


@pytest.mark.parametrize("bits", [1, 2, 3, 7, 24, 25, 63, 64, 65, 127, 128, 135])
@pytest.mark.parametrize(("capacity", "specified"), [(70, 2), (1100, 5), (4700, 8)])
def test_matching_and_finding_agree_with_a_scan(bits, capacity, specified):
    random, space, found = (
        np.random.default_rng(bits),
        BitStrings.of_length(bits),
        SlotList(capacity),
    )
    conditions = Ternary(space, capacity, 1, 2, {})
    share = min(specified / bits, 0.7)
    symbols = random.choice([*"01#"], (2 * capacity, bits), p=[share / 2, share / 2, 1 - share])
    texts = list(map("".join, symbols))
    slot_of, rule_in = {}, {}
    for text, words in zip(texts, from_text(texts, bits), strict=True):
        slot, action = int(random.integers(capacity)), int(random.integers(2))
        np.asarray(conditions.of)[capacity] = words
        assert put(conditions, slot, capacity, action) == slot_of.get((text, action), NOWHERE)
        if (text, action) not in slot_of:
            slot_of.pop(rule_in.get(slot), None)
            slot_of[text, action], rule_in[slot] = slot, (text, action)
    slots = np.array(sorted(rule_in))
    held = np.array([[*rule_in[slot][0]] for slot in slots])
    actions = np.array([rule_in[slot][1] for slot in slots])
    for shown in random.choice([*"01"], (10, bits)):
        conditions.input = space.read("".join(shown))
        matches = ((held == shown) | (held == "#")).all(axis=1)
        for action, chosen in (ANY_ACTION, True), (0, actions == 0), (1, actions == 1):
            match(conditions, action, found)
            assert found.slots[: found.size].tolist() == slots[matches & chosen].tolist()
