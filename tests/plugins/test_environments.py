"""An environment's runs follow its code and its packages."""

import json
import sys
from importlib.util import spec_from_file_location
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import pytest

import lcscore
import sweep
from tests.plugins.environment import SHORT, WORDS, install, words_for, write, write_environment
from tests.sweep.support import ids_of

WRAPPER = """\
import gymnasium
class Scaled(gymnasium.RewardWrapper):
    def reward(self, reward):
        return reward * 3
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reward(env="paying:Paying-v0"):
    result = lcscore.run("q_learning", "gymnasium", {"env": env, **SHORT})
    return result.summary["final_performance"]


def test_an_edit_makes_another_task_that_reruns_from_the_folder_alone(cli):
    write_environment("PAY * np.loadtxt('factor.txt')", "import numpy as np\nfrom pay import PAY")
    write("factor.txt", "2")
    for pay, seeds in (1, 1), (5, 2):
        write("pay.py", f"open('was-run', 'w').close()\nPAY = {pay}")
        results = sweep.run(*WORDS, seeds=seeds, out="out", quiet=True)
    cells = results.summary()
    assert cells["task"].nunique() == 2
    assert sorted(zip(cells["runs"], cells["final_performance"], strict=True)) == [(1, 2), (2, 10)]
    write("pay.py", "# why\nopen('was-run', 'w').close()\nPAY = (5)")
    said = cli("run", *WORDS, "seeds=2", "--out", "out")
    assert "0 to do" in said and "paying.py, pay.py" in said and "factor.txt" in said

    for file in "paying.py", "pay.py", "factor.txt", "was-run":
        Path(file).unlink()
    run_ids = results.runs.drop_duplicates("input_digest")["run_id"]
    cli("status", "out"), cli("rules", "out", run_ids.iloc[0]), cli("report", "out")
    assert "--allow-code" in cli("rerun", "out", run_ids.iloc[0], status=2)
    assert not Path("was-run").exists()
    for run_id in run_ids:
        cli("rerun", "out", run_id, "--allow-code")

    write("secret.txt", "2")
    for listing in Path("out/plugins").glob("*/__contents__.json"):
        listed = json.loads(listing.read_text()) | {"data": ["../../../secret.txt"]}
        listing.write_text(json.dumps(listed))
    assert "has been changed" in cli("rerun", "out", run_id, "--allow-code", status=2)


def test_string_entry_points_and_wrappers_are_followed():
    write_environment(2, file="lab/envs/pay.py")
    write("lab/wrap.py", WRAPPER)
    write(
        "lab/__init__.py",
        "from gymnasium.envs.registration import WrapperSpec, register\n"
        "wrappers = (WrapperSpec('Scaled', 'lab.wrap:Scaled', {}),)\n"
        "register('Lab-v0', 'lab.envs.pay:Paying', additional_wrappers=wrappers)",
    )
    assert reward("lab:Lab-v0") == 6
    write("lab/wrap.py", WRAPPER.replace("3", "4"))
    assert reward("lab:Lab-v0") == 8
    write_environment(3, file="lab/envs/pay.py")
    assert reward("lab:Lab-v0") == 12
    assert "lab" not in sys.modules and "Lab-v0" not in gymnasium.registry


def test_a_run_uses_the_text_and_the_data_that_were_hashed():
    write_environment("2 * int(open('pay.txt').read())")
    write("pay.txt", "3")
    settings = {"env": "paying:Paying-v0", **SHORT}
    inputs = lcscore.read_inputs("q_learning", "gymnasium", settings)
    write_environment(0)
    write("pay.txt", "0")
    result = lcscore.run("q_learning", "gymnasium", settings, inputs=inputs)
    assert result.summary["final_performance"] == 6


@pytest.mark.parametrize(
    ("head", "entry_point", "cause"),
    [
        ("import importlib; importlib.import_module('oth' + 'er')", "Paying", "line 2: it imports"),
        ("import sys; sys.path.append('lib'); import hidden", "Paying", "line 2: it imports"),
        ("", "':'.join(['other', 'Paying'])", "takes code from other"),
    ],
)
def test_code_that_cannot_be_followed_is_refused(monkeypatch, tmp_path, head, entry_point, cause):
    monkeypatch.syspath_prepend(tmp_path)
    write("other.py", ""), write("lib/hidden.py", "")
    write_environment(1, head, entry_point)
    with pytest.raises(lcscore.InputError, match=cause):
        ids_of(*WORDS)


@pytest.mark.parametrize("name", ["Mine-v0", "FrozenLake-v1"])
def test_a_sweep_refuses_what_only_the_calling_program_has_registered(monkeypatch, name):
    spec = gymnasium.envs.registration.EnvSpec(name, "gymnasium.envs.toy_text:FrozenLakeEnv")
    monkeypatch.setitem(gymnasium.registry, name, spec)
    with pytest.raises(lcscore.InputError, match=f"env=my_env:{name}"):
        ids_of("problem=gymnasium", f"env={name}")


def test_an_environment_given_as_a_plugin_is_told_the_way():
    write_environment(1)
    with pytest.raises(lcscore.InputError, match="env=paying:NAME-v0"):
        ids_of("plugins=paying.py", "problem=gymnasium", "env=Paying-v0")
    del gymnasium.registry["Paying-v0"]


@pytest.mark.parametrize("folder", ["site-packages", "pip-target"])
def test_of_an_installed_environment_the_version_counts(monkeypatch, tmp_path, cli, folder):
    module, site = f"in_{folder[:3]}", tmp_path / folder
    words = words_for(module)
    write_environment(1, file="text")
    install(site, module, "1.0", Path("text").read_text())
    monkeypatch.syspath_prepend(site)
    before = ids_of(*words)
    if folder == "site-packages":
        (run_id,) = sweep.run(*words, out="out", quiet=True).runs["run_id"]
        assert not Path("out/plugins").exists()
    install(site, module, "1.1", Path("text").read_text())
    assert before.isdisjoint(ids_of(*words))
    if folder == "site-packages":
        refusal = cli("rerun", "out", run_id, "--allow-code", status=2)
        assert f"needs {module}==1.0, but version 1.1 is installed" in refusal
    del gymnasium.registry["Paying-v0"]


def test_gymnasiums_own_version_counts():
    inputs = lcscore.read_inputs("xcs", "gymnasium", {"env": "FrozenLake-v1"})
    assert json.loads(inputs["env_packages"]) == {"gymnasium": gymnasium.__version__}


def test_an_editable_install_is_local_code(monkeypatch, tmp_path):
    def find_spec(name, *_):
        return spec_from_file_location(name, tmp_path / "src/pay.py") if name == "pay" else None

    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, SimpleNamespace(find_spec=find_spec)])
    write_environment("pay.PAY", "import pay")
    for pay in 1, 2:
        write("src/pay.py", f"PAY = {pay}")
        assert reward() == pay


@pytest.mark.parametrize("flags", ["False, self.steps == 1500", "self.steps == 1500, False"])
def test_a_limit_that_an_environment_keeps_itself_is_not_cut(flags):
    write_environment(1)
    text = Path("paying.py").read_text().replace("True, False", flags)
    text = text.replace("return 0, {}", "self.steps = 0; return 0, {}")
    write("paying.py", text.replace("return 0, float", "self.steps += 1; return 0, float"))
    assert reward() == 1500


def test_list_and_dry_run_show_the_defaults_of_a_box(cli):
    assert "800 (Box: 2000)" in cli("list", "xcs", "gymnasium")
    assert "0.71 (Box: 0.9)" in cli("list", "xcs", "gymnasium", "gamma")
    words = "problem=gymnasium", "env=CartPole-v1", "trials=2", "check_episodes=1", "--dry-run"
    assert {"population_size=2000", "gamma=0.9"} <= set(cli("run", *words).split())
