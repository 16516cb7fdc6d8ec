"""A regression, from its table or its function to the report."""

import json
import pickle
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score, root_mean_squared_error

import lcscore
import sweep
from lcscore import InputError
from lcscore.interface.targets import Target
from lcscore.problems.scoring import value_scores
from sweep import plots
from sweep.analysis.regression import regression_scores
from tests.lcscore import oracle_xcsf

pytestmark = pytest.mark.usefixtures("runs_in_process")

QUICK = ("algorithm=xcsf", "trials=8000", "population_size=300", "executor.workers=1")


def houses(rows=240, noise=3):
    random = np.random.default_rng(0)
    area, year = random.lognormal(4, 0.4, rows).round(1), random.integers(1990, 2020, rows)
    side = random.choice(["north", "south", "east"], rows)
    price = 9 * np.abs(year - 2005) + 2 * area + 40 * (side == "south")
    price = (price + random.normal(0, noise, rows)).round(2)
    return pd.DataFrame({"area": area, "year": year, "side": side, "price": price})


def on_table(folder, frame, *words):
    frame.to_csv(folder / "t.csv", index=False)
    last_of_each = {word.partition("=")[0]: word for word in (*QUICK, *words)}
    words = "problem=table", "value_column=price", *last_of_each.values()
    return sweep.run(*words, path=str(folder / "t.csv"), out=folder / "out", quiet=True)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return on_table(tmp_path_factory.mktemp("houses"), houses(), "folds=3")


def evaluated(rule, row):
    """A rule's formula, worked out as a reader would."""
    formula = rule.partition(" then ")[2].partition(" = ")[2]
    for old, new in {"−": "-", "·": "*", "²": "**2", "[side]": "side"}.items():
        formula = formula.replace(old, new)
    return eval(formula, {}, row)


def test_held_out_scores_are_those_of_the_models_predictions(results):
    frame, answers = houses(), {name: np.zeros(240) for name in ("", "linear_", "constant_")}
    columns = pd.get_dummies(frame.drop(columns="price"))
    for run in results.runs.itertuples():
        model = results.model(run.run_id)
        training, test = model.examples.training, model.examples.test
        answers[""][test] = pickle.loads(pickle.dumps(model)).predict(frame.iloc[test, :3])
        line = LinearRegression().fit(columns.iloc[training], frame["price"][training])
        answers["linear_"][test] = line.predict(columns.iloc[test])
        answers["constant_"][test] = frame["price"][training].mean()
        assert run.test_r2 == pytest.approx(r2_score(frame["price"][test], answers[""][test]))
    (scores,) = results.held_out().to_dict("records")
    for name, found in answers.items():
        close = {"rel": 2e-3 if name == "linear_" else 1e-9}  # ours has a slight ridge
        assert scores[f"{name}r2"] == pytest.approx(r2_score(frame["price"], found), **close)
        rmse = root_mean_squared_error(frame["price"], found)
        assert scores[f"{name}rmse"] == pytest.approx(rmse, **close)
    assert scores["linear_r2"] < scores["r2_low"] < scores["r2"] < scores["r2_high"] < 1


@pytest.mark.parametrize("freedom", [6, 1000])
@pytest.mark.parametrize("rows", [40, 300])
def test_the_intervals_cover_the_truth(rows, freedom):
    """For a fixed model, with errors whose tails are heavy or normal."""
    random, variance, covered = np.random.default_rng(0), freedom / (freedom - 2), []
    for _ in range(150):
        signal, noise = random.normal(0, 2, rows), random.standard_t(freedom, rows)
        examples = SimpleNamespace(
            table=SimpleNamespace(labels=np.append(signal + noise, 0)),
            **{"test": np.arange(rows), "training": [rows], "linear_answers": signal},
            target=Target(-9, 9, 0, False),
        )
        run = value_scores(examples, -noise) | {"fold": 0, "seed": 0, "test_copies": 1}
        found = regression_scores(pd.DataFrame([run]), np.ones(1), 1)
        truths = {"r2": 4 / (4 + variance), "rmse": variance**0.5}
        covered.append([found[f"{k}_low"] <= v <= found[f"{k}_high"] for k, v in truths.items()])
    assert (np.mean(covered, axis=0) > 0.9).all()


@pytest.mark.parametrize("predictor", ["constant", "linear", "quadratic"])
def test_a_rules_formula_gives_its_prediction_in_the_tables_units(predictor, tmp_path):
    results = on_table(tmp_path, houses(), f"predictor={predictor}", "trials=1500")
    run_id = results.runs["run_id"].item()
    model, rules = results.model(run_id), results.rules(run_id)
    assert sorted(rules["rule"]) == sorted(model.rules()["rule"])
    row = houses().iloc[model.examples.training[:1]]
    knots, values = model.coding.knots, model.read(row)[0]
    z = oracle_xcsf.features(knots.numbers(values)[0], predictor)
    given = row.iloc[0].to_dict() | {"side": knots.rulers[2].knots[int(values[0, 2])]}
    for rule, weights in zip(rules["rule"], rules.filter(like="weights_").values, strict=True):
        assert re.fullmatch(r"if .+ then price = .+", rule)
        expected = model.coding.target.low + weights @ z / 1000 * model.coding.target.span
        assert evaluated(rule, given) == pytest.approx(expected, abs=0.5)


def test_a_rules_bounds_are_in_the_tables_units(results):
    model = results.model(results.runs["run_id"][0])
    values = model.examples.table.values[model.examples.training][:, None]
    lows, highs = model.intervals()
    by_words = ((lows <= values) & (values <= highs)).all(axis=2)
    levels, ends = model.coding.knots.encode(values[:, 0])[:, None], model._levels()
    in_run = ((ends[..., 0] <= levels) & (levels <= ends[..., 1])).all(axis=2)
    assert np.mean(by_words != in_run) < 0.002  # they are rounded


def test_any_row_gets_an_answer_within_the_range(results, tmp_path):
    odd = pd.DataFrame({"area": [1e9, None], "year": [-5, None], "side": ["east", None]})
    answers = results.model(results.runs["run_id"][0]).predict(odd)
    assert ((houses()["price"].min() <= answers) & (answers <= houses()["price"].max())).all()
    words = "trials=1", "nearest_copies=0", "p_wildcard=0", "cover_spread=0.001"
    lone = on_table(tmp_path, houses(), *words)
    model = lone.model(lone.runs["run_id"].item())
    assert model.predict(odd[:1]) == houses()["price"][model.examples.training].median()


def test_epsilon0_follows_the_noise_and_not_the_units(tmp_path):
    def epsilon0(frame):
        frame.to_csv(path := str(tmp_path / "t.csv"), index=False)
        settings = {"path": path, "value_column": "price"}
        inputs = lcscore.read_inputs("xcsf", "table", settings)
        return lcscore.catalog.settle("xcsf", "table", settings, inputs)["epsilon0"]

    quiet, loud = houses(2000, 3), houses(2000, 60)
    assert epsilon0(loud) == epsilon0(loud.assign(price=loud["price"] * 1e9 + 7))
    of_noise = 1000 * 60 * np.sqrt(2 / np.pi) / np.ptp(loud["price"])
    assert 3 * epsilon0(quiet) < 0.8 * of_noise < epsilon0(loud) < 1.7 * of_noise


def test_a_designed_experiment_of_few_inputs_is_fitted_to_its_noise(tmp_path):
    frame = houses(300).assign(area=np.arange(300) % 2).drop(columns="year")
    noise = np.random.default_rng(1).normal(0, 0.1, 300)
    frame["price"] = 10 * frame["area"] * (frame["side"] == "south") + noise
    assert on_table(tmp_path, frame).held_out()["rmse"].item() < 0.15


def test_one_test_row_has_an_error_but_no_r2(cli):
    houses(5).to_csv("t.csv", index=False)
    words = "problem=table", "path=t.csv", "value_column=price", "ignore_columns=side"
    assert re.search(r"xcsf +1 +- +- +- +\d", cli("run", *QUICK, *words, "--out", "out"))
    cli("report", "out")
    assert "there is no R²" in Path("out/report.html").read_text()


def test_the_test_rows_have_no_part_in_the_rules(results, tmp_path):
    run, changed = results.runs.iloc[0], houses()
    changed.loc[results.model(run["run_id"]).examples.test, ["area", "price"]] *= 50
    fixed = "folds=3", f"fold={run['fold']}", f"epsilon0={run['epsilon0']}"
    other = on_table(tmp_path, changed, *fixed)
    assert other.rules(other.runs["run_id"].item()).equals(results.rules(run["run_id"]))


def test_a_column_of_numbers_taken_as_the_class_names_the_remedy(tmp_path):
    houses().to_csv(path := str(tmp_path / "t.csv"), index=False)
    with pytest.raises(InputError, match="name it as value_column, with algorithm=xcsf"):
        lcscore.run("ucs", "table", {"path": path, "class_column": "price"})


@pytest.mark.parametrize("words", [("representation=ellipsoid", "condense_after=7000"), ()])
def test_a_functions_model_and_its_pictures(words, tmp_path):
    results = sweep.run(*QUICK, "problem=sine,oblique_sine", *words, out=tmp_path, quiet=True)
    for run in results.runs.itertuples():
        model = results.model(run.run_id)
        x = np.random.default_rng(0).random((4000, int(run.dimensions)))
        error = np.abs(model.predict(x) - np.sin(2 * np.pi * x.sum(axis=1))).mean()
        assert error == pytest.approx(run.final_error, rel=0.15)
        assert results.errors(run.run_id)["error"].mean() == pytest.approx(error, rel=0.15)
        assert re.fullmatch(r"if .*x\d.* then y = .*x1.*", results.rules(run.run_id)["rule"][0])
        assert run.dimensions > 1 or (model.predict(x[:, 0]) == model.predict(x)).all()
        edges = model.outlines(np.arange(3))
        for condition, edge in zip(model.population["condition"], edges, strict=False):
            if "#" not in condition:
                assert oracle_xcsf.distance(condition, edge[0]) == pytest.approx(1, abs=0.03)
        assert len(plots.fit(model, top=7).axes[1].collections[0].get_paths()) == 7


def test_a_plugins_function_gives_a_model_without_its_code(tmp_path):
    plugin = f"plugins={lcscore.__path__[0]}/../examples/gaussian_hill.py"
    sweep.run(*QUICK, plugin, "problem=gaussian_hill", out=tmp_path, quiet=True)
    results = sweep.load(tmp_path)
    (run,) = results.runs.itertuples()
    assert results.model(run.run_id).predict([0.3, 0.5]) == pytest.approx(50 * np.exp(-0.4), abs=1)
    assert 0.1 < run.final_error < 1


@pytest.mark.parametrize("words", ["bins=4", "knots=17", "representation=ellipsoid"])
def test_a_model_of_classes_gives_its_runs_score(words, tmp_path):
    frame = houses().drop(columns="side")
    frame["class"] = np.where(frame.pop("price") > 190, "dear", "cheap")
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    results = sweep.run(
        *QUICK, "problem=table", words, path=str(path), out=tmp_path / "o", quiet=True
    )
    (run,) = results.runs.itertuples()
    model = results.model(run.run_id)
    rows = frame.iloc[model.examples.test]
    assert np.mean(model.predict(rows) == rows["class"]) == run.test_performance
    assert run.test_performance > 0.6  # chance is 0.52
    assert " then the payoff of " in model.rules()["rule"][0]


def test_a_folder_opens_whose_plugin_had_one_of_these_names_first(tmp_path):
    sweep.run("trials=10", "seeds=1", "executor.workers=1", out=tmp_path, quiet=True)
    (file,) = (tmp_path / "populations").glob("*.parquet")
    pd.read_parquet(file).assign(weights=0.5).to_parquet(file)
    results = sweep.load(tmp_path)
    assert (results.population(results.runs["run_id"].item())["weights"] == 0.5).all()


def test_the_commands_and_the_report(cli, tmp_path):
    houses().to_csv("t.csv", index=False)
    words = "problem=table", "path=t.csv", "value_column=price", "ignore_columns=side"
    assert "linear R²" in cli("run", *QUICK, *words, "--out", "out")
    (run,) = sweep.load("out").runs.itertuples()
    assert " then price = " in cli("rules", "out", run.run_id)
    printed = cli("predict", "out", run.run_id, "t.csv").split()
    assert r2_score(houses()["price"], np.array(printed[1:], float)) > 0.8
    cli("report", "out")
    page = (tmp_path / "out" / "report.html").read_text()
    assert all(text in page for text in (f"R² {run.test_r2:.3f}", "Errors", "Fit", "then price ="))
    assert len(json.loads(run.error_profile)["value"]) == 48 // 5
