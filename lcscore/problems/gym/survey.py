"""What is found out about an environment before its runs, by making it and playing at random."""

import ast
import json
import pickle
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from lcscore.errors import InputError
from lcscore.interface import MAX_ACTIONS, MAX_BITS, BitStrings, RealVectors, Shape
from lcscore.plugins.inputs.isolation import seed_global_generators
from lcscore.problems.gym.making import Recipe
from lcscore.problems.gym.spaces import Scale, inputs_for, scales_of

# To tell whether an environment is random as it is made, so many copies play so many steps.
COPIES, STEPS = 4, 1000
EPISODE_STEPS = 200  # at most, so that the play sees several starts
LONGEST_LIMIT = 20_000  # steps are played at most, to find a step limit that is not registered


class Survey(NamedTuple):
    length: int  # of an input
    distinct: int  # how many different inputs there are, at most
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
    if limit is None and _may_count_steps(recipe):
        with _errors_left_to_runs():
            limit = _limit_in_play(recipe)
    scales = None
    if isinstance(inputs, RealVectors):
        scales = scales_of(observations, [seen for seen, *_ in _play(recipe)])
    return Survey(inputs.length, inputs.distinct, int(actions.n), scales, limit and int(limit))


def random_play(recipe: Recipe, seed: int = 0) -> Iterator[tuple[Any, ...]]:
    """What a new copy answers to fixed seeds and actions, starting with each observation."""
    with recipe.made(seed) as environment:
        left = 0
        for step, action in enumerate(_actions(environment, seed, STEPS), seed * STEPS):
            if not left:
                seed_global_generators(step)
                yield (np.ravel(environment.reset(seed=step)[0]).tolist(),)
                left = EPISODE_STEPS
            seen, reward, done, cut, _ = environment.step(action)
            left = 0 if done or cut else left - 1
            yield np.ravel(seen).tolist(), float(reward), bool(done), bool(cut)


def _may_count_steps(recipe: Recipe) -> bool:
    """Not if its `step` answers `terminated` and `truncated` with constants."""
    texts = recipe.source.files.values() if recipe.source else ()
    tuples = (n for text in texts for n in ast.walk(ast.parse(text)) if isinstance(n, ast.Tuple))
    flags = [flag for answer in tuples if len(answer.elts) == 5 for flag in answer.elts[2:4]]
    return not flags or not all(isinstance(flag, ast.Constant) for flag in flags)


def _limit_in_play(recipe: Recipe) -> int | None:
    """The step at which it truncates an episode, or at which two episodes both terminate."""
    lengths = []
    with recipe.made() as environment:
        for seed in range(2):
            environment.reset(seed=seed)
            for step, action in enumerate(_actions(environment, seed, LONGEST_LIMIT), 1):
                _, _, done, cut, _ = environment.step(action)
                if cut:
                    return step
                if done:
                    lengths.append(step)
                    break
            else:
                return None
    return lengths[0] if lengths[0] == lengths[1] > STEPS else None


def _actions(environment: Any, seed: int, count: int) -> list[int]:
    space = environment.action_space
    return (np.random.default_rng(seed).integers(space.n, size=count) + space.start).tolist()


def _play(recipe: Recipe) -> list[tuple[Any, ...]]:
    answers: list[tuple[Any, ...]] = []
    with _errors_left_to_runs():
        answers.extend(random_play(recipe))
    return answers


@contextmanager
def _errors_left_to_runs() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception:
        pass


def _is_made_at_random(recipe: Recipe) -> bool:
    """Gymnasium has no seed for `make`. Copies that merely look different must also play so."""
    return all(len({repr(trait(recipe)) for _ in range(COPIES)}) > 1 for trait in (_look, _play))


def _look(recipe: Recipe) -> bytes:
    with recipe.made() as environment, suppress(Exception):
        return pickle.dumps(vars(environment.unwrapped))
    return secrets.token_bytes()  # what cannot be pickled is like no other
