"""Reduces a population to a short decision list, whose size follows from its description length.

Only the training and the validation rows take part.
"""

import math
from functools import cache, cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lcscore.conditions.bits import unpack
from lcscore.model.covering import Covering, DecisionList, Population, Rule
from lcscore.model.terms import condition_of, terms_of

if TYPE_CHECKING:
    from lcscore.model.classifier import Model

# Lenient lists start with broad rules, and so are the best short ones. Strict ones do best if long.
STYLES = ((1, False), (4, False), (12, False), (4, True), (16, True))
RULE_BITS, TERM_BITS = 2, 4
READING_BITS = 0.01  # for each row: what a rule must also save, to be worth a reader's time
USUAL_MOST_RULES, RULES_PER_CLASS = 100, 3
MOST_ROWS = 2**15  # more would hardly change the choice
PARTS = ("training", "validation", "test")


class Compaction:
    def __init__(self, model: "Model", max_rules: int | None) -> None:
        self.model, self.examples, self.max_rules = model, model.examples, max_rules
        self.labels, self.classes = self.examples.table.labels, len(self.examples.table.classes)
        self.known = np.concatenate([self.examples.training, self.examples.validation])
        inputs, bits = self.examples.inputs, model.coding.bits
        self.inputs = np.asfortranarray(unpack(inputs, bits.length) if bits else inputs, np.int16)
        self._matches = cache(self._matches_of)

    @cached_property
    def lists(self) -> list[DecisionList]:
        """The best of each size, from no rules up."""
        most = self.max_rules or max(USUAL_MOST_RULES, RULES_PER_CLASS * self.classes)
        covering, by_size = self._covering(), dict[int, list[DecisionList]]()
        for style in STYLES:
            for size, grown in enumerate(islice(covering.lists(*style), most + 1)):
                by_size.setdefault(size, []).append(grown)
        return [min(rivals, key=self.description_length) for rivals in by_size.values()]

    @property
    def best(self) -> DecisionList:
        return min(self.lists, key=self.description_length)

    def description_length(self, grown: DecisionList) -> float:
        """The bits that state the rules, and which rows they get wrong (Rissanen, 1978)."""
        rows = len(self.known)
        error = min((grown.error * rows + 0.5) / (rows + 1), 1 - 1 / self.classes)
        per_row = -error * math.log2(error / (self.classes - 1)) - (1 - error) * math.log2(
            1 - error
        )
        per_rule = RULE_BITS + (0 if self.max_rules else READING_BITS * rows)
        return rows * per_row + per_rule * len(grown.rules) + TERM_BITS * grown.terms

    def columns(self, grown: DecisionList, counts: np.ndarray) -> dict[str, Any]:
        """Those of a population, given the list's `counts`."""
        conditions = [condition_of(rule.terms, self.examples.space) for rule in grown.rules]
        actions = np.array([rule.action for rule in grown.rules], int)
        rows = counts[:-1].sum(axis=1)
        return {
            "condition": np.array(conditions, object),
            "action": actions,
            "rows": rows,
            "accuracy": counts[np.arange(len(rows)), actions] / rows,
        }

    def counts(self, grown: DecisionList) -> np.ndarray:
        """The known rows that each rule decides, and then the default, by their class."""
        pairs = (self._deciders(grown) * self.classes + self.labels)[self.known]
        counts = np.bincount(pairs, minlength=(len(grown.rules) + 1) * self.classes)
        return counts.reshape(-1, self.classes)

    def accuracy_by_size(self) -> pd.DataFrame:
        parts = {name: rows for name in PARTS if len(rows := getattr(self.examples, name))}
        best, records = self.best, []
        for grown in self.lists:
            is_right = self._answers(grown) == self.labels
            accuracies = {name: is_right[rows].mean() for name, rows in parts.items()}
            sizes = {"rules": len(grown.rules), "terms": grown.terms}
            records.append(sizes | accuracies | {"chosen": grown is best})
        return pd.DataFrame(records)

    def _covering(self) -> Covering:
        """On a sample of the larger classes' rows, which then weigh more."""
        by_class = [self.known[self.labels[self.known] == label] for label in range(self.classes)]
        sizes, quota = np.array([*map(len, by_class)]), MOST_ROWS // self.classes
        samples = [rows[:: 1 + len(rows) // quota] for rows in by_class]
        rows, model = np.concatenate(samples), self.model
        # Half the run's own lean to rare classes keeps rules for them, at no cost in accuracy.
        lean = np.maximum(sizes, 1.0) ** (-(model.settings.get("oversampling") or 0) / 2)
        weights = lean * sizes / np.maximum([*map(len, samples)], 1) * sizes.sum() / (lean @ sizes)
        matched = model.matcher(self.examples.table.values[rows], self.labels[rows])
        conditions, space = model.population["condition"], self.examples.space
        actions = model.population["action"].astype(int)
        population = Population(actions, lambda rule: terms_of(conditions[rule], space), matched)
        return Covering(
            population, np.asfortranarray(self.inputs[rows]), self.labels[rows], weights
        )

    def _answers(self, grown: DecisionList) -> np.ndarray:
        actions = np.array([*(rule.action for rule in grown.rules), grown.default])
        return actions[self._deciders(grown)]

    def _deciders(self, grown: DecisionList) -> np.ndarray:
        """For each row of the table, the first rule that matches it, or else one past the last."""
        deciders = np.full(len(self.labels), len(grown.rules))
        for position, rule in reversed([*enumerate(grown.rules)]):
            deciders[self._matches(rule)] = position
        return deciders

    def _matches_of(self, rule: Rule) -> np.ndarray:
        return np.flatnonzero(np.all([term.is_met_by(self.inputs) for term in rule.terms], axis=0))
