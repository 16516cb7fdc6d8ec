"""Gymnasium environments. They run in Python, and call the learner's kernels step by step."""

import json
import math
import pickle
import re
from contextlib import suppress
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

WORDS = {
    **dict.fromkeys(("true", "yes", "on"), "true"),
    **dict.fromkeys(("false", "no", "off"), "false"),
    **dict.fromkeys(("null", "~"), "null"),
}
SCALAR = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|[^][{},:]+""")
NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
# To tell whether an environment is random as it is made, so many copies play so many steps.
COPIES, STEPS = 4, 1000


def make(name: str | None, options: str) -> Any:
    if name is None:
        raise InputError("this problem needs an environment: add env=FrozenLake-v1")
    try:
        import gymnasium
    except ImportError:
        raise InputError("problem=gymnasium needs the extra: pip install gymnasium") from None
    keywords = {key: _option(text) for key, text in _split(options).items()}
    try:
        return gymnasium.make(name, **keywords)
    except (gymnasium.error.Error, ImportError, KeyError, TypeError, ValueError) as error:
        with_options = f" with env_options='{options}' (name:value ...)" if options else ""
        raise InputError(f"env={name}{with_options}: {error}") from None


def _split(options: str) -> dict[str, str]:
    pairs = [option.partition(":") for option in options.split()]
    for key, colon, _ in pairs:
        if not colon:
            raise InputError(
                f"env_options='{options}': '{key}' is not name:value. A space separates "
                "options, so write none inside one"
            )
    return {key: text for key, _, text in pairs}


def _option(text: str) -> Any:
    """JSON, whose text needs no quotes. `no` must not arrive as a string, which would be true."""
    try:
        return json.loads(SCALAR.sub(lambda found: _as_json(found[0]), text))
    except ValueError:
        return text


def _as_json(scalar: str) -> str:
    if scalar.startswith('"') or NUMBER.fullmatch(scalar):
        return scalar
    return WORDS.get(scalar.lower()) or json.dumps(re.sub(r"^'(.*)'$", r"\1", scalar))


def read_inputs(settings: Settings) -> Inputs:
    """Options that are more than lower-case JSON, which gives their runs ids of their own.

    Stored runs without this input had their options read as lower-case JSON, or else as text.
    """
    changed = {}
    for key, text in _split(settings["env_options"]).items():
        plain = text
        with suppress(ValueError):
            plain = json.loads(text.lower())
        if json.dumps(plain) != json.dumps(_option(text)):
            changed[key] = _option(text)
    return {"env_options": json.dumps(changed)} if changed else {}


@lru_cache
def _shape(name: str | None, options: str) -> Shape:
    with make(name, options) as environment:
        from gymnasium.spaces import Discrete, MultiBinary

        observations, actions = environment.observation_space, environment.action_space
    if not isinstance(actions, Discrete) or not 2 <= actions.n <= MAX_ACTIONS:
        raise InputError(f"env={name}: actions must be Discrete(2 to {MAX_ACTIONS}), not {actions}")
    bits = states = 0
    if isinstance(observations, MultiBinary):
        bits = math.prod(observations.shape)
        states = 2 ** min(bits, MAX_BITS)
    elif all(isinstance(part, Discrete) for part in _parts(observations)):
        bits = sum(map(_width, _parts(observations)))
        states = math.prod(int(part.n) for part in _parts(observations))
    if not 1 <= bits <= MAX_BITS:
        raise InputError(
            f"env={name}: observations must be Discrete, a Tuple of Discrete or MultiBinary (up to "
            f"{MAX_BITS} bits), not {type(observations).__name__}"
        )
    if _is_made_at_random(name, options):
        raise InputError(
            f"env={name} with env_options='{options}' differs each time that it is made, so no run "
            "could be repeated. Fix what it draws with an option, as FrozenLake's desc:[SFH,FFG] "
            "does, or let it draw in reset(), from self.np_random"
        )
    return Shape(bits, int(actions.n), states)


def _parts(space: Any) -> tuple[Any, ...]:
    from gymnasium.spaces import Tuple

    return space.spaces if isinstance(space, Tuple) else (space,)


def _width(part: Any) -> int:
    return max(1, (int(part.n) - 1).bit_length())


def _is_made_at_random(name: str | None, options: str) -> bool:
    """Gymnasium seeds `reset` alone. Copies that merely look different must also play so."""
    return all(len({trait(name, options) for _ in range(COPIES)}) > 1 for trait in (_look, _play))


def _look(name: str | None, options: str) -> object:
    with make(name, options) as environment, suppress(Exception):
        return pickle.dumps(vars(environment.unwrapped))
    return object()  # what cannot be pickled is like no other


def _play(name: str | None, options: str) -> str:
    """What a new copy answers to fixed seeds and actions. An error is left for a run to report."""
    answers, ended = [], True
    with make(name, options) as environment, suppress(Exception):
        environment.action_space.seed(0)
        for step in range(STEPS):
            if ended:
                answers.append(np.ravel(environment.reset(seed=step)[0]).tolist())
            seen, reward, done, cut, _ = environment.step(environment.action_space.sample())
            ended = done or cut
            answers.append([np.ravel(seen).tolist(), reward, ended])
    return repr(answers)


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
        space = self.environment.observation_space
        self.parts = () if space.shape else _parts(space)
        self.input = np.zeros(words_for(self.bits), np.int64)
        self.max_steps = settings["max_steps"]
        self.reward_scale = settings["reward_scale"]

    def reset(self, testing: bool, random: Random) -> None:
        self.observation, _ = self.environment.reset(seed=random.below(2**32))
        self.score = 0.0

    def observe(self, random: Random) -> None:
        bits = np.ravel(self.observation)
        if self.parts:
            digits = ""
            for value, part in zip(bits.tolist(), self.parts, strict=True):
                if not 0 <= (number := int(value - part.start)) < part.n:
                    raise ValueError(f"the environment gave {value}, outside its {part}")
                digits += f"{number:0{_width(part)}b}"
            bits = np.fromiter(digits, np.uint8)
        self.input[:] = pack([bits])[0]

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
    read_inputs=read_inputs,
    defaults={"target": None, "window": 100, "trials": 2000, "max_steps": 1000},
    multi_step=True,
    best_performance=math.inf,
    interpreted_sample={"env": "FrozenLake-v1", "max_steps": 1},
)
