"""What a cell is taken to mean."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from lcscore import InputError
from lcscore.tables.reading import read_rows, read_table


def csv_of(cells, separator=",", **others):
    frame = pd.DataFrame({"a": cells * 4, **others})
    return frame.assign(**{"class": np.arange(len(frame)) // 3 % 2}).to_csv(
        sep=separator, index=False
    )


def cells_of(table):
    labels = table.attributes[0].categories
    column = table.values[: len(table) // 4, 0].tolist()
    return [None if np.isnan(cell) else labels[int(cell)] if labels else cell for cell in column]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["$21,500.00", "-$3.50", "($1,200.00)", "0"], [21500, -3.5, -1200, 0]),
        (["1.234,5 €", "950 €", "1.250 €"], [1234.5, 950, 1250]),
        (["4.5%", "12%", "0"], [4.5, 12, 0]),
        (["1\u202f234,5", "12 000", "7,25"], [1234.5, 12000, 7.25]),
        (["1'234.5", "1,234,567", "1,250"], [1234.5, 1234567, 1250]),
        (["1.250", "2.100", "950"], [1.25, 2.1, 950]),
    ],
)
def test_numbers_may_have_a_currency_or_separators(save, cells, numbers):
    assert cells_of(read_table(save(csv_of(cells)))[0]) == numbers


@pytest.mark.parametrize(
    ("cell", "beside", "number"),
    [
        ("1.250", "7,6", 1250),
        ("1.250", "7.6", 1.25),
        ("1,250", "7,6", 1.25),
        ("1,250", "7.6", 1250),
    ],
)
def test_other_columns_or_a_setting_show_what_a_mark_means(save, cell, beside, number):
    assert cells_of(read_table(save(csv_of([cell, "9"], ";", b=beside)))[0]) == [number, 9]
    alone, mark = save(csv_of([cell, "9"], ";")), "comma" if "," in beside else "point"
    with pytest.raises(InputError, match=r"line 2, column 'a': .* decimal_mark=point"):
        read_table(alone)
    assert cells_of(read_table(alone, decimal_mark=mark)[0]) == [number, 9]


def test_a_unit_is_dropped_once_the_column_is_called_numeric(save):
    path = save(csv_of(["2.5 cm", "10cm", "3 cm"]))
    with pytest.raises(InputError, match="numeric_columns=a"):
        read_table(path)
    assert cells_of(read_table(path, numeric_columns=["a"])[0]) == [2.5, 10, 3]
    for other in "10 mm", "10":
        with pytest.raises(InputError, match=r"'2\.5 cm' is no plain number"):
            read_table(save(csv_of(["2.5 cm", other])), numeric_columns=["a"])


def test_new_rows_must_be_in_the_tables_unit(save):
    path, options = save(csv_of(["2.5 cm", "10cm"])), {"numeric_columns": ["a"]}
    heading = read_table(path, **options)[0].heading
    assert read_rows(save("a,b\n4 cm,1\n", "new.csv"), heading)[0].tolist() == [[4]]
    other = save(csv_of(["25 mm", "4 mm"]), "new.csv")
    with pytest.raises(InputError, match="is in mm, but the table's was in cm"):
        read_rows(other, heading)
    with pytest.raises(InputError, match="is in mm, but the table's was in cm"):
        read_table(path, test_source=other, **options)


def test_percentages_are_not_taken_for_a_workbooks_fractions(save, tmp_path):
    heading = read_table(save(csv_of(["66.5%", "20%"])))[0].heading
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "a", 0.66
    book.active["A2"].number_format = "0%"
    book.save(tmp_path / "new.xlsx")
    with pytest.raises(InputError, match="fractions that are shown as %"):
        read_rows(tmp_path / "new.xlsx", heading)
    with pytest.warns(UserWarning, match="may hold fractions"):
        read_rows(pd.DataFrame({"a": [0.66]}), heading)


def test_new_rows_have_the_tables_decimal_mark_unless_they_show_another(save):
    heading = read_table(save(csv_of(["14.200", "950"], "\t", b="25,5")))[0].heading
    assert read_rows(save("a\tb\n14.200\t27\n"), heading)[0].tolist() == [[14200, 27]]
    assert read_rows(save("a\tb\n14.200\t27.5\n"), heading)[0].tolist() == [[14.2, 27.5]]


def test_codes_do_not_show_the_decimal_mark(save):
    path = save(csv_of(["11.200", "850"], ";", icd="250.1"))
    for role in "ignore_columns", "categorical_columns":
        with pytest.raises(InputError, match="decimal_mark"):
            read_table(path, **{role: ["icd"]})


def test_a_kept_id_keeps_all_its_digits(save):
    heading, ids = read_table(save(csv_of(["1.5", "2"])))[0].heading, [10**17 + 1, 10**17 + 2]
    kept = read_rows(pd.DataFrame({"a": 1.5, "id": ids}), heading, ["id"])[1]
    assert kept["id"].tolist() == list(map(str, ids))


DECLARED = [["250.1", "250.10", "038", "38"], ["a", "A", "b", "B"], ["NA", "EU", "null", "."]]
DECLARED += [["250", "250.0", "250.00"], ["01", "02", "0.50"], ["true", "True", "x"]]


@pytest.mark.parametrize("labels", DECLARED)
@pytest.mark.parametrize("source", ["setting", "arff", "strings", "categories", "parquet"])
def test_declared_labels_are_taken_at_their_word(save, tmp_path, source, labels):
    text, options = csv_of(labels), {}
    frame = pd.read_csv(save(text), dtype={"a": str}, keep_default_na=False)
    if source == "setting":
        given, options = save(text), {"categorical_columns": ["a"]}
    elif source == "arff":
        head = f"@relation r\n@attribute a {{{','.join(labels)}}}\n@attribute class {{0,1}}\n@data"
        given = save(head + text[text.index("\n") :])
    elif source == "parquet":
        frame.to_parquet(given := tmp_path / "t.parquet")
    else:
        given = frame.astype({"a": "category"}) if source == "categories" else frame
    table, _ = read_table(given, **options)
    assert cells_of(table) == labels
    assert np.array_equal(read_rows(save(text), table.heading)[0], table.values)


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["250.1", "250.10", "038", "38"], ("038", "38", "250.1", "250.10")),
        (["1", "1.0", "+1", "2.00"], ("1", "2")),
        (["12345678901234567", "12345678901234568"], ("12345678901234567", "12345678901234568")),
    ],
)
def test_classes_that_look_like_numbers_merge_only_if_they_are_the_same(save, cells, classes):
    assert read_table(save(csv_of(cells)), class_column="a")[0].classes == classes


def test_codes_keep_the_usual_gaps(save):
    table, _ = read_table(save(csv_of(["1.0", "NA", "2.0", "?"])), categorical_columns=["a"])
    assert cells_of(table) == ["1", None, "2", None]


def test_missing_sets_the_markers(save):
    assert cells_of(read_table(save(csv_of(["NA", "-", ""])), missing=["-"])[0]) == [
        "NA",
        None,
        None,
    ]
    path = save(csv_of(["-999.0", "5", "-999"]))
    assert read_table(path)[1] == ["column 'a': if -999 marks a gap, add missing=-999"]
    for source in path, pd.read_csv(path):
        table, (note,) = read_table(source, missing=["-999"])
        assert cells_of(table) == [None, 5, None] and note.endswith("a (8 × -999)")


def test_numbers_that_a_frame_holds_as_text_are_asked_about():
    frame = pd.DataFrame({"a": [*map(str, range(0, 90, 5)), "?"] * 4, "class": [0, 1] * 38})
    with pytest.raises(InputError, match=r"numeric_columns=a .* categorical_columns=a"):
        read_table(frame)
    assert cells_of(read_table(frame, numeric_columns=["a"])[0]) == [*range(0, 90, 5), None]


@pytest.mark.parametrize("kind", ["datetime64[us]", "datetime64[s]", "category", "date32[pyarrow]"])
def test_dates_are_the_same_labels_in_every_format(save, tmp_path, kind):
    days = ["2020-01-01", "2020-02-01", "2020-03-01"]
    frame = pd.read_csv(save(csv_of(days)), parse_dates=["a"]).astype({"a": kind})
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    for source in frame, tmp_path / "t.parquet", tmp_path / "t.xlsx", tmp_path / "table.csv":
        assert cells_of(read_table(source)[0]) == days


def test_rare_labels_are_pooled_and_an_unknown_one_joins_them(save):
    towns = [f"town {i}" for i in range(70) for _ in range(3 if i < 63 else 2)]
    table, (note,) = read_table(save(csv_of(towns)))
    assert cells_of(table) == towns[:189] + ["(rare labels)"] * 14
    assert note == "column 'a': 7 labels are pooled as '(rare labels)'"
    labels, new = table.attributes[0].categories, pd.DataFrame({"a": ["town 1", "elsewhere"]})
    found = read_rows(new, table.heading)[0].ravel()
    assert [labels[int(position)] for position in found] == ["town 1", "(rare labels)"]
