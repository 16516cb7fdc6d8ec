import numpy as np
import pytest

from sweep.analysis import compare, importance, ranking, summary
from sweep.analysis.caveats import caveats
from tests.sweep.analysis.synthetic import NEVER, cells, finish, grid, rank_cells


def scoring(*scores, **columns):
    """A cell for each list of final performances. No run converges."""
    never = [[NEVER] * len(cell) for cell in scores]
    measures = dict.fromkeys(["final_performance", "mean_performance"], np.concatenate(scores))
    return cells(*never, **measures | columns)


def nothing_learnt(runs):
    said = [
        set(ranking(runs)["verdict"]) == {"nothing learnt"},
        rank_cells(runs)["nothing_learnt"].all(),
        importance(runs)["note"].str.startswith("Nothing was learnt").fillna(False).all(),
    ]
    assert len(set(said)) == 1
    return said[0]


@pytest.mark.parametrize(
    ("scores", "columns", "expected"),
    [
        pytest.param([[0.5] * 30, [0.49988] * 30], {}, True, id="a sure but empty difference"),
        pytest.param([[0.4, 0.62, 0.55], [0.45, 0.5, 0.6]], {}, True, id="noise"),
        pytest.param([[0.9, 0.91], [0.89, 0.9]], {"chance": 0.9}, True, id="the majority"),
        pytest.param([[0.5] * 5, [0.53, 0.54] * 3], {}, False, id="a small, steady gain"),
        pytest.param([[0.5], [0.6]], {}, False, id="one seed"),
        pytest.param([[0.5] * 29 + [0.9], [0.5] * 30], {}, False, id="one run in thirty"),
        pytest.param([[1.0] * 3, [0.995] * 3], {"chance": 0.995}, False, id="a rare class"),
        pytest.param([[0.5] * 3, [0.5] * 3], {"problem": "mine"}, False, id="chance unknown"),
    ],
)
def test_when_nothing_was_learnt(scores, columns, expected):
    assert nothing_learnt(scoring(*scores, **columns)) == expected


def test_meeting_a_target_that_chance_meets_is_not_learning():
    runs = cells([100] * 3, [200] * 3, final_performance=0.5, mean_performance=0.5)
    assert nothing_learnt(runs.assign(target=0.4))
    assert not nothing_learnt(runs)


def test_the_luckiest_of_many_cells_at_chance_is_seldom_named():
    design = grid(5, trials=range(1000, 1300), beta=range(20))
    scores = np.random.default_rng(0).normal(0.5, 0.04, len(design))
    runs = finish(design, NEVER, final_performance=scores, window=design["trials"])
    table = rank_cells(
        runs.assign(mean_performance=np.random.default_rng(1).binomial(1000, 0.5, len(runs)) / 1000)
    )
    assert 0.94 <= table["nothing_learnt"].mean() < 1


def test_where_test_trials_alone_show_learning_they_rank_and_compare_the_cells():
    tests = np.repeat([0.6, 0.8], 8) + np.tile(np.arange(8) / 100, 2)
    runs = scoring([0.505] * 8, [0.5] * 8, mean_performance=tests)
    table = ranking(runs)
    assert table["verdict"].tolist() == ["best in test trials only", "worse"]
    assert table["measures_disagree"].all()
    for ranked in table, summary(runs), rank_cells(runs):
        assert ranked["beta"].tolist() == [1, 0]
    for frame in table, compare(runs), importance(runs):
        assert set(frame["outcome"]) == {"auc"}


@pytest.mark.parametrize(
    ("final", "tests", "verdict", "disagree"),
    [
        (0.8, 0.5, "best in the final check only", True),
        (0.6, 0.9, "best", True),
        (0.9, 0.7, "best", False),
        (0.5, 0.52, "nothing learnt", False),  # within the noise of 1,000 test trials
    ],
)
def test_when_the_two_measures_disagree(final, tests, verdict, disagree):
    cell = ranking(scoring([final], mean_performance=tests)).iloc[0]
    assert (cell["verdict"], cell["measures_disagree"]) == (verdict, disagree)


def test_a_tie_is_no_lead_and_training_rows_are_named():
    runs = scoring([1.0] * 8, [1.0] * 8, [0.8] * 8)
    assert ranking(runs)["verdict"].tolist() == ["tied", "tied", "worse"]
    runs = runs.assign(validation_share=0.0)
    assert ranking(runs)["verdict"].tolist() == [*["tied on training rows"] * 2, "worse"]
    assert ranking(runs[8:])["verdict"].tolist() == ["best on training rows", "worse"]
    assert compare(runs[8:])["verdict"].item() == "different on training rows"


def test_a_group_of_cells_does_not_hide_the_one_that_learnt():
    runs = scoring(*[[0.5] * 3] * 20, [0.6] * 3)
    assert ranking(runs, by=[])["verdict"].item() == "best"


def test_chance_follows_the_problems_settings_and_is_unknown_without_them():
    runs = finish(grid(1, max_steps=[10.0, 50.0]), 100, problem="woods1", slip=0.0)
    assert summary(runs)["chance"].isna().all()
    short, long = summary(runs.assign(layout="woods1"))["chance"]
    assert 1.6875 / 10 < short < 1 and 1.6875 / 50 < long < short


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"epsilon0": 999}, False),
        ({"epsilon0": 1000}, True),
        ({"epsilon0": 1500, "reward_noise": 500}, False),
        ({"epsilon0": 1500, "reward_noise": 10}, True),
        ({"epsilon0": 1500, "reward_noise": 10, "problem": "maze4", "gamma": 0.99}, False),
        ({"epsilon0": 1500, "problem": "maze4", "gamma": 1.0}, True),
        ({"epsilon0": 1500, "initial_prediction": 5000}, False),
        ({"epsilon0": 1500, "problem": "mine"}, False),
        ({"epsilon0": 10, "problem": "gymnasium", "reward_scale": 1}, True),
        ({"epsilon0": 1500, "problem": "gymnasium", "reward_scale": 10_000}, False),
        (
            {"epsilon0": 10, "problem": "gymnasium", "reward_scale": 1, "mean_performance": -200},
            False,
        ),
    ],
)
def test_when_epsilon0_exceeds_any_error(settings, said):
    assert len(caveats(cells([100], **settings))) == said


def test_problems_that_differ_only_in_their_own_parameters_and_budget_need_no_word():
    design = grid(1, problem=["mux6", "mux11"], beta=[0.1, 0.2])
    assert caveats(finish(design, 100, bits=[6, 6, 11, 11], trials=[500, 500, 900, 900])) == []
    # As when a parameter takes its default where it has no effect.
    assert caveats(finish(design, 100, gamma=[0.71, 0.71, 0.9, 0.9])) == []
