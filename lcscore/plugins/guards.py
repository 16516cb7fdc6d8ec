"""Checks on what a plugin's code does during a run. For a built-in learner they compile to nothing.

A `guard` runs just before a plugin's assignment, on its line. The learners call each `check`.
"""

import math
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from lcscore.compiler import Kernel, inline, is_users
from lcscore.compiler.formulas import LARGEST
from lcscore.errors import PluginError
from lcscore.interface.parameters import Settings
from lcscore.interface.spaces import BitStrings, RealVectors, Shape, check_size

if TYPE_CHECKING:
    from lcscore.learners.base import Learner, Rule
    from lcscore.learners.niches import NicheLearner, NicheRule


@cache
def number_guard(field: str, is_finite: bool) -> Kernel:
    most = LARGEST if is_finite else math.inf
    complaint = f"{field} must be a finite number" if is_finite else f"{field} cannot be NaN"

    def guard(caller: Any, owner: Any, value: float) -> None:
        if not abs(value) <= most:
            raise ValueError(complaint)

    return Kernel(guard)


def _fixed_complaint(field: str) -> str:
    return f"{field} cannot change once the learner is built. Set it as a parameter"


@cache
def fixed_guard(field: str) -> Kernel:
    complaint = _fixed_complaint(field)

    def guard(caller: Any, owner: Any, value: Any) -> None:
        raise ValueError(complaint)

    return Kernel(guard)


@inline
def numerosity_guard(caller: Any, rule: "NicheRule", value: float) -> None:
    if value != rule.numerosity:
        raise ValueError("numerosity cannot be assigned: insert(rule) or delete(rule) a copy")


@inline
def action_guard(learner: "Learner", rule: "NicheRule", value: int) -> None:
    if value != rule.action:
        learner.check_is_draft(rule)


def check_own_shape(cls: "type[Learner]", shape: Shape, of_problem: Shape) -> None:
    if not (isinstance(shape, Shape) and isinstance(shape.inputs, BitStrings | RealVectors)):
        cause = "own_shape must return a Shape of BitStrings or RealVectors, and a count of actions"
        raise PluginError.at(cls.defined_at, cause)
    check_size(f"own_shape of {cls.name}", "length", shape.inputs.length, shape.actions)
    performs = any("perform" in vars(owner) for owner in filter(is_users, cls.__mro__))
    if cls.is_supervised and (performs or shape.actions != of_problem.actions):
        cause = f"{cls.name} learns from the problem's right action, so it can have no others"
        raise PluginError.at(cls.defined_at, cause)


def check_set_up(learner: "Learner", settings: Settings) -> None:
    for name in (parameter.name for parameter in learner.parameters if parameter.builds):
        if getattr(learner, name) != settings[name]:
            raise PluginError.at(learner.defined_at, f"in set_up, {_fixed_complaint(name)}")
    for name in learner.class_of("rules")._inner_arrays:
        if name not in (np.asarray(learner.rules).dtype.names or ()):
            cause = f"{name} needs a length: call self.allocate_per_rule({name}=...) in set_up"
            raise PluginError.at(learner.defined_at, cause)


@inline
def check_translates(learner: "Learner") -> None:
    if not learner.translates:
        raise ValueError("set_input serves only a learner that replaces perceive")


@inline
def check_action(learner: "Learner", action: int) -> None:
    if not 0 <= action < learner.actions:
        raise IndexError("the learner chose an action that the problem does not have")
    for other in range(learner.actions):
        if learner.values[other] != learner.values[other]:
            raise ValueError("the learner gave an action the value NaN")


@inline
def is_draft(learner: "Learner", rule: "Rule") -> bool:
    """Only a variant pays a draft, which counts in no total."""
    return learner.is_variant and learner.slot_of(rule) >= learner.capacity


@inline
def is_stored(learner: "Learner", rule: "Rule") -> bool:
    slot = learner.slot_of(rule)
    return slot < learner.capacity and learner.conditions.is_in_use(slot)


def _finite(what: str) -> Kernel:
    complaint = f"{what} must be a finite number"

    def check(learner: "Learner", number: float) -> None:
        if learner.is_variant and not abs(number) <= LARGEST:
            raise ValueError(complaint)

    return Kernel(check)


check_payoff, check_payment, check_strength = map(_finite, ["a payoff", "a payment", "a strength"])

# XCS and UCS.


@inline
def check_covering(learner: "NicheLearner", rule: "NicheRule") -> None:
    conditions = learner.conditions
    if learner.is_variant and not conditions.matches(learner.condition_of(rule), conditions.input):
        raise ValueError("cover_condition must give a condition that matches the input")
    check_draft(learner, rule)


@inline
def check_draft(learner: "NicheLearner", draft: "NicheRule") -> None:
    if learner.is_variant and not 0 <= draft.action < learner.actions:
        raise IndexError("a new rule's action is none of the problem's")
    if learner.is_variant and not (
        0 <= draft.fitness < 1e100 and 0 < draft.action_set_size < 1e100
    ):
        raise ValueError("a new rule needs a fitness of 0 or more, and an action_set_size above 0")


@inline
def check_parents(learner: "Learner", mother: "Rule", father: "Rule") -> None:
    if learner.is_variant and not (is_stored(learner, mother) and is_stored(learner, father)):
        raise ValueError("select_parents must return rules of the population")


@inline
def check_victim(learner: "Learner", victim: "Rule") -> None:
    if learner.is_variant and not is_stored(learner, victim):
        raise ValueError("choose_victim must return a rule of the population")


# The bucket brigades and ZCS.


@inline
def check_life_tax(learner: "Learner", share_kept: float) -> None:
    if learner.is_variant and not 0.0 < share_kept <= 1.0:
        raise ValueError("life_tax_rate must be at least 0, and below 1")


@inline
def check_payment_rate(learner: "Learner", rate: float) -> None:
    if learner.is_variant and not 0.0 <= rate <= 1.0:
        raise ValueError("payment_rate must be from 0 to 1")
