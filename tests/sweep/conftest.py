import pickle
from contextlib import nullcontext

import pytest

import sweep
from sweep.cli import main
from sweep.execute.local import InProcessExecutor
from sweep.launch import Launch

GRID = ("beta=0.1,0.2", "mu=0.05,0.1", "seeds=25", "trials=2000")


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """A grid's overrides, and a folder that one worker filled in one go. Do not change it."""
    out = tmp_path_factory.mktemp("undisturbed")
    sweep.run(*GRID, "executor.workers=1", out=out, quiet=True)
    return GRID, out


@pytest.fixture(scope="module")
def runs_in_process():
    """For tests of what is done with results: a launch is spared the start of a worker process.

    Its plan is still pickled, as for a worker. A launch that asks for Ray, for several workers or
    for a time limit gets real workers, and so does a command in a process of its own.
    """
    real = Launch._executor

    def executor(launch, setup, display):
        asked = launch.study.executor
        if asked.name == "ray" or (asked.workers or 1) > 1 or asked.time_limit:
            return real(launch, setup, display)
        return InProcessExecutor(pickle.loads(pickle.dumps(setup)))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Launch, "_executor", executor)
        patch.setitem(main.__globals__, "head_start", nullcontext)
        yield


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs the command in this process and in an empty folder; returns all that it printed."""
    monkeypatch.chdir(tmp_path)

    def call(*words, status=0):
        try:
            code = main([str(word) for word in words])
        except SystemExit as stop:
            code = stop.code
        output = "".join(reversed(capfd.readouterr()))
        assert code == status, output
        return output

    return call
