"""Lanzi's Specify (1997): where an action set keeps erring, breed a more specific rule."""

import lcscore


class Specify(lcscore.ButzWilsonXCS):
    """XCS with the Specify operator."""

    name = "xcs_specify"

    specify_experience: int = lcscore.parameter(20, "mean experience from which a set is judged")
    p_specify: float = lcscore.probability(0.5, "chance that a # becomes the input's bit")

    specified: int

    def discover(self, action_set):
        if self.keeps_erring(action_set):
            child = self.child_of(self.select_by_error(action_set))
            condition, seen = self.condition_of(child), self.input_of(action_set)
            for position in range(self.conditions.bits):
                if self.random.uniform() < self.p_specify:
                    self.conditions.specify(condition, position, seen)
            self.insert(child)
            self.specified += 1
        super().discover(action_set)

    def keeps_erring(self, action_set):
        """Whether the set is experienced, and errs at least twice as much as the population."""
        experience = error = 0.0
        for rule in self.members(action_set):
            experience += rule.experience * rule.numerosity / action_set.copies
            error += rule.error * rule.numerosity / action_set.copies
        if experience < self.specify_experience or error <= self.epsilon0:
            return False
        total = 0.0
        for rule in self.population():
            total += rule.error * rule.numerosity
        return error >= 2 * total / self.microclassifiers

    def select_by_error(self, action_set):
        """In proportion to error: each rule in turn may take the place of the one chosen so far."""
        chosen, total = self.rules[action_set.slots[0]], 0.0
        for rule in self.members(action_set):
            total += rule.error
            if self.random.uniform() * total < rule.error:
                chosen = rule
        return chosen

    @lcscore.column
    def rules_specified(self):
        """Rules that Specify made."""
        return self.specified
