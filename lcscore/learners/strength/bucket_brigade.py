"""Goldberg's simple classifier system: one winner a step."""

import numpy as np

from lcscore.learners.base import NO_ADVOCATE, LearnerKind
from lcscore.learners.strength import auction
from lcscore.learners.strength.auction import Auction
from lcscore.learners.strength.rule_sets import RANDOM, read_rules, split_rules
from lcscore.native.compiler import inline, kernel
from lcscore.native.instructions import larger, select
from lcscore.native.random import Random
from lcscore.parameters import Inputs, Settings
from lcscore.problems.base import Shape
from lcscore.rules.conditions import Bits
from lcscore.rules.rulebook import ANY_ACTION


class BucketBrigade(Auction):
    def __init__(self, shape: Shape, settings: Settings, inputs: Inputs, seed: int) -> None:
        conditions, actions = split_rules(inputs.get("rules", ""))
        given = conditions, np.array(actions, np.int64).reshape(-1, 1)
        super().__init__(shape, settings, seed, shape.bits, given)

    @inline
    def first_message(self, slot: int) -> None:
        self.messages[slot][0] = slot % self.actions

    @inline
    def draw_message(self, message: Bits) -> None:
        message[0] = self.random.below(self.actions)

    @inline
    def mutate_message(self, message: Bits) -> None:
        message[0] = self.mutator.mutate_action(message[0], self.actions)

    @kernel
    def match(self) -> None:
        self.rules.match(self.input, False)
        self.rules.collect(ANY_ACTION, self.match_set)

    @inline
    def evaluate(self, random: Random) -> None:
        """Each action's highest bid."""
        self.match()
        for action in range(self.actions):
            self.values[action] = NO_ADVOCATE
        for i in range(self.match_set.size):
            slot = self.match_set.slots[i]
            action = self.messages[slot][0]
            self.values[action] = larger(self.values[action], self.bid(slot))

    @inline
    def auction(self) -> int:
        noise = self.bid_noise
        winner, highest, ties = 0, NO_ADVOCATE, 1
        for i in range(self.match_set.size):
            slot = self.match_set.slots[i]
            bid = self.bid(slot) + (noise * self.noise.draw() if noise else 0.0)
            if bid == highest:
                ties += 1
                winner = select(self.random.below(ties) == 0, slot, winner)
            else:
                winner, ties = select(bid > highest, slot, winner), select(bid > highest, 1, ties)
                highest = larger(highest, bid)
        return winner

    @kernel
    def act(self) -> int:
        self.run_ga_if_due()
        self.match()
        if self.match_set.size == 0 and self.ga:
            self.cover(self.input)
            self.match()
        if self.match_set.size == 0:
            self.levy_taxes()
            self.creditors.size = 0
            return self.random.below(self.actions)
        winner = self.auction()
        bid = self.bid(winner)
        self.levy_taxes()
        self.pay(winner, -bid)
        self.pay_creditors(bid)
        self.creditors.slots[0], self.creditors.size = winner, 1
        return self.messages[winner][0]


def read_inputs(shape: Shape, settings: Settings) -> Inputs:
    if settings["rules"] == RANDOM:
        return {}
    actions = "|".join(map(str, range(shape.actions)))
    meaning = f"an action from 0 to {shape.actions - 1}"
    return {"rules": read_rules(settings["rules"], shape.bits, actions, meaning)}


KIND = LearnerKind(
    "Goldberg's simple classifier system: an auction with one winner a step",
    BucketBrigade,
    auction.PARAMETERS,
    version=1,
    check=auction.check,
    read_inputs=read_inputs,
)
