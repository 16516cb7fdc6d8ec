"""A file that a plugin or an environment reads is an input of its runs, or is refused."""

import pickle
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lcscore
import sweep
from lcscore import PluginSource
from tests.plugins.environment import SHORT, install, words_for, write, write_environment
from tests.sweep.support import ids_of

HEAD = """\
import glob, os, pkgutil, sqlite3, logging
from importlib import resources
from pathlib import Path
import numpy as np
HERE = os.path.dirname(__file__)
def load(): return np.load("pay.npy")
def note(path): print(1, file=open(path, "a")); return 1
"""
TASK = """\
import lcscore
{head}
class Task(lcscore.BooleanFunction):
    name = "task"
    {body}

    def right_action(self):
        return {answer}
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


def write_data(pay):
    for name in "pay.txt", "data/deep/pay.txt", "../far/pay.txt":
        write(name, str(pay))
    np.save("pay.npy", pay)
    np.array([pay]).tofile("pay.bin")
    pd.DataFrame({"pay": [pay]}).to_parquet("pay.parquet")
    with closing(sqlite3.connect("pay.db")) as database:
        pd.DataFrame({"pay": [pay]}).to_sql("t", database, if_exists="replace")


def head_for(expression):
    """Packages that may open files in C are imported only where they are used."""
    uses_them = "pd." in expression or "pq." in expression
    return HEAD + ("import pandas as pd, pyarrow.parquet as pq\n" if uses_them else "")


def write_task(head="", body="", answer="self.bit(0)"):
    write("task.py", TASK.format(head=head, body=body, answer=answer))


def reward(options="", inputs=None, module="paying"):
    settings = {"env": f"{module}:Paying-v0", "env_options": options, **SHORT}
    return lcscore.run("q_learning", "gymnasium", settings, 0, inputs).summary["final_performance"]


def inputs_of(options=""):
    settings = {"env": "paying:Paying-v0", "env_options": options}
    return lcscore.read_inputs("q_learning", "gymnasium", settings)


@pytest.mark.parametrize(
    ("expression", "head", "options"),
    [
        ("open('pay.txt').read()", "", ""),
        ("Path('data', 'deep', 'pay.txt').read_text()", "", ""),
        ("(Path(__file__).resolve().parent / 'data/deep' / 'pay.txt').read_text()", "", ""),
        ("np.loadtxt(HERE + '/pay.txt')", "", ""),
        ("PAY", "PAY = np.loadtxt(f'{HERE}/pay.txt')", ""),
        ("load()", "", ""),
        ("np.fromfile('pay.bin', int)[0]", "", ""),
        ("pd.read_parquet(NAME)['pay'][0]", "NAME = 'pay.parquet'", ""),
        ("pq.read_table('pay.parquet')['pay'][0].as_py()", "", ""),
        ("sqlite3.connect('pay.db').execute('select pay from t').fetchone()[0]", "", ""),
        ("open(self.options['file']).read()", "", "file:pay.txt"),
        ("pq.read_table(self.options['file'])[0][0].as_py()", "", "file:CWD/pay.parquet"),
        ("open('CWD/pay.txt').read()", "", ""),
        ("open('data/deep/' + 'PAY.txt'.lower()).read()", "DATA_FILES = ['data']", ""),
        ("open(glob.glob('data/*/p*.txt')[0]).read()", "DATA_FILES = ['data/*/*.txt']", ""),
        ("open(glob.glob('../far/*.txt')[0]).read()", "DATA_FILES = ['../far']", ""),
        ("open('../far/pay.txt').read()", "DATA_FILES = ['../far/pay.txt']", ""),
        ("open('CWD/../far/' + 'PAY.txt'.lower()).read()", "DATA_FILES = ['CWD/../far']", ""),
    ],
)
def test_a_file_is_an_input_however_it_is_read(expression, head, options):
    expression, head, options = (
        t.replace("CWD", str(Path.cwd())) for t in (expression, head, options)
    )
    write_environment(expression, head_for(expression) + head)
    write_data(2)
    earlier = inputs_of(options)
    write_data(3)
    assert earlier["env_source"].mark != inputs_of(options)["env_source"].mark
    assert (reward(options, earlier), reward(options)) == (2, 3)


@pytest.mark.parametrize(
    "expression",
    [
        "resources.files(__package__).joinpath('pay.txt').read_text()",
        "resources.files('paying').joinpath('pay.txt').read_text()",
        "pkgutil.get_data(__name__, 'pay.txt')",
    ],
)
def test_a_packages_resources_are_inputs(expression):
    write_environment(expression, HEAD, file="paying/__init__.py")
    for pay in 2, 3:
        write("paying/pay.txt", str(pay))
        assert reward() == pay


def test_a_pickle_finds_the_class_of_a_local_module():
    load = "import pickle, model\ndef load(): return pickle.load(open('model.pkl', 'rb'))"
    heads = {"on_import": "PAY = load().pay", "on_step": "PAY = 0"}
    Path("model.pkl").write_bytes(pickle.GLOBAL + b"model\nModel\n" + pickle.STOP)
    for module, head in heads.items():
        write_environment("PAY or load().pay", f"{load}\n{head}", file=f"{module}.py")
        for pay in 2, 3:
            write("model.py", f"class Model: pay = {pay}")
            assert reward(module=module) == pay
    # A worker imports the code within a run.
    runs = sweep.run(*words_for(*heads), seeds=2, out="out", quiet=True).runs
    assert list(runs["final_performance"]) == [3] * 4 and "model" not in sys.modules


@pytest.mark.parametrize(
    ("expression", "pattern"),
    [
        ("sum(np.loadtxt(name) for name in glob.glob('p*.txt'))", "p*.txt"),
        ("sum(np.loadtxt(path) for path in Path(HERE).rglob('*.txt'))", "data/deep"),
        ("sum(np.loadtxt(name) for name in glob.glob('../far/*.txt'))", "../far"),
        ("sum(np.loadtxt(name) for name in os.listdir())", "FOLDER"),
        ("os.path.exists(name := f'p{self}.txt') and np.loadtxt(name)", "p*.txt"),
        ("os.path.exists(name := HERE + '/p%sy.npy' % self) and np.load(name)", "p*y.npy"),
        ("os.path.exists(name := '{}.npy'.format(self)) and np.load(name)", "*.npy"),
    ],
)
def test_a_computed_name_that_fits_a_file_is_refused_before_it_is_missed(expression, pattern):
    line = write_environment(expression, HEAD.partition("def load")[0])
    assert inputs_of()
    write_data(2)
    with pytest.raises(lcscore.PluginError, match=f"line {line}: .* computed") as refusal:
        inputs_of()
    assert str(refusal.value).endswith(f'DATA_FILES = ["{pattern}"]')


def test_a_file_that_another_names_is_refused_with_the_way_to_declare_it():
    head = "class Reader:\n    def __init__(self): np.loadtxt(open('name.txt').read())"
    write_environment("1", HEAD + head, entry_point="Reader")
    write("name.txt", "pay.txt")
    write_data(2)
    with pytest.raises(lcscore.PluginError, match=r"paying\.py, line 10: .*pay\.txt.*DATA_FILES"):
        reward()


@pytest.mark.parametrize(
    "head",
    [
        "def plot(): open('pay.txt')\nif __name__ == '__main__': plot()",
        "class Drawn:\n    def render(self): open('pay.txt'), open(f'{self}.npy')",
    ],
)
def test_what_only_the_script_or_rendering_reads_is_no_input(head):
    write_environment("1", head)
    before = inputs_of()
    write_data(2)
    assert inputs_of() == before


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("open('PAY.txt'.lower()).read()", r'reads pay.txt.*DATA_FILES = \["pay.txt"\]'),
        ("np.loadtxt('PAY.txt'.lower()) + np.load('pay.npy')", r"pay.txt.*DATA_FILES"),
        ("pq.read_table('PAY.parquet'.lower()).num_rows", r"pay.parquet.*DATA_FILES"),
        ("sqlite3.connect('PAY.db'.lower()).total_changes", "reads pay.db"),
        ("caught(lambda: open('PAY.txt'.lower()))", "reads pay.txt"),
        ("open('../far/pay.txt').read()", "lies outside the working folder"),
        ("open('link.txt').read()", "lies outside the working folder"),
        ("np.loadtxt(os.path.abspath('../FAR/pay.txt'.lower()))", "far/pay.txt, which is no input"),
        ("open('/dev/urandom', 'rb').read(1)[0]", "ignores the run's seed"),
        ("note('pay.txt') + np.loadtxt('pay.txt')", None),
    ],
)
def test_any_other_read_is_refused_by_line(expression, cause):
    caught = "def caught(f):\n    try: f()\n    except Exception: return 0"
    line = write_environment(expression, head_for(expression) + caught)
    write_data(2)
    Path("link.txt").symlink_to("../far/pay.txt")
    pattern = f"paying.py, line {line}: .*{cause}" if cause else "pay.txt is an input"
    with pytest.raises(lcscore.PluginError, match=pattern):
        reward()


@pytest.mark.parametrize("data", ["0", "np.loadtxt('pay.txt')", "len(pd.Series())"])
def test_a_log_is_no_input_and_lands_in_the_users_folder(data):
    logs = "note('a.log') + note(Path(HERE, 'logs/b.log')) + note(self.options['log'])"
    write_environment(f"{data} + {logs}", head_for(data))
    write_data(2)
    Path("logs").mkdir()
    before = inputs_of("log:c.log")
    reward("log:c.log")
    assert all(Path(log).read_text() == "1\n" * 12 for log in ("a.log", "logs/b.log", "c.log"))
    assert inputs_of("log:c.log") == before


def test_too_much_data_is_refused():
    write_environment("len(open('large.bin').read())")
    with open("large.bin", "wb") as file:
        file.truncate(65 << 20)
    with pytest.raises(lcscore.InputError, match=r"large\.bin: .* 64 MiB"):
        inputs_of()


def test_a_plugin_follows_its_file_and_compiles_it_anew(cli):
    write_task("import numpy as np\nTRUTH = np.loadtxt('truth.txt', int)", answer="TRUTH[0]")
    words = "plugins=task.py", "problem=task", "algorithm=q_learning", "bits=1", "trials=100"
    for truth in 0, 1:
        write("truth.txt", f"{truth} {truth}")
        assert "truth.txt" in cli("run", *words, "executor.workers=1", "--out", "out")
    results = sweep.load("out")
    best = (
        pd.read_parquet("out/populations")
        .query("prediction > 500")
        .groupby("run_id")["action"]
        .max()
    )
    assert sorted(best) == [0, 1] and results.summary()["task"].nunique() == 2
    Path("truth.txt").unlink()
    cli("rerun", "out", best.index[0], "--allow-code")


READS_ITS_INPUTS = """\
path: str = lcscore.parameter("pay.txt", "a file", file=True, structural=True)

    @classmethod
    def read_inputs(cls, settings):
        return {"path": open(settings["path"]).read(), "more": more()}"""


@pytest.mark.parametrize(
    ("head", "body", "mark"),
    [
        ("import math, json", "", "364ebe94"),
        ("open('pay.txt', 'a').close(); print('pay.npy')", "", "32d5e653"),
        ("if __name__ == '__main__':\n    import numpy; numpy.load('pay.npy')", "", "694b72a9"),
        ("def more(): return open('data/deep/pay.txt').read()", READS_ITS_INPUTS, "9ba793fd"),
    ],
)
def test_a_plugin_without_data_or_packages_keeps_the_mark_of_release_0_3_1(head, body, mark):
    write_data(2)
    write_task(head, body)
    assert PluginSource.read("task.py").mark == mark


def test_a_plugins_parameter_must_declare_that_it_names_a_file():
    body = "path: str = lcscore.parameter('none', 'a file')\n    def set_up(self): open(self.path)"
    write_task(body=body)
    write_data(2)
    with pytest.raises(lcscore.InputError, match=r"path=pay\.txt names a file.*file=True"):
        ids_of("plugins=task.py", "problem=task", "path=pay.txt")


def test_the_version_of_a_plugins_package_counts(monkeypatch, tmp_path):
    write_task("import imported_by_a_task")
    monkeypatch.syspath_prepend(site := tmp_path / "site-packages")
    found = []
    for version in "1", "2":
        install(site, "imported_by_a_task", version)
        found.append(ids_of("plugins=task.py", "problem=task"))
    assert found[0].isdisjoint(found[1])
