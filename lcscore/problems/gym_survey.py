"""What is found out about an environment before its runs, by making it and playing at random."""

import json
import pickle
import secrets
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from lcscore.errors import InputError
from lcscore.plugins.isolation import seed_global_generators
from lcscore.problems.gym_making import Recipe
from lcscore.problems.gym_spaces import Scale, inputs_for, scales_of
from lcscore.spaces import MAX_ACTIONS, MAX_BITS, BitStrings, RealVectors, Shape

# To tell whether an environment is random as it is made, so many copies play so many steps.
COPIES, STEPS = 4, 1000
EPISODE_STEPS = 200  # at most, so that the play sees several starts


class Survey(NamedTuple):
    length: int  # of an input
    distinct: int  # inputs, at most
    actions: int
    scales: list[Scale] | None  # for a Box
    step_limit: int | None  # the environment's own

    @property
    def shape(self) -> Shape:
        if self.scales:
            return Shape(RealVectors.of_length(self.length), self.actions)
        return Shape(BitStrings(self.length, self.distinct), self.actions)

    def to_text(self) -> str:
        return json.dumps(self._asdict())

    @staticmethod
    @lru_cache
    def from_text(text: str) -> "Survey":
        return Survey(**json.loads(text))


def survey(recipe: Recipe) -> Survey:
    """Refuses an environment that no learner can take, or whose runs could not be repeated."""
    with recipe.made() as environment:
        from gymnasium.spaces import Discrete

        observations, actions = environment.observation_space, environment.action_space
        limit = environment.spec.max_episode_steps if environment.spec else None
    if not isinstance(actions, Discrete) or not 2 <= actions.n <= MAX_ACTIONS:
        raise InputError(f"{recipe}: actions must be Discrete(2 to {MAX_ACTIONS}), not {actions}")
    if (inputs := inputs_for(observations)) is None:
        raise InputError(
            f"{recipe}: observations must be Discrete, MultiDiscrete, a Tuple of Discrete,"
            f" MultiBinary or Box (up to {MAX_BITS} bits or numbers), not"
            f" {type(observations).__name__}"
        )
    if _is_made_at_random(recipe):
        raise InputError(
            f"{recipe} differs each time that it is made, so no run could be repeated. Fix what it"
            " draws with an option, as FrozenLake's desc:[SFH,FFG] does, or let it draw in reset(),"
            " from self.np_random"
        )
    scales = None
    if isinstance(inputs, RealVectors):
        scales = scales_of(observations, [seen for seen, *_ in _play(recipe)])
    return Survey(inputs.length, inputs.distinct, int(actions.n), scales, limit and int(limit))


def random_play(recipe: Recipe, seed: int = 0) -> Iterator[tuple[Any, ...]]:
    """What a new copy answers to fixed seeds and actions, starting with each observation."""
    with recipe.made(seed) as environment:
        space, left = environment.action_space, 0
        actions = np.random.default_rng(seed).integers(space.n, size=STEPS) + space.start
        for step, action in enumerate(actions.tolist(), seed * STEPS):
            if not left:
                seed_global_generators(step)
                yield (np.ravel(environment.reset(seed=step)[0]).tolist(),)
                left = EPISODE_STEPS
            seen, reward, done, cut, _ = environment.step(action)
            left = 0 if done or cut else left - 1
            yield np.ravel(seen).tolist(), float(reward), bool(done), bool(cut)


def _play(recipe: Recipe) -> list[tuple[Any, ...]]:
    """An error in the environment is left for a run to report."""
    answers: list[tuple[Any, ...]] = []
    try:
        answers.extend(random_play(recipe))
    except InputError:
        raise
    except Exception:
        pass
    return answers


def _is_made_at_random(recipe: Recipe) -> bool:
    """Gymnasium has no seed for `make`. Copies that merely look different must also play so."""
    return all(len({repr(trait(recipe)) for _ in range(COPIES)}) > 1 for trait in (_look, _play))


def _look(recipe: Recipe) -> bytes:
    with recipe.made() as environment, suppress(Exception):
        return pickle.dumps(vars(environment.unwrapped))
    return secrets.token_bytes()  # what cannot be pickled is like no other
