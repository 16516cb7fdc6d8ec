"""Seeded property tests at the corners of every parameter's range."""

from random import Random

import numpy as np
import pytest

import lcscore
from lcscore import FAMILIES, LEARNERS
from lcscore.catalog import settle

PROBLEMS = [
    ("multiplexer", {"bits": 3}),
    ("multiplexer", {"bits": 70}),
    ("parity", {"bits": 1, "relevant_bits": 1}),
    ("majority", {"bits": 64}),
    ("carry", {"bits": 126}),
    ("maze", {"layout": "woods2"}),
    ("maze", {"layout": "woods1", "slip": 1}),
    ("real_multiplexer", {"dimensions": 3}),
    ("checkerboard", {"dimensions": 16}),
]
SHARES = ("c_bid", "bid_tax", "life_tax")


def corners(parameter):
    if parameter.name == "population_size":
        return [2, 3, 8, 9, 64, 513]
    if parameter.choices:
        return parameter.choices
    if parameter.type in (int, float):
        return [parameter.low, parameter.high]
    return [True, False] if parameter.type is bool else [parameter.default]


def suits(learner, family, settings):
    kind, problem = LEARNERS[learner], FAMILIES[family]
    if learner == "xcsf":  # whose weights grow with the inputs, and their covariances faster
        most = 16 if settings.get("predictor") == "quadratic" else 70
        if settings.get("bits", 24 * problem.multi_step) > most:
            return False
    if problem.real_inputs:
        return kind.takes_reals
    if problem.multi_step:
        has_room = settings.get("population_size", 8) >= 8 or not kind.predicts_payoff
        return has_room and not kind.is_supervised
    return learner != "q_learning" or settings["bits"] < 20


def affordable(chosen, usual):
    """Bids and taxes, cut down in proportion if a rule could not pay them."""
    shares = {name: chosen.get(name, usual[name]) for name in SHARES if name in usual}
    if (total := sum(shares.values())) <= 1:
        return chosen
    return chosen | {k: max(v / total * (1 - 1e-9), min(v, 1e-12)) for k, v in shares.items()}


def assert_sound(result, settings):
    for name, values in (result.summary | result.curve | result.population).items():
        if name not in ("condition", "message", "converged_at"):
            assert np.isfinite(np.ma.filled(values, 0)).all(), name
    rules = result.population
    kinds = set(zip(rules["condition"], rules.get("message", rules["action"]), strict=True))
    assert len(rules["condition"]) == result.summary["macroclassifiers"]
    # Unless an interval's genes are ordered, different ones may give the same bounds.
    if "dimensions" not in settings or settings.get("representation") == "ordered":
        assert len(kinds) == len(rules["condition"])
    assert rules["numerosity"].sum() == result.curve["microclassifiers"][-1]
    assert result.curve["microclassifiers"].max() <= settings.get("population_size", np.inf)
    assert 0 <= result.summary["final_performance"] <= 1 + 1e-12
    for name in "numerosity", "fitness", "strength", "action_set_size":
        assert np.all(rules.get(name, 1) > 0), name
    # Each copy of a UCS rule has a fitness of up to 1.
    most = settings.get("population_size", 400) if "vote" in rules else 1
    assert np.all(rules.get("fitness", 1) <= most * (1 + 1e-9))


@pytest.mark.parametrize("learner", LEARNERS)
def test_numbers_stay_finite_and_counts_agree_at_the_corners(learner):
    """Every case must run: a refusal fails the test."""
    random, parameters = Random(learner), LEARNERS[learner].parameters
    alone = [{p.name: value} for p in parameters for value in corners(p)]
    together = [
        {p.name: random.choice(corners(p)) for p in parameters if random.random() < 0.5}
        for _ in range(150)
    ]
    for seed, chosen in enumerate(alone + together):
        family, settings = random.choice(
            [(f, s) for f, s in PROBLEMS if suits(learner, f, s | chosen)]
        )
        settings = (
            settings
            | affordable(chosen, settle(learner, family, settings, {}))
            | {"reward_noise": random.choice([0, 0, 1e12])}
        )
        slow = (
            family == "maze"
            or settings.get("predictor") == "quadratic"
            or settings.get("cycles") == 1024
        )
        settings |= {"trials": 12 if slow else 600, "record_every": 7}
        assert_sound(lcscore.run(learner, family, settings, seed), settings)
