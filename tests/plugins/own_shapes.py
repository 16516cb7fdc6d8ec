"""Learners with memory or with their own actions, and a problem whose size is derived."""

import lcscore


class Scripted(lcscore.QLearning):
    """It repeats the first input's second bit, which its values know nothing of."""

    name = "scripted"

    first_bit: int

    def begin_episode(self):
        super().begin_episode()
        self.first_bit = -1

    def act(self):
        super().act()
        if self.first_bit < 0:
            self.first_bit = self.conditions.bit(self.conditions.input, 1)
        return self.first_bit


class Contrary(lcscore.QLearning):
    """Of its three actions, the first two give the problem's 1 and the last its 0."""

    name = "contrary"

    @classmethod
    def own_shape(cls, shape, settings):
        return lcscore.Shape(shape.inputs, 3)

    def perform(self, action):
        return int(action < 2)


class Blocks(lcscore.BooleanFunction):
    name = "blocks"

    blocks: int = lcscore.parameter(2, "blocks of two bits", 1, 4)
    bits = lcscore.derived(lambda blocks: 2 * blocks)
    actions = lcscore.derived(lambda blocks: blocks + 1)

    def right_action(self):
        return sum([self.bit(2 * block) for block in range(self.blocks)])


class Tiny(lcscore.RealFunction):
    """Its input lies below the four decimals that conditions see."""

    name = "tiny"
    dimensions = 1
    actions = 1

    def draw_input(self, testing, random):
        self.set_value(0, 1e-5 / 3)

    def score_of(self, action):
        return 1.0


class NumberedRule(lcscore.XCSRule):
    serial: int
    multiples: lcscore.Array[int]


class Watcher(lcscore.XCS):
    name = "watcher"

    rules: lcscore.Array[NumberedRule]
    moves: int

    def set_up(self):
        self.allocate_per_rule(multiples=len(self.input_values))

    def store(self, draft):
        draft.serial = self.rule_slots.births
        for i in range(len(draft.multiples)):
            draft.multiples[i] = i * draft.serial
        return super().store(draft)

    def move(self, source, target):
        super().move(source, target)
        self.moves += 1

    @lcscore.column
    def rules_moved(self):
        return self.moves

    def new_prediction(self, rule, payoff):
        return self.input_values[0]


class AlwaysFirst(lcscore.QLearning):
    """It learns as usual, but in a test it ignores what it has learnt."""

    name = "always_first"

    def choose_action(self):
        return 0 if self.testing else super().choose_action()


class Oracle(lcscore.ZCS):
    """It answers the 6-bit multiplexer, whatever its rules say."""

    name = "oracle"

    def act(self):
        super().act()
        bits = self.input_values
        return int(bits[2 + int(2 * bits[0] + bits[1])])


class UsedRule(lcscore.XCSRule):
    uses: int


class Meddler(lcscore.XCS):
    """Its steps change the rules even in a test, which a check must undo. It then answers 0."""

    name = "meddler"

    rules: lcscore.Array[UsedRule]

    def begin_episode(self):
        super().begin_episode()
        for rule in self.population():
            if rule.uses > 20:
                self.delete(rule)

    def choose_action(self):
        for rule in self.members(self.match_set):
            rule.uses += 1
        return 0 if self.testing else super().choose_action()


class Unchanged(lcscore.QLearning):
    name = "unchanged"

    def act(self):
        return super().act()


class Unscored(lcscore.RealFunction):
    name = "unscored"
    dimensions = 1
    actions = 1
