import copy
from random import Random

import pytest

import lcscore
from lcscore.conditions.base import FEW_WORDS
from tests.lcscore import oracle
from tests.lcscore.support import PRESETS, random_input, trained_agent


@pytest.mark.parametrize("learner", PRESETS)
@pytest.mark.parametrize(("bits", "actions"), [(3, 2), (11, 5), (64, 2), (65, 8), (135, 3)])
def test_match_sets_and_predictions_equal_the_oracle(learner, bits, actions):
    random = Random(bits)
    settings = {"population_size": 1200, "p_wildcard": 1 - 2 / bits, "mu": 0.5 / bits, "theta": 1}
    agent = trained_agent(random, learner, bits, actions, 3000, **settings)
    rules = oracle.rules_of(agent)
    assert len({(rule.condition, rule.action) for rule in rules}) == len(rules)
    assert_predicts_as_the_oracle(agent, rules, random, bits, actions)


def test_a_population_large_enough_to_skip_empty_words_matches_as_the_oracle():
    random = Random(0)
    settings = {"population_size": 9000, "p_wildcard": 0.7, "mu": 0.2, "theta": 1}
    agent = trained_agent(random, "xcs_butz_wilson", 40, 2, 8000, **settings)
    rules = oracle.rules_of(agent)
    assert len(rules) > 64 * max(64, FEW_WORDS)
    assert_predicts_as_the_oracle(agent, rules, random, 40, 2)


def assert_predicts_as_the_oracle(agent, rules, random, bits, actions):
    for _ in range(20):
        observation = random_input(random, bits)
        match_set = oracle.match(rules, observation)
        expected = oracle.predict(match_set, actions, agent.settings)
        assert agent.values(observation) == pytest.approx(expected, rel=1e-12)
        assert agent.learner.match_set.size == len(match_set) > 0


@pytest.mark.parametrize("learner", PRESETS)
@pytest.mark.parametrize(
    "switches",
    [
        {},
        {"mam": False, "beta": 0.05},
        {"epsilon0": 0.5, "alpha": 0.01},
        {"accuracy": "power", "accuracy_power": 2.5},
        {"gradient_descent": True},
        {"fitness_weighting": False},
        {"update_order": "prediction_first"},
        {"update_order": "prediction_first", "gradient_descent": True, "mam": False},
    ],
    ids=str,
)
def test_updates_along_episodes_equal_the_oracle(learner, switches):
    random = Random(1)
    agent = trained_agent(random, learner, 6, 3, 1000, p_wildcard=0.7, **switches)
    agent.learner.ga = False
    rules, settings, previous, reward = oracle.rules_of(agent), agent.settings, [], 0
    for _ in range(200):
        observation = random_input(random, 6)
        match_set = oracle.match(rules, observation)
        best = max(oracle.predict(match_set, 3, settings))
        action = agent.act(observation)
        if previous:
            oracle.update(previous, reward + settings["gamma"] * best, settings)
        previous = [rule for rule in match_set if rule.action == action]
        reward, done = random.choice([0, 0, 1000, -30]), random.random() < 0.3
        agent.learn(reward, done)
        if done:
            oracle.update(previous, reward, settings)
            previous = []
    oracle.assert_same_rules(agent, rules)


@pytest.mark.parametrize(("weighting", "chosen"), [(True, 1), (False, 0)])
def test_fitness_keeps_an_over_general_rule_from_deciding(weighting, chosen):
    """In state 010, action 1 pays 1000 and action 0 pays 700; elsewhere action 1 pays nothing."""
    agent = lcscore.Agent("xcs", 3, 2, fitness_weighting=weighting, ga=False, p_wildcard=0)
    for observation in "010", "111":  # covering adds their specific rules
        agent.act(observation)
        agent.learn(0)
    agent.learner.p_wildcard = 1
    agent.learner.cover(1)  # adds ###:1
    for _ in range(50):
        for observation, action, reward in ("010", 0, 700), ("010", 1, 1000), *[("111", 1, 0)] * 3:
            agent.act(observation, action)
            agent.learn(reward)
    assert agent.best_action("010") == chosen


@pytest.mark.parametrize("episodes", ["update", "update_and_ga", "frozen"])
def test_test_episodes_change_what_they_are_allowed_to(episodes):
    settings = {"layout": "woods1", "trials": 40, "ga": episodes == "update_and_ga", "theta": 1}
    settings |= {"p_wildcard": 0, "mu": 0, "population_size": 100_000, "test_episodes": episodes}
    result = lcscore.run("xcs", "maze", settings)
    learning, tests = (result.curve[f"total_{kind}steps"].sum() for kind in ("training_", ""))
    cut = 80  # at most; the last step of a cut episode is never updated
    updates = result.population["experience"].sum()
    assert updates <= learning if episodes == "frozen" else learning < updates <= learning + tests
    assert updates >= learning - cut
    children = result.population["numerosity"].sum() - len(result.population["numerosity"])
    assert children == (2 * updates if episodes == "update_and_ga" else 0)


def test_a_copied_agent_goes_on_as_the_original_does():
    first = trained_agent(Random(4), "xcs", 6, 2, 500)
    second = copy.deepcopy(first)
    for agent in first, second:
        for number in range(64):
            agent.learn(1000 * agent.act(f"{number:06b}"))
    oracle.assert_same_rules(first, oracle.rules_of(second))
