"""0.1.1 stored runs with an idle parameter at any value, each under an id of its own."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import sweep
from sweep.study import catalog

pytestmark = [
    pytest.mark.filterwarnings("ignore:.*has no effect"),
    pytest.mark.usefixtures("runs_in_process"),
]

RELEASE = Path(__file__).with_name("release-0.1.1")
COMMON = "trials=300", "population_size=40", "window=100", "record_every=100"


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(RELEASE, tmp_path / "old")


def run_without_collapsing(monkeypatch, *words, out):
    def pair(*names, real=catalog.pair):
        found = real(*names)
        always = {name: replace(p, matters=None) for name, p in found.parameters.items()}
        return replace(found, parameters=always)

    with monkeypatch.context() as patch:
        patch.setattr(catalog, "pair", pair)
        return sweep.run(*words, out=out, quiet=True).runs


def test_copies_of_a_run_all_open_and_count_once(old):
    results = sweep.load(old).where(algorithm="xcs", problem="mux6")
    assert len(results.runs) == 8  # roulette and tournament, at two sizes and on two seeds
    for table in (results.summary(), results.ranking(), results.top(9).summary()):
        assert sorted(table["cell"]) == [
            "xcs selection=roulette",
            "xcs selection=tournament tournament_size=0.2",
            "xcs selection=tournament tournament_size=0.4",
        ]
        assert set(table["runs"]) == {2}
    assert sorted(results.summary(by="selection")["runs"]) == [2, 4]


def test_the_same_study_redoes_nothing_and_ranks_each_cell_once(old, cli):
    grid = "selection=roulette,tournament", "tournament_size=0.2,0.4", "seeds=2"
    output = cli("run", *COMMON, *grid, "--out", old)
    assert "6 already there, 0 to do" in output
    assert "mux6: 3 cells" in output
    assert len(sweep.load(old).runs) == 24


def test_a_run_stored_only_under_an_idle_value_is_counted_and_extended(cli, monkeypatch):
    grid = *COMMON, "selection=roulette,tournament", "tournament_size=0.2,0.8", "gamma=0.5"
    before = run_without_collapsing(monkeypatch, *grid, "seeds=2", out="out")
    assert set(before["gamma"]) == {0.5}
    assert "6 already there, 0 to do" in cli("run", *grid, "seeds=2", "--out", "out", "--dry-run")
    output = cli("run", *grid, "seeds=3", "--out", "out")
    assert "6 already there, 3 to do" in output
    assert "mux6: 3 cells" in output
    assert len(re.findall("roulette +(- +)?3 ", output)) == 1
    assert "9 done, 0 failed, 0 remaining" in cli("status", "out")
    results = sweep.load("out")
    assert len(results.runs) == len(before) + 3
    assert list(results.summary()["runs"]) == [3, 3, 3]
    cli("report", "out")
    assert "not complete" not in Path("out/report.html").read_text()
