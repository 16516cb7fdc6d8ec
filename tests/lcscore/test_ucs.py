"""UCS, held to a plain version over a list of rules. Its GA is XCS's, which has its own oracle."""

import math
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

import lcscore
from tests.lcscore import oracle
from tests.lcscore.support import random_input, right_action

each_fitness = pytest.mark.parametrize("sharing", [False, True])


def update(match_set, label, settings):
    correct_set = [rule for rule in match_set if rule.action == label]
    copies, power = sum(rule.numerosity for rule in correct_set), settings["accuracy_power"]
    for rule in match_set:
        rule.experience += 1
        rule.hits += rule.action == label
        rule.accuracy, rule.k = rule.hits / rule.experience, 0
    for rule in correct_set:
        rule.action_set_size += (copies - rule.action_set_size) / rule.hits
        ratio = rule.accuracy / settings["accuracy0"]
        rule.k = rule.numerosity * (1 if ratio >= 1 else settings["alpha"] * ratio**power)
    for rule in match_set:
        if settings["fitness_sharing"]:
            share = rule.k / sum(other.k for other in correct_set)
            rule.fitness += settings["beta"] * (share - rule.fitness)
        else:
            rule.fitness = rule.numerosity * rule.accuracy**power
        rule.fitness = max(rule.fitness, 1e-12)


def vote(rule, settings):
    return rule.fitness * (rule.accuracy if settings["fitness_sharing"] else 1)


def taught(random, steps, **settings):
    agent = lcscore.Agent("ucs", 7, 3, **settings)
    for _ in range(steps):
        observation = random_input(random, 7)
        is_noise = random.random() < 0.02
        agent.act(observation, random.randrange(3) if is_noise else right_action(observation, 3))
        agent.learn(0)
    return agent


@each_fitness
@pytest.mark.parametrize("power", [10, 1.5])
def test_votes_updates_and_covering_equal_the_oracle(sharing, power):
    random = Random(0)
    agent = taught(
        random,
        150,
        fitness_sharing=sharing,
        accuracy_power=power,
        theta=2,
        population_size=600,
        accuracy0=0.9,
    )
    agent.learner.ga, agent.learner.p_wildcard = False, 0.0
    rules, settings, covered = oracle.rules_of(agent), agent.settings, 0
    for rule in rules:
        rule.hits = round(rule.accuracy * rule.experience)
    for _ in range(90):  # too few to fill the population, so nothing is deleted
        observation, label = random_input(random, 7), random.randrange(3)
        match_set = oracle.match(rules, observation)
        votes = [sum(vote(r, settings) for r in match_set if r.action == a) for a in range(3)]
        assert agent.values(observation) == pytest.approx([v or -math.inf for v in votes])
        agent.act(observation, label)
        agent.learn(0)
        if all(rule.action != label for rule in match_set):
            new = {"numerosity": 1, "experience": 0, "hits": 0, "action_set_size": 1}
            rules.append(SimpleNamespace(condition=observation, action=label, fitness=0.01, **new))
            covered += 1
        update(oracle.match(rules, observation), label, settings)
    actual, expected = oracle.by_content(oracle.rules_of(agent)), oracle.by_content(rules)
    assert covered and oracle.contents(actual) == oracle.contents(expected)
    for name in "accuracy", "fitness", "action_set_size", "experience", "numerosity":
        numbers = [[getattr(rule, name) for rule in side] for side in (actual, expected)]
        np.testing.assert_allclose(*numbers, rtol=1e-9, atol=1e-13, err_msg=name)
    assert [rule.vote for rule in actual] == pytest.approx([vote(r, settings) for r in expected])


@pytest.mark.parametrize("subsumes_sets", [False, True])
def test_each_copy_brings_its_own_fitness_through_breeding_and_deletion(subsumes_sets):
    settings = {"population_size": 60, "accuracy0": 0.9, "action_set_subsumption": subsumes_sets}
    agent = taught(Random(1), 3000, **settings)
    rules = oracle.rules_of(agent)
    assert sum(rule.numerosity for rule in rules) == 60 > len(rules)
    assert agent.learner.total_fitness == pytest.approx(sum(rule.fitness for rule in rules))
    for rule in rules:
        if rule.experience:
            assert rule.fitness == pytest.approx(rule.numerosity * rule.accuracy**10, abs=1e-9)


@each_fitness
@pytest.mark.parametrize(("family", "least"), [("multiplexer", 1.0), ("real_multiplexer", 0.95)])
def test_the_multiplexer_is_learnt_on_bits_and_on_intervals(sharing, family, least):
    settings = {"fitness_sharing": sharing, "population_size": 800, "trials": 30_000}
    finals = [
        lcscore.run("ucs", family, settings, s).summary["final_performance"] for s in range(5)
    ]
    assert np.mean(finals) >= least


def test_it_is_refused_where_no_right_action_is_given():
    with pytest.raises(lcscore.InputError, match="right action, which maze problems do not give"):
        lcscore.run("ucs", "maze", {"layout": "woods1"})
    with pytest.raises(lcscore.InputError, match="must be given the right action"):
        lcscore.Agent("ucs", 3, 2).act("010")
