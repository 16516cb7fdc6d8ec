"""Interval conditions, held to a plain reading of their text and their genes."""

import copy
import math
from random import Random

import numpy as np
import pytest
from scipy import stats

import lcscore
from lcscore.conditions.interval_text import bounds_from_text
from lcscore.interface.spaces import LEVELS
from lcscore.runs.experiment import Experiment
from tests.lcscore import oracle
from tests.lcscore.support import Probe

REPRESENTATIONS = ("ordered", "unordered", "centre_spread")
CATEGORICAL = (False, True, False, False, True)
each_representation = pytest.mark.parametrize("representation", REPRESENTATIONS)


def random_row(random, gaps=0.1):
    row = [random.randrange(3) if is_label else random.random() for is_label in CATEGORICAL]
    return [math.nan if random.random() < gaps else value for value in row]


def right_class(row):
    return (row[0] > 0.3) + (row[1] == 2)


def agent_for(representation, steps=0, **settings):
    agent = lcscore.Agent(
        "xcs", lcscore.RealVectors(CATEGORICAL), 3, representation=representation, **settings
    )
    random = Random(0)
    for _ in range(steps):
        row = random_row(random)
        agent.learn(1000 * (agent.act(row) == right_class(row)))
    return agent


def word_matches(word, value):
    if word == "#" or math.isnan(value):
        return True
    if ":" not in word:
        return int(word) == value
    low, high = map(float, word.split(":"))
    return low <= math.floor(value * LEVELS) / LEVELS <= high


def match(rules, row):
    return [rule for rule in rules if all(map(word_matches, rule.condition.split(), row))]


def plain_bounds(genes, representation):
    for (first, second), is_label in zip(genes.reshape(-1, 2).tolist(), CATEGORICAL, strict=True):
        if is_label:
            yield (0, LEVELS) if first == -1 else (first, first)
        elif representation == "centre_spread":
            yield max(first - second, 0), min(first + second, LEVELS)
        else:
            yield min(first, second), max(first, second)


def slots_of(agent):
    return agent.learner.rule_columns()[0]


@each_representation
def test_match_sets_predictions_and_updates_equal_the_oracle(representation):
    agent = agent_for(representation, 3000, population_size=700, mutation_switch=0.3)
    random, agent.learner.ga = Random(1), False
    rules = oracle.rules_of(agent)
    assert len(rules) > 128
    for _ in range(150):
        row = random_row(random)
        match_set = match(rules, row)
        expected = oracle.predict(match_set, 3, agent.settings)
        assert agent.values(row) == pytest.approx(expected, rel=1e-9)
        assert agent.learner.match_set.size == len(match_set)
        if len({rule.action for rule in match_set}) == 3:  # so nothing is covered
            action, reward = agent.act(row), random.choice([0, 1000])
            agent.learn(reward)
            oracle.update([r for r in match_set if r.action == action], reward, agent.settings)
    for name in oracle.NUMBERS:
        expected = sorted(getattr(rule, name) for rule in rules)
        np.testing.assert_allclose(np.sort(agent.rules()[name]), expected, rtol=1e-9, atol=1e-13)


@each_representation
def test_text_inclusion_and_merging_follow_from_the_genes(representation):
    agent = agent_for(representation, 3000, population_size=200, p_wildcard=0.5)
    conditions, rules = agent.learner.conditions, agent.rules()
    genes = conditions.of[slots_of(agent)]
    bounds = np.array([list(plain_bounds(each, representation)) for each in genes])
    lows, highs = bounds_from_text(rules["condition"])
    assert np.array_equal(bounds, np.stack([lows, highs], axis=2))
    assert len({(*g, a) for g, a in zip(genes.tolist(), rules["action"], strict=True)}) == len(
        genes
    )
    if representation == "ordered":
        assert (genes[:, [0, 4, 6]] <= genes[:, [1, 5, 7]]).all()
    includes = ((lows[:, None] <= lows) & (highs[:, None] >= highs)).all(axis=2)
    assert includes.sum() > len(genes)
    slots = slots_of(agent).tolist()
    found = [[includes_by_slot(conditions, one, other) for other in slots] for one in slots]
    assert np.array_equal(found, includes)


@Probe
def includes_by_slot(conditions, general, specific):
    return conditions.includes(conditions.of[general], conditions.of[specific])


@Probe
def cover_draft(learner):
    learner.cover_condition(learner.draft(0), learner.conditions.input)


@Probe
def vary_drafts(learner, crosses):
    if crosses:
        learner.cross(learner.draft(0), learner.draft(1))
    else:
        learner.mutate(learner.draft(0), learner.even_set)


def drafts_of(agent):
    return agent.learner.conditions.of[agent.learner.capacity + 2 :]


@each_representation
def test_covering_reaches_uniformly_to_each_side(representation):
    agent = agent_for(representation, cover_spread=0.2, p_wildcard=0.25)
    agent.values([0.5, 2, math.nan, 0.05, math.nan])
    covered = []
    for _ in range(2000):
        cover_draft(agent.learner)
        covered.append(list(plain_bounds(drafts_of(agent)[0], representation)))
    lows, highs = np.moveaxis(covered, 2, 0)
    wild = highs - lows == LEVELS
    assert wild.mean(axis=0) == pytest.approx([0.25, 0.25, 1, 0.25, 1], abs=0.04)
    assert set(lows[~wild[:, 1], 1]) == {2}
    below, above = 5000 - lows[~wild[:, 0], 0], highs[~wild[:, 0], 0] - 5000
    for reach in below, above:
        assert stats.kstest(reach / 2000, "uniform").pvalue > 1e-3
    assert np.array_equal(below, above) == (representation == "centre_spread")
    assert np.mean(lows[~wild[:, 3], 3] == 0) == pytest.approx(0.75, abs=0.04)


def test_each_gene_mutates_with_chance_mu_by_a_uniform_step():
    agent = agent_for("unordered", mu=0.3, mutation_step=0.05)
    agent.values([0.5, 1, 0.5, 0.5, 2])
    start, mutants = [4000, 6000, -1, 0, 0, LEVELS, 7000, 3000, 0, 0], []
    for _ in range(3000):
        drafts_of(agent)[0] = start
        vary_drafts(agent.learner, False)
        mutants.append(drafts_of(agent)[0].copy())
    steps = np.array(mutants) - start
    changed = [
        0.3,
        0.3,
        0.3,
        0,
        0.15,
        0.15,
        0.3,
        0.3,
        0.3,
        0,
    ]  # half of a step at an end is clipped
    assert (steps != 0).mean(axis=0) == pytest.approx(changed, abs=0.03)
    free = steps[:, [0, 1, 6, 7]].ravel()
    assert stats.kstest(free[free != 0] / 1000 + 0.5, "uniform").pvalue > 1e-3
    assert ({m[2] for m in mutants}, {m[8] for m in mutants}) == ({-1, 1}, {0, -1})


@pytest.mark.parametrize("crossover", ["one_point", "two_point", "uniform"])
def test_crossover_exchanges_genes_and_reaches_the_last(crossover):
    agent, swapped = agent_for("unordered", crossover=crossover), np.zeros(10)
    parents = np.arange(20).reshape(2, 10)
    for _ in range(300):
        drafts_of(agent)[:] = parents
        vary_drafts(agent.learner, True)
        assert np.array_equal(np.sort(drafts_of(agent), axis=0), parents)
        swapped += drafts_of(agent)[0] != parents[0]
    assert swapped[1:].all()


def test_a_copied_agent_goes_on_alike():
    agent = agent_for("unordered", 300)
    twin, row = copy.deepcopy(agent), random_row(Random(2))
    assert [twin.act(row), twin.values(row)] == [agent.act(row), agent.values(row)]


@pytest.mark.parametrize("row", [[0.5] * 4, [1.5, 0, 0, 0, 0], [0, 0.5, 0, 0, 0], "01010", None])
def test_a_row_that_does_not_fit_is_refused(row):
    with pytest.raises(lcscore.InputError, match="the input must be 5 numbers"):
        agent_for("unordered").act(row)


@pytest.mark.parametrize(
    ("representation", "xcspp"),
    [("ordered", 0.904), ("unordered", 0.886), ("centre_spread", 0.908)],
)
def test_the_real_multiplexer_is_learnt_as_well_as_by_xcspp(representation, xcspp):
    settings = {"population_size": 800, "theta": 12, "crossover": "uniform", "trials": 20_000}
    settings |= {"representation": representation, "record_every": 1000}
    runs = [lcscore.run("xcs_butz_wilson", "real_multiplexer", settings, s) for s in range(50)]
    whole = [run.summary["mean_performance"] for run in runs]
    assert np.mean(whole) > xcspp - 3 * math.hypot(stats.sem(whole), 0.025 / math.sqrt(20))
    assert np.mean([run.curve["performance"][-1] for run in runs]) >= 0.975


@pytest.mark.parametrize(
    ("family", "settings", "answer"),
    [
        ("real_multiplexer", {}, lambda x: x[2 + 2 * (x[0] >= 0.5) + (x[1] >= 0.5)] >= 0.5),
        ("checkerboard", {"divisions": 5}, lambda x: np.floor(5 * x).sum() % 2),
    ],
)
def test_the_problems_give_their_functions(family, settings, answer):
    problem, answers = Experiment("xcs", family, settings, 0).problem, []
    for point in np.random.default_rng(0).integers(LEVELS, size=(2000, len(problem.input))):
        problem.input[:] = point
        answers.append(problem.right_action())
        assert answers[-1] == answer(point / LEVELS)
    assert np.mean(answers) == pytest.approx(0.5, abs=0.04)


def test_a_learner_of_bits_is_told_which_take_numbers():
    with pytest.raises(lcscore.InputError, match=r"zcs needs bits.*try xcs, xcsf or ucs"):
        lcscore.run("zcs", "checkerboard")
