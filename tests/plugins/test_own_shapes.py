"""Arrays in a rule, memory within an episode, and inputs, actions and sizes of a plugin's own."""

import io
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lcscore
import sweep
from lcscore.runs.experiment import Experiment
from lcscore.runs.readiness import digest
from sweep.report.page import render_report
from tests.lcscore.support import table_file
from tests.lcscore.test_checkpoint import through_checkpoints
from tests.plugins.test_plain_python import plainly
from tests.sweep.support import ROOT

FILES = [Path(__file__).with_name("own_shapes.py")]
FILES += [ROOT / f"examples/{n}.py" for n in ("linear_prediction", "sine_wave", "memory_register")]
WOODS101 = "OOOOOOO\nO.....O\nO.O.O.O\nO.OFO.O\nOOOOOOO\n"
SMALL = {"trials": 120, "population_size": 30, "record_every": 20, "window": 20}
CASES = [
    ("xcs_rls", "sine_wave", SMALL),
    ("xcs_register", "recall", SMALL | {"check_episodes": 20}),
    ("xcs_register", "recall", SMALL | {"check_episodes": 20, "test_episodes": "frozen"}),
    ("meddler", "multiplexer", SMALL),
]


@pytest.fixture(autouse=True)
def plugins(forget_plugins):
    for file in FILES:
        lcscore.load_plugin(file)


def final(learner, family, **settings):
    return lcscore.run(learner, family, settings).summary["final_performance"]


def test_a_rules_array_is_sized_by_the_problem_and_moves_with_the_rule():
    result = lcscore.run("watcher", "real_multiplexer", {"action_set_subsumption": True})
    rules = result.rules()
    assert result.summary["rules_moved"] > 0
    assert (rules["multiples"] == np.outer(rules["serial"], range(6))).all()


def test_an_accurate_rules_weights_fit_the_function_within_its_interval():
    rules = lcscore.run("xcs_rls", "sine_wave").rules()
    assert rules["weights"].shape[1:] == (2,) and rules["covariance"].shape[1:] == (4,)
    accurate = np.flatnonzero((rules["experience"] > 100) & (rules["error"] < 10))
    assert len(accurate) > 5
    for index in accurate:
        centre = np.mean([float(bound) for bound in rules["condition"][index].split(":")])
        sine = 500 + 500 * math.sin(2 * math.pi * centre)
        assert rules["weights"][index] @ (1, centre) == pytest.approx(sine, abs=40)


def test_a_single_action_is_scored_by_its_prediction():
    linear, constant = (lcscore.run(x, "sine_wave").summary for x in ("xcs_rls", "xcs_butz_wilson"))
    assert linear["final_performance"] > 0.9 > constant["final_performance"] > 0.5
    assert linear["converged_at"] and not constant["converged_at"]


def test_arrays_are_stored_shown_and_exported_whole(tmp_path, cli):
    words = "algorithm=xcs_rls,xcs_butz_wilson", "problem=sine_wave", "seeds=2", "trials=5000"
    results = sweep.run(*words, "executor.workers=1", plugins=FILES, out=tmp_path, quiet=True)
    run_id = results.runs.query("algorithm == 'xcs_rls' and seed == 0")["run_id"].item()
    weights = lcscore.run("xcs_rls", "sine_wave", {"trials": 5000}).population["weights"]
    assert np.array_equal(np.stack(results.population(run_id)["weights"]), weights)
    text = io.StringIO(cli("rules", tmp_path, run_id, "--csv"))
    assert set(pd.read_csv(text, dtype=str)["weights_1"].map(float)) == set(weights[:, 1])
    assert "covariance 3" in render_report(results)


def test_own_actions_are_not_worded_as_a_tables_classes(tmp_path):
    path = table_file(tmp_path / "table.csv")
    words = "algorithm=contrary,q_learning", "problem=table", f"path={path}", "seeds=1"
    results = sweep.run(*words, "trials=500", plugins=FILES, out=tmp_path / "out", quiet=True)
    runs = results.runs.groupby("algorithm")["run_id"].first()
    assert "rule" in results.rules(runs["q_learning"])
    assert "rule" not in results.rules(runs["contrary"])


def test_a_formula_sees_the_input_unrounded():
    rules = lcscore.run("watcher", "tiny", {"trials": 20, "ga": False}).rules()
    assert list(rules["prediction"]) == [1e-5 / 3]


def test_a_register_solves_what_no_learner_without_one_can():
    assert final("xcs_register", "recall") == 1
    assert final("xcs_butz_wilson", "recall") == pytest.approx(0.5, abs=0.05)


def test_a_maze_is_checked_by_playing_it_from_every_cell(tmp_path):
    """A start in one of the two cells that look alike costs two more steps than the best 27."""
    (tmp_path / "woods101.txt").write_text(WOODS101)
    settings = {"path": str(tmp_path / "woods101.txt"), "population_size": 1600}
    assert final("xcs_register", "maze", **settings) == pytest.approx(27 / 29)
    assert final("xcs_butz_wilson", "maze", **settings) < 0.2


def test_a_policy_that_lies_in_a_plugins_step_is_the_one_scored():
    result = lcscore.run("scripted", "recall", {"trials": 10})
    assert result.summary["final_performance"] == result.summary["mean_performance"] == 1


def test_a_plugins_choice_is_scored_in_place_of_the_best_value(tmp_path):
    summary = lcscore.run("oracle", "multiplexer", {"trials": 100}).summary
    assert summary["final_performance"] == summary["mean_performance"] == 1
    summary = lcscore.run("always_first", "multiplexer").summary
    assert summary["final_performance"] == 0.5 and not summary["converged_at"]
    assert summary["mean_performance"] == pytest.approx(0.5, abs=0.03)
    assert final("meddler", "multiplexer") == 0.5
    maze = {"layout": "woods1", "trials": 300}
    assert final("always_first", "maze", **maze) < 0.1 < 0.9 < final("q_learning", "maze", **maze)
    table = {"path": str(table_file(tmp_path / "table.csv")), "trials": 2000}
    own, stock = (
        lcscore.run(name, "table", table).summary for name in ("always_first", "q_learning")
    )
    for score in "final_performance", "mean_performance", "test_performance":
        assert own[score] < 0.7 < stock[score]
    with pytest.raises(lcscore.InputError, match="its own way to choose"):
        lcscore.Agent("always_first", 6, 2).best_action("000000")


def test_a_choice_left_to_the_stock_step_is_scored_as_the_stock_learners():
    """So early in a run, most inputs are ties."""
    own, stock = (final(name, "multiplexer", trials=20) for name in ("unchanged", "q_learning"))
    assert own == stock


def test_a_random_policy_scores_in_a_maze_as_a_random_walk():
    """After one trial, all actions tie. The tolerance is three standard errors of the check."""
    own, stock = (final(n, "maze", layout="woods1", trials=1) for n in ("unchanged", "q_learning"))
    assert own == pytest.approx(stock, rel=0.09)


def test_a_single_action_needs_a_score():
    with pytest.raises(ValueError, match="needs `score_of`"):
        lcscore.run("xcs", "unscored")


def test_a_learner_may_have_other_actions_than_its_problem():
    result = lcscore.run("contrary", "multiplexer", {"trials": 5000})
    rules = result.rules()
    assert result.summary["final_performance"] == 1
    (best,) = rules["action"][(rules["condition"] == "000000") & (rules["prediction"] > 500)]
    assert best == 2


@pytest.mark.parametrize("blocks", [1, 3])
def test_a_problems_size_follows_its_parameter(blocks):
    result = lcscore.run("q_learning", "blocks", {"blocks": blocks, "trials": 5000})
    assert len(result.rules()["action"]) == 4**blocks * (blocks + 1)
    assert result.summary["final_performance"] == 1
    assert lcscore.parameters_of("q_learning", "blocks")["blocks"].structural


@pytest.mark.parametrize(("learner", "family", "settings"), CASES)
def test_neither_a_check_nor_a_checkpoint_disturbs_a_run(learner, family, settings):
    undisturbed = digest(lcscore.run(learner, family, settings, 1))
    checked = Experiment(learner, family, settings, 1)
    for _ in range(10):
        checked.advance(7)
        checked.performance()
    assert digest(checked.finish()) == undisturbed
    assert digest(through_checkpoints(learner, family, settings)) == undisturbed


def digests():
    for file in FILES:
        lcscore.load_plugin(file)
    return [digest(lcscore.run(*case)) for case in CASES]


def test_plain_python_gives_the_same_numbers(tmp_path):
    program = f"import runpy; print(runpy.run_path({__file__!r})['digests']())"
    assert plainly(tmp_path, "-c", program).strip() == str(digests())
