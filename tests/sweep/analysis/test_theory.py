"""The recalled formulas, against runs and against populations drawn at random."""

from pathlib import Path

import numpy as np
import pytest

import lcscore
import sweep
from sweep.analysis import theory

pytestmark = pytest.mark.usefixtures("runs_in_process")

CONSTANT_REWARD = Path(__file__).parents[2] / "plugins" / "constant_reward.py"
POPULATIONS = 2000


def test_specificity_without_fitness_pressure_settles_where_the_formula_says(tmp_path):
    words = ["algorithm=xcs_butz_wilson", "problem=constant_reward", "bits=20", "target=null"]
    words += ["population_size=500", "p_wildcard=0.6", "theta=1", "ga_subsumption=false"]
    words += ["mutation=free,niche", "mu=0.02,0.04,0.1,0.2", "trials=20000", "record_every=500"]
    results = sweep.run(
        *words, "seeds=5", "executor.workers=1", plugins=CONSTANT_REWARD, out=tmp_path, quiet=True
    )
    late = results.curves("specificity").query("trial > 10000").merge(results.runs)
    measured = late.groupby(["mu", "mutation"])["specificity"].mean()
    formula = [theory.steady_specificity(*cell) for cell in measured.index]
    assert len(formula) == 8 and measured.tolist() == pytest.approx(formula, rel=0.1)


def random_rules(rules, bits, specificity):
    """Populations of conditions, in which -1 is #."""
    chances = [1 - specificity, specificity / 2, specificity / 2]
    return np.random.default_rng(0).choice([-1, 0, 1], (POPULATIONS, round(rules), bits), p=chances)


def test_at_the_covering_floor_some_rule_matches():
    rules = random_rules(theory.covering_floor(40, 0.1, 0.9), 40, 0.1)
    assert (rules != 1).all(axis=2).any(axis=1).mean() == pytest.approx(0.9, abs=0.03)


def test_at_the_supply_floor_some_rule_holds_the_schema():
    rules = random_rules(theory.schema_supply_floor(3, 0.5, 0.9), 3, 0.5)
    actions = np.random.default_rng(1).integers(2, size=rules.shape[:2])
    holds = (rules == 1).all(axis=2) & (actions == 1)
    assert holds.any(axis=1).mean() == pytest.approx(0.9, abs=0.03)


def test_at_the_support_floor_a_niche_has_a_rule():
    size = POPULATIONS, round(theory.niche_support_floor(32, 0.9))
    niches = np.random.default_rng(0).integers(32, size=size)
    assert (niches == 0).any(axis=1).mean() == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("bits", [3, 6, 11, 20, 37, 70])
def test_a_multiplexers_optimal_rules_are_counted(bits):
    rules = lcscore.Multiplexer.optimal_rules({"bits": bits, "variant": "plain"})
    run = {"algorithm": "xcs", "problem": "multiplexer", "bits": bits}
    assert theory.optimal_rules(run) == len(rules)
