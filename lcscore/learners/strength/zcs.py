"""Wilson's ZCS: an implicit bucket brigade between successive action sets."""

from lcscore.learners import base
from lcscore.learners.base import NO_ADVOCATE, LearnerKind
from lcscore.learners.strength.base import INITIAL_STRENGTH, STRENGTH_FLOOR, StrengthLearner
from lcscore.native.compiler import inline, kernel
from lcscore.native.instructions import larger, select
from lcscore.native.random import Random
from lcscore.native.structs import Array, zeros
from lcscore.parameters import Inputs, Parameter, Settings, only_if, probability, with_defaults
from lcscore.problems.base import Shape
from lcscore.rules.conditions import Condition, copy_condition, cover
from lcscore.rules.genetics import ONE_POINT, cross
from lcscore.rules.rulebook import ANY_ACTION, SlotList
from lcscore.rules.wheel import Wheel

PARAMETERS = with_defaults(
    (
        base.BETA,
        *only_if(
            lambda ga: ga,
            Parameter("theta", float, 4.0, "the GA runs with chance 1/θ a step", low=1),
            base.MU,
            base.NU,
        ),
        base.POPULATION_SIZE,
        base.P_WILDCARD,
        base.GAMMA,
        base.GA,
        INITIAL_STRENGTH,
        probability("match_tax", 0.1, "share lost by matching rules outside the action set"),
        probability("cover_threshold", 0.5, "cover below this share of the mean strength"),
    ),
    mu=0.002,
    nu=0.5,
    initial_strength=20.0,
)
WHEEL_SLACK = 2.0  # strengths swing widely from step to step


class ZCS(StrengthLearner):
    beta: float
    match_tax: float
    cover_threshold: float
    total_strength: float
    steps: int
    by_strength: Wheel
    by_weakness: Wheel
    action_set: SlotList
    previous_set: SlotList
    bucket: float
    is_new: Array[int]  # whether a slot's rule came after the slot last acted

    def __init__(self, shape: Shape, settings: Settings, inputs: Inputs, seed: int) -> None:
        size = settings["population_size"]
        super().__init__(shape, shape.bits, size, settings["mu"], seed)
        self.configure(PARAMETERS, settings)
        self.by_strength, self.by_weakness = Wheel(size, WHEEL_SLACK), Wheel(size, WHEEL_SLACK)
        self.action_set, self.previous_set = SlotList(size), SlotList(size)
        self.is_new = zeros(size)

    @kernel
    def start(self) -> None:
        self.mutator.start()
        for slot in range(len(self.strengths)):
            self.random_condition(self.children[0])
            action = self.random.below(self.actions)
            self.replace(slot, self.children[0], action, self.initial_strength)

    @inline
    def set_strength(self, slot: int, strength: float) -> None:
        strength = larger(strength, STRENGTH_FLOOR)
        self.total_strength += strength - self.strengths[slot]
        self.strengths[slot] = strength
        self.by_strength.allow(slot, strength)
        self.by_weakness.allow(slot, 1.0 / strength)

    @kernel
    def replace(self, slot: int, condition: Condition, action: int, strength: float) -> None:
        self.place(slot, condition, action)
        self.set_strength(slot, strength)
        self.is_new[slot] = True

    @inline
    def weight(self, slot: int, weakness: bool) -> float:
        return 1.0 / self.strengths[slot] if weakness else self.strengths[slot]

    @kernel
    def draw(self, weakness: bool) -> int:
        """A rule by roulette on strength, or on its inverse."""
        wheel, size = self.by_weakness if weakness else self.by_strength, len(self.strengths)
        while True:
            if wheel.is_stale(size):
                for slot in range(size):
                    wheel.weights[slot] = self.weight(slot, weakness)
                wheel.rebuild(size)
            slot = wheel.propose(self.random)
            if wheel.accepts(slot, self.weight(slot, weakness), self.random):
                return slot
            wheel.reset(slot, self.weight(slot, weakness))

    @inline
    def begin_episode(self) -> None:
        self.previous_set.size = 0

    @kernel
    def sum_strengths(self) -> float:
        """Match, and fill `values` with each action's strength. Returns their total."""
        self.rules.match(self.input, False)
        self.rules.collect(ANY_ACTION, self.match_set)
        values, total = self.values, 0.0
        for action in range(self.actions):
            values[action] = 0.0
        for i in range(self.match_set.size):
            slot = self.match_set.slots[i]
            values[self.rules.entries[slot].action] += self.strengths[slot]
        for action in range(self.actions):
            total += values[action]
            values[action] = select(values[action] > 0.0, values[action], NO_ADVOCATE)
        return total

    @inline
    def evaluate(self, random: Random) -> None:
        self.sum_strengths()

    @kernel
    def act(self) -> int:
        self.steps += 1
        size = len(self.strengths)
        if self.steps % size == 0:  # shed the running total's rounding errors
            self.total_strength = 0.0
            for slot in range(size):
                self.total_strength += self.strengths[slot]
        mean = self.total_strength / size
        if self.sum_strengths() < self.cover_threshold * mean or self.match_set.size == 0:
            cover(self.children[0], self.input, self.rules.bits, self.p_wildcard, self.random)
            self.replace(self.draw(True), self.children[0], self.random.below(self.actions), mean)
            self.sum_strengths()
        action = self.roulette_action()

        acting, members = self.action_set, 0
        for i in range(self.match_set.size):
            slot = self.match_set.slots[i]
            acts = self.rules.entries[slot].action == action
            acting.slots[members] = slot
            members += acts
            kept = 1.0 - select(acts, self.beta, self.match_tax)
            self.set_strength(slot, kept * self.strengths[slot])
        acting.size, self.bucket = members, self.beta * self.values[action]
        return action

    @kernel
    def learn(self, reward: float, done: bool) -> None:
        acting, previous = self.action_set, self.previous_set
        if reward:
            for i in range(acting.size):
                slot = acting.slots[i]
                self.set_strength(slot, self.strengths[slot] + self.beta * reward / acting.size)
        # Rules that were replaced since the previous step forfeit their share.
        for i in range(previous.size):
            slot = previous.slots[i]
            if not self.is_new[slot]:
                share = self.gamma * self.bucket / previous.size
                self.set_strength(slot, self.strengths[slot] + share)
        previous.size = 0 if done else acting.size
        for i in range(previous.size):
            previous.slots[i] = acting.slots[i]
            self.is_new[acting.slots[i]] = False
        if self.ga and self.random.uniform() * self.theta < 1.0:
            self.run_ga()

    @kernel
    def run_ga(self) -> None:
        rules, children = self.rules, self.children
        parents = self.draw(False), self.draw(False)
        actions = rules.entries[parents[0]].action, rules.entries[parents[1]].action
        first_gift = self.halve(parents[0])
        gifts = first_gift, self.halve(parents[1])
        copy_condition(children[0], rules.conditions[parents[0]])
        copy_condition(children[1], rules.conditions[parents[1]])
        if self.random.uniform() < self.nu:
            cross(children[0], children[1], rules.bits, ONE_POINT, self.random)
            mean = 0.5 * (gifts[0] + gifts[1])
            gifts = mean, mean
        for i in range(2):
            self.mutator.mutate_freely(children[i], rules.bits)
            action = self.mutator.mutate_action(actions[i], self.actions)
            self.replace(self.draw(True), children[i], action, gifts[i])

    @inline
    def halve(self, slot: int) -> float:
        self.set_strength(slot, 0.5 * self.strengths[slot])
        return self.strengths[slot]


KIND = LearnerKind("Wilson's ZCS: an implicit bucket brigade", ZCS, PARAMETERS, version=1)
