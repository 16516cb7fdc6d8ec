"""Credit assignment: an action set learns from its payoff."""

from typing import TYPE_CHECKING

from lcscore.learners.xcs.action_set import ActionSet
from lcscore.learners.xcs.parameters import EXPONENTIAL
from lcscore.learners.xcs.population import FITNESS_FLOOR
from lcscore.native.compiler import inline
from lcscore.native.instructions import larger, select, smaller
from lcscore.native.maths import exp, log

if TYPE_CHECKING:
    from lcscore.learners.xcs.learner import XCS

NEGLIGIBLE = 1e-100


@inline
def update_estimates(xcs: "XCS", action_set: ActionSet, payoff: float) -> float:
    """Move error, then prediction, then set size. Returns the lowest error."""
    rules, slots, beta = xcs.rules.rule, action_set.slots, xcs.beta
    copies = total_fitness = total_last_ga = 0.0
    for i in range(action_set.size):
        rule = rules[slots[i]]
        copies += rule.numerosity
        total_fitness += rule.fitness
        total_last_ga += rule.last_ga * rule.numerosity
    action_set.copies, action_set.total_last_ga = copies, total_last_ga

    lowest_error, averaging, descends = 1e300, 1.0 * xcs.mam, xcs.gradient_descent
    for i in range(action_set.size):
        rule = rules[slots[i]]
        rule.experience += 1.0
        rate = larger(beta, averaging / rule.experience)
        # Errors and predictions that decay for ever would turn subnormal, and slow.
        miss = payoff - rule.prediction + NEGLIGIBLE
        rule.error += rate * (abs(miss) + NEGLIGIBLE - rule.error)
        rule.prediction += rate * miss * (rule.fitness / total_fitness if descends else 1.0)
        rule.action_set_size += rate * (copies - rule.action_set_size)
        lowest_error = smaller(lowest_error, rule.error)
    return lowest_error


@inline
def whole_power(base: float, exponent: int) -> float:
    result = 1.0
    while exponent:
        if exponent & 1:
            result *= base
        base *= base
        exponent >>= 1
    return result


@inline
def weigh_accuracies(xcs: "XCS", action_set: ActionSet, lowest_error: float) -> float:
    """Set each rule's κ × numerosity, and return their sum.

    κ is taken relative to the set's best, which cancels in the shares and cannot underflow.
    """
    rules, slots, accuracies = xcs.rules.rule, action_set.slots, action_set.accuracies
    epsilon0, power, exponential = xcs.epsilon0, xcs.accuracy_power, xcs.accuracy == EXPONENTIAL
    reference = larger(lowest_error, epsilon0)
    cliff = select(lowest_error > epsilon0, 1.0, 0.1 if exponential else xcs.alpha)
    slope, whole = xcs.log_alpha / epsilon0, int(power)
    total = 0.0
    for i in range(action_set.size):
        rule = rules[slots[i]]
        error = larger(rule.error, reference)
        if exponential:
            fall = exp(slope * (error - reference))
        elif whole == power:
            fall = whole_power(reference / error, whole)
        else:
            fall = exp(power * log(reference / error))
        accuracies[i] = select(rule.error > epsilon0, cliff * fall, 1.0) * rule.numerosity
        total += accuracies[i]
    return total


@inline
def update_fitness(xcs: "XCS", action_set: ActionSet, total_accuracy: float) -> None:
    population, slots, beta = xcs.rules, action_set.slots, xcs.beta
    per_accuracy = 1.0 / total_accuracy
    before = after = 0.0
    for i in range(action_set.size):
        rule = population.rule[slots[i]]
        share = action_set.accuracies[i] * per_accuracy
        before += rule.fitness
        rule.fitness = larger(rule.fitness + beta * (share - rule.fitness), FITNESS_FLOOR)
        after += rule.fitness
        population.vote_changed(slots[i])
    action_set.total_fitness = after
    population.total_fitness += after - before


@inline
def update(xcs: "XCS", action_set: ActionSet, payoff: float) -> None:
    lowest_error = update_estimates(xcs, action_set, payoff)
    update_fitness(xcs, action_set, weigh_accuracies(xcs, action_set, lowest_error))
