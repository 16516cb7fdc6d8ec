"""The command, on real runs."""

import math

import pandas as pd
import pytest

import sweep
from sweep import plots
from sweep.errors import InputError
from sweep.report.page import render_report
from sweep.search.bisect import distinct_series
from sweep.study import catalog
from sweep.study.compose import load_study
from tests.needs import needs_ray
from tests.sweep.support import ROOT, grid_studies, lcs_sweep, stored

pytestmark = pytest.mark.usefixtures("runs_in_process")

WORDS = ["problem=hidden_parity", "bits=6", "relevant_bits=1,2,3", "trials=4000"]
WORDS += ["population_size=interval(4,600)", "precision=0.25"]
ALONE = "executor.workers=1"


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return sweep.bisect(*WORDS, ALONE, out=tmp_path_factory.mktemp("bisect"), quiet=True)


def assert_same_answer(out, expected):
    results = sweep.load(out)
    pd.testing.assert_frame_equal(results.thresholds(), expected.thresholds())
    assert sorted(results.runs["run_id"]) == sorted(expected.runs["run_id"])


def test_an_ordinary_sweep_bears_a_threshold_out(found, tmp_path):
    (row,) = found.where(relevant_bits=2).thresholds().to_dict("records")
    sizes = [int(0.8 * row["threshold_low"]), int(1.2 * row["threshold_high"])]
    words = [*WORDS[:2], "relevant_bits=2", "trials=4000", "seeds=100", ALONE]
    swept = sweep.run(*words, population_size=sizes, out=tmp_path, quiet=True)
    below, above = swept.summary().sort_values("population_size")["success_rate"]
    assert below < 0.9 <= above


def test_laws_plots_and_the_report_follow_from_the_folder(found):
    table = found.thresholds()
    assert table["relevant_bits"].tolist() == [1, 2, 3]
    assert table["runs"].sum() == len(found.runs)
    laws = found.scaling("relevant_bits")
    points = pd.DataFrame(laws["points"][0])
    assert points["value"].tolist() == table["threshold"].tolist()
    assert points["niche support"].tolist() == pytest.approx([n * math.log(10) for n in (4, 8, 16)])
    assert "niche support" in [t.get_text() for t in plots.scaling(laws).legends[0].texts]
    page = render_report(found)
    assert "<h2>Thresholds</h2>" in page and "How the threshold grows with relevant_bits" in page
    with pytest.raises(InputError, match="no fair sample"):
        found.summary()


def test_the_same_answer_after_a_kill_with_no_run_done_twice(found, tmp_path):
    die_in_the_third_round = """
import os, itertools
from sweep.search.session import Search
run, rounds = Search.run, itertools.count(1)
def fatal(self, requests):
    if next(rounds) == 3:
        run(self, requests[:5])
        self._store.commit()
        os.kill(os.getpid(), 9)
    return run(self, requests)
Search.run = fatal
"""
    lcs_sweep("bisect", *WORDS, "--out", tmp_path, before=die_in_the_third_round).finish(-9)
    assert stored(tmp_path) == 2 * 3 * 8 + 5
    before = sweep.load(tmp_path).runs.set_index("run_id")["cpu_seconds"]
    after = sweep.bisect(*WORDS, "executor.workers=2", out=tmp_path, quiet=True).runs
    assert after.set_index("run_id")["cpu_seconds"][before.index].equals(before)
    assert_same_answer(tmp_path, found)


@needs_ray
def test_the_same_answer_on_ray(found, tmp_path):
    lcs_sweep("bisect", *WORDS, "executor=ray", "executor.workers=2", "--out", tmp_path).finish()
    assert_same_answer(tmp_path, found)


def test_a_plugins_own_parameter_can_be_searched(tmp_path):
    plugin = ROOT / "examples" / "linear_accuracy.py"
    words = ["algorithm=xcs_linear", "problem=mux3", "ramp=interval(1,500)", "max_runs=8", ALONE]
    results = sweep.bisect(*words, plugins=plugin, out=tmp_path, quiet=True)
    assert results.runs["ramp"].nunique() > 4
    assert results.thresholds()[["cell", "parameter"]].values.tolist() == [["xcs_linear", "ramp"]]


def test_the_command_says_what_lies_outside_its_span(cli):
    words = ["problem=mux3", "trials=100,2000", "population_size=interval(200,300)", ALONE]
    output = cli("bisect", *words, "--out", "out")
    assert "none up to 300" in output and "200 already succeeds" in output
    table = sweep.load("out").thresholds()
    assert table["threshold"].tolist() == [math.inf, 200]
    assert table["threshold_low"].tolist() == [math.inf, -math.inf]
    assert len(plots.thresholds(table).axes) == 2


@pytest.mark.parametrize("name", sorted({*catalog.options("study")} - {*grid_studies()}))
def test_the_shipped_studies_can_be_searched(name):
    assert distinct_series(load_study([name], search="bisect"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("beta=0.1", "exactly one interval"),
        ("beta=interval(0.1,1) mu=interval(0,1)", "has beta, mu"),
        ("mu=interval(0,1) success=90", "success must be"),
        ("mu=interval(0,1) target=null", "no target"),
        ("gamma=interval(0,1)", "no effect in xcs on mux6"),
        ("population_size=interval(9,99) algorithm=xcs,q_learning", "no effect in q_learning"),
        ("population_size=interval(1,99)", "population_size must be"),
        ("mu=interval(0,1) nu=range(0,1,0.001) beta=range(0.1,1,0.001)", "limit is 10,000"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, tmp_path, words, message):
    assert message in cli("bisect", *words.split(), status=2)
    assert not (tmp_path / "results").exists()
