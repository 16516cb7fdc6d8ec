"""ARFF, and workbooks."""

import zipfile

import numpy as np
import openpyxl
import pytest

from lcscore import InputError
from lcscore.tables.reading import read_table

HEAD = "@relation r\n@attribute 'x 1' 'numeric'\n@attribute a {u,'v, w','?'} % three\n"
HEAD += '@attribute "it\'s" {p,q}\n@data\n'


@pytest.mark.parametrize(
    "data",
    [
        "1.5,u,q\n0,'v, w',p\n?,'?',p\n2,?,q\n",
        "1.5\tu\tq\n0 \"v, w\"  p\n?\t'?'\tp\n2 ? q",
        "1.5,u,q % a comment\n% it's one\n0, 'v\\, w' ,p\n?,'?','p'% tight\n2,?,q%too\n",
        "1.5,u,q,{5}\n0,'v, w',p {0.5}\n?,'?',p, {2}\n2,?,q\n",
        "{0 1.5, 2 q}\n{1 'v, w'}\n{0 ?, 1 '?'}, {3}\n{0 2, 1 ?, 2 q}\n",
    ],
)
def test_arff_is_read_as_weka_specifies(save, data):
    table, notes = read_table(save(HEAD + data), class_column="it's")
    assert table.attributes == (("x 1", ()), ("a", ("?", "u", "v, w")))
    assert np.array_equal(
        table.values, [[1.5, 1], [0, 2], [np.nan, 0], [2, np.nan]], equal_nan=True
    )
    assert (table.classes, table.labels.tolist()) == (("p", "q"), [1, 0, 0, 1])
    assert any("weights are not used" in note for note in notes) == ("{5}" in data or "{3}" in data)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "1,u,p\n2,U,q\n", "line 7, column 'a': 'U' is not among the declared values"),
        (HEAD + "1,u,p\n2,u,NA\n", "line 7, column 'it's': 'NA' is not among"),
        (HEAD + "1,u,p\nbig,u,q\n", "line 7, column 'x 1': 'big' is no plain number"),
        (HEAD + "{0 1, 3 p}\n", "line 6: a sparse row"),
        (HEAD.replace("'numeric'", "relational"), "line 2: an @attribute needs"),
        (HEAD.replace("'x 1'", "x y"), "line 2: an @attribute needs"),
    ],
)
def test_what_breaks_arffs_declarations_is_refused_by_line(save, text, message):
    with pytest.raises(InputError, match=message):
        read_table(save(text), class_column="it's")


def test_keel_may_write_a_declared_whole_number_with_a_point(save):
    text = "@relation r\n@attribute a real\n@attribute class {0, 1}\n@data\n1,0.0\n2,1.0\n3,1\n"
    assert read_table(save(text))[0].labels.tolist() == [0, 1, 1]


@pytest.fixture
def book(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Data"
    for row in [("x", "class"), *((i / 2, "ab"[i % 2]) for i in range(6))]:
        book.active.append(row)

    def read(**options):
        book.save(tmp_path / "t.xlsx")
        return read_table(tmp_path / "t.xlsx", **options)[0].values.ravel().tolist()

    book.read = read
    return book


VALUES = [0, 0.5, 1, 1.5, 2, 2.5]


def test_the_first_visible_sheet_is_read_unless_another_is_named(book):
    about = book.create_sheet("About", 0)
    about["B2"] = "A survey"
    with pytest.raises(InputError, match=r"sheet 'About' \(sheet= chooses another: Data\)"):
        book.read()
    assert book.read(sheet="data") == book.read(sheet="2") == VALUES
    with pytest.raises(InputError, match="no sheet '3'; give sheet= one of About, Data"):
        book.read(sheet="3")
    about.sheet_state, book.active = "hidden", 1
    assert book.read() == VALUES


def test_a_formula_needs_its_value(book, tmp_path):
    book["Data"]["A3"] = "=1/2"
    with pytest.raises(InputError, match="cell A3 has a formula but no value"):
        book.read()
    with (
        zipfile.ZipFile(tmp_path / "t.xlsx") as old,
        zipfile.ZipFile(tmp_path / "v.xlsx", "w") as new,
    ):
        for name in old.namelist():
            content = old.read(name).replace(b"<v></v>", b"<v />").replace(b"<v/>", b"<v />")
            new.writestr(name, content.replace(b"<v />", b"<v>0.5</v>"))
    assert read_table(tmp_path / "v.xlsx")[0].values.ravel().tolist() == VALUES


def test_a_far_cell_is_refused_by_name_unless_it_is_empty(book):
    book["Data"]["XFD90000"].number_format = "0.00"
    assert book.read() == VALUES
    for cell in "XFD90000", "ALL80000":
        book["Data"][cell] = 1
        with pytest.raises(InputError, match=f"cell {cell} takes the table past the limit"):
            book.read()


def test_a_workbook_that_unpacks_past_the_limit_is_refused_unread(book, monkeypatch):
    monkeypatch.setattr("lcscore.tables.reading.workbook.MAX_BYTES", 1000)
    monkeypatch.delattr(openpyxl, "load_workbook")
    with pytest.raises(InputError, match="unpacked"):
        book.read()
