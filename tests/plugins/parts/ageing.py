"""A local module that a plugin imports."""

import lcscore


def weight_at(age):
    return 1.0 + age * age


class Ageing(lcscore.XCS):
    """A vote that grows while nothing touches the rule."""

    years: float = lcscore.parameter(1.0, "how fast rules age")
    draws: int = lcscore.parameter(10, "victims that a column averages")

    def deletion_vote(self, rule, mean_fitness):
        return rule.numerosity * weight_at(self.years * (self.time - rule.last_ga))

    @lcscore.column
    def age_of_victims(self):
        total = 0.0
        for _ in range(self.draws):
            total += self.time - self.choose_victim(self.random).last_ga
        return total / self.draws

    @lcscore.column
    def age_by_votes(self):
        total = votes = 0.0
        for rule in self.population():
            votes += self.deletion_vote(rule, 0.0)
            total += self.deletion_vote(rule, 0.0) * (self.time - rule.last_ga)
        return total / votes
