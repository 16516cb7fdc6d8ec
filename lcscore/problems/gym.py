"""Gymnasium environments. They run in Python, and call the learner's kernels step by step."""

import json
import math
from functools import lru_cache
from typing import Any

import numpy as np

from lcscore.errors import InputError
from lcscore.native.random import Normal, Random
from lcscore.parameters import TINY, Inputs, Parameter, Settings
from lcscore.problems.base import (
    MAX_ACTIONS,
    MAX_BITS,
    MAX_STEPS,
    REWARD_NOISE,
    TOP_REWARD,
    Family,
    Shape,
)
from lcscore.rules.conditions import words_for
from lcscore.rules.packing import pack


def make(name: str | None, options: str) -> Any:
    if name is None:
        raise InputError("this problem needs an environment: add env=FrozenLake-v1")
    try:
        import gymnasium
    except ImportError:
        raise InputError("problem=gymnasium needs the extra: pip install gymnasium") from None
    try:
        pairs = (option.split(":", 1) for option in options.split())
        return gymnasium.make(name, **{key: _option(value) for key, value in pairs})
    except (gymnasium.error.Error, ImportError, KeyError, TypeError, ValueError) as error:
        with_options = f" with env_options='{options}' (name:value ...)" if options else ""
        raise InputError(f"env={name}{with_options}: {error}") from None


def _option(text: str) -> Any:
    """`False` must not arrive as a string, which would be true."""
    try:
        return json.loads(text.lower())
    except ValueError:
        return text


@lru_cache
def _shape(name: str | None, options: str) -> Shape:
    with make(name, options) as environment:
        from gymnasium.spaces import Discrete, MultiBinary

        observations, actions = environment.observation_space, environment.action_space
    if not isinstance(actions, Discrete) or not 2 <= actions.n <= MAX_ACTIONS:
        raise InputError(f"env={name}: actions must be Discrete(2 to {MAX_ACTIONS}), not {actions}")
    if isinstance(observations, Discrete):
        states = int(observations.n)
        return Shape(max(1, (states - 1).bit_length()), int(actions.n), states)
    if (
        isinstance(observations, MultiBinary)
        and (bits := math.prod(observations.shape)) <= MAX_BITS
    ):
        return Shape(bits, int(actions.n), 2**bits)
    raise InputError(
        f"env={name}: observations must be Discrete or MultiBinary (up to {MAX_BITS} bits),"
        f" not {type(observations).__name__}"
    )


def shape(settings: Settings, inputs: Inputs) -> Shape:
    return _shape(settings["env"], settings["env_options"])


class GymEnvironment:
    """Offers what the trial loop uses of an `Environment`."""

    multi_step = True
    possible_score = 1
    reward_noise = 0.0
    noise: Normal

    def __init__(self, settings: Settings, inputs: Inputs, seed: int) -> None:
        self.environment = make(settings["env"], settings["env_options"])
        self.bits = shape(settings, inputs).bits
        self.input = np.zeros(words_for(self.bits), np.int64)
        self.max_steps = settings["max_steps"]
        self.reward_scale = settings["reward_scale"]

    def reset(self, testing: bool, random: Random) -> None:
        self.observation, _ = self.environment.reset(seed=random.below(2**32))
        self.score = 0.0

    def observe(self, random: Random) -> None:
        space = self.environment.observation_space
        if space.shape:
            self.input[:] = pack([np.ravel(self.observation)])[0]
        else:
            number = int(self.observation - space.start)
            if not 0 <= number < space.n:
                raise ValueError(f"the environment gave {self.observation}, outside its {space}")
            self.input[0] = int(f"{number:0{self.bits}b}"[::-1], 2)  # highest bit first

    def step(self, action: int, random: Random) -> None:
        outcome = self.environment.step(action + int(self.environment.action_space.start))
        self.observation, self.done, self.cut = outcome[0], bool(outcome[2]), bool(outcome[3])
        self.score += float(outcome[1])
        self.reward = self.payoff = self.reward_scale * float(outcome[1])
        if not math.isfinite(self.payoff):
            raise ValueError(f"the environment gave a reward of {outcome[1]}")
        if self.reward_noise:
            self.reward += self.reward_noise * self.noise.draw()


FAMILY = Family(
    "a Gymnasium environment with discrete actions and observations",
    (
        Parameter("env", str, None, "the id for gymnasium.make", nullable=True, structural=True),
        Parameter(
            "env_options",
            str,
            "",
            "its keywords, as in 'is_slippery:false map_name:8x8'",
            structural=True,
        ),
        MAX_STEPS,
        Parameter("reward_scale", float, TOP_REWARD, "factor on the rewards learnt from", low=TINY),
        REWARD_NOISE,
    ),
    version=1,
    shape=shape,
    environment=GymEnvironment,
    defaults={"target": None, "window": 100, "trials": 2000, "max_steps": 1000},
    multi_step=True,
    best_performance=math.inf,
    interpreted_sample={"env": "FrozenLake-v1", "max_steps": 1},
)
