import numpy as np
import pytest

from sweep.report.finding import finding
from sweep.report.task import Task
from sweep.results import Results
from tests.sweep.analysis.synthetic import finish, grid


def sentences(design, times):
    return finding(Task("mux6", Results(None, finish(design, times))))


@pytest.mark.parametrize(
    ("best", "expected"),
    [
        (0.25, "nu=0.25 (low end) lies on the grid's edge"),
        (0.5, "No best value lies on an edge"),
        (1.0, "No best value lies on an edge"),  # a probability can go no higher
    ],
)
def test_the_edge_of_the_grid(best, expected):
    design = grid(2, nu=[0.25, 0.5, 1.0])
    assert expected in sentences(design, np.where(design["nu"] == best, 100, 500))["Grid edge"]


@pytest.mark.parametrize(
    ("seeds", "gaps", "expected"),
    [
        (10, [0, 200, 400], "significantly better than the other 2 cells"),
        (10, [0, 0, 400], "significantly better than 1 cell and cannot be told from 1 cell"),
        (10, [0, 0, 0], "cannot be told from the other 2 cells"),
        (6, [0, 200, 400], "telling 3 cells apart takes at least 7 seeds"),
    ],
)
def test_how_sure(seeds, gaps, expected):
    design = grid(seeds, nu=[0.2, 0.4, 0.6])
    assert expected in sentences(design, 100 + design["seed"] + np.repeat(gaps, seeds))["How sure"]


def test_two_unrelated_settings_have_no_edge():
    design = grid(2, nu=[0.25, 0.5])
    design["beta"] = design["nu"] / 2
    assert "Grid edge" not in sentences(design, np.where(design["nu"] == 0.25, 100, 500))


def test_a_large_share_from_few_noisy_runs_is_not_announced():
    found = sentences(grid(3, nu=[0.2, 0.4]), [100, 300, 200, 500, 250, 400])
    assert "no clear effect" in found["What matters"]


def test_a_tie_has_no_best_value():
    design = grid(2, nu=[0.25, 0.5, 0.75])
    found = sentences(design, np.where(design["nu"] < 0.75, 100, 500))
    assert found["First of 2 tied cells"] == "xcs nu=0.25"
    assert found["How sure"].startswith("It cannot be told from 1 cell. For 1 there are too few")
    assert "low end" not in found["Grid edge"]
