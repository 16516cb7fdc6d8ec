import itertools

import gymnasium
import numba.core.event
import numpy as np
import pytest

import lcscore
from lcscore.native.random import Random
from lcscore.problems import gym
from lcscore.problems.gym_spaces import AsLevels, inputs_for
from lcscore.readiness import digest

LAKE = {"env": "FrozenLake-v1", "env_options": "is_slippery:False", "trials": 1000, "target": 0.99}


class CopyTheLastBit(gymnasium.Env):
    observation_space = gymnasium.spaces.MultiBinary([2, 2])
    action_space = gymnasium.spaces.Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.bits = self.np_random.integers(2, size=(2, 2), dtype=np.int8)
        return self.bits, {}

    def step(self, action):
        return self.bits.copy(), float(action - 5 == self.bits[1, 1]), True, False, {}


class Numbered(CopyTheLastBit):
    """No two copies look alike, but all play alike."""

    numbers = itertools.count()

    def __init__(self, **options):
        self.number, self.options = next(self.numbers), options


gymnasium.register("CopyTheLastBit-v0", CopyTheLastBit)
gymnasium.register("Numbered-v0", Numbered)


@pytest.mark.parametrize("learner", ["q_learning", "xcs"])
def test_frozen_lake_is_learnt_and_nothing_compiles_after_compile_learner(learner):
    lcscore.compile_learner(learner, "gymnasium")
    assert lcscore.is_compiled(learner, "gymnasium")
    with numba.core.event.install_recorder("numba:compiler_lock") as compiler:
        summary = lcscore.run(learner, "gymnasium", LAKE).summary
    assert summary["final_performance"] == 1
    assert summary["converged_at"] is not None
    assert not compiler.buffer


def test_a_slippery_lake_depends_on_the_seed_alone():
    settings = {"env": "FrozenLake-v1", "trials": 100}
    results = [lcscore.run("q_learning", "gymnasium", settings, seed) for seed in (1, 1, 2)]
    assert digest(results[0]) == digest(results[1]) != digest(results[2])
    assert results[0].summary["converged_at"] is None


def test_binary_observations_and_shifted_actions():
    result = lcscore.run("xcs", "gymnasium", {"env": "CopyTheLastBit-v0", "trials": 1000})
    assert result.summary["final_performance"] == 1
    assert {"###0", "###1"} <= set(result.rules()["condition"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "add env="),
        ({"env": "FrozenLake-v1", "env_options": "map_name:null"}, "differs each time"),
        ({"env": "FrozenLake-v1", "env_options": "desc:[SF, FG]"}, "is not name:value"),
        ({"env": "FrozenLake-v1", "env_options": "is_slippery: no"}, "is not name:value"),
        ({"env": "Pendulum-v1"}, "actions must be Discrete"),
        ({"env": "FrozenLak-v1"}, "env=FrozenLak-v1"),
        ({"env": "FrozenLake-v1", "env_options": "slippery:false"}, "slippery"),
    ],
)
def test_an_unfit_environment_is_refused(settings, message):
    with pytest.raises(lcscore.InputError, match=message):
        lcscore.read_inputs("xcs", "gymnasium", settings)


@pytest.mark.parametrize(
    ("text", "value", "keeps_its_id"),
    [
        ("False", False, True),
        ("NULL", None, True),
        ("1E3", 1000.0, True),
        ("[True,-1]", [True, -1], True),
        ("8X8", "8X8", True),
        ("C:/a,b", "C:/a,b", True),
        ('"no"', "no", True),
        ("no", False, False),
        ("Yes", True, False),
        ("off", False, False),
        ("~", None, False),
        ('["SF","FG"]', ["SF", "FG"], False),
        ("['SF','FG']", ["SF", "FG"], False),
        ("[SF,FG]", ["SF", "FG"], False),
        ('{"Key":on}', {"Key": True}, False),
    ],
)
def test_an_option_arrives_as_written(text, value, keeps_its_id):
    assert repr(gym.make("Numbered-v0", f"x:{text}").unwrapped.options) == repr({"x": value})
    settings = {"env": "Numbered-v0", "env_options": f"x:{text}"}
    assert (lcscore.read_inputs("xcs", "gymnasium", settings) == {}) == keeps_its_id


def test_a_lake_of_ones_own_is_learnt():
    settings = LAKE | {"env_options": "desc:[SFH,FFG] is_slippery:no", "trials": 200}
    assert lcscore.run("q_learning", "gymnasium", settings).summary["final_performance"] == 1


@pytest.mark.parametrize(
    ("name", "observation", "bits"),
    [("Blackjack-v1", (21, 10, 1), "10101" + "1010" + "1"), ("FrozenLake-v1", 13, "1101")],
)
def test_each_part_of_an_observation_is_written_in_binary(name, observation, bits):
    settings = {
        "env": name,
        "env_options": "",
        "max_steps": 1,
        "reward_scale": 1,
        "reward_noise": 0,
    }
    environment = gym.GymProblem(settings, {}, 0)
    environment.observation = observation
    environment.observe(Random(0, "test"))
    assert (environment.space.length, environment.input[0]) == (len(bits), int(bits[::-1], 2))


def test_a_box_is_scaled_by_its_bounds_or_squashed_where_it_has_none():
    largest = np.finfo(np.float32).max
    lows, highs = np.float32([[-2, -np.inf, 0, -largest, 3, 0], [2, np.inf, np.inf, largest, 3, 1]])
    levels = AsLevels(gymnasium.spaces.Box(lows, highs))
    assert levels(np.float32([1, -1, 3, 0, 3, 0.5])).tolist() == [7500, 2500, 7500, 5000, 0, 5000]
    ends = levels(np.float32([9, -np.inf, np.inf, largest, 4, np.nan]))
    assert ends.tolist() == [10_000, 0, 10_000, 10_000, 0, -1]
    assert inputs_for(gymnasium.spaces.Dict(a=gymnasium.spaces.Discrete(2))) is None


def test_cartpole_is_balanced_far_longer_than_at_random(monkeypatch):
    monkeypatch.setattr("lcscore.problems.base.CHECKED_EPISODES", 10)
    summary = lcscore.run("xcs", "gymnasium", {"env": "CartPole-v1", "trials": 400}).summary
    assert summary["mean_performance"] > 2 * summary["mean_training_performance"]
    with pytest.raises(lcscore.InputError, match="needs bits"):
        lcscore.run("zcs", "gymnasium", {"env": "CartPole-v1"})
