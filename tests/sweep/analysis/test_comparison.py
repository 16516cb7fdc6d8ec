import numpy as np
import pytest
import scipy.stats
from lifelines.statistics import logrank_test

from lcscore import InputError
from sweep.analysis import compare, ranking
from sweep.analysis.comparison import Sample, holm, rank_test, seeds_needed
from tests.sweep.analysis.synthetic import NEVER, cells, finish, grid


def p_value(first, second, shift):
    """`shift` moves the second cell's seeds: 0 shares them all."""
    samples = Sample(np.arange(len(first)), first), Sample(np.arange(len(second)) + shift, second)
    return rank_test(*samples).p_value


def test_a_comparison_worked_on_paper():
    (pair,) = compare(cells([100, 200, NEVER], [200, NEVER, NEVER])).to_dict("records")
    assert (pair["first"], pair["second"]) == ("xcs beta=0", "xcs beta=1")
    assert pair["improvement"] == pytest.approx((3 + 2.5 + 1) / 9)
    assert pair["p_value"] == 0.5  # two seeds differ, both the same way
    assert pair["verdict"] == "too few seeds"


def test_any_column_of_numbers_can_be_the_outcome():
    runs = cells([100, 100, 100], [200, 200, 200]).assign(macroclassifiers=[5, 6, 9, 7, 8, 10])
    (pair,) = compare(runs, outcome="macroclassifiers").to_dict("records")
    assert pair["outcome"] == "macroclassifiers" and pair["improvement"] == pytest.approx(2 / 9)
    with pytest.raises(InputError, match="column of numbers"):
        compare(runs, outcome="algorithm")


def test_holm_worked_on_paper():
    assert holm(np.array([0.04, 0.01, 0.03, 0.5]), 4) == pytest.approx([0.09, 0.04, 0.09, 0.5])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("shift", "kind"), [(0, "samples"), (100, "independent")])
def test_exact_p_values_agree_with_scipy(seed, shift, kind):
    scores = np.random.default_rng(seed).integers(0, 6, (2, 7)) + np.array([[1], [0]])
    ranks = scipy.stats.rankdata(scores).reshape(2, -1)
    expected = scipy.stats.permutation_test(
        ranks, lambda a, b, axis: a.sum(axis), permutation_type=kind, n_resamples=np.inf
    )
    assert p_value(*scores, shift) == pytest.approx(expected.pvalue)


def test_without_shared_seeds_it_is_gehans_test():
    times = np.random.default_rng(0).exponential([[700], [900]], (2, 200))
    capped, converged = np.minimum(times, 1000), times < 1000
    ours = p_value(*capped, shift=1000)
    assert ours == pytest.approx(scipy.stats.mannwhitneyu(*capped, use_continuity=False).pvalue)
    oracle = logrank_test(*capped, *converged, weightings="wilcoxon")
    assert ours == pytest.approx(oracle.p_value, rel=0.05)


@pytest.mark.parametrize(("seeds", "shift"), [(20, 0), (20, 8), (20, 20), (80, 0), (80, 30)])
def test_five_percent_of_equal_cells_differ_whatever_seeds_they_share(seeds, shift):
    rng = np.random.default_rng(0)
    found = 0
    for _ in range(1000):
        luck = rng.normal(size=seeds + shift)
        first, second = np.minimum(rng.normal([luck[:seeds], luck[shift:]]), 1)
        found += p_value(first, second, shift) <= 0.05
    assert 29 <= found <= 71  # three standard deviations


def test_shared_seeds_reveal_a_small_steady_gain():
    times = np.arange(100, 900, 60)
    runs = cells(times, times + 10)
    assert compare(runs)["verdict"].item() == "different"
    unshared = runs.assign(seed=range(len(runs)))
    assert compare(unshared)["verdict"].item() == "not distinguishable"


@pytest.mark.parametrize("shared", [0, 0.8])
def test_the_interval_of_improvement_covers_about_95_percent(shared):
    rng = np.random.default_rng(0)
    design = grid(20, problem=[f"p{n}" for n in range(400)], beta=[0, 1])
    luck = rng.normal(size=(400, 1, 20)) * shared**0.5
    noise = rng.normal(size=(400, 2, 20)) * (1 - shared) ** 0.5
    pairs = compare(finish(design, 500 + 50 * (luck + noise).ravel() + 40 * design["beta"]))
    truth = scipy.stats.norm.cdf(0.8 / 2**0.5)
    truth = np.where(pairs["first"] == "xcs beta=0", truth, 1 - truth)
    covered = (pairs["improvement_low"] <= truth) & (truth <= pairs["improvement_high"])
    assert 0.92 <= covered.mean() <= 0.985


def test_the_ranking_marks_what_cannot_be_told_from_the_best():
    rng = np.random.default_rng(0)
    times = [*rng.normal(300, 50, (2, 20)), rng.normal(600, 50, 20), [NEVER] * 20, [900] * 3]
    assert ranking(cells(*times))["verdict"].tolist() == [
        "best",
        "not distinguishable",
        "worse",
        "too few seeds",
        "worse",
    ]


def test_choosing_the_best_of_equal_cells_seldom_makes_any_worse():
    design = grid(20, problem=[f"p{n}" for n in range(150)], beta=range(10))
    table = ranking(finish(design, np.random.default_rng(0).exponential(600, len(design))))
    assert table.query("verdict == 'worse'")["task"].nunique() <= 0.05 * 150


@pytest.mark.parametrize("count", [2, 5, 30])
def test_the_seeds_said_to_be_needed_are_just_enough(count):
    def verdicts(seeds):
        return set(ranking(cells(*[[10 + cell] * seeds for cell in range(count)]))["verdict"])

    assert verdicts(seeds_needed(count)) == {"best", "worse"}
    assert verdicts(seeds_needed(count) - 1) == {"best", "too few seeds"}


@pytest.mark.parametrize("target", [0.99, np.nan])
def test_without_convergence_cells_are_compared_on_final_performance(target):
    runs = cells([NEVER] * 8, [NEVER] * 8, final_performance=np.arange(16) / 20, target=target)
    assert ranking(runs)[["beta", "outcome", "verdict"]].to_numpy().tolist() == [
        [1, "final_performance", "best"],
        [0, "final_performance", "worse"],
    ]


def test_one_cell_and_too_many():
    assert ranking(cells([100]))["verdict"].tolist() == ["best"]
    with pytest.raises(InputError, match="nothing to compare"):
        compare(cells([100]))
    with pytest.raises(InputError, match="the limit is 20,000"):
        compare(cells(*[[100]] * 300))
