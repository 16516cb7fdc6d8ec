"""The imbalanced multiplexer (Orriols-Puig and Bernadó-Mansilla, 2006)."""

import lcscore


class ImbalancedMultiplexer(lcscore.Multiplexer):
    """A multiplexer whose answer is seldom 1 in learning trials.

    Test trials meet both answers equally often, so always answering 0 scores 0.5.
    """

    name = "imbalanced_mux"
    defaults = {"trials": 50_000, "record_every": 250}  # noqa: RUF012

    imbalance: float = lcscore.parameter(16.0, "learning inputs of answer 0 for each of 1", low=1)

    def draw_input(self, testing, random):
        super().draw_input(testing, random)
        while not testing and self.right_action() == 1 and random.uniform() * self.imbalance > 1:
            super().draw_input(testing, random)
