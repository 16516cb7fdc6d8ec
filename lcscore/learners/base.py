"""What every learner is."""

import inspect
from collections.abc import Iterable
from functools import cache
from typing import Any, ClassVar

import numpy as np

from lcscore.columns import Column
from lcscore.component import Component
from lcscore.errors import InputError, PluginError
from lcscore.native.compiler import inline, kernel
from lcscore.native.items import index_of, items_at
from lcscore.native.random import Random
from lcscore.native.structs import Array, Struct
from lcscore.native.syntax import is_users, stock_class
from lcscore.parameters import TINY, Inputs, Settings, probability
from lcscore.plugins.assignments import (
    action_guard,
    fixed_complaint,
    fixed_guard,
    number_guard,
    numerosity_guard,
)
from lcscore.policy import best_action, best_value, roulette_action
from lcscore.rules.conditions import CHANGED_IN_PLACE
from lcscore.rules.intervals import Intervals
from lcscore.rules.slots import SlotList
from lcscore.rules.ternary import Ternary
from lcscore.spaces import RealVectors, Shape

# Parameters that mean the same to several learners. Each learner sets its own defaults.
BETA = probability(0.2, "learning rate β", low=TINY, span=(0.01, 0.6))
GAMMA = probability(
    0.71, "discount γ in multi-step problems", matters=lambda multi_step: multi_step
)


class Rule(Struct):
    """A rule's numbers. Its condition lies in the same slot of the learner's `conditions`."""

    @classmethod
    def guard_for(cls, field: str, caller: type) -> Any:
        if cls.stock_hint(field) is None:
            return None
        if field == "action":  # only its learner can tell a draft. The audit sees to the rest
            return action_guard if issubclass(caller, Learner) else None
        return numerosity_guard if field == "numerosity" else number_guard(field, is_finite=True)


class Learner(Component):
    """A learner reads `conditions.input`, and implements the kernels that raise below."""

    predicts_payoff: ClassVar[bool] = False  # whether `values` are payoffs, and so have an error
    generalises_inputs: ClassVar[bool] = True  # whether its rules can be those of an optimal set
    takes_reals: ClassVar[bool] = False  # as well as bits
    is_supervised: ClassVar[bool] = False  # whether it learns from `label`, and not from rewards
    # The parameters, beside the structural and the nullable, that Python reads to build a learner.
    # A sweep writes any other into a learner that it has built already; see `reuse`.
    _built_from: ClassVar[frozenset[str]] = frozenset(
        {"test_episodes", "representation", "cover_spread", "mutation_step", "mutation_switch"}
    )

    rules: Array[Rule]
    conditions: Ternary
    capacity: int  # the population lies below this slot, and drafts of new rules from it on
    everyone: SlotList
    random: Random
    actions: int
    values: Array[float]  # per action; the greedy policy takes the highest
    label: int  # the right action for the last input
    testing: bool
    learns_in_tests: bool  # in multi-step problems only
    gamma: float
    macroclassifiers: int
    microclassifiers: int
    has_changed_a_rule: bool  # in place, by a way that no guard sees

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        own_conditions = inspect.get_annotations(cls, eval_str=True).get("conditions")
        if isinstance(own_conditions, type) and issubclass(own_conditions, Ternary):
            cls.takes_reals = False  # intervals would silently take their place

    def __init__(self, shape: Shape, settings: Settings, inputs: Inputs, seed: int) -> None:
        self.configure(settings)
        self.random = Random(seed, "learner")
        self.actions = shape.actions
        self.allocate(values=shape.actions)

    @classmethod
    def started(
        cls, shape: Shape, settings: Settings, inputs: Inputs, seed: int, input: Any
    ) -> Any:
        """A learner that is ready to act on what the array `input` holds."""
        learner = cls._built(shape, settings, inputs, seed, input)
        learner.start()
        return learner

    @classmethod
    def _built(cls, shape: Shape, settings: Settings, inputs: Inputs, seed: int, input: Any) -> Any:
        kind = cls.on_reals() if isinstance(shape.inputs, RealVectors) else cls
        learner = kind(shape, settings, inputs, seed)
        learner.conditions.input = input
        learner.set_up()
        for name in filter(kind.is_fixed, settings) if is_users(kind) else ():
            if getattr(learner, name, settings[name]) != settings[name]:
                raise PluginError.at(cls.defined_at, f"in set_up, {fixed_complaint(name)}")
        return learner

    @classmethod
    def is_fixed(cls, parameter: str) -> bool:
        """Whether it is spent on building the learner, so that to assign it would do nothing."""
        return parameter in cls._built_from

    @classmethod
    def guard_for(cls, field: str, caller: type) -> Any:
        return fixed_guard(field) if cls.is_fixed(field) else super().guard_for(field, caller)

    @classmethod
    def on_reals(cls) -> Any:
        """The same learner with interval conditions."""
        return _with_intervals(cls) if cls.takes_bits() else cls

    @classmethod
    def takes_bits(cls) -> bool:
        return not issubclass(cls.class_of("conditions"), Intervals)

    @classmethod
    def check_space(cls, inputs: Any) -> None:
        if isinstance(inputs, RealVectors) and not cls.takes_reals:
            raise InputError(f"{cls.name} needs bits, but the inputs are numbers: try xcs or ucs")
        if not isinstance(inputs, RealVectors) and not cls.takes_bits():
            raise InputError(f"{cls.name} has interval conditions, but the inputs are bits")

    def make_room(
        self, inputs: Any, settings: Settings, capacity: int, drafts: int, by_action: bool = False
    ) -> None:
        """`by_action`: whether the match set can be listed for one action."""
        kind, actions = self.class_of("conditions"), self.actions * by_action
        self.conditions = kind.for_inputs(inputs, capacity, drafts, actions, settings)
        self.capacity, self.everyone = capacity, SlotList(capacity)
        self.allocate(rules=capacity + drafts)

    @classmethod
    def read_inputs(cls, shape: Shape, settings: Settings) -> Inputs:
        """The parsed content of the files that its settings name."""
        return {}

    @classmethod
    def check(cls, shape: Shape, settings: Settings, inputs: Inputs) -> None:
        """Raise `InputError` for structural settings that cannot run."""

    @kernel
    def start(self) -> None:
        """Once, before anything else."""

    @inline
    def begin_episode(self) -> None:
        """`testing` says which kind."""

    @kernel
    def act(self) -> int:
        """Choose an action for the input, to learn from."""
        raise NotImplementedError("a learner needs `act`")

    @inline
    def learn(self, reward: float, done: bool) -> None:
        """The outcome of that action."""
        raise NotImplementedError("a learner needs `learn`")

    @inline
    def learn_from_cut(self) -> None:
        """The episode was cut short at this input, whose value stands in for what would follow."""

    @inline
    def evaluate(self, random: Random) -> None:
        """Fill `values` for the input, and learn nothing."""
        raise NotImplementedError("a learner needs `evaluate`")

    @inline
    def best_value(self) -> float:
        return best_value(self.values)

    @inline
    def best_action(self, random: Random) -> int:
        return best_action(self.values, random)

    @inline
    def roulette_action(self) -> int:
        return roulette_action(self.values, self.random)

    @inline
    def slot_of(self, rule: Any) -> int:
        return index_of(self.rules, rule)

    @inline
    def condition_of(self, rule: Any) -> Any:
        return self.conditions.of[self.slot_of(rule)]

    @inline
    def check_is_draft(self, rule: Any) -> None:
        if self.is_variant and self.slot_of(rule) < self.capacity:
            raise ValueError(CHANGED_IN_PLACE)

    @inline
    def is_stored(self, rule: Any) -> bool:
        slot = self.slot_of(rule)
        return slot < self.capacity and self.conditions.is_in_use(slot)

    @inline
    def audit_rule(self, slot: int) -> None:
        """Is it still the rule that was stored? Each is asked as it leaves, or at the end."""
        if self.is_variant:
            is_indexed = self.conditions.entries[slot].action == self.indexed_action(slot)
            self.has_changed_a_rule |= not (is_indexed and self.conditions.is_as_linked(slot))

    @inline
    def indexed_action(self, slot: int) -> int:
        """What `conditions` should have as its action."""
        return self.conditions.entries[slot].action

    @inline
    def members(self, chosen: SlotList) -> Iterable[Any]:
        """The rules of a match set or an action set, for a `for` loop."""
        return items_at(self.rules, chosen.slots, chosen.size)

    @inline
    def population(self) -> Iterable[Any]:
        """All the rules, for a `for` loop."""
        self.conditions.list_all(self.everyone)
        return self.members(self.everyone)

    @inline
    def copies_of(self, rule: Any) -> float:
        return 1.0

    @inline
    def mean_specificity(self) -> float:
        conditions, total = self.conditions, 0.0
        for slot in range(conditions.top):
            total += self.copies_of(self.rules[slot]) * conditions.specificity(conditions.of[slot])
        return total / (self.microclassifiers * conditions.attributes)

    def rule_columns(self) -> tuple[Any, dict[str, Any]]:
        """The slots of the distinct rules, and their columns."""
        raise NotImplementedError

    @classmethod
    @cache
    def own_rule_fields(cls) -> dict[str, Column]:
        """Those that a plugin gave the rules. Each is a column of the population."""
        rule = cls.class_of("rules")
        stock = stock_class(rule)
        own = {name: kind for name, kind in rule._hints.items() if name not in stock._hints}
        return {name: Column(kind, f"a field of {rule.__name__}") for name, kind in own.items()}

    def own_rule_columns(self, slots: Any) -> dict[str, Any]:
        rules, fields = np.asarray(self.rules), self.own_rule_fields()
        return {name: rules[name][slots].astype(field.type) for name, field in fields.items()}


@cache
def _with_intervals(learner: Any) -> Any:
    members = {
        "__annotations__": {"conditions": Intervals},
        "__module__": __name__,
        "__qualname__": f"{learner.__module__}.{learner.__qualname__}.on_reals",
        "__reduce__": lambda self: (_blank_on_reals, (learner,), Struct.__reduce__(self)[2]),
    }
    made = type(learner)(learner.__name__, (learner,), members)
    made.defined_at = learner.defined_at
    if (stock := learner._numba_type_.cls) is not learner:  # a preset shares its compiled code
        made._numba_type_ = _with_intervals(stock)._numba_type_
    return made


def _blank_on_reals(learner: Any) -> Any:
    return learner.on_reals().__new__(learner.on_reals())
