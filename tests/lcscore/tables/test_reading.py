import gzip
import io
import itertools

import numpy as np
import pandas as pd
import pytest

from lcscore import InputError
from lcscore.tables import Attribute, limits
from lcscore.tables.reading import read_rows, read_table

ROWS = [
    (colour, flag, size, "yes" if (colour == "écru") != (size > 2) else "no")
    for colour, flag, size in itertools.product(
        ["écru", "Sky blue", "red"], [0, 1], [-0.5, 1.5, 3.25]
    )
] * 3
FRAME = pd.DataFrame(ROWS, columns=["colour", "flag", "size", "class"])
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
BODY = CLEAN.partition("\n")[2]
ARFF = (
    "% a comment\n@RELATION toy\n@attribute 'colour' { red, 'Sky blue', écru, unused}\n"
    "@attribute flag integer [0, 1]\n@attribute\tsize REAL\n@attribute class{yes,no}\n"
    "{roles}\n@data\n% it's data\n" + BODY.replace("Sky blue", "'Sky blue' ")
)


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def stored(source, **options):
    return read_table(source, **options)[0].to_bytes()


def test_every_cell_has_its_value(save):
    table, notes = read_table(save(CLEAN))
    colours = ("red", "Sky blue", "écru")
    assert table.attributes == (("colour", colours), ("flag", ()), ("size", ()))
    assert table.values.tolist() == [[colours.index(c), flag, size] for c, flag, size, _ in ROWS]
    assert [table.classes[label] for label in table.labels] == [row[3] for row in ROWS]
    assert (table.class_name, table.test_rows, notes) == ("class", 0, [])


SAVED = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r").strip(),
    "european": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": "sep=|\n" + CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace("Sky blue", '"Sky blue"').replace(",", " \t ").replace("\n", " \n "),
    "spaces and commas": CLEAN.replace("Sky blue", '"Sky blue"')
    .replace(",", " ")
    .replace(".", ","),
    "padded": "\n"
    + CLEAN.replace("red", '"red"').replace(",", " , ").replace("\n", "\n\n")
    + ",,,,",
    "trailing separators": CLEAN.replace("\n", ",\n").replace(".5", ".50"),
    "on some rows": CLEAN.replace("yes\n", "yes,\n"),
    "mistyped": CLEAN.replace("red", "ＲED", 2).replace("yes", "Yes.", 1).replace("é", "e\u0301"),
    "typeset": CLEAN.replace("-", "−").replace("3.25", "３.25").replace("1.5", "15E-1"),
    "class first": FRAME[["class", "colour", "flag", "size"]].to_csv(index=False),
    "index": FRAME.to_csv(),
    "no class": CLEAN + "pink,1,2,?\nred,1,2,NA\nred,1,2,\n",
    "arff": ARFF.replace("{roles}", ""),
    "keel": ARFF.replace("{roles}", "@inputs colour, flag, size\n@outputs class"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_gives_the_same_bytes(save, form):
    assert stored(save(SAVED[form], "other.dat")) == stored(FRAME)


def test_other_containers_give_the_same_bytes(save, tmp_path):
    narrow = FRAME.astype({"size": "float32", "flag": "Int8", "colour": "category"})
    narrow.set_index(np.arange(len(FRAME)) ** 2).to_parquet(tmp_path / "t.parquet")
    FRAME.to_excel(tmp_path / "t.XLSX", index=False, engine="openpyxl")
    packed = save(gzip.compress(CLEAN.encode()), "t.csv.gz")
    for source in (narrow, tmp_path / "t.parquet", tmp_path / "t.XLSX", packed):
        assert stored(source) == stored(FRAME)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_once_it_is_named(save, encoding):
    with pytest.raises(InputError, match=f"encoding={encoding}"):
        read_table(save(CLEAN.encode(encoding)))
    assert stored(save(CLEAN.encode(encoding)), encoding=encoding) == stored(FRAME)


def test_a_file_without_names_is_read_once_that_is_said(save):
    body = FRAME[["size", "colour", "class"]].to_csv(index=False, header=False)
    with pytest.raises(InputError, match=r"line 1 looks like data.*header=false"):
        read_table(save(body))
    table, _ = read_table(save(body), header=False)
    assert (len(table), table.class_name) == (len(ROWS), "column3")
    assert np.array_equal(read_rows(save(body), table, header=False), table.values)
    with pytest.raises(InputError, match="leave out header=false"):
        read_table(save(FRAME[["colour", "class"]].to_csv(index=False)), header=False)


def test_numbers_may_be_names(save):
    table, _ = read_table(save("colour,2019,2020,class\n" + BODY))
    assert [name for name, _ in table.attributes] == ["colour", "2019", "2020"]


@pytest.mark.parametrize("gap", ["", "?", "NA", "n/a", "NaN", "null"])
def test_a_gap_is_missing_among_numbers_and_labels(save, gap):
    table, _ = read_table(save(CLEAN + f"{gap},1,{gap},no\n"))
    assert np.argwhere(np.isnan(table.values)).tolist() == [[54, 0], [54, 2]]


def test_random_tables_survive_the_file_in_several_batches(save):
    random = np.random.default_rng(0)
    for separator, decimal in [",.", ";,", "\t."]:
        frame = pd.DataFrame(random.normal(size=(3000, 40)) * 10.0 ** random.integers(-9, 9, 40))
        frame["text"] = random.choice(['a "b"', "c, d; e", "f\ng", "7"], len(frame))
        frame = frame.mask(random.random(frame.shape) < 0.1)
        frame["class"] = random.random(len(frame)) < 0.5
        path = save(frame.to_csv(sep=separator, decimal=decimal, index=False))
        table, _ = read_table(path)
        assert np.array_equal(table.values[:, :40], frame.iloc[:, :40], equal_nan=True)
        assert table.to_bytes() == stored(frame)


@pytest.mark.parametrize(
    ("labels", "categories"),
    [
        (["2", "3", "4", "5more"], ("2", "3", "4", "5more")),
        (["hid", "hId", "had"], ("had", "hId", "hid")),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
        (["None", "none", "none", "some"], ("none", "some")),
        (["1 min", "15 min"], ("1 min", "15 min")),
        (["1Story", "1.5Fin", "1.5Unf", "SLvl"], ("1.5Fin", "1.5Unf", "1Story", "SLvl")),
    ],
)
def test_labels_keep_their_spelling_and_their_differences(labels, categories):
    frame = pd.DataFrame({"a": labels * 4, "class": [0, 1] * 2 * len(labels)})
    table, _ = read_table(frame)
    assert table.attributes[0].categories == categories
    assert np.array_equal(read_rows(frame, table), table.values)


def test_columns_may_be_ignored_or_made_categorical(save):
    path = save(CLEAN + "red,10,oops,no\nred,2,1,no\n")
    table, notes = read_table(path, ignore_columns=["Size"], categorical_columns=["flag"])
    assert table.attributes[1:] == (Attribute("flag", ("0", "1", "2", "10")),)
    assert notes == ["left out column 'size': it is in ignore_columns"]
    with pytest.raises(InputError, match="ignore_columns needs 'sise', but the columns are colour"):
        read_table(path, ignore_columns=["sise"])


def test_a_test_file_follows_the_rows_and_is_matched_by_name(save):
    test = save("class;size;flag;colour;note\nYES.;7,5;1;pink;x\n?;1;1;red;y\n", "test.csv")
    table, notes = read_table(save(CLEAN), test_source=test)
    assert (len(table), table.test_rows, table.classes) == (55, 1, ("no", "yes"))
    assert table.attributes[0].categories[0] == "pink"
    assert (table.values[-1].tolist(), table.labels[-1]) == ([0, 1, 7.5], 1)
    assert "left out 1 of 56 rows: no class" in notes
    with pytest.raises(InputError, match=r"test\.csv: the table needs 'flag'"):
        read_table(FRAME, test_source=save("class,size,colour\nno,1,red\n", "test.csv"))
    with pytest.raises(InputError, match="lacks the test file's classes 'n', 'y'"):
        read_table(FRAME, test_source=FRAME.replace({"yes": "y", "no": "n"}))


def test_new_rows_are_matched_by_name(save):
    table, _ = read_table(FRAME)
    rows = read_rows(save("id,SIZE,flag,colour\nx,2,,sky BLUE\ny,1e3,1,pink\n"), table.attributes)
    assert np.array_equal(rows, [[1, np.nan, 2], [np.nan, 1, 1000]], equal_nan=True)
    assert read_rows(save("red,1,2\n"), table, header=False).tolist() == [[0, 1, 2]]
    with pytest.raises(InputError, match="the model needs 'flag', 'size'"):
        read_rows(FRAME[["colour"]], table)
    with pytest.raises(InputError, match="line 2, column 'size': 'big' is no plain number"):
        read_rows(save("colour,flag,size\nred,1,big\n"), table)


def lines(cell, count=40):
    return "a;class\n" + "".join(f"{cell(i)};{i % 2}\n" for i in range(count))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "\nred,1,2.5 cm,no\n", r"table.csv: line 57, column 'size': '2.5 cm' is no plain"),
        (CLEAN + "red,1,1e999,no\n", "line 56, column 'size': the number is infinite"),
        (CLEAN + "red,1\n", "line 56: 2 cells"),
        (CLEAN + "red,1,2,5,no\n", "line 56: 5 cells"),
        (CLEAN * 2, "line 56: the column names are repeated"),
        (CLEAN + 'red,1,2,"no\nred,1,2,no\n', "stray quote"),
        (CLEAN + "Total,27,76.5,\n", "line 56 is a row of totals"),
        ("My data\n" + CLEAN, "no title above"),
        ("My data,,,\n" + CLEAN, "no title above"),
        (CLEAN.replace("flag", "colour"), "column 2 repeats the name"),
        (lines(lambda i: f"{i + 1},250"), "may mean thousands or decimals"),
        (lines(lambda i: f"{i + 1}.250"), "may mean thousands or decimals"),
        (lines(lambda i: f"1{',.'[i % 2]}5"), "may mean thousands or decimals"),
        (lines(lambda i: f"{i} kg"), "'0 kg' is no plain number"),
        (lines(lambda i: f"1,2{i:02}.5"), "'1,200.5' is no plain number"),
        (lines(lambda i: "-" if i % 3 else i / 7), "'-' is no plain number"),
        (lines(lambda i: f"kind{i % 70}", 210), "70 different labels.*ignore_columns"),
        ("a,class\n0,x\n1,x\n", "the class column 'class' has 1 different"),
        ("a,class\n", "no rows"),
        ("", "no rows"),
        ("a\n1\n2\n", "one column only"),
        ("@relation r\n@attribute a real\n@data\n{0 1}\n", "sparse"),
        ("@relation r\n@attribute a real\n", "@data line is missing"),
        ("," * limits.MAX_COLUMNS, "limit of 5,000 columns"),
        ("a," * 4000 + "\n" * 10_002, "limit of 40,000,000 cells"),
    ],
    ids=lambda value: ascii(value[-14:]),
)
def test_a_bad_table_is_refused_with_its_cause(save, text, message):
    with pytest.raises(InputError, match=message):
        read_table(save(text))


@pytest.mark.parametrize("name", ["t.gz", "t.xlsx", "t.parquet", "t.xls"])
def test_a_file_that_is_not_what_its_name_says_is_refused(save, name):
    with pytest.raises(InputError, match=f"{name}: .*not (a )?read"):
        read_table(save(CLEAN, name))


def test_a_damaged_file_is_read_or_refused_but_never_crashes(save):
    random, workbook = np.random.default_rng(0), io.BytesIO()
    FRAME.to_excel(workbook, index=False)
    samples = {"t.csv": CLEAN.encode(), "t.dat": SAVED["keel"].encode()}
    samples |= {"t.xlsx": workbook.getvalue(), "t.gz": gzip.compress(CLEAN.encode())}
    outcomes = set()
    for (name, content), _ in itertools.product(samples.items(), range(40)):
        damaged = bytearray(content[: random.integers(len(content) * 3)])
        for place in random.integers(0, min(250, len(damaged)), 2 if damaged else 0):
            damaged[place] = random.choice(list(b"\"',;{}@% \n?1"))
        try:
            outcomes.add(read_table(save(bytes(damaged), name))[0].values.ndim)
        except InputError:
            outcomes.add("refused")
    assert outcomes == {2, "refused"}


@pytest.mark.parametrize("late", ["", "\n", 'red, "1" ,2,no,\n'])
def test_a_long_file_that_turns_irregular_keeps_its_rows_and_line_numbers(save, late):
    text = CLEAN + BODY * 600 + late
    table, _ = read_table(save(text))
    assert table.values[:, 2].tolist() == [row[2] for row in ROWS] * 601 + [2] * ("2" in late)
    line = text.count("\n") + 1
    for fault in ("red,1,big,no\n", "red,1,2\n", "red,1,2,no,3,4,5\n"):
        with pytest.raises(InputError, match=rf"line {line}\b"):
            read_table(save(text + fault))


def test_a_first_line_with_too_many_cells_is_refused(save):
    with pytest.raises(InputError, match="line 9"):
        read_table(save(SAVED["arff"].replace("% it's data", "0,0,red,1,2,no")))
