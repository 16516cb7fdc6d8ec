"""A run in the memory of earlier ones must be the run that a new process would make."""

from pathlib import Path
from random import Random

import pytest

import lcscore
from lcscore import LEARNERS
from lcscore.catalog import read_inputs, settle
from lcscore.runs import reuse
from lcscore.runs.checkpoint import _fields
from lcscore.runs.experiment import Experiment
from lcscore.runs.readiness import digest
from lcscore.runs.reuse import Experiments
from tests.lcscore.support import families_of, table_file

PROBLEMS = {
    "multiplexer": {"trials": 200, "reward_noise": 50.0},
    "maze": {"layout": "woods1", "trials": 10, "slip": 0.1},
    "real_multiplexer": {"trials": 200},
    "table": {"trials": 100},
}


@pytest.fixture(autouse=True)
def as_if_stamped(monkeypatch):
    """An edit turns reuse off, but these tests must pass before `make stamp` turns it on."""
    monkeypatch.setattr(reuse, "edit_mark", lambda: "")
    monkeypatch.setattr(reuse, "_is_renewable", reuse._is_renewable.__wrapped__)


def state_of(experiment):
    return {field.path: field.words.tobytes() for field in _fields(experiment)}


def other_values(parameter, value):
    if parameter.choices or parameter.type is bool:
        return [other for other in parameter.choices or (False, True) if other != value]
    if parameter.type is str:
        return []
    nearby = [3] if value is None else [value / 2, value + 1, 0.01]
    return [x for x in map(parameter.type, nearby) if parameter.low <= x <= parameter.high][:1]


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_change_of_any_parameter_or_the_seed_gives_the_run_built_afresh(learner, tmp_path):
    """This fails if Python starts to build from a parameter that lacks `builds=True`."""
    random, source, reused = Random(0), Experiments(), 0
    for family in families_of(learner):
        given = PROBLEMS[family] | {"window": 10, "record_every": 10}
        if family == "table":
            given |= {"path": table_file(tmp_path / "rows.csv")}
        inputs = read_inputs(learner, family, given)
        usual = settle(learner, family, given, inputs)
        changes = [
            {name: value}
            for name, parameter in lcscore.parameters_of(learner, family).items()
            for value in other_values(parameter, usual[name])
        ]
        for change in changes:
            settings, seed = usual | change, random.randrange(1000)
            try:
                afresh = Experiment(learner, family, settings, seed, inputs)
            except lcscore.InputError:  # a sweep has refused it by now
                continue
            for _ in range(2):
                earlier = source.next(learner, family, usual, random.randrange(1000), inputs)
                earlier.finish()
            experiment = source.next(learner, family, settings, seed, inputs)
            reused += experiment is earlier
            assert state_of(experiment) == state_of(afresh), (family, change)
            assert digest(experiment.finish()) == digest(afresh.finish()), (family, change)
    assert reused >= 5


def test_a_result_outlives_the_next_run():
    source, settings = Experiments(), settle("xcs", "multiplexer", {"trials": 300}, {})
    results = [source.next("xcs", "multiplexer", settings, seed, {}).finish() for seed in range(4)]
    afresh = [lcscore.run("xcs", "multiplexer", settings, seed) for seed in range(4)]
    assert list(map(digest, results)) == list(map(digest, afresh))


def test_a_few_structures_take_turns_in_their_own_memory():
    source, sizes = Experiments(), [50, 60, 70, 50_000]
    plans = [settle("xcs", "multiplexer", {"trials": 50, "population_size": n}, {}) for n in sizes]
    rounds = []
    for seed in range(4):
        rounds.append([source.next("xcs", "multiplexer", plan, seed, {}) for plan in plans])
        for plan, experiment in zip(plans, rounds[-1], strict=True):
            afresh = lcscore.run("xcs", "multiplexer", plan, seed)
            assert digest(experiment.finish()) == digest(afresh)
    assert [a is b for a, b in zip(*rounds[2:], strict=True)] == [True, True, True, False]


def test_a_plugin_is_built_for_every_run():
    with lcscore.using_plugins([]):
        (name,) = lcscore.load_plugin(Path(__file__).parents[2] / "examples/linear_accuracy.py")
        source, settings = Experiments(), settle(name, "multiplexer", {"trials": 10}, {})
        experiments = [source.next(name, "multiplexer", settings, seed, {}) for seed in range(4)]
        assert len(set(map(id, experiments))) == 4
