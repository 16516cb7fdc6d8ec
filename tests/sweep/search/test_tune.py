"""`tune` from end to end, on real runs."""

import shutil
import signal

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import yaml

import lcscore
import sweep
from sweep.report import render_report
from sweep.search.tuning.command import Tuner
from sweep.study.compose import load_study
from tests.lcscore.support import table_file
from tests.needs import needs_ray
from tests.sweep.support import (
    ROOT,
    WOODS101,
    assert_same_results,
    lcs_sweep,
    specs_of,
    stored,
)

pytestmark = pytest.mark.usefixtures("runs_in_process")

WORDS = ("problem=mux6", "trials=3000", "beta=interval(0.05,0.6)", "selection=roulette,tournament")
WORDS += ("population_size=100,200,400,800", "seeds=8")
BUDGET = 120_000
COMMITS_AT_ONCE = "from sweep.store import writer; writer.COMMIT_SECONDS = 0"


def tune(out, *words, **values):
    return sweep.tune(*words, "executor.workers=1", out=out, quiet=True, **values)


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """Do not change its folder."""
    return tune(tmp_path_factory.mktemp("tuned"), *WORDS, budget=BUDGET)


def best_yaml(folder):
    with open(f"{folder}/best.yaml") as file:
        return file.read()


def test_it_races_within_the_budget_and_quotes_only_fresh_runs(tuned):
    found, runs = tuned.tuning(), tuned.runs
    fresh = runs[runs["chosen_by"].isna()]
    raced = runs[~runs["seed"].isin(fresh["seed"])]
    assert 0.9 * BUDGET < raced["trials_run"].sum() == found.spent <= BUDGET
    assert (raced["trials"] < 3000).mean() > 0.5  # capped
    assert raced.groupby("seed").size().max() >= 10
    assert (fresh["trials_run"] == 3000).all()

    summary = tuned.summary()
    assert summary["runs"].tolist() == [8, 8]
    for column in "ert", "ert_low", "ert_high", "final_performance":
        assert sorted(summary[column]) == sorted(found.estimates[column])
    defaults, winner = found.estimates["ert"]
    assert found.gain["gain_low"] < found.gain["gain"] == pytest.approx(defaults / winner)
    assert set(found.ablation["change"]) == set(found.best)
    page = render_report(tuned)
    assert all(text in page for text in ("The search's course", "Ablation", "Gain: "))
    assert not any(text in page for text in ("Grid edge", "significantly better", "flatters its"))


def test_best_yaml_is_a_study_of_the_winner(tuned):
    specs = specs_of(f"{tuned.store.location}/best.yaml")
    assert len(specs) == 8
    assert specs[0].settings.items() >= (tuned.tuning().best | {"trials": 3000}).items()


def test_a_larger_budget_goes_on_and_an_edited_best_yaml_is_kept(tuned, tmp_path, cli):
    out = shutil.copytree(tuned.store.location, tmp_path / "out")
    text = cli("tune", *WORDS, "budget=2e5", "executor.workers=1", "--out", out)
    assert "On 8 fresh seeds" in text
    more = sweep.load(out)
    before, after = tuned.tuning(), more.tuning()
    pd.testing.assert_frame_equal(after.course[: len(before.course) - 1], before.course[:-1])
    searched = more.runs[more.runs["seed"] < more.distinct["seed"].min()]
    assert searched["trials_run"].sum() == after.spent > BUDGET  # no earlier run went to waste

    (out / "best.yaml").write_text(edited := best_yaml(out).replace("mux6", "mux11"))
    assert "Rename or delete" in cli("tune", *WORDS, "budget=3e5", "--out", out, status=2)
    assert (best_yaml(out), stored(out)) == (edited, len(more.runs))


def test_two_workers_and_a_kill_give_the_same_answer(tuned, tmp_path):
    words = ("tune", *WORDS, f"budget={BUDGET}", "executor.workers=2", "--out", tmp_path)
    with lcs_sweep(*words, before=COMMITS_AT_ONCE) as search:
        search.wait_for(lambda: stored(tmp_path) > 20)
        search.popen.send_signal(signal.SIGKILL)
    kept = sweep.load(tmp_path).runs
    assert len(kept) < len(tuned.runs)
    resumed = sweep.tune(*words[1:-2], out=tmp_path, quiet=True).runs
    assert len(kept.merge(resumed, on=["run_id", "cpu_seconds"])) == len(kept)
    assert_same_results(tmp_path, tuned.store.location)
    assert best_yaml(tmp_path) == best_yaml(tuned.store.location)


@needs_ray
def test_ray_gives_the_same_answer(tuned, tmp_path):
    sweep.tune(*WORDS, "executor=ray", budget=BUDGET, out=tmp_path, quiet=True)
    assert_same_results(tmp_path, tuned.store.location)
    assert best_yaml(tmp_path) == best_yaml(tuned.store.location)


def test_a_search_by_cpu_time_replays_from_the_stored_times(tmp_path):
    words = ("problem=mux3,mux6", "trials=2000", "budget=0.15s", "aim=ert_seconds", "seeds=3")
    first, again = (tune(tmp_path, *words) for _ in range(2))
    assert 0.12 < first.tuning().spent < 0.18
    assert first.tuning().estimates["task"].unique().tolist() == ["mux3", "mux6"]
    pd.testing.assert_frame_equal(first.runs, again.runs)
    pd.testing.assert_frame_equal(first.tuning().course, again.tuning().course)


def test_it_makes_progress_where_nothing_converges(tmp_path):
    words = ("algorithm=zcs", "problem=multiplexer", "bits=11", "trials=2000", "seeds=8")
    found = tune(tmp_path, *words, budget=2e5).tuning()
    assert not found.estimates["success_rate"].any()
    assert found.gain["measure"] == "final_performance"
    assert found.gain["gain_low"] > 0.05


def keeps_the_defaults(results, *words):
    found = results.tuning()
    (stored, *_), (default,) = specs_of(f"{results.store.location}/best.yaml"), specs_of(*words)
    return found.rejected and not found.best and stored.settings == default.settings


def test_where_all_is_at_chance_there_is_no_winner(tmp_path, cli):
    words = ("problem=mux20", "trials=100")
    text = cli("tune", *words, "seeds=8", "budget=3000", "executor.workers=1", "--out", "out")
    assert "Nothing was learnt" in text and "The winner" not in text
    assert keeps_the_defaults(sweep.load("out"), *words)


def test_a_leader_that_fresh_seeds_find_worse_is_not_recommended(tmp_path, monkeypatch):
    race = Tuner._race  # as if luck in the races had favoured too few rules
    monkeypatch.setattr(Tuner, "_race", lambda *args: ([{"population_size": 60}], race(*args)[1]))
    results = tune(tmp_path, "trials=3000", "population_size=60,800", "seeds=6", budget=45_000)
    assert keeps_the_defaults(results, "trials=3000")
    assert "did not beat the defaults on fresh seeds" in render_report(results)


@pytest.mark.parametrize("aim", ["ert", "ert_seconds", "final_performance"])
def test_a_limit_holds_at_the_end_of_the_studys_runs_under_every_aim(cli, aim):
    words = ("trials=2000", "population_size=60,800", "mu=0.3", "seeds=6")
    words += (f"aim={aim}", "budget=3e4", "ablation=false", "executor.workers=1")
    text = cli("tune", *words, "--max-rules", 60, "--out", "out")
    results = sweep.load("out")
    found, runs = results.tuning(), results.runs
    assert found.limits == {"max_rules": 60} and found.best == {"population_size": 60}
    assert "The defaults break it: rules" in text and "The winner keeps it" in text
    assert results.where(**found.best).distinct["macroclassifiers"].mean() <= 60
    assert set(runs["trials"]) == {2000}
    assert set(runs["stop_at_convergence"]) == {aim == "ert_seconds"}


def test_it_says_so_where_no_setting_keeps_the_limit(tmp_path):
    words = ("trials=300", "beta=interval(0.1,0.5)", "seeds=3")
    results = tune(tmp_path, *words, budget=6000, max_specificity=0.01)
    assert not results.tuning().best
    page = render_report(results)
    assert "no setting kept the limit" in page and "The defaults break it: specificity" in page
    assert "max_specificity=0.01, which the defaults break" in " ".join(best_yaml(tmp_path).split())


def test_a_leader_that_breaks_the_limit_on_fresh_seeds_gives_way(tmp_path, monkeypatch):
    race, leaders = Tuner._race, [{"population_size": 800}, {"population_size": 60}]
    monkeypatch.setattr(Tuner, "_race", lambda *args: (leaders, race(*args)[1]))
    words = ("trials=1000", "population_size=60,800", "mu=0.3", "seeds=6")
    found = tune(tmp_path, *words, budget=15_000, max_rules=60).tuning()
    assert found.best == {"population_size": 60}
    text = " ".join(found.conclusions())
    assert "1 leader broke it on fresh seeds" in text and "behind the defaults" in text
    assert "breaks it: population_size" in text and "keep them" not in text


def test_a_limit_meets_no_run_that_an_earlier_release_searched(tmp_path):
    words = ("trials=300", "beta=interval(0.1,0.5)", "seeds=3", "aim=final_performance")
    tune(tmp_path, *words, budget=4500)
    for path in (tmp_path / "runs").iterdir():
        pq.write_table(pq.ParquetFile(path).read().drop_columns("final_specificity"), path)
    found = tune(tmp_path, *words, budget=4500, max_specificity=1).tuning()
    assert found.estimates["final_specificity"].between(0, 1).all() and not found.over_limits


def test_the_baseline_has_the_defaults_that_the_problem_fits(tmp_path, monkeypatch):
    fitted = {"population_size": 50, "beta": 0.45, "ga": False}
    fit = classmethod(lambda *_: fitted)
    monkeypatch.setattr(lcscore.FAMILIES["multiplexer"], "fitted_defaults", fit)
    space = Tuner(load_study(["trials=300"], search="tune")).space
    start = space.values(space.place({}))
    assert (start["population_size"], start["beta"]) == (50, 0.45) and "mu" not in start

    results = tune(tmp_path, "trials=300", "seeds=3", "ablation=false", budget=4500)
    first = results.runs.loc[results.runs["seed"].idxmin()]
    assert first[list(fitted)].to_dict() == fitted
    assert len(results.where(**fitted).distinct) == 3


def test_it_says_what_each_measure_shows_where_they_disagree(tmp_path):
    (tmp_path / "map.txt").write_text(WOODS101)
    words = ("problem=maze", f"path={tmp_path}/map.txt", "trials=100", "beta=0.1,0.3", "seeds=4")
    found = tune(tmp_path / "out", *words, "ablation=false", budget=1500).tuning()
    text = " ".join(found.conclusions())
    assert f"Test trials score {found.estimates['auc'].iloc[-1]:.3f}" in text
    assert "Nothing was learnt" not in text


def test_a_budget_of_time_counts_set_up_and_the_final_check(tmp_path):
    words = ("problem=mux37", "trials=20", "beta=interval(0.1,0.5)", "seeds=2", "budget=0.1s")
    results = tune(tmp_path, *words, "ablation=false")
    raced = results.runs[results.runs["chosen_by"].notna()]
    assert 5 * raced["cpu_seconds"].sum() < raced["total_cpu_seconds"].sum() < 0.12
    assert 0.08 < results.tuning().spent < 0.12


def test_keys_that_refer_to_others_are_shown_with_their_values(tmp_path):
    words = ("reward_noise=1,2", "epsilon0=${reward_noise}", "trials=500", "seeds=3")
    words += ("theta=3,1000", "deletion_experience=${theta}", "algorithm=xcs_butz_wilson")
    found = tune(tmp_path, *words, "ablation=false", budget=2e4).tuning()
    assert found.estimates["task"].iloc[-1] == "mux6 epsilon0=2 reward_noise=2"
    assert (found.best or found.rejected) == {"theta": 3, "deletion_experience": 3}


def test_a_plugin_is_tuned_and_best_yaml_finds_it_without_naming_the_folder(tmp_path, cli):
    shutil.copy(ROOT / "examples/linear_accuracy.py", tmp_path)
    words = ("plugins=linear_accuracy.py", "algorithm=xcs_linear", "trials=1000", "seeds=2")
    cli("tune", *words, "budget=2e4", "ablation=false", "executor.workers=1", "--out", "a/b")
    assert yaml.safe_load(best_yaml("a/b"))["plugins"] == ["../../linear_accuracy.py"]
    assert "xcs_linear" in cli("run", "a/b/best.yaml", "--cfg", "job")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("budget=1e5", "too small for one race, which may take 15 runs and 150,000 trials"),
        ("budget=10m", "or CPU time, as in"),
        ("budget=-1", "give learning trials"),
        ("budget=5,000,000", "one value"),
        ("algorithm=xcs,zcs", "one algorithm"),
        ("trials=interval(100,1000)", "cannot be tuned"),
        ("target=null aim=ert", "needs a target"),
        ("mu=0.1,2", "mu must be"),
        ("--max-specificity 65", "max_specificity must be a number from 0.001 to 1"),
        ("--max-specificity nan", "max_specificity must be"),
        ("--max-rules 0", "max_rules must be a whole number from 1"),
        ("--max-rules 10,20", "one value"),
        ("--max-rules 10 max_rules=20", "given twice"),
        ("seeds=1", "at least 2"),
        ("algorithm=q_learning beta=0.1", "no main parameter left"),
    ],
)
def test_bad_input_is_refused_up_front(cli, tmp_path, words, message):
    assert message in cli("tune", *words.split(), "--out", "out", status=2)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("test_share", [0.2, 0])
def test_balanced_accuracy_is_an_aim(tmp_path, test_share):
    """Even where it is commonest, the rare class has 15%, so plain accuracy would ignore it."""
    random = np.random.default_rng(0)
    x = random.random(3000)
    rows = pd.DataFrame(
        {"x": x, "class": np.where(random.random(3000) < 0.15 * (x > 0.7), "r", "c")}
    )
    words = "problem=table", "algorithm=ucs", "trials=5000", "population_size=200", "seeds=4"
    words += "oversampling=interval(0,1)", "aim=balanced_accuracy", f"test_share={test_share}"
    results = tune(tmp_path / "out", *words, path=rows, budget=100_000)
    found = results.tuning()
    assert found.aim == "balanced_accuracy" and found.best["oversampling"] > 0.5
    fresh = results.where(**found.best).runs.query("chosen_by.isna()")
    score = found.estimates.set_index("settings").loc["tuned"]
    assert score["final_performance"] == pytest.approx(fresh["validation_balanced_accuracy"].mean())
    assert score["chance"] == 0.5
    assert "in balanced accuracy" in " ".join(found.conclusions())
    assert "validation, balanced" in render_report(results)


def test_balanced_accuracy_needs_classes_and_brings_oversampling_into_the_search(tmp_path):
    with pytest.raises(lcscore.InputError, match="needs problem=table"):
        tune(tmp_path, "aim=balanced_accuracy")
    words = ["problem=table", f"path={table_file(tmp_path / 't.csv')}", "aim=balanced_accuracy"]
    assert "oversampling" in Tuner(load_study(words, search="tune")).space.keys
