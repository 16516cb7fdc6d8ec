"""A function of your own, for xcsf to approximate."""

import math

import lcscore


class GaussianHill(lcscore.Regression):
    """A hill of 50 metres, in the middle of the unit square."""

    name = "gaussian_hill"
    dimensions = 2

    def output(self):
        distance = (self.value(0) - 0.5) ** 2 + (self.value(1) - 0.5) ** 2
        return 50.0 * math.exp(-10.0 * distance)
