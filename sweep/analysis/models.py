"""A stored run on a table as a model, and its rules in words. No stored code runs."""

import json
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from lcscore import InputError
from lcscore.model import Model, in_words
from lcscore.model.voting import check_has_model
from lcscore.problems.table import TableProblem
from lcscore.tables.examples import Examples, examples_of
from sweep.analysis.declarations import family_of, pair_of, settings_of

Run = Mapping[Any, Any]
InputSource = Callable[[str], Mapping[str, Any]]


def model_of(run: Run, rules: pd.DataFrame, source: InputSource) -> Model:
    name, pair = f"Run {run['run_id']}", pair_of(run)
    if family_of(run["problem"]) is not TableProblem:
        raise InputError(f"{name} is on {run['problem']}, and only problem=table gives a model.")
    check_has_model(pair.learner if pair else run["algorithm"])
    if pair is None or (examples := examples_of_run(run, source)) is None:
        raise InputError(
            f"{name} was stored by release 0.1.1 or earlier, which broke ties by chance, so no"
            " model can give its score. Launch it again to get one."
        )
    settings = settings_of(run, pair.parameters.values())
    model = Model(pair.learner, settings, examples, dict(rules.items()))  # type: ignore[arg-type]
    if not _gives_stored_score(model, run):
        raise InputError(
            f"{name} was made by core version {run['core_version']}, and here its rules do not give"
            " the score that it stored. Use the code that made it, or launch it again."
        )
    return model


def examples_of_run(run: Run, source: InputSource) -> Examples | None:
    """None unless it is a run of the table family as it is now."""
    if family_of(run["problem"]) is not TableProblem:
        return None
    content = source(run["input_digest"])["path"]
    settings = settings_of(run, TableProblem.parameters)
    return examples_of(content, settings) if isinstance(content, bytes) else None


def with_words(rules: pd.DataFrame, run: Run, source: InputSource) -> pd.DataFrame:
    """With the columns `rule` and `trained_on`, if the conditions speak of a table alone."""
    if rules.empty or "message" in rules:
        return rules
    try:
        if examples := examples_of_run(run, source):
            words = in_words(dict(rules.items()), examples)  # type: ignore[arg-type]
            worded = pd.concat([pd.Series(words, rules.index, name="rule"), rules], axis=1)
            return worded.assign(trained_on=examples.mark)
    except (InputError, ValueError, IndexError) as error:  # a plugin may have its own notation
        warnings.warn(f"the rules cannot be put in words: {error}", stacklevel=1)
    return rules


def _gives_stored_score(model: Model, run: Run) -> bool:
    examples, table = model.examples, model.examples.table
    rows = examples.test if len(examples.test) else examples.watched
    confusion = np.zeros((len(table.classes),) * 2, int)
    np.add.at(confusion, (table.labels[rows], model.answers(table.values[rows])), 1)
    if len(examples.test):
        return bool(confusion.tolist() == json.loads(run["confusion"]))
    return bool(confusion.trace() / len(rows) == run["final_performance"])
