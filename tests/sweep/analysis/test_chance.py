import numpy as np
import pytest

from sweep.analysis import importance, rank_cells, ranking, summary
from sweep.analysis.caveats import caveats
from tests.sweep.analysis.synthetic import NEVER, cells, finish, grid


def scoring(*scores, **columns):
    """A cell for each list of final performances. No run converges."""
    never = [[NEVER] * len(cell) for cell in scores]
    return cells(*never, final_performance=np.concatenate(scores), **columns)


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
    assert nothing_learnt(cells([100] * 3, [200] * 3, final_performance=0.5, target=0.4))
    assert not nothing_learnt(cells([100] * 3, [200] * 3, final_performance=0.5))


def test_the_luckiest_of_many_cells_at_chance_is_seldom_named():
    design = grid(5, trials=range(1000, 1300), beta=range(20))
    scores = np.random.default_rng(0).normal(0.5, 0.04, len(design))
    table = rank_cells(finish(design, NEVER, final_performance=scores, window=design["trials"]))
    assert 0.94 <= table["nothing_learnt"].mean() < 1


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
