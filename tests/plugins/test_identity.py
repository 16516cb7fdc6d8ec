"""Runs follow their code, and a folder's code runs only when asked to."""

import shutil
import sys
from pathlib import Path

import pytest

import sweep
from tests.sweep.support import ROOT, Process, ids_of, lcs_sweep

PLAIN = {"NUMBA_DISABLE_JIT": "1"}  # which spares a compilation for each edit
ONE_WORKER = "executor.workers=1"
IDEA = '''\
import pathlib
import lcscore
from helpers import SHARE

pathlib.Path("was-run").touch()


class Idea(lcscore.QLearning):
    """Learns slowly."""

    name = "idea"

    rate: float = lcscore.probability(0.5, "how fast it learns")

    def new_prediction(self, rule, payoff):
        return rule.prediction + SHARE * self.rate * (payoff - rule.prediction)
'''
TASK = """\
import lcscore

class First(lcscore.BooleanFunction):
    name = "first"
    position: int = lcscore.parameter(0, "of the answer")

    def right_action(self):
        return self.bit(self.position)
"""
SWEEP = ("plugins=idea.py,task.py", "algorithm=idea,q_learning", "trials=100", "seeds=2")


def write_files(folder):
    for name, text in {"idea": IDEA, "task": TASK, "helpers": "SHARE = 1.0\n"}.items():
        (folder / f"{name}.py").write_text(text)


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path)


@pytest.fixture(scope="module")
def two_versions(tmp_path_factory):
    """A folder with runs from before and after an edit, and what the second launch said."""
    folder = tmp_path_factory.mktemp("versions")
    write_files(folder)
    command = "run", *SWEEP, "problem=first", "position=0,1", ONE_WORKER, "--out", "out"
    lcs_sweep(*command, env=PLAIN, cwd=folder).finish()
    edit(folder / "helpers.py", "1.0", "0.001")
    return folder / "out", lcs_sweep(*command, env=PLAIN, cwd=folder).finish()


@pytest.mark.parametrize(
    ("file", "old", "new", "kept"),
    [
        ("idea.py", "SHARE *", "SHARE /", 2),
        ("helpers.py", "1.0", "0.5", 2),
        ("task.py", "return ", "return 1 - ", 0),
        ("idea.py", "import lcscore", "# why\n\nimport lcscore  # and how", 4),
        ("idea.py", "Learns slowly", "Takes its time", 4),
        ("helpers.py", "1.0", "(\n    1.00\n)  # all of it", 4),
        ("idea.py", "\n", "\r\n", 4),
        ("idea.py", "import pathlib", "\ufeffimport pathlib", 4),
    ],
)
def test_only_an_edit_of_code_makes_new_runs(file, old, new, kept):
    before = ids_of(*SWEEP, "problem=first")
    edit(file, old, new)
    assert len(before & ids_of(*SWEEP, "problem=first")) == kept


def test_ids_ignore_the_files_name_and_the_plugins_that_a_run_does_not_use(tmp_path):
    before = ids_of("plugins=idea.py,task.py", "algorithm=idea,xcs")
    (tmp_path / "idea.py").rename("other name.py")
    (tmp_path / "study.yaml").write_text("plugins: other name.py\nalgorithm: idea")
    assert ids_of(tmp_path / "study.yaml") | ids_of("algorithm=xcs") == before


def test_versions_are_kept_apart_and_labelled(two_versions):
    out, said = two_versions
    assert "4 already there, 4 to do" in said
    results = sweep.load(out)
    codes = set(results.runs["code"].dropna())
    cells = results.summary()
    assert len(codes) == 2 and list(cells["runs"]) == [2] * 6 and cells["task"].nunique() == 2
    assert set(cells["code"][cells["algorithm"] == "idea"]) == codes
    kept = {(out / "plugins" / code / "helpers.py").read_text() for code in codes}
    assert kept == {"SHARE = 1.0\n", "SHARE = 0.001\n"}
    earlier, latest = sorted(codes, key=lambda code: f"idea is code {code}" in said)
    assert f"idea last ran as code {latest}, and before that as {earlier}." in " ".join(
        said.split()
    )


def test_reading_a_folder_runs_none_of_its_code(two_versions, cli):
    out = shutil.copytree(two_versions[0], "out")
    runs = sweep.load(out).runs
    run_id = runs["run_id"][runs["algorithm"] == "idea"].iloc[0]
    cli("status", out), cli("rules", out, run_id), cli("report", out)
    assert all(
        f"idea@{code}" in Path(out, "report.html").read_text() for code in runs.code.dropna()
    )
    assert "idea last ran as code" in Path(out, "report.html").read_text()
    assert "--allow-code" in cli("rerun", out, run_id, status=2)
    assert not Path("was-run").exists()


def test_rerun_uses_the_stored_code_when_told_to(two_versions, tmp_path, cli):
    out = shutil.copytree(two_versions[0], tmp_path / "out")
    runs = sweep.load(out).runs.dropna(subset="code").drop_duplicates("code")
    for file in tmp_path.glob("*.py"):
        file.unlink()
    for run_id in runs["run_id"]:
        lcs_sweep("rerun", out, run_id, "--allow-code", env=PLAIN, cwd=tmp_path).finish()
    Path("was-run").unlink()
    edit(out / "plugins" / runs["code"].iloc[-1] / "helpers.py", "SHARE =", "SHARE = 2 *")
    refusal = cli("rerun", out, run_id, "--allow-code", status=2)
    assert "has been changed" in refusal and not Path("was-run").exists()


def test_list_shows_a_plugins_names_and_parameters(cli):
    assert all(
        word in cli("list", "plugins=idea.py,task.py") for word in ("Learns slowly", "first")
    )
    assert "how fast it learns" in cli("list", "plugins=idea.py", "idea")
    assert "Learns slowly" not in cli("list")
    assert "rate must be a number from 0 to 1" in cli("run", *SWEEP, "rate=2", status=2)


def test_an_edit_of_lcscore_makes_new_runs_and_a_comment_does_not(tmp_path):
    copy, out = tmp_path / "copy", tmp_path / "out"
    shutil.copytree(ROOT / "lcscore", copy / "lcscore", ignore=shutil.ignore_patterns("*.pyc"))
    learner = copy / "lcscore/learners/q_learning.py"

    def launch():
        words = "run", "algorithm=q_learning", "trials=100", "seeds=2", ONE_WORKER, "--out", out
        env = PLAIN | {"PYTHONPATH": f"{copy}:{ROOT}"}
        return Process([sys.executable, "-Pm", "sweep", *words], env).finish()

    launch()
    edit(learner, "\nclass QEntry", "\n# An entry.\nclass QEntry")
    assert "2 already there, 0 to do" in launch()
    edit(learner, "(payoff - ", "(payoff / 2 - ")
    assert "lcscore has been edited" in launch()
    cells = sweep.load(out).summary()
    assert list(cells["runs"]) == [2, 2] and cells["code"].str.startswith("core-").sum() == 1


def test_a_constant_read_from_a_file_is_not_taken_from_the_cache(tmp_path):
    edit("task.py", "import lcscore", "import lcscore\nFLIP = int(open('flip').read())")
    Path("task.py").write_text(
        Path("task.py").read_text()
        + "    @lcscore.column\n    def flip(self):\n        return FLIP\n"
    )
    program = "import lcscore as c; c.load_plugin('task.py'); k = c.FAMILIES['first']\n"
    program += "print(k.__new__(k).flip())"
    for flip in "01":
        Path("flip").write_text(flip)
        said = Process([sys.executable, "-c", program], {"PYTHONPATH": str(ROOT)}, tmp_path)
        assert said.finish().strip() == flip
