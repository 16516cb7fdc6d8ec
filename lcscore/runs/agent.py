"""A learner driven step by step from Python, on the same kernels as a whole run."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from lcscore.catalog import learner_named
from lcscore.compiler import Random
from lcscore.errors import InputError
from lcscore.interface import Parameter, resolve, spaces
from lcscore.interface.policy import OWN_CHOICE
from lcscore.interface.spaces import BitStrings, LevelReader, RealVectors, Shape, Signals
from lcscore.population.columns import as_text, population_of
from lcscore.runs.parameters import SEED

Observation = str | Sequence[float]

BITS = Parameter("bits", int, None, "length of an observation", 1, spaces.MAX_BITS)
ACTIONS = Parameter("actions", int, None, "number of actions", 1, spaces.MAX_ACTIONS)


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
        own_shape = kind.checked_own_shape(self.shape, self.settings)
        inputs = kind.read_inputs(own_shape, self.settings)
        kind.check(own_shape, self.settings, inputs)
        self._signals = Signals.blank(space := self.shape.inputs)
        self._reader = LevelReader(space) if isinstance(space, RealVectors) else space
        self.learner: Any = kind.built(own_shape, self.settings, inputs, seed, self._signals)
        self.learner.start_from(own_shape, inputs)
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
        can_be_made_to = self.learner.predicts_payoff and not self.learner.translates
        if can_be_made_to and action in (None, *range(self.shape.actions)):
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
        if learner.translates:
            learner.perceive()
            return int(learner.perform(learner.act()))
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
        if observation is not None:
            self._reader.read(observation)  # a bad one is refused before anything is learnt
        self.learner.learn(spaces.checked_reward(reward), done)
        if cut and not done and observation is not None:
            self._show(observation)
            if self.learner.translates:
                self.learner.perceive()
            self.learner.learn_from_cut()
        self._in_episode, self._awaits_reward = not (done or cut), False

    def values(self, observation: Observation) -> list[float]:
        """Each action's prediction, bid or strength; -inf where no rule speaks for it."""
        if self.learner.translates:
            raise InputError(
                f"{self.learner.name} has its own inputs or actions: use act and learn"
            )
        self._show(observation)
        self.learner.evaluate(self._test_random)
        return list(self.learner.values.tolist())

    def best_action(self, observation: Observation) -> int:
        """The greedy action. Nothing is learnt."""
        if self.learner.has_own_policy:
            raise InputError(f"{self.learner.name} has its own way to choose: use act and learn")
        self.values(observation)
        return int(self.learner.best_action(self._test_random))

    def rules(self) -> dict[str, Any]:
        return as_text(population_of(self.learner))

    def _show(self, observation: Observation) -> None:
        self._signals.input[:] = self._reader.read(observation)
        if self.learner.reads_numbers:
            is_text = isinstance(observation, str)
            self._signals.numbers[:] = list(observation) if is_text else observation


def _space(given: int | RealVectors) -> BitStrings | RealVectors:
    if isinstance(given, RealVectors):
        BITS.parse(given.length)
        return RealVectors(tuple(map(bool, given.categorical)))
    return BitStrings.of_length(BITS.parse(given))
