"""Grows decision lists from a population, by sequential covering (Clark and Niblett, 1989).

Again and again, a few promising rules are shortened, and the best of them joins the list. The rows
that it matches are then decided, and no longer count.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from lcscore.conditions.bits import pack, unpack
from lcscore.model.shortening import Shortener
from lcscore.model.terms import Term

RULES_TRIED = 12  # for each place in a list
LEAST_STRICTNESS = 4  # in picking those, since shortening makes a rule less precise
MOST_TERMS = 48  # the time to shorten a rule grows with their square
NO_CLASS = -1


class Rule(NamedTuple):
    terms: tuple[Term, ...]
    action: int


class DecisionList(NamedTuple):
    rules: tuple[Rule, ...]
    default: int  # the class of a row that no rule matches
    error: float  # as a share of the rows' weight

    @property
    def terms(self) -> int:
        return sum(len(rule.terms) for rule in self.rules)


class Population(NamedTuple):
    actions: np.ndarray
    terms_of: Callable[[int], list[Term]]
    # Given rows and their weights: the weight that each rule matches, and that it gets right.
    matched: Callable[[np.ndarray, np.ndarray], np.ndarray]


class Covering:
    def __init__(
        self, population: Population, inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> None:
        """The rows are in the order of their classes, and `weights` has one for each class."""
        self.population, self.labels, self.weights = population, labels, weights
        sizes = np.bincount(labels, minlength=len(weights))
        words = -(-sizes // 64)
        self.word_classes = np.repeat(np.arange(len(sizes)), words)
        padding = 64 * words - sizes
        self.places = np.arange(len(labels)) + (padding.cumsum() - padding)[labels]  # in a bitset
        self.all_rows = self._as_bitset(True)
        self.meeting = cache(lambda term: self._as_bitset(term.is_met_by(inputs)))
        self.terms_of = cache(self._telling_terms)
        self.matched = self._matched(self.all_rows)

    def lists(self, strictness: float, has_exceptions: bool) -> Iterator[DecisionList]:
        """Ever longer ones, from that of no rules.

        If it `has_exceptions`, a rule may give the default class, to shield rows from later rules.
        """
        shortener = Shortener(self.word_classes, self.weights[self.word_classes])
        shortener.undecided = undecided = self.all_rows.copy()
        shortener.strictness, matched = strictness, self.matched.copy()
        rules: tuple[Rule, ...] = ()
        whole, right = self._by_class(undecided).sum(), 0.0
        while True:
            left = self._by_class(undecided)
            yield DecisionList(rules, int(left.argmax()), 1 - (right + left.max()) / whole)
            shortener.default = NO_CLASS if has_exceptions else int(left.argmax())
            if not matched.size or not (rule := self._next_rule(shortener, *matched.clip(0))):
                return
            decided = np.bitwise_and.reduce([undecided, *map(self.meeting, rule.terms)])
            undecided ^= decided
            matched -= self._matched(decided)
            rules, right = (*rules, rule), right + self._by_class(decided)[rule.action]

    def _next_rule(
        self, shortener: Shortener, covered: np.ndarray, right: np.ndarray
    ) -> Rule | None:
        actions, strictness = self.population.actions, max(shortener.strictness, LEAST_STRICTNESS)
        promise = right * ((right + 1) / (covered + 2)) ** strictness
        # Rounded, so that neither the order of the rules nor that of the sums decides.
        promise = promise.round(6) * (actions != shortener.default)
        least = np.partition(promise, -min(RULES_TRIED, len(promise)))[-RULES_TRIED:].min()
        tried = np.flatnonzero((promise >= least) & (promise > 0))
        best, chosen = 0.0, None
        for source in tried[np.argsort(-promise[tried], kind="stable")[:RULES_TRIED]].tolist():
            if terms := self.terms_of(source):
                action = int(actions[source])
                merit, kept = shortener.shortened(action, np.array([*map(self.meeting, terms)]))
                if merit > best:
                    best, chosen = merit, Rule(tuple(terms[i] for i in kept), action)
        return chosen

    def _telling_terms(self, source: int) -> list[Term]:
        """Of too many, those that in turn keep out the most rows of other classes."""
        if len(terms := self.population.terms_of(source)) <= MOST_TERMS:
            return terms
        meeting, kept = np.array([*map(self.meeting, terms)]), set()
        wrong = self.all_rows * (self.word_classes != self.population.actions[source])
        for _ in range(MOST_TERMS):
            kept.add(best := int(_count(meeting & wrong).sum(axis=1).argmin()))
            wrong &= meeting[best]
        return [terms[i] for i in sorted(kept)]

    def _matched(self, bitset: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(unpack(bitset[None], 64 * len(bitset))[0, self.places])
        return self.population.matched(rows, self.weights[self.labels[rows]])

    def _by_class(self, bitset: np.ndarray) -> np.ndarray:
        return np.bincount(self.word_classes, _count(bitset), len(self.weights)) * self.weights

    def _as_bitset(self, flags: np.ndarray | bool) -> np.ndarray:
        padded = np.zeros((1, 64 * len(self.word_classes)), bool)
        padded[0, self.places] = flags
        return np.asarray(pack(padded)[0])


def _count(bitsets: np.ndarray) -> np.ndarray:
    """The rows in each word."""
    return np.bitwise_count(bitsets.view(np.uint64))
