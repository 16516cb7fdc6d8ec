"""What the strength-based learners share: a population of fixed size, with a slot for each copy."""

from typing import Any

import numpy as np

from lcscore.learners.genetic import Genetic
from lcscore.native.compiler import inline, kernel
from lcscore.native.items import copy_struct
from lcscore.native.structs import Array, Struct
from lcscore.parameters import TINY, Settings, parameter
from lcscore.rules.bits import Bits, draw_bits
from lcscore.rules.conditions import ANY_ACTION
from lcscore.rules.slots import NOWHERE, SlotList
from lcscore.spaces import BitStrings, words_for

STRENGTH_FLOOR = 1e-100  # taxes and negative rewards stop here


class Twins(Struct):
    """A slot's neighbours in the ring of all the slots that hold the same rule."""

    before: int
    after: int


class StrengthLearner(Genetic):
    """The hash table holds one slot of each ring of twins.

    If it held them all, they would share a chain, and to remove one would take a walk along it.
    """

    initial_strength: float = parameter(10.0, "strength of the first rules", TINY)

    match_set: SlotList
    random_input: Bits
    twin_rings: Array[Twins]

    @classmethod
    def is_fixed(cls, parameter: str) -> bool:
        """θ gives the time of the next generation, each time anew."""
        return parameter in (cls._built_from | {"population_size"}) - {"theta"}

    def make_slots(self, bits: int, settings: Settings, size: int, drafts: int) -> None:
        self.make_room(BitStrings.of_length(bits), settings, size, drafts)
        self.match_set, self.microclassifiers = SlotList(size), size
        self.allocate(random_input=words_for(bits), twin_rings=size)

    @kernel
    def match(self) -> None:
        self.conditions.match(self.conditions.input, False)
        self.conditions.collect(ANY_ACTION, self.match_set, self.rules)

    @inline
    def random_condition(self, rule: Any) -> None:
        draw_bits(self.random_input, self.conditions.bits, self.random)
        self.cover_condition(rule, self.random_input)

    @kernel
    def place(self, slot: int, draft: Any, action: int) -> None:
        """Put a rule in a slot, in place of any that is there. Slots first fill in order."""
        conditions, condition, rings = self.conditions, self.condition_of(draft), self.twin_rings
        if slot < conditions.top:
            self.vacate_slot(slot)
        twin = conditions.find(condition, action)
        conditions.add(slot, condition, action)
        copy_struct(self.rules[slot], draft)
        if twin == NOWHERE:
            self.macroclassifiers += 1
            rings[slot].before = rings[slot].after = slot
        else:
            conditions.unlink(slot)
            rings[slot].before, rings[slot].after = twin, rings[twin].after
            rings[rings[slot].after].before = rings[twin].after = slot

    @inline
    def vacate_slot(self, slot: int) -> None:
        conditions, rings = self.conditions, self.twin_rings
        before, after = rings[slot].before, rings[slot].after
        self.audit_rule(slot)
        if after == slot:
            self.macroclassifiers -= 1
        else:
            # `remove` takes this slot out of the hash table, where one of the ring must stay.
            condition, action = conditions.of[slot], conditions.entries[slot].action
            is_in_table = conditions.find(condition, action) == slot
            conditions.link(after if is_in_table else slot, condition, action)
            rings[before].after, rings[after].before = after, before
        conditions.remove(slot)

    def strengths(self) -> Any:
        """Of each slot's rule."""
        raise NotImplementedError

    def rule_columns(self) -> tuple[Any, dict[str, Any]]:
        """Identical rules are shown as one, with their mean strength and a variant's fields."""
        conditions = np.asarray(self.conditions.of)[: self.capacity].view(np.int64)
        content = np.column_stack([conditions, np.asarray(self.conditions.entries)["action"]])
        keys = content.view(f"V{content.strides[0]}").ravel()
        _, slots, group, copies = np.unique(keys, True, True, True)
        columns = {"numerosity": copies, "strength": np.bincount(group, self.strengths()) / copies}
        for name, values in self.own_rule_columns(np.arange(self.capacity)).items():
            is_number = values.dtype == float
            columns[name] = np.bincount(group, values) / copies if is_number else values[slots]
        return slots, columns
