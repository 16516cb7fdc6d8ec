"""The match index and the hash table give what a scan gives, while rules come and go."""

import numpy as np
import pytest

from lcscore.conditions.base import ANY_ACTION
from lcscore.conditions.interval_text import bounds_from_text
from lcscore.conditions.intervals import Intervals
from lcscore.conditions.ternary import Ternary, from_text
from lcscore.interface.spaces import LEVELS, MISSING, BitStrings, RealVectors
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


@pytest.mark.parametrize("distinct", [None, 3, 32, 33, 500])
@pytest.mark.parametrize(
    ("attributes", "capacity"), [(2, 7000), (6, 800), (5, 4700), (16, 1100), (17, 1100), (70, 600)]
)
def test_intervals_match_as_their_bounds_say_whatever_levels_were_expected(
    attributes, capacity, distinct
):
    random, found = np.random.default_rng(attributes), SlotList(capacity)
    is_label = np.arange(attributes) % 4 == 3
    settings = {"representation": "ordered", "cover_spread": 1}
    settings |= {"mutation_step": 0, "mutation_switch": 0}
    conditions = Intervals(RealVectors(tuple(is_label)), capacity, 1, 2, settings)
    assert conditions.is_scanned == (attributes in (2, 6))
    usual = np.sort(random.choice(LEVELS + 1, distinct or 50, replace=False))
    if distinct:
        conditions.expect([np.arange(distinct) if label else usual for label in is_label])

    def levels(count, strays):
        """Some lie just beside the usual ones."""
        numbers = random.choice(usual, (count, attributes))
        numbers += random.integers(-1, 2, numbers.shape) * (random.random(numbers.shape) < strays)
        labels = random.choice(
            [0, 1, 2, 40], numbers.shape, p=[0.5, 0.3, 0.2 - strays / 9, strays / 9]
        )
        return np.where(is_label, labels, numbers.clip(0, LEVELS))

    ends = np.sort([levels(2 * capacity, 0.5), levels(2 * capacity, 0.5)], axis=0)
    is_wild = random.random(ends.shape[1:]) > min(3 / attributes, 0.9)
    lows = np.where(is_wild, 0, ends[0])
    highs = np.where(is_wild, LEVELS, np.where(is_label, ends[0], ends[1]))
    firsts, seconds = np.where(is_wild & is_label, -1, lows), np.where(is_label, 0, highs)
    rule_in = {}
    for rule, genes in enumerate(np.stack([firsts, seconds], axis=2)):
        np.asarray(conditions.of)[capacity], slot = genes.ravel(), int(random.integers(capacity))
        if put(conditions, slot, capacity, rule % 2) == NOWHERE:
            rule_in[slot] = rule
    slots, rules = np.transpose(sorted(rule_in.items()))
    shown = np.vstack([levels(20, 0), levels(20, 0.2)])
    shown[::4] = np.where(random.random((10, attributes)) < 0.3, MISSING, shown[::4])
    sizes = []
    for conditions.input in shown:
        inside = (lows[rules] <= conditions.input) & (conditions.input <= highs[rules])
        match(conditions, ANY_ACTION, found)
        expected = slots[(inside | (conditions.input == MISSING)).all(axis=1)]
        assert found.slots[: found.size].tolist() == expected.tolist()
        sizes.append(found.size)
    assert 0 < np.median(sizes) < len(slots)
    assert np.array_equal(
        bounds_from_text(conditions.as_text(slots).astype(str)), [lows[rules], highs[rules]]
    )
