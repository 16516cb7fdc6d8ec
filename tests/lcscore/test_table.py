import itertools
import json
import subprocess
import sys

import numpy as np
import pytest

import lcscore
from lcscore import InputError
from lcscore.interface.spaces import LEVELS, MISSING
from lcscore.runs.experiment import Experiment
from lcscore.runs.readiness import digest
from lcscore.tables import Attribute, Table, examples
from lcscore.tables.encodings import AsBits, AsLevels, Scale, thresholds
from lcscore.tables.examples import best_column

ROWS = itertools.product(["red", "green", "blue"], "01", [0.5, 1.5, 2.5, 3.5], range(10))
CLEAN = "colour,flag,size,noise,class\n" + "".join(
    f"{colour},{flag},{size},{noise},{'yes' if (colour == 'red') != (size > 2) else 'no'}\n"
    for colour, flag, size, noise in ROWS
)


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="table.csv"):
        (tmp_path / name).write_text(text)
        return str(tmp_path / name)

    return saved


def table_of(values, labels):
    values = np.array(values, float).reshape(len(labels), -1)
    attributes = tuple(Attribute(f"x{i}") for i in range(values.shape[1]))
    return Table(attributes, values, "class", ("a", "b", "c"), np.array(labels))


def test_xcs_generalises_to_rows_it_never_saw(saved):
    settings = {"path": saved(CLEAN), "bins": 10, "population_size": 1000, "trials": 20_000}
    summary = lcscore.run("xcs", "table", settings).summary
    assert summary["final_performance"] == summary["validation_balanced_accuracy"] == 1
    assert summary["test_performance"] == summary["test_balanced_accuracy"] == 1
    assert json.loads(summary["confusion"]) == [[24, 0], [0, 24]]
    assert summary["test_unmatched"] == 0
    assert summary["converged_at"] is None  # no target was given
    assert lcscore.run("xcs", "table", settings | {"target": 0.95}).summary["converged_at"]


def test_ties_and_rows_that_no_rule_matches_go_to_the_commonest_class():
    """Each row is an input of its own, so the rules of the training rows match no other."""
    flags = tuple(Attribute(f"x{i}", ("no", "yes")) for i in range(50))
    table = Table(flags, np.eye(50), "class", ("a", "b", "c"), np.repeat([0, 1, 2], [10, 30, 10]))
    settings = {"bins": 2, "p_wildcard": 0, "mu": 0, "theta": 1e9, "trials": 500}
    summary = lcscore.run("xcs", "table", settings, 0, {"path": table.to_bytes()}).summary
    assert json.loads(summary["confusion"]) == [[0, 2, 0], [0, 6, 0], [0, 2, 0]]
    assert summary["test_unmatched"] == 1
    assert summary["test_performance"] == summary["final_performance"] == 0.6
    assert summary["test_balanced_accuracy"] == summary["validation_balanced_accuracy"] == 1 / 3
    assert summary["mean_performance"] == pytest.approx(0.6, abs=0.07)  # three standard errors

    problem = Experiment("xcs", "table", settings, 0, {"path": table.to_bytes()}).problem
    for values, answer in [([5, 5 - 1e-12, 5], 1), ([5, 4.999, 5], 0), ([-1, -2, -0.5], 2)]:
        problem.values[:] = values
        assert problem.answer() == answer


def test_the_rows_follow_from_the_split_seed_and_not_from_the_seed(saved):
    settings = {"path": saved(CLEAN)}

    def parts(seed, **more):
        problem = Experiment("xcs", "table", settings | more, seed).problem
        rows = problem.training_rows, problem.watched_rows, problem.examples.test
        return [part.tolist() for part in rows]

    assert [len(part) for part in parts(0)] == [144, 48, 48]
    assert parts(0) == parts(1) != parts(0, split_seed=1)
    training, watched, test = parts(0, validation_share=0)
    assert watched == training
    assert sorted(training + test) == list(range(240))
    tested = [row for fold in range(3) for row in parts(0, folds=3, fold=fold)[2]]
    assert sorted(tested) == list(range(240))


def test_test_rows_have_no_part_in_a_run_until_its_end(saved):
    def run(test_rows):
        test_path = saved("colour,flag,size,noise,class\n" + test_rows, "test.csv")
        settings = {"path": saved(CLEAN), "test_path": test_path, "validation_share": 0}
        return lcscore.run("xcs", "table", settings | {"trials": 1000})

    one, other = run("red,0,0.5,3,yes\n"), run("blue,1,-90,1000,no\n" * 200)
    for name in "curve", "population":
        np.testing.assert_equal(getattr(one, name), getattr(other, name))
    assert np.sum(json.loads(other.summary["confusion"])) == 200


def test_a_target_that_the_majority_meets_is_refused():
    inputs = {"path": table_of(range(100), [0] * 90 + [1] * 10).to_bytes()}
    with pytest.raises(InputError, match=r"target=0\.9 is no higher than the majority's share"):
        lcscore.check("xcs", "table", {"target": 0.9}, inputs)
    lcscore.check("xcs", "table", {"target": 0.91}, inputs)


def test_a_level_is_a_mid_rank_quantile():
    scale = Scale(np.array([10.0, 20, 20, 1000]))
    numbers = [-5, 10, 15, 20, 510, 1000, 1e9]
    assert scale.levels(numbers).tolist() == [1250, 1250, 3125, 5000, 6875, 8750, 8750]
    assert scale.numbers(np.array([0, 3125, 6875, LEVELS])).tolist() == [10, 15, 510, 1000]


def test_the_scale_of_a_long_column_stays_small_and_even():
    numbers = np.random.default_rng(0).lognormal(size=100_000)
    scale = Scale(numbers)
    assert len(scale.values) <= LEVELS + 1
    assert np.abs(scale.levels(np.sort(numbers)) - np.arange(100_000) // 10).max() <= 1


def test_bins_hold_equally_many_training_rows():
    assert thresholds(np.arange(120.0) ** 2, 4).tolist() == [29**2, 59**2, 89**2]
    assert thresholds(np.array([3.0, 1, 1, 2]), 4).tolist() == [1, 2]


@pytest.mark.parametrize(("common", "expected"), [(0, 0), (100, 69)])
def test_a_column_that_is_mostly_one_extreme_keeps_its_information(common, expected):
    assert thresholds(np.array([common] * 160 + list(range(30, 70))), 4).tolist() == [expected]


def test_a_gap_is_missing_among_levels_and_the_median_among_bits():
    table = table_of([[1, np.nan], [2, np.nan], [3, np.nan], [np.nan, 7]], [0, 1, 0, 1])
    training = np.arange(3)
    levels = AsLevels(table, training).encode(table.values)
    assert levels.tolist() == [[1666, MISSING], [5000, MISSING], [8333, MISSING], [MISSING, 5000]]
    assert (AsBits.of(table, training, 4).encode(table.values).ravel() & 3).tolist() == [0, 1, 3, 1]


def test_runs_share_their_encoded_rows_and_old_ones_are_dropped(monkeypatch):
    inputs = {"path": table_of(range(100), [0, 1] * 50).to_bytes()}
    monkeypatch.setattr(examples, "BYTES_KEPT", 3 * len(inputs["path"]))

    def rows(seed, fold):
        problem = Experiment("xcs", "table", {"folds": 10, "fold": fold}, seed, inputs).problem
        return problem.examples.inputs

    first = [rows(0, fold) for fold in range(10)]
    assert len(examples._recent) == 3
    assert all(rows(1, fold) is first[fold] for fold in (8, 9))  # the third gave the defaults


def test_it_says_what_was_read_and_reads_a_changed_file_again(saved):
    given = {"path": saved(CLEAN + "red,0,1,1,?\n"), "ignore_columns": "noise, flag"}

    def said():
        inputs = lcscore.read_inputs("xcs", "table", given)
        return "\n".join(lcscore.FAMILIES["table"].describe(given, inputs))

    for part in "rows: 240", "class column: class", "no 50.0%", "'noise'", "'flag'", "no class":
        assert part in said()
    assert "numeric: size\ncategorical: colour (3 labels)" in said()
    saved(CLEAN + "red,0,1,1,no\n")
    assert "rows: 241" in said()


def test_a_run_on_a_stored_table_needs_no_pandas(tmp_path):
    (tmp_path / "table").write_bytes(table_of(range(20), [0, 1] * 10).to_bytes())
    program = (
        "import sys, lcscore; inputs = {'path': open(sys.argv[1], 'rb').read()};"
        "lcscore.run('xcs', 'table', {'trials': 10}, 0, inputs);"
        "assert not {'pandas', 'pyarrow', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path / "table"], check=True)


def lines(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def test_the_defaults_learn_thirty_numbers(saved):
    random, labels = np.random.default_rng(0), np.arange(200) % 2
    rows = zip(*(random.normal(size=(200, 30)) + 2 * labels[:, None]).T, labels, strict=True)
    path = saved(lines(",".join(f"x{i}" for i in range(30)) + ",class", rows))
    assert lcscore.run("ucs", "table", {"path": path}).summary["test_performance"] >= 0.95


def test_the_defaults_tell_eight_number_codes_apart(saved):
    path = saved(lines("region,class", [(i % 8, "ab"[i % 2]) for i in range(64)]))
    assert lcscore.run("xcs", "table", {"path": path}).summary["test_performance"] == 1


def test_an_identifier_does_not_give_away_the_class_of_a_sorted_file(saved):
    rows = [(i + 1, i % 2, "ab"[i // 100]) for i in range(200)]
    settings = {"path": saved(lines("InstanceID,coin,class", rows)), "trials": 5000}
    without = settings | {"path": saved(lines("coin,class", [r[1:] for r in rows]), "other.csv")}
    runs = [lcscore.run("xcs", "table", given) for given in (settings, without)]
    assert digest(runs[0]) == digest(runs[1])
    assert runs[0].summary["test_performance"] <= 0.5


@pytest.mark.parametrize("bins", [None, 4])
def test_a_table_with_gaps_is_learnt(saved, bins):
    rows = [(i % 4, ["", "NA", "?", 1.5, 2.5][i % 5], "ab"[i % 4 > 1]) for i in range(100)]
    settings = {"path": saved(lines("size,other,class", rows)), "bins": bins, "trials": 5000}
    assert lcscore.run("xcs", "table", settings).summary["test_performance"] == 1


def test_repeated_coin_tosses_score_chance():
    random = np.random.default_rng(0)
    table = table_of(
        random.random((300, 4)).repeat(4, axis=0), random.integers(2, size=300).repeat(4)
    )

    def score(**settings):
        settings |= {"trials": 20_000, "test_share": 0.5, "validation_share": 0, "p_wildcard": 0}
        settings |= {"tournament_size": 0.4, "accuracy_power": 10}  # which make it memorise
        return lcscore.run("ucs", "table", settings, 0, {"path": table.to_bytes()}).summary

    grouped = score()
    assert grouped["test_performance"] == pytest.approx(0.5, abs=0.125)  # three standard errors
    assert grouped["test_copies"] == 4
    assert score(group_copies=False)["test_performance"] > 0.7


def test_a_rare_class_is_learnt_by_default():
    random = np.random.default_rng(0)
    values = random.random((3000, 2))
    table = table_of(values, ((values[:, 0] > 0.8) & (random.random(3000) < 0.2)).astype(int))

    def score(**settings):
        settings |= {"trials": 30_000}
        summary = lcscore.run("ucs", "table", settings, 0, {"path": table.to_bytes()}).summary
        return summary["test_balanced_accuracy"]

    assert score() > 0.7
    assert score(oversampling=0) < 0.55


def test_the_best_single_column_is_chosen_without_the_test_rows():
    random, labels = np.random.default_rng(0), np.arange(400) // 200
    values = random.random((400, 3))
    training, choosing, test = np.split(random.permutation(400), [240, 320])
    values[test, 0] = labels[test]
    values[:, 2] = np.arange(400) ** 2
    values[::50, 2] = np.nan
    name, accuracy = best_column(table_of(values, labels), training, choosing, test)
    assert name == "x2" and accuracy > 0.93
    noise = best_column(table_of(values[:, 1], labels), training, choosing, test)[1]
    assert noise == pytest.approx(0.5, abs=0.17)  # three standard errors
