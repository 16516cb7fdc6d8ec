import numpy as np
import pandas as pd
import pytest

import lcscore
from lcscore import InputError
from lcscore.population.columns import as_text, population_of
from lcscore.runs.experiment import Experiment


@pytest.fixture
def start(tmp_path):
    def start(text, learner="xcs", family="multiplexer", **settings):
        (tmp_path / "rules.csv").write_text(text)
        settings["initial_rules"] = str(tmp_path / "rules.csv")
        return Experiment(learner, family, settings, 1)

    return start


def rules_of(run):
    return pd.DataFrame(as_text(population_of(run.learner)))


@pytest.mark.parametrize("learner", ["xcs", "ucs"])
@pytest.mark.parametrize("representation", [None, "ordered", "unordered", "centre_spread"])
def test_a_run_goes_on_from_the_rules_of_another(start, learner, representation):
    family, settings = "multiplexer", {"trials": 5000}
    if representation:
        family, settings["representation"] = "real_multiplexer", representation
    first = lcscore.run(learner, family, settings)
    stored = pd.DataFrame(first.rules()).drop(columns="optimal", errors="ignore")
    run = start(stored.to_csv(index=False), learner, family, **settings)

    # Different genes may give one interval, and such rules become one.
    keys, adopted = ["condition", "action"], rules_of(run)
    copies = [rules.groupby(keys)["numerosity"].sum() for rules in (stored, adopted)]
    pd.testing.assert_series_equal(*copies)
    single = stored.drop_duplicates(keys, keep=False)
    pd.testing.assert_frame_equal(single[keys].merge(adopted), single.reset_index(drop=True))
    assert run.learner.microclassifiers == stored["numerosity"].sum()
    assert run.learner.total_fitness == pytest.approx(stored["fitness"].sum())

    later = run.finish()
    assert later.summary["mean_performance"] > first.summary["mean_performance"]
    assert later.population["numerosity"].sum() <= run.settings["population_size"]


def test_a_condition_and_an_action_are_enough(start):
    run = start("\ufeffCondition, action\r\n\r\n00 0###, 0\r\n001###,1\r\n001###,1\r\n", "ucs")
    rules = rules_of(run)[["condition", "action", "numerosity", "experience"]]
    assert rules.to_numpy().tolist() == [["000###", 0, 1, 0], ["001###", 1, 2, 0]]
    assert np.isfinite(run.finish().population["fitness"]).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("000###:0\n", "must name the columns condition and action"),
        ("condition,action\n", "holds no rules"),
        ("condition,action\n00###,0\n", "line 2: the condition '00###' must be 6 of"),
        (
            "condition,action\n000###,2\n",
            "line 2: action=2.0: action must be a whole number from 0",
        ),
        ("condition,action\n000###\n", "line 2: 1 cells, for 2 columns"),
        ("condition,action,fitness\n000###,0,nan\n", "fitness must be a number"),
        ("condition,action,numerosity\n000###,0,99999\n", "population_size=.* must be at least"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(start, text, message):
    with pytest.raises(InputError, match=message):
        start(text)


@pytest.mark.parametrize("first", ["0.5:0.2", "0.5:1.5", "3", "", "-0.1:0.2"])
def test_a_bad_interval_is_refused(start, first):
    with pytest.raises(InputError, match="a word for each of the 6 attributes"):
        start(f"condition,action\n{first} # # # # #,0\n", family="real_multiplexer")
