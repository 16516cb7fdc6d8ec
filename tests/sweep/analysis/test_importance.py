import numpy as np
import pandas as pd
import pytest
import scipy.stats

from lcscore import InputError
from sweep.analysis import importance
from tests.sweep.analysis.synthetic import NEVER, cells, finish, grid

LEVELS = [-1, 0, 1]


def shares(runs, **options):
    return importance(runs, **options).dropna(subset="term").set_index("term")["share"]


def planted(design):
    """On the full grid: beta 2400, mu 600, their product 400, noise 900; nu and alpha nothing."""
    beta, mu = design["beta"], design["mu"]
    noise = np.random.default_rng(0).normal(0, 30, len(design))
    return finish(design, 500 + 60 * beta + 30 * mu + 30 * beta * mu + noise)


def full_grid(seeds):
    return grid(seeds, nu=LEVELS, beta=LEVELS, alpha=LEVELS, mu=LEVELS)


def test_shares_worked_on_paper():
    # Cell means 100, 200, 300, 600: sums of squares 90,000, 40,000 and 10,000. Each run is 50
    # off its mean, so noise is 5,000. The seeds disagree only on mu, whose contrast is 300 for
    # one and 100 for the other: its mean has a variance of 10,000, which mu is charged.
    times = [50, 150, 250, 150, 250, 350, 650, 550]
    parts = pd.Series({"beta": 90_000, "mu": 30_000, "beta × mu": 10_000}) / 4
    parts["seed noise"] = 5000
    found = shares(finish(grid(2, beta=[1, 2], mu=[1, 2]), times))
    assert found.to_dict() == pytest.approx((parts / parts.sum()).to_dict())


def test_planted_shares_are_recovered():
    found = shares(planted(full_grid(20)))
    truth = pd.Series({"beta": 2400, "mu": 600, "beta × mu": 400, "seed noise": 900}) / 4300
    assert found[truth.index].tolist() == pytest.approx(truth.tolist(), abs=0.03)
    assert found.drop(truth.index).max() < 0.005
    assert found.sum() == pytest.approx(1)


def sobol(seeds):
    names = ["nu", "beta", "alpha", "mu"]
    points = pd.DataFrame(scipy.stats.qmc.Sobol(4, rng=0).random(256) * 2.4 - 1.2, columns=names)
    return points.merge(grid(seeds), how="cross")


@pytest.mark.parametrize(
    "design",
    [
        pytest.param(full_grid(1), id="one seed"),
        pytest.param(full_grid(6)[:260], id="half finished"),
        pytest.param(full_grid(6).sample(frac=0.4, random_state=0), id="unbalanced"),
        pytest.param(full_grid(6).query("beta * nu >= 0 and beta + nu > -2"), id="correlated"),
        pytest.param(full_grid(9).query("seed < 2 or nu == beta"), id="extended"),
        pytest.param(sobol(3), id="sobol"),
        pytest.param(sobol(1), id="sobol with one seed"),
    ],
)
def test_the_planted_parameter_leads_and_a_dummy_gets_about_none(design):
    found = shares(planted(design)).drop(["seed noise", "higher orders"], errors="ignore")
    assert found.idxmax() == "beta"
    assert found.filter(regex="nu|alpha").max() < 0.03


def test_pure_noise_is_called_noise():
    design = full_grid(5)
    found = shares(finish(design, np.random.default_rng(0).normal(500, 50, len(design))))
    assert found["seed noise"] > 0.9


def test_luck_that_cells_share_is_not_taken_for_an_effect():
    """`mu` changes which random path a seed follows, and nothing else."""
    rng = np.random.default_rng(0)
    design = grid(5, problem=[f"p{n}" for n in range(60)], mu=range(4), beta=range(5))
    luck = rng.normal(0, 50, (60, 4, 1, 5)) + rng.normal(0, 10, (60, 4, 5, 5))
    mu = importance(finish(design, 500 + luck.ravel())).query("term == 'mu'")
    assert (mu["p_value"] <= 0.05).sum() <= 8  # three standard deviations above 5%
    assert mu["share"].median() < 0.01


def test_p_values_are_those_of_the_paired_t_test_for_two_cells():
    times = np.random.default_rng(0).normal(500, 50, (2, 8))
    p_value = importance(cells(*times)).set_index("term").loc["beta", "p_value"]
    assert p_value == pytest.approx(scipy.stats.ttest_rel(*times).pvalue)


def test_zipped_axes_are_one_term():
    design = grid(5, beta=LEVELS, mu=LEVELS)
    table = importance(planted(design.assign(theta=10 - design["beta"] ** 3)))
    assert table["term"][0] == "(beta, theta)"
    assert "move together" in table["note"][0]


def test_each_algorithm_has_its_own_shares():
    xcs = planted(grid(5, beta=LEVELS, mu=LEVELS))
    other = finish(grid(2, mu=[1, 2]), [100, 110, 500, 510], algorithm="zcs")
    table = importance(pd.concat([xcs, other]))
    assert table.groupby("algorithm")["term"].first().to_dict() == {"xcs": "beta", "zcs": "mu"}
    assert "beta" not in table.query("algorithm == 'zcs'")["term"].tolist()


def test_without_convergence_final_performance_is_explained():
    runs = cells([NEVER] * 2, [NEVER] * 2, final_performance=[0.5, 0.51, 0.8, 0.81])
    assert importance(runs).loc[0, ["outcome", "term"]].tolist() == ["final_performance", "beta"]


@pytest.mark.parametrize(
    ("runs", "why"),
    [
        (cells([100, 200]), "Only one setting"),
        (cells([100, 100], [100, 100]), "same result"),
        (cells([100], [200]), "one seed per cell"),
        (planted(sobol(2)[:28]), "too few to tell the parameters apart"),
        (planted(sobol(2)[:64]), "too few cells to estimate interactions"),
        (planted(grid(2, beta=LEVELS, mu=LEVELS).query("beta * mu == 0")), "does not cross"),
    ],
)
def test_what_cannot_be_known_is_said(runs, why):
    assert why in " ".join(importance(runs).query("share.isna()")["note"])


def test_other_outcomes():
    runs = cells([100, 200], [200, 100], macroclassifiers=[10, 10, 90, 90])
    assert shares(runs, outcome="macroclassifiers")["beta"] == 1
    with pytest.raises(InputError, match="leaves out the runs that failed"):
        importance(runs, outcome="converged_at")
