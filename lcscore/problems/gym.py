"""Gymnasium environments. They run in Python, and call the learner's kernels step by step."""

import json
import pickle
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from lcscore.errors import InputError
from lcscore.native.random import Random
from lcscore.parameters import TINY, Inputs, Settings, adapted, parameter
from lcscore.problems.base import MAX_STEPS, Problem
from lcscore.problems.gym_spaces import AsBits, AsLevels, inputs_for
from lcscore.rewards import MAX_REWARD, TOP_REWARD
from lcscore.spaces import MAX_ACTIONS, MAX_BITS, RealVectors, Shape

WORDS = {
    **dict.fromkeys(("true", "yes", "on"), "true"),
    **dict.fromkeys(("false", "no", "off"), "false"),
    **dict.fromkeys(("null", "~"), "null"),
}
SCALAR = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|[^][{},:]+""")
NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
# To tell whether an environment is random as it is made, so many copies play so many steps.
COPIES, STEPS = 4, 1000
BOX = "its observations are a Box"
# Neighbouring states differ little in value, so general rules or a busy GA blur the best action.
FOR_BOXES = {
    **{"p_wildcard": 0.0, "cover_spread": 0.15, "mutation_step": 0.05},
    **{"theta": 200, "gamma": 0.9, "population_size": 2000},
}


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


def _reread_options(options: str) -> Inputs:
    """Options that are more than lower-case JSON, which gives their runs ids of their own.

    Stored runs without this input had their options read as lower-case JSON, or else as text.
    """
    changed = {}
    for key, text in _split(options).items():
        plain = text
        with suppress(ValueError):
            plain = json.loads(text.lower())
        if json.dumps(plain) != json.dumps(_option(text)):
            changed[key] = _option(text)
    return {"env_options": json.dumps(changed)} if changed else {}


@lru_cache
def _shape(name: str | None, options: str) -> Shape:
    with make(name, options) as environment:
        from gymnasium.spaces import Discrete

        observations, actions = environment.observation_space, environment.action_space
    if not isinstance(actions, Discrete) or not 2 <= actions.n <= MAX_ACTIONS:
        raise InputError(f"env={name}: actions must be Discrete(2 to {MAX_ACTIONS}), not {actions}")
    if (inputs := inputs_for(observations)) is None:
        raise InputError(
            f"env={name}: observations must be Discrete, a Tuple of Discrete, MultiBinary or Box "
            f"(up to {MAX_BITS} bits or numbers), not {type(observations).__name__}"
        )
    if _is_made_at_random(name, options):
        raise InputError(
            f"env={name} with env_options='{options}' differs each time that it is made, so no run "
            "could be repeated. Fix what it draws with an option, as FrozenLake's desc:[SFH,FFG] "
            "does, or let it draw in reset(), from self.np_random"
        )
    return Shape(inputs, int(actions.n))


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


class GymProblem(Problem):
    """A Gymnasium environment with discrete actions."""

    name = "gymnasium"
    is_compiled = False
    real_inputs = True
    bootstraps = True
    defaults = {"target": None, "window": 100, "trials": 2000}  # noqa: RUF012

    env: str | None = parameter(None, "the id for gymnasium.make", nullable=True, structural=True)
    env_options: str = parameter(
        "", "its keywords, as in 'is_slippery:false map_name:8x8'", structural=True
    )
    max_steps: int = adapted(MAX_STEPS, default=1000)
    reward_scale: float = parameter(TOP_REWARD, "factor on the rewards learnt from", low=TINY)

    def __init__(self, settings: Settings, inputs: Inputs, seed: int) -> None:
        super().__init__(settings, inputs, seed)
        self.environment = make(self.env, self.env_options)
        encoding = AsLevels if isinstance(self.space, RealVectors) else AsBits
        self.encode = encoding(self.environment.observation_space)

    @classmethod
    def shape(cls, settings: Settings, inputs: Inputs) -> Shape:
        return _shape(settings["env"], settings["env_options"])

    @classmethod
    def fitted_defaults(cls, learner: Any, settings: Settings, inputs: Inputs) -> dict[str, Any]:
        """From the inputs alone: a report asks too, and must never make the environment."""
        return FOR_BOXES if inputs.get("env") == BOX else {}

    @classmethod
    def read_inputs(cls, settings: Settings) -> Inputs:
        is_box = isinstance(cls.shape(settings, {}).inputs, RealVectors)
        return {**_reread_options(settings["env_options"]), **({"env": BOX} if is_box else {})}

    def reset(self, testing: bool, random: Random) -> None:
        self.observation, _ = self.environment.reset(seed=random.below(2**32))

    def observe(self, random: Random) -> None:
        self.input[:] = self.encode(self.observation)

    def step(self, action: int, random: Random) -> None:
        outcome = self.environment.step(action + int(self.environment.action_space.start))
        self.observation, self.done, self.cut = outcome[0], bool(outcome[2]), bool(outcome[3])
        self.score += float(outcome[1])
        self.payoff = self.reward_scale * float(outcome[1])
        if not abs(self.payoff) <= MAX_REWARD:
            raise ValueError(f"the environment gave a reward of {outcome[1]}")
