"""Formulas that draw random numbers and read other rules, beside the loops that they stand for."""

import lcscore


class Mingling(lcscore.XCS):
    name = "mingling"

    by_hand: bool = lcscore.parameter(False, "whether its own step applies the formulas")

    kappas: lcscore.Array[float]

    def set_up(self):
        self.allocate(kappas=len(self.rules))

    def mean_error(self):
        total = 0.0
        for rule in self.population():
            total += rule.error + rule.experience + rule.fitness
        return total / self.macroclassifiers

    def new_error(self, rule, payoff):
        return super().new_error(rule, payoff) + self.random.uniform() + self.mean_error() / 1000

    def new_prediction(self, rule, payoff):
        return super().new_prediction(rule, payoff) + self.random.normal()

    def accuracy_of(self, rule):
        return (1 + self.random.uniform()) / (1 + rule.error)

    def new_fitness(self, rule, share):
        return super().new_fitness(rule, share) + self.mean_error() * 1e-6

    def new_action_set_size(self, rule, copies):
        return copies + self.random.uniform()

    def update(self, action_set, payoff):
        if not self.by_hand:
            super().update(action_set, payoff)
            return
        copies = total = 0.0
        for rule in self.members(action_set):
            rule.experience += 1
            rule.error = self.new_error(rule, payoff)
            rule.prediction = self.new_prediction(rule, payoff)
            copies += rule.numerosity
        for rule in self.members(action_set):
            self.kappas[self.slot_of(rule)] = self.accuracy_of(rule) * rule.numerosity
            total += self.kappas[self.slot_of(rule)]
        for rule in self.members(action_set):
            fitness = self.new_fitness(rule, self.kappas[self.slot_of(rule)] / total)
            rule.action_set_size = self.new_action_set_size(rule, copies)
            rule.fitness = fitness


class MinglingUCS(lcscore.UCS):
    """Each rule's new fitness counts the rules that this update has reached before it."""

    name = "mingling_ucs"

    out_of_turn: int
    reached: int

    def update(self, match_set, correct_set):
        self.reached = 0
        super().update(match_set, correct_set)

    def new_fitness(self, rule):
        updated = 0
        for other in self.members(self.match_set):
            updated += other.fitness == self.time + 1
        self.out_of_turn += updated != self.reached
        self.reached += 1
        return self.time + 1

    @lcscore.column
    def rules_out_of_turn(self):
        return self.out_of_turn
