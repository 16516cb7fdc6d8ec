"""A function to approximate: a problem with a single action, scored by the prediction."""

import math

import lcscore


class SineWave(lcscore.RealFunction):
    """One period of a sine. The score falls from 1 to 0 as the prediction misses by up to 100."""

    name = "sine_wave"
    dimensions = 1
    actions = 1
    defaults = {"p_wildcard": 0.0, "cover_spread": 0.1, "target": 0.9}  # noqa: RUF012

    def payoff_of(self, action):
        return 500.0 + 500.0 * math.sin(2.0 * math.pi * self.value(0))

    def score_of(self, action):
        return max(0.0, 1.0 - abs(self.values[0] - self.payoff_of(0)) / 100.0)
