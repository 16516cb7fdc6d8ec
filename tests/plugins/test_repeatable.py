"""Code that would give other numbers under one id is refused."""

import pytest

import lcscore
import sweep
from tests.plugins.environment import WORDS, words_for, write, write_environment
from tests.sweep.support import ids_of, lcs_sweep, stored

HEAD = "import os, random, secrets, time, numpy.random, numpy as np\nfrom random import Random as R"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "call",
    [
        "np.random.default_rng()",
        "numpy.random.default_rng(seed=None)",
        "np.random.default_rng(int(time.time()))",
        "np.random.RandomState()",
        "np.random.Generator(np.random.PCG64())",
        "np.random.seed()",
        "R()",
        "random.SystemRandom()",
        "os.urandom(1)",
        "secrets.randbelow(2)",
    ],
)
def test_a_generator_without_a_seed_is_refused_by_line(call):
    write_environment("0", f"{HEAD}\nSHARED = {call}")
    line = 4
    with pytest.raises(lcscore.PluginError, match=f"paying.py, line {line}: .* ignores the run's"):
        ids_of(*WORDS)
    with pytest.raises(lcscore.PluginError, match=f"paying.py, line {line}: .* ignores the run's"):
        lcscore.load_plugin("paying.py")


@pytest.fixture(scope="module")
def accepted(tmp_path_factory):
    """The results of two environments that look as if they might vary, and do not."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("accepted"))
        patch.setenv("SLURM_JOB_ID", "7")
        patch.setenv("QUIET", "1")
        fresh = "np.random.default_rng().random() * R().random()"
        reward = f"random.random() * np.random.rand() * TABLE[0] * {fresh}"
        write_environment(reward, f"{HEAD}\nTABLE = np.random.rand(2)", file="seeded.py")
        head = "import os\nos.environ['QUIET'] = '1'\nJOB = os.getenv('SLURM_JOB_ID')"
        reward = "os.getenv('NOT_SET', 2) * int(os.environ['QUIET'])"
        write_environment(reward, head, file="variables.py")
        return sweep.run(*words_for("seeded", "variables"), seeds=3, out=folder / "out", quiet=True)


def test_seeded_generators_give_equal_numbers_in_any_order_and_process(accepted, cli):
    runs = accepted.where(env="seeded:Paying-v0").runs
    assert runs["final_performance"].nunique() == 3
    for run_id in runs["run_id"][::-1]:
        cli("rerun", accepted.store.location, run_id, "--allow-code")


def test_a_variable_that_is_unset_or_of_the_machine_or_of_the_codes_own_is_harmless(accepted):
    assert set(accepted.where(env="variables:Paying-v0").runs["final_performance"]) == {2}


@pytest.mark.parametrize(
    ("head", "reward", "cause"),
    [
        ("make = np.random.default_rng", "make().random()", "other numbers"),
        ("NOW = time.time() // 3600", "NOW", "other numbers"),
        ("WORDS = list(set('abcdefghijkl'))", "WORDS.index('a')", "other numbers"),
        ("SHARED = np.random.default_rng(0)", "SHARED.random()", "other numbers"),
        ("", "np.random.default_rng(int(time.time())).random()", "ignores the run's seed"),
        ("", "os.environ.get('PAY', 0)", "line 1.: the environment variable PAY is set"),
        ("from os import getenv", "getenv('PAY')", "variable PAY is set"),
        ("", "'PAY' in os.environ", "variable PAY is set"),
        ("", "os.environ['PAY']", "variable PAY is set"),
        ("NAME = 'PAY'", "os.environ[NAME]", "KeyError.*environment variables"),
        ("NAME = 'PAY.txt'.lower()", "os.path.exists(NAME) and open(NAME).read()", "reads pay.txt"),
        ("", "os.path.exists('PAY.txt'.lower())", "other numbers"),
        ("", "os.popen('cat PAY.txt'.lower()).read()", "line 1.: .*DATA_FILES"),
    ],
)
def test_whatever_else_varies_is_refused_before_any_run(monkeypatch, head, reward, cause):
    monkeypatch.setenv("PAY", "1")
    write("pay.txt", "1")
    write_environment(reward, f"{HEAD}\n{head}")
    with pytest.raises(lcscore.PluginError, match=cause):
        sweep.run(*WORDS, out="out", quiet=True)
    assert not stored("out")


def test_a_plugin_is_repeated_too():
    write(
        "task.py",
        "import lcscore, numpy\n"
        "make = numpy.random.default_rng\n"
        "class Task(lcscore.BooleanFunction):\n"
        "    name = 'task'\n"
        "    truth: lcscore.Array[int]\n"
        "    def set_up(self): self.truth = make().integers(2, size=64)\n"
        "    def right_action(self): return self.truth[self.input[0]]\n",
    )
    words = "run", "plugins=task.py", "problem=task", "algorithm=q_learning", "--out", "out"
    said = lcs_sweep(*words, env={"NUMBA_DISABLE_JIT": "1"}, cwd=".").finish(2)
    assert "task.py gave other numbers" in said
