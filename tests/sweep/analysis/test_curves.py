import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.stats

from lcscore import InputError
from sweep import analysis
from sweep.analysis.convergence import with_convergence
from sweep.analysis.curves import learning_curves
from tests.sweep.analysis.synthetic import NEVER, cells


def recorded(*curves, trials=None, **columns):
    """One cell's runs with these values in rows of 50 trials, and a source of their curves."""
    trials = trials or 50 * max(map(len, curves))
    ends = [min(50 * len(curve), trials) for curve in curves]
    columns.setdefault("final_performance", [curve[-1] for curve in curves])
    runs = cells([NEVER] * len(curves), trials=trials, trials_run=ends, **columns)
    frames = []
    for run_id, values in zip(runs["run_id"], map(np.array, curves), strict=True):
        trial = np.minimum(50 * np.arange(1, len(values) + 1), trials)
        tests = np.diff(trial, prepend=0)
        rows = {"run_id": run_id, "trial": trial, "performance": values, "optimal_share": values}
        counts = {"score": values * tests, "total_error": (1 - values) * tests}
        frames.append(pd.DataFrame(rows | counts | {"possible_score": tests, "test_trials": tests}))
    table = pa.Table.from_pandas(pd.concat(frames))
    # Batches of three rows split most runs.
    return runs, lambda columns, run_ids: table.select(columns).to_batches(3)


def converged_at(curve, target=0.9, window=100, metric="performance", **columns):
    runs, source = recorded(curve, **columns)
    return with_convergence(runs, source, target, window, metric)["converged_at"].item()


def test_mean_curves_have_students_band():
    values = np.random.default_rng(0).uniform(0.3, 0.7, (6, 7))
    curve = learning_curves(*recorded(*values))
    low, high = scipy.stats.ttest_1samp(values, 0).confidence_interval()
    assert curve["trial"].tolist() == list(range(50, 400, 50))
    np.testing.assert_allclose(curve[["value", "low", "high"]].T, [values.mean(0), low, high])


def test_a_band_stays_within_0_and_1_unless_the_values_do_not():
    assert learning_curves(*recorded([0.2], [1]))[["low", "high"]].to_numpy().tolist() == [[0, 1]]
    returns = learning_curves(*recorded([-9], [-2])).iloc[0]
    assert returns["low"] < -9 < 1 < returns["high"]


def test_quantile_curves():
    curve = learning_curves(*recorded([0.1], [0.2], [0.3], [0.4], [1.0]), quantiles=(0.25, 0.75))
    assert curve[["low", "value", "high"]].to_numpy().tolist() == [[0.2, 0.3, 0.4]]


def test_a_curve_ends_where_its_first_run_stops():
    curve = learning_curves(*recorded([0.5, 1.0], [0.5, 0.5, 0.5, 0.5]))
    assert curve["value"].tolist() == [0.5, 0.75]
    assert curve[["runs", "stopped"]].to_numpy().tolist() == [[2, 0], [2, 1]]


def test_a_long_curve_is_thinned_and_keeps_its_end():
    curve = learning_curves(*recorded(np.arange(10) / 10, trials=480), points=4)
    assert curve[["trial", "value"]].to_numpy().tolist() == [
        [150, 0.2],
        [300, 0.5],
        [450, 0.8],
        [480, 0.9],
    ]


@pytest.mark.parametrize(
    ("curve", "expected"),
    [
        pytest.param([0.5, 0.8, 1, 1, 1, 1], 150, id="a window exactly on target"),
        pytest.param([1, 1, 1, 1], 100, id="never before a full window"),
        pytest.param([1, 1, 0.6, 0.6] + [1] * 100, 300, id="a streak, then real convergence"),
        pytest.param([0.6, 1, 1, 0.6, 0.6, 0.6], np.nan, id="only a streak"),
        pytest.param([0.5] + [1] * 9 + [0.7] + [1] * 5, 150, id="a later dip"),
        pytest.param([1] * 100 + [0.5] * 3, np.nan, id="a collapse at the end"),
    ],
)
@pytest.mark.parametrize(
    ("metric", "target"), [("performance", 0.9), ("optimal_share", 0.9), ("error", 0.1)]
)
def test_convergence_must_be_borne_out(curve, expected, metric, target):
    assert converged_at(curve, target, metric=metric) == pytest.approx(expected, nan_ok=True)


def test_a_streak_at_the_very_end_needs_the_final_check():
    curve = [0.5, 0.5, 0.5, 1, 1]
    assert converged_at(curve) == 250
    assert np.isnan(converged_at(curve, final_performance=0.8))
    assert np.isnan(converged_at(curve, 0.1, metric="error"))


def test_a_short_last_row_does_not_shorten_the_window():
    assert np.isnan(converged_at([0.5, 0.5, 1, 1], trials=160))


def test_a_policy_wrong_on_one_input_of_64_never_converges():
    curves = np.random.default_rng(0).binomial(50, 63 / 64, (50, 300)) / 50
    runs, source = recorded(*curves, final_performance=63 / 64)
    assert with_convergence(runs, source, 0.99, 100)["converged_at"].isna().all()


@pytest.mark.parametrize("window", [0, -50, 30, 125, 1000])
def test_a_window_that_the_recording_cannot_give_is_refused(window):
    with pytest.raises(InputError, match=r"multiple of 50 .* at most 200"):
        converged_at([1, 1, 1, 1], window=window)


@pytest.mark.parametrize("stricter", [{"target": 0.995}, {"window": 150}, {"metric": "error"}])
def test_stopped_runs_refuse_a_stricter_criterion(stricter):
    curve = [0.8, 1, 1]
    assert converged_at(curve, trials=1000) == 100
    with pytest.raises(InputError, match="stop_at_convergence=false"):
        converged_at(curve, trials=1000, **stricter)


def test_what_was_not_recorded_is_refused():
    with pytest.raises(InputError, match="xcs on mux6 does not record optimal_share"):
        converged_at([np.nan] * 4, metric="optimal_share")
    with pytest.raises(InputError, match="do not record performance"):
        learning_curves(*recorded([np.nan]))
    with pytest.raises(InputError, match="save_curves=false"):
        converged_at([1, 1], save_curves=False)
    with pytest.raises(InputError, match="save_curves=false"):
        learning_curves(*recorded([1], save_curves=False))
    with pytest.raises(InputError, match="did you mean 'performance'"):
        learning_curves(*recorded([1]), metrics="performace")


def test_a_collapse_is_no_dip_however_long_the_run_was_on_target():
    curve = [1] * 400 + [0, 0.9] + [1] * 400
    assert converged_at(curve) == 50 * 403
    assert converged_at([*curve[:400], 0.8, *curve[401:]]) == 100


def test_the_usual_swings_of_a_noisy_return_are_no_collapse():
    curve = np.append([3, 3, 3], np.random.default_rng(0).normal(0.6, 0.4, 300))
    assert converged_at(curve, 0.3, final_performance=0.6) == 100 and curve.min() < 0


def test_times_and_budgets_count_from_the_change():
    curves = [1] * 20 + [0, 0.5] + [1] * 8, [1] * 30, [1] * 20 + [0] * 10
    runs, source = recorded(*curves, change=1000)
    for after in 1000, "change":
        judged = with_convergence(runs, source, after=after)
        assert judged["converged_at"].fillna(0).tolist() == [200, 100, 0]
        cell = analysis.summary(judged).iloc[0]
        assert (cell["ert"], cell["task"]) == (
            pytest.approx(400),
            "mux6 (performance ≥ 0.99 over 100 trials, after trial 1000)",
        )
    assert analysis.survival(judged)["trial"].max() == 500
    assert analysis.summary(with_convergence(judged, source))["ert"][0] == pytest.approx(400)
    assert analysis.summary(with_convergence(judged, source, after=0))["ert"][0] == pytest.approx(
        1400
    )


@pytest.mark.parametrize("after", [-50, 30, 150])
def test_a_change_that_the_recording_cannot_show_is_refused(after):
    with pytest.raises(InputError, match=f"cannot give after={after}"):
        with_convergence(*recorded([1] * 4), after=after)


def test_runs_that_stopped_show_no_recovery():
    with pytest.raises(InputError, match="cannot show a recovery"):
        with_convergence(*recorded([1] * 4, trials=1000), after=100)
