"""Cells that differ in an idle parameter are run once, so each `matters` must be true."""

from itertools import product
from random import Random

import pytest

import lcscore
from lcscore import LEARNERS
from lcscore.runs.readiness import digest
from tests.lcscore.support import families_of, table_file

PROBLEMS = {
    "multiplexer": {"trials": 400},
    "maze": {"layout": "woods1", "trials": 15},
    "real_multiplexer": {"trials": 400},
    "table": {"trials": 200},
}
# Values at which the GA, subsumption and deletion all act within a short run.
VALUES = {
    "theta": [2, 9],
    "mu": [0, 0.2],
    "nu": [0, 0.6, 1],
    "generation_gap": [0, 0.3],
    "population_size": [30, 70],
    "subsumption_experience": [1, 8],
    "condense_after": [None, 5],
    "accuracy_power": [1, 5],
    "target": [None, 0.9],
    "bins": [None, 3],
    "folds": [None, 3],
}


def values_of(parameter):
    if parameter.name in VALUES:
        return VALUES[parameter.name]
    if parameter.choices or parameter.type is bool:
        return parameter.choices or [False, True]
    return [parameter.default, 0.45]


def rule_file(folder, learner, family):
    bits = lcscore.Maze.named("woods1").bits if family == "maze" else 6
    rules = [f"{bit}{'#' * (bits - 1)}:{action}" for bit in "0#" for action in "01"]
    if learner == "holland":
        rules = [f"00{rule[:-1]}10{rule[-1] * bits}" for rule in rules]
    (folder / family).write_text("\n".join(rules[:2] if family != "maze" else rules))
    return str(folder / family)


@pytest.mark.parametrize("learner", LEARNERS)
def test_an_idle_parameter_changes_no_number(learner, tmp_path):
    random, declared, found_idle = Random(0), set(), set()
    for family in families_of(learner):
        parameters = lcscore.parameters_of(learner, family)
        conditional = {name: p for name, p in parameters.items() if p.matters}
        deciders = {name for p in conditional.values() for name in p.deciders} & parameters.keys()
        options = {name: values_of(parameters[name]) for name in sorted({*conditional, *deciders})}
        if "rules" in options:
            options["rules"] = ["random", rule_file(tmp_path, learner, family)]
        if family == "table":
            options["path"] = [table_file(tmp_path / "rows.csv")]
            options["representation"] = ["unordered", "ordered"]  # ellipsoids take no labels
            options["test_path"] = [None, table_file(tmp_path / "test.csv")]
        declared |= conditional.keys()
        for name, parameter in conditional.items():
            keys = [key for key in parameter.deciders if key in options]
            for values in list(product(*(options[key] for key in keys))) * 3:
                others = {key: random.choice(choices) for key, choices in options.items()}
                settings = PROBLEMS[family] | {"window": 10, "record_every": 10} | others
                settings |= zip(keys, values, strict=True)
                if settings.get("test_path"):  # it cannot be given with folds
                    settings["folds"] = None
                if lcscore.is_idle(parameter, family, settings):
                    found_idle.add(name)
                    runs = [
                        lcscore.run(learner, family, settings | {name: v}) for v in options[name]
                    ]
                    assert len(set(map(digest, runs))) == 1, (name, family, settings)
    assert found_idle == declared
