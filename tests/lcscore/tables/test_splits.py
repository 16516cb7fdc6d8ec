import numpy as np
import pytest

from lcscore import InputError
from lcscore.tables import Attribute, Table, split


def table_of(labels, test_rows=0):
    labels = np.array(labels)
    classes = tuple(map(str, range(labels.max() + 1)))
    return Table((Attribute("a"),), np.zeros((len(labels), 1)), "class", classes, labels, test_rows)


@pytest.mark.parametrize("seed", range(20))
def test_the_parts_hold_every_row_once_and_each_class_in_proportion(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(10, 200, random.integers(2, 9))
    table = table_of(random.permutation(np.repeat(np.arange(len(sizes)), sizes)))
    parts = split(table, seed, 0.2, 0.3)
    assert np.sort(np.concatenate(parts)).tolist() == list(range(len(table)))
    for part, share in zip(parts[1:], (0.2, 0.3), strict=True):
        assert len(part) == round(share * len(table))
        assert np.abs(np.bincount(table.labels[part]) - share * sizes).max() < 2
    folds = int(random.integers(2, 11))
    splits = [split(table, seed, 0.2, 0.3, folds, fold) for fold in range(folds)]
    assert sorted(row for *_, test in splits for row in test) == list(range(len(table)))
    for parts in splits:
        assert np.sort(np.concatenate(parts)).tolist() == list(range(len(table)))
        assert np.abs(np.bincount(table.labels[parts[2]]) - sizes / folds).max() < 1


def test_a_split_never_changes():
    """Stored runs depend on it."""
    table = table_of([0, 1] * 5)
    assert [part.tolist() for part in split(table, 0, 0.2, 0.2)] == [
        [1, 2, 6, 7, 8, 9],
        [0, 3],
        [4, 5],
    ]
    assert [part.tolist() for part in split(table, 7, 0.2, 0.2, 3, 1)] == [
        [3, 4, 5, 7, 8],
        [6, 9],
        [0, 1, 2],
    ]


def test_over_seeds_each_row_is_as_likely_to_be_tested():
    table = table_of([0, 1] * 10)
    counts = np.bincount(np.concatenate([split(table, seed, 0, 0.2)[2] for seed in range(1000)]))
    assert np.abs(counts - 200).max() < 4 * np.sqrt(1000 * 0.2 * 0.8)


def test_without_validation_the_same_rows_are_tested_and_the_rest_train():
    table = table_of([0, 1] * 50)
    training, validation, test = split(table, 3, 0, 0.2)
    assert (len(training), len(validation)) == (80, 0)
    assert test.tolist() == split(table, 3, 0.4, 0.2)[2].tolist()


def test_a_test_file_gives_the_test_rows():
    training, validation, test = split(table_of([0, 1] * 30, test_rows=10), 0, 0.2, 0.5)
    assert (len(training), len(validation), test.tolist()) == (40, 10, list(range(50, 60)))


def test_a_rare_class_keeps_a_row_for_training():
    table = table_of([0] * 20 + [1, 2, 2, 3, 3, 3])
    for seed in range(20):
        assert set(table.labels[split(table, seed, 0.4, 0.4)[0]]) == {0, 1, 2, 3}
        assert set(table.labels[split(table, seed, 0.3, 0, 2, seed % 2)[0]]) >= {0, 2, 3}


@pytest.mark.parametrize(
    ("test_rows", "settings", "message"),
    [
        (0, (0.5, 0.5), "validation_share=0.5 takes 5 of the 5 rows"),
        (0, (0, 1), "below 1"),
        (0, (0, 0, 11, 0), "folds=11 must be from 1 to the number of rows"),
        (0, (0, 0, 5, 5), "fold=5 must be from 0 to 4"),
        (2, (0, 0, 2, 0), "folds and test_path"),
    ],
)
def test_an_impossible_split_is_refused(test_rows, settings, message):
    with pytest.raises(InputError, match=message):
        split(table_of([0, 1] * 5, test_rows), 0, *settings)


def with_copies(random, rows=40):
    kinds = random.permutation(np.repeat(np.arange(rows), random.integers(1, 6, rows)))
    attributes = Attribute("a"), Attribute("b")
    values = random.random((rows, 2))
    values[::7, 0] = np.nan
    return Table(attributes, values[kinds], "class", ("x", "y"), kinds % 2), kinds


@pytest.mark.parametrize("seed", range(10))
def test_copies_of_a_row_stay_on_one_side(seed):
    table, kinds = with_copies(np.random.default_rng(seed))
    assert table.heading.copies == len(table) - 40
    splits = [split(table, seed, 0.2, 0.2, 4, fold, group_copies=True) for fold in range(4)]
    assert sorted(row for *_, test in splits for row in test) == list(range(len(table)))
    for parts in [*splits, split(table, seed, 0.2, 0.25, group_copies=True)]:
        assert np.sort(np.concatenate(parts)).tolist() == list(range(len(table)))
        assert [len(set(kinds[part])) for part in parts] == [22, 8, 10]


def test_inputs_that_must_repeat_are_no_copies():
    bits = np.random.default_rng(0).integers(2, size=(500, 6)).astype(float)
    table = Table(
        tuple(map(Attribute, "abcdef")), bits, "class", ("0", "1"), bits[:, 0].astype(int)
    )
    assert table.heading.copies == 0
    reals = np.random.default_rng(0).random((20, 1)).repeat(3, axis=0)
    assert (
        Table((Attribute("a"),), reals, "class", ("0", "1"), np.arange(60) % 2).heading.copies == 40
    )
