import re

import psutil
import pytest

import sweep
from sweep.errors import InputError, SweepError
from sweep.progress import SearchDisplay
from sweep.report import write_report
from sweep.search.session import Request, open_search, series_of
from sweep.study.compose import load_study
from tests.sweep.support import ENVIRONMENTS

WORDS = ["problem=mux6", "trials=300", "beta=interval(0.1,0.5)", "executor.workers=1"]


def climb(out, rounds, fair_seeds=0):
    """A search whose every round depends on the last."""
    study, display, workers = load_study(WORDS, search="bisect"), SearchDisplay(quiet=True), set()
    others = set(psutil.Process().children())
    with open_search("bisect", study, out, "lcs-sweep bisect", display) as search:
        (series,), best = series_of(study.grids[0]), 0.3
        for _ in range(rounds):
            betas = [best, round(search.random.uniform(0.1, 0.5), 3)]
            runs = search.run([Request(series | {"beta": b}, search.seeds(0, 2)) for b in betas])
            assert runs["beta"].tolist() == [betas[i] for i in runs["request"]]
            best = betas[runs.groupby("request")["mean_performance"].mean().argmax()]
            workers |= set(psutil.Process().children()) - others
        if fair_seeds:
            search.run([Request(series, search.seeds(0, fair_seeds, fresh=True))], fair=True)
        search.conclude({"beta": best})
    return best, display.done, len(workers)


def test_a_search_keeps_its_worker_replays_and_stays_out_of_statistics(tmp_path):
    best, done, workers = climb(tmp_path, 3)
    assert (done, workers) == (8, 1)
    assert climb(tmp_path, 3) == (best, 0, 0)
    results = sweep.load(tmp_path)
    assert set(results.runs["chosen_by"]) == {"bisect"}
    with pytest.raises(InputError, match="no fair sample"):
        results.summary()
    write_report(results)

    best, done, _ = climb(tmp_path, 4, fair_seeds=3)
    results = sweep.load(tmp_path)
    assert (done, len(results.runs)) == (5, 13)
    assert results.summary()["runs"].tolist() == [3]
    assert sweep.analysis.summary(results.runs)["runs"].tolist() == [3]
    assert [finding["beta"] for finding in results.store.findings("bisect")] == [best]


@pytest.mark.parametrize(
    ("search", "word", "message"),
    [
        (None, "search_seed=1", "lcs-sweep tune and bisect only"),
        ("bisect", "budget=1e6", "lcs-sweep tune only"),
        ("tune", "seed=3", "its own seeds"),
        ("tune", "search_seed=1,2", "one value"),
        ("tune", "beta=interval(0.1,2)", "beta must be"),
        ("tune", "bid_tax=interval(0,0.1)", "no parameter of xcs"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, search, word, message):
    with pytest.raises(InputError, match=message):
        study = load_study([word], search=search)
        with open_search(search, study, tmp_path / "out", "", SearchDisplay()):
            pass
    assert not (tmp_path / "out").exists()


def test_the_time_of_a_failed_attempt_counts_as_its_runs_in_every_replay(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ENVIRONMENTS)
    monkeypatch.setenv("PYTHONPATH", str(ENVIRONMENTS))
    (switch := tmp_path / "switch").touch()
    words = ["problem=gymnasium", "env=troubled:Troubled-v0", "trials=5", "executor.workers=1"]
    study = load_study([*words, f"env_options=trouble:raise switch:{switch}"], search="tune")

    def seconds():
        with open_search("tune", study, tmp_path / "out", "", SearchDisplay(quiet=True)) as search:
            request = Request(*series_of(study.grids[0]), search.seeds(0, 1))
            return search.run([request])["total_cpu_seconds"].item()

    with pytest.raises(SweepError, match="1 run failed"):
        seconds()
    lost = sweep.load(tmp_path / "out").failures["total_cpu_seconds"].item()
    switch.unlink()
    retried, replayed = seconds(), seconds()
    stored = sweep.load(tmp_path / "out").runs["total_cpu_seconds"].item()
    assert retried == replayed == stored + lost > stored


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("tune beta=interval(0.1,0.5) mam=true,false budget=1e6", "or 100 whole runs"),
        ("tune theta=1,2,9 budget=1min", "theta: 1; 2; 9"),
        ("bisect problem=mux3,mux6 population_size=interval(9,99) max_runs=84", "At most 200 runs"),
    ],
)
def test_a_dry_run_tells_the_cost_and_writes_nothing(cli, tmp_path, words, said):
    output = cli(*words.split(), "--dry-run")
    assert said in output and "of CPU time" in output
    assert not list(tmp_path.iterdir())
    assert "betta" in cli(*words.split(), "betta=1", "--dry-run", status=2)


def test_tune_shows_how_much_of_its_budget_is_spent(cli, monkeypatch):
    monkeypatch.setattr("sweep.progress.LINE_SECONDS", 0)
    monkeypatch.setattr("sweep.execute.scheduler.TICK_SECONDS", 0.001)
    output = cli("tune", "problem=mux3", "beta=interval(0.1,0.5)", "budget=1e6", "seeds=2")
    shares = [int(share) for share in re.findall(r"(\d+)% of the budget spent", output)]
    assert shares == sorted(shares) and shares[0] < 50 < shares[-1] <= 100
