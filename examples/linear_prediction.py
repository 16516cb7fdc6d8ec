"""Each rule has a weight vector, fitted by recursive least squares."""

import lcscore


class LinearRule(lcscore.XCSRule):
    weights: lcscore.Array[float]  # a constant, and then one for each input
    covariance: lcscore.Array[lcscore.Array[float]]


class LinearPrediction(lcscore.ButzWilsonXCS):
    """XCS whose rules predict a linear function of the input."""

    name = "xcs_rls"

    rules: lcscore.Array[LinearRule]
    gain: lcscore.Array[float]

    def set_up(self):
        size = 1 + len(self.input_values)
        self.allocate_per_rule(weights=size, covariance=(size, size))
        self.allocate(gain=size)

    def feature(self, i):
        return 1.0 if i == 0 else self.input_values[i - 1]

    def prediction_of(self, rule):
        total = 0.0
        for i in range(len(rule.weights)):
            total += rule.weights[i] * self.feature(i)
        return total

    def update(self, action_set, payoff):
        for rule in self.members(action_set):
            rule.prediction = self.prediction_of(rule)  # the stock update takes its error
            self.fit_weights(rule, payoff - rule.prediction)
        super().update(action_set, payoff)

    def fit_weights(self, rule, miss):
        size, norm = len(rule.weights), 1.0
        for i in range(size):
            self.gain[i] = 0.0
            for j in range(size):
                if rule.experience == 0:  # a child keeps its mother's weights, but doubts them
                    rule.covariance[i][j] = 1000.0 * (i == j)
                self.gain[i] += rule.covariance[i][j] * self.feature(j)
            norm += self.gain[i] * self.feature(i)
        for i in range(size):
            rule.weights[i] += self.gain[i] * miss / norm
            for j in range(size):
                rule.covariance[i][j] -= self.gain[i] * self.gain[j] / norm
