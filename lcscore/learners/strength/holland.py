"""Holland's message list: many rules fire at once, and rules talk to rules.

A message is two tag bits (00 input, 01 internal, 10 action) and a payload as long as the input.
"""

from typing import Any

import numpy as np

from lcscore.errors import InputError
from lcscore.learners.base import NO_ADVOCATE, LearnerKind
from lcscore.learners.strength import auction
from lcscore.learners.strength.auction import Auction
from lcscore.learners.strength.rule_sets import RANDOM, read_rules, split_rules
from lcscore.native.compiler import inline, kernel
from lcscore.native.instructions import larger, shift_right
from lcscore.native.random import Random
from lcscore.native.structs import Array, zeros
from lcscore.parameters import Inputs, Parameter, Settings, with_defaults
from lcscore.problems.base import Shape
from lcscore.rules.conditions import Bits, bit_at, draw_bits, matches, words_for
from lcscore.rules.packing import from_text, unpack
from lcscore.rules.rulebook import ANY_ACTION, SlotList

TAG_BITS, TAG_MASK = 2, 3
ACTION_TAG, INTERNAL_TAG = 1, 2  # 10 and 01: the first symbol is the lowest bit
NO_ACTION = -1

PARAMETERS = with_defaults(
    (
        *auction.PARAMETERS,
        Parameter("list_size", int, 8, "most messages that rules post in a cycle", 1, 1024),
        Parameter("cycles", int, 4, "cycles after which the action is random", 1, 1024),
    ),
    population_size=400,
    theta=500.0,
    life_tax=0.001,
)


class Holland(Auction):
    cycles: int
    action_bits: int
    detected: Bits  # the input as a message
    is_detecting: bool  # whether it is on the list
    posters: SlotList  # the rules whose messages are on the list
    winners: SlotList  # this cycle's, highest first
    offers: Array[float]  # their bids with noise
    bids: Array[float]  # what they pay
    paid_to_environment: float

    def __init__(self, shape: Shape, settings: Settings, inputs: Inputs, seed: int) -> None:
        bits = shape.bits + TAG_BITS
        conditions, messages = split_rules(inputs.get("rules", ""))
        given = conditions, from_text(messages, bits)["value"]
        super().__init__(shape, settings, seed, bits, given)
        self.cycles, self.action_bits = settings["cycles"], (shape.actions - 1).bit_length()
        self.detected = zeros(words_for(bits))
        size = settings["list_size"]
        self.posters, self.winners = SlotList(size), SlotList(size)
        self.offers, self.bids = zeros(size), zeros(size)

    @inline
    def first_message(self, slot: int) -> None:
        self.draw_message(self.messages[slot])

    @inline
    def draw_message(self, message: Bits) -> None:
        draw_bits(message, self.rules.bits, self.random)
        message[0] = message[0] & ~TAG_MASK | (ACTION_TAG if message[0] & 1 else INTERNAL_TAG)

    @inline
    def mutate_message(self, message: Bits) -> None:
        """The tag is one site, so that a rule never poses as a detector."""
        sites = self.rules.bits - 1
        while self.mutator.next_site < sites:
            position = self.mutator.take_site() + 1
            message[position >> 6] ^= TAG_MASK if position < TAG_BITS else 1 << (position & 63)
        self.mutator.next_site -= sites

    @inline
    def action_of(self, slot: int) -> int:
        """The effectors read the payload's first bits as a number."""
        message, number = self.messages[slot], 0
        for position in range(TAG_BITS, TAG_BITS + self.action_bits):
            number = 2 * number + bit_at(message, position)
        number -= self.actions * (number >= self.actions)
        return number if message[0] & TAG_MASK == ACTION_TAG else NO_ACTION

    @inline
    def detect(self) -> None:
        carried = 0
        for w in range(len(self.detected)):
            word = self.input[w] if w < len(self.input) else 0
            self.detected[w] = word << TAG_BITS | carried
            carried = shift_right(word, 64 - TAG_BITS)
        self.is_detecting, self.posters.size = True, 0

    @kernel
    def match(self) -> None:
        if self.is_detecting:
            self.rules.match(self.detected, False)
        for i in range(self.posters.size):
            self.rules.match(self.messages[self.posters.slots[i]], self.is_detecting or i > 0)
        self.match_set.size = 0
        if self.is_detecting or self.posters.size:
            self.rules.collect(ANY_ACTION, self.match_set)

    @kernel
    def auction(self, noise: float, random: Random) -> None:
        """Rank the highest bidders. They bid in random order, which breaks ties."""
        bidders, winners, offers = self.match_set.slots, self.winners.slots, self.offers
        ranked = 0
        for left in range(self.match_set.size, 0, -1):
            drawn = random.below(left)
            slot, bidders[drawn] = bidders[drawn], bidders[left - 1]
            offer = self.bid(slot) + (noise * self.noise.draw() if noise else 0.0)
            if ranked == len(offers) and offer <= offers[ranked - 1]:
                continue
            ranked = min(ranked + 1, len(offers))
            rank = ranked - 1
            while rank > 0 and offers[rank - 1] < offer:
                winners[rank], offers[rank] = winners[rank - 1], offers[rank - 1]
                rank -= 1
            winners[rank], offers[rank] = slot, offer
        self.winners.size = ranked

    @inline
    def resolve_effectors(self) -> int:
        """The highest action message, if any, silences all that do not ask for the same."""
        winners, action, kept = self.winners, NO_ACTION, 0
        for i in range(winners.size):
            asked = self.action_of(winners.slots[i])
            if asked != NO_ACTION:
                self.values[asked] = larger(self.values[asked], self.offers[i])
            if action == NO_ACTION:
                action = asked
            if asked == action != NO_ACTION:
                winners.slots[kept] = winners.slots[i]
                kept += 1
        if kept:
            winners.size = kept
        return action

    @kernel
    def clear_payments(self) -> None:
        """Each winner's bid is shared among those who posted the messages that it matched."""
        for i in range(self.winners.size):
            self.bids[i] = self.bid(self.winners.slots[i])
        self.levy_taxes()
        for i in range(self.winners.size):
            winner = self.winners.slots[i]
            condition = self.rules.conditions[winner]
            reads_input = self.is_detecting and matches(condition, self.detected)
            suppliers = int(reads_input)
            for j in range(self.posters.size):
                suppliers += matches(condition, self.messages[self.posters.slots[j]])
            self.pay(winner, -self.bids[i])
            share = self.bids[i] / suppliers
            if reads_input:
                self.paid_to_environment += share
                self.pay_creditors(share)  # their action brought this input about
            for j in range(self.posters.size):
                if matches(condition, self.messages[self.posters.slots[j]]):
                    self.pay(self.posters.slots[j], share)

    @kernel
    def deliberate(self, learning: bool, random: Random) -> int:
        """Run cycles until a message asks for an action."""
        self.detect()
        for action in range(self.actions):
            self.values[action] = NO_ADVOCATE
        for _ in range(self.cycles):
            self.match()
            if self.match_set.size == 0 and learning and self.ga:
                self.cover(self.detected)
                self.match()
            self.auction(self.bid_noise if learning else 0.0, random)
            action = self.resolve_effectors()
            if learning:
                self.clear_payments()
            self.posters.copy_from(self.winners)
            if action != NO_ACTION:
                return action
        return NO_ACTION

    @inline
    def evaluate(self, random: Random) -> None:
        """Each action's highest bid in the deciding cycle."""
        self.deliberate(False, random)

    @inline
    def act(self) -> int:
        self.run_ga_if_due()
        action = self.deliberate(True, self.random)
        if action == NO_ACTION:
            self.creditors.size = 0
            return self.random.below(self.actions)
        self.creditors.copy_from(self.posters)
        return action

    def rule_columns(self) -> tuple[Any, dict[str, Any]]:
        slots, columns = super().rule_columns()
        symbols = unpack(self.messages[slots], self.rules.bits)
        number = (
            symbols[:, TAG_BITS:][:, : self.action_bits] @ 2 ** np.arange(self.action_bits)[::-1]
        )
        columns["action"] = np.ma.array(number % self.actions, mask=symbols[:, 0] == 0)
        columns["message"] = (symbols + ord("0")).view(f"S{self.rules.bits}").ravel()
        return slots, columns


def read_inputs(shape: Shape, settings: Settings) -> Inputs:
    if settings["rules"] == RANDOM:
        return {}
    message = f"(01|10)[01]{{{shape.bits}}}"
    meaning = f"a message: 01 (internal) or 10 (action), and then {shape.bits} bits"
    return {"rules": read_rules(settings["rules"], shape.bits + TAG_BITS, message, meaning)}


def check(shape: Shape, settings: Settings, inputs: Inputs) -> None:
    auction.check(shape, settings, inputs)
    if shape.actions > 2**shape.bits:
        raise InputError(
            f"holland names an action in a message as long as the input, and {shape.bits} bits"
            f" cannot name {shape.actions} actions"
        )


KIND = LearnerKind(
    "Holland's bucket brigade, with a message list and several winners a cycle",
    Holland,
    PARAMETERS,
    version=1,
    check=check,
    read_inputs=read_inputs,
    generalises_inputs=False,
)
