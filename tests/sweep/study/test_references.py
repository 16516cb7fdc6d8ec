"""`${key}`, and the printed study."""

import random

import pytest
import yaml

from sweep.errors import InputError
from sweep.plan.build import build_plan
from sweep.study import catalog
from sweep.study.compose import load_study
from sweep.study.printed import as_yaml
from tests.sweep.support import ids_of, plan_of, specs_of

TIED = "deletion_experience: ${subsumption_experience}\n"
MAZE = "OOOO\nO.FO\nOOOO\n"
AWKWARD = [
    *("${", "}", "${beta}", "${oc.env:HOME}", "$", "\\", "'", '"', "null", "~", "no", "010", "???"),
    *(",", ": ", " #", "[", " ", "\n", "\t", "\r", "\x85", "\u2028", "\xa0", "\ufeff", "é", "<<"),
]


def settings(keys, *words):
    return sorted(tuple(spec.settings.get(key) for key in keys) for spec in specs_of(*words))


@pytest.mark.parametrize(
    ("text", "typed", "cells"),
    [
        (TIED, "", 1),
        (TIED + "subsumption_experience: 7", "subsumption_experience=50,100", 2),
        (TIED + "subsumption_experience: 7", "~subsumption_experience", 1),
        (TIED + "grid: {subsumption_experience: 'range(1,4)', beta: [0.1, 0.2]}", "", 6),
        (TIED + "grid: [{subsumption_experience: 1}, {subsumption_experience: [2, 3]}]", "", 3),
        (TIED, "subsumption_experience=1,2 beta=0.1,0.2 zip=beta,subsumption_experience", 2),
        (TIED, "subsumption_experience=interval(1,1000) samples=8", 8),
        (TIED + "subsumption_experience: ${window}", "window=geomspace(10,1000,4)", 4),
        (TIED.replace("${", "${grid.") + "grid: {subsumption_experience: [1, 2]}", "", 2),
        ("seeds: 1", "subsumption_experience=1,2 deletion_experience=${subsumption_experience}", 2),
    ],
)
def test_a_tied_key_follows_in_every_cell(study, text, typed, cells):
    found = settings(["subsumption_experience", "deletion_experience"], study(text), *typed.split())
    assert len(found) == cells
    assert all(source == tied for source, tied in found)
    assert (found == [(20, 20)]) == (cells == 1)


def test_a_default_is_that_of_the_cells_own_pair(study):
    found = settings(
        ["population_size", "trials"], study("trials: ${population_size}0"), "problem=mux6,mux20"
    )
    sizes = [catalog.pair("xcs", name).defaults["population_size"] for name in ("mux6", "mux20")]
    assert found == [(size, 10 * size) for size in sizes]
    assert len(set(sizes)) == 2


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("beta: 0.3\nmu: ['${beta}', 0.1]", "beta=0.3 mu=0.3,0.1"),
        (
            "window: [2, 3]\ntrials: range(1, ${window})",
            "window=2,3,3 trials=1,1,2 zip=window,trials",
        ),
        (
            "alpha: 0.5\nsamples: 2\nmu: interval(0.1, ${alpha})",
            "alpha=0.5 samples=2 mu=interval(0.1,0.5)",
        ),
        ("beta: [0.1, 0.3]\ngrid: {beta: '${beta}'}", "beta=0.1,0.3"),
        (
            "grid: [{beta: [0.1, 0.3]}, {beta: '${grid.0.beta}', mam: no}]",
            "beta=0.1,0.3 mam=true,false",
        ),
        ("window: 3\nseeds: ${window}", "window=3 seeds=3"),
        ("problem: mux${oc.env:BITS}\nbeta: ${oc.env:UNSET,0.3}", "problem=mux11 beta=0.3"),
        ("condense_after: ${target}\ntarget: null", "target=null"),
    ],
)
def test_references_mean_the_same_as_their_values(study, monkeypatch, text, typed):
    monkeypatch.setenv("BITS", "11")
    assert ids_of(study(text)) == ids_of(*typed.split())


def test_an_override_beats_a_tie(study):
    assert ids_of(study(TIED), "deletion_experience=5") == ids_of("deletion_experience=5")


def test_a_files_name_may_follow_an_axis(study):
    study("OOOO\nO.FO\nOOOO\n", "maps/5.txt"), study("OOOO\nOF.O\nOOOO\n", "maps/6.txt")
    file = study("problem: maze\nwindow: [5, 6]\npath: ${window}.txt", "maps/study.yaml")
    assert settings(["window", "path"], file) == [(5, "5.txt"), (6, "6.txt")]
    assert ids_of(study(as_yaml(load_study([file])))) == ids_of(file)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("mu: ${beta}\nbeta: ${mu}", "mu refers to beta refers to mu"),
        ("mu: ${c_bid}", "xcs on mux6 has no c_bid"),
        ("mu: ${window}", "mu=500: mu must be"),
        ("mu: ${beta", "${key}"),
        ("window: ${seed}\nseed: [1, 2]", "seed must be given a single value"),
        ("seeds: ${window}\nwindow: [1, 2]", "window must be given a single value"),
        ("mu: interval(0, ${beta})\nbeta: [0.1, 0.2]", "an interval can refer only"),
        ("trials: ${window}${theta}\nwindow: range(1,999)\ntheta: range(1,999)", "for one axis"),
        ('path: "a\\0b"', "null character"),
    ],
)
def test_a_bad_reference_is_named(study, text, said):
    with pytest.raises(InputError) as refusal:
        plan_of(study(text))
    assert said in str(refusal.value)


def test_a_description_stays_text(study):
    text = "costs ${5}, at ${beta} and \\${"
    assert load_study([study(f"description: '{text}'\nbeta: 0.1")]).description == text


@pytest.mark.parametrize(
    "typed",
    [
        "demo",
        "beta=0.1,0.2 mu=range(0.1,0.3,0.1) zip=[beta,mu] seed=3,5 target=null executor=ray",
        "beta=interval(0.1,0.5) theta=tag(log,interval(2,50)) samples=4 trials=geomspace(10,99,3)",
        "beta=0.1,0.2 mu=${beta} window=1,2 trials=${window}0,7 alpha=1e-7",
        "union.yaml epsilon0=5,6",
    ],
)
def test_the_printed_study_has_the_same_runs(study, cli, typed):
    study("c_bid: 0.2\ngrid: [{algorithm: xcs}, {algorithm: holland, seeds: 2}]", "union.yaml")
    assert ids_of(study(cli("run", *typed.split(), "--cfg", "job"))) == ids_of(*typed.split())


def test_the_printed_study_keeps_its_ties(study):
    printed = study(as_yaml(load_study([study(TIED + "subsumption_experience: 7")])))
    assert settings(["deletion_experience"], printed, "subsumption_experience=9") == [(9,)]


@pytest.mark.parametrize("seed", range(8))
def test_awkward_text_is_printed_as_it_is(study, tmp_path, seed):
    draw = random.Random(seed)

    def text():
        return "".join(draw.choices(AWKWARD, k=draw.randint(0, 4)))

    expected = ids_of("problem=maze", path=study(MAZE, "plain.txt"))  # ids follow content alone
    for _ in range(12):
        column, name = text(), f"maps/{text()}.txt"
        study(MAZE, name)
        file = study(yaml.safe_dump({"description": text()}))
        typed = {"class_column": [column], "executor": "ray", "executor.address": [text()]}
        first = load_study([file, "problem=maze"], typed | {"path": tmp_path / name})
        printed = as_yaml(first)
        again = load_study([study(printed, "elsewhere/printed.yaml")])
        assert as_yaml(again) == printed
        assert again.grids[0].values["class_column"] == [column]
        assert again.grids[0].values["path"][0].location == str(tmp_path / name)
        assert (again.description, again.executor) == (first.description, first.executor)
        del again.grids[0].values["class_column"]  # which a maze lacks
        assert set(build_plan(again)[1].ids.tolist()) == expected


def test_an_override_that_a_reference_by_place_would_miss_is_refused(study):
    file = study("grid: [{beta: 0.1}, {beta: 0.2, mu: '${grid.0.beta}'}]")
    with pytest.raises(InputError, match="mu reads beta by its place"):
        ids_of(file, "beta=0.3")
    assert ids_of(file, "beta=0.3", "mu=0.3") == ids_of("beta=0.3", "mu=0.3")
