"""The slots of a population in which identical rules are one, with a numerosity (Wilson, 1995).

A variant that `edits_population` may hold rules and children while it inserts and deletes others.
For it, no draft and no deleted rule's slot is used again until its step has ended.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from lcscore.compiler import Array, Struct, copy_item, inline, kernel, larger
from lcscore.population.slots import NOWHERE, ActionSet, SlotList

if TYPE_CHECKING:
    from lcscore.learners.niches import NicheLearner, NicheRule

FITNESS_FLOOR = 1e-12
FREE_SLOT = 2**62  # a free slot's `born`, so that every action set drops it
SPARE_CHILDREN = 1000
TOO_MANY_CHILDREN = f"a step may make at most population_size + {SPARE_CHILDREN:,} children"


def spare_children(learner: "NicheLearner") -> int:
    """How many children one step of a variant may make."""
    return learner.population_size + SPARE_CHILDREN if learner.edits_population else 0


class MacroclassifierSlots(Struct):
    births: int
    born: Array[int]  # `births` when a slot's rule came, which tells it from a later rule there
    free: SlotList  # the unused slots below the conditions' `top`
    # Of this step, if the learner `edits_population`.
    vacated: SlotList
    drafts_in_use: int

    def __init__(self, learner: "NicheLearner") -> None:
        self.allocate(born=learner.capacity)
        self.free = SlotList(learner.capacity)
        if learner.edits_population:
            self.vacated = SlotList(learner.capacity)

    @inline
    def add(self, learner: "NicheLearner", draft: "NicheRule") -> "NicheRule":
        slot = learner.conditions.top
        if self.free.size:
            self.free.size -= 1
            slot = self.free.slots[self.free.size]
        learner.conditions.add(slot, learner.condition_of(draft), draft.action)
        rule = learner.rules[slot]
        copy_item(learner.rules, rule, draft)
        rule.fitness, rule.numerosity = larger(draft.fitness, FITNESS_FLOOR), 1.0
        self.born[slot] = self.births
        self.births += 1
        learner.macroclassifiers += 1
        learner.microclassifiers += 1
        learner.total_fitness += rule.fitness
        return rule

    @inline
    def remove(self, learner: "NicheLearner", slot: int) -> None:
        rule = learner.rules[slot]
        learner.audit_rule(slot)
        learner.macroclassifiers -= 1
        learner.microclassifiers -= int(rule.numerosity)
        learner.total_fitness -= rule.fitness
        rule.numerosity, self.born[slot] = 0.0, FREE_SLOT
        learner.conditions.remove(slot)
        (self.vacated if learner.edits_population else self.free).append(slot)

    @inline
    def move(self, learner: "NicheLearner", source: int, target: int) -> None:
        conditions, rules = learner.conditions, learner.rules
        learner.audit_rule(source)
        conditions.remove(source)
        conditions.add(target, conditions.of[source], conditions.entries[source].action)
        copy_item(rules, rules[target], rules[source])
        rules[source].numerosity = 0.0
        self.born[target] = self.born[source]

    @inline
    def tidy(self, learner: "NicheLearner") -> None:
        """Close the gaps if there are many. Only between episodes is no action set waiting."""
        self.begin_step(learner)
        if self.free.size > 12 + learner.conditions.top // 16:
            self.compact(learner)

    @kernel
    def compact(self, learner: "NicheLearner") -> None:
        """Move the last rules into the gaps, so that matching reads fewer words."""
        last = learner.conditions.top - 1
        for i in range(self.free.size):
            gap = self.free.slots[i]
            if gap < learner.macroclassifiers:
                while learner.rules[last].numerosity == 0.0:
                    last -= 1
                learner.move(last, gap)
        learner.conditions.top, self.free.size = learner.macroclassifiers, 0
        learner.even_set.size = learner.odd_set.size = 0

    @inline
    def drop_deleted(self, action_set: ActionSet) -> None:
        slots, kept = action_set.slots, 0
        for i in range(action_set.size):
            slots[kept] = slot = slots[i]
            kept += self.born[slot] < action_set.births
        action_set.size = kept

    @kernel
    def refresh(self, learner: "NicheLearner", action_set: ActionSet) -> None:
        """Make a set's members and sums right again, whatever has happened to the population."""
        size = action_set.size
        self.drop_deleted(action_set)
        # A variant's loop by position would skip rules unnoticed. This makes it fail at its end.
        for position in range(action_set.size, size):
            action_set.slots[position] = NOWHERE
        action_set.copies = action_set.total_fitness = action_set.total_last_ga = 0.0
        for rule in learner.members(action_set):
            action_set.copies += rule.numerosity
            action_set.total_fitness += rule.fitness
            action_set.total_last_ga += rule.numerosity * rule.last_ga

    # The rest serves variants, and compiles to nothing for a built-in learner.

    @inline
    def begin_step(self, learner: "NicheLearner") -> None:
        """No method of a variant can be holding a rule now, so its slots and drafts are free."""
        if learner.edits_population:
            for i in range(self.vacated.size):
                self.free.append(self.vacated.slots[i])
            self.vacated.size = self.drafts_in_use = 0

    @inline
    def after_update(self, learner: "NicheLearner", action_set: ActionSet) -> None:
        """A variant that gets round the wheel may also have got round the set's sums."""
        if not learner.deletion_wheel.is_used(learner):
            self.refresh(learner, action_set)

    @inline
    def after_ga(self, learner: "NicheLearner", action_set: ActionSet) -> None:
        """A variant's later steps may read the action set."""
        if learner.is_variant:
            self.refresh(learner, action_set)

    @inline
    def after_edit(self, learner: "NicheLearner") -> None:
        self.refresh(learner, learner.even_set)
        self.refresh(learner, learner.odd_set)

    @inline
    def spare_draft(self, learner: "NicheLearner") -> "NicheRule":
        """One that neither the GA, which has the first two, nor this step has used."""
        self.drafts_in_use += 1
        if 1 + self.drafts_in_use >= learner.draft_count():
            raise ValueError(TOO_MANY_CHILDREN)
        return learner.draft(1 + self.drafts_in_use)

    @inline
    def check_room(self, learner: "NicheLearner") -> None:
        if (
            learner.macroclassifiers + self.vacated.size + max(learner.actions, 2)
            >= learner.capacity
        ):
            raise ValueError(TOO_MANY_CHILDREN)


@inline
def members_amid_edits(learner: "NicheLearner", chosen: SlotList) -> Iterable["NicheRule"]:
    """Takes the place of `members` in a learner that `edits_population`."""
    return _survivors(learner, chosen, learner.rule_slots.births)


@inline
def _survivors(learner: "NicheLearner", chosen: SlotList, births: int) -> Iterator["NicheRule"]:
    """Each of the earlier rules that is still there when its turn comes."""
    position = 0
    while position < chosen.size:
        slot = chosen.slots[position]
        if learner.rule_slots.born[slot] < births:
            yield learner.rules[slot]
        position += 1
        if position > chosen.size or chosen.slots[position - 1] != slot:  # the list has changed
            position = chosen.count_up_to(slot)
