import pytest

import sweep
from sweep.cli import main

GRID = ("beta=0.1,0.2", "mu=0.05,0.1", "seeds=25", "trials=2000")


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """A grid's overrides, and a folder that one worker filled in one go. Do not change it."""
    out = tmp_path_factory.mktemp("undisturbed")
    sweep.run(*GRID, "executor.workers=1", out=out, quiet=True)
    return GRID, out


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
