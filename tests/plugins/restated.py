"""Variants that say in their own words what the built-in learners do."""

import lcscore


class RestatedXCS(lcscore.ButzWilsonXCS):
    name = "restated_xcs"

    def accuracy_of(self, rule):
        if rule.error <= self.epsilon0:
            return 1.0
        if self.lowest_error > self.epsilon0:
            return (self.lowest_error / rule.error) ** self.accuracy_power
        return self.alpha * (self.epsilon0 / rule.error) ** self.accuracy_power

    def new_fitness(self, rule, share):
        return max(rule.fitness + self.beta * (share - rule.fitness), 1e-12)

    def deletion_vote(self, rule, mean_fitness):
        vote = rule.action_set_size * rule.numerosity
        average = mean_fitness * rule.numerosity
        if rule.experience > self.deletion_experience > -1:
            is_unfit = rule.fitness < self.deletion_fraction * average
            vote *= abs(average / rule.fitness) if is_unfit else 1
        return vote


class RestatedBid(lcscore.BucketBrigade):
    name = "restated_bid"

    def bid(self, rule):
        return self.c_bid * rule.bid_weight * self.strength(rule)
