"""The analysis, on real runs from a real folder."""

import numpy as np
import pandas as pd
import pytest

import sweep
from lcscore import InputError
from sweep.analysis import compare

pytestmark = pytest.mark.usefixtures("runs_in_process")


def launch(folder, *overrides):
    return sweep.run(*overrides, "executor.workers=1", out=folder, quiet=True)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    grid = ["beta=0.1,0.2", "stop_at_convergence=false,true", "seeds=4", "trials=4020"]
    return launch(tmp_path_factory.mktemp("results"), *grid)


def test_selections(results):
    assert len(results.runs) == 16
    least = 0.15  # noqa: F841  (the query reads it)
    chosen = results.where("beta > @least", seed=[0, 1], slip=None)
    assert chosen.runs[["beta", "seed"]].to_numpy().tolist() == [[0.2, 0], [0.2, 1]] * 2
    assert set(chosen.curves(["error"])["run_id"]) == set(chosen.runs["run_id"])
    fastest = results.summary().groupby("task")["ert"].min()
    assert results.top(1).summary()["ert"].tolist() == fastest.tolist()


def test_streamed_curves_equal_those_read_whole(results):
    whole = results.where(stop_at_convergence=False)
    rows = whole.curves().merge(whole.runs[["run_id", "beta"]])
    expected = rows.groupby(["beta", "trial"])["error"].mean()
    assert whole.learning_curves("error")["value"].tolist() == pytest.approx(expected.tolist())


def test_stopped_runs_give_only_measured_curves_and_refuse_a_stricter_target(results):
    stopped = results.where(stop_at_convergence=True)
    curve = stopped.learning_curves("macroclassifiers", by=[])
    assert curve["trial"].max() == stopped.runs["converged_at"].min()
    running_on = results.where(stop_at_convergence=False).learning_curves("macroclassifiers", by=[])
    assert curve["value"].tolist() == running_on["value"].head(len(curve)).tolist()
    looser = stopped.with_convergence(0.9).runs["converged_at"]
    assert (looser.fillna(np.inf) <= stopped.runs["converged_at"].fillna(np.inf)).all()
    with pytest.raises(InputError, match="stopped once converged"):
        stopped.with_convergence(0.999)


@pytest.mark.parametrize(
    ("metric", "target"), [("performance", 0.95), ("error", 0.1), ("optimal_share", 0.5)]
)
def test_convergence_agrees_with_its_definition_spelt_out(results, metric, target):
    whole = results.where(stop_at_convergence=False)
    sign = -1 if metric == "error" else 1

    def first_borne_out(rows):
        trial, tests = rows["trial"].to_numpy(), rows["test_trials"].to_numpy()
        values = rows[metric].to_numpy()

        def meets(start, end):
            span = (start < trial) & (trial <= end)
            return sign * (np.average(values[span], weights=tests[span]) - target) >= -1e-9

        lasting = (t for t in trial[3:] if all(meets(t - 200, u) for u in trial[trial >= t]))
        return next(lasting, np.nan)

    expected = whole.curves().groupby("run_id").apply(first_borne_out)
    found = whole.with_convergence(target, 200, metric).runs.set_index("run_id")["converged_at"]
    assert found.count() >= 6
    assert found.dropna().to_dict().items() <= expected.to_dict().items()


def test_an_ecdf_over_targets_is_the_mean_of_theirs(tmp_path):
    cell = sweep.run("population_size=100", "seeds=8", out=tmp_path / "out", quiet=True)
    times = pd.concat(cell.with_convergence(t).runs["converged_at"] for t in (0.8, 0.95, 1))
    steps = cell.ecdf([0.8, 0.95, 1])
    assert times.isna().any()
    assert steps["ecdf"].tolist() == pytest.approx([(times <= t).mean() for t in steps["trial"]])


def test_rules(results):
    run = results.where(stop_at_convergence=False).runs.iloc[0]
    rules = results.rules(run["run_id"])
    assert len(rules) == run["macroclassifiers"]
    assert rules["numerosity"].is_monotonic_decreasing
    assert 0 < rules["optimal"].sum() <= 16
    with pytest.raises(InputError, match="no run 'absent'"):
        results.rules("absent")


def test_goldbergs_default_hierarchy_is_found(tmp_path):
    settings = ["problem=mux6_mirrored", "rules=hierarchy", "ga=false", "seeds=1", "trials=3000"]
    results = launch(tmp_path, "algorithm=bucket_brigade", *settings)
    rules = results.rules(results.runs["run_id"].item()).dropna(subset="exception_to")
    assert set(rules["condition"]) == {"###000", "##0#01", "#0##10", "0###11"}
    assert set(rules["exception_to"]) == {"######:1"}


def test_one_setting_differs_from_itself_in_about_5_percent_of_tests(tmp_path):
    lean = ["save_curves=false", "save_population=false", "record_every=5"]
    results = launch(tmp_path, "problem=mux3", "trials=250", "window=50", "seeds=7200", *lean)
    seed = results.runs["seed"]
    assert 0.3 < results.runs["converged_at"].notna().mean() < 1  # some are censored
    pairs = compare(results.runs.assign(problem=seed // 24, group=seed // 12 % 2))
    assert len(pairs) == 300
    assert 0.012 <= (pairs["verdict"] == "different").mean() <= 0.088  # three standard deviations
