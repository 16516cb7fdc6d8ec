import itertools
import random
from contextlib import nullcontext
from functools import partial
from typing import ClassVar

import gymnasium
import numba.core.event
import numpy as np
import pytest
from gymnasium import spaces

import lcscore
from lcscore.compiler.random import Random
from lcscore.problems.gym.options import keywords_of
from lcscore.problems.gym.spaces import AsBits, AsLevels, inputs_for, scales_of
from lcscore.runs.experiment import Experiment
from lcscore.runs.readiness import digest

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


class Guess(gymnasium.Env):
    """The right action is the position of the observation among `values`."""

    action_space = spaces.Discrete(2)
    made: ClassVar[list] = []

    def __init__(self, space=action_space, values=(0, 1), reward=None, ends=True):
        self.observation_space, self.values, self.reward, self.ends = space, values, reward, ends
        self.closings = 0
        self.made.append(self)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.right = int(self.np_random.integers(2))
        return self.values[self.right], {}

    def step(self, action):
        reward = self.reward() if self.reward else float(action == self.right)
        return self.values[self.right], reward, self.ends, False, {}

    def close(self):
        self.closings += 1


def registered(limit=None, **options):
    """The settings of a short run of such a `Guess`."""
    Guess.made.clear()
    gymnasium.registry.pop("Guess-v0", None)
    maker = partial(Guess, **options)
    gymnasium.register("Guess-v0", maker, max_episode_steps=limit, disable_env_checker=True)
    return {"env": "Guess-v0", "trials": 300, "check_episodes": 50}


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
    ("text", "value"),
    [
        ("False", False),
        ("NULL", None),
        ("1E3", 1000.0),
        ("[True,-1]", [True, -1]),
        ("8X8", "8X8"),
        ("C:/a,b", "C:/a,b"),
        ('"no"', "no"),
        ("no", False),
        ("Yes", True),
        ("off", False),
        ("~", None),
        ('["SF","FG"]', ["SF", "FG"]),
        ("['SF','FG']", ["SF", "FG"]),
        ("[SF,FG]", ["SF", "FG"]),
        ('{"Key":on}', {"Key": True}),
    ],
)
def test_an_option_arrives_as_written(text, value):
    assert repr(keywords_of(f"x:{text}")) == repr({"x": value})


def test_copies_that_only_look_different_are_accepted():
    summary = lcscore.run("xcs", "gymnasium", {"env": "Numbered-v0", "trials": 1000}).summary
    assert summary["final_performance"] == 1


def test_a_lake_of_ones_own_is_learnt():
    settings = LAKE | {"env_options": "desc:[SFH,FFG] is_slippery:no", "trials": 200}
    assert lcscore.run("q_learning", "gymnasium", settings).summary["final_performance"] == 1


@pytest.mark.parametrize(
    ("name", "observation", "bits"),
    [("Blackjack-v1", (21, 10, 1), "10101" + "1010" + "1"), ("FrozenLake-v1", 13, "1101")],
)
def test_each_part_of_an_observation_is_written_in_binary(name, observation, bits):
    environment = Experiment("q_learning", "gymnasium", {"env": name}, 0).problem
    environment.observation = observation
    environment.observe(Random(0, "test"))
    assert (environment.space.length, environment.input[0]) == (len(bits), int(bits[::-1], 2))


def test_a_multi_discrete_is_written_as_a_tuple_of_its_parts():
    grid = spaces.MultiDiscrete([[2, 3], [5, 4]], start=[[0, -1], [10, 0]])
    parts = [
        spaces.Discrete(n, start=s) for n, s in zip(grid.nvec.flat, grid.start.flat, strict=True)
    ]
    assert inputs_for(grid) == inputs_for(spaces.Tuple(parts)) == (8, 120)
    seen = np.array([[1, -1], [14, 2]])
    assert AsBits(grid)(seen) == AsBits(spaces.Tuple(parts))((1, -1, 14, 2)) == 0b01001001
    with pytest.raises(ValueError, match="gave 15, outside"):
        AsBits(grid)(seen + np.array([[0, 0], [1, 0]]))


def test_a_box_is_scaled_by_its_bounds_or_squashed_where_it_has_none():
    largest = np.finfo(np.float32).max
    lows, highs = np.float32([[-2, -np.inf, 0, -largest, 3, 0], [2, np.inf, np.inf, largest, 3, 1]])
    box = spaces.Box(lows, highs)
    levels = AsLevels(box, scales_of(box, []))
    assert levels(np.float32([1, -1, 3, 0, 3, 0.5])).tolist() == [7500, 2500, 7500, 5000, 0, 5000]
    ends = levels(np.float32([9, -np.inf, np.inf, largest, 4, np.nan]))
    assert ends.tolist() == [10_000, 0, 10_000, 10_000, 0, -1]
    assert inputs_for(spaces.Dict(a=spaces.Discrete(2))) is None


@pytest.mark.parametrize(
    ("low", "high", "dtype", "values"),
    [
        (-np.inf, np.inf, np.int64, (0, 5)),
        (-np.inf, np.inf, np.float32, (100, 200)),
        (-np.inf, np.inf, np.float64, (1e-9, 2e-9)),
        (-np.inf, np.inf, np.float64, (1e9, 1e9 + 1)),
        (0, np.inf, np.float32, (1000, 1001)),
        (-np.inf, 0, np.float32, (-3e-5, -1e-5)),
        (-(2**31), 2**31 - 1, np.int32, (7, 8)),
        (0, 255, np.uint8, (0, 1)),
        (-1e6, 1e6, np.float32, (0.25, 0.5)),
    ],
)
def test_any_box_tells_its_observations_apart(low, high, dtype, values):
    settings = registered(
        space=spaces.Box(low, high, (1,), dtype), values=np.array(values, dtype)[:, None]
    )
    assert lcscore.run("xcs", "gymnasium", settings).summary["final_performance"] == 1


def test_numbers_beyond_the_sample_stay_apart_within_finite_bounds():
    box = spaces.Box(0, 1000, (1,))
    levels = AsLevels(box, scales_of(box, [[0], [1], [2]]))
    assert (np.diff([levels([x])[0] for x in (0, 1, 2, 500, 750, 1000)]) > 1000).all()


@pytest.mark.parametrize(
    ("limit", "given", "steps"), [(1500, {}, 1500), (1500, {"max_steps": 7}, 7), (None, {}, 1000)]
)
def test_only_a_given_max_steps_cuts_an_environments_own_limit(limit, given, steps):
    settings = registered(limit, reward=lambda: 1, ends=False) | given
    experiment = Experiment(
        "q_learning", "gymnasium", settings | {"trials": 1, "check_episodes": 2}, 0
    )
    assert experiment.finish().summary["final_performance"] == steps
    assert experiment.problem.cut and not experiment.problem.done
    assert experiment.problem.case == 2


def test_the_global_generators_follow_the_run_and_are_left_as_they_were():
    def numbers(seed, **more):
        result = lcscore.run("q_learning", "gymnasium", settings | more, seed)
        return result.curve["score"].tolist(), result.summary["final_performance"]

    def next_draws():
        return random.random(), np.random.rand()

    settings = registered(reward=lambda: sum(next_draws())) | {"window": 10, "record_every": 10}
    random.seed(5), np.random.seed(5)
    expected = next_draws()
    random.seed(5), np.random.seed(5)
    first = numbers(1)
    assert next_draws() == expected
    assert numbers(2) != first == numbers(1) == numbers(1, target=0.1)  # a target adds checks


def test_an_environment_that_samples_its_spaces_is_seeded():
    space = spaces.Discrete(2)
    settings = registered(space=space, reward=space.sample)
    assert len({digest(lcscore.run("q_learning", "gymnasium", settings)) for _ in range(2)}) == 1


@pytest.mark.parametrize("ending", [None, ValueError, KeyboardInterrupt])
def test_every_environment_is_closed(ending):
    def reward():
        if ending:
            raise ending
        return 0

    with pytest.raises(ending) if ending else nullcontext():
        lcscore.run("q_learning", "gymnasium", registered(reward=reward))
    assert Guess.made and all(environment.closings == 1 for environment in Guess.made)


def test_cartpole_is_balanced_far_longer_than_at_random():
    settings = {"env": "CartPole-v1", "trials": 400, "check_episodes": 10}
    summary = lcscore.run("xcs", "gymnasium", settings).summary
    assert summary["mean_performance"] > 2 * summary["mean_training_performance"]
    with pytest.raises(lcscore.InputError, match="needs bits"):
        lcscore.run("zcs", "gymnasium", {"env": "CartPole-v1"})
