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
    ],
)
def test_a_doubtful_class_is_asked_for(columns, candidate):
    frame = pd.DataFrame(columns)
    with pytest.raises(InputError, match=f"class_column; it could be .*'{candidate}'"):
        read_table(frame)
    assert read_table(frame, class_column=candidate.upper())[0].class_name == candidate


def test_the_only_column_that_could_be_the_class_is_taken_and_named():
    table, notes = read_table(pd.DataFrame({"kind": TWO, "weight": REAL}))
    assert table.class_name == "kind"
    assert notes == ["took 'kind' as the class, since no other column could be one"]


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
        ("S.No", np.arange(ROWS) + 1),
        ("n", np.delete(np.arange(1000, 1003 + ROWS), [5, 6, 50])),
        ("owner", [f"Doe {i}" if i < 50 else None for i in range(ROWS)]),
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


@pytest.mark.parametrize(
    "cells",
    [
        np.arange(ROWS) + 1,
        np.random.default_rng(1).permutation(ROWS) + 1,
        np.arange(ROWS) * 9 // 10,
        np.arange(ROWS) // 2,
        np.random.default_rng(1).permutation(ROWS) * 3 + 1,
        np.append(*(start + np.random.default_rng(1).permutation(50) for start in (5001, 5051))),
        np.random.default_rng(1).permutation(ROWS) % 98 + 1,
        np.arange(ROWS)[::-1] ** 2,
        np.random.default_rng(1).permutation(10**5)[:ROWS] + 10**6,
    ],
)
def test_what_may_be_a_record_number_or_a_measurement_is_asked_about(cells):
    frame = pd.DataFrame({"dose": cells, "a": REAL, "class": np.sort(TWO)})
    with pytest.raises(InputError, match=r"ignore_columns=dose.*numeric_columns=dose"):
        read_table(frame)
    assert read_table(frame, numeric_columns=["dose"])[0].values[:, 0].tolist() == cells.tolist()
    assert read_table(frame, ignore_columns=["dose"])[0].values[:, 0].tolist() == REAL.tolist()


def test_a_measurement_with_an_identifiers_name_can_be_kept():
    frame = pd.DataFrame({"index": np.arange(ROWS), "a": REAL, "class": TWO})
    assert "numeric_columns keeps it" in read_table(frame)[1][0]
    assert read_table(frame, numeric_columns=["index"])[0].attributes[0].name == "index"


def test_people_who_come_back_are_no_labels():
    frame = pd.DataFrame({"patient": [f"P{i % 40}" for i in range(300)], "a": np.arange(300) / 7})
    table, notes = read_table(frame.assign(**{"class": np.resize(TWO, 300)}))
    assert [name for name, _ in table.attributes] == ["a"]
    assert "rows that share a value of 'patient' can fall on both sides" in notes[1]


def test_a_column_that_only_renames_the_class_is_left_out():
    frame = pd.DataFrame({"a": REAL, "code": pd.factorize(FIVE)[0], "class": FIVE})
    table, notes = read_table(frame)
    assert table.to_bytes() == read_table(frame.drop(columns="code"))[0].to_bytes()
    assert notes == ["left out column 'code': it only renames the class"]
    assert len(read_table(frame, categorical_columns=["code"])[0].attributes) == 2


def test_a_column_that_determines_the_class_is_kept_and_named():
    table, (note,) = read_table(pd.DataFrame({"a": REAL, "kind": FIVE, "class": FIVE == "a"}))
    assert len(table.attributes) == 2
    assert note.startswith("column 'kind' alone settles the class")
