"""Each example, compiled, does what it says. docs/plugins.md has their results at full size."""

import ast
import inspect

import pytest

import lcscore
from sweep.execute.worker import run_spec
from tests.sweep.support import ROOT, specs_of

EXAMPLES = ROOT / "examples"


@pytest.fixture(autouse=True)
def examples(forget_plugins):
    for file in EXAMPLES.glob("*.py"):
        lcscore.load_plugin(file)


def run(learner, family="multiplexer", **settings):
    return lcscore.run(learner, family, {"trials": 5000} | settings)


@pytest.mark.parametrize("file", sorted(EXAMPLES.glob("*.py")), ids=lambda file: file.stem)
def test_an_example_is_short_documented_and_uses_public_names(file):
    text = file.read_text()
    assert len(text.splitlines()) <= (20 if file.stem == "linear_accuracy" else 60)
    assert file.name in (ROOT / "docs/plugins.md").read_text()
    for node in ast.walk(ast.parse(text)):
        match node:
            case ast.Attribute(ast.Name("lcscore"), name):
                assert not inspect.ismodule(getattr(lcscore, name))
            case ast.Attribute(_, name):
                assert not name.startswith("_")
            case ast.Import() | ast.ImportFrom():
                assert ast.unparse(node) in ("import lcscore", "import math")


def test_linear_accuracy_learns_unless_its_ramp_forgives_every_error():
    assert run("xcs_linear").summary["converged_at"]
    assert not run("xcs_linear", ramp=1e9).summary["converged_at"]


def test_specify_adds_rules_and_solves_maze5():
    words = f"plugins={EXAMPLES / 'specify.py'}", "algorithm=xcs_specify", "problem=maze5"
    (spec,) = specs_of(*words, "seeds=1", "stop_at_convergence=true")
    summary = run_spec(spec).summary
    assert summary["rules_specified"] > 0 and summary["converged_at"]


def test_self_adaptation_mends_a_rate_that_is_too_high():
    settings = {"bits": 11, "population_size": 800, "trials": 30_000, "mu": 0.3}
    result = run("xcs_self_adaptive", **settings)
    assert result.summary["converged_at"]
    assert not run("xcs_butz_wilson", **settings).summary["converged_at"]
    rates, rules = result.curve["mean_rate"], result.population
    assert rates[-1] < rates[0] / 2
    assert rates[-1] == pytest.approx(
        rules["rate"] @ rules["numerosity"] / rules["numerosity"].sum()
    )


def test_deletion_by_age_learns_and_heeds_its_parameter():
    usual, harsh = run("xcs_by_age"), run("xcs_by_age", doubling_age=1)
    assert usual.summary["converged_at"]
    assert list(usual.curve["macroclassifiers"]) != list(harsh.curve["macroclassifiers"])


def test_a_bid_by_the_first_power_is_the_usual_one():
    stock, first = run("bucket_brigade"), run("bucket_brigade_power", bid_power=1)
    assert first.population["strength"] == pytest.approx(stock.population["strength"])
    assert list(run("bucket_brigade_power").curve["score"]) != list(stock.curve["score"])


def test_always_answering_the_majority_does_not_converge():
    """So rare a minority is never met, and its inputs get the majority's answer or a guess."""
    skewed = run("xcs_butz_wilson", "imbalanced_mux", imbalance=1e9).summary
    assert skewed["converged_at"] is None
    assert skewed["final_performance"] == pytest.approx(0.5, abs=0.1)
    assert run("xcs_butz_wilson", "imbalanced_mux", imbalance=1).summary["converged_at"]


def test_a_problem_changes_at_the_very_trial_that_it_names():
    result = run("xcs", "changing_mux", trials=8000, change_at=6000, record_every=1)
    assert result.curve["performance"][5998:6001].tolist() == [1, 1, 0]
    assert result.summary["final_performance"] == 1
    assert run("xcs", "changing_mux", trials=6000, change_at=6000).summary["final_performance"] == 1
