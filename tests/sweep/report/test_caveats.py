"""Where a figure could mislead, the command or the report says why."""

import re
from pathlib import Path

import pytest

import sweep
from lcscore import InputError
from sweep import plots
from sweep.report import render_report
from sweep.report.finding import finding
from sweep.report.rerun import changed_file
from sweep.report.task import Task

pytestmark = pytest.mark.usefixtures("runs_in_process")


def finding_of(*words):
    return finding(Task("task", sweep.run(*words, out="out", quiet=True)))


def test_a_window_longer_than_the_run_is_named(cli):
    assert "window is longer than its trials" in cli("run", "trials=300", "--out", "out")
    assert "window=500 is longer than trials=300" in finding_of("trials=300")["Result"]


def test_runs_that_lose_the_solution_are_counted(cli):
    closing = cli("run", "population_size=100", "seeds=20", "--out", "out")
    results = sweep.load("out")
    reached = len(results.runs.query("converged_at > 0"))
    kept = len(results.runs.query("converged_at > 0 and final_performance >= 0.99"))
    assert re.search(rf"success +reached.*\n.*\n +1 +20 +{5 * kept}% +{5 * reached}%", closing)
    text = finding(Task("task", results))["Result"]
    assert f"converged in {kept} of 20 runs" in text
    assert f"{reached - kept} more runs met the target, but ended below it again" in text


def test_values_at_a_stop_are_named_so(cli):
    words = "stop_at_convergence=true", "beta=0.1,0.2", "seeds=3"
    assert "6 runs stopped once converged" in cli("run", *words, "--out", "out")
    results = sweep.load("out")
    page = render_report(results)
    assert "rules at stop" in page and ">AUC<" not in page
    assert "whether they would keep the target is not known" in page
    assert plots.tradeoff(results.tradeoff()).axes[0].get_ylabel() == "rules at the stop"


def test_cells_at_chance_have_no_best_and_problems_tell_their_own_defaults(cli):
    words = "problem=mux20,mux37", "trials=200", "population_size=20,40", "seeds=3"
    closing = cli("run", *words, "epsilon0=2000", "--out", "out")
    page = render_report(sweep.load("out"))
    for text in (closing, page):
        assert text.count("Nothing was learnt") == 2
        assert "selection=roulette (mux20) or tournament (mux37)" in text
        assert "population_size=20 (" not in text
        assert "no error can exceed epsilon0=2000" in text
    assert "rank" not in closing
    assert "where chance is 0.500" in page
    assert not re.search("Best cell|explains|Rerun|Importance", page)


def test_a_parameter_without_effect_gets_no_advice_to_extend_it(cli):
    text = finding_of("deletion_experience=1e6,2e6", "population_size=50,400", "seeds=2")[
        "Grid edge"
    ]
    assert "deletion_experience changed no result" in text
    assert text.startswith("population_size=400 (high end) lies")
    with pytest.raises(InputError, match="at most 1"):
        sweep.load("out").with_convergence(99)


@pytest.mark.parametrize("words", [("problem=maze4", "layout=woods1"), ("bits=6,11",)])
def test_a_problem_cannot_be_turned_into_another_under_its_name(cli, words):
    assert "results go by that name" in cli("run", *words, status=2)


def test_a_table_has_a_legend_a_held_out_score_and_a_watched_file(cli):
    rows = "".join(f"{c},{i % 2},{'ab'[i % 2 and c != 'r']}\n" for i, c in enumerate("rgb" * 20))
    Path("t.csv").write_text("colour,odd,class\n" + rows)
    found = finding_of("problem=table", "path=t.csv", "trials=2000", "bins=4")
    assert found["Held out"].startswith("xcs: accuracy 1.000")
    run = sweep.load("out").runs.iloc[0]
    legend = cli("rules", "out", run["run_id"]).splitlines()[-6:]
    assert legend[2:5] == ["bit 3: colour is r", "bit 4: odd > 0", "action 0: class is a"]
    assert not changed_file(run)
    Path("t.csv").write_text("colour,odd,class\n" + rows + "r,1,a\n")
    assert changed_file(run)
    cli("report", "out")
    assert "has changed or moved" in Path("out/report.html").read_text()
