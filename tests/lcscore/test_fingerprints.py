"""Stored runs are reused by id, so results may change only together with `core_version`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import lcscore
from lcscore import stamp
from lcscore.learners.strength import StrengthLearner
from lcscore.runs.readiness import digest
from tests.lcscore.support import published

RECORDED = Path(__file__).with_name("fingerprints.json")  # by 0.1.1
RECORDED_SINCE = RECORDED.with_name("fingerprints_since.json")
COUNTED = RECORDED.with_name("counted_parameters.json")
RECORD = "python -m tests.lcscore.test_fingerprints"
PROBLEMS = {
    "multiplexer": {"bits": 70, "reward_noise": 5},
    "parity": {},
    "majority": {},
    "count_ones": {},
    "carry": {},
    "maze": {"layout": "woods2", "slip": 0.1, "trials": 100},
}
SWITCHES = {
    "xcs": {"selection": "tournament", "action_set_subsumption": True, "exploration": "roulette"},
    "xcs_butz_wilson": {"crossover": "uniform", "gradient_descent": True, "accuracy_power": 4.5},
    "bucket_brigade": {"theta": 100, "life_tax": 0.01, "ga_trigger": "poor_performance"},
}
# Sparse and dense match sets, sets of over 64 rules, and generations that fetch ahead.
LARGE_NICHES = {"bits": 20, "population_size": 3500, "theta": 1, "selection": "tournament"}
LARGE_GENERATIONS = {"bits": 20, "population_size": 60_000, "theta": 10, "trials": 35}
LARGE = {
    "xcs": {
        "sparse": ("multiplexer", LARGE_NICHES | {"p_wildcard": 0.5, "trials": 6000}),
        "dense": (
            "parity",
            LARGE_NICHES | {"bits": 70, "p_wildcard": 0.98, "mu": 0.01, "trials": 10_000},
        ),
    },
    "bucket_brigade": {"large": ("multiplexer", LARGE_GENERATIONS)},
    "holland": {"large": ("multiplexer", LARGE_GENERATIONS)},
}
ON_REALS = {
    "real_multiplexer": ("real_multiplexer", {}),
    "checkerboard": ("checkerboard", {"representation": "centre_spread", "mutation_switch": 0.2}),
}
REGRESSIONS = {
    "sine": ("sine", {"weight_update": "nlms", "condense_after": 1500}),
    "oblique_sine": ("oblique_sine", {"representation": "ellipsoid", "condense_after": 1500}),
    "crossed_ridge": ("crossed_ridge", {"predictor": "quadratic", "dimensions": 4}),
}


def cases_on_bits(learner):
    cases = {family: (family, settings) for family, settings in PROBLEMS.items()}
    if learner == "ucs":
        del cases["maze"]
        cases["switches"] = "carry", {"fitness_sharing": True, "action_set_subsumption": True}
    if learner in SWITCHES:
        cases["switches"] = "maze", PROBLEMS["maze"] | SWITCHES[learner]
    if issubclass(lcscore.LEARNERS[learner], StrengthLearner):
        cases["fitted to a function"] = "carry", {}
        cases["fitted to memory"] = "maze", {"layout": "woods101", "memory_bits": 1, "trials": 200}
    if learner == "xcsf":  # 71 weights, and their covariances, would be slow without vectors
        cases["multiplexer"] = "multiplexer", {"bits": 11, "reward_noise": 5}
    if learner == "q_learning":
        cases["multiplexer"] = "multiplexer", {"bits": 11, "reward_noise": 5}
        cases["gymnasium"] = "gymnasium", {"env": "FrozenLake-v1", "trials": 100}
    return cases


def fingerprints(learner, cases=None):
    found = {}
    for name, (family, settings) in (cases or cases_on_bits(learner)).items():
        base = {} if name.startswith("fitted") else published(learner, family)
        result = lcscore.run(learner, family, {"trials": 2000} | base | settings, 7)
        del result.curve["specificity"], result.summary["final_specificity"]  # added since
        result.population.pop("top_strengths", None)  # likewise
        version = lcscore.core_version(learner, family).partition("+core-")[0]
        found[f"{learner} {name} {version}"] = digest(result)
    return found


def all_fingerprints(learner):
    on_reals = ON_REALS if lcscore.LEARNERS[learner].takes_reals else {}
    if lcscore.LEARNERS[learner].computes_predictions:
        on_reals = on_reals | REGRESSIONS
    return fingerprints(learner, cases_on_bits(learner) | on_reals | LARGE.get(learner, {}))


@pytest.mark.parametrize("learner", lcscore.LEARNERS)
def test_results_are_those_recorded_for_the_version(learner):
    """`make stamp` runs this first, so it must pass while the source is marked as edited."""
    recorded = json.loads(RECORDED_SINCE.read_text()) | json.loads(RECORDED.read_text())
    found = all_fingerprints(learner)
    advice = f"if results were meant to change, raise the version. Then record them: {RECORD}"
    assert found == {key: recorded.get(key) for key in found}, advice


def test_every_family_has_recorded_results():
    """A table's runs are compared with those of the stored folders, in test_formats.py."""
    missing = lcscore.FAMILIES.keys() - {*PROBLEMS, *ON_REALS, *REGRESSIONS, "gymnasium", "table"}
    assert not missing, "add it to PROBLEMS, ON_REALS or REGRESSIONS"


def counted_parameters():
    """Those that are part of a run's id at any value."""
    declared = {name: cls.parameters for name, cls in (lcscore.LEARNERS | lcscore.FAMILIES).items()}
    return {
        name: " ".join(sorted(p.name for p in each if not (p.reading or p.is_neutral(p.neutral))))
        for name, each in (declared | {"any run": lcscore.RUN_PARAMETERS}).items()
    }


def test_the_parameters_in_every_id_are_those_recorded():
    advice = f"give a new parameter a `neutral`, or record a new learner or problem: {RECORD}"
    assert counted_parameters() == json.loads(COUNTED.read_text()), advice


def test_the_stamp_is_that_of_this_source():
    advice = "lcscore was edited: run `make stamp`, or all runs get new ids"
    assert stamp.digest_of_code(stamp.SOURCES) == stamp.RELEASED["code"], advice


def test_results_do_not_depend_on_the_cpu_or_leave_their_arrays():
    """Every learner, compiled for a CPU without AVX or FMA, and with bounds checks."""
    tests = [
        f"{__file__}::test_results_are_those_recorded_for_the_version",
        f"{RECORDED.parent}/test_invariants.py",
        f"{RECORDED.parent}/test_wild_checkpoints.py",
    ]
    command = [sys.executable, "-m", "pytest", "-q", *tests]
    plain = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    outcome = subprocess.run(command, env=os.environ | plain, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stdout


if __name__ == "__main__":
    found = {k: value for name in lcscore.LEARNERS for k, value in all_fingerprints(name).items()}
    first, since = (json.loads(file.read_text()) for file in (RECORDED, RECORDED_SINCE))
    # A version's fingerprint is never overwritten.
    kept = {key: since.get(key, value) for key, value in found.items() if key not in first}
    RECORDED_SINCE.write_text(json.dumps(kept, indent=1) + "\n")
    counted = counted_parameters() | json.loads(COUNTED.read_text())
    COUNTED.write_text(json.dumps(counted, indent=1) + "\n")
    print(f"Recorded {len(kept.keys() - since.keys())} new fingerprints.")
