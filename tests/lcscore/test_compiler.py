"""The compiler: formulas in lanes, its optional accelerator, and what its cache follows."""

import os
import shutil
import subprocess
import sys

import pytest

import lcscore
from lcscore import stamp
from lcscore.compiler.formulas import formula
from lcscore.compiler.groups import GroupType
from lcscore.compiler.lanes import floats
from lcscore.compiler.lifting import NotLiftable
from lcscore.plugins.short_cuts import IN_LANES
from lcscore.runs.readiness import digest
from tests.sweep.support import ROOT

VARIANT = "import math, lcscore\nclass Idea(lcscore.XCS):\n name = 'idea'\n def {}\n"
WITHOUT_LINKING = """
import sys
sys.modules["lcscore.compiler.linking"] = None
import lcscore
from lcscore.runs.readiness import digest
print(digest(lcscore.run("q_learning", "multiplexer", {"trials": 500})))
"""


def in_lanes(learner, method):
    others = method.function.__code__.co_argcount - 2
    rules = GroupType(learner.class_of("rules")._numba_type_, in_columns=True)
    return method.lifted((learner._numba_type_, rules, *[floats] * others))


def printed_by(program, folder, **env):
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, cwd=folder, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("learner", IN_LANES)
def test_the_built_in_formulas_run_in_lanes(learner):
    assert learner.updates_in_lanes
    for name in (*IN_LANES[learner], "deletion_vote"):
        assert in_lanes(learner, getattr(learner, name)), name


def test_a_built_in_formula_cannot_leave_the_lanes_in_silence():
    looping = formula()(lcscore.XCS.subsume_action_set.function)
    with pytest.raises(NotLiftable):
        in_lanes(lcscore.XCS, looping)


@pytest.mark.parametrize(
    ("body", "is_lifted"),
    [
        ("return 1.0 if rule.error < 3 else math.exp(-rule.error)", True),
        ("return max(0.0, 1.0 - rule.error / 100) * super().accuracy_of(rule)", True),
        ("return min(rule.error, 9.0) ** 2 if 0 < rule.error < 99 and self.mam else 1", True),
        ("return sum([rule.error * i for i in range(3)])", False),
    ],
)
def test_a_plugins_formula_runs_in_lanes_if_it_only_computes(tmp_path, body, is_lifted):
    (tmp_path / "idea.py").write_text(VARIANT.format(f"accuracy_of(self, rule): {body}"))
    with lcscore.using_plugins([]):
        lcscore.load_plugin(tmp_path / "idea.py")
        learner = lcscore.LEARNERS["idea"]
        assert learner.updates_in_lanes
        assert (in_lanes(learner, learner.accuracy_of) is not None) == is_lifted


def test_the_numbers_are_the_same_without_the_accelerator(tmp_path):
    found = printed_by(WITHOUT_LINKING, ROOT, LCS_SWEEP_CACHE=str(tmp_path))
    assert found == digest(lcscore.run("q_learning", "multiplexer", {"trials": 500}))


def test_a_comment_discards_no_kernel_and_no_checkpoint_but_other_code_does(tmp_path):
    shutil.copytree(stamp.PACKAGE, tmp_path / "lcscore", ignore=shutil.ignore_patterns("*.pyc"))
    xcs = tmp_path / "lcscore/learners/xcs.py"
    program = "import lcscore; print(lcscore.cache_folder(), lcscore.stamp.code_digest())"
    xcs.write_text("# A comment.\n" + xcs.read_text().replace('"""SELECT', '"""This is SELECT'))
    assert printed_by(program, tmp_path) == f"{lcscore.cache_folder()} {stamp.code_digest()}"
    xcs.write_text(xcs.read_text().replace("1e-100", "1e-99"))
    folder, code = printed_by(program, tmp_path).rsplit(" ", 1)
    assert folder != str(lcscore.cache_folder()) and code != stamp.code_digest()
