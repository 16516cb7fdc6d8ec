"""Rules as sentences in the table's units: `petal width ≤ 0.8 and colour is red → setosa`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from lcscore.conditions.ellipsoid_text import genes_from_text
from lcscore.conditions.interval_text import bounds_from_text
from lcscore.errors import InputError
from lcscore.interface import LEVELS, TOP_REWARD
from lcscore.interface.targets import Target
from lcscore.model.formulas import Variable, formulas
from lcscore.model.wording import in_words
from lcscore.tables import Attribute, bounds
from lcscore.tables.encodings import AsBits
from lcscore.tables.examples import Coding
from lcscore.tables.knots import AsKnots, Ruler
from lcscore.tables.spelling import spell
from lcscore.tables.table import Heading, Notation

IMPOSSIBLE = "no row"


def rules_in_words(rules: Mapping[str, Any], coding: Coding) -> list[str]:
    words, heading, target = TableWords(coding), coding.heading, coding.target
    if "weights" not in rules:
        return in_words(rules, words)
    if not (coding.bits or coding.knots):
        raise InputError("with knots=null, their weights are on the training rows' quantiles")
    if target:
        subjects = [heading.class_name] * len(rules["action"])
    else:
        subjects = [f"the payoff of {heading.classes[int(action)]}" for action in rules["action"]]
    scale = (target.low, target.span) if target else ()
    values = formulas(np.array(list(rules["weights"])), _variables(coding), *scale)
    conditions = words.conditions(list(rules["condition"]))
    return list(map("if {} then {} = {}".format, conditions, subjects, values))


def function_in_words(rules: Mapping[str, Any], inputs: int, target: Target) -> list[str]:
    """As on a table whose columns are uniform from 0 to 1."""
    attributes = tuple(Attribute(f"x{position + 1}", ()) for position in range(inputs))
    heading = Heading(attributes, "y", (), (), 0, 0, Notation(()))
    knots = AsKnots([Ruler([0.0, 1.0], [0.0, 1.0], 0.5, 1.0)] * inputs)
    return rules_in_words(rules, Coding(heading, "", [], None, knots, target))


def _variables(coding: Coding) -> list[Variable]:
    """`Coding.legend` says what a bit means, and which number a label in brackets stands for."""
    if coding.bits:
        return [Variable(f"bit {number + 1}") for number in range(coding.bits.length)]
    assert coding.knots
    return [
        Variable(f"[{name}]" if labels else name, ruler.centre, ruler.width)
        for (name, labels), ruler in zip(
            coding.heading.attributes, coding.knots.rulers, strict=True
        )
    ]


class TableWords:
    impossible = IMPOSSIBLE

    def __init__(self, coding: Coding) -> None:
        self.bits, self.knots, self.heading = coding.bits, coding.knots, coding.heading

    def conditions(self, texts: Sequence[str]) -> list[str]:
        """From conditions on bits or knots, or else from `rounded_bounds`."""
        attributes = self.heading.attributes
        if self.bits:
            return list(map(_joined, _of_bits(self.bits, texts)))
        if not self.knots:
            ends = bounds.from_text(texts, len(attributes))
        elif any("~" in text for text in texts):
            return _of_ellipsoids(attributes, self.knots, texts)
        else:
            ends = self.knots.bounds(*(levels / LEVELS for levels in bounds_from_text(texts)))
        return list(map(_joined, _of_intervals(attributes, *ends)))

    def outcome(self, action: int, prediction: float | None = None) -> str:
        """A rule that predicts less than half the reward speaks against its class."""
        is_against = prediction is not None and prediction < TOP_REWARD / 2
        return f"{'not ' if is_against else ''}{self.heading.classes[action]}"


def _joined(terms: list[str]) -> str:
    return IMPOSSIBLE if IMPOSSIBLE in terms else " and ".join(filter(None, terms)) or "any row"


def _of_intervals(
    attributes: Sequence[Attribute], all_lows: np.ndarray, all_highs: np.ndarray
) -> Iterator[list[str]]:
    def term(attribute: Attribute, low: float, high: float) -> str:
        if low == high and np.isinf(low):
            return f"{attribute.name} is missing"  # no number has such a level
        if attribute.categories:
            return f"{attribute.name} is {attribute.categories[int(high)]}"
        return _range(attribute.name, low, high, includes_least=True)

    for lows, highs in zip(all_lows, all_highs, strict=True):
        asked = np.flatnonzero((lows > -np.inf) | (highs < np.inf)).tolist()
        yield [term(attributes[i], lows[i], highs[i]) for i in asked]


def _of_ellipsoids(
    attributes: Sequence[Attribute], knots: AsKnots, texts: Sequence[str]
) -> list[str]:
    """Only the centre can be put in words."""
    count = len(attributes)
    centres = knots.values_at(genes_from_text(texts, count)[:, : 2 * count : 2] / LEVELS)
    names = ", ".join(attribute.name for attribute in attributes)
    return [f"({names}) is near ({', '.join(map(spell, centre))})" for centre in centres.tolist()]


def _of_bits(bits: AsBits, conditions: Sequence[str]) -> Iterator[list[str]]:
    symbols = np.frombuffer("".join(conditions).encode(), "S1").reshape(
        len(conditions), bits.length
    )
    columns, start = [], 0
    for attribute, ends, patterns in zip(
        bits.attributes, bits.thresholds, bits.patterns, strict=True
    ):
        own = symbols[:, start : (start := start + patterns.shape[1])]
        fits = [(own != np.where(flags, b"0", b"1")).all(axis=1) for flags in patterns]
        kinds, kind_of_rule = np.unique(np.transpose(fits), axis=0, return_inverse=True)
        terms = [_among(attribute, [-np.inf, *ends, np.inf], kind) for kind in kinds]
        columns.append([terms[kind] for kind in kind_of_rule.ravel()])
    return map(list, zip(*columns, strict=True))


def _among(attribute: Attribute, ends: list[float], fits: np.ndarray) -> str:
    """`fits` says which of an attribute's categories, or bins, match."""
    name, categories = attribute
    if fits.all() or not fits.any():
        return "" if fits.any() else IMPOSSIBLE
    if not categories:
        first, last = np.flatnonzero(fits)[[0, -1]]
        return _range(name, ends[first], ends[last + 1], includes_least=False)
    inside, outside = np.array(categories)[fits], np.array(categories)[~fits]
    if len(inside) <= len(outside):
        return f"{name} is {' or '.join(inside)}"
    return f"{name} is {'neither' if len(outside) > 1 else 'not'} {' nor '.join(outside)}"


def _range(name: str, least: float, most: float, includes_least: bool) -> str:
    if least == -np.inf:
        return f"{name} ≤ {spell(most)}"
    if most == np.inf:
        return f"{name} {'≥' if includes_least else '>'} {spell(least)}"
    if least == most:
        return f"{name} = {spell(least)}"
    return f"{spell(least)} {'≤' if includes_least else '<'} {name} ≤ {spell(most)}"
