"""Containers, and Pythons without Ray."""

import builtins
import os
import re
import sys
import tomllib
from importlib import metadata

import pytest
import yaml
from packaging.requirements import Requirement

from sweep.execute.local import usable_cpus
from tests.sweep.support import ROOT, stored

V1 = {"cpu/cpu.cfs_period_us": "100000"}


def ray_requirement():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return next(r for r in map(Requirement, project["dependencies"]) if r.name == "ray")


@pytest.mark.parametrize(
    ("files", "cpus"),
    [
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu.max": "max 100000"}, 48),
        (V1 | {"cpu/cpu.cfs_quota_us": "50000"}, 1),
        (V1 | {"cpu/cpu.cfs_quota_us": "-1"}, 48),
    ],
)
def test_a_containers_quota_limits_the_workers(tmp_path, monkeypatch, files, cpus):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    usable_cpus()  # so that nothing is imported through the false `open`

    def in_container(function):
        return lambda path, *more: function(
            str(path).replace("/sys/fs/cgroup", str(tmp_path)), *more
        )

    with monkeypatch.context() as patch:
        patch.setattr(builtins, "open", in_container(open))
        patch.setattr(os.path, "exists", in_container(os.path.exists))
        patch.setattr(os, "cpu_count", lambda: 64)
        patch.setattr(os, "sched_getaffinity", lambda _: set(range(48)), raising=False)
        found = usable_cpus()
    assert found == cpus


def test_without_ray_local_workers_run_and_ray_is_named_as_missing(cli, tmp_path, monkeypatch):
    def version(package, real=metadata.version):
        return real("no-such-package" if package == "ray" else package)

    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setattr(metadata, "version", version)
    assert "needs the package ray" in cli("run", "executor=ray", "--out", "out", status=2)
    assert not (tmp_path / "out").exists()
    cli("run", "trials=2", "--out", "out")
    assert stored(tmp_path / "out") == 1
    assert not ray_requirement().marker.evaluate({"python_version": "3.15"})
    assert ray_requirement().marker.evaluate({"python_version": "3.14"})


def test_the_kuberay_manifest_has_a_token_and_a_ray_that_we_support():
    manifest = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/clusters.md").read_text(), re.DOTALL)
    cluster = yaml.safe_load(manifest[1])["spec"]["rayClusterSpec"]
    assert cluster["authOptions"] == {"mode": "token"}
    assert cluster["rayVersion"] in ray_requirement().specifier
