"""What the strength-based learners share: a population of fixed size, one number a rule."""

from typing import Any

import numpy as np

from lcscore.learners.base import Learner
from lcscore.native.compiler import inline, kernel
from lcscore.native.structs import Array, zeros
from lcscore.parameters import TINY, Parameter
from lcscore.problems.base import Shape
from lcscore.rules.conditions import Bits, Condition, cover, draw_bits, words_for
from lcscore.rules.genetics import Mutator
from lcscore.rules.rulebook import Rulebook, SlotList
from lcscore.rules.table import NOWHERE

STRENGTH_FLOOR = 1e-100  # taxes and negative rewards stop here
INITIAL_STRENGTH = Parameter("initial_strength", float, 10.0, "strength of the first rules", TINY)


class StrengthLearner(Learner):
    rules: Rulebook
    mutator: Mutator
    match_set: SlotList
    strengths: Array[float]
    scratch: Bits
    children: Array[Condition]
    p_wildcard: float
    initial_strength: float
    theta: float
    nu: float
    ga: bool

    def __init__(self, shape: Shape, bits: int, size: int, mu: float, seed: int) -> None:
        super().__init__(shape, seed)
        self.rules = Rulebook(bits, size)
        self.mutator = Mutator(mu, self.random)
        self.match_set = SlotList(size)
        self.strengths = zeros(size)
        self.scratch = zeros(words_for(bits))
        self.children = zeros(2, words_for(bits))
        self.microclassifiers = size

    @inline
    def random_condition(self, condition: Condition) -> None:
        draw_bits(self.scratch, self.rules.bits, self.random)
        cover(condition, self.scratch, self.rules.bits, self.p_wildcard, self.random)

    @kernel
    def place(self, slot: int, condition: Condition, action: int) -> None:
        """Put a rule in a slot, in place of any that is there. Slots first fill in order."""
        rules = self.rules
        if slot < rules.top:
            rules.remove(slot)
            twin = rules.find(rules.conditions[slot], rules.entries[slot].action)
            self.macroclassifiers -= twin == NOWHERE
        self.macroclassifiers += rules.find(condition, action) == NOWHERE
        rules.add(slot, condition, action)

    def true_strengths(self) -> Any:
        return self.strengths

    def rule_columns(self) -> tuple[Any, dict[str, Any]]:
        """Identical rules are shown as one."""
        conditions = np.asarray(self.rules.conditions).view(np.int64)
        content = np.column_stack([conditions, np.asarray(self.rules.entries)["action"]])
        keys = content.view(f"V{content.strides[0]}").ravel()
        _, slots, group, copies = np.unique(keys, True, True, True)
        strength = np.bincount(group, self.true_strengths()) / copies
        return slots, {"numerosity": copies, "strength": strength}
