import lcscore


class Slow(lcscore.QLearning):
    """Q-learning that takes only a share of its usual step."""

    name = "slow"

    share: float = lcscore.probability(0.5, "of the usual step")

    def new_prediction(self, rule, payoff):
        return rule.prediction + self.share * self.beta * (payoff - rule.prediction)
