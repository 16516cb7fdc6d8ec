"""XCS whose accuracy falls in a straight line, where the usual one drops off a step."""

import lcscore


class LinearAccuracy(lcscore.XCS):
    """XCS with an accuracy that falls linearly beyond epsilon0."""

    name = "xcs_linear"

    ramp: float = lcscore.parameter(100.0, "error beyond epsilon0 at which accuracy is 0", low=1)

    def accuracy_of(self, rule):
        if rule.error <= self.epsilon0:
            return 1.0
        return max(0.0, 1.0 - (rule.error - self.epsilon0) / self.ramp)
