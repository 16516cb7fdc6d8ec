"""XCS's genetic algorithm, subsumption and deletion, held to the oracle."""

import copy
from collections import Counter
from random import Random

import numpy as np
import pytest

import lcscore
from lcscore.compiler.random import Random as Stream
from lcscore.runs.experiment import Experiment
from tests.lcscore import oracle
from tests.lcscore.support import (
    PRESETS,
    Probe,
    assert_drawn_from,
    random_input,
    right_action,
    teach,
    trained_agent,
)


@Probe
def victim(xcs, random):
    return xcs.slot_of(xcs.choose_victim(random))


@Probe
def highest_vote(xcs, slot):
    return xcs.deletion_vote(xcs.rules[slot], xcs.deletion_wheel.fitness_ceiling)


@Probe
def parents(xcs):
    mother, father = xcs.select_parents(xcs.even_set)
    return xcs.slot_of(mother), xcs.slot_of(father)


def rules_by_slot(agent):
    slots, _ = agent.learner.rule_columns()
    return dict(zip(slots.tolist(), oracle.rules_of(agent), strict=True))


def agent_with_room(random, learner, **settings):
    """Trained, and from now on without a GA of its own accord or any need to delete."""
    agent = lcscore.Agent(learner, 6, 3, population_size=2000, p_wildcard=0.6, **settings)
    agent.learner.population_size = 200
    teach(agent, random, 2000)
    agent.learner.population_size, agent.learner.ga = 2000, False
    return agent


def last_children(xcs):
    drafts = [xcs.capacity + 2, xcs.capacity + 3]
    conditions = xcs.conditions.as_text(drafts).astype(str).tolist()
    return list(zip(conditions, xcs.rules["action"][drafts].tolist(), strict=True))


@pytest.mark.parametrize("learner", PRESETS)
@pytest.mark.parametrize(
    "switches",
    [
        {},
        {"ga_subsumption": False, "offspring_fitness": 1},
        {"offspring_fitness": 0},
        {"selection": "tournament", "offspring_fitness": 0.35, "crossover": "uniform"},
        {"subsumption_experience": 2, "epsilon0": 150},
        {"subsumption_experience": 70},
    ],
    ids=str,
)
def test_children_inherit_and_join_the_population_as_in_the_oracle(learner, switches):
    """The oracle is told what chance decided: the parents, and the children's genes."""
    random, fates = Random(5), Counter()
    agent = agent_with_room(random, learner, **switches)
    xcs, settings = agent.learner, agent.settings
    for _ in range(100):
        teach(agent, random, 1)
        by_slot = rules_by_slot(agent)
        rules, couple = [*by_slot.values()], [by_slot[s] for s in parents(copy.deepcopy(xcs))]
        xcs.run_ga(xcs.even_set)
        children = [oracle.child_of(couple, *genes, settings) for genes in last_children(xcs)]
        fates.update(oracle.insert(rules, child, couple, settings) for child in children)
        oracle.assert_same_rules(agent, rules)
    assert set(fates) == {"new", "merged", *["subsumed"] * settings["ga_subsumption"]}


@pytest.mark.parametrize(
    ("nu", "mutate_after_crossover", "mutated"),
    [(0, False, 1), (0.3, False, 0.7), (1, False, 0), (0.3, True, 1)],
)
def test_children_cross_with_chance_nu_and_mutate_as_asked(nu, mutate_after_crossover, mutated):
    """At mu=1, a child's action shows whether it mutated."""
    random, outcomes = Random(6), []
    agent = agent_with_room(random, "xcs_butz_wilson")
    xcs = agent.learner
    xcs.nu, xcs.mu, xcs.mutate_after_crossover = nu, 1, mutate_after_crossover
    for _ in range(300):
        teach(agent, random, 1)
        by_slot = rules_by_slot(agent)
        mother, father = (by_slot[slot] for slot in parents(copy.deepcopy(xcs)))
        xcs.run_ga(xcs.even_set)
        (first, action), (second, _) = last_children(xcs)
        outcomes.append(has_mutated := action != mother.action)
        for *born, one, other in zip(
            first, second, mother.condition, father.condition, strict=True
        ):
            wildcards = [one, other].count("#")
            assert born.count("#") == (2 - wildcards if has_mutated else wildcards)
    assert np.mean(outcomes) == pytest.approx(mutated, abs=0.08 if 0 < mutated < 1 else 0)


@pytest.mark.parametrize("learner", PRESETS)
@pytest.mark.parametrize("switches", [{}, {"subsumption_experience": 3, "epsilon0": 200}], ids=str)
def test_action_sets_are_subsumed_as_in_the_oracle(learner, switches):
    random = Random(7)
    agent = agent_with_room(random, learner, ga_subsumption=False, **switches)
    agent.learner.action_set_subsumption = True
    settings, at_first = agent.settings, agent.learner.macroclassifiers
    for _ in range(100):
        action = agent.act(observation := random_input(random, 6))
        rules, reward = oracle.rules_of(agent), 1000 * (action == right_action(observation, 3))
        agent.learn(reward)
        action_set = [rule for rule in oracle.match(rules, observation) if rule.action == action]
        oracle.update(action_set, reward, settings)
        if hosts := oracle.subsumers(action_set, settings):
            # Chance decides among equally general rules: take the one that grew, if any did.
            now = {(r.condition, r.action): r.numerosity for r in oracle.rules_of(agent)}
            grown = [host for host in hosts if now[host.condition, action] > host.numerosity]
            if grown or all(oracle.absorbed_by(host, action_set, settings) for host in hosts):
                rules = oracle.absorb(rules, action_set, (grown or hosts)[0], settings)
        oracle.assert_same_rules(agent, rules)
    assert agent.learner.macroclassifiers < at_first


@pytest.mark.parametrize("learner", PRESETS)
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"population_size": 40},
        {"beta": 0.5},
        {"deletion_experience": 0, "deletion_fraction": 0.8},
        {"deletion_experience": 5, "deletion_fraction": 0.01},
        {"deletion_experience": 60, "deletion_fraction": 1},
    ],
    ids=str,
)
def test_deletions_follow_the_votes(learner, settings):
    agent = trained_agent(Random(2), learner, 8, 2, 1500, **settings)
    rules, stream = rules_by_slot(agent), Stream(0, "test")
    drawn = Counter(victim(agent.learner, stream) for _ in range(40_000))
    assert set(drawn) <= set(rules)
    chances = oracle.deletion_chances(rules.values(), agent.settings)
    assert_drawn_from([drawn[slot] for slot in rules], chances)


def test_a_deletion_takes_one_copy_of_its_victim_and_changes_nothing_else():
    agent = trained_agent(Random(8), "xcs", 6, 2, 1000)
    xcs, rules = agent.learner, rules_by_slot(agent)
    while xcs.microclassifiers > 2:
        twin = copy.deepcopy(xcs)
        rules[victim(twin, twin.random)].numerosity -= 1
        xcs.population_size = xcs.microclassifiers - 1
        xcs.delete_excess()
        oracle.assert_same_rules(agent, [rule for rule in rules.values() if rule.numerosity])


def test_every_vote_stays_under_its_bound():
    checked = 0
    for seed, learner in enumerate(PRESETS * 3):
        settings = {"layout": "woods1", "population_size": 150, "beta": (0.2, 0.6, 1)[seed % 3]}
        experiment = Experiment(learner, "maze", settings | {"action_set_subsumption": True}, seed)
        xcs, wheel = experiment.learner, experiment.learner.deletion_wheel
        for _ in range(30):
            experiment.advance(5)
            slots, _ = xcs.rule_columns()
            assert wheel.total == wheel.bounds["units"][slots].sum() == wheel.bounds["units"].sum()
            for slot in slots.tolist() if wheel.units else ():
                assert highest_vote(xcs, slot) * wheel.units <= wheel.bounds["units"][slot]
                checked += 1
    assert checked > 5000


def niche_of(observation, **settings):
    """A learner that has just updated an action set, and that set's rules by slot."""
    agent = trained_agent(Random(3), "xcs", 6, 2, 300, p_wildcard=0.7, **settings)
    agent.learner.ga = False
    action = agent.act(observation)
    agent.learn(0)
    rules = rules_by_slot(agent)
    members = [r for r in oracle.match(rules.values(), observation) if r.action == action]
    assert len(members) > 3
    return agent.learner, {slot: rule for slot, rule in rules.items() if rule in members}


def test_roulette_draws_each_parent_by_fitness_and_apart_from_the_other():
    xcs, members = niche_of("011010")
    drawn = Counter(parents(xcs) for _ in range(20_000))
    chances = oracle.roulette_chances(members.values())
    counts = [drawn[mother, father] for mother in members for father in members]
    assert sum(counts) == 20_000
    assert_drawn_from(counts, np.outer(chances, chances).ravel())


@pytest.mark.parametrize("share", [0.02, 0.4, 1])
def test_a_tournament_is_won_by_the_fittest_copy_that_enters(share):
    xcs, members = niche_of("011010", tournament_size=share)
    xcs.selection = "tournament"
    winners = [members[slot] for _ in range(10_000) for slot in parents(xcs)]
    drawn = Counter(rule.fitness / rule.numerosity for rule in winners)
    chances = oracle.tournament_chances(members.values(), share)
    assert_drawn_from([drawn[merit] for merit in chances], list(chances.values()))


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
