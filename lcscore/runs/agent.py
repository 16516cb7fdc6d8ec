"""A learner driven step by step from Python, on the same kernels as a whole run."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from numbers import Real
from typing import Any, TypeVar, cast

import numpy as np

from lcscore.catalog import learner_named
from lcscore.compiler import Kernel, Random
from lcscore.errors import InputError
from lcscore.interface import Parameter, resolve, spaces
from lcscore.interface.policy import OWN_CHOICE
from lcscore.interface.spaces import MAX_REWARD, BitStrings, RealVectors, Shape, Signals
from lcscore.population.columns import as_text, population_of
from lcscore.runs.observers import REFUSED, UNFIT, BitObserver, LevelObserver, Observer
from lcscore.runs.parameters import SEED

Observation = str | Sequence[float]
Answer = TypeVar("Answer")

PLAIN_NUMBERS = int, float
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
        signals = Signals.blank(space := self.shape.inputs)
        observer: Any = LevelObserver if isinstance(space, RealVectors) else BitObserver
        self._observer = observer(space, signals)
        self.learner: Any = kind.built(own_shape, self.settings, inputs, seed, signals)
        self.learner.start_from(own_shape, inputs)
        self._test_random = Random(seed, "test")
        self._in_episode = self._awaits_reward = False
        self._chooses_freely = not kind.is_supervised  # as the learner is set now

    def __getstate__(self) -> dict[str, Any]:
        bound = "_write", "_act", "_learn"  # to this agent's memory
        return {name: value for name, value in vars(self).items() if name not in bound}

    def act(self, observation: Observation, action: int | None = None) -> int:
        """Choose an action to learn from, or take the given one (XCS and Q-learning).

        UCS learns that the given action is the right one, whatever the reward.
        """
        if self._awaits_reward:
            raise InputError("call learn with the last action's reward before acting again")
        if action is not None or not self._chooses_freely:
            self._impose(action)
        try:
            self._write(observation)
        except UNFIT:
            raise self._refusal(observation) from None
        chosen: int = self._act(not self._in_episode)
        if chosen == REFUSED:
            self._check(observation)
        self._in_episode = self._awaits_reward = True
        return chosen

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
        if observation is not None:
            self._check(observation)  # a bad one is refused before anything is learnt
        if type(reward) not in PLAIN_NUMBERS or not abs(reward) <= MAX_REWARD:
            reward = spaces.checked_reward(reward)
        self._learn(float(reward), bool(done))
        if cut and not done and observation is not None:
            self._observer.show(self.learner)
            self.learner.learn_from_cut()
        self._in_episode, self._awaits_reward = not (done or cut), False

    def values(self, observation: Observation) -> list[float]:
        """Each action's prediction, bid or strength; -inf where no rule speaks for it."""
        return list(self._ask(observation, self.learner.values.tolist))

    def best_action(self, observation: Observation) -> int:
        """The greedy action. Nothing is learnt."""
        if self.learner.has_own_policy:
            raise InputError(f"{self.learner.name} has its own way to choose: use act and learn")
        return int(self._ask(observation, lambda: self.learner.best_action(self._test_random)))

    def rules(self) -> dict[str, Any]:
        return as_text(population_of(self.learner))

    @cached_property
    def _write(self) -> Callable[[Any], None]:
        return cast(Callable[[Any], None], self._observer.writer())

    @cached_property
    def _act(self) -> Callable[..., Any]:
        return cast(Kernel, Observer.act).bound(self._observer, self.learner, then=(bool,))

    @cached_property
    def _learn(self) -> Callable[..., Any]:
        return cast(Kernel, type(self.learner).learn).bound(self.learner, then=(float, bool))

    def _impose(self, action: Any) -> None:
        learner = self.learner
        if not (type(action) is int or _is_number_or_none(action)):
            raise InputError(f"action={action!r}: an action is a whole number")
        is_action = action is not None and 0 <= action < self.shape.actions and not action % 1
        if learner.is_supervised:
            if not is_action:
                raise InputError(f"action={action}: this learner must be given the right action")
            learner.label = int(action)
        elif learner.predicts_payoff and not learner.translates and (is_action or action is None):
            learner.imposed_action = int(action) if is_action else OWN_CHOICE
            self._chooses_freely = not is_action
        else:
            raise InputError(f"action={action}: this learner cannot be made to take that action")

    def _check(self, observation: Observation) -> None:
        with suppress(*UNFIT):
            self._write(observation)
            if self._observer.fits():
                return
        raise self._refusal(observation)

    def _refusal(self, observation: Observation) -> InputError:
        return InputError(f"{observation!r}: the input must be {self._observer.expected}")

    def _ask(self, observation: Observation, answer: Callable[[], Answer]) -> Answer:
        """A question between `act` and `learn` must leave the learner on the input it acted on."""
        learner, observer = self.learner, self._observer
        if learner.translates:
            raise InputError(f"{learner.name} has its own inputs or actions: use act and learn")
        acted_on = (observer.input.copy(), observer.numbers.copy()) if self._awaits_reward else None
        self._check(observation)
        observer.show(learner)
        learner.evaluate(self._test_random)
        found = answer()
        if acted_on:
            observer.input[:], observer.numbers[:] = acted_on
            learner.evaluate(Random(0, "unused"))
        return found


def _is_number_or_none(given: Any) -> bool:
    return isinstance(given, Real | np.bool_ | None)


def _space(given: int | RealVectors) -> BitStrings | RealVectors:
    if isinstance(given, RealVectors):
        BITS.parse(given.length)
        return RealVectors(tuple(map(bool, given.categorical)))
    return BitStrings.of_length(BITS.parse(given))
