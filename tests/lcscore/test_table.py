import itertools

import numpy as np
import pandas as pd
import pytest

import lcscore
from lcscore import InputError
from lcscore.experiment import Experiment

ROWS = itertools.product(["red", "green", "blue"], "01", [0.5, 1.5, 2.5, 3.5], range(10))
CLEAN = "colour,flag,size,noise,class\n" + "".join(
    f"{colour},{flag},{size},{noise},{'yes' if (colour == 'red') != (size > 2) else 'no'}\n"
    for colour, flag, size, noise in ROWS
)


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        (tmp_path / "table.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return lcscore.read_inputs(
            "xcs", "table", {"path": str(tmp_path / "table.csv"), **settings}
        )

    return read


def test_xcs_generalises_to_rows_it_never_saw_and_a_table_cannot(read):
    inputs, settings = read(CLEAN), {"bins": 10, "population_size": 1000, "trials": 20_000}
    summary = lcscore.run("xcs", "table", settings, 0, inputs).summary
    assert summary["final_performance"] == summary["test_performance"] == 1
    assert summary["converged_at"] is None  # no target was given
    assert lcscore.run("xcs", "table", settings | {"target": 0.95}, 0, inputs).summary[
        "converged_at"
    ]
    summary = lcscore.run("q_learning", "table", {"bins": 64}, 0, inputs).summary
    assert summary["final_performance"] == summary["test_performance"] == 0.5


def test_the_seed_splits_the_rows_three_ways(read):
    def parts(seed):
        problem = Experiment("xcs", "table", {}, seed, read(CLEAN)).problem
        return [
            p.tolist() for p in (problem.learning_starts, problem.test_starts, problem.held_out)
        ]

    assert [len(part) for part in parts(0)] == [144, 48, 48]
    assert sorted(itertools.chain(*parts(0))) == list(range(240))
    assert parts(0) == parts(0) != parts(1)


def test_numbers_fall_into_quantile_bins_of_the_training_rows(read):
    inputs = read("x,y\n" + "".join(f"{i**2},{i % 2}\n" for i in range(200)))
    problem = Experiment("xcs", "table", {}, 0, inputs).problem
    codes, counts = np.unique(problem.observations[problem.learning_starts], return_counts=True)
    assert (codes.tolist(), counts.tolist()) == ([0, 1, 3, 7], [30] * 4)


@pytest.mark.parametrize("common", [0, 100])
def test_a_column_that_is_mostly_one_extreme_keeps_its_information(read, common):
    values = [common] * 160 + list(range(30, 70))
    inputs = read("x,y\n" + "".join(f"{x},{x == common}\n" for x in values))
    problem = Experiment("xcs", "table", {}, 0, inputs).problem
    rows = problem.learning_starts
    assert len(set(zip(problem.observations[rows, 0], problem.classes[rows], strict=True))) == 2
    assert len(set(problem.observations[rows, 0])) == 2


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        "\n" + CLEAN.replace(",", ", ").replace("\n", "\n\n") + ",,,,\n",
        CLEAN.upper().replace("RED", "Ｒed", 7),
        CLEAN.replace("\n", ",\n").replace("green", '"green"').replace(".5", ".50"),
    ],
    ids=["windows", "european", "tabs", "spaced", "case", "spreadsheet"],
)
def test_a_table_as_people_save_it_reads_as_a_clean_one(read, saved):
    assert read(saved) == read(CLEAN)


def test_parquet_reads_as_csv_does_and_the_class_may_come_first(read, tmp_path):
    clean = read(CLEAN)
    frame = pd.read_csv(tmp_path / "table.csv").set_index(np.arange(240) ** 2)
    frame[["class", *frame.columns[:-1]]].to_parquet(tmp_path / "table.parquet")
    settings = {"path": str(tmp_path / "table.parquet"), "class_column": "Class"}
    assert lcscore.read_inputs("xcs", "table", settings) == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "red,1,,2,no\n", "table.csv, line 242, column 'size': the cell is empty"),
        (CLEAN + "red,1,NA,2,no\n", "line 242, column 'size': 'na' is a missing value"),
        (CLEAN + "red,1,2.5 cm,2,no\n", "line 242, column 'size': '2.5 cm' is no plain number"),
        ("a,b\n1.5,x\n2.5,y\noops,x\n", "line 4, column 'a': 'oops' is no plain number"),
        (CLEAN + "red,1\n", "line 242: 2 cells"),
        (CLEAN + CLEAN, "line 242: the column names are repeated"),
        ("My data\n" + CLEAN, "no title above"),
        (CLEAN.partition("\n")[2], "line 1: this looks like data"),
        (CLEAN.replace("flag", "colour"), "column 2 repeats the name"),
        ("a;b\n1,234;x\n999;y\n5;x\n", "may mean thousands or decimals"),
        ("a;b\n1.234;x\n999;y\n5;x\n", "may mean thousands or decimals"),
        (
            "id,b\n" + "".join(f"row{i},{i % 2}\n" for i in range(99)),
            "'id' has 99 different labels",
        ),
        ("a,b\n0,x\n1,x\n", "the class column 'b' has 1 different"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: str(value[-14:]),
)
def test_a_bad_table_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
