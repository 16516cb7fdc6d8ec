import math
import subprocess
import sys

import pytest

import lcscore
from lcscore import FAMILIES, LEARNERS, Agent, InputError


@pytest.mark.parametrize(
    ("learner", "settings", "message"),
    [
        ("xcs", {"nu": 5}, "nu=5: nu must be a number from 0 to 1.*accuracy_power"),
        ("xcs", {"chi": 0.8}, "'chi': it is called 'nu'"),
        ("xcs", {"betta": 0.1}, "did you mean 'beta'"),
        ("xcs", {"beta": math.nan}, "beta=nan"),
        ("xcs", {"beta": True}, "beta=true"),
        ("xcs", {"epsilon0": 0}, "epsilon0=0"),
        ("xcs", {"population_size": 1.5}, "whole number from 2 to 1,000,000"),
        ("xcs", {"population_size": 10**400}, "whole number"),
        ("xcs", {"selection": "rank"}, "one of roulette, tournament"),
        ("xcs", {"bits": 7}, "bits=7: .* one of 3, 6, 11"),
        ("xcs", {"target": 99}, "target must be at most 1"),
        ("xcs", {"trials": 10**9, "record_every": 1}, "record_every must be at least 1000"),
        ("q_learning", {"bits": 37}, "past its limit"),
        ("bucket_brigade", {"c_bid": 0.9, "bid_tax": 0.2}, "sum must be at most 1"),
        ("bucket_brigade", {"rules": "perfect", "bits": 11}, "made for mux6_mirrored"),
        ("lcs", {}, "learner must be one of"),
    ],
)
def test_bad_settings_are_refused_by_name(learner, settings, message):
    with pytest.raises(InputError, match=message):
        lcscore.run(learner, "multiplexer", settings)


def test_defaults_are_canonical_and_a_name_has_one_type():
    types = {}
    for learner in LEARNERS:
        for family in FAMILIES:
            for name, parameter in lcscore.parameters_of(learner, family).items():
                assert repr(parameter.parse(parameter.default)) == repr(parameter.default)
                assert types.setdefault(name, parameter.type) is parameter.type


def test_equal_numbers_get_one_form():
    parameters = lcscore.parameters_of("xcs", "multiplexer")
    assert repr(parameters["population_size"].parse(1e3)) == "1000"
    assert repr(parameters["theta"].parse(3)) == "3.0"
    assert repr(parameters["mu"].parse(-0.0)) == "0.0"


def test_an_agent_refuses_calls_that_would_corrupt_it():
    agent = Agent("xcs", 3, 2)
    for call in lambda: agent.learn(0), lambda: agent.act("01"), lambda: agent.act("010", 2):
        with pytest.raises(InputError):
            call()
    agent.act([0, 1, 0])
    for call in lambda: agent.act("010"), lambda: agent.learn(math.nan):
        with pytest.raises(InputError):
            call()


def test_the_core_needs_numpy_and_numba_alone():
    others = "{'pandas', 'pyarrow', 'hydra', 'ray', 'gymnasium', 'sweep'}"
    script = f"import sys, lcscore; print(sorted({others} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
