import gymnasium
import numpy as np
import pytest

import lcscore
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


gymnasium.register("CopyTheLastBit-v0", CopyTheLastBit)


@pytest.mark.parametrize("learner", ["q_learning", "xcs"])
def test_frozen_lake_is_learnt_and_nothing_compiles_after_the_rehearsal(learner):
    lcscore.compile_learner(learner, "gymnasium")
    assert lcscore.is_compiled(learner, "gymnasium")
    compiled = set(lcscore.cache_folder().iterdir())
    summary = lcscore.run(learner, "gymnasium", LAKE).summary
    assert summary["final_performance"] == 1
    assert summary["converged_at"] is not None
    assert set(lcscore.cache_folder().iterdir()) == compiled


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
        ({"env": "CartPole-v1"}, "observations must be Discrete or MultiBinary"),
        ({"env": "Pendulum-v1"}, "actions must be Discrete"),
        ({"env": "FrozenLak-v1"}, "env=FrozenLak-v1"),
        ({"env": "FrozenLake-v1", "env_options": "slippery:false"}, "slippery"),
    ],
)
def test_an_unfit_environment_is_refused(settings, message):
    with pytest.raises(lcscore.InputError, match=message):
        lcscore.read_inputs("xcs", "gymnasium", settings)
