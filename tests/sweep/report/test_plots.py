import io
from itertools import pairwise

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_pdf import PdfPages

from lcscore import InputError
from sweep import analysis, plots
from tests.sweep.analysis.synthetic import NEVER, cells, finish, grid

PLOTS = {name for name, member in vars(plots).items() if callable(member)}
OF_MODELS = {"fit", "policy", "strengths", "rule_map", "hierarchy"}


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


@pytest.mark.parametrize(
    ("rules", "unit", "drawn"),
    [(180, 1000, 0.18), (2000, 1000, 2.0), (2001, 10_000, 0.2001), (32_000, 100_000, 0.32)],
)
def test_the_classic_plot_counts_rules_in_a_unit_that_fits_its_axis(rules, unit, drawn):
    metrics = {"metric": ["performance", "error", "macroclassifiers"], "value": [0.9, 0.1, rules]}
    curves = pd.DataFrame(metrics).assign(task="t", cell="c", trial=50, low=0.0, high=0.0)
    figure = plots.classic(curves)
    assert [line.get_ydata()[0] for line in figure.axes[0].lines] == [0.9, 0.1, drawn]
    assert figure.legends[0].texts[2].get_text() == f"rules / {unit}"


@pytest.mark.parametrize("width", [plots.ONE_COLUMN, 5, 6.4])
def test_tick_labels_stay_apart_however_long_the_run(width):
    for trials in 10 ** np.random.default_rng(0).uniform(2, 10, 12):
        curves = pd.DataFrame({"trial": [0, trials], "metric": "performance", "value": 0.5})
        curves = curves.assign(task="t", cell="c", low=0.5, high=0.5)
        figure = plots.learning_curves(curves, width=width)
        figure.draw_without_rendering()
        labels = figure.axes[0].get_xticklabels()
        boxes = [x.get_window_extent() for x in labels if 0 <= x.get_position()[0] <= trials]
        assert len(boxes) >= 2, trials
        assert all(left.x1 + 3 < right.x0 for left, right in pairwise(boxes)), trials


def test_tasks_get_panels_of_their_own_and_text_is_not_mathematics():
    runs = finish(grid(2, problem=["mux6", "$a_$"]), 100)
    figure = plots.survival(analysis.survival(runs))
    assert [len(axes.lines) for axes in figure.axes] == [1, 1]
    figure.savefig(svg := io.StringIO(), format="svg")
    assert "<!-- $a_$ -->" in svg.getvalue()


def test_unbounded_intervals_run_to_the_edge():
    table = analysis.ranking(cells([100, 400, NEVER], [100, 200, 300]))
    (axes,) = plots.ranking(table, "median_converged_at").axes
    assert axes.collections[-1].get_segments()[1][1, 0] == axes.get_xlim()[1]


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


@pytest.mark.parametrize("name", sorted(PLOTS - {"ablation", "course"} - OF_MODELS))
def test_the_wrong_frame_is_answered_with_the_right_one(name):
    wrong = cells([100, 200], [200, 300])
    arguments = {"effects": [{"beta": wrong}], "heat_map": [wrong, "beta", "mu"]}.get(name, [wrong])
    with pytest.raises(InputError, match=r"This plot draws \w+\(.*needs a column"):
        getattr(plots, name)(*arguments)


@pytest.mark.parametrize("plot", [plots.course, plots.ablation])
def test_a_tunings_plots_refuse_a_frame(plot):
    with pytest.raises(InputError, match=r"the whole of tuning\(\), but was given a DataFrame"):
        plot(cells([100, 200]))


@pytest.mark.parametrize("name", sorted(PLOTS))
def test_what_is_no_frame_is_named(name):
    wrong = analysis.summary  # as when the call is forgotten
    arguments = {"effects": [{"beta": wrong}], "heat_map": [wrong, "beta", "mu"]}.get(name, [wrong])
    with pytest.raises(InputError, match=r"This plot draws .*, but was given a function"):
        getattr(plots, name)(*arguments)


def test_a_plot_of_nothing_is_refused():
    with pytest.raises(InputError, match="nothing to plot"):
        plots.effects({})
    with pytest.raises(InputError, match="0 panels"):
        plots.ranking(analysis.ranking(cells([100, 200], [200, 300])), cells=0)


@pytest.fixture
def survival():
    return plots.survival(analysis.survival(cells([100, 200], [200, 300])))


def test_a_pdf_embeds_truetype_and_leaves_the_settings_alone(survival):
    with matplotlib.rc_context({"pdf.fonttype": 3}):
        survival.savefig(pdf := io.BytesIO(), format="pdf")
        assert matplotlib.rcParams["pdf.fonttype"] == 3
    assert b"/FontFile2" in pdf.getvalue() and b"/Type3" not in pdf.getvalue()


def test_no_other_way_to_save_gives_type_3(survival, tmp_path):
    survival.canvas.print_figure(tmp_path / "canvas.pdf")
    with PdfPages(tmp_path / "pages.pdf") as pages:
        pages.savefig(survival)
        survival.savefig(pages, format="pdf")
    for name in "canvas.pdf", "pages.pdf":
        assert b"/Type3" not in (tmp_path / name).read_bytes()
    for save in survival.savefig, survival.canvas.print_figure:
        save(tmp_path / "a.ps")
        assert b"/FontType 3 " not in (tmp_path / "a.ps").read_bytes()


def test_lines_differ_without_their_colours():
    (axes,) = plots.survival(analysis.survival(cells(*[[100]] * 24))).axes
    assert len({(str(line._unscaled_dash_pattern), line.get_marker()) for line in axes.lines}) == 24


def test_symbols_replace_names_and_leave_values_alone():
    runs = finish(grid(1, epsilon0=[1, 2], rules=["a/beta=mu", "mu"]), 100)
    (legend,) = plots.survival(analysis.survival(runs)).legends
    assert [text.get_text() for text in legend.texts[:2]] == [
        "xcs ε₀=1 rules=a/beta=mu",
        "xcs ε₀=1 rules=mu",
    ]


@pytest.mark.filterwarnings("error")  # as when the layout collapses
def test_every_plot_fits_in_one_column():
    design = grid(2, beta=[0.05, 0.2], population_size=[100, 4000], selection=["tournament", "a"])
    runs = finish(design, 50 * np.arange(1, 17))
    table, narrow = analysis.ranking(runs), {"width": plots.ONE_COLUMN}
    pairs = analysis.summary(runs, by=["beta", "selection"])
    for figure in (
        plots.ranking(table, **narrow),
        plots.tradeoff(analysis.tradeoff(table), **narrow),
        plots.survival(analysis.survival(runs), **narrow),
        plots.importance(analysis.importance(runs), **narrow),
        plots.heat_map(pairs, "beta", "selection", "final_performance", **narrow),
        plots.effects(
            {name: analysis.summary(runs, by=name) for name in design.columns[:3]}, **narrow
        ),
    ):
        figure.draw_without_rendering()
        ink = figure.get_tightbbox()
        assert figure.get_figwidth() == plots.ONE_COLUMN >= ink.x1 > ink.x0 >= 0
        assert figure.get_figheight() >= ink.y1 > ink.y0 >= 0
