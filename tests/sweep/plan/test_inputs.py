"""Inputs that are bytes, and the defaults that follow from them."""

import hashlib

import pytest

from lcscore.problems.maze import MazeProblem
from lcscore.runs.experiment import Experiment
from sweep.errors import InputError
from sweep.plan.ids import digest_of, join_ids
from sweep.search.session import Request, plan_cell, series_of
from sweep.store import StoreReader, StoreWriter
from sweep.study.compose import load_study
from tests.sweep.support import ids_of, plan_of, specs_of

MAPS = {"short.txt": "OOOOO\nO..FO\nOOOOO\n", "long.txt": "OOOOOO\nO...FO\nOOOOOO\n"}


@pytest.fixture
def maps(tmp_path, monkeypatch):
    """Two maps, in a maze whose defaults follow from the number of free cells."""
    monkeypatch.chdir(tmp_path)
    for name, text in MAPS.items():
        (tmp_path / name).write_text(text)

    def fitted(cls, learner, settings, inputs):
        cells = inputs["path"].count(".")
        return {"population_size": 100 * cells, "trials": 10 * cells, "mu": 0.03, "other": 1}

    monkeypatch.setattr(MazeProblem, "fitted_defaults", classmethod(fitted))
    return "problem=maze", "path=short.txt,long.txt", "seeds=1"


def values(specs, *keys):
    return sorted(tuple(spec.settings[key] for key in keys) for spec in specs)


def test_each_file_gives_its_cells_their_own_defaults(maps):
    found = values(specs_of(*maps, "beta=0.1,0.2"), "path", "population_size", "mu", "beta")
    sizes = {"long.txt": 300, "short.txt": 200}
    assert found == [(path, sizes[path], 0.03, beta) for path in sizes for beta in (0.1, 0.2)]


def test_a_fitted_default_is_the_same_run_as_that_value_given(maps):
    spelt = "population_size=200,300", "trials=20,30", "zip=path,population_size,trials", "mu=0.03"
    assert ids_of(*maps) == ids_of(*maps, *spelt)


def test_a_given_value_beats_a_fitted_one_and_a_reference_follows_it(maps):
    specs = specs_of(*maps, "population_size=400", "record_every=${trials}")
    assert values(specs, "population_size", "record_every") == [(400, 20), (400, 30)]


def test_a_single_run_and_a_search_fit_as_the_plan_does(maps):
    planned = {spec.settings["path"]: spec for spec in specs_of(*maps)}
    alone = Experiment("xcs", "maze", {"path": "long.txt", "max_steps": 200}, 0)
    assert alone.settings == planned["long.txt"].settings
    series = series_of(load_study(maps).grids[0])
    searched = join_ids(plan_cell(Request(each, [0]), {})[1] for each in series)
    assert set(searched.tolist()) == ids_of(*maps)


def test_a_file_is_read_once_for_all_cells_and_algorithms(maps, monkeypatch):
    read, paths = MazeProblem.read_inputs, []
    spy = classmethod(lambda cls, settings: paths.append(settings["path"]) or read(settings))
    monkeypatch.setattr(MazeProblem, "read_inputs", spy)
    plan_of(*maps, "algorithm=xcs,zcs", "population_size=100,200", "max_steps=10,20")
    assert len(paths) == 2


def test_a_reader_may_ask_for_a_setting_that_does_not_exist(maps, monkeypatch):
    read, expected = MazeProblem.read_inputs, ids_of(*maps)
    asking = classmethod(lambda cls, settings: settings.get("absent") or read(settings))
    monkeypatch.setattr(MazeProblem, "read_inputs", asking)
    assert ids_of(*maps) == expected


def test_the_digest_of_text_is_that_of_earlier_releases():
    assert digest_of({"path": "é"}) == hashlib.sha256(b'{"path": "\\u00e9"}').hexdigest()[:32]
    assert len({digest_of({"path": part}) for part in ("a", b"a", b"b")}) == 3


def test_bytes_come_back_from_a_folder_or_are_called_damaged(tmp_path):
    inputs = {"path": bytes(range(256)), "rules": "0#:1"}
    digest = digest_of(inputs)
    with StoreWriter(tmp_path, print) as store:
        store.record_inputs({digest: inputs}, keep_table=False)
    assert StoreReader(tmp_path).inputs(digest) == inputs
    (file,) = tmp_path.glob("inputs/*.bin")
    file.write_bytes(bytes(256))
    with pytest.raises(InputError, match=f"{file.name} is missing or damaged"):
        StoreReader(tmp_path).inputs(digest)
