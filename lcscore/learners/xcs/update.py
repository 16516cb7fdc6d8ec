"""Credit assignment: an action set learns from its payoff, four rules at a time."""

from typing import TYPE_CHECKING

from lcscore.learners.xcs.action_set import ActionSet
from lcscore.learners.xcs.parameters import EXPONENTIAL
from lcscore.learners.xcs.population import FITNESS_FLOOR
from lcscore.native.compiler import inline
from lcscore.native.instructions import drop_lowest_bit, larger, lowest_bit, select, smaller
from lcscore.native.lanes import (
    LANES,
    four,
    load_lanes,
    spread,
    store_lanes,
    true_lanes,
    unpack_lanes,
)
from lcscore.native.maths import exp, lane_min, lane_sum, log, whole_power

if TYPE_CHECKING:
    from lcscore.learners.xcs.learner import XCS

# Added to what would otherwise decay towards zero for ever, turn subnormal and slow the CPU.
NEGLIGIBLE = 1e-100
LARGE = 1e300


@inline
def update_estimates(xcs: "XCS", action_set: ActionSet, payoff: float) -> float:
    """Move each error, and then each prediction. Returns the lowest error."""
    rules, slots, beta, mam = xcs.rules.rule, action_set.slots, xcs.beta, 1.0 * xcs.mam
    descends, total_fitness = xcs.gradient_descent, 0.0
    if descends:
        for i in range(action_set.size):
            total_fitness += rules[slots[i]].fitness
    copies = last_ga = spread(0.0)
    lowest_error = spread(LARGE)
    for i in range(0, action_set.size, LANES):
        rule = four(rules, slots, i)
        numerosity, experience = rule.numerosity, rule.experience + 1.0
        rate = larger(beta, mam / experience)
        miss = payoff + NEGLIGIBLE - rule.prediction
        error = rule.error + rate * (larger(miss, NEGLIGIBLE - miss) - rule.error)
        if descends:
            miss *= rule.fitness / total_fitness
        rule.prediction += rate * miss
        rule.error, rule.experience = error, experience
        copies += numerosity
        last_ga += numerosity * rule.last_ga
        lowest_error = smaller(lowest_error, select(numerosity > 0.0, error, LARGE))
    action_set.copies, action_set.total_last_ga = lane_sum(copies), lane_sum(last_ga)
    return lane_min(lowest_error)


@inline
def weigh_accuracies(xcs: "XCS", action_set: ActionSet, lowest_error: float) -> float:
    """Set each rule's κ × numerosity, and return their sum.

    κ is taken relative to the set's best, which cancels in the shares and cannot underflow.
    """
    rules, slots, accuracies = xcs.rules.rule, action_set.slots, action_set.accuracies
    epsilon0, power, exponential = xcs.epsilon0, xcs.accuracy_power, xcs.accuracy == EXPONENTIAL
    reference = larger(lowest_error, epsilon0)
    cliff = select(lowest_error > epsilon0, 1.0, 0.1 if exponential else xcs.alpha)
    total = spread(0.0)
    for i in range(0, action_set.size, LANES):
        rule = four(rules, slots, i)
        error = larger(rule.error, reference)
        if exponential:
            fall = exp(xcs.log_alpha / epsilon0 * (error - reference))
        elif power == int(power):
            fall = whole_power(reference / error, int(power))
        else:
            fall = exp(power * log(reference / error))
        accuracy = select(rule.error > epsilon0, cliff * fall, 1.0) * rule.numerosity
        store_lanes(accuracies, i, accuracy)
        total += accuracy
    return lane_sum(total)


@inline
def update_fitness(xcs: "XCS", action_set: ActionSet, total_accuracy: float) -> None:
    """Move each fitness and set size, and with them the deletion vote."""
    population, slots, beta, mam = xcs.rules, action_set.slots, xcs.beta, 1.0 * xcs.mam
    rules, bounds = population.rule, population.wheel.bounds
    before = after = spread(0.0)
    for i in range(0, action_set.size, LANES):
        rule = four(rules, slots, i)
        share = load_lanes(action_set.accuracies, i) / total_accuracy
        floor = select(rule.numerosity > 0.0, FITNESS_FLOOR, 0.0)
        fitness = larger(rule.fitness + beta * (share - rule.fitness), floor)
        rate = larger(beta, mam / rule.experience)
        size = rule.action_set_size + rate * (action_set.copies - rule.action_set_size)
        before += rule.fitness
        after += fitness
        vote = population.vote(
            size, rule.numerosity, rule.experience, fitness, population.fitness_ceiling
        )
        rule.fitness, rule.action_set_size = fitness, size
        outgrown = true_lanes(vote > four(bounds, slots, i).weight)
        while outgrown:
            lane = lowest_bit(outgrown)
            population.wheel.reset(slots[i + lane], unpack_lanes(vote)[lane])
            outgrown = drop_lowest_bit(outgrown)
    action_set.total_fitness = lane_sum(after)
    population.total_fitness += lane_sum(after - before)


@inline
def update(xcs: "XCS", action_set: ActionSet, payoff: float) -> None:
    for lane in range(LANES - 1):
        action_set.slots[action_set.size + lane] = xcs.rules.blank
    lowest_error = update_estimates(xcs, action_set, payoff)
    update_fitness(xcs, action_set, weigh_accuracies(xcs, action_set, lowest_error))
