"""Rule discovery: the genetic algorithm in an action set, and subsumption."""

from typing import TYPE_CHECKING

from lcscore.learners.xcs.action_set import ActionSet
from lcscore.learners.xcs.parameters import BY_CHANCE, NICHE, TOURNAMENT
from lcscore.native.compiler import inline, kernel
from lcscore.native.instructions import bits_of_float, select
from lcscore.rules.conditions import Condition, copy_condition, includes, specificity
from lcscore.rules.genetics import cross
from lcscore.rules.table import NOWHERE

if TYPE_CHECKING:
    from lcscore.learners.xcs.learner import XCS


@inline
def ga_is_due(xcs: "XCS", action_set: ActionSet) -> bool:
    if xcs.ga_timing == BY_CHANCE:
        return xcs.random.uniform() * xcs.theta < 1.0
    return (xcs.time - xcs.theta) * action_set.copies > action_set.total_last_ga


@inline
def select_by_roulette(xcs: "XCS", action_set: ActionSet) -> tuple[int, int]:
    """Both parents in one pass: each is the number of running sums that its point has passed."""
    rules, slots = xcs.rules.rule, action_set.slots
    first_point = xcs.random.uniform() * action_set.total_fitness
    second_point = xcs.random.uniform() * action_set.total_fitness
    first, second, running = 0, 0, 0.0
    for i in range(action_set.size - 1):
        running += rules[slots[i]].fitness
        first += running <= first_point
        second += running <= second_point
    return slots[first], slots[second]


@inline
def copies_staying_out(xcs: "XCS", action_set: ActionSet) -> int:
    """The remainder starts a tournament afresh whenever nobody entered."""
    drawn, copies = int(xcs.tournament_gaps.draw()), int(action_set.copies)
    return drawn if drawn < copies else drawn % copies


@kernel
def select_by_tournament(xcs: "XCS", action_set: ActionSet) -> tuple[int, int]:
    """Each copy enters with chance `tournament_size`; the highest fitness per copy wins.

    That is to walk down the ranking, past a geometric number of copies that stayed out.
    """
    rules, slots, size = xcs.rules.rule, action_set.slots, action_set.size
    first_rank = copies_staying_out(xcs, action_set)
    second_rank = copies_staying_out(xcs, action_set)
    # Equal merits rank in the set's order from a random start, so that no slot is favoured.
    merits, start = action_set.accuracies, xcs.random.below(size)
    for i in range(size):
        rule = rules[slots[start + i - select(start + i < size, 0, size)]]
        merits[i] = rule.fitness / rule.numerosity
    first = second = passed = 0
    while passed <= max(first_rank, second_rank):
        best = highest = 0
        for i in range(size):
            merit = bits_of_float(merits[i])  # in the same order, and quicker to compare
            best, highest = select(merit > highest, i, best), max(merit, highest)
        merits[best] = 0.0
        slot = slots[start + best - select(start + best < size, 0, size)]
        first = select(passed <= first_rank, slot, first)
        second = select(passed <= second_rank, slot, second)
        passed += int(rules[slot].numerosity)
    return first, second


@inline
def can_subsume(xcs: "XCS", slot: int) -> bool:
    rule = xcs.rules.rule[slot]
    return (rule.experience > xcs.subsumption_experience) & (rule.error < xcs.epsilon0)


@inline
def subsumes(xcs: "XCS", slot: int, condition: Condition) -> bool:
    return can_subsume(xcs, slot) & includes(xcs.rules.conditions[slot], condition)


@inline
def mutate(xcs: "XCS", child: Condition, action_set: ActionSet) -> int:
    """Mutate the child's condition, and return its action."""
    if xcs.mutation == NICHE:
        xcs.mutator.mutate_in_niche(child, xcs.rules.bits, action_set.input)
    else:
        xcs.mutator.mutate_freely(child, xcs.rules.bits)
    return xcs.mutator.mutate_action(action_set.action, xcs.actions)


@kernel
def run_ga(xcs: "XCS", action_set: ActionSet) -> None:
    population, children = xcs.rules, xcs.children
    for i in range(action_set.size):
        population.rule[action_set.slots[i]].last_ga = xcs.time
    if xcs.selection == TOURNAMENT:
        parents = select_by_tournament(xcs, action_set)
    else:
        parents = select_by_roulette(xcs, action_set)
    mother, father = population.rule[parents[0]], population.rule[parents[1]]
    prediction = 0.5 * (mother.prediction + father.prediction)
    error = 0.5 * (mother.error + father.error)
    fitness = 0.05 * (mother.fitness / mother.numerosity + father.fitness / father.numerosity)
    set_size = 0.5 * (mother.action_set_size + father.action_set_size)

    copy_condition(children[0], population.conditions[parents[0]])
    copy_condition(children[1], population.conditions[parents[1]])
    varies = xcs.trial <= xcs.condense_after
    crosses = varies and xcs.random.uniform() < xcs.nu
    if crosses:
        cross(children[0], children[1], population.bits, xcs.crossover, xcs.random)
    mutates = varies and (xcs.mutate_after_crossover or not crosses)

    for i in range(2):
        child = children[i]
        action = mutate(xcs, child, action_set) if mutates else action_set.action
        host = NOWHERE
        if xcs.ga_subsumption and action == action_set.action:
            host = select(subsumes(xcs, parents[1], child), parents[1], host)
            host = select(subsumes(xcs, parents[0], child), parents[0], host)
        if host == NOWHERE:
            host = population.find(child, action)
        if host == NOWHERE:
            population.insert(child, action, prediction, error, fitness, set_size, xcs.time)
        else:
            population.add_copies(host, 1)
    population.delete_excess(xcs.random)


@kernel
def subsume_action_set(xcs: "XCS", action_set: ActionSet) -> None:
    """The most general rule that can subsume absorbs all that it includes."""
    population, slots = xcs.rules, action_set.slots
    host, fewest, ties = NOWHERE, population.bits + 1, 0
    for i in range(action_set.size):
        specified = specificity(population.conditions[slots[i]])
        if can_subsume(xcs, slots[i]) and specified <= fewest:
            ties = ties + 1 if specified == fewest else 1
            if xcs.random.below(ties) == 0:
                host, fewest = slots[i], specified
    if host == NOWHERE:
        return
    for i in range(action_set.size):
        if slots[i] != host and subsumes(xcs, host, population.conditions[slots[i]]):
            rule = population.rule[slots[i]]
            action_set.total_fitness -= rule.fitness
            later = population.rule[host].last_ga - rule.last_ga
            action_set.total_last_ga += later * rule.numerosity
            population.add_copies(host, int(rule.numerosity))
            population.discard(slots[i])
    action_set.drop_deleted(population)
