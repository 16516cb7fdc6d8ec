"""Frames of runs that no sweep made."""

import pandas as pd
import pytest

from lcscore import InputError
from sweep import analysis
from tests.sweep.analysis.synthetic import NEVER, cells, rank_cells

STATISTICS = [analysis.summary, analysis.ranking, analysis.compare, analysis.importance]
STATISTICS += [rank_cells]
FULL = cells([100, 200, NEVER], [500, 600, 700], final_performance=[1, 1, 0.7, 1, 1, 1])


def test_a_parameter_and_a_score_are_enough():
    runs = pd.DataFrame({"rate": [1] * 5 + [2] * 5, "final_performance": range(10)})
    table = analysis.ranking(runs)[["cell", "final_performance", "verdict"]]
    assert table.to_numpy().tolist() == [["rate=2", 7, "best"], ["rate=1", 2, "worse"]]
    assert analysis.importance(runs)["term"].tolist() == ["rate", "seed noise"]


def test_times_and_a_budget_are_enough():
    runs = FULL[["beta", "converged_at", "trials"]]
    assert analysis.summary(runs)["ert"].tolist() == [600, 650]
    assert analysis.survival(runs)["ecdf"].tolist() == analysis.survival(FULL)["ecdf"].tolist()
    assert analysis.compare(runs)["outcome"].item() == "converged_at"


@pytest.mark.parametrize("column", FULL.columns.drop(["beta", "converged_at", "trials"]))
def test_any_other_column_may_be_left_out(column):
    assert analysis.ranking(FULL.drop(columns=column))["ert"].tolist() == [600, 650]


@pytest.mark.parametrize("statistic", [*STATISTICS, analysis.survival])
def test_what_a_frame_lacks_is_named(statistic):
    assert len(statistic(FULL[["beta", "converged_at", "trials"]].set_axis([0] * 6)))
    with pytest.raises(InputError, match=r"lacks an outcome: 'final_performance'.*It has: beta"):
        statistic(FULL[["beta"]])
    with pytest.raises(InputError, match="lacks 'trials'"):
        statistic(FULL.drop(columns="trials"))
    with pytest.raises(InputError, match="'converged_at' must hold numbers"):
        statistic(FULL.assign(converged_at="never"))
