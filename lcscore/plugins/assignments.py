"""What a plugin may not assign. Each guard runs just before the assignment, on its line."""

import math
from functools import cache
from typing import Any

from lcscore.native.compiler import Kernel, inline
from lcscore.native.formulas import LARGEST


@cache
def number_guard(field: str, is_finite: bool) -> Kernel:
    most = LARGEST if is_finite else math.inf
    complaint = f"{field} must be a finite number" if is_finite else f"{field} cannot be NaN"

    def guard(caller: Any, owner: Any, value: float) -> None:
        if not abs(value) <= most:
            raise ValueError(complaint)

    return Kernel(guard)


def fixed_complaint(field: str) -> str:
    return f"{field} cannot change once the learner is built. Set it as a parameter"


@cache
def fixed_guard(field: str) -> Kernel:
    complaint = fixed_complaint(field)

    def guard(caller: Any, owner: Any, value: Any) -> None:
        raise ValueError(complaint)

    return Kernel(guard)


@inline
def numerosity_guard(caller: Any, rule: Any, value: float) -> None:
    if value != rule.numerosity:
        raise ValueError("numerosity cannot be assigned: insert(rule) or delete(rule) a copy")


@inline
def action_guard(learner: Any, rule: Any, value: int) -> None:
    if value != rule.action:
        learner.check_is_draft(rule)
