"""Safe ranges of made-up sweeps, in which the true ones are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import qmc

from lcscore import InputError
from sweep import analysis, plots
from sweep.analysis.safe import _half
from sweep.analysis.shared import on_worst_task
from tests.sweep.analysis.synthetic import NEVER, finish, grid


def ranges_of(design, succeeds, **options):
    runs = finish(design, np.where(succeeds, 100, NEVER))
    return analysis.safe_ranges(runs, **options).set_index("parameter")


def sample(points, seed=0):
    frame = pd.DataFrame(qmc.Sobol(7, seed=seed).random(points), columns=list("abcdefg"))
    return frame.merge(grid(1, problem=["p", "q", "r"]), how="cross")


def test_a_grids_ranges_suit_every_task_and_hold_no_failing_edge():
    """Over all tasks, and even on q alone, 90% would succeed with beta=0 too."""
    design = grid(40, problem=["p", "q"], beta=range(12), mu=[1, 2, 3], mode=["x", "y"])
    fails = design.eval(
        "(problem == 'q' and beta == 0) or (problem == 'p' and mu == 3) or mode == 'x'"
    )
    found = ranges_of(design, ~fails)
    assert found.loc[["beta", "mu"], ["low", "high"]].values.tolist() == [[1, 11], [1, 2]]
    assert found.loc["mode", ["values", "verdict", "success_rate", "runs"]].tolist() == [
        *(["y"], "safe", 1, 2 * 22 * 20)
    ]


def test_a_samples_ranges_lie_just_within_the_true_ones():
    design = sample(1024)
    each = [design["a"].between(0.2, 0.8), design["b"] < 0.6, design["c"] > 0.3]
    found = ranges_of(design, np.choose(pd.factorize(design["problem"])[0], each))
    truth = np.array([[0.2, 0.8], [0, 0.6], [0.3, 1], *[[0, 1]] * 4])
    inward = (found[["low", "high"]].to_numpy() - truth) * [1, -1]
    assert ((inward >= 0) & (inward < 0.05)).all() and found["verdict"].iloc[0] == "safe"


def test_fresh_points_succeed_at_the_quoted_rate():
    def chance(points):
        edge = points["a"] + 0.5 * points["b"] + 0.2 * (points["problem"] == "q")
        return 0.98 / (1 + np.exp(12 * (edge - 1)))

    covered, fresh = [], sample(4096, 99)
    for seed in range(12):
        design = sample(512, seed)
        found = ranges_of(design, np.random.default_rng(seed).random(len(design)) < chance(design))
        inside = np.all(
            [fresh[n].between(*found.loc[n, ["low", "high"]]) for n in "abcdefg"], axis=0
        )
        truth, row = chance(fresh[inside]), found.iloc[0]
        covered.append(row["success_rate_low"] <= truth.mean() <= row["success_rate_high"])
        assert truth.groupby(fresh["problem"]).mean().min() > 0.9
    assert sum(covered) >= 11


def test_the_runs_that_judge_have_no_part_in_the_choice():
    design = grid(40, beta=range(6))
    chooses, good = _half(design["seed"].to_numpy()), design["beta"] < 4
    found = ranges_of(
        design, good & (chooses | (design["seed"] % 40 != design["seed"][~chooses].min()))
    )
    assert found.loc["beta", ["high", "success_rate", "runs"]].tolist() == [3, 0.95, 80]
    refuted = ranges_of(design, good & chooses).iloc[0]
    assert (refuted["verdict"], np.isnan(refuted["low"])) == ("none", True)


@pytest.mark.parametrize("rate", [0, 0.5])
def test_luck_gives_no_ranges(rate):
    design = sample(512)
    found = ranges_of(design, np.random.default_rng(0).random(len(design)) < rate)
    assert (found["verdict"] == "none").all() and found["low"].isna().all()
    assert found["note"].iloc[0].startswith("There are no safe ranges")


def test_tasks_that_need_different_values_have_no_ranges():
    design = grid(4, problem=["p", "q"], beta=range(6))
    assert (
        ranges_of(design, (design["beta"] < 3) == (design["problem"] == "p"))["verdict"].item()
        == "none"
    )


def test_a_few_runs_confirm_nothing():
    design = grid(4, beta=[1, 2, 3])
    found = ranges_of(design, design["beta"] > 1).iloc[0]
    assert found[["low", "high", "verdict"]].tolist() == [2, 3, "not confirmed"]


def test_runs_that_share_a_seeds_luck_count_as_one():
    design = grid(40, beta=range(10), mu=range(10))
    found = ranges_of(design, design["seed"] % 10 > 0, success=0.7).iloc[0]
    assert found["success_rate_high"] - found["success_rate_low"] > 0.2


def test_null_is_a_value_of_its_own():
    design = grid(40, limit=[np.nan, 1, 2, 3])
    found = ranges_of(design, design["limit"] != 1).iloc[0]
    assert found[["low", "high", "values"]].tolist() == [2, 3, [None]]


def test_nothing_is_called_safe_for_a_task_on_which_it_was_not_tried():
    design = grid(40, problem=["p", "q"], beta=[1, 2, 3, 4], mode=["x", "y"])
    design = design.query("problem == 'p' or (beta > 2 and mode == 'x')")
    found = ranges_of(design, True)
    assert found.loc["beta", ["low", "high"]].tolist() == [3, 4] and found["values"]["mode"] == [
        "x"
    ]
    apart = ranges_of(design.query("problem == 'q' or beta < 3"), True)
    assert apart["verdict"].item() == "none"


def test_a_task_on_which_a_parameter_has_no_effect_sets_it_no_bound():
    design = pd.concat(
        [
            grid(40, problem=["maze4"], gamma=[0.5, 0.8, 0.9]),
            grid(40, problem=["mux6"], gamma=[0.71]),
        ]
    )
    found = ranges_of(design, design["gamma"] > 0.5).iloc[0]
    assert found[["low", "high", "tasks", "verdict"]].tolist() == [0.8, 0.9, 2, "safe"]
    runs = finish(design, np.where(design["gamma"] > 0.5, 100, NEVER))
    (cells,) = on_worst_task(analysis.summary(runs), "success_rate").values()
    assert cells.values.tolist() == [[0.5, 0], [0.8, 1], [0.9, 1]]
    ranks = analysis.across_tasks(runs)
    assert ranks[["cell", "tasks"]].values.tolist()[-1] == ["xcs gamma=0.5", 2]


def test_what_has_no_ranges_to_find_is_refused():
    runs = finish(grid(2, beta=[1, 2]), 100)
    for frame, options, cause in [
        (runs.assign(target=np.nan), {}, "no target"),
        (runs.query("beta == 1"), {}, "No parameter was swept"),
        (runs, {"success": 90}, "at most 1"),
    ]:
        with pytest.raises(InputError, match=cause):
            analysis.safe_ranges(frame, **options)


def test_the_plot_has_a_line_for_each_cells_worst_task_and_a_band_for_each_range():
    design = grid(2, problem=["p", "q"], beta=[1, 2, 3], mode=["x", "$y"])
    runs = finish(design, np.where(design.eval("beta > 1 or problem == 'p'"), 100, NEVER))
    figure = plots.parallel(analysis.summary(runs), analysis.safe_ranges(runs))
    lines, _, _, _, beta, *modes = figure.axes[0].collections
    heights = np.array(lines.get_segments())[:, [0, 2], 1].round(1).tolist()
    assert sorted(heights) == [[0, 0], [0, 0], [0.5, 1], [0.5, 1], [1, 1], [1, 1]]
    assert (beta.get_segments()[0].round(1).tolist(), len(modes)) == ([[0, 0.5], [0, 1]], 2)
    figure.draw_without_rendering()
