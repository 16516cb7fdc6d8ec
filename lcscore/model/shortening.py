"""Drops the terms that a rule does not need, one at a time, as C4.5's rules do (Quinlan, 1993)."""

import math

import numpy as np

from lcscore.compiler import Array, Struct, inline, kernel, power
from lcscore.compiler.instructions import count_bits

# A term must be worth so many rows, and so much of the rule's merit.
TERM_ROWS, TERM_SHARE = 1.0, 0.02
NO_TERM = -1


class Shortener(Struct):
    """A set of rows is a bitset. The rows of one word share a class, and so a weight."""

    word_classes: Array[int]
    word_weights: Array[float]
    undecided: Array[int]  # the rows that no earlier rule of the list matches
    default: int  # the class whose rows would be right without the rule, if any
    strictness: float
    # Of the present rule.
    action: int
    meeting: Array[Array[int]]  # the rows that meet each term
    order: Array[int]  # the terms, with those to keep first
    kept: int
    matched: Array[int]
    near_misses: Array[int]  # the rows that fail just one term

    def __init__(self, word_classes: np.ndarray, word_weights: np.ndarray) -> None:
        self.word_classes, self.word_weights = word_classes, word_weights
        self.allocate(matched=len(word_classes), near_misses=len(word_classes))

    def shortened(self, action: int, meeting: np.ndarray) -> tuple[float, list[int]]:
        """The best merit that a rule reaches, and the positions of the terms that it then has."""
        self.action, self.meeting, self.order = action, meeting, np.arange(len(meeting))
        return self.shorten(), sorted(np.asarray(self.order)[: self.kept].tolist())

    @kernel
    def shorten(self) -> float:
        order, count = self.order, len(self.order)
        self.match(count)
        best, self.kept = self.merit_without(NO_TERM, count), count
        while count > 1:
            count -= 1
            merit, weakest = -math.inf, 0
            for place in range(count + 1):
                without = self.merit_without(order[place], count)
                if without > merit:
                    merit, weakest = without, place
            order[weakest], order[count] = order[count], order[weakest]
            if merit >= best:
                best, self.kept = merit, count
            self.match(count)
        return best

    @inline
    def match(self, count: int) -> None:
        for w in range(len(self.undecided)):
            once = twice = 0
            for place in range(count):
                failing = ~self.meeting[self.order[place]][w]
                once, twice = once | failing, twice | once & failing
            self.matched[w] = self.undecided[w] & ~once
            self.near_misses[w] = self.undecided[w] & once & ~twice

    @inline
    def merit_without(self, term: int, length: int) -> float:
        """The rows that it gains over the default class, times a power of its precision."""
        covered = right = lost = 0.0
        for w in range(len(self.undecided)):
            rows = self.matched[w]
            if term != NO_TERM:
                rows |= self.near_misses[w] & ~self.meeting[term][w]
            weight = count_bits(rows) * self.word_weights[w]
            covered += weight
            right += weight * (self.word_classes[w] == self.action)
            lost += weight * (self.word_classes[w] == self.default)
        gain = right - lost - TERM_ROWS * length
        if gain <= 0.0:
            return gain
        precision = (right + 1.0) / (covered + 2.0)  # Laplace's estimate
        return gain * power(precision, self.strictness) / (1.0 + TERM_SHARE * length)
