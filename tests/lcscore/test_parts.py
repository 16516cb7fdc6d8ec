"""The shared parts: portable maths, genetic operators and the roulette wheel."""

import copy
import ctypes
import math
from collections import Counter

import numpy as np
import pytest

from lcscore.compiler import maths
from lcscore.compiler.random import Random
from lcscore.compiler.structs import CACHE_LINE, LAZY_BYTES, Array, Struct
from lcscore.conditions.mutation import Mutator
from lcscore.conditions.ternary import Ternary, from_text
from lcscore.interface.spaces import BitStrings
from lcscore.population.wheel import Wheel
from tests.lcscore.support import Probe, assert_drawn_from

MOST_SWITCHES = {"one_point": 1, "two_point": 2, "uniform": 69}


class Parent(Struct):
    flag: bool
    cells: Array[int]
    share: float


class Child(Parent):
    other_flag: bool
    random: Random
    count: int

    @Probe
    def turn(self):
        self.flag, self.other_flag = self.other_flag, self.flag
        self.count += self.random.state + len(self.cells)
        self.cells[len(self.cells) - 1] += 1
        self.share *= 2.0


@pytest.mark.parametrize("length", [1, LAZY_BYTES // 8 - 9, LAZY_BYTES])
def test_python_and_kernels_see_the_same_fields_and_a_copy_has_its_own(length):
    child = Child()
    child.flag, child.share, child.count = True, 0.25, -(2**40)
    child.random = Random(0, "any")
    child.allocate(cells=length)
    child.random.state = 7
    twin = copy.deepcopy(child)
    child.turn()
    assert (child.flag, child.other_flag, child.share) == (False, True, 0.5)
    assert child.count == 7 + length - 2**40
    assert child.cells.tolist() == [0] * (length - 1) + [1]
    assert child.cells.ctypes.data % CACHE_LINE == 0
    assert ctypes.sizeof(child) == 8 * Child._words
    assert (twin.flag, twin.share, twin.cells.any()) == (True, 0.25, False)


def pair_of(first, second):
    """Two conditions, and an input of ones."""
    inputs = BitStrings.of_length(len(first))
    pair = Ternary(inputs, 2, 0, 0, {})
    pair.of, pair.input = from_text([first, second], len(first)), inputs.read("1" * len(first))
    return pair


def texts(pair):
    return pair.as_text([0, 1]).astype(str).tolist()


@Probe
def cross(pair, kind, random):
    if kind == 0:
        pair.cross_at_one_point(pair.of[0], pair.of[1], random)
    elif kind == 1:
        pair.cross_at_two_points(pair.of[0], pair.of[1], random)
    else:
        pair.cross_uniformly(pair.of[0], pair.of[1], random)


@Probe
def mutate(pair, mutator):
    pair.mutate_freely(pair.of[0], mutator)
    pair.mutate_in_niche(pair.of[1], pair.input, mutator)
    return mutator.mutate_action(1, 3)


def test_exp_and_log_are_right_to_the_last_few_bits():
    for x in np.random.default_rng(0).uniform(-1, 1, 2000).tolist():
        for scaled in x, 690 * x:
            assert maths.exp(scaled) == pytest.approx(math.exp(scaled), rel=1e-15, abs=0)
            y = math.exp(scaled)
            assert maths.log(y) == pytest.approx(math.log(y), rel=1e-15, abs=0)


def test_the_generator_is_splitmix64():
    random = Random(0, "")
    random.state = 0
    assert [random.word() % 2**64 for _ in range(2)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


@pytest.mark.parametrize(("kind", "most_switches"), MOST_SWITCHES.items())
def test_crossover_swaps_whole_symbols_across_words(kind, most_switches):
    random, swapped = Random(0, kind), []
    for _ in range(3000):
        pair = pair_of("1" * 70, "#" * 70)
        cross(pair, list(MOST_SWITCHES).index(kind), random)
        first, second = texts(pair)
        assert first == second.translate(str.maketrans("1#", "#1"))
        swapped.append([symbol == "#" for symbol in first])
    assert np.diff(swapped, axis=1).sum(axis=1).max() <= most_switches
    position = np.arange(70)
    expected = {
        "one_point": position / 70,
        "two_point": 2 * (position + 1) * (70 - position) / 71**2,
        "uniform": 0.5,
    }
    np.testing.assert_allclose(np.mean(swapped, axis=0), expected[kind], atol=0.04)


@pytest.mark.parametrize("mu", [0.04, 0.5])
def test_each_site_mutates_with_chance_mu(mu):
    mutator, changes, actions = Mutator(Random(0, "mutation")), Counter(), Counter()
    mutator.use_rate(mu)
    for _ in range(2000):
        before = ["01#" * 23, "1#1" * 23]
        pair = pair_of(*before)
        actions[mutate(pair, mutator)] += 1
        for kind, old, new in zip(("free", "niche"), before, texts(pair), strict=True):
            changes.update((kind, *symbols) for symbols in zip(old, new, strict=True))
    for old in "01#":
        chances = [1 - mu if new == old else mu / 2 for new in "01#"]
        assert_drawn_from([changes["free", old, new] for new in "01#"], chances)
    assert_drawn_from([changes["niche", "1", new] for new in "01#"], [0, 1 - mu, mu])
    assert_drawn_from([changes["niche", "#", new] for new in "01#"], [0, mu, 1 - mu])
    assert_drawn_from([actions[action] for action in range(3)], [mu / 2, 1 - mu, mu / 2])


@pytest.mark.parametrize("huge", [1e6, 1e200])
def test_small_weights_survive_a_huge_one(huge):
    wheel, random, weights = Wheel(600, 1.2), Random(0, "wheel"), np.arange(600.0) % 7

    def draw():
        while True:
            if wheel.is_stale(600):
                wheel.weights[:] = weights
                wheel.rebuild(600)
            slot = wheel.propose(random)
            if wheel.accepts(slot, float(weights[slot]), random):
                return slot

    draw()
    weights[70] = huge * 600
    wheel.allow(70, huge * 600)
    assert draw() == 70
    weights[70] = 0
    wheel.clear(70)
    assert_drawn_from(
        np.bincount([draw() for _ in range(30_000)], minlength=600), weights / weights.sum()
    )
