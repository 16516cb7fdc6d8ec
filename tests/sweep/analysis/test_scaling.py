import numpy as np
import pandas as pd
import pytest
import scipy

from lcscore import InputError
from sweep import plots
from sweep.analysis.scaling import fit_line, scaling, time_points
from tests.sweep.analysis.synthetic import finish, grid

BITS = [6, 11, 20, 37, 70]


def laws_of(time, at=None, design=None, **columns):
    design = grid(15, bits=BITS) if design is None else design
    noise = np.random.default_rng(0).lognormal(0, 0.1, len(design))
    columns = {"problem": "multiplexer", "trials": 10**9} | columns
    runs = finish(design, (time(design) * noise).round(), **columns)
    return scaling(time_points(runs, "median_converged_at"), "bits", "median_converged_at", at)


def test_exact_points_give_students_interval():
    x, y = np.arange(6.0), np.array([0.1, 0.9, 2.2, 2.9, 4.2, 4.8])
    line, reference = fit_line(x, y, 0 * x, 0 * x), scipy.stats.linregress(x, y)
    reach = scipy.stats.t.ppf(0.975, 4) * reference.stderr
    expected = reference.slope + np.array([0, -reach, reach])
    assert line.summarise(line.slope) == pytest.approx(expected, abs=0.03 * reach)


def test_intervals_cover_when_the_largest_points_are_censored():
    x, random, covered = np.arange(7.0), np.random.default_rng(0), 0
    for _ in range(100):
        y = x + random.normal(0, 0.4, 7)
        line = fit_line(x, y.clip(max=4.5), np.full(7, 0.1), (y > 4.5).astype(int))
        _, low, high = line.summarise(line.slope)
        covered += low <= 1 <= high
    assert covered >= 88  # true coverage of 95% gives fewer once in 700 times


@pytest.mark.parametrize(
    ("law", "exponent", "time"),
    [("power", 2, lambda bits: 50 * bits**2), ("exponential", 0.1, lambda b: 900 * np.exp(b / 10))],
)
def test_the_true_law_is_named_and_predicts(law, exponent, time):
    best, other = laws_of(lambda runs: time(runs["bits"]), at=100).to_dict("records")
    assert (best["law"], best["verdict"], other["verdict"]) == (law, "better", "worse")
    assert best["exponent_low"] < exponent < best["exponent_high"] < 1.1 * exponent
    assert best["predicted_low"] < time(100) < best["predicted_high"]


def test_a_series_is_named_by_all_of_its_zipped_axes():
    design = grid(3, bits=BITS, beta=[0.1, 0.2])
    laws = laws_of(lambda runs: runs["bits"] ** 2, design=design.assign(mu=design["beta"] / 2))
    names = {"xcs on multiplexer beta=0.1 mu=0.05", "xcs on multiplexer beta=0.2 mu=0.1"}
    assert set(laws["series"]) == names


def test_a_time_beyond_the_budget_is_neither_dropped_nor_taken_for_the_budget():
    def power(runs, trials):
        return laws_of(runs, trials=trials).set_index("law").loc["power"]

    # On the line, a bound far below it changes nothing. Taken as a value, it would flatten it.
    harmless = power(lambda runs: 50 * runs["bits"] ** 2, 90_000)
    assert harmless["censored"] == 1 and harmless["exponent"] == pytest.approx(2, abs=0.1)
    # A bound far above the line of the others must steepen it.
    telling = power(lambda runs: 50 * runs["bits"] ** 2 * np.where(runs["bits"] > 40, 99, 1), 5e6)
    assert telling["censored"] == 1 and telling["exponent"] > 2.5


def test_what_moves_with_the_size_splits_no_series():
    design = grid(7, bits=[6, 11, 20], mu=[0.1, 0.2])
    design = design.assign(problem="mux" + design["bits"].astype(str), beta=1 / design["bits"])
    laws = laws_of(
        lambda runs: 1000 * runs["bits"] / runs["mu"], design=design, problem=design["problem"]
    )
    assert laws["series"].unique().tolist() == [f"xcs on multiplexer mu={mu}" for mu in (0.1, 0.2)]
    assert (laws["sizes"] == 3).all()
    assert len(plots.scaling(laws, width=plots.ONE_COLUMN).axes) == 2


def test_two_versions_are_never_one_series():
    design = grid(7, bits=BITS)
    version = np.where(design["bits"] > 20, "new", "old")
    laws = laws_of(lambda runs: 1000 * runs["bits"], design=design, core_version=version)
    assert laws["sizes"].tolist() == [3, 3, 2, 2]


def test_a_size_may_have_any_name():
    design = grid(7, size=[2, 4, 8])
    runs = finish(design, 50 * design["size"], problem="mine")
    assert scaling(time_points(runs, "ert"), "size", "ert")["exponent"][0] == pytest.approx(1, 1e-3)


def test_too_few_sizes_give_no_interval_and_no_verdict():
    for trials, slope in (7000, 2), (2500, np.nan), (10, np.nan):
        laws = laws_of(lambda runs: 50 * runs["bits"] ** 2, trials=trials)
        assert set(laws["verdict"]) == {"too few sizes"} and laws["exponent_low"].isna().all()
        assert pd.isna(laws["exponent"][0]) == np.isnan(slope)
        assert plots.scaling(laws).axes[0].has_data()
    with pytest.raises(InputError, match="several values of bits"):
        laws_of(lambda runs: runs["bits"], design=grid(3, bits=[6]))
