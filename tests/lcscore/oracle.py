"""XCS's formulas in plain Python, over a list of rules. The fast structures are held to it."""

import math
from types import SimpleNamespace


def rules_of(agent):
    columns = agent.rules()
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [SimpleNamespace(**dict(zip(columns, row, strict=True))) for row in rows]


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
        rule.error += rate * (abs(payoff - rule.prediction) - rule.error)
        rule.prediction += rate * gradient * (payoff - rule.prediction)
        rule.action_set_size += rate * (size - rule.action_set_size)
    logs = [log_accuracy(rule.error, settings) + math.log(rule.numerosity) for rule in action_set]
    weights = [math.exp(value - max(logs)) for value in logs]
    for rule, weight in zip(action_set, weights, strict=True):
        rule.fitness = max(rule.fitness + beta * (weight / sum(weights) - rule.fitness), 1e-12)


def deletion_chances(rules):
    mean = sum(rule.fitness for rule in rules) / sum(rule.numerosity for rule in rules)
    votes = []
    for rule in rules:
        per_copy = rule.fitness / rule.numerosity
        penalty = mean / per_copy if rule.experience > 20 and per_copy < 0.1 * mean else 1
        votes.append(rule.action_set_size * rule.numerosity * penalty)
    return [vote / sum(votes) for vote in votes]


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
