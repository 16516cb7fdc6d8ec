import copy
from collections import Counter
from random import Random

import numpy as np
import pytest
from lcscore.learners.xcs.discovery import select_by_roulette, select_by_tournament

import lcscore
from lcscore.experiment import Experiment
from lcscore.native.random import Random as Stream
from tests.lcscore import oracle
from tests.lcscore.support import assert_drawn_from, random_input, trained_agent

PRESETS = ("xcs", "xcs_butz_wilson")
NUMBERS = ("prediction", "error", "fitness", "action_set_size", "experience", "numerosity")


def assert_same_rules(agent, expected):
    actual = oracle.rules_of(agent)
    key = lambda rule: (rule.condition, rule.action)  # noqa: E731
    assert sorted(map(key, actual)) == sorted(map(key, expected))
    for name in NUMBERS:
        numbers = [
            [getattr(r, name) for r in sorted(rules, key=key)] for rules in (actual, expected)
        ]
        np.testing.assert_allclose(*numbers, rtol=1e-9, atol=1e-13, err_msg=name)


@pytest.mark.parametrize("learner", PRESETS)
@pytest.mark.parametrize(("bits", "actions"), [(3, 2), (11, 5), (64, 2), (65, 8), (135, 3)])
def test_match_sets_and_predictions_equal_the_oracle(learner, bits, actions):
    random = Random(bits)
    settings = {"population_size": 1200, "p_wildcard": 1 - 2 / bits, "mu": 0.5 / bits, "theta": 1}
    agent = trained_agent(random, learner, bits, actions, 3000, **settings)
    rules = oracle.rules_of(agent)
    assert len({(rule.condition, rule.action) for rule in rules}) == len(rules)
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
    assert_same_rules(agent, rules)


@pytest.mark.parametrize("learner", PRESETS)
@pytest.mark.parametrize("settings", [{}, {"population_size": 40}, {"beta": 0.5}], ids=str)
def test_deletions_follow_the_votes(learner, settings):
    agent = trained_agent(Random(2), learner, 8, 2, 1500, **settings)
    slots, _ = agent.learner.rule_columns()
    stream = Stream(0, "test")
    drawn = Counter(agent.learner.rules.choose_victim(stream) for _ in range(40_000))
    assert set(drawn) <= set(slots)
    assert_drawn_from([drawn[s] for s in slots], oracle.deletion_chances(oracle.rules_of(agent)))


def test_every_vote_stays_under_its_bound():
    for seed, learner in enumerate(PRESETS * 3):
        settings = {"layout": "woods1", "population_size": 150, "beta": (0.2, 0.6, 1)[seed % 3]}
        experiment = Experiment(learner, "maze", settings | {"action_set_subsumption": True}, seed)
        population = experiment.learner.rules
        for _ in range(30):
            experiment.advance(5)
            slots, _ = experiment.learner.rule_columns()
            wheel = population.wheel
            assert wheel.total == wheel.bounds["units"][slots].sum() == wheel.bounds["units"].sum()
            for slot in slots.tolist() if wheel.units else ():
                vote = population.vote_of(slot, population.fitness_ceiling)
                assert vote * wheel.units <= wheel.bounds["units"][slot]


def test_parents_are_drawn_by_roulette_and_by_tournament():
    agent = trained_agent(Random(3), "xcs", 6, 2, 300, p_wildcard=0.7)
    agent.learner.ga = False
    action = agent.act("011010")
    agent.learn(0)
    xcs, action_set = agent.learner, agent.learner.even_set
    members = [r for r in oracle.match(oracle.rules_of(agent), "011010") if r.action == action]
    slots = action_set.slots[: action_set.size]
    fitness, copies = xcs.rules.rule["fitness"], xcs.rules.rule["numerosity"]

    drawn = Counter(slot for _ in range(10_000) for slot in select_by_roulette(xcs, action_set))
    assert_drawn_from([drawn[slot] for slot in slots], fitness[slots] / fitness[slots].sum())

    winners = [slot for _ in range(10_000) for slot in select_by_tournament(xcs, action_set)]
    drawn = Counter(fitness[winners] / copies[winners])
    chances = oracle.tournament_chances(members, 0.4)
    assert_drawn_from([drawn[merit] for merit in chances], list(chances.values()))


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


@pytest.mark.parametrize(("timing", "expected"), [("chance", 1000 / 4), ("age", 1000 / 5)])
def test_the_ga_runs_as_often_as_theta_says(timing, expected):
    settings = {"theta": 4, "mu": 0, "population_size": 10_000, "ga_timing": timing}
    agent = lcscore.Agent("xcs", 3, 2, **settings)
    for _ in range(1000):
        agent.act("000", action=0)
        agent.learn(0)
    generations = (agent.rules()["numerosity"].sum() - 2) / 2
    assert generations == pytest.approx(expected, abs=45 if timing == "chance" else 1)


@pytest.mark.parametrize("learner", PRESETS)
def test_subsumption_shrinks_the_population(learner):
    def rules(**settings):
        runs = [lcscore.run(learner, "multiplexer", settings, seed) for seed in range(10)]
        return np.mean([run.summary["macroclassifiers"] for run in runs])

    assert rules(ga_subsumption=False) > rules() > rules(action_set_subsumption=True)


@pytest.mark.parametrize("learner", PRESETS)
def test_condensation_only_copies_rules_and_so_leaves_fewer(learner):
    before = lcscore.run(learner, "multiplexer", {"trials": 5000}).population
    result = lcscore.run(learner, "multiplexer", {"condense_after": 5000})
    after = result.population
    kept, earlier = (set(zip(p["condition"], p["action"], strict=True)) for p in (after, before))
    assert kept < earlier
    assert result.summary["final_performance"] == 1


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
    assert_same_rules(first, oracle.rules_of(second))
