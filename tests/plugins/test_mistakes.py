"""A mistake gives its file, line and cause. In each case, `# !` marks the line."""

import textwrap
from pathlib import Path

import pytest

import lcscore
import sweep
from tests.sweep.support import stored

HEAD = """\
import math, random
import numpy as np
import lcscore
class Idea(lcscore.QLearning):
    name = "idea"
"""
IN_THE_CLASS = {
    "def new_prediction(self, rule, payoff)  # !\n    return 1": "expected ':'",
    "def new_predicton(self, rule, payoff):  # !\n    return 1": "Did you mean new_prediction?",
    "def new_prediction(self, rule):  # !\n    return 1": "(self, rule, payoff)",
    "def new_prediction(self, rule, payoff):  # !\n    if payoff: return 1": "on every path",
    "def __init__(self):  # !\n    pass": "write set_up(self)",
    "def set_up(self):\n    1 / 0  # !": "ZeroDivisionError",
    "@lcscore.curve  # !\ndef size(self):\n    self.actions": "return a number",
    "rate: float = lcscore.parameter(1.0)  # !": "'meaning'",
    "def start(self):\n    self.helper()\ndef helper(self):\n    self.nope  # !": "'nope'",
    "def start(self):  # !\n    np.array([r.prediction for r in self.population()])": "a for loop",
    "sizes = [1]\ndef start(self):\n    self.sizes[0]  # !": "sizes is a list",
    "sizes: lcscore.Array[int]\ndef start(self):\n    self.sizes[0] = 1  # !": "out of range",
    "def own_shape(self, shape, settings):  # !\n    return shape": "@classmethod",
    "rate: float = lcscore.parameter(-1.0, 'a rate')": "rate must be a number from 0",
    "sizes: list": "sizes must be an int, a float",
    "beta = 7": "beta must be a number",
    "bta = 0.1": "Did you mean beta?",
    "trials = 100": "defaults = {'trials': ...}",
    "actions: int": "QLearning uses the name actions",
    "values: lcscore.Array[float]": "QLearning uses the name values",
    "explore = 1": "explore is a method",
    "window: int = lcscore.parameter(1, 'a window')": "window is taken",
    "mu: int = lcscore.parameter(1, 'a mu')": "mu is of type float",
    "name = 'xcs'": "xcs is taken",
    "@lcscore.curve\ndef error(self):\n    return 1": "curves has a column error",
}
IN_A_METHOD = {
    "self.count = 1": "as in `count: float`",
    "self.gamma = self.bta": "did you mean 'beta'?",
    "self.gamma = nothing": "name 'nothing' is not defined",
    "self.gamma = 'a'": "cannot be stored as float",
    "self.actions = 0.5": "actions holds whole numbers",
    "self.gamma = self.values[0.5]": "an index must be a whole number",
    "self.gamma = self.values[2]": "out of range",
    "self.gamma = np.dot(self.values, self.values)": "only len and indices",
    "self.gamma = [value for value in self.values][0]": "only len and indices",
    "for value in self.values: self.gamma = value": "only len and indices",
    "self.gamma = self.rules[0].weight": "`rules: Array[MyRule]`",
    "self.values[-1] = 1": "out of range",
    "self.gamma = np.zeros(2)[self.actions]": "out of bounds",
    "self.gamma = [1, 2][self.actions]": "out of range",
    "self.gamma = 1 / (self.actions - 2)": "division by zero",
    "self.gamma = random.random()": "ignores the run's seed",
    "self.gamma = np.random.rand()": "ignores the run's seed",
    "self.gamma = self.random.random()": "uniform",
    "self.gamma = self.random.uniform(0, 1)": "too many positional arguments",
    "self.gamma = sum(rule.prediction for rule in self.population())": "write a for loop",
    "self.exploration == 'unifrm'": "'unifrm' is none of uniform",
    "lcscore.QLearning.start(self)": "super()",
    "breakpoint()": "NUMBA_DISABLE_JIT=1",
    "raise ValueError('mine')": "ValueError: mine",
}
CASES = IN_THE_CLASS | {f"def start(self):\n    {s}  # !": why for s, why in IN_A_METHOD.items()}


def write(body):
    text = HEAD + textwrap.indent(body, "    ") + "\n"
    Path("idea.py").write_text(text)
    return next((n for n, line in enumerate(text.splitlines(), 1) if "# !" in line), 4)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("body", "cause"), CASES.items())
def test_a_mistake_is_told_in_one_line(body, cause):
    """These all show before the trial loop is compiled."""
    line = write(body)
    with pytest.raises(lcscore.PluginError) as refusal:
        lcscore.load_plugin("idea.py")
        lcscore.try_out("idea", "multiplexer", {"trials": 10}, {})
    message = str(refusal.value)
    assert message.startswith(f"idea.py, line {line}: ") and cause in message
    assert "\n" not in message and len(message) < 200


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("def new_prediction(self, rule, payoff):\n    return rule.predicton  # !", "did you mean"),
        ("def new_prediction(self, rule, payoff):  # !\n    return math.log(-1)", "not a finite"),
        ("@classmethod\ndef own_shape(cls, shape, settings):\n    1 + cls.beta  # !", "TypeError"),
        ("seed: int = lcscore.parameter(1, 'a seed')", "seed is taken"),
        ("keep_table: int = lcscore.parameter(1, 'a table')", "keep_table is taken"),
    ],
)
def test_a_sweep_is_refused_before_any_run(cli, body, cause):
    line = write(body)
    output = cli("run", "plugins=idea.py", "algorithm=idea", "seeds=50", "--out", "out", status=2)
    (error,) = [text for text in output.splitlines() if text.startswith("error")]
    assert f"idea.py, line {line}: " in error and cause in error
    assert len(output.splitlines()) <= 4 and not stored("out")


def test_a_mistake_in_an_imported_module_names_that_module():
    Path("helpers.py").write_text("def double(x):\n    y = 2\n    return x * z\n")
    write("def start(self):\n    self.gamma = helpers.double(self.gamma)")
    Path("idea.py").write_text("import helpers\n" + Path("idea.py").read_text())
    lcscore.load_plugin("idea.py")
    with pytest.raises(lcscore.PluginError, match=r"^helpers\.py, line 3: name 'z'"):
        lcscore.try_out("idea", "multiplexer", {"trials": 10}, {})


def test_a_class_of_the_calling_script_is_told_where_to_go():
    class Mine(lcscore.XCS):
        name = "mine"

    with pytest.raises(lcscore.InputError, match=r"Move the class .*plugins='my_ideas\.py'"):
        sweep.run(algorithm=Mine, out="out")
    with pytest.raises(lcscore.InputError, match="Move the class"):
        lcscore.run(Mine, "multiplexer")
    with pytest.raises(lcscore.InputError, match=r"plugins=FILE\.py"):
        sweep.run(algorithm="mine", out="out")
