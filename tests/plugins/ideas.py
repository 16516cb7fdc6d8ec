"""Many features in one learner and one problem, since each class takes a while to compile."""

from typing import Literal

from parts.ageing import Ageing

import lcscore


class BlindToTheLast(lcscore.Ternary):
    def matches(self, condition, input):
        for position in range(self.bits - 1):
            asks = not self.is_wildcard(condition, position)
            if asks and self.symbol(condition, position) != self.bit(input, position):
                return False
        return True


class MarkedRule(lcscore.XCSRule):
    specified_at_birth: int
    is_covered: bool = True


class Marking(lcscore.XCS):
    """Notes in each rule what the population shows anyway."""

    rules: lcscore.Array[MarkedRule]
    moves: int

    def store(self, draft):
        draft.specified_at_birth = int(self.conditions.specificity(self.condition_of(draft)))
        return super().store(draft)

    def inherit(self, child, mother, father):
        super().inherit(child, mother, father)
        child.is_covered = False

    def move(self, source, target):
        super().move(source, target)
        self.moves += 1

    @lcscore.column
    def rules_moved(self):
        return self.moves


class Combined(Marking, Ageing):
    """Two variants in one, with conditions of its own."""

    name = "combined"

    beta = 0.25
    shape_of_accuracy: Literal["usual", "bent"] = lcscore.parameter("bent", "which formula")
    place: int = lcscore.parameter(0, "where in `tally` the steps are counted", low=-9)
    floor: float = lcscore.parameter(0.001, "the least accuracy", low=-9)

    conditions: BlindToTheLast
    tally: lcscore.Array[float]

    def set_up(self):
        self.allocate(tally=2)

    def accuracy_of(self, rule):
        if self.shape_of_accuracy == "usual":
            return super().accuracy_of(rule)
        if rule.error < self.epsilon0:
            return 1
        return max(self.floor, 1 - abs(self.epsilon0 - rule.error) ** 0.5 / 10)

    def learn(self, reward, done):
        if not self.testing:
            self.tally[self.place] += 1
        super().learn(reward, done)

    @lcscore.curve
    def steps_tallied(self):
        return self.tally[0]


class Corridor(lcscore.Episodes):
    """Walk to the far end."""

    name = "corridor"
    bits = 4
    actions = 2

    length: int = lcscore.parameter(5, "steps from the start to the goal", 1, 7)

    cell: int
    walked: int
    arrivals: int

    def reset(self, testing, random):
        self.cell = self.walked = 0

    def observe(self, random):
        for position in range(3):
            self.set_bit(position, (self.cell >> position) & 1)

    def step(self, action, random):
        self.cell = self.cell + 1 if action == 1 else max(self.cell - 1, 0)
        self.walked += 1
        if self.cell == self.length:
            self.done, self.payoff, self.score = True, 1000.0, self.length / self.walked
            self.arrivals += 1

    @lcscore.curve
    def arrived(self):
        return self.arrivals
