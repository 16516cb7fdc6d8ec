"""A learner that remembers its last input, and a task that cannot be solved without memory."""

import lcscore


class WithRegister(lcscore.ButzWilsonXCS):
    """XCS whose conditions see the previous input after the present one."""

    name = "xcs_register"

    register: lcscore.Array[float]

    @classmethod
    def own_shape(cls, shape, settings):
        return lcscore.Shape(lcscore.BitStrings.of_length(2 * shape.inputs.length), shape.actions)

    def set_up(self):
        self.allocate(register=len(self.observed_values))

    def begin_episode(self):
        super().begin_episode()
        for position in range(len(self.register)):
            self.register[position] = 0.0

    def perceive(self):
        super().perceive()
        bits = len(self.register)
        for position in range(bits):
            self.set_input(bits + position, self.register[position])
            self.register[position] = self.observed_values[position]


class Recall(lcscore.Episodes):
    """The first step shows a cue, and the second pays for repeating it unseen."""

    name = "recall"
    bits = 2
    actions = 2

    cue: int
    is_asking: bool

    def reset(self, testing, random):
        self.cue, self.is_asking = random.below(2), False

    def observe(self, random):
        self.set_bit(0, self.is_asking)
        self.set_bit(1, 0 if self.is_asking else self.cue)

    def step(self, action, random):
        if self.is_asking:
            self.done, self.score = True, 1.0 * (action == self.cue)
            self.payoff = 1000.0 * self.score
        self.is_asking = True
