"""From what a user types to the runs that it means."""

import pytest
from hydra import compose, initialize_config_dir

from sweep.errors import InputError
from sweep.study import catalog
from sweep.study.compose import load_study
from tests.sweep.support import grid_studies, ids_of, plan_of, specs_of

CLEAN = (
    "problem: mux11\nseeds: 2\nga: false\ngrid:\n  beta: [0.1, 0.2]\n  epsilon0: range(5, 15, 5)\n"
)
SAME_AS_TYPED = ["problem=mux11", "seeds=2", "ga=false", "beta=0.1,0.2", "epsilon0=5,10"]


def values(key, *words):
    return sorted(spec.settings[key] for spec in specs_of(*words))


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("population_size=1e3", [1000]),
        ("beta=0.1,0.10,1e-1", [0.1]),
        ("beta=range(0.1,0.4,0.1)", [0.1, 0.2, 0.3]),
        ("beta=range(0.3,0.1,-0.1)", [0.2, 0.3]),
        ("theta=range(2,6)", [2, 3, 4, 5]),
        ("beta=[0.1, 0.2]", [0.1, 0.2]),
        ("beta=choice(0.1,0.2)", [0.1, 0.2]),
        ("beta=geomspace(0.001,1,4)", [0.001, 0.01, 0.1, 1]),
        ("population_size=geomspace(100,1000,3)", [100, 316, 1000]),
        ("ga=true,false", [False, True]),
        ("target=null", [None]),
    ],
)
def test_values(override, expected):
    assert values(override.partition("=")[0], override) == expected


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("betta=0.1", "did you mean 'beta'"),
        ("+betta=0.1", "did you mean 'beta'"),
        ("++betta=0.1", "did you mean 'beta'"),
        ("chi=0.8", "it is called 'nu'"),
        ("χ=0.8", "it is called 'nu'"),
        ("nu=5", "accuracy_power"),
        ("beta=0.1,2", "beta=2: beta must be a number"),
        ("beta=nan", "beta=nan"),
        ("beta=fast", "beta=fast"),
        ("beta=", "beta has no value"),
        ("beta=[]", "beta has no values"),
        ("beta=0.1,", "write values like"),
        ("beta=0.1 0.2", "KEY=VALUE with no spaces"),
        ("beta=0.1 β=0.2", "beta is given twice"),
        ("beta=range(5,1)", "the range is empty"),
        ("beta=range(0,1,0)", "a step other than 0"),
        ("beta=range(0,inf)", "finite ends"),
        ("beta=range(0,1,1e-300)", "at most 100,000 values"),
        ("beta=range(0,1,1e-9)", "the limit for one axis"),
        ("beta=geomspace(0,1,3)", "above 0"),
        ("beta=logspace(-3,0,4)", "geomspace(FIRST,LAST,COUNT)"),
        ("beta=tag(log,range(1,3))", "geomspace(FIRST,LAST,COUNT)"),
        ("beta=interval(0.1,0.5)", "samples=64"),
        ("beta=tag(log,interval(0,1)) samples=4", "both above 0"),
        ("samples=4", "needs a key to sample"),
        ("population_size=10.5", "whole number"),
        ("population_size=1e12", "population_size must be"),
        ("trials=10,000", "a comma separates values"),
        ("trials=1e9 record_every=1", "curve rows"),
        ("seeds=0", "seeds must be"),
        ("seeds=1,2", "seed=7,8"),
        ("seed=-1", "seed must be"),
        ("seed=range(-1,3)", "seed must be"),
        ("seeds=2 seed=1", "not both"),
        ("algorithm=xsc", "one of bucket_brigade"),
        ("problem=glob(nothing*)", "problem has no values"),
        ("c_bid=0.1", "no parameter of xcs on mux6; it belongs to bucket_brigade"),
        ("params.beta=0.1", "it is spelt 'beta'"),
        ("workers=2", "it is spelt 'executor.workers'"),
        ("executor.workers=0", "executor.workers must be"),
        ("executor=local,ray", "takes one value"),
        ("executor.address=auto", "add executor=ray"),
        ("hydra/launcher=joblib", "executor=ray"),
        ("hydra.sweep.dir=x", "--out"),
        ("beta=0.1,0.2 mu=0.1,0.2,0.3 zip=beta,mu", "beta has 2, mu has 3"),
        ("beta=0.1,0.2 zip=beta,mu", "zip names mu"),
        ("referenc_mux6", "Did you mean reference_mux6"),
        ("missing.yaml", "no such file"),
        ("problem=maze path=missing.txt", "no such file"),
    ],
)
def test_bad_input_is_named(typed, said):
    with pytest.raises(InputError) as refusal:
        plan_of(*typed.split())
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "# @package _global_\n---\n" + CLEAN.replace("false", "off"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        CLEAN.replace("beta", "β").replace("epsilon0", "ε₀"),
        CLEAN.replace("[0.1, 0.2]", "0.1,0.2").replace("seeds: 2", "seeds: '02'"),
        CLEAN.replace("[0.1, 0.2]", "\n    - 1e-1\n    - .2"),
        CLEAN.replace("range(5, 15, 5)", "[5, 010]"),
        CLEAN.replace("range(5, 15, 5)", "range(5, 1${seeds}, 5)"),
        CLEAN.replace("problem: mux11", "defaults:\n  - override /problem: mux11\n  - _self_"),
        "problem: mux11\nseeds: 2\nga: no\nhydra:\n  mode: MULTIRUN\n  sweeper:\n    params:\n"
        "      beta: 0.1,0.2\n      +epsilon0: 5,10\n",
        "problem: mux11\nseed: [0, 1]\ngrid:\n  - &one {ga: false, beta: 0.1, epsilon0: [5, 10]}\n"
        "  - {<<: *one, beta: [0.1, 0.2]}\n",
    ],
)
def test_a_file_as_people_write_it_means_the_same(study, text):
    assert ids_of(study(text)) == ids_of(*SAME_AS_TYPED)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "lines like 'problem: mux11'"),
        ("mu: 0,1", "'mu: 0,1' is ambiguous"),
        ("beta: 0.1\nbeta: 0.2", "line 2: beta is given twice"),
        ("grid:\n\tbeta: 0.1", "line 2"),
        ("grid: [0.1]", "grid must hold"),
        ("grid:\nbeta: [0.1]", "grid must hold"),
        ("grid:\n  beta: [[0.1]]", "or a list of such"),
        ("grid:\n  beta: ['range(1,3)']", "a list holds single values"),
        ("grid:\n  executor: ray", "cannot be under grid"),
        ("beta: ${nothing}", "nothing"),
        ("betta: 0.1", "study.yaml: unknown key 'betta'"),
        ("grid:\n- {algorithm: zcs, epsilon0: 1}\n- {algorithm: xcs}", "no parameter of zcs"),
    ],
)
def test_a_bad_file_is_named(study, text, said):
    with pytest.raises(InputError) as refusal:
        plan_of(study(text))
    assert said in str(refusal.value)


def test_a_choice_in_the_defaults_list_outlives_a_mapping_of_its_group(study):
    chosen = "defaults: [executor: ray, problem: mux11, algorithm: zcs]\n"
    loaded = load_study([study(chosen + "executor: {workers: 2}\nproblem: {}\nalgorithm: {}")])
    assert (loaded.executor.name, loaded.executor.workers) == ("ray", 2)
    assert loaded.grids[0].values == {"problem": ["mux11"], "algorithm": ["zcs"]}
    assert load_study([study(chosen + "executor: local")]).executor.name == "local"


def test_each_layer_beats_the_one_below(study):
    of_pair = catalog.shipped("problem")["mux11"]["defaults_for"]["xcs"]["population_size"]
    assert values("population_size", "problem=mux11") == [of_pair]
    assert values("population_size", "problem=multiplexer") != [of_pair]
    assert values("mu", "problem=mux11") != values("mu", "problem=mux11", "algorithm=holland")
    file = study("problem: mux11\nseeds: 1\ngrid:\n  population_size: [10, 20]")
    assert values("population_size", file) == [10, 20]
    assert values("population_size", file, "population_size=30", "seed=4,5") == [30, 30]
    assert values("population_size", file, "~population_size") == [of_pair]


def test_a_file_with_a_shipped_name(study):
    study("seeds: 3", "demo.yml")
    assert len(ids_of("demo.yml")) == 3
    assert len(ids_of("study=demo")) > 3
    with pytest.raises(InputError, match=r"Say demo\.yml for the file, or study=demo"):
        plan_of("demo")


def test_a_named_file_is_relative_to_where_it_is_named(study, tmp_path):
    study("OOOO\nO.FO\nOOOO\n", "é (1)/map.txt")
    in_a_file = study("problem: maze\npath: map.txt", "é (1)/a=1.yaml")
    assert values("path", in_a_file) == ["map.txt"]
    assert values("path", in_a_file, "path=é (1)/map.txt") == ["é (1)/map.txt"]
    assert ids_of(in_a_file) == ids_of("problem=maze", path=tmp_path / "é (1)/map.txt")


@pytest.mark.parametrize("name", grid_studies())
def test_every_shipped_study_can_be_planned(name):
    assert load_study([name]).description
    assert ids_of(name)


def test_a_callers_own_hydra_is_left_alone(study, tmp_path):
    study("mine: 1", "mine.yaml")
    with initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert len(ids_of("problem=mux3")) == 1
        assert compose("mine") == {"mine": 1}
