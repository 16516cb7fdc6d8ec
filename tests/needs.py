"""Marks for tests that need more than Python. Each skip says what to install."""

import shutil
import subprocess
from importlib.util import find_spec

import pytest

PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]
OWN_PROCESSES = [*PRIVATE_MOUNTS, "--pid", "--fork", "--mount-proc"]
OWN_NETWORK = ["unshare", "--map-root-user", "--net"]


def _can_mount():
    if not all(map(shutil.which, ["unshare", "mount", "cp", "mv", "mkdir", "cat"])):
        return False
    probe = [*PRIVATE_MOUNTS, "mount", "-t", "tmpfs", "tmpfs", "/tmp"]
    return subprocess.run(probe, capture_output=True).returncode == 0


def require_namespace(unshare, preparation):
    """A prefix that runs a command in new namespaces, after a line of shell. Or else a skip."""
    __tracebackhide__ = True
    require("unshare"), require(preparation.split()[0])
    prefix = [*unshare, "sh", "-c", f'{preparation} && exec "$@"', "sh"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("allow user namespaces")
    return prefix


def require(*names):
    """The path of a program that goes by any of these names. Without it, the test is skipped."""
    __tracebackhide__ = True
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"install {names[0]}")


needs_ray = pytest.mark.skipif(not find_spec("ray"), reason="use a Python with Ray: 3.11 to 3.14")
needs_mounts = pytest.mark.skipif(
    not _can_mount(), reason="install util-linux, mount and coreutils, and allow user namespaces"
)
