"""Applies the formulas to an action set. Below, `rule` stands for a group of eight."""

from typing import Any, Literal

from lcscore.learners.niches.action_set import ActionSet
from lcscore.learners.niches.population import FITNESS_FLOOR
from lcscore.learners.xcs.formulas import NEGLIGIBLE, Formulas
from lcscore.native.compiler import inline
from lcscore.native.formulas import LARGEST
from lcscore.native.groups import COPIED_FIELDS, group, put_back, take_out, unless_spare
from lcscore.native.instructions import larger, smaller
from lcscore.native.lanes import LANES, load_lanes, spread, store_lanes
from lcscore.native.maths import added, lane_min, log, total_of
from lcscore.native.structs import Array
from lcscore.parameters import Inputs, Settings, parameter
from lcscore.spaces import Shape

LARGE = 1e300
LEAST_ACCURACY = 1e-300  # if every accuracy is zero, all rules are alike


class Update(Formulas):
    grouped_formulas = (
        *("learning_rate", "new_prediction", "new_error", "new_action_set_size"),
        *("accuracy_of", "new_fitness"),
    )

    update_order: Literal["error_first", "prediction_first"] = parameter(
        "error_first",
        "whether the error is that of the prediction before or after it moves",
        neutral="error_first",
    )

    logged_alpha: float
    columns: Array[Array[float]]  # the action set's rules, while they are updated

    def __init__(self, shape: Shape, settings: Settings, inputs: Inputs, seed: int) -> None:
        super().__init__(shape, settings, inputs, seed)
        self.allocate(columns=(self.capacity + LANES, COPIED_FIELDS))

    @inline
    def update(self, action_set: ActionSet, payoff: float) -> None:
        if self.is_variant and not abs(payoff) <= LARGEST:
            raise ValueError("a payoff must be a finite number")
        self.fill_lanes(action_set)
        if self.alpha != self.logged_alpha:
            self.logged_alpha, self.log_alpha = self.alpha, log(self.alpha)
        if self.gradient_descent:
            self.set_fitness = 0.0
            for rule in self.members(action_set):
                self.set_fitness += rule.fitness
        # With a constant end, the compiler drops the loops.
        if action_set.size <= self.rules_per_group:
            self.update_groups(action_set, self.rules_per_group, payoff)
        else:
            self.update_groups(action_set, action_set.size, payoff)

    @inline
    def update_groups(self, action_set: ActionSet, end: int, payoff: float) -> None:
        self.update_estimates(action_set, end, payoff + NEGLIGIBLE)
        self.update_fitness(action_set, end, self.weigh_accuracies(action_set, end))

    @inline
    def in_columns(self, action_set: ActionSet, first: int) -> Any:
        if self.rules_per_group == 1:
            rule = group(self.rules, self.slots_of_one(action_set, first), 0, 1, self.columns)
            take_out(rule)  # each rule in turn gets the same columns
            return rule
        return group(self.rules, action_set.slots, first, action_set.size, self.columns)

    @inline
    def update_estimates(self, action_set: ActionSet, end: int, payoff: float) -> None:
        copies = last_ga = spread(0.0)
        lowest_error = spread(LARGE)
        for i in range(0, end, self.rules_per_group):
            rule = self.in_columns(action_set, i)
            action_set.fetch_ahead(self.rules, i, LANES)
            take_out(rule)
            rule.experience += 1.0
            if self.update_order == "error_first":
                rule.error = self.new_error(rule, payoff)
                rule.prediction = self.new_prediction(rule, payoff)
            else:
                rule.prediction = self.new_prediction(rule, payoff)
                rule.error = self.new_error(rule, payoff)
            copies = added(copies, rule.numerosity)
            last_ga = added(last_ga, rule.numerosity * rule.last_ga)
            lowest_error = smaller(lowest_error, unless_spare(rule, rule.error, LARGE))
            if self.rules_per_group == 1:  # the next rule's formulas may look at this one
                put_back(rule)
        action_set.copies, action_set.total_last_ga = total_of(copies), total_of(last_ga)
        self.lowest_error = lane_min(lowest_error)

    @inline
    def weigh_accuracies(self, action_set: ActionSet, end: int) -> float:
        """Leave each rule's κ × numerosity in the set's scratch, and return their sum."""
        total = spread(0.0)
        for i in range(0, end, self.rules_per_group):
            rule = self.in_columns(action_set, i)
            action_set.fetch(self.wheel.bounds, i, LANES)  # for the next pass
            accuracy = self.accuracy_of(rule)
            if self.is_variant:
                accuracy = larger(accuracy, LEAST_ACCURACY)
            accuracy = unless_spare(rule, accuracy * rule.numerosity, 0.0)
            store_lanes(action_set.scratch, i, accuracy)
            total = added(total, accuracy)
        return total_of(total)

    @inline
    def update_fitness(self, action_set: ActionSet, end: int, total_accuracy: float) -> None:
        before = after = spread(0.0)
        for i in range(0, end, self.rules_per_group):
            rule = self.in_columns(action_set, i)
            share = load_lanes(action_set.scratch, i) / total_accuracy
            before = added(before, rule.fitness)
            fitness = unless_spare(rule, larger(self.new_fitness(rule, share), FITNESS_FLOOR), 0.0)
            after = added(after, fitness)
            rule.action_set_size = self.new_action_set_size(rule, action_set.copies)
            rule.fitness = fitness
            put_back(rule)
            if self.has_bounds():
                self.raise_bounds(action_set, i, unless_spare(rule, self.vote_bound(rule), 0.0))
        action_set.total_fitness = total_of(after)
        self.total_fitness += total_of(after - before)
