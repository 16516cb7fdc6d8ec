"""The cache of compiled code is disposable: whatever ails it, the sweep goes on."""

import shutil
from types import SimpleNamespace

import pytest

from tests.needs import PRIVATE_MOUNTS, needs_mounts
from tests.sweep.support import assert_same_results, lcs_sweep

SWEEP = "run", "algorithm=q_learning", "trials=200", "seeds=4"
MOUNTS = {
    "read-only": "mount --bind cache cache && mount -o remount,bind,ro cache",
    "full": "mv cache kept && mkdir cache && mount -t tmpfs -o size=8m tmpfs cache"
    " && cp -r kept/. cache && ! cat /dev/zero > cache/filling 2> /dev/null",
}
NO_FLOCK_IN_THE_CACHE = """
import errno, fcntl
def flock(file, operation, real=fcntl.flock):
    if "/cache/" in str(getattr(file, "name", "")):
        open("refused", "w").close()
        raise OSError(errno.ENOSYS, "Function not implemented")
    real(file, operation)
fcntl.flock = flock
"""


@pytest.fixture(scope="module")
def first_launch(tmp_path_factory):
    """A sweep that had to compile its learner, in awkward surroundings. Do not change it."""
    folder = tmp_path_factory.mktemp("first")
    cache, out, temp = folder / "cache", folder / "données 实验 (a=1)", folder / ("t" * 120)
    temp.mkdir()
    env = {"LCS_SWEEP_CACHE": str(cache), "TMPDIR": str(temp)}
    output = lcs_sweep(*SWEEP, "executor.workers=3", "--out", out, env=env).finish()
    return SimpleNamespace(cache=cache, out=out, output=output)


@pytest.fixture
def kernels(first_launch, tmp_path):
    """The files of a copy of that cache, from the smallest and so the quickest to compile."""
    files = shutil.copytree(first_launch.cache, tmp_path / "cache").glob("*/" + "?" * 24)
    return sorted(files, key=lambda file: file.stat().st_size)


def sweep_in(folder, under=()):
    env = {"LCS_SWEEP_CACHE": str(folder / "cache"), "PYTHONPATH": folder}
    words = *SWEEP, "executor.workers=2", "--out", "out"
    return lcs_sweep(*words, env=env, cwd=folder, under=under).finish()


def test_first_compilation_is_announced_once_in_awkward_surroundings(first_launch, cli):
    assert first_launch.output.count("Compiling q_learning") == 1
    assert f"lcs-sweep report '{first_launch.out}'" in first_launch.output
    cli(*SWEEP, "executor.workers=1", "--out", "usual")
    assert_same_results(first_launch.out, "usual")


def test_damaged_files_are_compiled_again_even_without_locks(first_launch, kernels, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(NO_FLOCK_IN_THE_CACHE)
    flipped, cut = bytearray(kernels[1].read_bytes()), kernels[2].read_bytes()[:-100]
    flipped[len(flipped) // 2] ^= 1
    damage = dict(zip(kernels, [b"", flipped, cut], strict=False))
    for file, content in damage.items():
        file.write_bytes(content)
    assert "Compiling q_learning" in sweep_in(tmp_path)
    assert_same_results(tmp_path / "out", first_launch.out)
    assert (tmp_path / "refused").exists()
    assert all(file.read_bytes() != content for file, content in damage.items())


@needs_mounts
@pytest.mark.parametrize("disk", MOUNTS)
def test_a_cache_that_takes_no_file_is_done_without(first_launch, kernels, tmp_path, disk):
    kernels[0].unlink()
    under = [*PRIVATE_MOUNTS, "sh", "-c", f'{MOUNTS[disk]} && "$@"', "sh"]
    output = sweep_in(tmp_path, under)
    assert "Compiling q_learning" in output
    assert disk == "full" or "until LCS_SWEEP_CACHE names a folder that can be written" in output
    assert_same_results(tmp_path / "out", first_launch.out)
