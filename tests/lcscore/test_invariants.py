"""Seeded property tests at the corners of every parameter's range."""

from random import Random

import numpy as np
import pytest

import lcscore
from lcscore import LEARNERS, InputError

PROBLEMS = [
    ("multiplexer", {"bits": 3}),
    ("multiplexer", {"bits": 70}),
    ("parity", {"bits": 1, "relevant_bits": 1}),
    ("majority", {"bits": 64}),
    ("carry", {"bits": 126}),
    ("maze", {"layout": "woods2"}),
    ("maze", {"layout": "woods1", "slip": 1}),
]


def corners(parameter):
    if parameter.name == "population_size":
        return [2, 3, 8, 9, 64, 513]
    if parameter.choices:
        return parameter.choices
    if parameter.type in (int, float):
        return [parameter.low, parameter.high]
    return [True, False] if parameter.type is bool else [parameter.default]


def assert_sound(result, settings):
    for name, values in (result.summary | result.curve | result.population).items():
        if name not in ("condition", "message", "converged_at"):
            assert np.isfinite(np.ma.filled(values, 0)).all(), name
    rules = result.population
    kinds = set(zip(rules["condition"], rules.get("message", rules["action"]), strict=True))
    assert len(kinds) == len(rules["condition"]) == result.summary["macroclassifiers"]
    assert rules["numerosity"].sum() == result.curve["microclassifiers"][-1]
    assert result.curve["microclassifiers"].max() <= settings.get("population_size", np.inf)
    assert 0 <= result.summary["final_performance"] <= 1 + 1e-12
    for name in "numerosity", "fitness", "strength", "action_set_size":
        assert np.all(rules.get(name, 1) > 0), name
    assert np.all(rules.get("fitness", 1) <= 1 + 1e-9)


@pytest.mark.parametrize("learner", LEARNERS)
def test_numbers_stay_finite_and_counts_agree_at_the_corners(learner):
    random, parameters, ran = Random(learner), LEARNERS[learner].parameters, 0
    alone = [{p.name: value} for p in parameters for value in corners(p)]
    together = [
        {p.name: random.choice(corners(p)) for p in parameters if random.random() < 0.5}
        for _ in range(150)
    ]
    for seed, chosen in enumerate(alone + together):
        family, settings = random.choice(PROBLEMS)
        settings = settings | chosen | {"reward_noise": random.choice([0, 0, 1e12])}
        slow = family == "maze" or settings.get("cycles") == 1024
        settings |= {"trials": 12 if slow else 600, "record_every": 7}
        try:
            result = lcscore.run(learner, family, settings, seed)
        except InputError:
            continue
        ran += 1
        assert_sound(result, settings)
    assert ran > 50
