"""`--shard I/N`."""

import random
from collections import Counter

import pytest

from sweep.errors import InputError
from sweep.plan.shares import take_share
from tests.sweep.support import ROOT, ids_of, plan_of

TABLE = "problem=table", f"path={ROOT}/tests/sweep/store/release-0.1.1-study/plants.csv"


def shares(among, *words):
    plan, runs = plan_of(*words)
    taken = (take_share(f"{number}/{among}", plan, runs)[1] for number in range(1, among + 1))
    return [list(plan.specs(own)) for own in taken]


def owners(among, *words):
    found = [(s.identity["run_id"], n) for n, own in enumerate(shares(among, *words)) for s in own]
    assert sorted(int(run_id, 16) for run_id, _ in found) == sorted(ids_of(*words))
    return dict(found)


@pytest.mark.parametrize("seed", range(6))
def test_shares_cover_a_study_once_and_keep_their_runs_as_it_grows(seed):
    draw = random.Random(seed)
    among, problem = draw.randint(1, 12), draw.choice([("problem=mux3",), (*TABLE, "folds=3")])
    axes = {"seed": range(40), "theta": range(1, 9), "algorithm": ["xcs", "ucs"]}
    few = {key: draw.sample(values, draw.randint(1, 2)) for key, values in axes.items()}
    more = {key: draw.sample(values, 2) + few[key] for key, values in axes.items()}
    before, after = (
        owners(among, *problem, *(f"{key}={','.join(map(str, v))}" for key, v in grid.items()))
        for grid in (few, more)
    )
    assert before.items() <= after.items()


def test_a_fold_keeps_its_share_when_it_is_named_alone():
    assert owners(4, *TABLE, "folds=5", "fold=3").items() <= owners(4, *TABLE, "folds=5").items()


@pytest.mark.parametrize(
    ("words", "each"),
    [(["seeds=24"], {3}), (["seeds=30"], {3, 4}), ([*TABLE, "folds=4", "seeds=2"], {1})],
)
def test_every_share_has_as_much_of_each_cell(words, each):
    found = shares(8, "trials=10,1000,1000000", *words)
    counts = [Counter(spec.settings["trials"] for spec in own) for own in found]
    assert {count[trials] for count in counts for trials in (10, 1000, 1000000)} == each


@pytest.mark.parametrize("words", [["theta=range(1,801)"], ["seed=range(0,6400,8)"]])
def test_runs_that_fill_no_round_are_spread_as_by_chance(words):
    assert all(abs(len(own) - 100) < 4 * (100 * 7 / 8) ** 0.5 for own in shares(8, *words))


@pytest.mark.parametrize("text", ["0/8", "9/8", "3", "/8", "3/0", "a/b", "1/1000000", "-1/8"])
def test_a_bad_share_is_named(text):
    with pytest.raises(InputError, match="counted from 1"):
        take_share(text, *plan_of())
