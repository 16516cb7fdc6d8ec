import json
import re

import numpy as np
import pandas as pd
import pytest

from lcscore import InputError
from lcscore.interface.spaces import LEVELS
from lcscore.model import Model
from lcscore.problems.table import FORMAT
from lcscore.runs.experiment import Experiment
from lcscore.tables import Attribute, Table, bounds
from lcscore.tables.encodings import Scale
from lcscore.tables.examples import examples_of
from lcscore.tables.reading import read_table

COLOURS = ("blue", "green", "red", "white")
ATTRIBUTES = (Attribute("width"), Attribute("legs"), Attribute("colour", COLOURS))


def noisy_table(rows=400, gaps=0.1):
    random = np.random.default_rng(0)
    values = np.column_stack(
        [random.lognormal(size=rows), random.integers(8, size=rows), random.integers(4, size=rows)]
    )
    labels = (values[:, 0] > 1) + (values[:, 2] == 2).astype(int)
    labels = np.where(random.random(rows) < 0.1, random.integers(3, size=rows), labels)
    values[random.random(values.shape) < gaps] = np.nan
    return Table(ATTRIBUTES, values, "kind", ("a", "b", "c"), labels)


def frame_of(table):
    frame = pd.DataFrame(table.values, columns=["width", "legs", "colour"])
    return frame.assign(colour=frame["colour"].map(dict(enumerate(COLOURS))))


def trained(learner, table, seed=0, **settings):
    run = Experiment(learner, "table", settings, seed, {"path": table.to_bytes()})
    result = run.finish()
    return run, result, Model.of(learner, run.settings, run.problem.examples, result.rules())


def given(conditions, bins=None, **columns):
    """A model of these rules, on the numbers 1 to 8 (and halves of them), all of which train."""
    legs = np.arange(1.0, 9)
    table = Table(ATTRIBUTES, np.c_[legs / 2, legs, legs % 4], "kind", ("a", "b"), legs > 5)
    settings = {"bins": bins, "split_seed": 0, "validation_share": 0, "test_share": 0}
    settings |= {"folds": None, "fold": 0, "group_copies": False}
    settings = dict.fromkeys(FORMAT) | settings
    ones = np.ones(len(conditions))
    rules = {"condition": conditions, "action": ones, "vote": ones} | columns
    return Model.of("ucs", settings, examples_of(table.to_bytes(), settings), rules)


@pytest.mark.parametrize(
    ("learner", "settings"),
    [
        ("xcs", {}),
        ("xcs", {"bins": 4, "fitness_weighting": False}),
        ("xcs_butz_wilson", {"representation": "centre_spread", "reward_noise": 300}),
        ("ucs", {"cover_spread": 0.1, "p_wildcard": 0, "population_size": 30}),
        ("ucs", {"fitness_sharing": True, "representation": "ordered"}),
        ("ucs", {"bins": 8}),
        ("zcs", {}),
        ("q_learning", {"bins": 16}),
        ("bucket_brigade", {"theta": 100, "mu": 0, "nu": 0}),
    ],
)
def test_a_model_answers_every_row_as_its_run_did(learner, settings):
    table = noisy_table()
    for seed, trials in enumerate([10, 300, 3000]):  # short runs leave ties and unmatched rows
        run, result, model = trained(learner, table, seed, trials=trials, **settings)
        predicted = model.predict(frame_of(table).iloc[:, ::-1])
        answers, test = np.searchsorted(table.classes, predicted), model.examples.test
        run.performance()  # which leaves its answers to the validation rows
        validation = answers[model.examples.validation].tolist()
        assert validation == run.problem.answers[: len(validation)].tolist()
        confusion = np.bincount(3 * table.labels[test] + answers[test], minlength=9)
        assert confusion.reshape(3, 3).tolist() == json.loads(result.summary["confusion"])
        assert model.accuracy() == result.summary["test_performance"]


def test_a_learner_whose_answers_cannot_be_promised_is_refused():
    with pytest.raises(InputError, match="my_variant gives no model: its"):
        Model("my_variant", {}, given([]).coding, {})


def test_hollands_model_reads_in_words_but_cannot_be_compacted():
    model = trained("holland", noisy_table(), trials=300)[2]
    outcomes = model.rules()["rule"].str.partition(" → ")[2]
    assert set(outcomes.str.replace(r"post [01]+", "post", regex=True)) == {"a", "b", "c", "post"}
    with pytest.raises(InputError, match="cannot be compacted"):
        model.compacted()
    with pytest.raises(InputError, match="none explains a row alone"):
        model.explain(frame_of(noisy_table()))


def test_intervals_read_in_the_units_of_the_table():
    said = {
        "0.0000:0.2500 # 2": "width ≤ 1.25 and colour is red → b",
        "0.5000:1.0000 0.3000:0.6000 #": "width ≥ 2.25 and 3 ≤ legs ≤ 5 → b",
        "# 0.3000:0.3500 #": "legs = 3 → b",
        "# 0.3500:0.4000 #": "3.3 ≤ legs ≤ 3.7 → b",
        "0.0500:0.9500 # #": "any row → b",
        "0.9500:1.0000 # #": "width is missing → b",
    }
    assert given(list(said)).rules()["rule"].tolist() == list(said.values())
    against = given(["# # 0"], prediction=[3.0]).rules()["rule"]
    assert against.tolist() == ["colour is blue → not b"]


def test_bits_read_in_the_units_of_the_table():
    said = {
        "1#0 ### ####": "1 < width ≤ 3 → b",
        "### #1# ##1#": "legs > 4 and colour is red → b",
        "0## ### 0###": "width ≤ 1 and colour is not blue → b",
        "### ### 00##": "colour is red or white → b",
        "01# ### ####": "no row → b",
    }
    model = given([condition.replace(" ", "") for condition in said], bins=4)
    assert model.rules()["rule"].tolist() == list(said.values())


@pytest.mark.parametrize("bins", [None, 5])
def test_the_words_of_a_rule_hold_of_just_the_training_rows_that_it_matches(bins):
    table = noisy_table(gaps=0)
    model = trained("ucs", table, bins=bins, trials=1000, population_size=150)[2]
    rows = frame_of(table).iloc[model.examples.training]
    for position, words in enumerate(model.rules()["rule"]):
        query = words.partition(" →")[0].replace("≤", "<=").replace("≥", ">=").replace(" = ", "==")
        query = re.sub(r"\w+ is missing|no row", "legs < 0", query).replace("any row", "legs >= 0")
        query = re.sub(r"is (?:not|neither) (.*)", lambda m: f"not in {m[1].split(' nor ')}", query)
        query = re.sub(r"is (.*)", lambda m: f"in {m[1].split(' or ')}", query)
        # Alone, and for a class that is not the default, it shows what it matches.
        rare = model.examples.commonest_first[-1]
        rule = {"condition": [model.population["condition"][position]], "action": [rare]}
        alone = Model.of("ucs", model.settings, model.examples, rule | {"vote": [1.0]})
        matched = alone.answers(table.values[model.examples.training]) == rare
        assert rows.eval(query).tolist() == matched.tolist(), words


@pytest.mark.parametrize("learner", ["ucs", "xcs", "zcs", "q_learning", "bucket_brigade"])
def test_the_greatest_score_is_the_answers(learner):
    table = noisy_table()
    for trials in 10, 3000:  # short runs leave ties and unmatched rows
        model = trained(learner, table, trials=trials, reward_noise=300)[2]
        scores = model.scores(frame_of(table))
        assert np.array_equal(scores.argmax(axis=1), model.answers(table.values))
        assert (scores >= 0).all() and np.allclose(scores.sum(axis=1), 1)


def test_an_explanation_names_the_weightiest_matching_rules_of_the_answer():
    conditions = ["0.0000:0.5000 # #", "# # 2", "# 0.0000:0.3000 #", "# # 2"]
    model = given(conditions, action=[1, 1, 1, 0], vote=[0.2, 0.5, 0.3, 0.6])
    rows = pd.DataFrame({"width": [1, 4, 4], "legs": [2, 6, 8], "colour": ["red", "red", "blue"]})
    assert model.explain(rows.assign(legs=None, width=[1, None, 1]))["missing"].tolist() == [
        "legs",
        "width, legs",
        "legs",
    ]
    assert model.explain(rows, top=2).replace({np.nan: None}).to_dict("list") == {
        "prediction": ["b", "a", "a"],
        "matching_rules": [4, 2, 0],
        "agreeing_rules": [3, 1, 0],
        "rule_1": ["colour is red → b", "colour is red → a", "no rule matches"],
        "rule_2": ["legs ≤ 2 → b", None, None],
        "missing": [None] * 3,
    }


@pytest.mark.parametrize("learner", ["xcs", "xcsf", "zcs", "q_learning", "bucket_brigade"])
def test_every_learner_but_holland_explains_its_answers(learner):
    model = trained(learner, noisy_table(gaps=0), trials=3000)[2]
    found = model.explain(frame_of(noisy_table(gaps=0)))
    rules, backed = model.rules().set_index("rule"), found[found["agreeing_rules"] > 0]
    assert len(backed) > 0.9 * len(found)
    for prediction, rule in backed[["prediction", "rule_1"]].drop_duplicates().to_numpy():
        assert "abc".index(prediction) in rules.loc[[rule], "action"].tolist()


def test_an_unknown_label_is_named_and_a_missing_column_refused():
    model, row = given(["# # 2"]), pd.DataFrame({"Legs": [1], "width": [2], "colour": ["pink"]})
    with pytest.warns(UserWarning, match="unknown labels count as missing: 'pink'"):
        assert model.predict(row).tolist() == ["b"]
    with pytest.raises(InputError, match="needs 'width'"):
        model.predict(row.drop(columns="width"))


@pytest.mark.parametrize("classes", [[False, True], [-1, 1], [0.5, 2], ["1", "b"]])
def test_predictions_have_the_type_that_pandas_gives_the_class(classes, tmp_path):
    path = tmp_path / "table.csv"
    pd.DataFrame({"x": [0, 1] * 20, "class": classes * 20}).to_csv(path, index=False)
    model, frame = trained("ucs", read_table(path)[0], trials=500)[2], pd.read_csv(path)
    assert (model.predict(frame) == frame["class"]).all()


@pytest.mark.parametrize("seed", range(12))
def test_a_bound_in_units_is_its_level_to_the_last_bit(seed):
    random = np.random.default_rng(seed)
    numbers = random.normal(random.choice([0, 1e9]), 10.0 ** random.integers(-6, 6), 5 * 2**seed)
    scale = Scale(numbers.round(random.integers(0, 8)) if seed % 2 else numbers)
    levels = np.arange(1, LEVELS + 1)
    stored = bounds.in_units([f"{level / LEVELS:.4f}:1.0000" for level in levels], [scale])
    cuts = bounds.from_text(stored["bounds"].astype(str).tolist(), 1)[0].ravel()
    assert ((scale.levels(cuts) < levels) | (cuts == -np.inf)).all()
    assert ((scale.levels(np.nextafter(cuts, np.inf)) >= levels) | (cuts == np.inf)).all()
