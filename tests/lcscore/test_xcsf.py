import math

import numpy as np
import pandas as pd
import pytest

import lcscore
from lcscore import Agent, InputError, RealVectors
from lcscore.runs import checkpoint
from lcscore.runs.experiment import Experiment
from lcscore.runs.readiness import digest
from tests.lcscore import oracle_xcsf
from tests.lcscore.oracle import rules_of

SHAPES = ["unordered", "ellipsoid"]


def agent_on(inputs, actions=1, **settings):
    return Agent("xcsf", RealVectors.of_length(inputs), actions, 3, **{"p_wildcard": 0} | settings)


def wave(x):
    return 500 + 500 * math.sin(5 * sum(x))


def trained(inputs, steps, **settings):
    agent = agent_on(inputs, population_size=120, theta=5, **settings)
    for x in np.random.default_rng(0).random((steps, inputs)):
        agent.act(x)
        agent.learn(wave(x))
    return agent


def mean_of(name, family, seeds=4, **settings):
    return np.mean([lcscore.run("xcsf", family, settings, s).summary[name] for s in range(seeds)])


@pytest.mark.parametrize("weight_update", ["rls", "nlms"])
@pytest.mark.parametrize(
    ("predictor", "inputs", "representation"),
    [("constant", 1, "ordered"), ("linear", 9, "unordered"), ("quadratic", 4, "ellipsoid")],
)
def test_each_step_is_the_oracles(predictor, inputs, representation, weight_update):
    """In episodes of two steps, so that the first is paid at an input that has passed."""
    settings = {"predictor": predictor, "weight_update": weight_update, "ga": False}
    settings["advantage"] = 0.5
    agent = agent_on(inputs, 2, representation=representation, **settings)
    random, rules, settings = np.random.default_rng(1), [], agent.settings
    payoffs = [0]

    def act(x):
        action = agent.act(x)
        for rule in rules_of(agent)[len(rules) :]:  # which covering has made
            start = np.zeros(len(rule.weights))
            start[0] = settings["initial_prediction"]
            rules.append(rule)
            rule.weights, rule.experience = start, 0
        match_set = oracle_xcsf.match(rules, x)
        values = oracle_xcsf.predict(match_set, x, 2, settings)
        return [rule for rule in match_set if rule.action == action], max(values), values[action]

    def pay(action_set, x, payoff):
        for rule in action_set:
            if not rule.experience:
                rule.weights[0] = payoff
        oracle_xcsf.update(action_set, x, payoff, settings)
        payoffs.append(payoff)

    for first, second in 0.3 + 0.4 * random.random((60, 2, inputs)):
        earlier, best, taken = act(first)
        reward = 7 - 0.5 * (best - taken)
        agent.learn(7, done=False)
        later, best, taken = act(second)
        pay(earlier, first, reward + settings["gamma"] * np.clip(best, min(payoffs), max(payoffs)))
        agent.learn(wave(second))
        pay(later, second, wave(second) - 0.5 * (best - taken))
    assert max(rule.experience for rule in rules) > 10
    for name in "weights", "error", "fitness", "action_set_size", "experience":
        expected = [getattr(rule, name) for rule in rules]
        np.testing.assert_allclose(agent.rules()[name], expected, 1e-6, 1e-6, err_msg=name)


def test_least_squares_finds_the_ridge_regression():
    agent, x = (
        agent_on(3, p_wildcard=1, ga=False, rls_delta=5),
        np.random.default_rng(0).random((50, 3)),
    )
    y = np.array(list(map(wave, x)))
    for row, payoff in zip(x, y, strict=True):
        agent.act(row)
        agent.learn(payoff)
    z, start = np.array([oracle_xcsf.features(row, "linear") for row in x]), [y[0], 0, 0, 0]
    expected = start + np.linalg.solve(z.T @ z + np.eye(4) / 5, z.T @ (y - z @ start))
    np.testing.assert_allclose(agent.rules()["weights"], [expected])


@pytest.mark.parametrize("representation", SHAPES)
@pytest.mark.parametrize("condense_after", [None, 1500])
def test_an_answer_is_that_of_the_matching_or_else_the_nearest_rules(
    representation, condense_after
):
    steps = 2000 if condense_after else 100  # few, which leaves gaps
    agent = trained(
        3, steps, representation=representation, condense_after=condense_after, cover_spread=0.3
    )
    rules, kinds = rules_of(agent), set()
    for x in np.random.default_rng(5).random((60, 3)):
        matching = [] if condense_after else oracle_xcsf.match(rules, x)
        kinds.add(bool(matching))
        voters = matching or oracle_xcsf.nearest(rules, x, 20)
        assert agent.values(x) == pytest.approx(oracle_xcsf.predict(voters, x, 1, agent.settings))
    assert kinds == {False, not condense_after}


@pytest.mark.parametrize("representation", SHAPES)
def test_compaction_is_the_oracles(representation):
    agent = trained(2, 1500, representation=representation, condense_after=1500)
    before = rules_of(agent)
    expected = oracle_xcsf.compact(before, agent.settings)
    agent.act([0.5, 0.5])
    found = {rule.condition: rule.numerosity for rule in rules_of(agent)}
    assert found == {rule.condition: rule.numerosity for rule in expected}
    assert len(found) < len(before) / 2


def test_a_child_has_its_mothers_weights_but_not_her_covariance():
    agent = trained(2, 300)
    rules = np.asarray(agent.learner.rules)[: agent.learner.capacity]
    rules = rules[rules["numerosity"] > 0]
    young, old = rules[rules["experience"] == 0], rules[rules["experience"] > 5]
    children = young[young["is_blank"] == 0]
    assert len(children) and children["weights"][:, 1].all()
    assert (children["covariance"][..., :3] == 1000 * np.eye(3)).all()
    assert (old["covariance"][:, 0, 0] < 1000).all()


def test_the_two_children_of_a_single_action_have_room():
    """Every rule is unlike the others here, so the population's slots are all in use."""
    settings = {"dimensions": 8, "cover_spread": 0.4, "population_size": 30, "theta": 1, "mu": 1}
    rules = lcscore.run("xcsf", "oblique_sine", settings | {"trials": 3000}).population
    assert rules["numerosity"].sum() == 30


def test_the_functions_are_approximated_as_well_as_elsewhere():
    assert mean_of("final_error", "sine") < 0.004
    assert mean_of("final_error", "oblique_sine") < 0.042
    assert mean_of("final_error", "oblique_sine", representation="ellipsoid") < 0.006


@pytest.mark.parametrize(
    ("family", "function"),
    [
        ("sine", lambda x, y: np.sin(2 * np.pi * x)),
        ("oblique_sine", lambda x, y: np.sin(2 * np.pi * (x + y))),
        (
            "crossed_ridge",
            lambda x, y: np.max(
                [
                    np.exp(-10 * (a := 2 * x - 1) ** 2),
                    np.exp(-50 * (b := 2 * y - 1) ** 2),
                    1.25 * np.exp(-5 * (a**2 + b**2)),
                ]
            ),
        ),
    ],
)
def test_the_functions_are_the_published_ones(family, function):
    problem = Experiment("xcsf", family, {"dimensions": 2}, 0).problem
    for x in np.random.default_rng(0).random((100, 2)):
        problem.set_value(0, x[0])
        problem.set_value(1, x[1])
        assert problem.output() == pytest.approx(function(*x), abs=1e-14)


def test_it_balances_a_pole_with_no_setting_but_the_environment():
    settings = {"env": "CartPole-v1", "check_episodes": 20}
    assert mean_of("final_performance", "gymnasium", seeds=2, **settings) >= 475


def test_a_constant_answer_scores_as_chance():
    settings = {"predictor": "constant", "p_wildcard": 1, "ga": False}
    assert mean_of("final_performance", "sine", **settings) == pytest.approx(0, abs=0.03)
    assert lcscore.FAMILIES["sine"].chance({}, {}) == 0


@pytest.mark.parametrize("learner", [name for name in lcscore.LEARNERS if name != "xcsf"])
def test_another_learner_names_the_one_that_can(learner):
    with pytest.raises(InputError, match="use algorithm=xcsf"):
        lcscore.run(learner, "sine")


def test_too_many_weights_are_refused_at_once():
    with pytest.raises(InputError, match="past the limit of 2 GiB"):
        lcscore.run("xcsf", "oblique_sine", {"dimensions": 60, "predictor": "quadratic"})
    with pytest.raises(InputError, match="takes up to 16 attributes"):
        lcscore.run("xcsf", "oblique_sine", {"dimensions": 17, "representation": "ellipsoid"})


def test_other_learners_take_ellipsoids():
    settings = {"dimensions": 2, "divisions": 2, "representation": "ellipsoid", "mu": 0.1}
    result = lcscore.run("ucs", "checkerboard", settings)
    assert result.summary["final_performance"] > 0.9
    assert "~" in result.rules()["condition"][0]


@pytest.mark.parametrize("stop", [900, 1000, 1100])
def test_a_run_resumes_on_either_side_of_its_compaction(stop):
    settings = {"trials": 1500, "condense_after": 1000, "representation": "ellipsoid"}
    source, resumed = (Experiment("xcsf", "oblique_sine", settings, 1) for _ in range(2))
    source.advance(stop)
    checkpoint.restore(resumed, checkpoint.save(source, "run"), "run")
    assert digest(resumed.finish()) == digest(source.finish())


@pytest.mark.parametrize("representation", SHAPES)
def test_a_run_can_start_from_anothers_rules(representation, tmp_path):
    settings = {"representation": representation, "trials": 5000}
    first = lcscore.run("xcsf", "oblique_sine", settings)
    rules = first.rules()
    weights = pd.DataFrame(rules.pop("weights")).add_prefix("weights_")
    pd.DataFrame(rules).join(weights).to_csv(tmp_path / "r.csv", index=False)
    settings |= {"trials": 1, "initial_rules": str(tmp_path / "r.csv")}
    error = lcscore.run("xcsf", "oblique_sine", settings).summary["final_error"]
    assert error == pytest.approx(first.summary["final_error"], rel=0.05)
    with pytest.raises(InputError, match="have 3 weights, but predictor=quadratic needs 6"):
        lcscore.run("xcsf", "oblique_sine", settings | {"predictor": "quadratic"})
    other = SHAPES[representation == SHAPES[0]]
    with pytest.raises(InputError, match="which do not fit representation"):
        lcscore.run("xcsf", "oblique_sine", settings | {"representation": other})


@pytest.mark.parametrize(
    "y", [lambda x: 3 + 0 * x, lambda x: 1e12 * x, lambda x: 1e12 + x, lambda x: 1e-30 * x]
)
def test_no_target_and_no_constant_input_gives_a_nan(y, tmp_path):
    x = np.linspace(0, 1, 200)
    frame = pd.DataFrame({"x": x, "same": np.where(x < 0.01, 4, 5), "y": y(x)})
    frame.to_csv(path := str(tmp_path / "t.csv"), index=False)
    settings = {"path": path, "value_column": "y", "trials": 20_000, "predictor": "quadratic"}
    result = lcscore.run("xcsf", "table", settings)
    assert np.isfinite(result.population["weights"]).all()
    assert np.isfinite([v for v in result.summary.values() if isinstance(v, float)]).all()
    assert result.summary["test_rmse"] <= 0.01 * np.ptp(y(x))


def test_least_squares_stays_finite_on_one_input_for_a_long_time(tmp_path):
    frame = pd.DataFrame({"x": [1.0] * 39 + [2.0], "y": np.arange(40) % 7})
    frame.to_csv(path := str(tmp_path / "t.csv"), index=False)
    settings = {"path": path, "value_column": "y", "trials": 2_000_000, "record_every": 10**5}
    settings |= {"ga": False, "rls_delta": 1e6, "predictor": "quadratic", "group_copies": False}
    result = lcscore.run("xcsf", "table", settings)
    assert np.abs(result.population["weights"]).max() < 2000
    assert result.summary["final_error"] < 3
