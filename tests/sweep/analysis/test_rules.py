import numpy as np
import pandas as pd

from sweep.analysis.models import arrange_rules


def population(rules, **columns):
    conditions, actions = zip(*(rule.split(":") for rule in rules), strict=True)
    filled = {"run_id": "a", "condition": conditions, "action": list(map(int, actions))}
    return pd.DataFrame({"numerosity": 1, "fitness": np.nan, "strength": np.nan} | filled | columns)


def test_rules_come_by_numerosity_without_the_columns_of_other_learners():
    rules = arrange_rules(population(["0#:0", "1#:1"], numerosity=[2, 9], fitness=[0.9, 0.1]))
    assert rules["condition"].tolist() == ["1#", "0#"]
    assert set(rules) == {"condition", "action", "numerosity", "fitness"}


def test_a_default_hierarchy_is_shown_among_the_rules_that_are_alive():
    strengths = {"###:1": 28, "#00:0": 14, "0#1:0": 13, "11#:1": 12, "###:0": 0.1, "010:0": 0}
    rules = arrange_rules(population(strengths, strength=list(strengths.values())))
    exceptions = rules.dropna(subset="exception_to").set_index("condition")["exception_to"]
    assert exceptions.to_dict() == {"#00": "###:1", "0#1": "###:1"}


def test_each_exception_names_its_strongest_default_even_if_that_is_not_among_the_top():
    random = np.random.default_rng(0)
    texts = {"".join(random.choice([*"01#"], 5)) + f":{random.integers(3)}" for _ in range(150)}
    numbers = {name: random.integers(1, 9, len(texts)) for name in ("numerosity", "strength")}
    stored = population(sorted(texts), **numbers)
    rules = arrange_rules(stored)
    by_strength = list(rules.sort_values("strength", ascending=False, kind="stable").itertuples())
    for rule in by_strength:
        defaults = (
            f"{other.condition}:{other.action}"
            for other in by_strength
            if other.condition != rule.condition
            and other.action != rule.action
            and all(a in ("#", b) for a, b in zip(other.condition, rule.condition, strict=True))
        )
        assert rules["exception_to"].fillna("")[rule.Index] == next(defaults, "")
    pd.testing.assert_frame_equal(arrange_rules(stored, top=7), rules[:7])
