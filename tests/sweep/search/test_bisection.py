"""The method, on curves whose thresholds are known."""

import math

import numpy as np
import pytest
from scipy.special import expit

from sweep.search.bisection import Bisection, Span

SIZES = Span(20, 2000, whole=True)


def search(chance, span=SIZES, seed=0, success=0.9, precision=0.1, max_runs=400):
    bisection, random = Bisection(span, success, precision, max_runs), np.random.default_rng(seed)
    while values := bisection.next_values():
        assert all(span.low <= value <= span.high for value in values)
        bisection.record(values, (random.random(len(values)) < chance(np.array(values))).tolist())
    return bisection


def rise(middle):
    return lambda size: expit(15 * np.log(size / middle))


@pytest.mark.parametrize("success", [0.5, 0.9])
def test_intervals_cover_and_are_as_narrow_as_asked(success):
    covered = 0
    for seed, middle in enumerate(np.geomspace(40, 900, 60)):
        _, low, high = search(rise(middle), seed=seed, success=success).threshold
        covered += low <= math.ceil(middle * (success / (1 - success)) ** (1 / 15)) <= high
        assert high / low <= 1.1**2
    assert covered >= 52  # true coverage of 95% gives fewer once in 350 times


def test_a_sharp_step_is_found_exactly():
    assert (
        search(lambda size: size >= 7, Span(1, 50, whole=True), precision=0.001).threshold[0] == 7
    )


def test_a_span_from_zero_is_searched_evenly():
    _, low, high = search(lambda x: expit(60 * (x - 0.3)), Span(0, 1, whole=False)).threshold
    assert low <= 0.3 + math.log(9) / 60 <= high <= low + 0.1


@pytest.mark.parametrize("ceiling", [0, 0.6])
def test_none_in_range(ceiling):
    found = search(lambda size: ceiling * rise(100)(size))
    assert found.threshold == [math.inf] * 3 and not found.falls_again


def test_success_from_the_start():
    found = search(lambda size: np.ones(len(size)))
    assert found.threshold[0] == 20 and not found.falls_again


def test_success_that_falls_again_is_found_and_said():
    found = search(lambda size: rise(50)(size) * (1 - rise(130)(size)))
    assert 50 < found.threshold[0] < 70 and found.falls_again


def test_more_runs_continue_the_same_search():
    short, long = (search(rise(100), max_runs=runs) for runs in (20, 400))
    assert len(short.outcomes) == 20 and long.outcomes[:20] == short.outcomes
    assert (short.precise, long.precise) == (False, True)
