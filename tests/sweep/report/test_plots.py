import io

import numpy as np
import pandas as pd
import pytest

from lcscore import InputError
from sweep import analysis, plots
from tests.sweep.analysis.synthetic import NEVER, cells, finish, grid


def test_a_heat_map_puts_each_value_in_its_place_and_leaves_gaps_blank():
    runs = finish(grid(1, beta=[0.1, 0.2], mu=[1, 2])[:3], [100, 200, 300])
    axes = plots.heat_map(analysis.summary(runs), "beta", "mu").axes[0]
    assert axes.collections[0].get_array().tolist() == [[100, 300], [200, None]]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["0.1", "0.2"]


def test_a_heat_map_refuses_to_hide_a_third_parameter():
    runs = finish(grid(1, beta=[1, 2], mu=[1, 2], nu=[1, 2]), 100)
    with pytest.raises(InputError, match="one row for each value"):
        plots.heat_map(analysis.summary(runs), "beta", "mu")


def test_a_log_sampled_axis_is_drawn_on_a_log_scale():
    design = pd.DataFrame({"beta": np.geomspace(0.001, 1, 20), "mu": np.arange(20), "seed": 0})
    axes = plots.heat_map(analysis.summary(finish(design, 100)), "beta", "mu").axes[0]
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "linear")


def test_the_classic_plot_counts_rules_in_thousands():
    metrics = {"metric": ["performance", "error", "macroclassifiers"], "value": [0.9, 0.1, 180]}
    curves = pd.DataFrame(metrics).assign(task="t", cell="c", trial=50, low=0.0, high=0.0)
    (axes,) = plots.classic(curves).axes
    assert [line.get_ydata()[0] for line in axes.lines] == [0.9, 0.1, 0.18]


def test_tasks_get_panels_of_their_own_and_text_is_not_mathematics():
    runs = finish(grid(2, problem=["mux6", "$a_$"]), 100)
    figure = plots.survival(analysis.survival(runs))
    assert [len(axes.lines) for axes in figure.axes] == [1, 1]
    figure.savefig(svg := io.StringIO(), format="svg")
    assert "<!-- $a_$ -->" in svg.getvalue()


def test_unbounded_intervals_run_to_the_edge():
    table = analysis.ranking(cells([100, 400, NEVER], [100, 200, 300]))
    (axes,) = plots.ranking(table, "median_converged_at").axes
    assert axes.collections[1].get_segments()[1][1, 0] == axes.get_xlim()[1]


def test_a_score_is_drawn_beside_chance():
    runs = finish(grid(2, beta=[1, 2], mu=[1, 2]), 100)
    (axes,) = plots.ranking(analysis.ranking(runs), "final_performance").axes
    assert axes.get_xlabel() == "final performance (chance 0.500)"
    assert axes.lines[0].get_xdata()[0] == 0.5 > axes.get_xlim()[0]
    (axes,) = plots.effects({"mu": analysis.summary(runs, by="mu")}, "auc").axes
    assert axes.lines[-1].get_ydata()[0] == 0.5
    unknown = analysis.summary(runs.assign(problem="mine"))
    scale = plots.heat_map(unknown, "beta", "mu", "final_performance").axes[1]
    assert scale.get_ylabel() == "final performance (chance unknown)"


def test_what_cannot_be_drawn_is_said():
    runs = cells([NEVER])
    front = plots.tradeoff(analysis.tradeoff(analysis.summary(runs)))
    assert "No cell converged" in front.axes[0].texts[0].get_text()
    assert "Only one" in plots.importance(analysis.importance(runs)).axes[0].texts[0].get_text()
    with pytest.raises(InputError, match=r"top\(\)"):
        plots.survival(analysis.survival(cells(*[[100]] * 25)))


@pytest.mark.parametrize("name", plots.__all__)
def test_the_wrong_frame_is_answered_with_the_right_one(name):
    wrong = cells([100, 200], [200, 300])
    arguments = {"effects": [{"beta": wrong}], "heat_map": [wrong, "beta", "mu"]}.get(name, [wrong])
    with pytest.raises(InputError, match=r"This plot draws \w+\(.*needs a column"):
        getattr(plots, name)(*arguments)
