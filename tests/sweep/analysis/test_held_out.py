"""The score on a table's test rows, from runs whose confusion matrices are given."""

import json

import numpy as np
import pandas as pd
import pytest
import scipy

from benchmarks import random_labels
from lcscore import InputError
from sweep import analysis
from sweep.analysis.held_out import confusion, ranked_by

RIGHT, WRONG = [[30, 0], [0, 10]], [[0, 30], [10, 0]]


def run(counts, validated=0.5, **values):
    counts = np.array(counts)
    return {
        **{"algorithm": "ucs", "problem": "table", "input_digest": "d", "beta": 0.1, "seed": 0},
        **{"folds": None, "fold": 0, "validation_share": 0.2, "test_unmatched": 0.0},
        "final_performance": validated,
        "validation_balanced_accuracy": validated,
        "test_performance": counts.trace() / counts.sum(),
        "test_balanced_accuracy": np.nan,
        "confusion": json.dumps(counts.tolist()),
        **values,
    }


def held_out(*runs):
    (row,) = analysis.held_out(pd.DataFrame(runs)).to_dict("records")
    return row


def width(row, score="accuracy"):
    return row[f"{score}_high"] - row[f"{score}_low"]


def test_one_run_has_the_exact_interval_of_its_rows():
    row = held_out(run([[27, 3], [6, 4]], test_unmatched=0.25))
    exact = scipy.stats.binomtest(31, 40).proportion_ci()
    assert (row["accuracy_low"], row["accuracy_high"]) == pytest.approx(tuple(exact))
    assert (row["accuracy"], row["majority"], row["unmatched"]) == (31 / 40, 0.75, 0.25)
    assert row["balanced_accuracy"] == pytest.approx((0.9 + 0.4) / 2)


def test_more_seeds_do_not_make_the_rows_more_and_their_spread_widens_the_interval():
    alone = held_out(run([[20, 10], [0, 10]]))
    alike = held_out(*(run([[20, 10], [0, 10]], seed=seed) for seed in range(50)))
    spread = held_out(*(run([[n, 30 - n], [0, 10]], seed=n) for n in (12, 20, 28)))
    assert alone["accuracy"] == alike["accuracy"] == spread["accuracy"] == 0.75
    assert width(alone) == pytest.approx(width(alike))
    assert width(spread) > 1.5 * width(alone)


def test_each_fold_chooses_by_its_own_validation_rows():
    runs = [
        run(RIGHT, 0.9, folds=2, fold=0, beta=0.1),
        run(WRONG, 0.1, folds=2, fold=0, beta=0.2),
        run(RIGHT, 0.6, folds=2, fold=1, beta=0.1),  # the best cell over all folds, and in tests
        run(WRONG, 0.7, folds=2, fold=1, beta=0.2),
    ]
    row = held_out(*runs)
    assert (row["accuracy"], row["test_rows"], row["chosen_on"]) == (0.5, 80, "validation rows")
    counts = confusion(pd.DataFrame(runs), lambda digest: ["a", "b"])
    assert counts.set_index(["true", "predicted"])["rows"].to_dict() == {
        **{("a", "a"): 30, ("a", "b"): 30, ("b", "a"): 10, ("b", "b"): 10}
    }


@pytest.mark.parametrize("counts", [(RIGHT, WRONG), (WRONG, RIGHT)])
def test_without_validation_rows_not_even_a_tie_is_broken_by_test_rows(counts):
    row = held_out(*(run(c, 1, beta=b, validation_share=0) for b, c in enumerate(counts)))
    assert (row["cell"], row["chosen_on"]) == ("ucs beta=0", "training rows")


def test_balanced_accuracy_pools_folds_that_lack_a_class():
    runs = run([[9, 0], [1, 0]], folds=2), run([[10, 0], [0, 0]], folds=2, fold=1)
    assert held_out(*runs)["balanced_accuracy"] == 0.5


def test_ranking_by_balanced_accuracy_passes_over_the_cell_that_ignores_a_class():
    lazy = run([[30, 0], [10, 0]], 0.75, beta=0.1, validation_balanced_accuracy=0.5)
    runs = pd.DataFrame([lazy, run([[21, 9], [3, 7]], 0.7, beta=0.2)]).assign(trials=10)
    balanced = ranked_by(runs, "balanced_accuracy")
    assert [analysis.held_out(r)["balanced_accuracy"][0] for r in (runs, balanced)] == [0.5, 0.7]
    assert analysis.summary(balanced).loc[0, ["beta", "chance"]].tolist() == [0.2, 0.5]


def test_a_fold_is_no_parameter_and_its_luck_is_no_effect():
    random = np.random.default_rng(0)
    runs = pd.DataFrame(
        run(RIGHT, 0.8 + 0.02 * fold + random.normal(0, 0.01), folds=5, fold=fold, beta=beta)
        for beta in (0.1, 0.2, 0.3)
        for fold in range(5)
    ).assign(chance=0.5)
    assert analysis.summary(runs)[["runs", "seeds"]].to_numpy().tolist() == [[5, 1]] * 3
    assert analysis.importance(runs)["p_value"].isna().all()  # one seed shows no noise


def test_runs_that_each_split_the_rows_anew_give_no_held_out_score():
    with pytest.raises(InputError, match="each seed split the rows anew"):
        held_out(run(RIGHT, confusion=None))


@pytest.mark.parametrize("folds", [None, 2])
def test_on_random_labels_the_best_cell_is_at_chance(folds):
    cells = random_labels.CELLS[:5]
    table = random_labels.scores(random_labels.swept(n, folds, 1, cells) for n in range(100))
    assert random_labels.covering(table, "accuracy") >= 90
    assert abs(table["accuracy"].mean() - 0.5) < 3 * table["accuracy"].sem()


def test_copies_of_a_row_count_as_one_in_the_interval():
    once, thrice = (
        held_out(run([[7, 3], [4, 6]])),
        held_out(run([[21, 9], [12, 18]], test_copies=3)),
    )
    assert width(thrice) == pytest.approx(width(once))
