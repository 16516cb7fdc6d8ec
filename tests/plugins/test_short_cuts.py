"""A learner keeps running totals and bounds only if no code of a variant gets round them."""

import pytest

import lcscore

VARIANT = "import lcscore\nclass Idea(lcscore.{}):\n    name = 'idea'\n    def {}\n"


def variant(folder, base, method):
    (folder / "idea.py").write_text(VARIANT.format(base, method))
    lcscore.load_plugin(folder / "idea.py")
    return lcscore.LEARNERS["idea"]


@pytest.mark.parametrize(
    ("method", "is_steady"),
    [
        ("deletion_vote(self, rule, mean): return rule.error * self.beta", True),
        ("deletion_vote(self, rule, mean): return self.time - rule.last_ga", False),
        ("deletion_vote(self, rule, mean): return self.random.uniform()", False),
        ("inherit(self, child, mother, father): child.fitness *= 0.5", True),
        ("inherit(self, child, mother, father): mother.fitness *= 0.5", False),
        ("discover(self, action_set): self.deletion_fraction *= 1.01", False),
    ],
)
def test_votes_are_counted_afresh_unless_they_are_steady(tmp_path, method, is_steady):
    assert variant(tmp_path, "XCS", method).has_steady_votes == is_steady


def test_a_parents_strength_that_a_variant_changes_is_noticed(tmp_path):
    halving = variant(tmp_path, "ZCS", "inherit(self, child, mother, father): mother.strength /= 2")
    assert halving.writes_strengths


@pytest.mark.parametrize(
    ("base", "method", "in_lanes"),
    [
        ("XCS", "accuracy_of(self, rule): return 1 / (1 + rule.error)", True),
        (
            "XCS",
            "accuracy_of(self, r): return self.conditions.specificity(self.condition_of(r))",
            True,
        ),
        ("XCS", "mutation_rate(self, child): return self.random.uniform()", True),
        ("XCS", "learning_rate(self, rule): return self.random.uniform()", False),
        ("XCS", "new_error(self, rule, payoff): return self.rules[0].error", False),
        (
            "XCS",
            "accuracy_of(self, rule): return noise(self)\nnoise = lambda x: x.random.word()",
            False,
        ),
        ("UCS", "accuracy_of(self, rule): self.beta *= 0.5; return 1.0", False),
    ],
)
def test_only_formulas_that_stand_alone_go_in_lanes_and_keep_their_ids(
    tmp_path, base, method, in_lanes
):
    assert variant(tmp_path, base, method).updates_in_lanes == in_lanes
    assert lcscore.core_version("idea", "parity").startswith("1." if in_lanes else "2.")


def test_a_step_that_reads_the_prediction_array_gets_this_trials(tmp_path):
    assert variant(tmp_path, "XCS", "ga_is_due(self, _): return self.values[0] > 0").always_predicts
    assert not variant(tmp_path, "XCS", "ga_is_due(self, _): return True").always_predicts
