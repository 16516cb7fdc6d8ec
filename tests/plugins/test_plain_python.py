"""NUMBA_DISABLE_JIT=1, which also lets a test try plugins without compiling them."""

import re
import subprocess
import sys

import lcscore
import sweep
from lcscore.runs.readiness import digest
from tests.sweep.support import ROOT

CASES = [
    ("multiplexer", {"bits": 70, "trials": 60, "reward_noise": 5}),
    ("multiplexer", {"trials": 400, "population_size": 60, "theta": 10}),
    ("maze", {"layout": "woods1", "trials": 10, "slip": 0.1}),
    ("real_multiplexer", {"trials": 100, "population_size": 60}),
]
DEBUGGED = """\
import lcscore

class Idea(lcscore.XCS):
    name = "idea"

    def accuracy_of(self, rule):
        if self.trial == 1:
            print(f"a rule errs by {rule.error:.0f}")
            breakpoint()
        return 1.0
"""
MEDDLER = """\
import lcscore

class Meddler(lcscore.{}):
    name = "meddler"

    def {}:
        for rule in self.population():
            {}
"""
GENERALISE = "self.conditions.generalise(self.condition_of(rule), 0)"
STEP, MUTATE = "discover(self, action_set)", "mutate(self, child)"
MEDDLING = [
    ("UCS", STEP, "checkerboard", GENERALISE, "change a child"),
    ("UCS", STEP, "parity", "rule.hits = float('nan')", "hits must be a finite"),
    ("ZCS", MUTATE, "parity", GENERALISE, "change a child"),
    ("ZCS", MUTATE, "parity", "rule.action ^= 1", "change a child"),
    ("ZCS", MUTATE, "parity", "self.set_strength(rule, float('nan'))", "must be a finite"),
    ("Holland", "begin_episode(self)", "parity", GENERALISE, "change a child"),
    ("BucketBrigade", "begin_episode(self)", "parity", "rule.bid_weight = 1e999", "finite"),
    ("XCS", "mutate_action(self, child)", "parity", "self.delete(rule)", "from discover"),
]
TRY_OUT = """
try:
    lcscore.load_plugin("{}")
    lcscore.try_out("meddler", "{}", {{"trials": 50}}, {{}})
except lcscore.PluginError as refusal:
    print(refusal)
"""


def plainly(folder, *arguments, typed="", status=0):
    env = {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": str(ROOT), "HOME": str(folder)}
    command = [sys.executable, *arguments]
    done = subprocess.run(command, input=typed, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def digests():
    found = []
    for learner in lcscore.LEARNERS:
        for family, settings in CASES:
            known = lcscore.parameters_of(learner, family)
            try:
                result = lcscore.run(
                    learner, family, {k: settings[k] for k in settings & known.keys()}
                )
                found.append((learner, family, digest(result)))
            except lcscore.InputError:
                pass  # not every learner takes every problem
    return found


def test_every_built_in_learner_gives_the_same_numbers(tmp_path):
    program = f"import runpy; print(runpy.run_path({__file__!r})['digests']())"
    compiled = digests()
    assert {learner for learner, *_ in compiled} == set(lcscore.LEARNERS)
    assert plainly(tmp_path, "-c", program).strip() == str(compiled)


def test_print_and_breakpoint_reach_the_terminal(tmp_path):
    (tmp_path / "idea.py").write_text(DEBUGGED)
    command = "-m", "sweep", "run", "plugins=idea.py", "algorithm=idea", "trials=5", "seeds=1"
    said = plainly(tmp_path, *command, typed="p ('epsilon', self.epsilon0)\n" + "c\n" * 20)
    assert "a rule errs by" in said and "('epsilon', 10.0)" in said and "1 run done" in said


def test_a_rule_changed_in_place_is_told_by_its_line_in_any_learner(tmp_path):
    programs = ["import lcscore"]
    for number, (base, method, family, step, _) in enumerate(MEDDLING):
        (tmp_path / f"idea{number}.py").write_text(MEDDLER.format(base, method, step))
        programs.append(TRY_OUT.format(f"idea{number}.py", family))
    said = plainly(tmp_path, "-c", "\n".join(programs)).splitlines()
    for number, (line, (*_, cause)) in enumerate(zip(said, MEDDLING, strict=True)):
        assert line.startswith(f"idea{number}.py, line 8: ") and cause in line


def test_the_code_in_the_manual_runs(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.DOTALL)
    (tmp_path / "manual.py").write_text("\n".join(blocks))
    grid = (
        "algorithm=xcs_linear,xcs_counting,xcs_splitting,xcs_delta,xcs_one_bit",
        "problem=ends,corridor,diagonal",
        "trials=20",
        "check_episodes=5",
        "max_steps=10",
        "seeds=1",
    )
    plainly(tmp_path, "-m", "sweep", "run", "plugins=manual.py", *grid, "--out", "out")
    runs = sweep.load(tmp_path / "out").runs
    assert len(runs) == 15 and (runs["children_of_action_0"] > 0).sum() == 3
