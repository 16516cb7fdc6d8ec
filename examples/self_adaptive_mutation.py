"""Each rule carries its own mutation rate, which evolves with it (Bull and Hurst, 2000)."""

import math

import lcscore


class AdaptiveRule(lcscore.XCSRule):
    rate: float


class SelfAdaptive(lcscore.ButzWilsonXCS):
    """XCS with a mutation rate for each rule."""

    name = "xcs_self_adaptive"

    tau: float = lcscore.parameter(0.5, "standard deviation of a step in the log of the rate")

    rules: lcscore.Array[AdaptiveRule]

    def initialise(self, rule):
        super().initialise(rule)
        rule.rate = self.mu

    def inherit(self, child, mother, father):
        super().inherit(child, mother, father)
        rate = mother.rate * math.exp(self.tau * self.random.normal())
        child.rate = min(max(rate, 0.0001), 0.5)

    def mutation_rate(self, child):
        return child.rate

    @lcscore.curve
    def mean_rate(self):
        """The population's mean mutation rate, counting copies."""
        total = 0.0
        for rule in self.population():
            total += rule.rate * rule.numerosity
        return total / self.microclassifiers
