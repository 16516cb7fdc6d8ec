"""A learner driven step by step from Python, on the same kernels as a whole run."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from lcscore.catalog import learner_named
from lcscore.errors import InputError
from lcscore.learners.exploration import OWN_CHOICE, Explorer
from lcscore.native.random import Random
from lcscore.parameters import Parameter, resolve
from lcscore.population import as_text, population_of
from lcscore.rewards import checked_reward
from lcscore.spaces import MAX_ACTIONS, MAX_BITS, BitStrings, RealVectors, Shape
from lcscore.trials.parameters import SEED

Observation = str | Sequence[float]

BITS = Parameter("bits", int, None, "length of an observation", 1, MAX_BITS)
ACTIONS = Parameter("actions", int, None, "number of actions", 2, MAX_ACTIONS)


class Agent:
    """Call `act` and `learn` in turn. Rewards are on a scale whose top is 1000."""

    def __init__(
        self, learner: str, bits: int | RealVectors, actions: int, seed: int = 0, **given: Any
    ) -> None:
        """`bits` is the length of an observation, or else describes one of numbers."""
        kind = learner_named(learner)
        seed = SEED.parse(seed)
        self.settings = resolve({p.name: p for p in kind.parameters}, given)
        self.shape = Shape(_space(bits), ACTIONS.parse(actions))
        kind.check_space(self.shape.inputs)
        inputs = kind.read_inputs(self.shape, self.settings)
        kind.check(self.shape, self.settings, inputs)
        blank = self.shape.inputs.blank()
        self.learner: Any = kind.started(self.shape, self.settings, inputs, seed, blank)
        self._test_random = Random(seed, "test")
        self._in_episode = self._awaits_reward = False

    def act(self, observation: Observation, action: int | None = None) -> int:
        """Choose an action to learn from, or take the given one (XCS and Q-learning).

        UCS learns that the given action is the right one, whatever the reward.
        """
        if self._awaits_reward:
            raise InputError("call learn with the last action's reward before acting again")
        if not isinstance(action, Real | np.bool_ | None):
            raise InputError(f"action={action!r}: an action is a whole number")
        if isinstance(self.learner, Explorer) and action in (None, *range(self.shape.actions)):
            self.learner.imposed_action = OWN_CHOICE if action is None else int(action)
        elif self.learner.is_supervised:
            if action is None or action not in range(self.shape.actions):
                raise InputError(f"action={action}: this learner must be given the right action")
            self.learner.label = int(action)
        elif action is not None:
            raise InputError(f"action={action}: this learner cannot be made to take that action")
        learner: Any = self.learner
        self._show(observation)
        if not self._in_episode:
            learner.begin_episode()
        self._in_episode = self._awaits_reward = True
        return int(learner.act())

    def learn(
        self,
        reward: float,
        done: bool = True,
        cut: bool = False,
        observation: Observation | None = None,
    ) -> None:
        """`done`: the episode reached its end. `cut`: it stops short of its end, at `observation`.

        The value of that observation then stands in for the rewards that would have followed.
        """
        if not self._awaits_reward:
            raise InputError("call act before learn")
        done, cut = bool(done), bool(cut)
        last = None if observation is None else self.shape.inputs.read(observation)
        self.learner.learn(checked_reward(reward), done)
        if cut and not done and last is not None:
            self.learner.conditions.input[:] = last
            self.learner.learn_from_cut()
        self._in_episode, self._awaits_reward = not (done or cut), False

    def values(self, observation: Observation) -> list[float]:
        """Each action's prediction, bid or strength; -inf where no rule speaks for it."""
        self._show(observation)
        self.learner.evaluate(self._test_random)
        return list(self.learner.values.tolist())

    def best_action(self, observation: Observation) -> int:
        """The greedy action. Nothing is learnt."""
        self.values(observation)
        return int(self.learner.best_action(self._test_random))

    def rules(self) -> dict[str, Any]:
        return as_text(population_of(self.learner))

    def _show(self, observation: Observation) -> None:
        self.learner.conditions.input[:] = self.shape.inputs.read(observation)


def _space(given: int | RealVectors) -> BitStrings | RealVectors:
    if isinstance(given, RealVectors):
        BITS.parse(given.length)
        return RealVectors(tuple(map(bool, given.categorical)))
    return BitStrings.of_length(BITS.parse(given))
