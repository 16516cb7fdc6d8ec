"""What every learner is, and what those with a genetic algorithm add."""

import inspect
from collections.abc import Iterable
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np

from lcscore.compiler import Random, formula, inline, is_users, kernel, larger, select, stock_class
from lcscore.compiler.items import copy_item, index_of, items_at
from lcscore.compiler.structs import Array, Struct, blank, with_inner_arrays
from lcscore.conditions.base import ANY_ACTION, CHANGED_IN_PLACE
from lcscore.conditions.ellipsoids import Ellipsoids
from lcscore.conditions.genes import OnLevels
from lcscore.conditions.intervals import Intervals
from lcscore.conditions.mutation import Mutator
from lcscore.conditions.ternary import Ternary
from lcscore.errors import InputError
from lcscore.interface.columns import Column, Columns
from lcscore.interface.component import Component
from lcscore.interface.parameters import HUGE, TINY, Inputs, Settings, parameter, probability
from lcscore.interface.policy import best_value
from lcscore.interface.spaces import RealVectors, Shape, Signals, Space
from lcscore.plugins import guards
from lcscore.population.slots import SlotList

MAX_POPULATION = 1_000_000

# Parameters that mean the same to several learners, each of which may give them its own default.
BETA = probability(0.2, "learning rate β", low=TINY, span=(0.01, 1))
GAMMA = probability(
    0.71,
    "discount γ in multi-step problems",
    span=(0.02, 0.99),
    matters=lambda multi_step: multi_step,
)
EXPLORATION = parameter("uniform", "how a learning step chooses its action")
EXPLORATION_RATE = probability(
    0.3,
    "chance of a random action under epsilon_greedy",
    matters=lambda exploration: exploration == "epsilon_greedy",
)
INITIAL_PREDICTION = parameter(10.0, "prediction of a new rule", low=-HUGE)
INITIAL_STRENGTH = parameter(10.0, "strength of the first rules", TINY)
MU = probability(0.1, "chance μ that each site of a child mutates", span=(0.002, 0.3))
NU = probability(
    0.2,
    "chance ν that two children are crossed (χ in most XCS libraries)",
    span=(0, 1),
    too_high="Here nu is the crossover probability; the accuracy exponent is accuracy_power,"
    " which applies under algorithm=xcs_butz_wilson or accuracy=power",
)
P_WILDCARD = probability(0.33, "chance of # at each position of a new rule", span=(0, 0.95))
POPULATION_SIZE = parameter(
    400,
    "most rules N, counting copies",
    2,
    MAX_POPULATION,
    span=(200, 4000),
    structural=True,
)


def has_ellipsoids(settings: Settings) -> bool:
    """If the inputs are real."""
    return settings.get("representation") == "ellipsoid"


def breeds(ga: bool) -> bool:
    return ga


class Rule(Struct):
    """A rule's numbers. Its condition lies in the same slot of the learner's `conditions`."""

    _holds_its_arrays = True

    @classmethod
    def guard_for(cls, field: str, caller: type) -> Any:
        if cls.stock_hint(field) is None:
            return None
        if field == "action":  # only its learner can tell a draft. The audit sees to the rest
            return guards.action_guard if issubclass(caller, Learner) else None
        if field == "numerosity":
            return guards.numerosity_guard
        return guards.number_guard(field, is_finite=True)


class Learner(Component):
    """A learner reads `conditions.input`, and implements the steps that raise below."""

    predicts_payoff: ClassVar[bool] = False  # whether `values` are payoffs, and so have an error
    generalises_inputs: ClassVar[bool] = True  # whether its rules can be those of an optimal set
    takes_reals: ClassVar[bool] = False  # as well as bits
    is_supervised: ClassVar[bool] = False  # whether it learns from `label`, and not from rewards
    computes_predictions: ClassVar[bool] = False  # from the input, so that it can do regression
    # For a plugin's learner, plugins/short_cuts.py sets these.
    reads_numbers: ClassVar[bool] = False  # whether it needs `input_values`
    translates: ClassVar[bool] = False  # whether its inputs or actions differ from the problem's
    has_memory: ClassVar[bool] = False  # whether an action depends on the episode's earlier steps
    has_own_policy: ClassVar[bool] = False  # whether it may pass over the highest of `values`
    changes_rules_in_play: ClassVar[bool] = False  # even if the stock steps learn nothing
    is_frozen: ClassVar[bool] = False  # see runs/frozen.py

    rules: Array[Rule]
    conditions: Ternary
    capacity: int  # the population lies below this slot, and drafts of new rules from it on
    everyone: SlotList
    random: Random
    actions: int
    register_bits: int  # the last so many bits of an action set the problem's memory register
    values: Array[float]  # for each action; the greedy policy takes the highest
    input_values: Array[float]  # the input as numbers, if it `reads_numbers`
    observed_values: Array[float]  # the problem's, which are the same unless it `translates`
    label: int  # the right action for the last input
    testing: bool
    learns_in_tests: bool  # in multi-step problems only
    gamma: float
    macroclassifiers: int
    microclassifiers: int
    has_changed_a_rule: bool  # in place, by a way that no guard sees

    # The steps that the trial loop calls.

    @kernel
    def start(self) -> None:
        """Once, before anything else."""

    @inline
    def begin_episode(self) -> None:
        """`testing` says which kind."""

    @inline
    def perceive(self) -> None:
        """If it `translates`, make its own input from the problem's."""
        for position in range(len(self.observed_values)):
            self.set_input(position, self.observed_values[position])

    @kernel
    def act(self) -> int:
        """Choose an action for the input, to learn from."""
        raise NotImplementedError("a learner needs `act`")

    @inline
    def perform(self, action: int) -> int:
        """The problem's action for one of its own."""
        return action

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

    # For use in those steps.

    @inline
    def set_input(self, position: int, value: float) -> None:
        guards.check_translates(self)
        self.input_values[position] = value
        self.conditions.write_input(position, value)

    @inline
    def best_value(self) -> float:
        return best_value(self.values)

    @inline
    def best_action(self, random: Random) -> int:
        """Ties break at random."""
        values, best, chosen, ties = self.values, self.best_value(), 0, 0
        for action in range(len(values)):
            is_best = values[action] == best
            chosen = select(is_best, action, chosen)
            ties += is_best
        if ties > 1:
            skip, chosen = random.below(int(ties)), 0
            while values[chosen] != best or skip > 0:
                skip -= values[chosen] == best
                chosen += 1
        return chosen

    @inline
    def random_action(self) -> int:
        """A random move, with its best value for any register: random ones would mean nothing."""
        action, bits = self.random.below(self.actions), self.register_bits
        if bits:
            first = action >> bits << bits
            for other in range(first, first + (1 << bits)):
                action = select(self.values[other] > self.values[action], other, action)
        return action

    @inline
    def roulette_action(self) -> int:
        """In proportion to the positive values; if there is none, the best action."""
        values, total = self.values, 0.0
        for action in range(len(values)):
            total += larger(values[action], 0.0)
        point = self.random.uniform() * total
        for action in range(len(values)):
            point -= larger(values[action], 0.0)
            if point < 0.0:
                return action
        return self.best_action(self.random)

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
    def slot_of(self, rule: Rule) -> int:
        return index_of(self.rules, rule)

    @inline
    def condition_of(self, rule: Rule) -> Any:
        return self.conditions.of[self.slot_of(rule)]

    @inline
    def copies_of(self, rule: Rule) -> float:
        return 1.0

    @inline
    def mean_specificity(self) -> float:
        conditions, total = self.conditions, 0.0
        for slot in range(conditions.top):
            total += self.copies_of(self.rules[slot]) * conditions.specificity_in(slot)
        return total / (self.microclassifiers * conditions.attributes)

    # Checks on what a variant does to the rules.

    @classmethod
    def guard_for(cls, field: str, caller: type) -> Any:
        is_fixed = any(p.name == field and p.builds for p in cls.parameters)
        return guards.fixed_guard(field) if is_fixed else super().guard_for(field, caller)

    @inline
    def check_is_draft(self, rule: Rule) -> None:
        if self.is_variant and self.slot_of(rule) < self.capacity:
            raise ValueError(CHANGED_IN_PLACE)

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

    # Before a run.

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        own_conditions = inspect.get_annotations(cls, eval_str=True).get("conditions")
        if isinstance(own_conditions, type) and issubclass(own_conditions, Ternary):
            cls.takes_reals = False  # intervals would silently take their place

    def __init__(self, shape: Shape, settings: Settings, inputs: Inputs, seed: int) -> None:
        self.configure(settings)
        self.random = Random(seed, "learner")
        self.actions = shape.actions
        self.register_bits = 0 if self.translates else settings.get("memory_bits") or 0
        self.allocate(values=shape.actions)

    @classmethod
    def own_shape(cls, shape: Shape, settings: Settings) -> Shape:
        """Its inputs and actions, given the problem's. The other methods are given this one."""
        return shape

    @classmethod
    def fitted_defaults(cls, shape: Shape, multi_step: bool, settings: Settings) -> Settings:
        """Defaults that follow from the kind and the size of a function, maze or `Episodes`.

        Of the settings, it may read only structural ones.
        """
        return {}

    @classmethod
    def read_inputs(cls, shape: Shape, settings: Settings) -> Inputs:
        """The parsed content of the files that its settings name."""
        return {}

    @classmethod
    def check(cls, shape: Shape, settings: Settings, inputs: Inputs) -> None:
        """Raise `InputError` for structural settings that cannot run."""

    @classmethod
    def checked_own_shape(cls, of_problem: Shape, settings: Settings) -> Shape:
        shape = cls.own_shape(of_problem, settings)
        if cls.translates:
            guards.check_own_shape(cls, shape, of_problem)
        if isinstance(shape.inputs, RealVectors) and not cls.takes_reals:
            raise InputError(
                f"{cls.name} needs bits, but the inputs are numbers: try xcs, xcsf or ucs"
            )
        if not isinstance(shape.inputs, RealVectors) and not cls.takes_bits():
            raise InputError(f"{cls.name} has conditions on numbers, but the inputs are bits")
        return shape

    @classmethod
    def takes_bits(cls) -> bool:
        return not issubclass(cls.class_of("conditions"), OnLevels)

    @classmethod
    def on_reals(cls, ellipsoids: bool = False) -> type[Self]:
        """The same learner with intervals or ellipsoids, unless it has conditions of its own."""
        kind = Ellipsoids if ellipsoids else Intervals
        return _with_conditions(cls, kind) if cls.takes_bits() else cls

    @classmethod
    def built(
        cls, shape: Shape, settings: Settings, inputs: Inputs, seed: int, signals: Signals
    ) -> Self:
        """A learner that reads what a problem writes into `signals`. Call `start_from` next."""
        is_on_reals = isinstance(shape.inputs, RealVectors)
        kind = cls.on_reals(has_ellipsoids(settings)) if is_on_reals else cls
        learner = kind(shape, settings, inputs, seed)
        learner.observed_values = signals.numbers
        own = Signals.blank(shape.inputs) if cls.translates else signals
        learner.conditions.input, learner.input_values = own
        learner.set_up()
        if is_users(cls):
            guards.check_set_up(learner, settings)
        return learner

    def start_from(self, shape: Shape, inputs: Inputs) -> None:
        self.start()

    def make_room(
        self, inputs: Space, settings: Settings, capacity: int, drafts: int, by_action: bool = False
    ) -> None:
        """`by_action`: whether the match set can be listed for one action."""
        kind, actions = self.class_of("conditions"), self.actions * by_action
        self.conditions = kind(inputs, capacity, drafts, actions, settings)
        self.capacity, self.everyone = capacity, SlotList(capacity)
        self.allocate(rules=capacity + drafts)

    def allocate_per_rule(self, **shapes: int | tuple[int, int]) -> None:
        """Give the array fields of every rule their lengths. They hold zeros."""
        self.rules = with_inner_arrays(np.asarray(self.rules), shapes)

    # After a run.

    def rule_columns(self) -> tuple[np.ndarray, Columns]:
        """The slots of the distinct rules, and their columns."""
        raise NotImplementedError

    @classmethod
    @cache
    def own_rule_fields(cls) -> dict[str, Column]:
        """Those that a plugin gave the rules. Each is a column of the population."""
        rule = cls.class_of("rules")
        meaning, stock = f"a field of {rule.__name__}", stock_class(rule)._hints
        return {
            name: Column(rule.class_of(name), meaning, is_list=name in rule._inner_arrays)
            for name in rule._hints
            if name not in stock
        }

    def own_rule_columns(self, slots: np.ndarray) -> Columns:
        """An array field gives a row of numbers for each rule, whatever its dimensions."""
        rules, columns = np.asarray(self.rules), {}
        for name, field in self.own_rule_fields().items():
            values = rules[name].reshape(len(rules), -1) if field.is_list else rules[name]
            columns[name] = values[slots].astype(field.type)
        return columns


class GeneticLearner(Learner):
    """New rules take shape as drafts, in the slots beyond the population.

    The first of those holds a spare rule, which pads a set of rules to whole groups. The second
    holds the starting values of a new rule. The rest hold the drafts.
    """

    mu: float = MU
    nu: float = NU
    population_size: int = POPULATION_SIZE
    p_wildcard: float = P_WILDCARD
    ga: bool = parameter(True, "whether the genetic algorithm runs")

    match_set: SlotList
    mutator: Mutator

    def make_room(
        self, inputs: Space, settings: Settings, capacity: int, drafts: int, by_action: bool = False
    ) -> None:
        super().make_room(inputs, settings, capacity, 2 + drafts, by_action)
        self.match_set, self.mutator = SlotList(capacity), Mutator(self.random)
        for name, value in self.class_of("rules").starting_values.items():
            np.asarray(self.rules)[name][capacity + 1 :] = value

    @kernel
    def start(self) -> None:
        self.mutator.use_rate(self.mu)

    @kernel
    def form_match_set(self) -> None:
        self.conditions.match(self.conditions.input, keep_earlier=False)
        self.conditions.collect(ANY_ACTION, self.match_set, self.rules)

    @inline
    def draft(self, number: int) -> Any:
        return self.rules[self.capacity + 2 + number]

    @inline
    def draft_count(self) -> int:
        return len(self.rules) - self.capacity - 2

    @inline
    def blank_draft(self) -> Any:
        """Its fields are at their starting values, and its condition is yet to be written."""
        rule = self.draft(0)
        copy_item(self.rules, rule, self.rules[self.capacity + 1])
        return rule

    @inline
    def copy_rule(self, target: Rule, source: Rule) -> None:
        """Every field and the condition, into a draft."""
        copy_item(self.rules, target, source)
        self.conditions.copy(self.condition_of(target), self.condition_of(source))

    @inline
    def cover_condition(self, rule: Rule, input: Array[int]) -> None:
        """Give a new rule a condition that matches the input."""
        self.conditions.cover(self.condition_of(rule), input, self.p_wildcard, self.random)

    @inline
    def initialise(self, rule: Rule) -> None:
        """Give a rule without parents its numbers."""

    @formula(0, 1)
    def mutation_rate(self, child: Rule) -> float:
        """The chance that each of its sites mutates."""
        return self.mu


@cache
def _with_conditions(learner: Any, kind: type[OnLevels]) -> Any:
    members = {
        "__annotations__": {"conditions": kind},
        "__module__": __name__,
        "__qualname__": f"{learner.__module__}.{learner.__qualname__}.{kind.__name__}",
        "__reduce__": lambda self: (_blank, (learner, kind), Struct.__reduce__(self)[2]),
    }
    made = type(learner)(learner.__name__, (learner,), members)
    made.defined_at = learner.defined_at
    if (stock := learner._numba_type_.cls) is not learner:  # a preset shares its compiled code
        made._numba_type_ = _with_conditions(stock, kind)._numba_type_
    return made


def _blank(learner: Any, kind: type[OnLevels]) -> Any:
    return blank(_with_conditions(learner, kind))
