"""A learner keeps running totals and bounds only if no code of a variant gets round them."""

import pytest

import lcscore
from lcscore.learners.variants import fields_assigned, votes_are_steady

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
    assert votes_are_steady(variant(tmp_path, "XCS", method)) == is_steady


def test_a_parents_strength_that_a_variant_changes_is_noticed(tmp_path):
    halving = variant(tmp_path, "ZCS", "inherit(self, child, mother, father): mother.strength /= 2")
    assert "strength" in fields_assigned(halving)
