"""A learner that learns nothing, for checking a policy that can only be judged by playing it.

If a plugin's learner has memory, its own inputs or actions, or its own way to choose, its policy
lies partly in the plugin's steps. A frozen view of the learner runs those steps, but in place of
the stock steps that they build on, it runs the ones below. After each episode, a snapshot undoes
what the plugin's steps changed.
"""

from functools import cache
from typing import Any

import numpy as np

from lcscore.compiler import Kernel, inline, is_users, stock_class
from lcscore.compiler.items import move_bytes
from lcscore.compiler.structs import Array, Struct, memory_of, reachable
from lcscore.errors import PluginError
from lcscore.learners.base import Learner
from lcscore.learners.q_learning import QLearning
from lcscore.learners.xcs import XCS
from lcscore.problems.base import Problem


class FrozenSteps(Learner):
    @inline
    def begin_episode(self) -> None:
        pass

    @inline
    def act(self) -> int:
        self.evaluate(self.random)
        return self.best_action(self.random)

    @inline
    def learn(self, reward: float, done: bool) -> None:
        pass

    @inline
    def learn_from_cut(self) -> None:
        pass


class FrozenChoice(QLearning):
    """For the learners that have `choose_action`."""

    @inline
    def act(self) -> int:
        self.evaluate(self.random)
        return self.choose_action()


class FrozenStepsOfXCS(XCS):
    """A plugin may read `step`."""

    @inline
    def begin_episode(self) -> None:
        self.step = 0

    @inline
    def learn(self, reward: float, done: bool) -> None:
        self.step += 1


def must_play(learner: type[Learner], family: type[Problem]) -> bool:
    remembers = learner.has_memory and family.multi_step
    return remembers or learner.translates or learner.has_own_policy


def player_class(learner: type[Learner], family: type[Problem]) -> type[Learner]:
    """The class that acts in a check. For most learners, that is their own."""
    return _frozen(learner) if must_play(learner, family) else learner


def player_for(learner: Learner, problem: Problem) -> Learner:
    kind: Any = player_class(type(learner), type(problem))
    if kind is type(learner):
        return learner
    view = kind.from_buffer(learner)
    view.__dict__ = vars(learner)  # where Python finds what its fields point to
    return view


@cache
def _frozen(learner: Any) -> Any:
    steps = _kernels_of(FrozenSteps)
    if issubclass(learner, XCS | QLearning):
        steps |= _kernels_of(FrozenChoice)
    if issubclass(learner, XCS):
        steps |= _kernels_of(FrozenStepsOfXCS)
    for owner in filter(is_users, learner.__mro__):
        for name in steps.keys() & vars(owner).keys():
            function = getattr(vars(owner)[name], "function", vars(owner)[name])
            if "super" not in function.__code__.co_names:
                cause = f"{name} must call super().{name}, so that a check can stop the learning"
                raise PluginError.of(function, cause)
    stock, name = stock_class(learner), f"{learner.__module__}.{learner.__qualname__}.frozen"
    beneath = type(stock)("Frozen", (stock,), {"__module__": __name__, **steps})
    members = {"__module__": __name__, "__qualname__": name, "is_frozen": True}
    frozen = type(learner)(learner.__name__, (learner, beneath), members)
    frozen.defined_at = learner.defined_at
    return frozen


def _kernels_of(cls: type) -> dict[str, Kernel]:
    return {name: member for name, member in vars(cls).items() if isinstance(member, Kernel)}


class Snapshot(Struct):
    """Of a learner's fields, its random numbers, and whatever else a plugin's steps may change."""

    blocks: Array[Array[int]]  # each one's address, its copy's, and its size

    def __init__(self, learner: Learner) -> None:
        live: list[Any] = [learner, learner.random]
        for _, part in reachable(learner=learner):
            own = [getattr(part, n) for n in part._fields if part.stock_hint(n) is None]
            if own:
                live += part, *(array for array in own if isinstance(array, np.ndarray))
        if learner.changes_rules_in_play:
            live = memory_of(learner=learner)
        self.live = [np.frombuffer(block, np.uint8) for block in live]
        self.copies = [block.copy() for block in self.live]
        pairs = zip(self.live, self.copies, strict=True)
        self.blocks = np.array([(a.ctypes.data, b.ctypes.data, len(a)) for a, b in pairs], np.int64)

    @inline
    def take(self) -> None:
        for i in range(len(self.blocks)):
            move_bytes(self.blocks[i][1], self.blocks[i][0], self.blocks[i][2])

    @inline
    def restore(self) -> None:
        for i in range(len(self.blocks)):
            move_bytes(self.blocks[i][0], self.blocks[i][1], self.blocks[i][2])
