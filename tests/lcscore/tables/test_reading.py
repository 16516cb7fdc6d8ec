import bz2
import gzip
import io
import itertools
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest

from lcscore import InputError
from lcscore.tables import Attribute
from lcscore.tables.reading import read_rows, read_table
from lcscore.tables.reading.raw_table import MAX_COLUMNS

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


def stored(source, **options):
    return read_table(source, **options)[0].to_bytes()


def rows_of(source, table, **options):
    return read_rows(source, table.heading, **options)[0]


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
    "title": "Survey of 2024\n\n" + CLEAN,
    "title in a cell": '"Survey, 2024",,,\n,,,\n' + CLEAN,
    "comments": '# Exported: "today\n#\n# Source: us, them, others, more\n\n' + CLEAN,
    "stray note": CLEAN.replace("\n", ",\n").replace("no,\n", "no,check\n", 1),
    "row names of R": FRAME.rename(str).to_csv(sep=" ", index_label=False, quoting=2),
    "aligned by tabs": CLEAN.replace("Sky blue", '"Sky blue"')
    .replace(",", "\t")
    .replace("d\t", "d\t\t"),
    "money": FRAME.assign(size=FRAME["size"].map("${:.2f}".format)).to_csv(index=False),
    "percent": FRAME.assign(size=FRAME["size"].map("{} %".format)).to_csv(index=False),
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
    packers = {"t.csv.gz": gzip, "t.csv.bz2": bz2, "t.xz": lzma}
    packed = [save(packer.compress(CLEAN.encode()), name) for name, packer in packers.items()]
    FRAME.to_csv(tmp_path / "t.csv.zip", index=False)
    for source in (narrow, *packed, *(tmp_path / n for n in ("t.parquet", "t.XLSX", "t.csv.zip"))):
        assert stored(source) == stored(FRAME)


def test_an_archive_of_several_files_is_refused_with_their_names(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        for name in "train.csv", "test.csv", "__MACOSX/._train.csv":
            archive.writestr(name, CLEAN)
    with pytest.raises(InputError, match=r"holds 2 files.* train.csv, test.csv$"):
        read_table(tmp_path / "t.zip")


def test_rows_above_the_names_are_skipped_once_that_is_said(save):
    for above in "Survey,2024\n", "who,,when,\n,X1,X2,Y\n":
        path, skipped = save(above + CLEAN), above.count("\n")
        with pytest.raises(InputError, match=f"skip_rows={skipped}"):
            read_table(path)
        assert stored(path, skip_rows=skipped) == stored(FRAME)


def test_units_below_the_names_are_skipped_once_the_class_shows_which_are_the_names(save):
    path = save(CLEAN.replace("\n", "\ntext,bit,cm,text\n,,,class\n", 1))
    with pytest.raises(InputError, match=r"line 2 looks like a second row .* class_column"):
        read_table(path)
    table, notes = read_table(path, class_column="class")
    assert (table.to_bytes(), notes) == (stored(FRAME), ["skipped the units or types above line 4"])


def test_a_surveys_second_heading_is_no_class(save):
    frame = FRAME.assign(flag=FRAME["flag"].map({0: "off", 1: "on"})).drop(columns="size")
    text = frame.to_csv(index=False).replace("\n", "\nResponse,Response,Response\n", 1)
    with pytest.raises(InputError, match="line 2 looks like a second row of names"):
        read_table(save(text))
    assert stored(save(text), class_column="class") == stored(frame)


def test_a_repeated_name_is_numbered_as_pandas_does_it(save):
    path = save(CLEAN.replace("flag", "size"))
    assert stored(path) == stored(pd.read_csv(path))


@pytest.mark.parametrize("setting", [{"sheet": "2"}, {"skip_rows": 1}])
def test_a_setting_that_a_source_has_no_use_for_is_refused(setting):
    with pytest.raises(InputError, match=f"leave out {min(setting)}"):
        read_table(FRAME, **setting)


def test_all_of_a_files_faults_come_in_one_message(save):
    rows = [f"{i % 3},{i / 7},{i * 2.5} cm,{i % 2}\n" for i in range(30)]
    rows[4], rows[9] = "1,-,5 cm,0\n", "1,2\n"
    with pytest.raises(InputError) as refusal:
        read_table(save("".join(rows)))
    heading, *faults = str(refusal.value).split("\n- ")
    assert heading.endswith("5 things to settle:")
    causes = (
        "header=false",
        "line 10: 2 cells",
        "class_column",
        "missing=-",
        "numeric_columns=column3",
    )
    assert all(cause in fault for cause, fault in zip(causes, faults, strict=True))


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
    assert np.array_equal(rows_of(save(body), table, header=False), table.values)
    with pytest.raises(InputError, match="leave out header=false"):
        read_table(save(FRAME[["colour", "class"]].to_csv(index=False)), header=False)


def test_a_name_may_start_like_a_comment(save):
    table, _ = read_table(save("# A survey\n" + CLEAN.replace("colour", "# of colour")))
    assert (table.attributes[0].name, len(table)) == ("# of colour", len(ROWS))


def test_a_file_in_another_encoding_has_its_other_faults_named_too(save):
    with pytest.raises(InputError, match=r"encoding=cp1252.*\n.*class_column"):
        read_table(save(CLEAN.replace("class", "kind").encode("cp1252")))


def test_numbers_may_be_names(save):
    table, _ = read_table(save("colour,2019,2020,class\n" + BODY))
    assert [name for name, _ in table.attributes] == ["colour", "2019", "2020"]


@pytest.mark.parametrize("gap", ["", "?", ".", "NA", "n/a", "NaN", "null"])
def test_a_gap_is_missing_among_numbers_and_labels(save, gap):
    table, (note,) = read_table(save(CLEAN + f"{gap},1,{gap},no\n"))
    assert note.endswith(f"colour (1 × {gap or 'empty'}), size (1 × {gap or 'empty'})")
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
        (["AA", "Aa", "aa", "unknown"], ("AA", "Aa", "aa", "unknown")),
        (["25%", "50%", "75%"], ("25%", "50%", "75%")),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
        (["0", "1", "2"] * 5 + ["3+"], ("0", "1", "2", "3+")),
        (["250.1", "250.10", "V45", "V46"], ("250.1", "250.10", "V45", "V46")),
        (["None", "none", "none", "some"], ("none", "some")),
        (["1 min", "15 min"], ("1 min", "15 min")),
        (["1Story", "1.5Fin", "1.5Unf", "SLvl"], ("1.5Fin", "1.5Unf", "1Story", "SLvl")),
    ],
)
def test_labels_keep_their_spelling_and_their_differences(save, labels, categories):
    frame = pd.DataFrame({"a": labels * 4, "class": [0, 1] * 2 * len(labels)})
    table, _ = read_table(save(frame.to_csv(index=False)))
    assert table.attributes[0].categories == categories
    assert np.array_equal(rows_of(frame, table), table.values)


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
    assert "column 'colour': only the test file has 'pink'" in notes
    with pytest.raises(InputError, match=r"test\.csv: the table needs 'flag'"):
        read_table(FRAME, test_source=save("class,size,colour\nno,1,red\n", "test.csv"))
    with pytest.raises(InputError, match="lacks the test file's classes 'n', 'y'"):
        read_table(FRAME, test_source=FRAME.replace({"yes": "y", "no": "n"}))


def test_new_rows_are_matched_by_name(save):
    table, _ = read_table(FRAME)
    rows = rows_of(save("id,SIZE,flag,colour\nx,2,,sky BLUE\ny,1e3,1,pink\n"), table)
    assert np.array_equal(rows, [[1, np.nan, 2], [np.nan, 1, 1000]], equal_nan=True)
    assert rows_of(save("red,1,2\n"), table, header=False).tolist() == [[0, 1, 2]]
    with pytest.raises(InputError, match="the model needs 'flag', 'size'"):
        rows_of(FRAME[["colour"]], table)
    with pytest.raises(InputError, match="line 2, column 'size': 'big' is no plain number"):
        rows_of(save("colour,flag,size\nred,1,big\n"), table)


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
        (CLEAN + "Total (n=54),27,76.5,no\nSource: us,,,\n", "line 56 is a row of totals"),
        (CLEAN + "Mean,0.5,1.4,\n", "line 56 is a row of totals"),
        (CLEAN + "Total,27,76.5,\n", "line 56 is a row of totals"),
        (CLEAN + "Colour,,,Class\n", "line 56: the column names are repeated"),
        ("a,b\n" + "".join(f"{i / 7},1,{i % 2}\n" for i in range(9)), "line 2: 3 cells"),
        (CLEAN.replace("flag", ""), "column 2 has no name"),
        (lines(lambda i: f"{i + 1},250"), "may mean thousands or decimals"),
        (lines(lambda i: f"{i + 1}.250"), "may mean thousands or decimals"),
        (lines(lambda i: f"1{',.'[i % 2]}5"), "may mean thousands or decimals"),
        (lines(lambda i: f"{i} kg"), "'0 kg' is no plain number"),
        (lines(lambda i: f"{'$€'[i % 2]}{i}"), r"'\$0' is no plain number"),
        (lines(lambda i: f"{i}%" if i % 9 else i / 100), "'1%' is no plain number"),
        (lines(lambda i: "-" if i % 3 else i / 7), "'-' is no plain number"),
        ("a,class\n0,x\n1,x\n", "the class column 'class' has 1 different"),
        ("a,class\n", "no rows"),
        ("", "no rows"),
        ("a\n1\n2\n", "one column only"),
        ("@relation r\n@attribute a real\n", "@data line is missing"),
        ("," * MAX_COLUMNS, "limit of 5,000 columns"),
        ("a," * 4000 + "\n" * 10_002, "limit of 40,000,000 cells"),
        (CLEAN + "a" * 2**21, "line 56 is past the limit of 1 MiB"),
    ],
    ids=lambda value: ascii(value[-14:]),
)
def test_a_bad_table_is_refused_with_its_cause(save, text, message):
    with pytest.raises(InputError, match=message):
        read_table(save(text))


@pytest.mark.parametrize("name", ["t.gz", "t.bz2", "t.xz", "t.zip", "t.xlsx", "t.parquet", "t.xls"])
def test_a_file_that_is_not_what_its_name_says_is_refused(save, name):
    with pytest.raises(InputError, match=f"{name}: .*not (a )?read"):
        read_table(save(CLEAN, name))


def test_a_damaged_file_is_read_or_refused_but_never_crashes(save):
    random, workbook = np.random.default_rng(0), io.BytesIO()
    FRAME.to_excel(workbook, index=False)
    samples = {"t.csv": CLEAN.encode(), "t.dat": SAVED["keel"].encode()}
    samples |= {"t.xlsx": workbook.getvalue(), "t.gz": gzip.compress(CLEAN.encode())}
    samples |= {"t.xz": lzma.compress(CLEAN.encode()), "t.txt": SAVED["row names of R"].encode()}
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


def test_new_rows_of_empty_cells_keep_their_places(save):
    table, _ = read_table(FRAME)
    rows = rows_of(save("colour,flag,size\n,,\nred,1,2\n\n,,\nred,0,3\n,,\n,,\n"), table)
    assert np.array_equal(rows[:, 2], [np.nan, 2, np.nan, 3], equal_nan=True)
    single, _ = read_table(FRAME[["colour", "class"]])
    rows = rows_of(save('colour\nred\n""\nSky blue\n\n'), single)
    assert np.array_equal(rows.ravel(), [0, np.nan, 1], equal_nan=True)
    with pytest.raises(InputError, match="line 3 is blank"):
        rows_of(save("colour\nred\n\nred\n"), single)


def test_the_advice_on_a_marker_keeps_those_that_the_file_has(save):
    path = save(CLEAN + "NA,1,-,no\nred,?,1,no\n")
    with pytest.raises(InputError, match=r"add missing='-,\?,NA' if"):
        read_table(path)
    assert np.isnan(read_table(path, missing=["-", "?", "NA"])[0].values).sum() == 3


def test_new_rows_without_names_never_shift(save):
    rows = [("ab"[i % 2], i % 2 + i / 100, i % 5, i + 1) for i in range(20)]
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)
    table, _ = read_table(save(text), header=False, class_column="column1")
    for line in "1.5,2", "1.5,2,21", "b,1.5,2,21", "?,1.5,2,21":
        assert rows_of(save(line), table, header=False).tolist() == [[1.5, 2]]
    for line in "1.5", "1.5,2,21,0", "1.5,2,3,4,5":
        with pytest.raises(InputError, match="in this order: column2, column3"):
            rows_of(save(line), table, header=False)


def test_a_file_without_names_that_may_lack_the_id_or_the_class_is_refused(save):
    frame = pd.DataFrame({"id": range(30), "x": np.arange(30) / 7, "class": [0, 1] * 15})
    table, _ = read_table(frame)
    assert rows_of(save("31,2.5\n"), table, header=False).tolist() == [[2.5]]
    with pytest.raises(InputError, match="cannot be told apart"):
        rows_of(save("2.5,1\n"), table, header=False)


def test_a_column_whose_name_has_a_comma_can_be_named_as_the_message_says():
    frame = pd.DataFrame({"dose, mg": range(30), "class": [0, 1] * 15})
    with pytest.raises(InputError, match="numeric_columns='dose mg'"):
        read_table(frame)
    assert read_table(frame, numeric_columns=["dose mg"])[0].attributes[0].name == "dose, mg"


def test_a_label_that_looks_like_a_total_is_none(save):
    table, _ = read_table(FRAME.replace({"red": "total"}))
    assert rows_of(save("colour,flag,size\ntotal,1,2\n"), table).tolist() == [[1, 1, 2]]
