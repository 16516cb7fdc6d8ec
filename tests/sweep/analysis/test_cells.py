import numpy as np
import pandas as pd
import pytest
import scipy.stats
from lifelines import KaplanMeierFitter
from lifelines.utils import restricted_mean_survival_time

from lcscore import InputError
from sweep.analysis import (
    compare,
    importance,
    ranking,
    summary,
    survival,
    tradeoff,
    with_interval,
)
from tests.sweep.analysis.synthetic import NEVER, cells, finish, grid, rank_cells


def test_a_cell_worked_on_paper():
    runs = cells([100, 200, 300, NEVER, NEVER], macroclassifiers=[10, 20, 30, 40, 50])
    (cell,) = summary(runs).to_dict("records")
    assert (cell["runs"], cell["success_rate"], cell["median_converged_at"]) == (5, 0.6, 300)
    assert cell["restricted_mean"] == (100 + 200 + 300 + 1000 + 1000) / 5
    assert cell["ert"] == pytest.approx(2600 / 3)
    assert (cell["macroclassifiers"], cell["auc"]) == (30, pytest.approx(0.9))


def test_a_fast_but_unreliable_cell_ranks_below_a_steady_one():
    table = rank_cells(cells([50, NEVER, NEVER, NEVER], [600, 600, 700, 700]))
    assert table.to_dict("list") == {
        "problem": ["mux6", "mux6"],
        "rank": [1, 2],
        "beta": [1, 0],
        "runs": [4, 4],
        "success_rate": [1, 0.25],
        "reached_rate": [1, 0.25],
        "median_converged_at": [600, np.inf],
        "ert": [650, 3050],
        "final_performance": [1, 1],
        "auc": [0.9, 0.9],
        "chance": [0.5, 0.5],
        "nothing_learnt": [False, False],
        "ranked_by_tests": [False, False],
        "measures_disagree": [False, False],
    }


@pytest.mark.parametrize("successes", [0, 1, 7, 12])
def test_the_success_interval_is_the_exact_one(successes):
    cell = summary(cells([100] * successes + [NEVER] * (12 - successes))).iloc[0]
    expected = scipy.stats.binomtest(successes, 12).proportion_ci()
    assert (cell["success_rate_low"], cell["success_rate_high"]) == pytest.approx(expected)


@pytest.mark.parametrize("seeds", [6, 9, 30])
def test_the_median_interval_is_the_exact_one(seeds):
    times = 10.0 * np.arange(1, seeds + 1)
    cell = summary(cells(times)).iloc[0]
    expected = scipy.stats.quantile_test(times).confidence_interval()
    assert (cell["median_converged_at_low"], cell["median_converged_at_high"]) == tuple(expected)


@pytest.mark.parametrize("seed", range(8))
def test_survival_agrees_with_lifelines_under_uneven_censoring(seed):
    rng = np.random.default_rng(seed)
    times, budgets = 50 * rng.integers(1, 25, 41), rng.choice([500, 750, 1000], 41)
    runs = cells(times, trials=budgets)
    oracle = KaplanMeierFitter().fit(np.minimum(times, budgets), times <= budgets)
    steps = survival(runs, pool="trials")
    assert steps["survival"].tolist() == pytest.approx(oracle.predict(steps["trial"]).tolist())
    cell = summary(runs, pool="trials").iloc[0]
    assert cell["median_converged_at"] == oracle.median_survival_time_
    assert cell["restricted_mean"] == pytest.approx(restricted_mean_survival_time(oracle, t=500))


def test_a_survival_curve_spans_the_budget():
    steps = survival(cells([100, 100, 400, NEVER], [200]))
    assert steps[["beta", "trial", "at_risk", "ecdf"]].to_numpy().tolist() == [
        [0, 0, 4, 0],
        [0, 100, 4, 0.5],
        [0, 400, 2, 0.75],
        [0, 1000, 1, 0.75],
        [1, 0, 1, 0],
        [1, 200, 1, 1],
        [1, 1000, 0, 1],
    ]


@pytest.mark.parametrize("seeds", [10, 30])
@pytest.mark.parametrize(
    ("median", "stuck"), [(100, 0), (100, 0.05), (600, 0), (950, 0), (1800, 0)]
)
def test_intervals_cover_about_95_percent(median, stuck, seeds):
    rng = np.random.default_rng(0)
    population = np.ceil(median * rng.lognormal(0, 0.6, 500_000))
    population[rng.random(len(population)) < stuck] = NEVER
    capped, success = np.minimum(population, 1000), np.mean(population <= 1000)
    truth = {
        "success_rate": success,
        "median_converged_at": np.median(population) if success > 0.5 else np.inf,
        "restricted_mean": capped.mean(),
        "ert": capped.mean() / success,
        "macroclassifiers": 50,
    }
    design = grid(seeds, beta=range(1000))
    times, rules = rng.choice(population, len(design)), rng.gamma(10, 5, len(design))
    table = summary(finish(design, times, macroclassifiers=rules))
    covered = {
        name: ((table[f"{name}_low"] <= value) & (value <= table[f"{name}_high"])).mean()
        for name, value in truth.items()
    }
    assert min(covered.values()) >= 0.92, covered
    # What rests on a count of few successes or few failures errs on the wide side.
    assert covered["macroclassifiers"] <= 0.975
    if seeds * min(success, 1 - success) > 5:
        assert max(covered["restricted_mean"], covered["ert"]) <= 0.98


@pytest.mark.parametrize(
    ("short", "long", "median", "stuck"),
    [
        (range(100), range(10), 1000, 0),
        (range(60), range(60, 66), 1000, 0),
        (range(30), range(30), 1000, 0),
        (range(50), range(50, 60), 400, 0),
        (range(10), range(10), 100, 0.05),
    ],
)
def test_intervals_cover_when_budgets_are_pooled(short, long, median, stuck):
    """A seed under the short budget is the start of the same seed under the long one."""
    rng, groups = np.random.default_rng(0), 400
    population = np.ceil(median * rng.lognormal(0, 0.6, 200_000))
    population[rng.random(len(population)) < stuck] = NEVER
    seeds, budgets = [*short, *long], np.repeat([500, 3000], [len(short), len(long)])
    design = pd.DataFrame({"beta": range(groups)}).merge(
        pd.DataFrame({"seed": seeds, "trials": budgets}), how="cross"
    )
    runs = finish(design, rng.choice(population, (groups, 100))[:, seeds].ravel())

    def coverage(table, name, value):
        return ((table[f"{name}_low"] <= value) & (value <= table[f"{name}_high"])).mean()

    under_each = population[:, None].clip(max=[500, 3000]), population[:, None] <= [500, 3000]
    spent, successes = (x.mean(axis=0) @ [len(short), len(long)] for x in under_each)
    table, steps = summary(runs, pool="trials"), survival(runs, pool="trials")
    covered = {
        "median": coverage(table, "median_converged_at", np.median(population)),
        "restricted_mean": coverage(table, "restricted_mean", population.clip(max=500).mean()),
        "ert": coverage(table, "ert", spent / successes),
    }
    for trial in 400, 700, 1000, 2500:
        latest = steps[steps["trial"] <= trial].groupby("beta").tail(1)
        covered[trial] = coverage(latest, "survival", np.mean(population > trial))
    assert min(covered.values()) >= 0.92, covered


def test_beyond_a_short_budget_the_band_is_that_of_the_runs_that_go_on():
    long = [600, 700, 800, NEVER, NEVER, NEVER]
    pooled = cells([NEVER] * 50 + long, trials=[500] * 50 + [1000] * 6)
    bands = [survival(runs, pool="trials").query("trial > 500") for runs in (pooled, cells(long))]
    np.testing.assert_allclose(*(band["survival_low"] for band in bands))


def test_a_cell_that_never_failed_still_may():
    cell = summary(cells([100] * 30)).iloc[0]
    failing = 1 - 0.05 ** (1 / 30)
    assert cell["restricted_mean_high"] == pytest.approx(100 + failing * 900)
    assert cell["ert_high"] == pytest.approx(100 + 1000 * failing / (1 - failing))


def test_two_failures_in_twenty_leave_the_running_time_bounded():
    cell = summary(cells([*range(100, 118), NEVER, NEVER])).iloc[0]
    assert cell["ert"] < cell["ert_high"] <= 1000 / cell["success_rate_low"]


def test_pooled_runs_of_one_seed_count_as_one_observation():
    times = np.arange(100, 1300, 100)
    alone, pooled = summary(cells(times)), summary(cells(*[times] * 20), by=[])
    intervals = list(alone.filter(regex="_(low|high)$"))
    pd.testing.assert_frame_equal(alone[intervals], pooled[intervals], rtol=1e-5)


def test_a_cell_does_not_depend_on_the_others_or_on_the_order_of_rows():
    times = np.random.default_rng(0).integers(1, 1300, (3, 12))
    together = summary(cells(*times).sample(frac=1, random_state=0)).set_index("beta").loc[0]
    alone = summary(cells(times[0])).iloc[0]["runs":]
    assert together[alone.index].tolist() == pytest.approx(alone.tolist(), nan_ok=True)


def test_nothing_converged():
    table = summary(cells([NEVER] * 5, [NEVER] * 5, final_performance=[0.6] * 5 + [0.8] * 5))
    assert table["beta"].tolist() == [1, 0]
    best = table.iloc[0]
    assert (best["success_rate"], best["median_converged_at"], best["ert"]) == (0, np.inf, np.inf)
    failing = 0.025 ** (1 / 5)  # the least that five failures in five allow
    assert best["restricted_mean_low"] == pytest.approx(1000 * failing)
    assert best["ert_low"] == pytest.approx(1000 * failing / (1 - failing))
    assert (best["restricted_mean_high"], best["ert_high"]) == (1000, np.inf)


def test_no_target_is_not_failure():
    runs = cells([NEVER] * 6, target=np.nan)
    table = summary(runs)
    assert table.filter(regex="^(success|median|restricted|ert)").isna().all(axis=None)
    assert table["final_performance"].tolist() == [1]
    with pytest.raises(InputError, match="no target"):
        survival(runs)


def test_one_seed_gives_no_bootstrap_interval():
    cell = summary(cells([300])).iloc[0]
    assert cell["ert"] == 300
    assert cell[["ert_low", "ert_high", "restricted_mean_low", "auc_high"]].isna().all()


def test_a_cell_with_a_stopped_run_has_no_area_under_the_curve():
    cell = summary(cells([200, NEVER, NEVER], trials_run=[200, 1000, 1000])).iloc[0]
    assert cell["stopped"] == 1
    assert cell[["auc", "auc_low", "auc_high"]].isna().all()


def test_runs_that_stop_are_not_ranked_against_runs_that_must_keep_the_target():
    runs = finish(grid(2, stop_at_convergence=[False, True]), 100)
    assert rank_cells(runs)["rank"].tolist() == summary(runs)["rank"].tolist() == [1, 1]


def test_a_run_that_loses_the_target_is_a_failure_in_every_statistic():
    final = [1, 0.99, 0.98, 0.7, 0.7, 0.7] + [1] * 6
    lost = cells([100] * 6, [400] * 6, final_performance=final)
    failed = cells([100] * 2 + [NEVER] * 4, [400] * 6, final_performance=final)
    for statistic in (summary, rank_cells, ranking, compare, survival, importance):
        pd.testing.assert_frame_equal(
            *(statistic(runs).filter(regex="^(?!reached)") for runs in (lost, failed))
        )
    table = summary(lost)[["beta", "success_rate", "reached_rate", "ert"]]
    np.testing.assert_allclose(table, [[1, 1, 1, 400], [0, 1 / 3, 1, 2100]])


def test_a_criterion_chosen_afterwards_is_not_held_to_the_stored_target():
    runs = cells([100, 200], final_performance=0.95, criterion="(performance ≥ 0.9)")
    assert summary(runs)["success_rate"].item() == 1


def test_the_time_of_the_runs_that_converged_owes_nothing_to_the_budget():
    times = np.random.default_rng(0).integers(8000, 10_250, 30)
    short, long = (
        summary(cells([NEVER] * 3, [*times, NEVER], trials=budget)).iloc[0]
        for budget in (20_000, 3_000_000)
    )
    mean, low, high = short[list(with_interval("mean_converged_at"))]
    assert long[list(with_interval("mean_converged_at"))].tolist() == [mean, low, high]
    assert mean == pytest.approx(times.mean())
    expected = scipy.stats.ttest_1samp(times, 0).confidence_interval()
    assert (low, high) == pytest.approx(expected, abs=50)


def test_the_front_holds_what_nothing_beats():
    runs = cells([100], [200], [200], [300], [300], [400], [NEVER])
    runs["macroclassifiers"] = [90, 50, 60, 20, 20, 20, 1]
    front = tradeoff(summary(runs)).query("on_front")
    assert sorted(front["beta"]) == [0, 1, 3, 4]


@pytest.mark.filterwarnings("error")
def test_a_few_successes_in_a_large_group_leave_the_running_time_unbounded():
    runs = finish(grid(2, beta=range(5000)), [100, NEVER] * 20 + [NEVER] * 9960)
    group = summary(runs, by=[]).iloc[0]
    assert group["ert_low"] < group["ert"] < group["ert_high"] == np.inf
