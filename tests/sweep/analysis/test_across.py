"""Ranks over made-up tasks, beside scipy's tests."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import scipy

from benchmarks.conclusions import false_finding
from lcscore import InputError
from sweep import analysis, plots
from sweep.analysis.comparison import holm, signed_rank_test
from sweep.analysis.task_scores import task_scores
from tests.sweep.analysis.synthetic import NEVER, finish, grid
from tests.sweep.analysis.test_held_out import RIGHT, WRONG, run


def scores_of(matrix):
    frame = pd.DataFrame(matrix).rename(columns="a{}".format).rename_axis("task")
    return frame.melt(var_name="algorithm", value_name="score", ignore_index=False).reset_index()


def problems(count):
    return [f"p{number}" for number in range(count)]


@pytest.mark.parametrize(("tasks", "digits"), [(9, 9), (8, 1), (25, 9), (25, 1), (70, 2)])
def test_the_tests_are_scipys(tasks, digits):
    matrix = np.random.default_rng(tasks).normal([0, 0.5, 2], 1, (tasks, 3)).round(digits)
    ranks = analysis.across_tasks(scores_of(matrix)).set_index("algorithm").sort_index()
    assert ranks["mean_rank"].tolist() == pytest.approx(
        scipy.stats.rankdata(-matrix, axis=1).mean(0)
    )
    assert ranks["p_value"].iloc[0] == pytest.approx(
        scipy.stats.friedmanchisquare(*matrix.T).pvalue
    )
    pairs = list(combinations(range(3), 2))
    gaps = [(matrix[:, a] - matrix[:, b]).round(digits) for a, b in pairs]
    expected = holm(np.array([scipy.stats.wilcoxon(gap).pvalue for gap in gaps]), 3)
    assert [ranks.loc[f"a{a}", f"p_against_a{b}"] for a, b in pairs] == pytest.approx(expected)


def test_five_differences_among_many_ties_are_not_significant():
    assert signed_rank_test(np.array([1.0, 2, 3, 4, 5] + [0] * 20)) == 2 / 2**5


@pytest.mark.parametrize(("algorithms", "tasks"), [(2, 12), (4, 16)])
def test_no_difference_is_seldom_found(algorithms, tasks):
    random = np.random.default_rng(0)
    found = sum(false_finding(algorithms, tasks, random)[1] for _ in range(150))
    assert scipy.stats.binomtest(found, 150, 0.05, "greater").pvalue > 0.01


@pytest.mark.parametrize(
    ("tasks", "verdict"), [(1, "too few tasks"), (6, "too few tasks"), (7, "worse")]
)
def test_a_perfect_order_needs_enough_tasks(tasks, verdict):
    ranks = analysis.across_tasks(scores_of(np.tile([1, 3, 2], (tasks, 1))))
    assert ranks["algorithm"].tolist() == ["a1", "a2", "a0"]
    assert ranks["verdict"].tolist() == ["best", verdict, verdict]
    assert ("at least 7" in str(ranks["note"][0])) == (tasks < 7)


def test_equal_scores_tie_whatever_the_order_of_their_sums():
    ranks = analysis.across_tasks(scores_of([[0.1 + 0.2, 0.3, 0.3]] * 9))
    assert (ranks["verdict"].tolist(), ranks["p_value"][0]) == (["tied"] * 3, 1)


def test_the_luck_of_many_cells_does_not_count():
    """The best of 30 cells would beat a single cell on nearly every task."""
    many = grid(4, algorithm=["many"], problem=problems(60), beta=range(30))
    design = pd.concat([many, grid(4, algorithm=["one"], problem=problems(60), beta=[0])])
    times = np.random.default_rng(0).integers(100, 900, (10, len(design)))
    ranks = pd.concat(analysis.across_tasks(finish(design, each)) for each in times)
    assert ranks.groupby("algorithm")["mean_rank"].mean().tolist() == pytest.approx(
        [1.5] * 2, abs=0.06
    )


def test_some_seeds_choose_and_only_the_others_are_compared():
    design = grid(2, algorithm=["a", "b"], beta=[1, 2]).query("algorithm == 'a' or beta == 1")
    scores = task_scores(finish(design, [100, 800, 200, 300, 400, 500]))
    assert scores[["cell", "score"]].to_numpy().tolist() == [["a beta=1", 800], ["b", 500]]
    with pytest.raises(InputError, match="one seed cannot both choose"):
        task_scores(finish(design.query("seed == 0"), 100))


def test_on_a_table_validation_rows_choose_and_test_rows_compare():
    runs = pd.DataFrame(
        [run(RIGHT, 0.6, beta=0.1), run(WRONG, 0.7, beta=0.2), run(RIGHT, 0.5, algorithm="xcs")]
    )
    for outcome in None, "test_performance":
        assert task_scores(runs, outcome)["score"].tolist() == [0, 1]
    with pytest.raises(InputError, match="cannot also compare"):
        task_scores(runs, "final_performance")


def test_a_table_on_which_an_algorithm_lacks_folds_is_left_out():
    runs = pd.DataFrame(
        run(RIGHT, algorithm=name, path=path, input_digest=path, folds=2, fold=fold)
        for path in ("a.csv", "b.csv")
        for name in ("ucs", "xcs")
        for fold in range(2)
    )
    ranks = analysis.across_tasks(runs[:-1])
    assert (ranks["tasks"][0], "1 task (b)" in ranks["note"][0]) == (1, True)
    with pytest.raises(InputError, match="do not share two cells"):
        analysis.across_tasks(runs[:-1], by="cell")
    with pytest.raises(InputError, match="xcs lacks some folds of b"):
        analysis.to_latex(analysis.held_out(runs[:-1]))
    assert "algorithm & accuracy & balanced" in analysis.to_latex(analysis.held_out(runs))


@pytest.mark.parametrize("cost", ["cpu_seconds", "macroclassifiers", "final_error", "mean_steps"])
def test_the_lowest_cost_ranks_first(cost):
    runs = finish(grid(1, algorithm=["a", "b"]), 100, **{cost: [2, 1]})
    for frame in runs, analysis.summary(runs):
        assert analysis.across_tasks(frame, cost)["algorithm"].tolist() == ["b", "a"]
    own = analysis.across_tasks(analysis.summary(runs).rename(columns={cost: "mae"}), "mae")
    assert "Higher is taken to be better" in own["note"][0]


def test_times_rank_by_ratio_and_never_is_last():
    design = grid(1, problem=problems(2), algorithm=["a", "b", "c"])
    runs = finish(design, [100, NEVER, NEVER, 300, 200, NEVER])
    ranks = analysis.across_tasks(runs)
    assert ranks[["algorithm", "mean_rank"]].values.tolist() == [
        ["a", 1.5],
        ["b", 1.75],
        ["c", 2.75],
    ]
    assert analysis.across_tasks(runs, lower_is_better=False)["algorithm"][0] == "c"


def test_tasks_share_a_cell_whatever_defaults_they_bring():
    design = grid(1, problem=problems(3), beta=[1, 2, 3])[:-1]
    runs = finish(design, 400 - 100 * design["beta"], population_size=design["problem"].map(hash))
    ranks = analysis.across_tasks(runs)
    assert ranks[["cell", "beta", "tasks"]].values.tolist() == [
        ["xcs beta=2", 2, 3],
        ["xcs beta=1", 1, 3],
    ]
    assert "1 cell" in ranks["note"][0]


def test_budgets_of_one_problem_are_said_not_to_be_independent():
    runs = finish(grid(1, trials=range(500, 1300, 100), algorithm=["a", "b"]), [100, 200] * 8)
    assert "7 repeat another" in analysis.across_tasks(runs)["note"][0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"outcome": "converged_at"}, "Use ert"),
        ({"outcome": "speed"}, "no column of numbers"),
        ({"outcome": "mean_steps"}, "None of these runs has"),
        ({"by": "beta"}, "'algorithm' or 'cell'"),
    ],
)
def test_what_cannot_be_ranked_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        analysis.across_tasks(finish(grid(1, algorithm=["a", "b"]), 100), **options)


def test_algorithms_on_different_budgets_share_no_task():
    runs = finish(grid(1, algorithm=["a", "b"]), 100, trials=[500, 900])
    with pytest.raises(InputError, match="trials=500 lacks b"):
        analysis.across_tasks(runs)


def test_the_diagram_joins_exactly_the_pairs_that_do_not_differ():
    ranks = analysis.across_tasks(scores_of(np.tile([4, 3, 2, 1], (12, 1))))
    for a, b in (0, 1), (0, 3):
        ranks.loc[a, f"p_against_a{b}"] = ranks.loc[b, f"p_against_a{a}"] = 0.5
    (axes,) = plots.critical_difference(ranks).axes
    joins = [(line.get_xdata().round(1).tolist(), line.get_linestyle()) for line in axes.lines[4:]]
    assert joins == [([1, 2], "-"), ([1, 4], ":")]
