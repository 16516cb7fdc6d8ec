"""XCS's cycle: match, cover, predict, act, update, discover."""

from typing import Any, ClassVar, Literal

from lcscore.learners.niches.action_set import ActionSet
from lcscore.learners.variants import names_used, replaced_methods
from lcscore.learners.xcs.update import Update
from lcscore.native.compiler import inline, kernel
from lcscore.native.instructions import select
from lcscore.native.lanes import LANES, in_lane, lower_half, spread, store_lanes
from lcscore.native.random import Random
from lcscore.native.structs import Array
from lcscore.parameters import Inputs, Settings, parameter
from lcscore.policy import NO_ADVOCATE
from lcscore.rules.conditions import ANY_ACTION
from lcscore.spaces import Shape

MOST_COVERINGS = 1_000_000  # in one step


class XCS(Update):
    """XCS with exponential accuracy, a GA that runs by chance, and free mutation."""

    name = "xcs"
    always_predicts: ClassVar[bool] = False  # a variant may read `values` or `match_set`

    test_episodes: Literal["update", "update_and_ga", "frozen"] = parameter(
        "update",
        "what test episodes of a multi-step problem change",
        matters=lambda multi_step: multi_step,
    )

    # Per action, the two sums whose ratio is its mean prediction.
    sums: Array[float]
    weights: Array[float]
    step: int  # within the episode

    def __init__(self, shape: Shape, settings: Settings, inputs: Inputs, seed: int) -> None:
        super().__init__(shape, settings, inputs, seed)
        self.learns_in_tests = self.test_episodes != "frozen"
        self.allocate(sums=max(shape.actions, LANES), weights=max(shape.actions, LANES))

    @classmethod
    def fit_to_plugin(cls) -> None:
        super().fit_to_plugin()
        chooses = bool(replaced_methods(cls) & {"explore", "choose_action", "act"})
        cls.always_predicts = chooses or bool(names_used(cls) & {"values", "match_set"})
        cls.version_offset |= cls.always_predicts and not chooses

    @inline
    def begin_episode(self) -> None:
        self.step = 0
        self.trial += not self.testing
        self.compact_if_sparse()

    @kernel
    def act(self) -> int:
        self.time += not self.testing
        self.release_slots_and_drafts()
        self.match_and_cover()
        if self.step > 0 or self.always_predicts or not self.acts_blindly():
            self.predict()
        action = self.choose_action()
        self.form(self.action_set(self.step), action)
        if self.step > 0:
            self.reinforce_previous()
        return action

    @inline
    def learn(self, reward: float, done: bool) -> None:
        action_set = self.action_set(self.step)
        action_set.reward = reward
        if done:
            self.reinforce(action_set, reward)
        self.step += 1

    @kernel
    def learn_from_cut(self) -> None:
        self.release_slots_and_drafts()
        self.match_and_cover()
        self.predict()
        self.reinforce_previous()

    @inline
    def reinforce_previous(self) -> None:
        """P = r + γ max PA (Butz and Wilson, 2001: RUN EXPERIMENT)."""
        previous = self.action_set(self.step - 1)
        self.reinforce(previous, previous.reward + self.gamma * self.best_value())

    @inline
    def evaluate(self, random: Random) -> None:
        self.conditions.match(self.conditions.input, False)
        self.predict()

    @inline
    def match_and_cover(self) -> None:
        """Deletion may take an action's last rule, so covering repeats until none is missing."""
        for _ in range(MOST_COVERINGS):
            self.conditions.match(self.conditions.input, False)
            covered = 0
            while covered < self.actions and self.conditions.is_advocated(covered):
                covered += 1
            if covered == self.actions:
                return
            self.cover(covered)
        raise ValueError("deletion keeps taking the rules that covering has just made")

    @kernel
    def predict(self) -> None:
        """Per action, the weighted mean prediction of the match set."""
        self.conditions.collect(ANY_ACTION, self.match_set, self.rules)
        if self.actions <= LANES // 2:
            self.sum_in_lanes(True)
        elif self.actions <= LANES:
            self.sum_in_lanes(False)
        else:
            self.sum_in_memory()
        for action in range(self.actions):
            is_advocated = self.weights[action] > 0.0
            mean = self.sums[action] / select(is_advocated, self.weights[action], 1.0)
            self.values[action] = select(is_advocated, mean, NO_ADVOCATE)

    @inline
    def sum_in_memory(self) -> None:
        for action in range(self.actions):
            self.sums[action] = self.weights[action] = 0.0
        for rule in self.members(self.match_set):
            weight = self.weight_of(rule)
            self.sums[rule.action] += self.prediction_of(rule) * weight
            self.weights[rule.action] += weight

    @inline
    def sum_in_lanes(self, half_will_do: bool) -> None:
        """The same sums, an action to a lane, so that no rule waits for the last one's store."""
        sums = weights = spread(0.0)
        for i in range(self.match_set.size):
            self.match_set.fetch_ahead(self.rules, i, 1)
            rule = self.rules[self.match_set.slots[i]]
            weight = self.weight_of(rule)
            sums += in_lane(rule.action, self.prediction_of(rule) * weight)
            weights += in_lane(rule.action, weight)
            if half_will_do:
                sums, weights = lower_half(sums), lower_half(weights)
        store_lanes(self.sums, 0, sums)
        store_lanes(self.weights, 0, weights)

    @inline
    def action_set(self, step: int) -> ActionSet:
        return self.odd_set if step & 1 else self.even_set

    @kernel
    def reinforce(self, action_set: ActionSet, payoff: float) -> None:
        if self.step > 0:
            self.drop_deleted(action_set)
        if action_set.size == 0:
            return
        self.update(action_set, payoff)
        if not self.uses_wheel():  # a variant may have changed the rules itself
            self.refresh(action_set)
        if self.action_set_subsumption:
            self.subsume_action_set(action_set)
        if not self.testing or self.test_episodes == "update_and_ga":
            self.discover(action_set)

    def rule_columns(self) -> tuple[Any, dict[str, Any]]:
        return self.columns_of_rules("prediction", "error")


class ButzWilsonXCS(XCS):
    """XCS as Butz and Wilson describe it, and as most libraries implement it."""

    name = "xcs_butz_wilson"

    theta = 25.0
    mu = 0.04
    nu = 0.8
    accuracy = "power"
    ga_timing = "age"
    crossover = "two_point"
    mutation = "niche"
    mutate_after_crossover = True
