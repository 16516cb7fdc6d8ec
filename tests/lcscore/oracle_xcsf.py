"""What XCSF adds to XCS, in plain numpy. The rest of it is in oracle.py."""

from itertools import combinations, combinations_with_replacement

import numpy as np

from tests.lcscore import oracle


def features(x, predictor):
    x = np.nan_to_num(2 * np.asarray(x, float) - 1)
    products = [a * b for a, b in combinations_with_replacement(x, 2)]
    return np.array(
        {"constant": [1], "linear": [1, *x], "quadratic": [1, *x, *products]}[predictor]
    )


def distance(condition, x):
    """At most 1 inside the condition. Conditions see four decimals of an input."""
    x = np.floor(np.asarray(x) * 1e4 + 1e-9) / 1e4
    if "~" not in condition:
        ends = [word.replace("#", "0:1").split(":") for word in condition.split()]
        low, high = np.array(ends, float).T
        offsets = np.abs(2 * x - low - high) / (high - low + 1e-4)
        return np.where(high - low < 1, offsets, 0).max()
    centre, axes, radii = ellipsoid(condition)
    return np.sum((axes @ (x - centre) / radii) ** 2)


def ellipsoid(condition):
    """Its centre, a row for each axis, and their radii."""
    shape, *angles = condition.split("@")
    centre, radii = np.array([word.split("~") for word in shape.split()], float).T
    axes = np.eye(len(centre))
    pairs = combinations(range(len(centre)), 2)
    for pair, angle in zip(pairs, np.radians(np.array(angles, float)), strict=True):
        turn = np.eye(len(centre))
        turn[np.ix_(pair, pair)] = [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
        axes = turn @ axes
    return centre, axes, radii


def centre_of(condition):
    if "~" in condition:
        return ellipsoid(condition)[0]
    ends = [word.replace("#", "0:1").split(":") for word in condition.split()]
    return np.array(ends, float).mean(axis=1)


def match(rules, x):
    return [rule for rule in rules if distance(rule.condition, x) <= 1 + 1e-9]


def nearest(rules, x, copies):
    """The nearest rules that hold so many copies, and any that is as near as the last."""
    distances = np.array([distance(rule.condition, x) for rule in rules]).round(9)
    order = distances.argsort()
    held = np.cumsum([rules[i].numerosity for i in order])
    reach = distances[order[min(held.searchsorted(copies), len(rules) - 1)]]
    return [rule for rule, far in zip(rules, distances, strict=True) if far <= reach]


def predict(match_set, x, actions, settings):
    for rule in match_set:
        rule.prediction = np.dot(rule.weights, features(x, settings["predictor"]))
    return oracle.predict(match_set, actions, settings)


def update(action_set, x, payoff, settings):
    z = features(x, settings["predictor"])
    for rule in action_set:
        rule.prediction = np.dot(rule.weights, z)
        miss = payoff - rule.prediction
        if settings["weight_update"] == "nlms":
            rule.weights = rule.weights + settings["nlms_eta"] * miss * z / (z @ z)
        else:
            V = getattr(rule, "covariance", settings["rls_delta"] * np.eye(len(z)))
            gain = V @ z / (1 + z @ V @ z)
            rule.weights, rule.covariance = rule.weights + gain * miss, V - np.outer(gain, V @ z)
    oracle.update(action_set, payoff, settings)


def compact(rules, settings):
    """Returns the rules that remain."""

    def rank(rule):
        return rule.error if rule.experience > settings["subsumption_experience"] else np.inf

    waiting, kept = sorted(rules, key=rank), []
    while waiting:
        kept.append(keeper := waiting.pop(0))
        for rule in match(waiting, centre_of(keeper.condition)):
            keeper.numerosity += rule.numerosity
            waiting.remove(rule)
    return kept
