import numpy as np
import pandas as pd
import pytest

from lcscore import InputError
from sweep.analysis import compare, importance, rank_cells, summary, survival, to_csv
from tests.sweep.analysis.synthetic import finish, grid

APART = {
    "problem": ["mux6", "mux11"],
    "trials": [1000, 2000],
    "core_version": ["1", "2"],
    "reward_noise": [0.0, 50.0],
    "target": [0.9, 0.99],
    "input_digest": ["a", "b"],
}


@pytest.mark.parametrize("column", APART)
def test_tasks_are_pooled_only_when_asked(column):
    design = grid(3, beta=[0.1, 0.2], **{column: APART[column]})
    runs = finish(design, 100 + 10 * np.arange(len(design)))
    assert summary(runs, by="beta")["runs"].tolist() == [3] * 4
    assert summary(runs)["rank"].tolist() == [1, 2, 1, 2]
    for analyse in (survival, compare, importance):
        assert analyse(runs)["task"].nunique() == 2
    assert summary(runs, by="beta", pool=column)["runs"].tolist() == [6, 6]


def test_pooling_problems_pools_their_defaults_but_not_their_budgets():
    small = finish(grid(2, beta=[0.1, 0.2]), 100, bits=6, population_size=400)
    large = small.assign(problem="mux11", bits=11, population_size=800)
    assert summary(pd.concat([small, large]), pool="problem")["runs"].tolist() == [4, 4]
    assert len(summary(pd.concat([small, large.assign(trials=5000)]), pool="problem")) == 4


def test_mixed_algorithms_share_a_task_and_keep_their_collapsed_axes():
    xcs = finish(grid(2, beta=[0.1, 0.2]), 100, theta=3, c_bid=np.nan)
    other = finish(grid(2, c_bid=[0.1]), 300, algorithm="bucket_brigade", core_version="b", theta=9)
    runs = pd.concat([xcs, other])
    table = summary(runs)
    assert table["task"].unique().tolist() == ["mux6"]
    assert table["cell"].tolist() == ["xcs beta=0.1", "xcs beta=0.2", "bucket_brigade"]
    assert table["theta"].tolist() == [3, 3, 9]
    assert summary(runs, by=[])["runs"].tolist() == [4, 2]


def test_the_closing_table_ranks_a_problem_across_budgets():
    runs = finish(grid(1, problem=["a", "b"], trials=[1000, 2000]), [500, 100, 100, 500])
    assert rank_cells(runs)[["problem", "rank", "trials"]].to_numpy().tolist() == [
        ["a", 1, 2000],
        ["a", 2, 1000],
        ["b", 1, 1000],
        ["b", 2, 2000],
    ]


def test_a_moved_file_is_the_same_problem():
    runs = finish(grid(4), 100, path=["/a", "/a", "/b", "/b"], input_digest="same")
    assert summary(runs)["runs"].tolist() == [4]


def test_close_values_get_different_labels():
    assert summary(finish(grid(1, mu=[0.100001, 0.100002]), 100))["cell"].is_unique


def test_bad_input_is_named():
    runs = finish(grid(2), 100)
    with pytest.raises(InputError, match="no column 'bta'"):
        summary(runs, by="bta")
    with pytest.raises(InputError, match="no finished runs"):
        summary(runs[:0])


def test_text_stays_text_in_csv(tmp_path):
    texts = ["=1+1", "@x", " -2+3", "+A1", "\t=1", 'a,"b"\n=c', "β"]
    to_csv(pd.DataFrame({"=name": texts, "number": -1.5}), tmp_path / "table.csv")
    table = pd.read_csv(tmp_path / "table.csv")
    assert table["'=name"].tolist() == [f"'{text}" for text in texts[:5]] + texts[5:]
    assert (table["number"] == -1.5).all()
