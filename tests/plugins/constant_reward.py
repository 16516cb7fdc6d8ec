"""A problem on which no rule is fitter than another."""

import lcscore


class ConstantReward(lcscore.Multiplexer):
    """Every action earns the same."""

    name = "constant_reward"

    def payoff_of(self, action):
        return 1000.0
