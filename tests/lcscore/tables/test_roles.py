import numpy as np
import pandas as pd
import pytest

from lcscore import InputError
from lcscore.tables.reading import read_table

RANDOM = np.random.default_rng(0)
ROWS = 100
REAL = RANDOM.random(ROWS)
BIT, TWO, FIVE = (RANDOM.choice(kinds, ROWS) for kinds in ([0, 1], list("ab"), list("abcde")))


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"a": TWO, "Label": FIVE, "b": TWO}, "Label"),
        ({"id": np.arange(ROWS), "diagnosis": TWO, "a": BIT}, "diagnosis"),
        ({"label": TWO, "class": TWO}, "class"),
        ({"a": TWO, "y": TWO}, "y"),
        ({"a": REAL, "b": FIVE, "sick": TWO}, "sick"),
        ({"a": REAL, "grade": RANDOM.integers(3, 9, ROWS)}, "grade"),
    ],
)
def test_the_class_has_a_customary_name_or_is_the_last_without_a_rival(columns, expected):
    assert read_table(pd.DataFrame(columns))[0].class_name == expected


@pytest.mark.parametrize(
    ("columns", "candidate"),
    [
        ({"edible": TWO, "cap": FIVE, "habitat": FIVE}, "edible"),
        ({"letter": FIVE, "a": REAL, "flag": BIT}, "letter"),
        ({"a": REAL, "churned": BIT, "region": FIVE}, "churned"),
        ({"survived": BIT, "class": FIVE, "alone": TWO}, "survived"),
        ({"a": REAL, "outcome": FIVE, "lesion": TWO}, "outcome"),
        ({"kind": TWO, "x": BIT, "y": BIT}, "kind"),
        ({"kind": TWO, "weight": REAL}, "kind"),
    ],
)
def test_a_doubtful_class_is_asked_for(columns, candidate):
    frame = pd.DataFrame(columns)
    with pytest.raises(InputError, match=f"class_column; it could be .*'{candidate}'"):
        read_table(frame)
    assert read_table(frame, class_column=candidate.upper())[0].class_name == candidate


def test_an_empty_class_is_not_replaced_by_another_column():
    with pytest.raises(InputError, match="the class column 'class' has 0 different"):
        read_table(pd.DataFrame({"a": REAL, "b": TWO, "class": None}))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("InstanceID", RANDOM.permutation(10**5)[:ROWS]),
        ("patient_id", np.arange(ROWS) // 3),
        ("id", np.arange(ROWS) // 20),
        ("Sample code number", np.append(RANDOM.permutation(10**5)[: ROWS - 5], [7] * 5)),
        ("Unnamed: 0", np.arange(ROWS) * 7),
        ("n", RANDOM.permutation(ROWS)),
        ("n", np.delete(np.arange(1000, 1003 + ROWS), [5, 6, 50])),
        ("animal", [f"animal {i % 99}" for i in range(ROWS)]),
        ("ticket", [f"PC {i}" if i % 4 == 0 else str(i * 91) for i in range(ROWS)]),
    ],
)
def test_an_identifier_is_left_out_and_named(name, cells):
    plain = pd.DataFrame({"a": REAL, "class": TWO})
    table, notes = read_table(plain.assign(**{name: cells}))
    assert table.to_bytes() == read_table(plain)[0].to_bytes()
    assert notes[0].startswith(f"left out column '{name}': identifiers")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("income", RANDOM.permutation(10**5)[:ROWS] + 10**4),
        ("area", np.arange(ROWS) ** 2),
        ("height", RANDOM.permutation(ROWS) + 120),
        ("glycemic index", RANDOM.permutation(1000)[:ROWS]),
        ("lipid", RANDOM.permutation(1000)[:ROWS]),
        ("time", np.arange(ROWS) / 4),
        ("region_id", np.arange(ROWS) % 5),
    ],
)
def test_a_measurement_is_kept_though_its_values_differ(name, cells):
    table, notes = read_table(pd.DataFrame({name: cells, "class": TWO}))
    assert (table.values[:, 0].tolist(), notes) == (cells.tolist(), [])


def test_long_numbers_that_differ_and_have_no_name_are_asked_about(tmp_path):
    frame = pd.DataFrame({"code": RANDOM.permutation(10**5)[:ROWS] + 10**6, "a": REAL, "b": TWO})
    frame.to_csv(path := tmp_path / "table.data", header=False, index=False)
    with pytest.raises(InputError, match="ignore_columns=column1"):
        read_table(path, header=False)
    table, _ = read_table(path, header=False, ignore_columns=["column1"])
    assert table.values[:, 0].tolist() == REAL.tolist()
