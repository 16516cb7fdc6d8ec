"""People pass on folders, reports and models. None of them may hold the table's rows."""

import base64
import pickle
import re
import shutil
import struct
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest

import sweep
from lcscore import InputError
from lcscore.sklearn import LCSClassifier
from sweep.report import write_report

pytestmark = pytest.mark.usefixtures("runs_in_process")

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(RANDOM.uniform(1, 9, (400, 3)).round(7), columns=["sugar", "age", "weight"])
NAMES = [f"Patient{code}" for code in RANDOM.permutation(10**6)[:400]]
PATIENTS = ROWS.assign(name=NAMES, **{"class": np.where(ROWS["sugar"] > 5, "ill", "well")})
QUICK = ("problem=table", "trials=3000", "population_size=100", "executor.workers=1")


def contents(path):
    """The bytes, and also what Parquet compresses and a page encodes."""
    content = path.read_bytes()
    if path.suffix == ".parquet":
        return content + pd.read_parquet(path).to_csv().encode()
    if path.suffix == ".html":
        encoded = re.findall(rb"base64,([\w+/=]+)", content)
        return b"".join([unquote(content).encode(), *map(base64.b64decode, encoded)])
    return content


def values_in(content):
    """The table's numbers that stand there as text, to their seven decimals, or as binary."""
    written = {round(float(text), 7) for text in re.findall(rb"\d\.\d{5,}", content)}
    numbers = ROWS.to_numpy().ravel().tolist()
    return {n for n in numbers if n in written or struct.pack("<d", n) in content}


def everything_in(folder):
    return b"\n".join(contents(path) for path in Path(folder).rglob("*") if path.is_file())


def bounds_of(rules):
    return values_in(" ".join([*rules["bounds"], *rules["rounded_bounds"]]).encode())


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PATIENTS.to_csv("patients.csv", index=False)
    return (*QUICK, "algorithm=ucs", "path=patients.csv")


def test_a_folder_and_its_report_hold_no_more_than_the_rules_bounds(table):
    results = sweep.run(*table, out="o", quiet=True)
    write_report(results)
    found, content = bounds_of(results.population(*results.runs["run_id"])), everything_in("o")
    assert values_in(content) == found and len(found) < ROWS.size / 50
    assert b"Patient" not in content

    sweep.run(*table, "keep_table=true", out="o", quiet=True)
    assert len(values_in(everything_in("o"))) == ROWS.size
    assert len(sweep.load("o").runs) == 1


def test_with_bins_a_folder_holds_their_thresholds_and_without_rules_nothing(table):
    write_report(sweep.run(*table, "bins=4", out="bins", quiet=True))
    assert len(values_in(everything_in("bins"))) == 3 * 3
    write_report(sweep.run(*table, "bins=null,4", "save_population=false", out="none", quiet=True))
    assert not values_in(everything_in("none"))


def test_a_search_keeps_no_row(table):
    sweep.tune(*table, "mu=interval(0.1,0.5)", "budget=45000", "seeds=2", out="o", quiet=True)
    assert not list(Path("o").rglob("*.bin"))[1:]  # the one is the list of planned runs
    assert len(values_in(everything_in("o"))) < ROWS.size / 4


def test_a_pickle_holds_no_more_than_the_rules_bounds(table):
    fitted = LCSClassifier(trials=3000, population_size=100).fit(ROWS, PATIENTS["class"])
    results = sweep.run(*table, "keep_table=true", out="o", quiet=True)
    stored = results.model(*results.runs["run_id"])
    for thing in fitted, fitted.model_.compacted(), stored, stored.compacted():
        rules = getattr(thing, "model_", thing).population
        assert values_in(pickle.dumps(thing)) == bounds_of(rules)


@pytest.mark.parametrize("more", [(), ("bins=4",), ("algorithm=xcs", "folds=3", "fold=1")])
def test_the_folder_alone_answers_as_one_that_keeps_the_table(table, cli, more):
    words = [word for word in table if not (word == "algorithm=ucs" and "algorithm=xcs" in more)]
    private = sweep.run(*words, *more, out="private", quiet=True)
    whole = sweep.run(*words, *more, "keep_table=true", out="whole", quiet=True)
    Path("patients.csv").unlink()
    (run_id,) = private.runs["run_id"]
    rows = pd.concat([ROWS, ROWS.round(1), ROWS.mask(ROWS > 8)])
    assert np.array_equal(private.model(run_id).predict(rows), whole.model(run_id).predict(rows))
    for frames in zip(
        *(
            (r.rules(run_id), r.held_out(), r.confusion(), r.summary()["chance"])
            for r in (private, whole)
        ),
        strict=True,
    ):
        assert frames[0].equals(frames[1])
    assert cli("rules", "private", run_id) == cli("rules", "whole", run_id)
    assert "warning" not in cli("report", "private")
    assert "is identical" in cli("rerun", "whole", run_id)


def test_what_needs_rows_reads_the_file_again_and_checks_it(table, cli):
    (run_id,) = sweep.run(*table, out="o", quiet=True).runs["run_id"]
    commands = ("rerun", "o", run_id), ("rules", "o", run_id, "--compact")
    printed = [cli(*words).splitlines()[-1] for words in commands]
    assert "is identical" in printed[0]
    shutil.move("patients.csv", "moved.csv")
    PATIENTS[1:].to_csv("other.csv", index=False)
    for words, expected in zip(commands, printed, strict=True):
        assert re.search("patients.csv: no such file.*--table FILE", cli(*words, status=2))
        assert "other.csv is not the table" in cli(*words, "--table", "other.csv", status=2)
        assert cli(*words, "--table", "moved.csv").splitlines()[-1] == expected


def test_a_frames_model_is_compacted_once_it_is_given_the_frame(tmp_path):
    frames = {"path": PATIENTS[:300], "test_path": PATIENTS[300:]}
    results = sweep.run(*QUICK, "algorithm=ucs", **frames, out=tmp_path, quiet=True)
    (run,) = results.runs.itertuples()
    with pytest.raises(InputError, match=r"read a data frame.* table=, test_table="):
        results.model(run.run_id).compacted()
    model = results.model(run.run_id, table=frames["path"], test_table=frames["test_path"])
    assert model.accuracy() == run.test_performance
    assert len(model.compacted()) < len(model)


def test_a_damaged_heading_is_named_and_written_again(table):
    results = sweep.run(*table, out="o", quiet=True)
    (heading,) = Path("o").rglob("*.heading.json")
    heading.write_text(heading.read_text().replace('"ill", "well"', '"well", "ill"'))
    with pytest.raises(InputError, match=r"heading\.json is missing or damaged"):
        results.model(*results.runs["run_id"])
    assert sweep.run(*table, out="o", quiet=True).confusion()["true"][0] == "ill"


def test_an_older_folder_is_stripped_as_the_changelog_says(cli):
    store = Path(__file__).with_name("store")
    shutil.copytree(store / "release-0.3.1", "old")
    source, run_id = store / "release-0.1.1-study/plants.csv", "4289324635298a21"
    before = cli("predict", "old", run_id, source)
    for file in Path("old").glob("inputs/*.bin"):
        file.unlink()
    assert sweep.load("old").where(problem="table").held_out()["accuracy"].tolist() == [1]
    assert "Wrote" in cli("report", "old")
    assert "--table FILE" in cli("predict", "old", run_id, source, status=2)
    assert cli("predict", "old", run_id, source, "--table", source) == before
    assert "is identical" in cli("rerun", "old", run_id, "--table", source)
