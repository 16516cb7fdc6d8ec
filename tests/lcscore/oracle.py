"""XCS in plain Python, over a list of rules. The fast structures are held to it."""

import math
from types import SimpleNamespace

import numpy as np

NUMBERS = ("prediction", "error", "fitness", "action_set_size", "experience", "numerosity")


def rules_of(agent):
    columns = agent.rules()
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [SimpleNamespace(**dict(zip(columns, row, strict=True))) for row in rows]


def by_content(rules):
    return sorted(rules, key=lambda rule: (rule.condition, rule.action))


def contents(rules):
    return [(rule.condition, rule.action) for rule in by_content(rules)]


def assert_same_rules(agent, expected):
    actual = rules_of(agent)
    assert contents(actual) == contents(expected)
    for name in NUMBERS:
        numbers = [[getattr(r, name) for r in by_content(rules)] for rules in (actual, expected)]
        np.testing.assert_allclose(*numbers, rtol=1e-9, atol=1e-13, err_msg=name)


def match(rules, observation):
    return [
        rule
        for rule in rules
        if all(
            symbol in ("#", bit) for symbol, bit in zip(rule.condition, observation, strict=True)
        )
    ]


def predict(match_set, actions, settings):
    weight = "fitness" if settings["fitness_weighting"] else "numerosity"
    values = []
    for action in range(actions):
        pairs = [(r.prediction, getattr(r, weight)) for r in match_set if r.action == action]
        total = sum(w for _, w in pairs)
        values.append(sum(p * w for p, w in pairs) / total if pairs else -math.inf)
    return values


def log_accuracy(error, settings):
    epsilon0, alpha = settings["epsilon0"], settings["alpha"]
    if error <= epsilon0:
        return 0.0
    if settings["accuracy"] == "power":
        return math.log(alpha) - settings["accuracy_power"] * math.log(error / epsilon0)
    return math.log(0.1) + math.log(alpha) * (error - epsilon0) / epsilon0


def update(action_set, payoff, settings):
    beta = settings["beta"]
    size, fitness = (
        sum(getattr(r, name) for r in action_set) for name in ("numerosity", "fitness")
    )
    for rule in action_set:
        rule.experience += 1
        rate = max(beta, 1 / rule.experience) if settings["mam"] else beta
        gradient = rule.fitness / fitness if settings["gradient_descent"] else 1
        before = rule.prediction
        rule.prediction += rate * gradient * (payoff - rule.prediction)
        judged = before if settings["update_order"] == "error_first" else rule.prediction
        rule.error += rate * (abs(payoff - judged) - rule.error)
        rule.action_set_size += rate * (size - rule.action_set_size)
    logs = [log_accuracy(rule.error, settings) + math.log(rule.numerosity) for rule in action_set]
    weights = [math.exp(value - max(logs)) for value in logs]
    for rule, weight in zip(action_set, weights, strict=True):
        rule.fitness = max(rule.fitness + beta * (weight / sum(weights) - rule.fitness), 1e-12)


def deletion_chances(rules, settings):
    mean = sum(rule.fitness for rule in rules) / sum(rule.numerosity for rule in rules)
    votes = []
    for rule in rules:
        per_copy = rule.fitness / rule.numerosity
        is_unfit = per_copy < settings["deletion_fraction"] * mean
        is_experienced = rule.experience > settings["deletion_experience"]
        penalty = mean / per_copy if is_unfit and is_experienced else 1
        votes.append(rule.action_set_size * rule.numerosity * penalty)
    return [vote / sum(votes) for vote in votes]


def roulette_chances(action_set):
    return [rule.fitness / sum(r.fitness for r in action_set) for rule in action_set]


def tournament_chances(action_set, share):
    """Rules of equal merit are taken as one, since they split their chance between them."""
    copies = {}
    for rule in action_set:
        merit = rule.fitness / rule.numerosity
        copies[merit] = copies.get(merit, 0) + rule.numerosity
    chances, nobody_yet = {}, 1.0
    for merit in sorted(copies, reverse=True):
        chances[merit] = nobody_yet * (1 - (1 - share) ** copies[merit])
        nobody_yet -= chances[merit]
    return {merit: chance / (1 - nobody_yet) for merit, chance in chances.items()}


def child_of(parents, condition, action, settings):
    def mean(number):
        return sum(map(number, parents)) / 2

    fitness = settings["offspring_fitness"] * mean(lambda r: r.fitness / r.numerosity)
    return SimpleNamespace(
        condition=condition,
        action=action,
        prediction=mean(lambda r: r.prediction),
        error=mean(lambda r: r.error),
        fitness=max(fitness, 1e-12),
        action_set_size=mean(lambda r: r.action_set_size),
        experience=0,
        numerosity=1,
    )


def can_subsume(rule, settings):
    is_experienced = rule.experience > settings["subsumption_experience"]
    return is_experienced and rule.error < settings["epsilon0"]


def subsumes(general, specific, settings):
    pairs = zip(general.condition, specific.condition, strict=True)
    includes = all(symbol in ("#", other) for symbol, other in pairs)
    return general.action == specific.action and can_subsume(general, settings) and includes


def insert(rules, child, parents, settings):
    """Returns what became of the child."""
    for parent in parents if settings["ga_subsumption"] else ():
        if subsumes(parent, child, settings):
            parent.numerosity += 1
            return "merged" if parent.condition == child.condition else "subsumed"
    for rule in rules:
        if (rule.condition, rule.action) == (child.condition, child.action):
            rule.numerosity += 1
            return "merged"
    rules.append(child)
    return "new"


def subsumers(action_set, settings):
    """The rules that may absorb others of an action set: the most general that can subsume."""
    able = [rule for rule in action_set if can_subsume(rule, settings)]
    most = max((rule.condition.count("#") for rule in able), default=0)
    return [rule for rule in able if rule.condition.count("#") == most]


def absorbed_by(host, rules, settings):
    return [rule for rule in rules if rule is not host and subsumes(host, rule, settings)]


def absorb(rules, action_set, host, settings):
    """Returns the rules that remain."""
    absorbed = absorbed_by(host, action_set, settings)
    host.numerosity += sum(rule.numerosity for rule in absorbed)
    return [rule for rule in rules if rule not in absorbed]
