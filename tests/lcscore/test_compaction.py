import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lcscore import InputError
from lcscore.model import Model
from lcscore.tables import Attribute, Table
from tests.lcscore.test_model import frame_of, given, noisy_table, trained


def boxes(rows, noise, columns=8):
    """Three rules explain the rarer class."""
    random = np.random.default_rng(0)
    x = random.random((rows, columns))
    truth = (x[:, 0] > 0.7) & (x[:, 1] > 0.5) | (x[:, 2] < 0.2) & (x[:, 3] < 0.6) | (x[:, 4] > 0.9)
    attributes = tuple(Attribute(f"x{i}") for i in range(columns))
    return Table(attributes, x, "y", ("no", "yes"), 1 * (truth ^ (random.random(rows) < noise)))


@pytest.fixture(scope="module")
def whole():
    return trained("ucs", boxes(2000, 0.15), trials=50_000)[2]


def test_noise_is_not_memorised(whole):
    few = whole.compacted()
    terms = [set(rule.split()) & {*few.input_names} for rule in few.rules()["rule"]]
    assert sorted(map(sorted, terms)) == [["x0", "x1"], ["x2", "x3"], ["x4"]]
    assert few.accuracy() > 0.82  # the truth scores about 0.85, and the commonest class 0.6
    assert len(whole.compacted(max_rules=50)) < 8


def test_scores_are_the_shares_of_the_rows_that_a_rule_or_the_default_decided(whole):
    few, table = whole.compacted(), whole.examples.table
    known = np.concatenate([whole.examples.training, whole.examples.validation])
    rows = few.explanations(table.values[known]).assign(
        score=few.scores_of(table.values[known])[:, 1], truth=table.labels[known]
    )
    means = rows.groupby("rule_1")[["score", "truth"]].mean()
    assert len(means) == 4
    np.testing.assert_allclose(means["score"], means["truth"], atol=0.01)


def test_pure_noise_compacts_to_no_rules():
    few = trained("ucs", boxes(500, 0.5), trials=20_000)[2].compacted()
    assert few.rules().empty
    assert set(few.explanations(few.examples.table.values)["rule_1"]) == {
        f"no rule matches → {few.default_class}"
    }


@pytest.mark.parametrize("most", [None, 1, 2])
def test_the_chosen_size_scores_as_the_table_of_sizes_says(whole, most):
    few, sizes = whole.compacted(most), whole.accuracy_by_size(most)
    (chosen,) = sizes[sizes["chosen"]].to_dict("records")
    assert len(few) == chosen["rules"] == (most or 3)
    assert sizes["rules"].tolist() == list(range(len(sizes)))
    for part in "training", "validation", "test":
        assert few.accuracy(part) == chosen[part]


@pytest.mark.parametrize("most", [0, -1, 2.5, "many", 10**6])
def test_a_limit_that_is_no_count_is_refused(whole, most):
    with pytest.raises(InputError, match="max_rules"):
        whole.compacted(most)


def test_neither_the_test_rows_nor_the_order_of_the_rules_take_part(whole):
    examples, wanted = pickle.loads(pickle.dumps(whole.examples)), whole.compacted(20).rules()
    labels = examples.table.labels.copy()
    labels[examples.test] ^= 1
    examples.table = replace(examples.table, labels=labels)
    rules = {name: column[::-1] for name, column in whole.population.items()}
    assert Model.of("ucs", whole.settings, examples, rules).compacted(20).rules().equals(wanted)


@pytest.mark.parametrize(
    ("learner", "settings"),
    [
        *((learner, {}) for learner in ("ucs", "xcs", "zcs", "q_learning", "bucket_brigade")),
        ("ucs", {"bins": 8}),
        ("ucs", {"knots": 9, "representation": "centre_spread"}),
    ],
)
def test_the_first_matching_rule_decides(learner, settings):
    table = noisy_table()
    model = trained(learner, table, trials=5000, **settings)[2]
    few = pickle.loads(pickle.dumps(model.compacted()))
    known = np.concatenate([model.examples.training, model.examples.validation])
    found = few.explain(frame_of(table).iloc[known])
    is_right = pd.Series(found["prediction"] == np.array(table.classes)[table.labels[known]])
    by_rule = is_right.groupby(found["rule_1"]).agg(["size", "mean"]).loc[few.rules()["rule"]]
    np.testing.assert_allclose(by_rule, few.rules()[["rows", "accuracy"]])
    assert (found["rule_1"].str.rpartition("→ ")[2] == found["prediction"]).all()
    assert np.array_equal(few.scores(frame_of(table)).argmax(axis=1), few.answers(table.values))
    assert 0 < len(few) < 10
    assert is_right.mean() > 0.7  # the commonest class has under a half


def test_a_rule_keeps_only_the_terms_that_it_needs():
    rules = ["0.6000:1.0000 0.0500:0.9999 #"]
    table = given(rules).examples.table
    many = replace(table, values=table.values.repeat(20, axis=0), labels=table.labels.repeat(20))
    examples = trained("ucs", many, trials=1, validation_share=0, test_share=0)[2].examples
    model = Model.of("ucs", given(rules).settings, examples, given(rules).population)
    assert model.compacted().rules()["rule"].tolist() == ["width ≥ 2.65 → b"]


def test_rules_of_very_many_terms_are_shortened():
    model = trained("ucs", boxes(400, 0, 150), trials=500, p_wildcard=0, cover_spread=0.2)[2]
    few = model.compacted()
    assert few.accuracy("training") > model.accuracy_by_size()["training"][0]
    assert few.rules()["rule"].str.count(" and ").max() < 5


def test_rules_that_add_nothing_to_the_commonest_class_compact_to_none():
    few = given(["# # #"], action=[0]).compacted()
    assert (len(few), few.default_class, few.accuracy("training")) == (0, "a", 5 / 8)
    assert len(few.compacted()) == 0


def test_ellipsoids_are_refused():
    model = trained("ucs", boxes(100, 0), trials=100, representation="ellipsoid")[2]
    with pytest.raises(InputError, match="ellipsoids have no terms"):
        model.compacted()
