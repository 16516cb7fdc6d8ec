"""XCSF's weights as formulas in the units of the user's columns: `454.1 − 1.97·AT + 0.06·RH`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lcscore.errors import InputError
from lcscore.interface import TOP_REWARD
from lcscore.tables.knots import digits_for
from lcscore.tables.spelling import spell

DIGITS = 4  # of a factor
FAR = 2  # so many widths from zero, a variable is counted from its centre, or digits would cancel


class Variable(NamedTuple):
    """Its feature runs from −1 to 1 across `width`."""

    name: str
    centre: float = 0.5
    width: float = 1.0

    @property
    def origin(self) -> float:
        is_far = abs(self.centre) > FAR * self.width
        return round(self.centre, digits_for(self.width) - 3) if is_far else 0.0

    def __str__(self) -> str:
        return f"({self.name}{_signed(-self.origin)})" if self.origin else self.name


def formulas(
    weights: np.ndarray, variables: Sequence[Variable], low: float = 0, span: float = TOP_REWARD
) -> list[str]:
    """One for each row of weights. Payoffs of 0 to 1,000 become `low` to `low + span`."""
    count, names = len(variables), list(map(str, variables))
    # A feature is slope × (variable − origin) + offset.
    slopes = np.array([2 / each.width for each in variables])
    offsets = slopes * [each.origin - each.centre for each in variables]
    weights = np.array(weights) * (span / TOP_REWARD)
    constants, linear, products = weights[:, 0], weights[:, 1 : 1 + count], weights[:, 1 + count :]
    if not linear.size:
        return [_sum(low + constant, span, [], []) for constant in constants.tolist()]
    constants = constants + linear @ offsets
    if products.size:
        i, j = np.triu_indices(count)
        if products.shape[1] != len(i):
            raise InputError("the stored weights do not fit the problem's inputs")
        constants = constants + products @ (offsets[i] * offsets[j])
        np.add.at(linear.T, i, (products * offsets[j]).T)
        np.add.at(linear.T, j, (products * offsets[i]).T)
        products = products * slopes[i] * slopes[j]
        names += [
            f"{names[a]}²" if a == b else f"{names[a]}·{names[b]}"
            for a, b in zip(i, j, strict=True)
        ]
    rows = zip(constants.tolist(), np.hstack([linear * slopes, products]).tolist(), strict=True)
    return [_sum(low + constant, span, factors, names) for constant, factors in rows]


def _sum(constant: float, span: float, factors: list[float], names: list[str]) -> str:
    first = spell(round(constant, digits_for(span)) + 0.0).replace("-", "−", 1 * (constant < 0))
    return first + "".join(_terms(factors, names))


def _terms(factors: list[float], names: list[str]) -> Iterator[str]:
    for factor, name in zip(factors, names, strict=True):
        if factor:
            yield f"{_signed(float(f'{factor:.{DIGITS}g}'))}·{name}"


def _signed(number: float) -> str:
    return f" {'−' if number < 0 else '+'} {spell(abs(number))}"
