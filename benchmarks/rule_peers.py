"""Two learners of short rule sets, as benchmarks/tables.py asks them.

They need `pip install wittgenstein imodels`. Each gives its answers and its number of rules.
"""

import warnings

import numpy as np
import pandas as pd
from imodels import FIGSClassifier
from wittgenstein import RIPPER

from sweep.analysis.baselines import one_hot


def ripper(table, known, asked):
    """That library knows two classes. As in Cohen (1995), the rarest is learnt first, and so on."""
    frame = pd.DataFrame(table.values).add_prefix("x")
    for name, attribute in zip(frame, table.attributes, strict=True):
        if attribute.categories:
            frame[name] = frame[name].to_numpy().astype(str)
    frame = frame.fillna(frame.iloc[known].median(numeric_only=True))
    *rarer, commonest = np.argsort(np.bincount(table.labels[known]), kind="stable")
    answers, rules = np.full(len(asked), -1), 0
    for label in rarer:
        if (is_label := table.labels[known] == label).any():
            with warnings.catch_warnings(action="ignore"):
                model = RIPPER(random_state=0)
                model.fit(frame.iloc[known].reset_index(drop=True), 1 * is_label, pos_class=1)
                fires = np.array(model.predict(frame.iloc[asked].reset_index(drop=True)), bool)
            answers[fires & (answers < 0)] = label
            known, rules = known[~is_label], rules + len(model.ruleset_.rules)
    return np.where(answers < 0, commonest, answers), rules


def figs(table, known, asked):
    """Its rules are its splits, as in its own `max_rules`. A gap becomes the median."""
    inputs, labels = one_hot(table), table.labels
    filled = np.where(np.isnan(inputs), np.nan_to_num(np.nanmedian(inputs[known], axis=0)), inputs)
    model = FIGSClassifier(random_state=0).fit(filled[known], labels[known])
    return np.asarray(model.predict(filled[asked])).astype(int), model.complexity_
