"""A run's final population, arranged for reading."""

import numpy as np
import pandas as pd

_ALIVE = 0.05  # of the greatest strength: weaker rules have lost their auctions, and play no part


def arrange_rules(population: pd.DataFrame) -> pd.DataFrame:
    """The rules by numerosity, with only the columns that their learner fills.

    For strength-based learners, `exception_to` shows default hierarchies: it names the strongest
    more general rule that matches all this rule's inputs and does something else.
    """
    if population.empty:
        return population[["condition", "action", "numerosity"]]
    rules = population.drop(columns="run_id").dropna(axis="columns", how="all")
    order = [name for name in ("numerosity", "strength", "fitness", "experience") if name in rules]
    rules = rules.sort_values(order, ascending=False, kind="stable").reset_index(drop=True)
    return rules.assign(exception_to=_defaults(rules)) if "strength" in rules else rules


def for_reading(rules: pd.DataFrame) -> pd.DataFrame:
    """Words replace a table's intervals, whose quantiles mean little to a reader."""
    rules = rules.drop(columns="trained_on", errors="ignore")
    if "rule" in rules and any(":" in text or " " in text for text in rules["condition"]):
        return rules.drop(columns=["condition", "action"])
    return rules


def _defaults(rules: pd.DataFrame) -> pd.Series:
    alive = rules[rules["strength"] >= _ALIVE * rules["strength"].max()]
    alive = alive.sort_values("strength", ascending=False, kind="stable")
    effect = alive["message" if "message" in rules else "action"].astype(str).to_numpy(dtype=str)
    conditions = alive["condition"].to_numpy(dtype=str)
    symbols = np.array([list(condition.encode()) for condition in conditions], dtype=np.uint8)
    found = pd.Series(None, index=rules.index, dtype="str")
    for rule, index in enumerate(alive.index):
        covers = ((symbols == ord("#")) | (symbols == symbols[rule])).all(axis=1)
        defaults = covers & (conditions != conditions[rule]) & (effect != effect[rule])
        if defaults.any():
            found[index] = f"{conditions[defaults.argmax()]}:{effect[defaults.argmax()]}"
    return found
