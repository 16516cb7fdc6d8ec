"""Macroclassifiers: identical rules are one, with a numerosity (Wilson, 1995)."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

import numpy as np

from lcscore.errors import InputError
from lcscore.learners.base import Rule
from lcscore.learners.genetic import Genetic
from lcscore.learners.niches.action_set import ActionSet
from lcscore.learners.variants import edits_population, formulas_stand_alone
from lcscore.native.compiler import inline, kernel
from lcscore.native.groups import group
from lcscore.native.instructions import larger
from lcscore.native.items import copy_struct
from lcscore.native.lanes import LANES
from lcscore.native.structs import Array
from lcscore.native.vectors import block_of, store_block
from lcscore.parameters import Inputs, Settings
from lcscore.rules.bits import copy_items
from lcscore.rules.slots import NOWHERE, SlotList
from lcscore.spaces import Shape

FITNESS_FLOOR = 1e-12
FREE_SLOT = 2**62  # a free slot's `born`, so that every action set drops it
SPARE_CHILDREN = 1000  # a variant may make N children in a step, and this many more


class NicheRule(Rule):
    fitness: float  # of all its copies together
    action_set_size: float
    experience: float
    numerosity: float  # counts are floats so that updates convert nothing
    last_ga: float
    action: int


class Population(Genetic):
    """A variant may hold rules and children while it inserts and deletes others.

    So if it `edits_population`, no draft and no deleted rule's slot is reused until its step ends.
    """

    edits_population: ClassVar[bool] = False
    grouped_formulas: ClassVar[tuple[str, ...]] = ()  # those that an update applies to groups
    rules_per_group: ClassVar[int] = LANES  # 1 if the order in which rules are updated may matter

    rules: Array[NicheRule]
    born: Array[int]  # `births` when stored: tells a rule from a later one in its slot
    free: SlotList  # the unused slots below the conditions' `top`
    births: int
    total_fitness: float
    time: float  # learning steps so far
    trial: int
    match_set: SlotList
    # The action sets of this step and the previous one take turns.
    even_set: ActionSet
    odd_set: ActionSet
    group_of_one: SlotList
    # Of this step, if it `edits_population`.
    vacated_slots: SlotList
    drafts_in_use: int

    @classmethod
    def fit_to_plugin(cls) -> None:
        cls.edits_population = edits_population(cls)
        cls.rules_per_group = LANES if formulas_stand_alone(cls, cls.grouped_formulas) else 1
        cls.version_offset = int(cls.edits_population or cls.rules_per_group == 1)
        if cls.edits_population:
            cls.members = cls.members_amid_edits  # type: ignore[assignment,method-assign]

    def __init__(self, shape: Shape, settings: Settings, inputs: Inputs, seed: int) -> None:
        super().__init__(shape, settings, inputs, seed)
        children = self.population_size + SPARE_CHILDREN if self.edits_population else 0
        capacity = self.population_size + shape.actions + children  # they enter before others leave
        self.make_room(shape.inputs, settings, capacity, drafts=2 + children, by_action=True)
        self.allocate(born=capacity)
        self.free, self.match_set = SlotList(capacity), SlotList(capacity)
        self.even_set, self.odd_set = ActionSet(capacity, 0), ActionSet(capacity, 1)
        if self.is_variant:
            self.group_of_one, self.vacated_slots = SlotList(1), SlotList(capacity)

    @classmethod
    def check(cls, shape: Shape, settings: Settings, inputs: Inputs) -> None:
        if settings["population_size"] < shape.actions:
            raise InputError(
                f"population_size={settings['population_size']}: {cls.name} keeps a rule for each"
                f" action, so population_size must be at least {shape.actions} on this problem"
            )

    @inline
    def copies_of(self, rule: NicheRule) -> float:
        return rule.numerosity

    @inline
    def indexed_action(self, slot: int) -> int:
        return self.rules[slot].action

    @inline
    def members_amid_edits(self, chosen: SlotList) -> Iterable[Any]:
        return self.surviving_members(chosen, self.births)

    @inline
    def surviving_members(self, chosen: SlotList, births: int) -> Iterator[NicheRule]:
        """Each of the earlier rules that is still there when its turn comes."""
        position = 0
        while position < chosen.size:
            slot = chosen.slots[position]
            if self.born[slot] < births:
                yield self.rules[slot]
            position += 1
            if position > chosen.size or chosen.slots[position - 1] != slot:  # the list has changed
                position = chosen.count_up_to(slot)

    @inline
    def release_slots_and_drafts(self) -> None:
        """Called between steps, where no method of a variant can be holding a rule."""
        if self.edits_population:
            for i in range(self.vacated_slots.size):
                self.free.append(self.vacated_slots.slots[i])
            self.vacated_slots.size = self.drafts_in_use = 0

    @inline
    def form(self, action_set: ActionSet, action: int) -> None:
        """From the rules of the last match set that have this action."""
        self.conditions.collect(action, action_set, self.rules)
        action_set.action, action_set.formed = action, self.births
        copy_items(self.input_of(action_set), self.conditions.input)

    @inline
    def input_of(self, action_set: ActionSet) -> Any:
        """The input for which it was formed."""
        return self.conditions.niches[action_set.niche]

    @inline
    def fill_lanes(self, chosen: SlotList) -> None:
        """Pad a set with the spare rule, so that it divides into whole groups."""
        store_block(chosen.slots, chosen.size, block_of(self.capacity))

    @inline
    def group_of(self, chosen: SlotList, first: int) -> Any:
        """Rule `first` of a padded set and the next seven, in lanes."""
        return group(self.rules, chosen.slots, first, chosen.size)

    @inline
    def slots_of_one(self, chosen: SlotList, position: int) -> Array[int]:
        """The slots of a group that has just this rule of the set."""
        self.group_of_one.size = 0
        self.group_of_one.append(chosen.slots[position])
        self.fill_lanes(self.group_of_one)
        return self.group_of_one.slots

    @inline
    def drop_deleted(self, action_set: ActionSet) -> None:
        slots, kept = action_set.slots, 0
        for i in range(action_set.size):
            slots[kept] = slot = slots[i]
            kept += self.born[slot] < action_set.formed
        action_set.size = kept

    @kernel
    def refresh(self, action_set: ActionSet) -> None:
        """Make its members and its sums right again, whatever has happened to the population."""
        size = action_set.size
        self.drop_deleted(action_set)
        # A variant's loop by position would skip rules unnoticed. This makes it fail at its end.
        for position in range(action_set.size, size):
            action_set.slots[position] = NOWHERE
        action_set.copies = action_set.total_fitness = action_set.total_last_ga = 0.0
        for rule in self.members(action_set):
            action_set.copies += rule.numerosity
            action_set.total_fitness += rule.fitness
            action_set.total_last_ga += rule.numerosity * rule.last_ga

    @inline
    def store(self, draft: NicheRule) -> NicheRule:
        """Give a rule that the population lacks a slot, with one copy."""
        slot = self.conditions.top
        if self.free.size:
            self.free.size -= 1
            slot = self.free.slots[self.free.size]
        self.conditions.add(slot, self.condition_of(draft), draft.action)
        rule = self.rules[slot]
        copy_struct(rule, draft)
        rule.fitness, rule.numerosity = larger(draft.fitness, FITNESS_FLOOR), 1.0
        self.born[slot] = self.births
        self.births += 1
        self.macroclassifiers += 1
        self.microclassifiers += 1
        self.total_fitness += rule.fitness
        return rule

    @inline
    def add_copies(self, rule: NicheRule, copies: int) -> None:
        rule.numerosity += copies
        self.microclassifiers += copies

    @inline
    def discard(self, slot: int) -> None:
        """Remove a rule with all its copies."""
        rule = self.rules[slot]
        self.audit_rule(slot)
        self.macroclassifiers -= 1
        self.microclassifiers -= int(rule.numerosity)
        self.total_fitness -= rule.fitness
        rule.numerosity, self.born[slot] = 0.0, FREE_SLOT
        self.conditions.remove(slot)
        (self.vacated_slots if self.edits_population else self.free).append(slot)

    @inline
    def compact_if_sparse(self) -> None:
        """Between episodes, when no action set is waiting."""
        self.release_slots_and_drafts()
        if self.free.size > 12 + (self.conditions.top >> 4):
            self.compact()

    @kernel
    def compact(self) -> None:
        """Move the last rules into the gaps, so that matching reads fewer words."""
        last = self.conditions.top - 1
        for i in range(self.free.size):
            gap = self.free.slots[i]
            if gap < self.macroclassifiers:
                while self.rules[last].numerosity == 0.0:
                    last -= 1
                self.move(last, gap)
        self.conditions.top, self.free.size = self.macroclassifiers, 0
        self.even_set.size = self.odd_set.size = 0

    @inline
    def move(self, source: int, target: int) -> None:
        conditions = self.conditions
        self.audit_rule(source)
        conditions.remove(source)
        conditions.add(target, conditions.of[source], conditions.entries[source].action)
        copy_struct(self.rules[target], self.rules[source])
        self.rules[source].numerosity = 0.0
        self.born[target] = self.born[source]

    def columns_of_rules(self, *measures: str) -> tuple[Any, dict[str, Any]]:
        rules = np.asarray(self.rules)[: self.conditions.top]
        slots = np.flatnonzero(rules["numerosity"])
        rules = rules[slots]
        columns = {name: rules[name] for name in (*measures, "fitness", "action_set_size")}
        counts = {name: rules[name].astype(np.int64) for name in ("numerosity", "experience")}
        return slots, columns | counts | self.own_rule_columns(slots)
