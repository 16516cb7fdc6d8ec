"""Which runs a grid holds, and their ids."""

import hashlib
import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import lcscore
from sweep.errors import InputError
from sweep.plan.ids import from_text, seed_terms, term, to_text
from sweep.study import catalog
from sweep.study.compose import load_study
from tests.sweep.support import ids_of, plan_of, specs_at, specs_of

MAZE = "OOOOO\nO..FO\nOOOOO\n"


def settings(keys, *words, **values):
    return sorted(tuple(s.settings.get(k) for k in keys) for s in specs_of(*words, **values))


@pytest.mark.parametrize("seed", range(5))
def test_a_runs_id_is_the_same_in_any_grid(seed):
    draw = random.Random(seed)
    choices = {
        "beta": [0.1, 0.2, 0.3],
        "population_size": [50, 100, 200],
        "mam": [True, False],
        "trials": [10, 20],
        "seed": [0, 7, 2**53 - 1],
    }
    keys = draw.sample(sorted(choices), len(choices))
    grid = {key: draw.sample(choices[key], draw.randint(1, len(choices[key]))) for key in keys}
    specs = specs_of(**grid)
    found = [tuple((s.settings | s.identity)[key] for key in keys) for s in specs]
    assert sorted(found) == sorted(product(*grid.values()))
    assert specs_of(**dict(zip(keys, found[0], strict=True))) == specs[:1]
    study = load_study([])
    for spec, values in zip(specs, found, strict=True):
        assert specs_at(study, **{k: [v] for k, v in zip(keys, values, strict=True)}) == [spec]
    assert len({spec.identity["run_id"] for spec in specs}) == len(specs)


def test_the_terms_of_an_id_never_change():
    """Every stored folder depends on these."""
    for value, text in [(0.1, "0.1"), (3, "3"), (True, "True"), (None, "None"), ("é", "'é")]:
        assert (
            f"{term('key', value):016x}" == hashlib.sha256(f"key={text}".encode()).hexdigest()[:16]
        )
    # SplitMix64's first two outputs from state 0.
    assert to_text(seed_terms([0, 1])) == ["e220a8397b1dcdaf", "6e789e6aa1b965f4"]
    (spec,) = specs_of("seed=1")
    labels = {key: spec.identity[key] for key in ("algorithm", "problem", "core_version")}
    facts = labels | {"learner": spec.learner, "family": spec.family}
    declared = lcscore.parameters_of(spec.learner, spec.family)
    facts |= {k: v for k, v in spec.settings.items() if not declared[k].is_neutral(v)}
    total = sum(term(*fact) for fact in facts.items()) + 0x6E789E6AA1B965F4
    assert spec.identity["run_id"] == f"{total % 2**64:016x}"


def test_an_id_ignores_what_decides_no_result():
    assert ids_of() == ids_of("executor=ray", "executor.time_limit=5", "beta=0.20", "seed=0")


def test_a_new_core_version_makes_new_ids(monkeypatch):
    before = ids_of()
    monkeypatch.setattr(lcscore, "core_version", lambda *_: "next")
    assert ids_of() != before


def test_a_parameter_added_later_leaves_ids_alone_at_its_neutral_value(monkeypatch):
    before, pair = ids_of(), catalog.pair("xcs", "mux6")
    for value, same in [(0.0, True), (0.5, False)]:
        added = lcscore.Parameter("novelty", float, value, "new", neutral=0.0)
        later = replace(
            pair,
            parameters=pair.parameters | {"novelty": added},
            defaults=pair.defaults | {"novelty": value},
        )
        monkeypatch.setattr(catalog, "pair", lambda *_, later=later: later)
        assert (ids_of() == before) == same


def test_an_id_follows_a_files_content_not_its_name(tmp_path):
    texts = {
        "a": MAZE,
        "same": "\ufeff" + MAZE.replace("\n", "\r\n"),
        "b": MAZE.replace("..F", "F.."),
    }
    for name, text in texts.items():
        (tmp_path / name).write_bytes(text.encode())
    a, same, b = (ids_of("problem=maze", path=tmp_path / name) for name in texts)
    assert a == same != b
    paths = [tmp_path / name for name in texts]
    grid = {"beta": [0.1, 0.2], "path": paths, "trials": [5, 6], "seeds": 2}
    specs = specs_of("problem=maze", **grid)
    assert len(specs) == 16
    for spec in specs:
        assert spec.inputs == lcscore.read_inputs("xcs", "maze", spec.settings)


def test_an_axis_that_an_algorithm_lacks_collapses():
    specs = specs_of("algorithm=xcs,bucket_brigade", "beta=0.1,0.2", "mu=0.02,0.04", "seeds=3")
    assert len(specs) == 18
    assert sum("beta" in spec.settings for spec in specs) == 12


def test_zipped_axes_move_together(tmp_path):
    expected = [(b, e, mu) for b, e in [(0.1, 5), (0.2, 10)] for mu in (0.01, 0.02)]
    keys = ["beta", "epsilon0", "mu"]
    typed = ["beta=0.1,0.2", "epsilon0=5,10", "mu=0.01,0.02", "zip=[beta,epsilon0]"]
    assert settings(keys, *typed) == expected
    file = tmp_path / "zipped.yaml"
    file.write_text("grid:\n  mu: [0.01, 0.02]\n  zip:\n    β: [0.1, 0.2]\n    epsilon0: [5, 10]")
    assert settings(keys, file) == expected
    assert settings(keys[:2], file, "beta=0.3", "mu=0.1") == [(0.3, 5), (0.3, 10)]
    with_group = ["problem=mux6,mux11", "trials=1,2", "zip=problem,trials"]
    assert settings(["bits", "trials"], *with_group) == [(6, 1), (11, 2)]


def test_sobol_points_fill_their_spans_evenly():
    spans = ["beta=interval(0.2,1)", "epsilon0=tag(log,interval(0.01,100))", "window=interval(1,4)"]
    beta, epsilon0, window = np.array(
        settings(["beta", "epsilon0", "window"], *spans, "samples=64")
    ).T
    assert list(np.histogram(beta, 64, (0.2, 1))[0]) == [1] * 64
    cells = np.histogram2d(beta, np.log10(epsilon0), 4, [(0.2, 1), (-2, 2)])[0]
    assert (cells == 4).all()
    assert list(np.unique(window, return_counts=True)[1]) == [16] * 4
    assert ids_of(*spans, "samples=10") < ids_of(*reversed(spans), "samples=64")


def test_runs_go_seed_by_seed():
    seeds = [s.identity["seed"] for s in specs_of("algorithm=xcs,zcs", "mu=0.1,0.2", "seeds=3")]
    assert seeds == [0] * 4 + [1] * 4 + [2] * 4


def test_a_million_runs_have_a_million_ids():
    tenths = "range(0.05,1,0.1)"
    _, runs = plan_of(beta=tenths, mu=tenths, nu=tenths, p_wildcard=tenths, seeds=100)
    assert len(runs) == 10**6
    assert (from_text(to_text(runs.ids)) == runs.ids).all()


def test_a_grid_past_the_limit_is_refused_unexpanded():
    fine = "range(0.00001,1,0.00001)"
    with pytest.raises(InputError, match=f"{99_999**4:,} runs, and the limit is 10,000,000"):
        plan_of(beta=fine, mu=fine, nu=fine, alpha=fine)
    with pytest.raises(InputError, match="the limit is"):
        plan_of("seed=range(0,1000000000000)")
