"""A plugin's problem declares its replicates, and what serves the learner, as a table does."""

from collections import Counter

import pytest

import lcscore
import sweep
from sweep.plan.shares import take_share
from sweep.report import render_report
from tests.sweep.support import plan_of

PLUGIN = """
import lcscore

class Drawn(lcscore.Multiplexer):
    name = "drawn"
    instances: int = lcscore.parameter(1, "how many there are", low=1)
    instance: int = lcscore.parameter(0, "which of them", replicate_of="instances")
    hints: int = lcscore.parameter(0, "help in learning", for_learner=True)
    difficulty: int = lcscore.parameter(0, "part of the task")
"""
GRID = "plugins=drawn.py problem=drawn instances=3 hints=0,1 difficulty=0,1 seeds=2 trials=500"


@pytest.fixture(autouse=True)
def plugin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "drawn.py").write_text(PLUGIN)
    with lcscore.using_plugins([]):
        yield tmp_path / "drawn.py"


def test_a_count_stands_for_all_its_replicates_which_shards_share_evenly():
    plan, runs = plan_of(*GRID.split())
    assert Counter(spec.settings["instance"] for spec in plan.specs(runs)) == {0: 8, 1: 8, 2: 8}
    assert plan.blocks[0].distinct_cells == 4
    for number in range(1, 7):
        specs = plan.specs(take_share(f"{number}/6", plan, runs)[1])
        cells = sorted((spec.settings["hints"], spec.settings["difficulty"]) for spec in specs)
        assert cells == [(0, 0), (0, 1), (1, 0), (1, 1)]
    assert len(plan_of(*GRID.split(), "instance=1")[1]) == 8


def test_the_folder_tells_analysis_of_them_without_the_plugin(cli, plugin):
    assert "drawn: 4 cells" in cli("run", *GRID.split(), "executor.workers=1", "--out", "out")
    plugin.unlink()
    results = sweep.load("out")
    assert sorted(results.summary()[["task", "cell", "runs", "seeds"]].values.tolist()) == [
        [f"drawn difficulty={difficulty}", f"xcs hints={hints}", 6, 2]
        for difficulty in (0, 1)
        for hints in (0, 1)
    ]
    assert "drawn: 4 cells" in cli("status", "out")
    page = render_report(results)
    assert "instances=3" in page and "instance=" not in page  # the rerun has them all again


def test_a_replicate_needs_a_parameter_that_counts_it(plugin):
    plugin.write_text(PLUGIN.replace('of="instances"', 'of="instnces"'))
    with pytest.raises(lcscore.PluginError, match="instance and instnces must both be"):
        plan_of(*GRID.split())
